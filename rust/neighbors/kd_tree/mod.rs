//! A k-d tree (Bentley, 1975) that is searched for eight nearby queries at once.
//!
//! Each query has a SIMD lane. Nearby queries visit nearly the same leaves, so they share the
//! walk, and a candidate enters all eight sorted lists without a branch. Splits fall on multiples
//! of a leaf near the median, which keeps the lanes full and the depth logarithmic for any data.
//! In many columns they move to avoid parting equal values, which would leave no gap between boxes.

mod build;
mod route;
mod search;
mod walk;

use std::ops::Range;

use bytemuck::Zeroable;

use crate::distance::Metric;
use crate::distance::kernel::LANES;
use crate::points::Values;

/// Points per leaf: two groups of queries. Below a moved split, a leaf may have nearly twice as many.
const LEAF: usize = 2 * LANES;

/// More than the levels of any tree. Only in the upper half may a split move.
const DEPTH: usize = 64;

const ROOT: u32 = 0;

/// Points in tree order, with the bounding box of every node. A point's place is its *vertex*.
pub struct KdTree {
    metric: Metric,
    columns: usize,
    /// Row by row, in the input's precision, with [`LANES`] rows of padding.
    coordinates: Values<'static>,
    ranks: Vec<u32>,
    /// Siblings lie side by side, in a place that follows from where their parent splits.
    nodes: Vec<Node>,
    /// For each node, its lowest value in each column and then its highest.
    boxes: Vec<f64>,
    /// Whether equal values are so common that a split has moved.
    has_ties: bool,
}

/// The vertices `first..end`.
#[derive(Clone, Copy, Zeroable)]
struct Node {
    first: u32,
    /// Where its second child starts. Any two splits are at least a [`LEAF`] apart. 0 in a leaf.
    split: u32,
    end: u32,
    lowest_rank: u32,
}

impl Node {
    #[inline(always)]
    fn vertices(self) -> Range<usize> {
        self.first as usize..self.end as usize
    }

    #[inline(always)]
    fn children(self) -> [u32; 2] {
        let low = self.split / LEAF as u32 * 2;
        [low, low + 1]
    }
}

impl KdTree {
    /// The rank of each vertex.
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }
}
