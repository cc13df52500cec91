//! Labels that may mark noise.

use crate::Result;
use crate::error::ensure;

/// The label of a row that belongs to no cluster.
pub const NOISE: i64 = -1;

/// The number of a cluster, or [`NOISE`].
pub trait Label: Copy + Into<i64> + Sync {
    /// The cluster, unless this is noise.
    fn cluster(self) -> Option<usize> {
        self.into().try_into().ok()
    }
}

impl<L: Copy + Into<i64> + Sync> Label for L {}

/// One more than the highest label.
pub(super) fn count_clusters(labels: &[impl Label]) -> Result<usize> {
    let count = labels.iter().filter_map(|label| label.cluster()).max().map_or(0, |last| last + 1);
    ensure!(count <= labels.len(), "{} rows cannot form {count} clusters", labels.len());
    Ok(count)
}

/// Fails unless there are as many labels as `rows`.
pub(super) fn check_rows(labels: &[impl Label], rows: usize) -> Result<()> {
    ensure!(labels.len() == rows, "there are {} labels for {rows} rows", labels.len());
    Ok(())
}
