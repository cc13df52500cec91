//! The graph itself, as compressed rows.
//!
//! The rows are kept in blocks. Threads build blocks apart, and nothing is copied to join them.

use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::TASK_VERTICES;
use crate::Result;
use crate::error::ensure;
use crate::runtime::Run;

/// An edge, seen from one of its ends.
#[derive(Debug, Clone, Copy, PartialEq, Zeroable)]
pub struct HalfEdge {
    /// The other end.
    pub target: u32,
    /// Finite and above zero.
    pub weight: f32,
}

/// An undirected graph without loops. Both ends of an edge list it.
#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    len: usize,
    /// All but the last hold [`TASK_VERTICES`] rows.
    blocks: Vec<RowBlock>,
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
            rows[a as usize].push(HalfEdge { target: b, weight });
            rows[b as usize].push(HalfEdge { target: a, weight });
            total += 4.0 * weight;
        }
        ensure!(total.is_finite(), "the weights of the edges are too large to add up");
        let block = |rows: &[Vec<HalfEdge>]| RowBlock {
            starts: running_totals(rows.iter().map(Vec::len)),
            edges: rows.concat(),
        };
        Ok(Self { len, blocks: rows.chunks(TASK_VERTICES).map(block).collect() })
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no vertices.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The edges at one vertex.
    #[inline(always)]
    pub fn edges(&self, vertex: usize) -> &[HalfEdge] {
        let (block, row) = (&self.blocks[vertex / TASK_VERTICES], vertex % TASK_VERTICES);
        &block.edges[block.starts[row]..block.starts[row + 1]]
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
        let len = vertices.len();
        let block = |places: Range<usize>, (): &mut ()| {
            let chosen = &vertices[places];
            let mut block = RowBlock::new(chosen.len(), self.total_degree(chosen));
            for &vertex in chosen {
                block.push_row(self.edges(vertex as usize).iter().map(|edge| {
                    let target = place(edge.target);
                    (HalfEdge { target, weight: edge.weight }, (target as usize) < len)
                }));
            }
            block
        };
        Self::build(len, || (), block, run)
    }

    /// The number of edge ends at some vertices.
    pub fn total_degree(&self, vertices: &[u32]) -> usize {
        vertices.iter().map(|&vertex| self.edges(vertex as usize).len()).sum()
    }

    /// Builds the `block` of each range of vertices, in parallel.
    pub(super) fn build<Scratch>(
        len: usize,
        scratch: impl Fn() -> Scratch + Sync + Send,
        block: impl Fn(Range<usize>, &mut Scratch) -> RowBlock + Sync + Send,
        run: &Run,
    ) -> Result<Self> {
        let blocks = tasks(len).map_init(scratch, |scratch, vertices| {
            run.check().map(|()| block(vertices, scratch).trimmed())
        });
        Ok(Self { len, blocks: blocks.collect::<Result<_>>()? })
    }
}

/// The vertices of each block.
pub fn tasks(len: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let tasks = (0..len.div_ceil(TASK_VERTICES)).into_par_iter();
    tasks.map(move |task| task * TASK_VERTICES..len.min((task + 1) * TASK_VERTICES))
}

/// Consecutive rows.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct RowBlock {
    starts: Vec<usize>,
    edges: Vec<HalfEdge>,
}

impl RowBlock {
    /// Room for `rows` rows that are offered at most `most_edges` edges in all.
    pub fn new(rows: usize, most_edges: usize) -> Self {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        Self { starts, edges: bytemuck::zeroed_vec(most_edges) }
    }

    /// Adds a row of the edges marked `true`. Writing them all avoids a branch that is hard to
    /// predict.
    #[inline(always)]
    pub fn push_row(&mut self, offered: impl Iterator<Item = (HalfEdge, bool)>) {
        let mut end = self.end();
        let edges = self.edges.as_mut_slice();
        offered.for_each(|(edge, wanted)| {
            edges[end] = edge;
            end += usize::from(wanted);
        });
        self.starts.push(end);
    }

    fn end(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    fn trimmed(mut self) -> Self {
        self.edges.truncate(self.end());
        self.edges.shrink_to_fit();
        self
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
