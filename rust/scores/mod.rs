//! Four indices of how well two labellings of the same rows agree.

mod contingency;
mod matching;

use contingency::Contingency;

use crate::Result;
use crate::error::ensure;
use crate::points::MAX_ROWS;
use crate::runtime::Run;

/// The agreement of two labellings. Swapping them changes nothing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison {
    /// The share of rows that agree under the best one-to-one matching of clusters.
    pub accuracy: f64,
    /// The Rand index, corrected so that chance scores 0 (Hubert and Arabie, 1985).
    pub adjusted_rand: f64,
    /// The share of pairs of rows that both put together, or both put apart.
    pub rand: f64,
    /// The share of pairs on which they disagree.
    pub mirkin: f64,
}

/// Compares two labellings. Every value, negative or not, is a cluster.
///
/// ```
/// use graftwood::{runtime::Run, scores::compare};
///
/// let found = compare(&[0, 0, 1, 1], &[7, 7, 7, 3], &Run::default())?;
/// assert_eq!((found.accuracy, found.rand), (0.75, 0.5));
/// # Ok::<(), graftwood::Error>(())
/// ```
///
/// # Errors
/// If the labellings differ in length, or are empty.
pub fn compare<L: Copy + Into<i64>>(truth: &[L], labels: &[L], run: &Run) -> Result<Comparison> {
    let n = truth.len();
    ensure!(n == labels.len(), "truth has {n} rows, but labels has {}", labels.len());
    ensure!((1..=MAX_ROWS).contains(&n), "there are {n} rows; from 1 to {MAX_ROWS} are needed");
    let table = Contingency::new(truth, labels, run)?;

    // Counts of pairs stay integers, so nothing cancels before the one division.
    let all = pairs([n as u32]);
    let in_both = pairs(table.cells.iter().map(|cell| cell.count));
    let [in_first, in_second] = table.sizes.each_ref().map(|sizes| pairs(sizes.iter().copied()));
    let disputed = in_first + in_second - 2 * in_both;
    let above_chance = 2 * (in_both * all - in_first * in_second);
    let ratio =
        |part: i128, whole: i128| if disputed == 0 { 1.0 } else { part as f64 / whole as f64 };
    Ok(Comparison {
        accuracy: matching::most_rows_matched(&table, run)? as f64 / n as f64,
        adjusted_rand: ratio(above_chance, above_chance + disputed * all),
        rand: ratio(all - disputed, all),
        mirkin: disputed as f64 / all.max(1) as f64,
    })
}

/// The number of pairs inside groups of these sizes.
fn pairs(sizes: impl IntoIterator<Item = u32>) -> i128 {
    sizes.into_iter().map(i128::from).map(|size| size * (size - 1) / 2).sum()
}
