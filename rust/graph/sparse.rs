//! The graph itself, as compressed rows.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::TASK_VERTICES;
use crate::Result;
use crate::error::ensure;
use crate::runtime::{Run, memory};

/// An edge, seen from one of its ends.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Edge {
    /// The other end.
    pub target: u32,
    /// Finite and above zero.
    pub weight: f32,
}

/// An undirected graph without loops. Both ends of an edge list it.
#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    pub(super) starts: Vec<usize>,
    pub(super) edges: Vec<Edge>,
}

impl Graph {
    /// The graph on `len` vertices with these edges, each given once as its ends and its weight.
    pub fn from_edges(len: usize, edges: &[(u32, u32, f32)]) -> Result<Self> {
        let mut rows = vec![Vec::new(); len];
        let mut total = 0.0;
        for &(a, b, weight) in edges {
            let joins_two = a != b && (a.max(b) as usize) < len;
            ensure!(joins_two, "edge ({a}, {b}) must join two of the {len} vertices");
            ensure!(weight > 0.0, "edge ({a}, {b}) has weight {weight}, which is not above 0");
            rows[a as usize].push(Edge { target: b, weight });
            rows[b as usize].push(Edge { target: a, weight });
            total += 4.0 * weight;
        }
        ensure!(total.is_finite(), "the weights of the edges are too large to add up");
        let degrees = rows.iter().map(Vec::len);
        Ok(Self { starts: running_totals(degrees), edges: rows.concat() })
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no vertices.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The edges at one vertex.
    #[inline]
    pub fn edges(&self, vertex: usize) -> &[Edge] {
        &self.edges[self.starts[vertex]..self.starts[vertex + 1]]
    }

    /// The graph among `vertices`, numbered in that order.
    ///
    /// `place` gives a vertex's position in `vertices`, or any larger number if it has none.
    pub fn among(
        &self,
        vertices: &[u32],
        place: impl Fn(u32) -> u32 + Sync,
        run: &Run,
    ) -> Result<Self> {
        let rows = |places: Range<usize>, (): &mut ()| {
            let chosen = &vertices[places];
            let mut piece = Piece::new(chosen.len(), self.total_degree(chosen));
            for &vertex in chosen {
                piece.push_row(self.edges(vertex as usize).iter().map(|edge| {
                    let target = place(edge.target);
                    (Edge { target, weight: edge.weight }, (target as usize) < vertices.len())
                }));
            }
            piece
        };
        Self::in_pieces(vertices.len(), || (), rows, run)
    }

    pub(crate) fn total_degree(&self, vertices: &[u32]) -> usize {
        vertices.iter().map(|&vertex| self.edges(vertex as usize).len()).sum()
    }

    /// Builds runs of rows in parallel, and joins them.
    pub(super) fn in_pieces<Scratch>(
        len: usize,
        scratch: impl Fn() -> Scratch + Sync + Send,
        rows: impl Fn(Range<usize>, &mut Scratch) -> Piece + Sync + Send,
        run: &Run,
    ) -> Result<Self> {
        // Joining pieces copies them, which only pays once the graph has outgrown the cache.
        if len <= 4 * TASK_VERTICES {
            return Ok(rows(0..len, &mut scratch()).finish());
        }
        let pieces: Vec<Self> = (0..len.div_ceil(TASK_VERTICES))
            .into_par_iter()
            .map_init(scratch, |scratch, task| {
                run.check()?;
                let first = task * TASK_VERTICES;
                Ok(rows(first..len.min(first + TASK_VERTICES), scratch).finish())
            })
            .collect::<Result<_>>()?;
        let degrees = pieces.iter().flat_map(|piece| piece.starts.windows(2).map(|w| w[1] - w[0]));
        let mut graph = Self::with_degrees(degrees)?;
        graph.tasks().zip(pieces).for_each(|((_, edges), piece)| {
            edges.copy_from_slice(&piece.edges);
        });
        Ok(graph)
    }

    /// A graph whose edges are still to be written.
    pub(super) fn with_degrees(degrees: impl Iterator<Item = usize>) -> Result<Self> {
        let starts = running_totals(degrees);
        Ok(Self { edges: memory::zeros(starts[starts.len() - 1], 1)?, starts })
    }

    /// For each run of [`TASK_VERTICES`] vertices: where its rows start and end, and their edges.
    pub(super) fn tasks(&mut self) -> impl IndexedParallelIterator<Item = (&[usize], &mut [Edge])> {
        let len = self.len();
        let mut rest = self.edges.as_mut_slice();
        let tasks = (0..len).step_by(TASK_VERTICES).map(|first| {
            let starts = &self.starts[first..=len.min(first + TASK_VERTICES)];
            let edges = rest.split_off_mut(..starts[starts.len() - 1] - starts[0]);
            (starts, edges.expect("the rows cover the edges"))
        });
        tasks.collect::<Vec<_>>().into_par_iter()
    }
}

/// Consecutive rows of a graph being built.
pub(super) struct Piece {
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

impl Piece {
    /// Room for `rows` rows that are offered at most `most_edges` edges in all.
    pub fn new(rows: usize, most_edges: usize) -> Self {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        Self { starts, edges: bytemuck::zeroed_vec(most_edges) }
    }

    /// Adds a row of the edges marked `true`. Writing them all avoids a branch that is hard to
    /// predict.
    #[inline]
    pub fn push_row(&mut self, offered: impl Iterator<Item = (Edge, bool)>) {
        let mut end = self.starts[self.starts.len() - 1];
        let edges = self.edges.as_mut_slice();
        for (edge, wanted) in offered {
            edges[end] = edge;
            end += usize::from(wanted);
        }
        self.starts.push(end);
    }

    fn finish(mut self) -> Graph {
        self.edges.truncate(self.starts[self.starts.len() - 1]);
        Graph { starts: self.starts, edges: self.edges }
    }
}

/// Zero, and then the sum after each term.
pub(super) fn running_totals(terms: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut total = 0;
    let sums = terms.map(|term| {
        total += term;
        total
    });
    std::iter::once(0).chain(sums).collect()
}
