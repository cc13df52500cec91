//! Which objects lie apart from the rest.

use rayon::prelude::*;

use super::TASK_ROWS;
use crate::Result;
use crate::neighbors::NeighborLists;
use crate::runtime::Run;

/// The score of an object whose spacing is twice the median.
const NOISE_SCORE: f64 = 2.0 / 3.0;

/// One entry for each vertex.
pub struct Outliers {
    /// The mean distance to its neighbours; infinite if it has none.
    pub spacing: Vec<f64>,
    /// From 0 to 1, and a half at the median spacing.
    pub scores: Vec<f64>,
    pub flags: Vec<bool>,
}

/// Each vertex's mean distance to its neighbours; infinite if it has none.
pub fn spacing(lists: &NeighborLists) -> Vec<f64> {
    let mean = |vertex| match lists.of(vertex).1 {
        [] => f64::INFINITY,
        distances => distances.iter().sum::<f64>() / distances.len() as f64,
    };
    (0..lists.len()).into_par_iter().with_min_len(TASK_ROWS).map(mean).collect()
}

/// The median of the finite spacings, or 1 if there are none.
pub fn typical(spacing: &[f64]) -> f64 {
    let mut finite: Vec<f64> = spacing.iter().copied().filter(|s| s.is_finite()).collect();
    let middle = finite.len() / 2;
    if finite.is_empty() { 1.0 } else { *finite.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// Sets each vertex's spacing against the median.
pub fn find(lists: &NeighborLists, run: &Run) -> Result<Outliers> {
    run.check()?;
    let spacing = spacing(lists);
    let typical = typical(&spacing);
    let scores: Vec<f64> = spacing.iter().map(|own| 1.0 / (1.0 + typical / own)).collect();
    let flags = scores.iter().map(|&score| score > NOISE_SCORE).collect();
    Ok(Outliers { spacing, scores, flags })
}
