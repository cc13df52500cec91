//! Measures an approximate search against the exact neighbours of a sample.

use rayon::prelude::*;

use super::sketch::median;
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::neighbors::tiles;
use crate::runtime::simd::vectorized;
use crate::runtime::{Random, Run};

/// The share of the true neighbours that a search must find.
pub const RECALL: f64 = 0.95;

/// The sample's recall must clear that by this many standard errors.
const CONFIDENCE: f64 = 3.0;

const LEN: usize = 256;

/// Shorter lists get stuck, however few neighbours are wanted.
const SHORTEST_LIST: usize = 16;

/// The entries that a list needs, all measured exactly. The sketch may misorder those near the `k`-th.
pub fn measured(k: usize) -> usize {
    (k + k.div_ceil(16)).max(SHORTEST_LIST)
}

pub struct RecallSample {
    k: usize,
    /// Some ranks, each with the key of its true `k`-th neighbour.
    pub truth: Vec<(u32, f64)>,
    /// How many dimensions the points fill around a typical one, at the far end of its list.
    pub dimension: f64,
}

impl RecallSample {
    pub fn random(points: Points, k: usize, run: &Run) -> Result<Self> {
        let mut random = Random::new(0);
        Self::of(points, (0..LEN).map(|_| random.below(points.len()) as u32).collect(), k, run)
    }

    pub fn of(points: Points, ranks: Vec<u32>, k: usize, run: &Run) -> Result<Self> {
        let far = k.max(SHORTEST_LIST).min(points.len() - 1);
        let (near, keys) = (far - far / 4, tiles::nearest_keys(points, &ranks, far, run)?);
        // A ball holds as many points as the d-th power of its radius, and keys are squared radii.
        let growth = median(keys.iter().map(|keys| keys[far] / keys[near]).collect());
        let dimension = 2.0 * libm::log(far as f64 / near as f64) / libm::log(growth);
        let truth = ranks.into_iter().zip(keys.iter().map(|keys| keys[k])).collect();
        Ok(Self { k, truth, dimension })
    }

    /// The recall of each of its rows, where `listed` gives a rank's list as ranks.
    pub fn recalls<L: Iterator<Item = u32>>(
        &self,
        points: Points,
        listed: impl Fn(u32) -> L + Sync,
    ) -> Vec<f64> {
        let scratch = || [points.rows.scratch(), points.rows.scratch()];
        let recalls = self.truth.par_iter().map_init(scratch, |[for_own, for_other], &(rank, kth)| {
            let row = points.row(rank, for_own);
            // A neighbour that ties with the true `k`-th counts as found.
            let found = listed(rank).take(measured(self.k)).filter(|&other| {
                vectorized!(simd => pair_key::<_, Squares>(simd, row, points.row(other, for_other))) <= kth
            });
            found.count().min(self.k) as f64 / self.k as f64
        });
        recalls.collect()
    }
}

/// The mean recall that those of a random sample vouch for.
pub fn least_mean(recalls: &[f64]) -> f64 {
    let len = recalls.len() as f64;
    let mean = recalls.iter().sum::<f64>() / len;
    let variance =
        recalls.iter().map(|recall| (recall - mean) * (recall - mean)).sum::<f64>() / len;
    mean - CONFIDENCE * (variance / len).sqrt()
}
