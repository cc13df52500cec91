//! The plane along which 2-means splits some points. All sums have a fixed order.

use fearless_simd::{f64x8, prelude::*};
use rayon::prelude::*;

use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{LANES, Squares, pair_key};
use crate::points::Rank;
use crate::runtime::simd::vectorized;
use crate::runtime::{Random, Run};

/// The most points, and the rounds, from which the plane is found.
const SAMPLE: usize = 96;
const MEANS_ROUNDS: usize = 3;

/// The plane halfway between two points.
pub struct Plane {
    middle: Vec<f64>,
    normal: Vec<f64>,
    /// The magnitude of [`Self::side`] at those two points.
    pub side_of_means: f64,
    /// About what share of the sample's variance lies between the two sides.
    pub explained: f64,
}

impl Plane {
    /// Each member's side, with its rank.
    pub fn sides(&self, points: Points, members: &[u32], run: &Run) -> Result<Vec<(f64, u32)>> {
        // A member's place stands in for its rank until its side is known.
        let mut sides: Vec<(f64, u32)> =
            (0..members.len() as u32).map(|place| (0.0, place)).collect();
        let rank = |&(_, place): &(f64, u32)| members[place as usize];
        if !points.rows.fit_in_memory() {
            sides.par_sort_unstable_by_key(|side| points.distinct.first_row(Rank(rank(side))));
        }
        sides.par_chunks_mut(512).try_for_each(|sides| {
            let mut measured = vec![0.0; sides.len()];
            self.measure(points, sides.iter().map(rank), &mut measured);
            sides.iter_mut().zip(measured).for_each(|(side, measured)| side.0 = measured);
            run.check()
        })?;
        if !points.rows.fit_in_memory() {
            sides.par_sort_unstable_by_key(|&(_, place)| place);
        }
        sides.iter_mut().for_each(|side| side.1 = rank(side));
        Ok(sides)
    }

    /// Fills in the side of each of the `ranks`.
    pub fn measure(
        &self,
        points: Points,
        ranks: impl Iterator<Item = u32> + Clone,
        sides: &mut [f64],
    ) {
        let (mut scratch, mut ahead) = (points.rows.scratch(), ranks.clone().skip(4));
        vectorized!(simd => for (rank, side) in ranks.zip(sides) {
            ahead.next().inspect(|&rank| points.prefetch(rank));
            *side = self.side(simd, points.row(rank, &mut scratch));
        });
    }

    #[inline(always)]
    pub fn between<S: Simd>(simd: S, low: &[f64], high: &[f64]) -> Self {
        Self {
            middle: low.iter().zip(high).map(|(low, high)| 0.5 * (low + high)).collect(),
            normal: low.iter().zip(high).map(|(low, high)| high - low).collect(),
            side_of_means: 0.5 * pair_key::<S, Squares>(simd, low, high),
            explained: 1.0,
        }
    }

    #[inline(always)]
    pub fn between_two_means<S: Simd>(simd: S, points: Points, members: &[u32]) -> Self {
        let (columns, len) = (points.columns(), SAMPLE.min(members.len() / 8));
        let mut random = Random::new(members.len() as u64);
        let mut scratch = points.rows.scratch();
        let mut sample = Vec::with_capacity(len * columns);
        for stratum in members.chunks_exact(members.len() / len).take(len) {
            sample
                .extend_from_slice(points.row(stratum[random.below(stratum.len())], &mut scratch));
        }
        let ends = (&sample[..columns], &sample[(len - 1) * columns..]);
        let mut plane = Self::between(simd, ends.0, ends.1);
        for _ in 0..MEANS_ROUNDS {
            let (mut means, mut counts) = ([vec![0.0; columns], vec![0.0; columns]], [0.0; 2]);
            for row in sample.chunks_exact(columns) {
                let side = usize::from(plane.side(simd, row) >= 0.0);
                add_to(&mut means[side], row);
                counts[side] += 1.0;
            }
            if counts.contains(&0.0) {
                break;
            }
            for (mean, count) in means.iter_mut().zip(counts) {
                mean.iter_mut().for_each(|sum| *sum /= count);
            }
            plane = Self::between(simd, &means[0], &means[1]);
        }
        let mut squares = 0.0;
        for row in sample.chunks_exact(columns) {
            squares += pair_key::<S, Squares>(simd, row, &plane.middle);
        }
        Self { explained: 0.5 * plane.side_of_means * len as f64 / squares, ..plane }
    }

    /// Negative on the low side, and proportional to the distance from the plane.
    #[inline(always)]
    fn side<S: Simd>(&self, simd: S, row: &[f64]) -> f64 {
        let whole = row.len() / LANES * LANES;
        let mut sums = f64x8::splat(simd, 0.0);
        let plane = self.middle.as_chunks().0.iter().zip(self.normal.as_chunks().0);
        for (values, (middle, normal)) in row.as_chunks().0.iter().zip(plane) {
            let offsets = f64x8::load_array_ref(simd, values) - f64x8::load_array_ref(simd, middle);
            sums += offsets * f64x8::load_array_ref(simd, normal);
        }
        let rest = (whole..row.len()).map(|c| (row[c] - self.middle[c]) * self.normal[c]);
        sums.as_array().iter().copied().chain(rest).sum()
    }
}

#[inline(always)]
pub fn add_to(sums: &mut [f64], row: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(row) {
        *sum += value;
    }
}
