//! Rows as sets of their non-zero columns, for the Jaccard distance.

use rayon::prelude::*;

use crate::Result;
use crate::points::{Cells, Distinct, Matrix};
use crate::runtime::sort::order_by;
use crate::runtime::{Run, memory};

/// One bit per cell, first column highest, so that words order as the rows do.
#[derive(Debug, Clone)]
pub struct Sets {
    bits: Vec<u64>,
    words: usize,
    columns: usize,
}

impl Sets {
    pub fn new(matrix: &Matrix, run: &Run) -> Result<Self> {
        matrix.require_finite(run)?;
        let (columns, words) = (matrix.columns(), matrix.columns().div_ceil(64));
        let mut bits = memory::zeros::<u64>(matrix.rows(), words)?;
        bits.par_chunks_mut(words).enumerate().try_for_each(|(row, set)| {
            for column in 0..columns {
                set[column / 64] |= u64::from(matrix.get(row, column) != 0.0) << (63 - column % 64);
            }
            run.check()
        })?;
        Ok(Self { bits, words, columns })
    }

    pub fn len(&self) -> usize {
        self.bits.len() / self.words
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[u64] {
        &self.bits[row * self.words..][..self.words]
    }

    pub fn distinct(&self) -> Distinct {
        let sorted =
            order_by(self.len(), |row| self.row(row)[0] as f64, |row| (self.row(row), row));
        let set = |place: usize| self.row(sorted[place] as usize);
        let is_copy = |place: usize| place > 0 && set(place - 1) == set(place);
        Distinct::from_sorted(self.len(), |place| (sorted[place], is_copy(place)))
    }
}

/// Two empty sets are at distance 0.
#[inline(always)]
pub fn jaccard(a: &[u64], b: &[u64]) -> f64 {
    let (mut differing, mut union) = (0, 0);
    for (a, b) in a.iter().zip(b) {
        differing += u64::from((a ^ b).count_ones());
        union += u64::from((a | b).count_ones());
    }
    differing as f64 / union.max(1) as f64
}
