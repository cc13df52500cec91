//! Flat clusters from a merge tree.

use std::cmp::Reverse;

use super::MergeTree;
use crate::Result;
use crate::error::{ensure, require_count};
use crate::runtime::memory;

/// One level of a [`MergeTree`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cut {
    /// Each row's cluster. Clusters are numbered from the largest or, with weights, the heaviest
    /// down, and by rank on a tie.
    pub labels: Vec<u32>,
    /// Each cluster's number of rows.
    pub sizes: Vec<usize>,
}

/// Fails unless `n_distinct` distinct rows can form `n_clusters` clusters.
pub fn check_n_clusters(n_clusters: usize, n_distinct: usize) -> Result<()> {
    require_count("n_clusters", Some(n_clusters))?;
    ensure!(
        n_clusters <= n_distinct,
        "n_clusters is {n_clusters}, but the number of distinct rows is only {n_distinct}"
    );
    Ok(())
}

impl MergeTree {
    /// The clusters that exist when `n_clusters` are left.
    ///
    /// # Errors
    /// Unless `n_clusters` is from 1 to the number of distinct objects.
    pub fn cut(&self, n_clusters: usize) -> Result<Cut> {
        check_n_clusters(n_clusters, self.n_leaves())?;
        let merges_made = (self.n_leaves() - n_clusters) as u32;
        let mut cluster_of_leaf = memory::zeros::<u32>(self.n_leaves(), 1)?;
        let mut found = 0;
        for (leaf, (&parent, &step)) in self.parents.iter().zip(&self.steps).enumerate() {
            cluster_of_leaf[leaf] = if step < merges_made {
                cluster_of_leaf[parent as usize]
            } else {
                found += 1;
                found - 1
            };
        }

        let mut labels = memory::zeros::<u32>(self.leaves.len(), 1)?;
        let mut sizes = vec![0; n_clusters];
        for (label, &leaf) in labels.iter_mut().zip(&self.leaves) {
            *label = cluster_of_leaf[leaf as usize];
        }
        labels.iter().for_each(|&cluster| sizes[cluster as usize] += 1);

        let mut by_size: Vec<u32> = (0..found).collect();
        if let Some(masses) = &self.masses {
            let mut totals = vec![0.0; n_clusters];
            cluster_of_leaf.iter().zip(masses).for_each(|(&c, mass)| totals[c as usize] += mass);
            by_size.sort_by_key(|&cluster| Reverse(totals[cluster as usize].to_bits()));
        } else {
            by_size.sort_by_key(|&cluster| Reverse(sizes[cluster as usize]));
        }
        let mut label_of_cluster = vec![0; n_clusters];
        for (label, &cluster) in by_size.iter().enumerate() {
            label_of_cluster[cluster as usize] = label as u32;
        }
        labels.iter_mut().for_each(|label| *label = label_of_cluster[*label as usize]);
        Ok(Cut { labels, sizes: by_size.iter().map(|&cluster| sizes[cluster as usize]).collect() })
    }
}
