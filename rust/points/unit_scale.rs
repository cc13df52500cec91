//! What brings a row to unit length.

use fearless_simd::{f64x8, prelude::*};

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

    /// Whether the row is all zeros, or not finite.
    pub fn is_undefined(self) -> bool {
        self.factor.is_nan()
    }

    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        value / self.largest * self.factor
    }
}
