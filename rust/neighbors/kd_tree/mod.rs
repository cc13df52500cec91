//! A k-d tree (Bentley, 1975) that is searched for eight nearby queries at once.
//!
//! Nearby queries visit nearly the same nodes, so they share the walk, a SIMD lane each. They want
//! different points of a small node, so there each query is measured against many points at once.
//!
//! Splits follow the sliding-midpoint rule (Maneewongvatana and Mount, 1999), which keeps boxes fat
//! in heavy tails, but fall on multiples of a leaf, which keeps the lanes full.

mod build;
mod leaves;
mod nearest;
mod route;
mod search;
mod walk;

use std::ops::Range;

use bytemuck::Zeroable;

use self::leaves::Leaves;
use crate::distance::Metric;
use crate::distance::kernel::LANES;

/// Points per leaf: two groups of queries. Only the last leaf may have fewer.
const LEAF: usize = 2 * LANES;

/// Larger nodes split at multiples of this, and smaller ones are scanned: the boxes of a bucket's
/// leaves fill one vector.
const BUCKET: usize = LANES * LEAF;

/// In fewer columns than this, nearby queries want nearly the same leaves whatever the data. Then
/// neither buckets nor midpoints gain anything.
const BUCKET_COLUMNS: usize = 3;

/// More than the levels of any tree. Only in the upper half may a split leave the median.
const DEPTH: usize = 64;

const ROOT: u32 = 0;

/// Points in tree order, with the bounding box of every node. A point's place is its *vertex*.
pub struct KdTree {
    metric: Metric,
    columns: usize,
    leaves: Leaves,
    ranks: Vec<u32>,
    /// Siblings lie side by side, in a place that follows from where their parent splits.
    nodes: Vec<Node>,
    /// For each node, its lowest value in each column and then its highest.
    boxes: Vec<f64>,
}

/// The vertices `first..end`.
#[derive(Clone, Copy, Zeroable)]
struct Node {
    first: u32,
    /// Where its second child starts, or 0 in a leaf.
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
