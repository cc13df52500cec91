//! Rows and the clusters of a cut: new rows' clusters, typical rows, and the noise mask.
//!
//! Everything here takes one label for each training row: its cluster, or [`NOISE`].

mod medoids;
mod new_rows;
mod noise;

pub use medoids::{densest_rows, medoids};
pub use new_rows::{Nearest, membership, predict};
pub use noise::mask_noise;

use crate::Result;
use crate::error::ensure;

const NOISE: i64 = -1;

/// The cluster of a label, unless it is noise.
fn cluster_of(label: i64) -> Option<usize> {
    label.try_into().ok()
}

/// One more than the highest label. There must be a label for each of `rows`.
fn count_clusters(labels: &[i64], rows: usize) -> Result<usize> {
    ensure!(labels.len() == rows, "there are {} labels for {rows} rows", labels.len());
    let count = labels.iter().max().and_then(|&last| cluster_of(last)).map_or(0, |last| last + 1);
    ensure!(count <= rows, "{rows} rows cannot form {count} clusters");
    Ok(count)
}
