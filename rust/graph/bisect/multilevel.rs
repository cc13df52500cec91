//! A graph with ever coarser copies of it, which is what multilevel bisection works on.
//!
//! Coarsening costs more than all the rest of a bisection, and CHAMELEON bisects each vertex some
//! fifteen times. So a subgraph inherits the finer levels of its parent.

use std::borrow::Cow;

use super::initial;
use crate::Result;
use crate::graph::{Coarser, Graph, Groups, coarsen};
use crate::runtime::Run;

/// Coarsening aims for groups of at most the whole graph's size over this.
const COARSEST_GROUPS: u32 = 12;

/// A level is inherited if the subgraph has this many of its vertices. With fewer, too many of
/// them would lie partly outside.
const LEAST_INHERITED: usize = 64;

/// A graph that is ready to be bisected. A coarse vertex's size is the number that it stands for.
#[derive(Debug, Clone)]
pub struct Multilevel<'a> {
    graph: Cow<'a, Graph>,
    /// All 1.
    sizes: Vec<u32>,
    /// Finest first. The last is small enough for the first cuts.
    pub(super) coarser: Vec<Coarser>,
}

impl<'a> Multilevel<'a> {
    /// Coarsens `graph`.
    pub fn new(graph: &'a Graph, run: &Run) -> Result<Self> {
        let sizes = vec![1; graph.len()];
        Self { graph: Cow::Borrowed(graph), sizes, coarser: Vec::new() }.completed(run)
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The levels of [`Graph::among`] these vertices.
    pub fn among(
        &self,
        vertices: &[u32],
        place: impl Fn(u32) -> u32 + Sync,
        run: &Run,
    ) -> Result<Multilevel<'static>> {
        let sizes = vec![1; vertices.len()];
        let graph = || self.graph.among(vertices, &place, run);
        let (graph, coarser) = rayon::join(graph, || self.inherited(vertices, &sizes, run));
        Multilevel { graph: Cow::Owned(graph?), sizes, coarser: coarser? }.completed(run)
    }

    /// The graph and sizes after `depth` coarsenings.
    pub(super) fn level(&self, depth: usize) -> (&Graph, &[u32]) {
        match self.coarser[..depth].last() {
            Some(coarser) => (&coarser.graph, &coarser.sizes),
            None => (&self.graph, &self.sizes),
        }
    }

    /// The finer levels, cut down to the groups that hold any of `vertices`.
    ///
    /// A group that lies partly outside keeps the weights of the whole. That can mislead a coarse
    /// cut a little, but the finest graph decides, and its weights are true.
    fn inherited(&self, vertices: &[u32], sizes: &[u32], run: &Run) -> Result<Vec<Coarser>> {
        const OUTSIDE: u32 = u32::MAX;
        let mut levels: Vec<Coarser> = Vec::new();
        let mut vertices = Cow::Borrowed(vertices);
        for level in &self.coarser {
            if vertices.len() < 2 * LEAST_INHERITED {
                break;
            }
            let finer_sizes = levels.last().map_or(sizes, |finer| &finer.sizes);
            let mut places = vec![OUTSIDE; level.graph.len()];
            let (mut kept, mut sizes) = (vec![0; vertices.len()], vec![0; vertices.len()]);
            let mut found = 0;
            let label = |(&vertex, &size): (&u32, &u32)| {
                let group = level.groups.labels()[vertex as usize];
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
            let graph = level.graph.among(&kept, |group| places[group as usize], run)?;
            levels.push(Coarser { graph, sizes, groups: Groups::new(labels, kept.len()) });
            vertices = Cow::Owned(kept);
        }
        Ok(levels)
    }

    /// Adds levels until the last is small enough.
    fn completed(mut self, run: &Run) -> Result<Self> {
        let mut largest = (self.graph.len() as u32 / COARSEST_GROUPS).max(2);
        loop {
            let (graph, sizes) = self.level(self.coarser.len());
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
