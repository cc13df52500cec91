//! Random-projection trees (Dasgupta and Freund, 2008), of which only the leaves are kept.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::sketch::{Sketch, Wide};
use crate::Result;
use crate::runtime::simd::vectorized;
use crate::runtime::sort::{ordered_bits, select_lowest};
use crate::runtime::{Random, Run};

/// Points per leaf.
pub const LEAF: usize = 64;

/// The most points in a subtree that is regrown.
const REGROWN: usize = 8192;

/// The most points from which a direction is found.
const MEANS_SAMPLE: usize = 128;

/// Fewer points than this are not worth a task of their own.
const TASK: usize = 2048;

/// The rows of the sketch, leaf by leaf.
pub fn leaves(sketch: &Sketch, seed: u64, run: &Run) -> Result<Vec<u32>> {
    // An item is a row, under its side of the current plane.
    let mut items: Vec<u64> = (0..sketch.scales.len() as u64).collect();
    split(sketch, &mut items, Random::new(seed), run)?;
    Ok(items.into_iter().map(|item| item as u32).collect())
}

/// The leaves of a tree that has the top of the one with the leaves `order`, and new lower levels.
///
/// Those levels work on rows that fit in the cache, so such a tree is much cheaper.
pub fn regrown(sketch: &Sketch, order: &[u32], seed: u64, run: &Run) -> Result<Vec<u32>> {
    let mut items: Vec<u64> = order.iter().map(|&row| row.into()).collect();
    let mut subtrees = vec![items.as_mut_slice()];
    while subtrees[0].len() > REGROWN {
        let halves = subtrees.into_iter().map(|items| items.split_at_mut(low_len(items.len())));
        subtrees = halves.flat_map(<[_; 2]>::from).collect();
    }
    subtrees
        .into_par_iter()
        .try_for_each(|items| split(sketch, items, Random::new(seed << 32 | items[0]), run))?;
    Ok(items.into_iter().map(|item| item as u32).collect())
}

/// Splits fall between leaves, so all but the last leaf are full.
fn low_len(len: usize) -> usize {
    len.div_ceil(LEAF) / 2 * LEAF
}

/// Halves the items, and goes on in each half.
fn split(sketch: &Sketch, items: &mut [u64], mut random: Random, run: &Run) -> Result<()> {
    let len = items.len();
    if len <= LEAF {
        return Ok(());
    }
    let direction = vectorized!(simd => direction(simd, sketch, items, &mut random));
    items.par_chunks_mut(TASK).try_for_each(|items| {
        vectorized!(simd => project(simd, sketch, &direction, items));
        run.check()
    })?;
    let low_len = low_len(len);
    select_lowest(items, low_len, &mut vec![0; len]);
    let (low, high) = items.split_at_mut(low_len);
    let [for_low, for_high] = [random.bits(), random.bits()].map(Random::new);
    let (low, high) = (|| split(sketch, low, for_low, run), || split(sketch, high, for_high, run));
    let (low, high) = if len < TASK { (low(), high()) } else { rayon::join(low, high) };
    low.and(high)
}

/// The line through two random items, turned by a step of 2-means on a sample. It then runs
/// between groups of rows, where in many columns the first line is mostly noise.
#[inline(always)]
fn direction<S: Simd>(simd: S, sketch: &Sketch, items: &[u64], random: &mut Random) -> Vec<Wide> {
    let first = random.below(items.len());
    let second = (first + 1 + random.below(items.len() - 1)) % items.len();
    let line = sketch.direction(simd, [&[items[first] as u32], &[items[second] as u32]]);
    let drawn = (0..(items.len() / 8).min(MEANS_SAMPLE)).map(|_| items[random.below(items.len())]);
    let mut sample: Vec<u64> = drawn.collect();
    project(simd, sketch, &line, &mut sample);
    sample.sort_unstable();
    let sample: Vec<u32> = sample.into_iter().map(|item| item as u32).collect();
    sketch.direction(simd, sample.split_at(sample.len() / 2).into())
}

#[inline(always)]
fn project<S: Simd>(simd: S, sketch: &Sketch, direction: &[Wide], items: &mut [u64]) {
    for place in 0..items.len() {
        items.get(place + 8).inspect(|&&ahead| sketch.prefetch(ahead as u32));
        let vertex = items[place] as u32;
        let product = sketch.product(simd, vertex, direction).reduce_sum();
        let along = product as f32 * sketch.scales[vertex as usize].unit;
        items[place] = ordered_bits(along.into()) >> 32 << 32 | u64::from(vertex);
    }
}
