//! The merge tree of a spanning tree (Gower and Ross, 1969).

use super::MergeTree;
use crate::Result;
use crate::error::ensure;
use crate::points::DisjointSets;

impl MergeTree {
    /// Merges along `edges`, which join pairs of rows, shortest first. `leaves` has each row's leaf.
    pub(crate) fn single_linkage(leaves: Vec<u32>, edges: &[[u32; 2]]) -> Result<Self> {
        let rows = leaves.len();
        let is_known = |&number: &u32| (number as usize) < rows;
        ensure!(
            edges.as_flattened().iter().chain(&leaves).all(is_known),
            "the edges must join rows below {rows}"
        );
        let n = leaves.iter().max().map_or(0, |&last| last + 1);
        let mut clusters = DisjointSets::new(n as usize);
        let join = |&[a, b]: &[u32; 2]| clusters.join(leaves[a as usize], leaves[b as usize]);
        let merges: Vec<_> = edges.iter().filter_map(join).collect();
        ensure!(merges.len() + 1 == n as usize, "the edges must connect all {rows} rows");
        Ok(Self::over_leaves(leaves, n as usize, merges))
    }
}
