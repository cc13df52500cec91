//! Measures an approximate search against the exact neighbours of a sample.

use rayon::prelude::*;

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

const SAMPLE_LEN: usize = 512;

/// How many of a list's best are measured exactly. The sketch may misorder those near the `k`-th.
pub fn measured(k: usize) -> usize {
    k + k.div_ceil(16)
}

pub struct Sample {
    k: usize,
    /// Some ranks, each with the key of its true `k`-th neighbour.
    pub truth: Vec<(u32, f64)>,
}

impl Sample {
    pub fn search(points: Points, k: usize, run: &Run) -> Result<Self> {
        let mut random = Random::new(0);
        let ranks: Vec<u32> = (0..SAMPLE_LEN).map(|_| random.below(points.len()) as u32).collect();
        let queries = Points { distinct: &points.distinct.only(&ranks), ..points };
        // As a query, a point finds itself too.
        let keys = tiles::kth_keys(queries, points, k + 1, run)?;
        Ok(Self { k, truth: ranks.into_iter().zip(keys).collect() })
    }

    /// The recall that the sample vouches for, where `listed` gives a rank's list as ranks.
    pub fn least_recall<L: Iterator<Item = u32>>(
        &self,
        points: Points,
        listed: impl Fn(u32) -> L + Sync,
    ) -> f64 {
        let scratch = || [points.rows.scratch(), points.rows.scratch()];
        let recalls = self.truth.par_iter().map_init(scratch, |[for_own, for_other], &(rank, kth)| {
            let row = points.row(rank, for_own);
            // A neighbour that ties with the true `k`-th counts as found.
            let found = listed(rank).take(measured(self.k)).filter(|&other| {
                vectorized!(simd => pair_key::<_, Squares>(simd, row, points.row(other, for_other))) <= kth
            });
            found.count().min(self.k) as f64 / self.k as f64
        });
        let (recalls, len): (Vec<f64>, f64) = (recalls.collect(), SAMPLE_LEN as f64);
        let mean = recalls.iter().sum::<f64>() / len;
        let variance =
            recalls.iter().map(|recall| (recall - mean) * (recall - mean)).sum::<f64>() / len;
        mean - CONFIDENCE * (variance / len).sqrt()
    }
}
