//! What each way of searching costs for one point, in rough processor cycles with AVX2.
//!
//! The work is counted on samples and never timed, so every machine makes the same choice.

use super::descent;

/// The prices of a search for `k` neighbours among points of some `columns`.
#[derive(Clone, Copy)]
pub struct Cost {
    pub columns: usize,
    pub k: usize,
}

impl Cost {
    /// A walk of a k-d tree that measures so many points.
    pub fn tree(self, measured: usize) -> usize {
        measured * (self.columns + 4) / 5
    }

    /// Screening so many pairs in tiles, and measuring and listing those that pass.
    pub fn tiles(self, pairs: usize) -> usize {
        self.screening(pairs) + self.k * (800 + self.columns)
    }

    /// NN-descent's joins of so many pairs.
    pub fn joins(self, pairs: usize) -> usize {
        pairs * (self.columns + 300) / 22
    }

    /// A whole NN-descent, on data that suits it.
    pub fn descent(self) -> usize {
        let trees = 150 * (self.columns / 8 + 25);
        let distances = self.k * (self.columns + 250);
        self.joins(descent::usual_pairs(self.k)) + trees + self.screening(800) + distances
    }

    fn screening(self, pairs: usize) -> usize {
        pairs * (self.columns + 8) / 22
    }
}
