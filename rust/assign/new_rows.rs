//! The clusters of new rows, read from their nearest training rows.
//!
//! The nearest row decides. So a training row gets its own label, and a cluster of any shape or
//! size keeps the space around it. A row at no finite distance is noise, and is shared equally.

use rayon::prelude::*;

use super::{NOISE, cluster_of, count_clusters};
use crate::Result;
use crate::distance::Objects;
use crate::error::ensure;
use crate::hierarchy::Cut;
use crate::neighbors::Searcher;
use crate::points::Coordinates;
use crate::runtime::{Run, memory};

impl Cut {
    /// Gives each new row the label of the nearest of the `objects` that were clustered.
    ///
    /// Each call indexes the objects. To keep the index, use a [`Searcher`], and look up the labels
    /// of the rows that it finds.
    ///
    /// # Errors
    /// If there is not one object for each label, or [`Searcher::nearest`] would refuse the rows.
    pub fn predict<'q>(
        &self,
        objects: &Objects,
        rows: impl Into<Coordinates<'q>>,
        run: &Run,
    ) -> Result<Vec<u32>> {
        let (labels, given) = (self.labels.len(), objects.distinct().n_rows());
        ensure!(labels == given, "{labels} objects were clustered, but {given} were given");
        let nearest = Searcher::new(objects, 1, run)?.nearest(rows, 1, run)?.indices;
        Ok(nearest.iter().map(|&row| self.labels[row as usize]).collect())
    }
}

/// Each new row's `k` nearest training rows, laid out as in [`Neighbors`](crate::neighbors::Neighbors).
#[derive(Debug, Clone, Copy)]
pub struct Nearest<'a> {
    pub k: usize,
    /// Row numbers, nearest first. A short list ends in -1.
    pub indices: &'a [i64],
    pub distances: &'a [f64],
}

impl Nearest<'_> {
    /// The number of lists, once each is known to name at least one of `n_rows` training rows.
    fn checked_len(&self, n_rows: usize) -> Result<usize> {
        let Self { k, indices, distances } = *self;
        let is_whole = k > 0 && indices.len().is_multiple_of(k) && indices.len() == distances.len();
        ensure!(is_whole, "the indices and distances do not make lists of {k}");
        for (row, list) in indices.chunks(k).enumerate() {
            ensure!(list[0] >= 0, "row {row} has no distance to any training row");
            let is_known = list.iter().all(|&index| index < n_rows as i64);
            ensure!(is_known, "row {row} lists a row past the {n_rows} training rows");
        }
        Ok(indices.len() / k)
    }

    fn list(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let places = row * self.k..(row + 1) * self.k;
        places
            .map_while(|place| Some((self.indices[place].try_into().ok()?, self.distances[place])))
    }
}

/// Gives each new row the label of its nearest training row.
///
/// `spacing` is each training row's mean distance to its neighbours. Given that, a new row that is
/// further from its cluster than the cluster's widest spacing is noise: it is lonelier than every
/// row that the cluster kept.
pub fn predict(nearest: Nearest, labels: &[i64], spacing: Option<&[f64]>) -> Result<Vec<i64>> {
    let n_new = nearest.checked_len(labels.len())?;
    let reach = spacing.map(|spacing| widest_spacing(labels, spacing)).transpose()?;
    let label_of = |row: usize| {
        let (neighbor, distance) = nearest.list(row).next().filter(|(_, d)| d.is_finite())?;
        let cluster = cluster_of(labels[neighbor])?;
        reach.as_ref().is_none_or(|reach| distance <= reach[cluster]).then_some(cluster as i64)
    };
    Ok((0..n_new).map(|row| label_of(row).unwrap_or(NOISE)).collect())
}

fn widest_spacing(labels: &[i64], spacing: &[f64]) -> Result<Vec<f64>> {
    let mut widest = vec![0.0; count_clusters(labels, spacing.len())?];
    for (&label, &spacing) in labels.iter().zip(spacing) {
        if let Some(cluster) = cluster_of(label).filter(|_| spacing.is_finite()) {
            widest[cluster] = spacing.max(widest[cluster]);
        }
    }
    Ok(widest)
}

/// Shares each new row among the clusters in its list: one weight for each cluster, summing to 1.
///
/// A cluster's weight is the squared margin by which its nearest row beats the list's last. So it
/// fades to 0 as the cluster leaves the list, and has no units. `labels` must have no noise.
pub fn membership(nearest: Nearest, labels: &[i64], run: &Run) -> Result<Vec<f64>> {
    let n_new = nearest.checked_len(labels.len())?;
    let is_unmasked = labels.iter().all(|&label| label >= 0);
    ensure!(is_unmasked, "membership needs the labels from before the noise mask");
    let n_clusters = count_clusters(labels, labels.len())?;
    let mut shares = memory::zeros(n_new, n_clusters)?;
    let lines = shares.par_chunks_mut(n_clusters.max(1)).enumerate().with_min_len(256);
    lines.try_for_each_init(Vec::new, |list, (row, shares)| {
        list.clear();
        let listed = nearest.list(row);
        list.extend(listed.map(|(other, distance)| (labels[other] as usize, distance)));
        share_out(list, shares);
        run.check()
    })?;
    Ok(shares)
}

/// Fills `shares` from a list of clusters and distances, nearest first.
fn share_out(list: &[(usize, f64)], shares: &mut [f64]) {
    /// A cluster that ties with the nearest must still come second after rounding.
    const RUNNER_UP: f64 = 1.0 - 1e-12;

    let ((winner, first), (_, last)) = (list[0], list[list.len() - 1]);
    if first.is_infinite() {
        return shares.fill(1.0 / shares.len() as f64);
    }
    shares[winner] = 1.0;
    let mut total = 1.0;
    for &(cluster, distance) in list {
        if shares[cluster] == 0.0 {
            let margin = if distance == first { 1.0 } else { (last - distance) / (last - first) };
            shares[cluster] = (margin * margin).min(RUNNER_UP);
            total += shares[cluster];
        }
    }
    shares.iter_mut().for_each(|share| *share /= total);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_row_wins_a_tie() -> Result<()> {
        let nearest = Nearest { k: 3, indices: &[1, 0, -1], distances: &[2.0, 2.0, f64::INFINITY] };
        let shares = membership(nearest, &[0, 1], &Run::default())?;
        assert_eq!(predict(nearest, &[0, 1], None)?, [1]);
        assert!(shares[1] > shares[0] && shares[0] > 0.499);
        Ok(())
    }

    #[test]
    fn a_row_beyond_the_widest_spacing_is_noise() -> Result<()> {
        let nearest = Nearest { k: 1, indices: &[0, 0, 2], distances: &[2.0, 2.5, 0.0] };
        let labels = predict(nearest, &[0, 0, NOISE], Some(&[1.0, 2.0, 9.0]))?;
        assert_eq!(labels, [0, NOISE, NOISE]);
        Ok(())
    }
}
