//! How many rows each row counts as.

use crate::Result;
use crate::error::ensure;
use crate::runtime::sort::order_by;

/// A weight for each row. A whole weight stands for that many copies.
#[derive(Debug, Clone, PartialEq)]
pub struct Weights {
    values: Vec<f64>,
    /// The rows by weight. Sums taken in this order do not depend on the order of the rows.
    rising: Vec<u32>,
}

impl Weights {
    /// The most that one row may weigh, which keeps any sum finite.
    pub const MAX: f64 = 1e100;

    /// Checks a weight for each of `n_rows` rows.
    pub fn new(values: Vec<f64>, n_rows: usize) -> Result<Self> {
        ensure!(values.len() == n_rows, "there are {} weights for {n_rows} rows", values.len());
        for (row, weight) in values.iter().enumerate() {
            ensure!(
                (0.0..=Self::MAX).contains(weight),
                "the weight of row {row} is {weight:?}, but must be from 0 to {:e}",
                Self::MAX
            );
        }
        Ok(Self { rising: order_by(n_rows, |row| values[row], |row| row), values })
    }

    /// The weight of each of `len` groups. A row may be in none.
    pub(crate) fn totals(&self, len: usize, group: impl Fn(usize) -> Option<usize>) -> Vec<f64> {
        let mut totals = vec![0.0; len];
        for &row in &self.rising {
            if let Some(group) = group(row as usize) {
                totals[group] += self.values[row as usize];
            }
        }
        totals
    }
}
