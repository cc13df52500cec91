//! The merge tree, in the pointer form of Sibson's SLINK (1973): a cut is one pass over it.

use crate::Result;
use crate::error::ensure;
use crate::points::{Distinct, Weights};

/// A binary tree whose leaves are the distinct objects, numbered by rank.
///
/// A cluster is known by its lowest leaf. Merge number `steps[leaf]` joins the cluster of `leaf`
/// to the cluster of `parents[leaf]`, a lower leaf. Leaf 0 is its own parent, at a step past the last.
#[derive(Debug, Clone, PartialEq)]
pub struct MergeTree {
    pub(super) leaves: Vec<u32>,
    pub(super) parents: Vec<u32>,
    pub(super) steps: Vec<u32>,
    /// Each leaf's weight, if the rows have weights.
    pub(super) masses: Option<Vec<f64>>,
}

impl MergeTree {
    /// The tree of `distinct.len() - 1` merges in order, each naming the lowest rank of both sides.
    pub(crate) fn from_merges(
        distinct: &Distinct,
        merges: impl IntoIterator<Item = [u32; 2]>,
    ) -> Self {
        Self::over_leaves(distinct.ranks(), distinct.len(), merges)
    }

    /// The same, from each row's leaf and the number of leaves.
    pub(super) fn over_leaves(
        leaves: Vec<u32>,
        len: usize,
        merges: impl IntoIterator<Item = [u32; 2]>,
    ) -> Self {
        let (mut parents, mut steps) = (vec![0; len], vec![len as u32 - 1; len]);
        for (step, [a, b]) in merges.into_iter().enumerate() {
            parents[a.max(b) as usize] = a.min(b);
            steps[a.max(b) as usize] = step as u32;
        }
        let tree = Self { leaves, parents, steps, masses: None };
        debug_assert_eq!(tree.check(), Ok(()));
        tree
    }

    /// Rebuilds a tree from its three arrays.
    ///
    /// # Errors
    /// If they describe no tree.
    pub fn from_arrays(leaves: Vec<u32>, parents: Vec<u32>, steps: Vec<u32>) -> Result<Self> {
        let tree = Self { leaves, parents, steps, masses: None };
        tree.check().map(|()| tree)
    }

    /// Makes cuts number their clusters by weight, and not by their number of rows.
    pub(crate) fn weighted(self, weights: Option<&Weights>) -> Self {
        let leaf = |row: usize| self.leaves.get(row).map(|&leaf| leaf as usize);
        Self { masses: weights.map(|weights| weights.totals(self.n_leaves(), leaf)), ..self }
    }

    /// The leaf of each row. Identical rows share one.
    pub fn leaves(&self) -> &[u32] {
        &self.leaves
    }

    /// For each leaf, the lower leaf whose cluster takes it in.
    pub fn parents(&self) -> &[u32] {
        &self.parents
    }

    /// For each leaf, the number of the merge at which that happens.
    pub fn steps(&self) -> &[u32] {
        &self.steps
    }

    /// The number of distinct objects, which is the most clusters that a cut can have.
    pub fn n_leaves(&self) -> usize {
        self.parents.len()
    }

    /// The merges in order, each as the lowest leaves of its two sides, lower first.
    pub fn merges(&self) -> Vec<[u32; 2]> {
        let mut merges = vec![[0; 2]; self.n_leaves() - 1];
        for leaf in 1..self.n_leaves() {
            merges[self.steps[leaf] as usize] = [self.parents[leaf], leaf as u32];
        }
        merges
    }

    fn check(&self) -> Result<()> {
        let n = self.n_leaves();
        ensure!(n > 0 && self.steps.len() == n, "a merge tree needs one step for each leaf");
        ensure!(covers(&self.leaves, n), "the rows of a merge tree must cover its leaves");
        ensure!(covers(&self.steps, n), "the steps of a merge tree must number its merges");
        let joins_a_live_cluster = |leaf: usize| {
            let parent = self.parents[leaf] as usize;
            parent < leaf && self.steps[parent] > self.steps[leaf]
        };
        ensure!(
            self.parents[0] == 0 && (1..n).all(joins_a_live_cluster),
            "each leaf of a merge tree must join a lower leaf that merges later"
        );
        Ok(())
    }
}

/// Whether `values` holds each number below `len`, and no other.
fn covers(values: &[u32], len: usize) -> bool {
    let mut seen = vec![false; len];
    values.iter().all(|&value| seen.get_mut(value as usize).map(|seen| *seen = true).is_some())
        && seen.iter().all(|&seen| seen)
}
