//! The neighbour lists that CHAMELEON builds its graph from.

use std::sync::atomic::Ordering::Relaxed;

use super::neighbor::{Sink, vertex_of_rank};
use super::{Index, Search, crowding};
use crate::Result;
use crate::distance::{Objects, Space};
use crate::points::Distinct;
use crate::runtime::{Run, memory, tasks};

/// Each distinct object's nearest others.
///
/// Objects are numbered as *vertices*, in an order that keeps neighbours close in memory and
/// follows from the values alone.
#[derive(Debug, Clone, PartialEq)]
pub struct NeighborLists {
    k: usize,
    ranks: Vec<u32>,
    /// `k` places for each vertex. A short list ends in `u32::MAX`.
    vertices: Vec<u32>,
    distances: Vec<f64>,
    exact: bool,
}

/// The `k` nearest neighbours of every distinct object, or all the others if there are fewer.
pub fn all(objects: &Objects, k: usize, search: Search, run: &Run) -> Result<NeighborLists> {
    let lists = NeighborLists::among(&objects.space, objects.distinct(), k, search, run)?;
    if let Space::Graph(graph) = &objects.space
        && objects.distinct().has_copies()
    {
        crowding::refuse_fragments(graph, &lists)?;
    }
    // What is built from the lists takes about this much for each entry.
    run.reserve(lists.vertices.len() * 20)?;
    Ok(lists)
}

impl NeighborLists {
    /// Like [`all`], for some of the objects or for groups of them.
    pub(crate) fn among(
        space: &Space,
        distinct: &Distinct,
        k: usize,
        search: Search,
        run: &Run,
    ) -> Result<Self> {
        let k = k.min(distinct.len() - 1);
        let index = Index::build(space, distinct, k, search, run)?;
        let distance = |key| space.distance(key);
        Self::collect(index.ranks(), k, distance, |sink| index.search_all(k, sink, run))
    }

    /// Stores what `search` gives its sink. It returns whether it was exact.
    pub(crate) fn collect(
        ranks: &[u32],
        k: usize,
        distance: impl Fn(f64) -> f64 + Sync,
        search: impl FnOnce(Sink) -> Result<bool>,
    ) -> Result<Self> {
        let n = ranks.len();
        let (mut vertices, mut distances) = (memory::zeros(n, k)?, memory::zeros(n, k)?);
        let shared = (memory::shared_u32(&mut vertices), memory::shared_bits(&mut distances));
        let exact = search(&|vertex, found| {
            let (vertices, distances) =
                (&shared.0[vertex * k..][..k], &shared.1[vertex * k..][..k]);
            for ((vertex, stored), neighbor) in vertices.iter().zip(distances).zip(found) {
                vertex.store(neighbor.vertex, Relaxed);
                stored.store(distance(neighbor.key).to_bits(), Relaxed);
            }
            vertices[found.len()..].iter().for_each(|vertex| vertex.store(u32::MAX, Relaxed));
        })?;
        Ok(Self { k, ranks: tasks::copy(ranks), vertices, distances, exact })
    }

    /// The `k` places of each vertex, and their distances. A short list ends in `u32::MAX`.
    pub fn into_entries(self) -> (Vec<u32>, Vec<f64>) {
        (self.vertices, self.distances)
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    /// The length of a list. Only a given graph can have shorter ones.
    pub fn k(&self) -> usize {
        self.k
    }

    /// The rank of each vertex.
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    /// The vertex of each row, where these are the lists of the `distinct` rows.
    pub(crate) fn vertex_of_row(&self, distinct: &Distinct) -> Vec<u32> {
        tasks::gather(&vertex_of_rank(&self.ranks), &distinct.ranks())
    }

    /// Whether no neighbour can have been missed.
    pub fn is_exact(&self) -> bool {
        self.exact
    }

    /// The neighbour at one place of a vertex's list, and its distance.
    #[inline(always)]
    pub(crate) fn entry(&self, vertex: usize, place: usize) -> (u32, f64) {
        (self.vertices[vertex * self.k + place], self.distances[vertex * self.k + place])
    }

    /// All `k` places of a vertex's list, without reading them.
    #[inline(always)]
    pub(crate) fn targets(&self, vertex: usize) -> &[u32] {
        &self.vertices[vertex * self.k..][..self.k]
    }

    /// Warns that a vertex's list will be read.
    #[inline(always)]
    pub(crate) fn prefetch(&self, vertex: usize) {
        memory::prefetch(self.targets(vertex));
        memory::prefetch(&self.distances[vertex * self.k..][..self.k]);
    }

    /// The first `k` entries of [`Self::of`], or all if there are fewer.
    #[inline(always)]
    pub(crate) fn nearest(&self, vertex: usize, k: usize) -> (&[u32], &[f64]) {
        let (vertices, distances) = self.of(vertex);
        let len = k.min(vertices.len());
        (&vertices[..len], &distances[..len])
    }

    /// A vertex's neighbours and their distances, nearest first and by rank on a tie.
    #[inline]
    pub fn of(&self, vertex: usize) -> (&[u32], &[f64]) {
        let mut vertices = &self.vertices[vertex * self.k..][..self.k];
        while let [listed @ .., u32::MAX] = vertices {
            vertices = listed;
        }
        (vertices, &self.distances[vertex * self.k..][..vertices.len()])
    }
}
