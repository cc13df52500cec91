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
    pub fn from_edges(len: usize, edges: &[(u32, u32, f32)], run: &Run) -> Result<Self> {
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
        Self::from_rows(len, |vertex| rows[vertex].len(), |vertex| rows[vertex].clone(), run)
    }

    /// The graph in which each of `len` vertices has these `edges`, at most `degree` of them.
    pub(crate) fn from_rows<Edges: IntoIterator<Item = HalfEdge>>(
        len: usize,
        degree: impl Fn(usize) -> usize + Sync,
        edges: impl Fn(usize) -> Edges + Sync,
        run: &Run,
    ) -> Result<Self> {
        let block = |vertices: Range<usize>, (): &mut ()| {
            let mut block = RowBlock::new(vertices.len(), vertices.clone().map(&degree).sum());
            vertices.for_each(|v| block.push_row(edges(v).into_iter().map(|edge| (edge, true))));
            block
        };
        Self::build(len, || (), block, run)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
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
            let degrees = chosen.iter().map(|&vertex| self.edges(vertex as usize).len());
            let mut block = RowBlock::new(chosen.len(), degrees.sum());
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

    /// Builds the `block` of each range of vertices, in parallel.
    pub(super) fn build<Scratch>(
        len: usize,
        scratch: impl Fn() -> Scratch + Sync + Send,
        block: impl Fn(Range<usize>, &mut Scratch) -> RowBlock + Sync + Send,
        run: &Run,
    ) -> Result<Self> {
        let blocks =
            (0..len).into_par_iter().step_by(TASK_VERTICES).map_init(scratch, |scratch, first| {
                run.check()
                    .map(|()| block(first..len.min(first + TASK_VERTICES), scratch).trimmed())
            });
        Ok(Self { len, blocks: blocks.collect::<Result<_>>()? })
    }
}

/// Consecutive rows.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct RowBlock {
    starts: Vec<usize>,
    edges: Vec<HalfEdge>,
}

impl RowBlock {
    /// Space for `rows` rows that are offered at most `most_edges` edges in all.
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
