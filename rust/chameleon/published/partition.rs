//! Phase 2: bisect until every piece is small.
//!
//! The paper always takes the largest piece next. No cut depends on another piece, so cutting all
//! the large ones at once gives the same result.

use std::borrow::Borrow;

use crate::Result;
use crate::graph::{Balance, Groups, Ladder};
use crate::runtime::Run;

/// Cuts the graph into groups of one vertex, or of at most `largest` in total size.
pub fn partition(ladder: &Ladder, largest: u32, run: &Run) -> Result<Groups> {
    let everything: Vec<u32> = (0..ladder.graph().len() as u32).collect();
    let expected_depth = (ladder.total() / largest).max(1).ilog2() as usize + 2;
    run.phase("partition", everything.len() * expected_depth);
    let cutter = Cutter { sizes: ladder.sizes(), largest, run };
    let mut labels = vec![0; everything.len()];
    let pieces = cutter.finish(cutter.is_large(&everything).then_some(ladder), everything)?;
    for (piece, label) in pieces.iter().zip(0..) {
        piece.iter().for_each(|&vertex| labels[vertex as usize] = label);
    }
    Ok(Groups::new(labels, pieces.len()))
}

struct Cutter<'a> {
    sizes: &'a [u32],
    largest: u32,
    run: &'a Run,
}

impl Cutter<'_> {
    /// The final pieces of `vertices`, which come with their ladder if they are to be cut. Each
    /// side keeps a quarter, so the depth is logarithmic.
    fn finish<'l>(
        &self,
        ladder: Option<impl Borrow<Ladder<'l>>>,
        vertices: Vec<u32>,
    ) -> Result<Vec<Vec<u32>>> {
        let Some(owner) = ladder else { return Ok(vec![vertices]) };
        let ladder: &Ladder = owner.borrow();
        let sides = ladder.bisect(Balance::Quarter, self.run)?.sides;
        let halves = Groups::new(sides.into_iter().map(u32::from).collect(), 2);
        // The top bit is the side. Flipping it for side 1 leaves the other side out of range.
        let mut places = halves.places();
        places.iter_mut().zip(halves.labels()).for_each(|(place, side)| *place |= side << 31);
        let take = |side: u32| {
            let members = halves.members(side as usize);
            let half: Vec<u32> = members.iter().map(|&vertex| vertices[vertex as usize]).collect();
            let place = |vertex: u32| places[vertex as usize] ^ side << 31;
            let ladder = self.is_large(&half).then(|| ladder.among(members, place, self.run));
            self.run.check().and(ladder.transpose()).map(|ladder| (ladder, half))
        };
        let (first, second) = rayon::join(|| take(0), || take(1));
        let (first, second) = (first?, second?);
        self.run.advance(vertices.len());
        drop((owner, vertices, halves, places));

        let (first, second) =
            rayon::join(|| self.finish(first.0, first.1), || self.finish(second.0, second.1));
        let mut pieces = first?;
        pieces.append(&mut second?);
        Ok(pieces)
    }

    fn is_large(&self, vertices: &[u32]) -> bool {
        let sizes = vertices.iter().map(|&vertex| self.sizes[vertex as usize]);
        vertices.len() > 1 && sizes.sum::<u32>() > self.largest
    }
}
