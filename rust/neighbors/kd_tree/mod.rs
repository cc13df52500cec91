//! A k-d tree (Bentley, 1975) that is searched for eight nearby queries at once.
//!
//! Each query has a SIMD lane. Nearby queries visit nearly the same leaves, so they share the
//! walk, and a candidate enters all eight sorted lists without a branch. Splits fall on multiples
//! of a leaf near the median, which keeps the lanes full and the depth logarithmic for any data.

mod build;
mod search;
mod walk;

use std::ops::Range;

use crate::distance::Metric;
use crate::distance::kernel::LANES;
use crate::points::Values;

/// Points per leaf: two groups of queries.
const LEAF: usize = 2 * LANES;

/// Points in tree order, with the bounding box of every node. A point's place is its *vertex*.
pub struct KdTree {
    metric: Metric,
    columns: usize,
    /// Row by row, in the input's precision, padded to a whole leaf.
    coordinates: Values<'static>,
    ranks: Vec<u32>,
    /// For each node, its lowest value in each column and then its highest.
    boxes: Vec<f64>,
}

/// The leaves `first..end`. The tree's shape follows from their number, so it stores no links.
#[derive(Clone, Copy)]
struct Node {
    first: u32,
    end: u32,
}

impl Node {
    /// The leaves from one vertex's to another's, which need not be a node of the tree.
    fn around(first: usize, last: usize) -> Self {
        Self { first: (first / LEAF) as u32, end: (last / LEAF) as u32 + 1 }
    }

    #[inline(always)]
    fn leaves(self) -> usize {
        (self.end - self.first) as usize
    }

    #[inline(always)]
    fn children(self) -> [Self; 2] {
        let middle = self.first.midpoint(self.end);
        [Self { end: middle, ..self }, Self { first: middle, ..self }]
    }

    /// The node's place in an in-order walk, where every subtree is contiguous.
    #[inline(always)]
    fn index(self) -> usize {
        2 * self.first.midpoint(self.end) as usize - usize::from(self.leaves() > 1)
    }
}

impl KdTree {
    /// The rank of each vertex.
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    fn root(&self) -> Node {
        Node { first: 0, end: self.ranks.len().div_ceil(LEAF) as u32 }
    }

    #[inline(always)]
    fn vertices(&self, node: Node) -> Range<usize> {
        node.first as usize * LEAF..self.ranks.len().min(node.end as usize * LEAF)
    }
}
