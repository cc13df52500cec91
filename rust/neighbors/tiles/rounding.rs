//! Rounds rows to 16-bit integers, which multiply twice as fast as `f32`, and bounds the damage.
//!
//! A row is first centred on a block and scaled to its size, so the error follows the distances at
//! hand and not the data's offset. For two such rows of `d` columns, half their key is
//! `h - q·c`, where `h` is half the sum of their squared norms. The screen's estimate is off by
//!
//! - at most `(2d + 16) 2^-24 h` from `f32`, in which the rows, their norms and the estimate are held;
//! - at most `(2r + r²) h` from the integers. Each row is stretched to length [`LENGTH`], and
//!   rounding moves it by at most `0.51 √d`, which is the share `r` of that. Their product is exact.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, i16x32, i32x16, prelude::*};

use super::blocks::Block;
use crate::distance::Points;

/// Lanes in a vector of 32-bit numbers.
pub const WIDTH: usize = 16;

/// Every entry of a row this long fits 16 bits, and the product of two such rows fits 32.
const LENGTH: f32 = 32_000.0;

/// Squares below the first may underflow, and above the second overflow. Limits are raised by the
/// first, and past the second they are infinite.
const SQUARES: (f32, f32) = (1e-30, 1e30);

/// Sixteen words, each holding two neighbouring columns of a row.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Words(pub [i32; WIDTH]);

impl Words {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> i16x32<S> {
        i32x16::load_array_ref(simd, &self.0).bitcast()
    }
}

/// Rounds rows around one block. Norms and limits are halved, which saves doubling every product.
pub struct Rounder {
    center: Vec<f64>,
    /// The part of every key that the estimates leave out.
    omitted: f64,
    /// A power of two that brings the block's radius near 1.
    scale: f64,
    /// The share of `h` by which an estimate may be off.
    error: f32,
    wide: Vec<f64>,
    /// The row last centred, padded with zeros, and its squared norm.
    centered: Vec<[[f32; WIDTH]; 2]>,
    squares: f32,
}

impl Rounder {
    pub fn new(block: &Block) -> Self {
        let columns = block.center.len();
        let moved = 0.51 * (columns as f32).sqrt() / LENGTH;
        Self {
            center: block.center.clone(),
            omitted: 0.0,
            scale: libm::scalbn(1.0, -libm::frexp(block.radius).1.max(-500)),
            error: (columns + 8) as f32 * f32::EPSILON + 2.0 * moved + moved * moved,
            wide: vec![0.0; columns],
            centered: vec![Default::default(); columns.div_ceil(2 * WIDTH)],
            squares: 0.0,
        }
    }

    /// Centres the rows to come elsewhere, and takes `omitted` off their bounds.
    pub fn move_to(&mut self, center: &[f64], omitted: f64) {
        self.center.copy_from_slice(center);
        self.omitted = omitted;
    }

    /// A term of half a key in the rounded rows' units, less what `f32` sums can add to it.
    pub fn lowered(&self, term: f64) -> f32 {
        ((term - 1e-6 * term.abs()) * self.scale * self.scale) as f32
    }

    /// How many [`Words`] a rounded row fills.
    pub fn row_len(&self) -> usize {
        self.centered.len()
    }

    /// Takes up a row, and returns half its squared norm less its share of the error.
    #[inline(always)]
    pub fn center<S: Simd>(&mut self, simd: S, points: Points, rank: u32) -> f32 {
        let row = points.row(rank, &mut self.wide).iter().zip(&self.center);
        let centered = self.centered.as_flattened_mut().as_flattened_mut();
        for (centered, (value, center)) in centered.iter_mut().zip(row) {
            *centered = ((value - center) * self.scale) as f32;
        }
        let mut squares = [f32x16::splat(simd, 0.0); 2];
        for halves in &self.centered {
            for (squares, half) in squares.iter_mut().zip(halves) {
                let half = f32x16::load_array_ref(simd, half);
                *squares = half.mul_add(half, *squares);
            }
        }
        self.squares = (squares[0] + squares[1]).reduce_sum();
        self.squares * (0.5 - 0.5 * self.error)
    }

    /// Rounds the row last centred into `words`, and returns what one of its integers is worth.
    #[inline(always)]
    pub fn round<S: Simd>(&self, simd: S, words: &mut [Words]) -> f32 {
        /// Adding this leaves the nearest integer in the low bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        let norm = (self.squares + SQUARES.0).sqrt();
        let stretch = LENGTH / norm;
        for (words, [low, high]) in words.iter_mut().zip(&self.centered) {
            let low: i32x16<S> =
                f32x16::load_array_ref(simd, low).mul_add(stretch, ROUNDER).bitcast();
            let high = f32x16::load_array_ref(simd, high).mul_add(stretch, ROUNDER).bitcast();
            low.narrow(high).bitcast::<i32x16<S>>().store_array(&mut words.0);
        }
        norm / LENGTH
    }

    /// The factor that turns the norms from [`Self::center`] into norms plus their error.
    #[inline(always)]
    pub fn add_error(&self) -> f32 {
        (1.0 + 1.1 * self.error) / (1.0 - self.error)
    }

    /// Half of a bound on keys, in the rounded rows' units, and rounded up.
    #[inline(always)]
    pub fn half_limit(&self, bound: f64) -> f32 {
        let rest = (bound - self.omitted) * self.scale * self.scale;
        Self::raise((rest * 0.500_001).max(rest * 0.499_999) as f32)
    }

    /// A limit that neither underflow nor overflow can cross.
    #[inline(always)]
    pub fn raise(limit: f32) -> f32 {
        if limit > SQUARES.1 { f32::INFINITY } else { limit + 2.0 * SQUARES.0 }
    }
}
