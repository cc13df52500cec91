//! The sorted lists of eight queries, a SIMD lane each.

use fearless_simd::{f64x8, i64x8, prelude::*};

use super::BUCKET;
use crate::distance::kernel::{LANES, Lanes};
use crate::neighbors::Neighbor;

/// One point for each lane.
#[derive(Clone, Copy)]
struct Slot {
    keys: Lanes,
    ids: [i64; LANES],
}

const EMPTY: Slot = Slot { keys: Lanes([f64::INFINITY; LANES]), ids: [i64::MAX; LANES] };

/// Keys that are within no bound, not even infinity.
#[inline(always)]
pub fn nowhere<S: Simd>(simd: S) -> f64x8<S> {
    f64x8::splat(simd, f64::NAN)
}

/// A rank above a vertex, so that ids order as ranks do.
#[inline(always)]
pub fn id(ranks: &[u32], vertex: usize) -> i64 {
    i64::from(ranks[vertex]) << 32 | vertex as i64
}

pub struct Nearest {
    /// The lists, nearest first. An empty place holds the lane's bound.
    slots: Vec<Slot>,
    /// Points that wait, so that all eight lists can take one at a time without a branch.
    queue: Vec<Slot>,
    queued: [usize; LANES],
}

impl Nearest {
    pub fn new(k: usize) -> Self {
        Self { slots: vec![EMPTY; k], queue: vec![EMPTY; BUCKET], queued: [0; LANES] }
    }

    /// Empties the lists, which will take nothing beyond these keys.
    #[inline(always)]
    pub fn clear(&mut self, bounds: Lanes) {
        self.slots.fill(Slot { keys: bounds, ..EMPTY });
    }

    /// The key that a point must not exceed to enter each list.
    #[inline(always)]
    pub fn bounds(&self) -> &Lanes {
        &self.last().keys
    }

    /// The bounds for points of this rank or higher, which must do better than tie in some lists.
    ///
    /// Among whole numbers in many columns, most points within a bound tie with it.
    #[inline(always)]
    pub fn bounds_for<S: Simd>(&self, simd: S, rank: u32) -> f64x8<S> {
        let last_ids = i64x8::load_array_ref(simd, &self.last().ids);
        let bounds: i64x8<S> = self.bounds().load(simd).bitcast();
        // One less in the bits is the next float down or, from 0, NaN.
        last_ids.simd_lt(i64::from(rank) << 32).select(bounds - 1, bounds).bitcast()
    }

    /// A bit for each of eight points that would enter one list.
    #[inline(always)]
    pub fn would_take<S: Simd>(&self, lane: usize, [keys, ranks]: [f64x8<S>; 2]) -> u64 {
        let (bound, rank) = (self.bounds().0[lane], (self.last().ids[lane] >> 32) as f64);
        (keys.simd_lt(bound) | (keys.simd_eq(bound) & ranks.simd_lt(rank))).to_bitmask()
    }

    /// Queues a point for one list, which takes up to a [`BUCKET`] of them between two flushes.
    #[inline(always)]
    pub fn offer(&mut self, lane: usize, key: f64, id: i64) {
        let is_taken = (key < self.bounds().0[lane]) | (id < self.last().ids[lane]);
        let slot = &mut self.queue[self.queued[lane]];
        (slot.keys.0[lane], slot.ids[lane]) = (key, id);
        self.queued[lane] += usize::from(is_taken);
    }

    /// Puts the queued points in their places.
    #[inline(always)]
    pub fn flush<S: Simd>(&mut self, simd: S) {
        let longest = self.queued.iter().fold(0, |longest, &len| len.max(longest));
        let queued = i64x8::from_fn(simd, |lane| self.queued[lane] as i64);
        for place in 0..longest {
            let Slot { keys, ids } = &self.queue[place];
            let keys = queued.simd_gt(place as i64).select(keys.load(simd), nowhere(simd));
            self.insert(keys, i64x8::load_array_ref(simd, ids));
        }
        self.queued = [0; LANES];
    }

    /// Puts a point in its place in each list that has room for it.
    #[inline(always)]
    pub fn insert<S: Simd>(&mut self, keys: f64x8<S>, ids: i64x8<S>) {
        // The bits of keys order as the keys do, with NaN last, and a tie is settled by adding one.
        let (simd, keys): (_, i64x8<S>) = (keys.simd, keys.bitcast());
        let (mut keys_in, mut ids_in) = (keys, ids);
        for slot in &mut self.slots {
            let held_keys: i64x8<S> = slot.keys.load(simd).bitcast();
            let held_ids = i64x8::load_array_ref(simd, &slot.ids);
            let precedes = keys.simd_lt(ids.simd_lt(held_ids).select(held_keys + 1, held_keys));
            precedes.select(keys_in, held_keys).bitcast::<f64x8<S>>().store_array(&mut slot.keys.0);
            precedes.select(ids_in, held_ids).store_array(&mut slot.ids);
            // What a lane gives up moves down to its next place.
            keys_in = precedes.select(held_keys, keys);
            ids_in = precedes.select(held_ids, ids);
        }
    }

    /// One list, nearest first, with `missing` in its empty places.
    #[inline]
    pub fn list(&self, lane: usize, missing: Neighbor) -> impl Iterator<Item = Neighbor> {
        self.slots.iter().map(move |slot| match slot.ids[lane] {
            i64::MAX => missing,
            id => Neighbor { key: slot.keys.0[lane], rank: (id >> 32) as u32, vertex: id as u32 },
        })
    }

    #[inline(always)]
    fn last(&self) -> &Slot {
        &self.slots[self.slots.len() - 1]
    }
}
