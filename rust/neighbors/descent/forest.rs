//! Random-projection trees (Dasgupta and Freund, 2008), of which only the leaves are kept.

use bytemuck::Zeroable;
use fearless_simd::{i32x16, prelude::*};
use rayon::prelude::*;

use super::sketch::{Sketch, Wide};
use crate::Result;
use crate::runtime::simd::vectorized;
use crate::runtime::sort::{ordered_bits, select_lowest};
use crate::runtime::{Random, Run};

/// Points per leaf.
pub const LEAF: usize = 64;

/// Fewer points than this are not worth a task of their own.
const TASK: usize = 2048;

/// The rows of the sketch, leaf by leaf.
pub fn leaves(sketch: &Sketch, seed: u64, run: &Run) -> Result<Vec<u32>> {
    // An item is a row, under its side of the current plane.
    let mut items: Vec<u64> = (0..sketch.scales.len() as u64).collect();
    split(sketch, &mut items, Random::new(seed), run)?;
    Ok(items.into_iter().map(|item| item as u32).collect())
}

/// Halves the items along the line through two of them, and goes on in each half.
fn split(sketch: &Sketch, items: &mut [u64], mut random: Random, run: &Run) -> Result<()> {
    let len = items.len();
    if len <= LEAF {
        return Ok(());
    }
    let first = random.below(len);
    let ends = [first, (first + 1 + random.below(len - 1)) % len].map(|place| items[place] as u32);
    items.par_chunks_mut(TASK).try_for_each(|items| {
        vectorized!(simd => project(simd, sketch, ends, items));
        run.check()
    })?;
    let low_len = len.div_ceil(LEAF) / 2 * LEAF;
    select_lowest(items, low_len);
    let (low, high) = items.split_at_mut(low_len);
    let [for_low, for_high] = [random.bits(), random.bits()].map(Random::new);
    let (low, high) = (|| split(sketch, low, for_low, run), || split(sketch, high, for_high, run));
    let (low, high) = if len < TASK { (low(), high()) } else { rayon::join(low, high) };
    low.and(high)
}

#[inline(always)]
fn project<S: Simd>(simd: S, sketch: &Sketch, ends: [u32; 2], items: &mut [u64]) {
    let mut rows = vec![Wide::zeroed(); 3 * sketch.row_len];
    let (from, rest) = rows.split_at_mut(sketch.row_len);
    let (to, row) = rest.split_at_mut(sketch.row_len);
    sketch.read(simd, ends[0], from);
    sketch.read(simd, ends[1], to);
    let unit = |row: u32| sketch.scales[row as usize].unit;
    for place in 0..items.len() {
        items.get(place + 8).inspect(|&&ahead| sketch.prefetch(ahead as u32));
        let vertex = items[place] as u32;
        sketch.read(simd, vertex, row);
        let (mut with_from, mut with_to) = (i32x16::splat(simd, 0), i32x16::splat(simd, 0));
        for (part, (from, to)) in row.iter().zip(from.iter().zip(&*to)) {
            with_from += part.load(simd).pairwise_dot_product(from.load(simd));
            with_to += part.load(simd).pairwise_dot_product(to.load(simd));
        }
        let along = unit(ends[1]) * with_to.reduce_sum() as f32
            - unit(ends[0]) * with_from.reduce_sum() as f32;
        items[place] = ordered_bits((along * unit(vertex)).into()) >> 32 << 32 | u64::from(vertex);
    }
}
