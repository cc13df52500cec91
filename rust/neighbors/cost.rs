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
    /// Building a k-d tree.
    pub fn tree_building(self) -> usize {
        60 * self.columns
    }

    /// A walk of a k-d tree that takes so many `steps`.
    pub fn tree(self, steps: usize) -> usize {
        steps * (self.columns + 6) / 4 + 110 * self.k
    }

    /// Whether tiles would be dearer than that walk, among `n` points.
    pub fn favors_tree(self, steps: usize, n: usize) -> bool {
        // Tiles screen each pair once and far faster, but in few columns they skip less.
        let pairs = (40 * steps / self.columns).min(n / 2);
        self.tree(steps) <= self.tiles(pairs)
    }

    /// Screening so many pairs in tiles, and measuring and listing those that pass.
    pub fn tiles(self, pairs: usize) -> usize {
        self.screening(pairs) + self.k * (800 + self.columns)
    }

    /// NN-descent's joins of so many pairs.
    pub fn joins(self, pairs: usize) -> usize {
        pairs * (self.columns + 400) / 28
    }

    /// A whole NN-descent, on data that suits it.
    pub fn descent(self) -> usize {
        let trees = 150 * (self.columns / 8 + 25);
        let distances = self.k * (self.columns + 250);
        self.joins(descent::usual_pairs(self.k)) + trees + self.screening(800) + distances
    }

    /// How many times dearer that is on points that fill so many dimensions. Embeddings fill fewer
    /// than 3 log2(columns), and noise more.
    ///
    /// Tight groups can seem to fill any number, so this only settles close cases. Ties make it
    /// infinite, which says nothing.
    pub fn hardness(self, dimension: f64) -> f64 {
        let excess = dimension / (3.0 * libm::log2(self.columns as f64));
        if excess > 1.0 && excess.is_finite() { (excess * excess).min(8.0) } else { 1.0 }
    }

    fn screening(self, pairs: usize) -> usize {
        pairs * (self.columns + 8) / 22
    }
}
