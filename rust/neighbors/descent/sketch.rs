//! The rows as small integers: a byte a value where that is fine enough, and two elsewhere.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, i8x32, i16x32, i32x16, prelude::*};
use rayon::prelude::*;

use super::sample::RecallSample;
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::LANES;
use crate::points::Rank;
use crate::runtime::simd::vectorized;
use crate::runtime::{Run, memory};

/// Values per vector.
const WIDTH: usize = 32;

/// No row is longer than this, so that the product of two fits 32 bits.
const LONGEST: f64 = 32_000.0;

/// Bytes will do if nine points in ten have neighbours this many times farther than rounding moves them.
const MARGIN: f64 = 20.0;

/// Part of a row, ready for arithmetic.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Wide([i16; WIDTH]);

impl Wide {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn half(&self, half: usize) -> &[i16; WIDTH / 2] {
        &self.0.as_chunks().0[half]
    }
}

/// What turns a row's integers back into lengths.
#[derive(Clone, Copy, Default, Zeroable)]
pub struct Scale {
    /// What one of its integers is worth.
    pub unit: f32,
    pub half_norm: f32,
}

pub struct Sketch {
    /// Vectors per row, and bytes per row.
    pub row_len: usize,
    row_bytes: usize,
    bytes: Vec<Wide>,
    pub scales: Vec<Scale>,
    frame: Frame,
}

impl Sketch {
    /// Rounds the points, in the order of their ranks.
    pub fn new(points: Points, sample: &RecallSample, run: &Run) -> Result<Self> {
        let frame = Frame::around(points, sample);
        let row_len = points.columns().div_ceil(WIDTH);
        let row_bytes = row_len * WIDTH * if frame.fits_bytes { 1 } else { 2 };
        let mut sketch = Self::zeroed(points.len(), row_len, row_bytes, &frame)?;
        let bytes = bytemuck::cast_slice_mut::<_, i8>(&mut sketch.bytes).chunks_mut(row_bytes);
        let mut rows: Vec<_> = (0u32..).zip(bytes.zip(&mut sketch.scales)).collect();
        // A file is best read from front to back.
        rows.par_sort_unstable_by_key(|&(rank, _)| points.distinct.first_row(Rank(rank)));
        rows.par_chunks_mut(256).try_for_each(|rows| {
            let (mut scratch, mut centered) = (points.rows.scratch(), vec![0.0; row_len * WIDTH]);
            let mut integers = vec![0i16; centered.len()];
            vectorized!(simd => for (rank, (bytes, scale)) in rows {
                frame.center(points.row(*rank, &mut scratch), &mut centered);
                **scale = round(simd, &centered, frame.fits_bytes, &mut integers);
                if frame.fits_bytes {
                    bytes.iter_mut().zip(&integers).for_each(|(byte, &integer)| *byte = integer as i8);
                } else {
                    bytes.copy_from_slice(bytemuck::cast_slice(&integers));
                }
            });
            run.check()
        })?;
        Ok(sketch)
    }

    fn zeroed(len: usize, row_len: usize, row_bytes: usize, frame: &Frame) -> Result<Self> {
        let bytes = memory::filled((len * row_bytes).div_ceil(size_of::<Wide>()), Wide::zeroed())?;
        Ok(Self { row_len, row_bytes, bytes, scales: memory::zeros(len, 1)?, frame: frame.clone() })
    }

    pub fn reordered(self, order: &[u32]) -> Result<Self> {
        let mut sketch = Self::zeroed(order.len(), self.row_len, self.row_bytes, &self.frame)?;
        let rows =
            bytemuck::cast_slice_mut::<_, i8>(&mut sketch.bytes).par_chunks_mut(self.row_bytes);
        rows.zip(&mut sketch.scales).zip(order).for_each(|((bytes, scale), &row)| {
            bytes.copy_from_slice(self.stored(row));
            *scale = self.scales[row as usize];
        });
        Ok(sketch)
    }

    #[inline(always)]
    fn stored(&self, row: u32) -> &[i8] {
        &bytemuck::cast_slice(&self.bytes)[row as usize * self.row_bytes..][..self.row_bytes]
    }

    #[inline(always)]
    pub fn prefetch(&self, row: u32) {
        memory::prefetch(self.stored(row));
        memory::prefetch(&self.scales[row as usize..][..1]);
    }

