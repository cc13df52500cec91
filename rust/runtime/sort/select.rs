//! Quickselect for distinct integers, a vector at a time.
//!
//! A partition keeps the order within each side, so even the order that a selection leaves is the
//! same on every instruction set. That order becomes the vertices', and the standard library's
//! selection may leave another with each release of Rust.

use fearless_simd::{prelude::*, u64x8};

use crate::runtime::simd::vectorized;

/// This many items are sorted by counting.
const SHORT: usize = 64;

/// No lucky run of pivots needs so many partitions in a row. An unlucky one ends in a slower sort.
const MOST_PARTITIONS: usize = 64;

/// Moves the `count` lowest of some distinct `items` to the front. `spare` must be as long.
pub fn select_lowest(mut items: &mut [u64], mut count: usize, spare: &mut [u64]) {
    for _ in 0..MOST_PARTITIONS {
        if count == 0 || count >= items.len() {
            return;
        }
        if items.len() <= SHORT {
            break;
        }
        let low_len = split_near(items, count, spare);
        let (low, high) = items.split_at_mut(low_len);
        (items, count) = if count < low_len { (low, count) } else { (high, count - low_len) };
    }
    finish(items);
}

fn finish(items: &mut [u64]) {
    match items.len() {
        ..=16 => vectorized!(simd => sort_by_counting::<_, 2>(simd, items)),
        17..=32 => vectorized!(simd => sort_by_counting::<_, 4>(simd, items)),
        33..=48 => vectorized!(simd => sort_by_counting::<_, 6>(simd, items)),
        49..=SHORT => vectorized!(simd => sort_by_counting::<_, 8>(simd, items)),
        _ => items.sort_unstable(),
    }
}

/// Moves about the `count` lowest items to the front, never none or all, and returns how many.
fn split_near(items: &mut [u64], count: usize, spare: &mut [u64]) -> usize {
    const SAMPLES: usize = 16;
    let step = items.len() / SAMPLES;
    let mut sample: [u64; SAMPLES] = std::array::from_fn(|nth| items[nth * step + step / 2]);
    let place = (count * SAMPLES / items.len()).clamp(1, SAMPLES - 2);
    vectorized!(simd => {
        sort_by_counting::<_, 2>(simd, &mut sample);
        partition(simd, items, sample[place], spare)
    })
}

/// Moves the items below `pivot` to the front, and returns their number.
#[inline(always)]
fn partition<S: Simd>(simd: S, items: &mut [u64], pivot: u64, spare: &mut [u64]) -> usize {
    let (lanes, mut low, mut high) = (S::u64s::LEN, 0, 0);
    // Each item is written to both sides and counted on one. Two lanes are no faster than one.
    while lanes > 2 && low + high + lanes <= items.len() {
        let vector = S::u64s::from_slice(simd, &items[low + high..][..lanes]);
        let is_low = vector.simd_lt(pivot);
        vector.compress(is_low).store_slice(&mut items[low..][..lanes]);
        vector.compress(!is_low).store_slice(&mut spare[high..][..lanes]);
        let lows = is_low.to_bitmask().count_ones() as usize;
        (low, high) = (low + lows, high + lanes - lows);
    }
    for place in low + high..items.len() {
        let item = items[place];
        (items[low], spare[place - low]) = (item, item);
        low += usize::from(item < pivot);
    }
    let highs = &mut items[low..];
    highs.copy_from_slice(&spare[..highs.len()]);
    low
}

/// Sorts up to `8 * VECTORS` distinct items with no branch: an item's place is how many are lower.
#[inline(always)]
fn sort_by_counting<S: Simd, const VECTORS: usize>(simd: S, items: &mut [u64]) {
    let mut unsorted = [[0; 8]; VECTORS];
    unsorted.as_flattened_mut()[..items.len()].copy_from_slice(items);
    let mut places = [u64x8::splat(simd, 0); VECTORS];
    for &item in &*items {
        for (places, others) in places.iter_mut().zip(&unsorted) {
            *places =
                u64x8::load_array_ref(simd, others).simd_gt(item).select(*places + 1, *places);
        }
    }
    for index in 0..items.len() {
        items[places[index / 8][index % 8] as usize] = unsorted[index / 8][index % 8];
    }
}

#[test]
fn selection_agrees_with_sorting() {
    for len in (0..200).chain([1000, 12_345]) {
        let rising: Vec<u64> = (0..len as u64).map(|n| n * (u64::MAX / len as u64)).collect();
        let [mut falling, mut peaked, mut shuffled] = [(); 3].map(|()| rising.clone());
        falling.reverse();
        peaked[len / 2..].reverse();
        crate::runtime::Random::new(len as u64).shuffle(&mut shuffled);
        for items in [&rising, &falling, &peaked, &shuffled] {
            for count in [0, len / 50, len / 2, len - len / 50, len] {
                let mut selected = items.clone();
                select_lowest(&mut selected, count, &mut vec![0; len]);
                selected[..count].sort_unstable();
                selected[count..].sort_unstable();
                assert_eq!(selected, rising);
            }
        }
    }
}
