//! The arithmetic of every deciding distance.
//!
//! There is one order of summation: columns `r, r + 8, r + 16, ...` form partial sum `r`, and the
//! eight partial sums are added from first to last. Nothing is fused. So a pair of rows has the
//! same key in every kernel and on every instruction set, and no box is farther than a row in it.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, prelude::*};

/// The number of rows that a kernel handles side by side.
pub const LANES: usize = 8;

/// One column of eight rows.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

/// How the differences of two rows' columns add up to a key.
pub trait Norm {
    /// A column count known when compiling, so that loops unroll, or 0.
    const FIXED_COLUMNS: usize = 0;
    /// Whether terms combine by their maximum instead of their sum.
    const TAKES_LARGEST: bool = false;

    fn term<S: Simd>(difference: f64x8<S>) -> f64x8<S>;

    #[inline(always)]
    fn columns(actual: usize) -> usize {
        if Self::FIXED_COLUMNS == 0 { actual } else { Self::FIXED_COLUMNS }
    }

    #[inline(always)]
    fn combine<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        if Self::TAKES_LARGEST { a.max(b) } else { a + b }
    }
}

pub struct Squares<const COLUMNS: usize = 0>;
pub struct Absolute<const LARGEST: bool>;
pub struct Unequal;

impl<const COLUMNS: usize> Norm for Squares<COLUMNS> {
    const FIXED_COLUMNS: usize = COLUMNS;

    #[inline(always)]
    fn term<S: Simd>(difference: f64x8<S>) -> f64x8<S> {
        difference * difference
    }
}

impl<const LARGEST: bool> Norm for Absolute<LARGEST> {
    const TAKES_LARGEST: bool = LARGEST;

    #[inline(always)]
    fn term<S: Simd>(difference: f64x8<S>) -> f64x8<S> {
        difference.abs()
    }
}

impl Norm for Unequal {
    #[inline(always)]
    fn term<S: Simd>(difference: f64x8<S>) -> f64x8<S> {
        let simd = difference.simd;
        difference.simd_eq(0.0).select(f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0))
    }
}

/// Evaluates an expression with a type name bound to the [`Norm`] of a metric's prepared rows.
macro_rules! with_norm {
    ($metric:expr, $columns:expr, $norm:ident => $body:expr) => {{
        use $crate::distance::{
            Metric,
            kernel::{Absolute, Squares, Unequal},
        };
        match ($metric, $columns) {
            (Metric::Manhattan, _) => {
                type $norm = Absolute<false>;
                $body
            }
            (Metric::Chebyshev, _) => {
                type $norm = Absolute<true>;
                $body
            }
            (Metric::Hamming, _) => {
                type $norm = Unequal;
                $body
            }
            (Metric::Jaccard, _) => unreachable!("sets are not rows"),
            (Metric::Euclidean | Metric::Cosine | Metric::Haversine, 2) => {
                type $norm = Squares<2>;
                $body
            }
            (Metric::Euclidean | Metric::Cosine | Metric::Haversine, 3) => {
                type $norm = Squares<3>;
                $body
            }
            (Metric::Euclidean | Metric::Cosine | Metric::Haversine, _) => {
                type $norm = Squares;
                $body
            }
        }
    }};
}
pub(crate) use with_norm;

/// `M` vectors of keys, where `difference(m, column)` gives vector `m`'s differences in a column.
#[inline(always)]
pub fn keys<S: Simd, N: Norm, const M: usize>(
    simd: S,
    columns: usize,
    difference: impl Fn(usize, usize) -> f64x8<S>,
) -> [f64x8<S>; M] {
    let mut totals = partial_sums::<S, N, M>(simd, 0, columns, &difference);
    for first in 1..columns.min(LANES) {
        let partials = partial_sums::<S, N, M>(simd, first, columns, &difference);
        for (total, partial) in totals.iter_mut().zip(partials) {
            *total = N::combine(*total, partial);
        }
    }
    totals
}

#[inline(always)]
fn partial_sums<S: Simd, N: Norm, const M: usize>(
    simd: S,
    first: usize,
    columns: usize,
    difference: &impl Fn(usize, usize) -> f64x8<S>,
) -> [f64x8<S>; M] {
    let mut sums = [f64x8::splat(simd, 0.0); M];
    for (m, sum) in sums.iter_mut().enumerate() {
        *sum = N::term(difference(m, first));
    }
    let mut column = first + LANES;
    while column < columns {
        for (m, sum) in sums.iter_mut().enumerate() {
            *sum = N::combine(*sum, N::term(difference(m, column)));
        }
        column += LANES;
    }
    sums
}

/// The key of one pair of rows.
#[inline(always)]
pub fn pair_key<S: Simd, N: Norm>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = f64x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        let difference = f64x8::load_array_ref(simd, a) - f64x8::load_array_ref(simd, b);
        sums = N::combine(sums, N::term(difference));
    }
    if !a_rest.is_empty() {
        let mut rest = Lanes::default();
        for ((difference, a), b) in rest.0.iter_mut().zip(a_rest).zip(b_rest) {
            *difference = a - b;
        }
        sums = N::combine(sums, N::term(rest.load(simd)));
    }
    let combine =
        |total: f64, sum: &f64| if N::TAKES_LARGEST { total.max(*sum) } else { total + sum };
    sums.as_array().iter().fold(0.0, combine)
}