    /// Copies a row to `wide`, which has [`Self::row_len`] vectors.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, row: u32, wide: &mut [Wide]) {
        if self.row_bytes == size_of_val(wide) {
            return bytemuck::cast_slice_mut(wide).copy_from_slice(self.stored(row));
        }
        for (wide, bytes) in wide.iter_mut().zip(self.stored(row).as_chunks().0) {
            widen(simd, bytes).store_array(&mut wide.0);
        }
    }

    /// Like [`Self::read`], for a row that is not one of the points.
    #[inline(always)]
    pub fn round_new<S: Simd>(&self, simd: S, row: &[f64], wide: &mut [Wide]) -> Scale {
        let mut centered = vec![0.0; self.row_len * WIDTH];
        self.frame.center(row, &mut centered);
        round(simd, &centered, false, bytemuck::cast_slice_mut(wide))
    }

    /// The lanes of this add up to the product of a row's integers with `other`.
    #[inline(always)]
    pub fn product<S: Simd>(&self, simd: S, row: u32, other: &[Wide]) -> i32x16<S> {
        let (stored, mut sums) = (self.stored(row), i32x16::splat(simd, 0));
        if self.row_bytes == size_of_val(other) {
            for (part, other) in bytemuck::cast_slice::<_, Wide>(stored).iter().zip(other) {
                sums += part.load(simd).pairwise_dot_product(other.load(simd));
            }
        } else {
            for (bytes, other) in stored.as_chunks().0.iter().zip(other) {
                sums += widen(simd, bytes).pairwise_dot_product(other.load(simd));
            }
        }
        sums
    }

    /// Half the squared distance from a row, as [`Self::read`] gave it, to another. The local join
    /// gets the same bits.
    #[inline(always)]
    pub fn key<S: Simd>(&self, simd: S, (a, wide): (Scale, &[Wide]), other: u32) -> f32 {
        let b = self.scales[other as usize];
        let product = self.product(simd, other, wide).reduce_sum() as f32;
        (a.half_norm + b.half_norm - a.unit * b.unit * product).abs()
    }

    /// About how far rounding has moved the `key` between a row and a neighbour: first that of the
    /// values to integers, then that of the key's own sum.
    pub fn noise(&self, own: Scale, other: u32, key: f32) -> f32 {
        let other = self.scales[other as usize];
        other.unit * ((key / 3.0).sqrt() + other.unit)
            + f32::EPSILON * (own.half_norm + other.half_norm)
    }

    /// The direction from the mean of some rows to that of others, as integers.
    #[inline(always)]
    pub fn direction<S: Simd>(&self, simd: S, ends: [&[u32]; 2]) -> Vec<Wide> {
        let (mut row, mut offsets) =
            (vec![Wide::zeroed(); self.row_len], vec![0.0; self.row_len * WIDTH]);
        for (end, sign) in ends.into_iter().zip([-1.0, 1.0]) {
            for &member in end {
                self.read(simd, member, &mut row);
                let unit = sign * f64::from(self.scales[member as usize].unit) / end.len() as f64;
                let integers = bytemuck::cast_slice::<_, i16>(&row);
                for (offset, &integer) in offsets.iter_mut().zip(integers) {
                    *offset += unit * f64::from(integer);
                }
            }
        }
        round(simd, &offsets, false, bytemuck::cast_slice_mut(&mut row));
        row
    }
}

#[inline(always)]
fn widen<S: Simd>(simd: S, bytes: &[i8; WIDTH]) -> i16x32<S> {
    let (low, high) = i8x32::load_array_ref(simd, bytes).widen();
    low.combine(high)
}

/// The centre and size of the data, and the precision that it needs, judged from the sample.
#[derive(Clone)]
struct Frame {
    center: Vec<f64>,
    shrink: f64,
    fits_bytes: bool,
}

impl Frame {
    fn around(points: Points, sample: &RecallSample) -> Self {
        let mut scratch = points.rows.scratch();
        let rows = sample.truth.iter().map(|&(rank, _)| points.row(rank, &mut scratch).to_vec());
        let rows: Vec<Vec<f64>> = rows.collect();
        // One far row would drag a mean away from all the others, and so blur them.
        let column_median = |column: usize| median(rows.iter().map(|row| row[column]).collect());
        let center: Vec<f64> = (0..points.columns()).into_par_iter().map(column_median).collect();
        let largest_offset = |row: &Vec<f64>| {
            row.iter()
                .zip(&center)
                .map(|(value, middle)| (value - middle).abs())
                .fold(0.0, f64::max)
        };
        let offsets: Vec<f64> = rows.iter().map(largest_offset).collect();
        let blurred = offsets.iter().zip(&sample.truth).filter(|&(largest, (_, kth))| {
            let moved = largest / f64::from(i8::MAX) * (center.len() as f64 / 12.0).sqrt();
            kth.sqrt() < MARGIN * moved
        });
        let fits_bytes = 10 * blurred.count() <= rows.len();
        Self { center, shrink: median(offsets).recip(), fits_bytes }
    }

    #[inline(always)]
    fn center(&self, row: &[f64], centered: &mut [f64]) {
        for (centered, (value, middle)) in centered.iter_mut().zip(row.iter().zip(&self.center)) {
            *centered = (value - middle) * self.shrink;
        }
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

#[inline(always)]
fn round<S: Simd>(simd: S, row: &[f64], to_bytes: bool, integers: &mut [i16]) -> Scale {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let (mut largest, mut squares) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for values in row.as_chunks::<LANES>().0 {
        let values = f64x8::load_array_ref(simd, values);
        (largest, squares) = (largest.max(values.abs()), squares + values * values);
    }
    let for_bytes = if to_bytes { largest.reduce_max() / f64::from(i8::MAX) } else { 0.0 };
    let unit = for_bytes.max(squares.reduce_sum().sqrt() / LONGEST).max(f64::MIN_POSITIVE);
    let (stretch, mut norm) = (unit.recip(), 0i32);
    for (integer, value) in integers.iter_mut().zip(row) {
        *integer = (value * stretch + ROUNDER).to_bits() as i16;
    }
    for &integer in &*integers {
        norm = norm.wrapping_add(i32::from(integer) * i32::from(integer));
    }
    Scale { unit: unit as f32, half_norm: (0.5 * unit * unit * f64::from(norm)) as f32 }
}
