//! Cosines of rows of unit length in 16-bit integers, for 32 queries at once.
//!
//! Each product is negated and rounded down, so their sum, the *score*, gives a floor under the key.
//! It is the same whichever of two rows is the query.

use fearless_simd::{i16x32, prelude::*};

use crate::points::SparseRow;

pub const BATCH: usize = 32;

/// A query with many more entries could overflow a score.
pub const MAX_ENTRIES: usize = 1 << 13;

/// The rounded value of 1, and the score of a cosine of -1.
const ONE: f64 = i16::MAX as f64;
const OPPOSITE: f64 = ONE * ONE / 65536.0;

#[inline(always)]
pub fn rounded(value: f64) -> i16 {
    // Adding so large a number leaves the nearest integer in the lowest bits.
    (value * ONE + (3u64 << 51) as f64).to_bits() as i16
}

/// How far rounding the values of two rows can move their score. It moves each value by a half,
/// and the magnitudes of a row's `n` shared values add up to at most the root of `n`.
fn rounding_error(query: SparseRow) -> f64 {
    0.5 * (query.entries().len() as f64).sqrt() + 1.0
}

/// Of two scores that are further apart than this, the lower is of the nearer vertex.
pub fn margin(query: SparseRow) -> i16 {
    // Rounding down can take 1 from each product.
    (query.entries().len() as f64 + 2.0 * rounding_error(query)) as i16
}

/// Turns the query's scores into floors under its keys.
pub fn floor(query: SparseRow) -> impl Fn(i16) -> f64 {
    let error = rounding_error(query);
    move |score| 2.0 + (f64::from(score) - error) * (2.0 / OPPOSITE)
}

/// A number for each query.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [i16; BATCH]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.0)
    }

    /// The high halves of the products with `value`. It compiles to one instruction for each vector.
    #[inline(always)]
    pub fn times<S: Simd>(mut self, simd: S, value: i16) -> i16x32<S> {
        for product in &mut self.0 {
            *product = ((i32::from(*product) * i32::from(value)) >> 16) as i16;
        }
        self.load(simd)
    }
}

/// In each lane, the `k`th least of the negative `scores`, or -1 if there are fewer.
#[inline(always)]
pub fn kth_least<S: Simd>(simd: S, scores: &[Lanes], k: usize) -> Lanes {
    let [zero, one, k] = [0, 1, k as i16].map(|number| i16x32::splat(simd, number));
    // Bisection has no branch to mispredict.
    let mut kth = i16x32::splat(simd, i16::MIN);
    for bit in (0..i16::BITS - 1).rev() {
        let (higher, mut below) = (kth + (1i16 << bit), zero);
        for scores in scores {
            below = below.saturating_add(scores.load(simd).simd_lt(higher).select(one, zero));
        }
        kth = below.simd_lt(k).select(higher, kth);
    }
    Lanes(kth.to_array())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Random;
    use crate::runtime::simd::vectorized;

    #[test]
    fn bisection_finds_what_sorting_does() {
        let mut random = Random::new(0);
        for spread in [4, 300, 1 << 16] {
            let mut score = |_| (random.below(spread) as i32 - spread as i32 / 2) as i16;
            let scores: [Lanes; 40] = std::array::from_fn(|_| Lanes([(); BATCH].map(&mut score)));
            for k in 1..=scores.len() {
                let expected = std::array::from_fn(|lane| {
                    let mut sorted = scores.map(|scores| scores.0[lane]);
                    sorted.sort_unstable();
                    sorted[k - 1].min(-1)
                });
                assert_eq!(vectorized!(simd => kth_least(simd, &scores, k)).0, expected);
            }
        }
    }
}
