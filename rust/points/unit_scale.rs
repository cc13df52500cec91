//! What brings a row to unit length.

use fearless_simd::{f64x8, prelude::*};

use crate::Error;

/// Dividing by the largest entry first gives rows that are exact multiples of each other the
/// same bits, and keeps the sum of squares in range.
#[derive(Debug, Clone, Copy, Default)]
pub struct UnitScale {
    largest: f64,
    factor: f64,
}

impl UnitScale {
    /// `row` is padded with zeros to whole vectors.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, row: &[[f64; 8]]) -> Self {
        let (mut largest, mut squares) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        for values in row {
            largest = largest.max(f64x8::load_array_ref(simd, values).abs());
        }
        let largest = largest.reduce_max();
        for values in row {
            let scaled = f64x8::load_array_ref(simd, values) / largest;
            squares += scaled * scaled;
        }
        Self { largest, factor: squares.reduce_sum().sqrt().recip() }
    }

    /// The same, from a sparse row's columns and values.
    #[inline(always)]
    pub fn of_entries<S: Simd>(simd: S, row: impl Iterator<Item = (u32, f64)> + Clone) -> Self {
        let largest = row.clone().fold(0.0, |largest, (_, value)| value.abs().max(largest));
        let mut squares = [0.0; 8];
        for (column, value) in row {
            squares[column as usize % 8] += (value / largest) * (value / largest);
        }
        Self { largest, factor: f64x8::load_array_ref(simd, &squares).reduce_sum().sqrt().recip() }
    }

    /// The error for a row of zeros.
    pub fn no_direction(row: usize) -> Error {
        Error::Invalid(format!(
            "row {row} is all zeros, so it has no direction and no cosine distance"
        ))
    }

    /// Whether the row is all zeros, or not finite.
    pub fn is_undefined(self) -> bool {
        !self.factor.is_finite()
    }

    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        value / self.largest * self.factor
    }

    /// [`Self::apply`] for a row of `f32`, with the same bits but several times as fast.
    ///
    /// The reciprocal is split so that its high part multiplies exactly. The sum is then within
    /// 2^-80 of the quotient, and no quotient of two `f32` lies within 2^-78 of a rounding boundary.
    #[inline(always)]
    pub fn for_singles(self) -> impl Fn(f32) -> f64 {
        let high = f64::from_bits(self.largest.recip().to_bits() >> 24 << 24);
        let low = (1.0 - high * self.largest) / self.largest;
        move |value| (f64::from(value) * high + f64::from(value) * low) * self.factor
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Random;

    #[test]
    fn singles_get_the_bits_of_a_division() {
        let mut random = Random::new(0);
        let mut single = || f32::from_bits(1 + random.below(0x7f7f_ffff) as u32);
        for _ in 0..1_000_000 {
            let (value, scale) = (-single(), UnitScale { largest: single().into(), factor: 1.0 });
            assert_eq!(scale.for_singles()(value), scale.apply(value.into()));
        }
    }
}
