//! Sorting by a float at the speed of sorting integers.

mod select;

use rayon::prelude::*;

pub use self::select::select_lowest;

/// Slices shorter than this are sorted by one thread.
const PARALLEL_LEN: usize = 1 << 12;

/// Sorts integers, in parallel if there are many.
pub fn sort(items: &mut [u64]) {
    if items.len() < PARALLEL_LEN { items.sort_unstable() } else { items.par_sort_unstable() }
}

/// An integer that orders as `value` does, with -0.0 equal to 0.0.
#[inline(always)]
pub fn ordered_bits(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | (1 << 63))
}

/// Packs an index under the leading bits of a sort key, so that one `u64` sorts both.
#[derive(Clone, Copy)]
pub struct Packing {
    lowest: u64,
    dropped_bits: u32,
    index_bits: u32,
}

impl Packing {
    /// For keys in `lowest..=highest` and indices below `len`.
    pub fn new(lowest: u64, highest: u64, len: usize) -> Self {
        let index_bits = usize::BITS - len.leading_zeros();
        let dropped_bits = index_bits.saturating_sub((highest - lowest).leading_zeros());
        Self { lowest, dropped_bits, index_bits }
    }

    /// Whether packed keys are equal only if the keys are.
    pub fn is_lossless(self) -> bool {
        self.dropped_bits == 0
    }

    #[inline(always)]
    pub fn pack(self, key: u64, index: usize) -> u64 {
        ((key - self.lowest) >> self.dropped_bits << self.index_bits) | index as u64
    }

    #[inline(always)]
    pub fn index(self, packed: u64) -> usize {
        (packed & ((1 << self.index_bits) - 1)) as usize
    }

    #[inline(always)]
    pub fn same_key(self, a: u64, b: u64) -> bool {
        (a ^ b) >> self.index_bits == 0
    }
}

/// The indices `0..len` by rising `key`, then by `tie`.
pub fn order_by<T: Ord>(
    len: usize,
    key: impl Fn(usize) -> f64 + Sync,
    tie: impl Fn(usize) -> T + Sync,
) -> Vec<u32> {
    let packing = Packing::new(0, u64::MAX, len);
    let indices = (0..len).into_par_iter().with_min_len(PARALLEL_LEN);
    let mut items: Vec<u64> = indices.map(|i| packing.pack(ordered_bits(key(i)), i)).collect();
    sort(&mut items);
    items.par_chunk_by_mut(|&a, &b| packing.same_key(a, b)).for_each(|run| {
        run.sort_unstable_by_key(|&item| {
            let index = packing.index(item);
            (ordered_bits(key(index)), tie(index))
        });
    });
    items.par_iter().with_min_len(PARALLEL_LEN).map(|&item| packing.index(item) as u32).collect()
}
