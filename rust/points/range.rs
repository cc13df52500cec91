//! Which values the metrics can take, in dense and sparse tables alike.

use super::Distinct;
use crate::error::ensure;
use crate::runtime::Run;
use crate::{Error, Result};

/// Beyond these magnitudes the square of a difference overflows or vanishes.
const LARGEST: f64 = 1e140;
const SMALLEST: f64 = 1e-130;

pub struct PlacedValue {
    pub row: usize,
    pub column: usize,
    pub value: f64,
}

/// A table whose values can be checked.
pub trait Cells {
    /// The first cell that `matches`, which 0 must not.
    fn find(&self, matches: impl Fn(f64) -> bool + Sync, run: &Run) -> Result<Option<PlacedValue>>;

    /// The distinct rows of a copy whose values have undergone a `change` that keeps 0.
    fn distinct_after(&self, change: fn(f64) -> f64, run: &Run) -> Result<Distinct>;

    fn are_equal(&self, a: usize, b: usize) -> bool;

    /// Fails at the first cell that `is_bad`, saying where it is and what `rule` it breaks.
    fn refuse(&self, is_bad: impl Fn(f64) -> bool + Sync, rule: &str, run: &Run) -> Result<()> {
        let Some(PlacedValue { row, column, value }) = self.find(is_bad, run)? else {
            return Ok(());
        };
        Err(Error::Invalid(format!("row {row}, column {column} is {value:?}: {rule}")))
    }

    /// Fails at the first NaN or infinity.
    fn require_finite(&self, run: &Run) -> Result<()> {
        self.refuse(|value| !value.is_finite(), "values must be finite, not NaN or inf", run)
    }

    /// Fails if a squared distance would overflow or vanish.
    fn require_range(&self, run: &Run) -> Result<()> {
        let is_unusual =
            |value: f64| !(value == 0.0 || (SMALLEST..=LARGEST).contains(&value.abs()));
        if self.find(is_unusual, run)?.is_none() {
            return Ok(());
        }
        self.require_finite(run)?;
        let rule = format!("magnitudes must be in the range up to {LARGEST:e}; rescale the data");
        self.refuse(|value| value.abs() > LARGEST, &rule, run)?;

        // Tiny values are harmless, as in a table of probabilities, unless two rows differ in
        // nothing else.
        let alike = self.distinct_after(|v| if v.abs() < SMALLEST { 0.0 } else { v }, run)?;
        for pair in alike.each_rank().flat_map(|rank| alike.rows(rank).windows(2)) {
            let (a, b) = (pair[0] as usize, pair[1] as usize);
            ensure!(
                self.are_equal(a, b),
                "rows {a} and {b} differ only in values outside the range {SMALLEST:e} to \
                 {LARGEST:e}, so their distance would vanish; rescale the data"
            );
        }
        Ok(())
    }
}
