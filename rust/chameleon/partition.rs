//! Phase 2: bisect until every piece is small.
//!
//! The paper always takes the largest piece next. No cut depends on another piece, so cutting all
//! the large ones at once gives the same result.

use std::borrow::Cow;

use crate::Result;
use crate::graph::{Balance, Effort, Graph, Groups, bisect};
use crate::runtime::Run;

/// Pieces this small are never cut: they would have no inner structure left to judge by.
const SMALLEST_LIMIT: u32 = 6;

/// The limit on a part's size when `wanted` is asked for.
pub fn largest_part(wanted: f64) -> u32 {
    (wanted as u32).max(SMALLEST_LIMIT)
}

/// Cuts the graph into groups of one vertex, or of at most `largest` in total size.
pub fn partition(
    graph: &Graph,
    sizes: &[u32],
    largest: u32,
    effort: Effort,
    run: &Run,
) -> Result<Groups> {
    let cutter = Cutter { sizes, largest, effort, run };
    let everything: Vec<u32> = (0..graph.len() as u32).collect();
    run.phase("partition", cutter.cuts_expected(&everything));
    let pieces = if cutter.is_small(&everything) {
        vec![everything]
    } else {
        cutter.cut(Cow::Borrowed(graph), &everything)?
    };
    let mut labels = vec![0; graph.len()];
    for (label, piece) in pieces.iter().enumerate() {
        piece.iter().for_each(|&vertex| labels[vertex as usize] = label as u32);
    }
    Ok(Groups::new(labels, pieces.len()))
}

struct Cutter<'a> {
    sizes: &'a [u32],
    largest: u32,
    effort: Effort,
    run: &'a Run,
}

impl Cutter<'_> {
    /// The final pieces of `graph`, which is the graph among `vertices`. Each side keeps a quarter,
    /// so the depth is logarithmic.
    fn cut(&self, graph: Cow<Graph>, vertices: &[u32]) -> Result<Vec<Vec<u32>>> {
        self.run.check()?;
        let sizes: Vec<u32> = self.sizes_of(vertices).collect();
        let sides = bisect(&graph, &sizes, Balance::Quarter, self.effort, self.run)?.sides;
        let halves = Groups::new(sides.into_iter().map(u32::from).collect(), 2);
        let places = halves.places();
        let take = |side: u32| {
            let members = halves.members(side as usize);
            let vertices: Vec<u32> = members.iter().map(|&v| vertices[v as usize]).collect();
            let place = |v: u32| places[v as usize] | (halves.labels()[v as usize] ^ side) << 31;
            let graph = (!self.is_small(&vertices)).then(|| graph.among(members, place, self.run));
            Ok((graph.transpose()?, vertices))
        };
        let (first, second) = rayon::join(|| take(0), || take(1));
        drop(graph);
        self.run.advance(vertices.len());

        let finish = |half: Result<(Option<Graph>, Vec<u32>)>| match half? {
            (Some(graph), vertices) => self.cut(Cow::Owned(graph), &vertices),
            (None, vertices) => Ok(vec![vertices]),
        };
        let (first, second) = rayon::join(|| finish(first), || finish(second));
        let mut pieces = first?;
        pieces.append(&mut second?);
        Ok(pieces)
    }

    fn sizes_of(&self, vertices: &[u32]) -> impl Iterator<Item = u32> {
        vertices.iter().map(|&vertex| self.sizes[vertex as usize])
    }

    fn is_small(&self, vertices: &[u32]) -> bool {
        vertices.len() <= 1 || self.sizes_of(vertices).sum::<u32>() <= self.largest
    }

    /// About how many vertices all the bisections will see, for the progress report.
    fn cuts_expected(&self, vertices: &[u32]) -> usize {
        let pieces = (self.sizes_of(vertices).sum::<u32>() / self.largest).max(1);
        vertices.len() * (pieces.ilog2() as usize + 2)
    }
}
