//! Which rows lie apart from the rest.
//!
//! A row is judged at two ranges. The far one finds background noise and tiny groups. The near one
//! finds a row just off a thin curve, whose far neighbours are no further than the curve's own.

use rayon::prelude::*;

use super::density::{quantile, vertices};
use super::sample::Sample;
use super::tuning::Tuning;
use crate::graph::Groups;
use crate::hierarchy::Cut;
use crate::runtime::tasks::gather;

/// Rows that score more are noise. In an evenly filled plane, that is half the usual density.
pub const NOISE_SCORE: f64 = 1.4;

/// Medians come from about this many vertices.
const SAMPLES: usize = 1 << 14;

/// The lengths to each vertex's far and near neighbour, shorter if it stands for many rows.
pub struct Ranges(Vec<[f32; 2]>);

impl Ranges {
    pub fn new(sample: &Sample, tuning: &Tuning) -> Self {
        let Sample { lists, density, .. } = sample;
        let ranges = |vertex: usize| {
            let shrinking = match density.mass(vertex) {
                1.0 => 1.0,
                mass => libm::powf(mass, -density.dimension.recip() as f32),
            };
            let last = |k| lists.nearest(vertex, k).1.last().map_or(f64::MAX, |&last| last);
            [density.k, tuning.fewest_rows as usize].map(|k| density.length(last(k)) * shrinking)
        };
        Self(vertices(lists).map(ranges).collect())
    }

    /// Each row's range over the usual one in its cluster: about 1 inside it, and more outside.
    pub fn scores(&self, sample: &Sample, cut: &Cut, tuning: &Tuning) -> Vec<f64> {
        let Sample { lists, distinct, density, .. } = sample;
        let labels = gather(&cut.labels, &distinct.first_rows_of(lists.ranks()));
        let cluster = |vertex: usize| labels[vertex];
        let stride = lists.len().div_ceil(SAMPLES);
        let sampled: Vec<usize> = (0..lists.len()).step_by(stride).collect();
        let clusters = Groups::new(sampled.iter().map(|&v| cluster(v)).collect(), cut.sizes.len());
        let of_cluster = |number| clusters.members(number).iter().map(|&at| sampled[at as usize]);
        let overall = self.quantiles(sampled.iter().copied(), 0.5);
        // Each cluster's median far range, and the usual ranges that its rows are judged by.
        let norms = |number| {
            // The lists of so small a cluster reach into others, and tell nothing of its spacing.
            if clusters.members(number).len() * stride <= density.k {
                return (overall[0], overall);
            }
            let [middle, low] = [0.5, 0.25].map(|share| self.quantiles(of_cluster(number), share));
            let most = low.map(|low| tuning.median_to_quartile as f32 * low);
            let leaks = of_cluster(number).filter(|&vertex| {
                let last = lists.nearest(vertex, density.k).0.last();
                last.is_some_and(|&last| cluster(last as usize) != number as u32)
            });
            let is_patch =
                leaks.count() as f64 > tuning.most_leak * of_cluster(number).len() as f64;
            let usual = [0, 1].map(|range| {
                let own = middle[range].min(most[range]).max(overall[range]);
                if is_patch { (own * overall[range]).sqrt() } else { own }
            });
            (middle[0], usual)
        };
        let (medians, usual): (Vec<_>, Vec<_>) =
            (0..clusters.len()).into_par_iter().map(norms).unzip();

        let around = |&v: &usize| self.around(v, sample) / f64::from(medians[cluster(v) as usize]);
        let fence = fence(sampled.par_iter().map(around).collect(), density.dimension, tuning);
        sample.by_row(|vertex| {
            let usual = usual[cluster(vertex) as usize];
            let far = self.sheltered(vertex, sample, tuning) / usual[0];
            let near = self.0[vertex][1] / usual[1] / tuning.near_tolerance as f32;
            // Above 1 the scale is compressed, so that the fence scores the same everywhere.
            let ratio = f64::from(far.max(near));
            ratio.min(1.0 + (ratio - 1.0) * (NOISE_SCORE - 1.0) / (fence - 1.0))
        })
    }

    /// A vertex's far range, or that of a close neighbour if it is shorter.
    fn sheltered(&self, vertex: usize, sample: &Sample, tuning: &Tuning) -> f32 {
        let (neighbors, distances) = sample.lists.nearest(vertex, sample.density.k);
        let reaches = distances.iter().map(|&d| tuning.rim as f32 * sample.density.length(d));
        let own = self.0[vertex][0];
        let close = reaches.take_while(|&reach| reach < own).zip(neighbors);
        close.map(|(reach, &other)| reach.max(self.0[other as usize][0])).fold(own, f32::min)
    }

    /// The mean far range of a vertex and its neighbours, which varies less by chance.
    fn around(&self, vertex: usize, sample: &Sample) -> f64 {
        let neighbors = sample.lists.nearest(vertex, sample.density.k).0;
        let sum: f32 = neighbors.iter().map(|&other| self.0[other as usize][0]).sum();
        f64::from(sum + self.0[vertex][0]) / (neighbors.len() + 1) as f64
    }

    fn quantiles(&self, vertices: impl Iterator<Item = usize> + Clone, share: f64) -> [f32; 2] {
        let values = |range: usize| vertices.clone().map(move |v| self.0[v][range].into());
        [0, 1].map(|range| quantile(values(range), share) as f32)
    }
}

/// The range, over the usual one, at which noise begins. It is further out where density fades
/// gradually, as on the rim of a Gaussian, and so `ranges` spread widely.
fn fence(ranges: Vec<f64>, dimension: f64, tuning: &Tuning) -> f64 {
    let [low, high] = [0.25, 0.75].map(|share| quantile(ranges.iter().copied(), share));
    let spread = dimension * libm::log(high / low) - tuning.chance_spread;
    let rim = tuning.gaussian_rim * libm::pow(dimension, tuning.rim_growth);
    libm::exp((tuning.fence * spread).min(rim) / dimension).max(NOISE_SCORE)
}

/// The scores where each pile of copies is a cluster: 1 in a pile, and more the lighter a stray is.
pub fn beside_piles(sample: &Sample, tuning: &Tuning) -> Vec<f64> {
    sample.by_row(|vertex| (tuning.fewest_rows / sample.density.rows(vertex)).max(1.0))
}
