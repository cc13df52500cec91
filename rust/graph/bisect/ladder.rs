//! A graph with ever coarser copies of it, which is what multilevel bisection works on.
//!
//! Coarsening costs more than all the rest of a bisection, and CHAMELEON bisects each vertex some
//! fifteen times. So a subgraph inherits the finer rungs of its parent's ladder.

use std::borrow::Cow;

use super::initial;
use crate::Result;
use crate::error::ensure;
use crate::graph::{Coarser, Graph, Groups, coarsen};
use crate::runtime::Run;

/// Coarsening aims for groups of at most the whole graph's size over this.
const COARSEST_GROUPS: u32 = 12;

/// A rung is inherited if the subgraph has this many of its vertices. With fewer, too many of
/// them would lie partly outside.
const LEAST_INHERITED: usize = 64;

/// A graph whose vertices have sizes, ready to be bisected.
#[derive(Debug, Clone)]
pub struct Ladder<'a> {
    graph: Cow<'a, Graph>,
    sizes: Vec<u32>,
    total: u32,
    /// Finest first. The last is small enough for the first cuts.
    pub(super) coarser: Vec<Coarser>,
}

impl<'a> Ladder<'a> {
    /// `sizes` says what each vertex counts for in the balance of a cut: at least 1.
    pub fn new(graph: &'a Graph, sizes: Vec<u32>, run: &Run) -> Result<Self> {
        let (len, given) = (graph.len(), sizes.len());
        ensure!(given == len, "the graph has {len} vertices, but there are {given} sizes");
        let total: u64 = sizes.iter().map(|&size| u64::from(size)).sum();
        ensure!(
            total <= i32::MAX as u64 && !sizes.contains(&0),
            "the sizes of the vertices must be at least 1, and less than 2^31 in all"
        );
        Self { graph: Cow::Borrowed(graph), sizes, total: total as u32, coarser: Vec::new() }
            .completed(run)
    }

    /// The graph itself.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The size of each vertex.
    pub fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    /// The sum of the sizes.
    pub fn total(&self) -> u32 {
        self.total
    }

    /// The ladder of [`Graph::among`] these vertices.
    pub fn among(
        &self,
        vertices: &[u32],
        place: impl Fn(u32) -> u32 + Sync,
        run: &Run,
    ) -> Result<Ladder<'static>> {
        let sizes: Vec<u32> = vertices.iter().map(|&vertex| self.sizes[vertex as usize]).collect();
        let graph = || self.graph.among(vertices, &place, run);
        let (graph, coarser) = rayon::join(graph, || self.inherited(vertices, &sizes, run));
        Ladder { graph: Cow::Owned(graph?), total: sizes.iter().sum(), sizes, coarser: coarser? }
            .completed(run)
    }

    /// The graph and sizes after `depth` coarsenings.
    pub(super) fn rung(&self, depth: usize) -> (&Graph, &[u32]) {
        match self.coarser[..depth].last() {
            Some(coarser) => (&coarser.graph, &coarser.sizes),
            None => (&self.graph, &self.sizes),
        }
    }

    /// The finer rungs, cut down to the groups that hold any of `vertices`.
    ///
    /// A group that lies partly outside keeps the weights of the whole. That can mislead a coarse
    /// cut a little, but the finest graph decides, and its weights are true.
    fn inherited(&self, vertices: &[u32], sizes: &[u32], run: &Run) -> Result<Vec<Coarser>> {
        const OUTSIDE: u32 = u32::MAX;
        let mut rungs: Vec<Coarser> = Vec::new();
        let mut vertices = Cow::Borrowed(vertices);
        for rung in &self.coarser {
            if vertices.len() < 2 * LEAST_INHERITED {
                break;
            }
            let finer_sizes = rungs.last().map_or(sizes, |finer| &finer.sizes);
            let mut places = vec![OUTSIDE; rung.graph.len()];
            let (mut kept, mut sizes) = (vec![0; vertices.len()], vec![0; vertices.len()]);
            let mut found = 0;
            let label = |(&vertex, &size): (&u32, &u32)| {
                let group = rung.groups.labels()[vertex as usize];
                // A new group takes the next place, with no branch to mispredict.
                let place = places[group as usize].min(found);
                found += u32::from(place == found);
                (places[group as usize], kept[place as usize]) = (place, group);
                sizes[place as usize] += size;
                place
            };
            let labels = vertices.iter().zip(finer_sizes).map(label).collect();
            if (found as usize) < LEAST_INHERITED {
                break;
            }
            kept.truncate(found as usize);
            sizes.truncate(found as usize);
            let graph = rung.graph.among(&kept, |group| places[group as usize], run)?;
            rungs.push(Coarser { graph, sizes, groups: Groups::new(labels, kept.len()) });
            vertices = Cow::Owned(kept);
        }
        Ok(rungs)
    }

    /// Adds rungs until the last is small enough.
    fn completed(mut self, run: &Run) -> Result<Self> {
        let mut largest = (self.total / COARSEST_GROUPS).max(2);
        loop {
            let (graph, sizes) = self.rung(self.coarser.len());
            if graph.len() <= initial::MOST_VERTICES {
                return Ok(self);
            }
            let coarser = coarsen(graph, sizes, largest, run)?;
            if coarser.graph.len() > graph.len() * 2 / 3 {
                largest = largest.saturating_add(largest / 2);
            }
            self.coarser.push(coarser);
        }
    }
}
