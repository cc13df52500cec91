//! Exact keys of rows that are nearly all zeros, such as word counts or one-hot codes.
//!
//! Most such pairs tie, so the screen can't drop them. Skipping their zeros changes no sum's bits.

use fearless_simd::{f64x8, prelude::*};

use crate::distance::Points;
use crate::distance::kernel::LANES;

/// A row is thin if at most one of this many of its vectors holds anything but zeros.
const THIN: usize = 8;

/// The vectors of a row that are not zero, each with its place.
pub struct ThinRow(Vec<(usize, [f64; LANES])>);

impl ThinRow {
    pub fn new(row: &[f64]) -> Self {
        let padded = |values: &[f64]| std::array::from_fn(|lane| *values.get(lane).unwrap_or(&0.0));
        let is_zero = |values: &[f64]| values.iter().fold(true, |all, &value| all & (value == 0.0));
        let vectors = row.chunks(LANES).enumerate().filter(|(_, values)| !is_zero(values));
        Self(vectors.map(|(place, values)| (place, padded(values))).collect())
    }

    /// The rows of some `ranks`, if every one of them is thin.
    pub fn all(points: Points, ranks: &[u32]) -> Option<Vec<Self>> {
        let most = points.columns() / LANES / THIN;
        if most == 0 {
            return None;
        }
        let mut scratch = points.rows.scratch();
        let rows = ranks.iter().map(|&rank| Self::new(points.row(rank, &mut scratch)));
        rows.map(|row| (row.0.len() <= most).then_some(row)).collect()
    }

    /// What [`pair_key`](crate::distance::kernel::pair_key) gives for squares.
    #[inline(always)]
    pub fn key<S: Simd>(&self, simd: S, other: &Self) -> f64 {
        let (mut sides, zero) = ([self.0.as_slice(), other.0.as_slice()], f64x8::splat(simd, 0.0));
        let mut sums = zero;
        while let Some(next) = sides.iter().filter_map(|side| Some(side.first()?.0)).min() {
            let mut values = [zero; 2];
            for (side, values) in sides.iter_mut().zip(&mut values) {
                if let [(place, first), rest @ ..] = *side
                    && *place == next
                {
                    (*values, *side) = (f64x8::load_array_ref(simd, first), rest);
                }
            }
            sums += (values[0] - values[1]) * (values[0] - values[1]);
        }
        sums.as_array().iter().sum()
    }
}
