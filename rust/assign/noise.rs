//! The noise mask.

use super::{NOISE, cluster_of, count_clusters};
use crate::Result;
use crate::points::Weights;

/// Labels the outliers [`NOISE`], and returns the labels with the clusters' remaining sizes.
///
/// A cluster with under `fewest` inliers, counted by their `weights` if any, is sparse rather than
/// noise, and keeps all its rows.
pub fn mask_noise(
    labels: &[i64],
    is_outlier: &[bool],
    weights: Option<&Weights>,
    fewest: usize,
) -> Result<(Vec<i64>, Vec<usize>)> {
    let cluster_of_inlier = |row: usize| cluster_of(labels[row]).filter(|_| !is_outlier[row]);
    let mut inliers = vec![0.0; count_clusters(labels, is_outlier.len())?];
    match weights {
        Some(weights) => inliers = weights.totals(inliers.len(), cluster_of_inlier),
        None => (0..labels.len()).filter_map(cluster_of_inlier).for_each(|c| inliers[c] += 1.0),
    }
    let mut sizes = vec![0; inliers.len()];
    let masked =
        labels.iter().zip(is_outlier).map(|(&label, &is_outlier)| match cluster_of(label) {
            Some(cluster) if !is_outlier || inliers[cluster] < fewest.max(1) as f64 => {
                sizes[cluster] += 1;
                label
            }
            _ => NOISE,
        });
    Ok((masked.collect(), sizes))
}

#[test]
fn no_cluster_is_emptied() {
    let masked = mask_noise(&[0, 0, 0, 1, 1], &[false, true, false, true, true], None, 1);
    assert_eq!(masked, Ok((vec![0, NOISE, 0, 1, 1], vec![2, 2])));
}
