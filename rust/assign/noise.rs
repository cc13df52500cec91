//! The noise mask.

use super::labels::{Label, NOISE, check_rows, count_clusters};
use crate::Result;

/// Labels the outliers [`NOISE`], and returns the labels with the clusters' remaining sizes.
///
/// A cluster that holds only outliers is sparse rather than noise, and keeps all its rows.
pub fn mask_noise(labels: &[impl Label], is_outlier: &[bool]) -> Result<(Vec<i64>, Vec<usize>)> {
    check_rows(labels, is_outlier.len())?;
    let rows = || labels.iter().map(|label| label.cluster()).zip(is_outlier);
    let mut has_inlier = vec![false; count_clusters(labels)?];
    for (cluster, &is_outlier) in rows() {
        if let Some(cluster) = cluster {
            has_inlier[cluster] |= !is_outlier;
        }
    }
    let mut sizes = vec![0; has_inlier.len()];
    let masked = rows().map(|(cluster, &is_outlier)| match cluster {
        Some(cluster) if !(is_outlier && has_inlier[cluster]) => {
            sizes[cluster] += 1;
            cluster as i64
        }
        _ => NOISE,
    });
    Ok((masked.collect(), sizes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cluster_is_emptied() {
        let masked = mask_noise(&[0u32, 0, 0, 1, 1], &[false, true, false, true, true]);
        assert_eq!(masked, Ok((vec![0, NOISE, 0, 1, 1], vec![2, 2])));
    }
}
