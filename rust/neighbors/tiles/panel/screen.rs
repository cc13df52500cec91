//! Estimates keys from integer products, a batch of candidates at a time.
//!
//! A pair is dropped only if its estimated key is out of bounds by more than the estimate's error.

use fearless_simd::{f32x16, i16x32, i32x16, mask32x16, prelude::*, u16x32, u32x16};

use super::{BATCH, Candidate, Pairing, Panel, QueryGroup};
use crate::neighbors::tiles::rounding::{Rounder, WIDTH};
use crate::runtime::simd::ones;

/// Pairs that pass wait until there are this many, while their lists are fetched.
const WAITING: usize = 32;

impl QueryGroup {
    #[inline(always)]
    pub(super) fn has_label<S: Simd>(&self, simd: S, label: u32) -> mask32x16<S> {
        u32x16::load_array_ref(simd, &self.labels).simd_eq(label)
    }

    /// Estimates of half the keys to a candidate, with the norms weighted by `weight`.
    #[inline(always)]
    fn half_keys<S: Simd>(
        &self,
        candidate: &Candidate,
        products: i32x16<S>,
        weight: f32,
    ) -> f32x16<S> {
        let simd = products.simd;
        let half_norms = f32x16::load_array_ref(simd, &self.half_norms) + candidate.half_norm;
        let products = products.to_float::<f32x16<S>>() * f32x16::load_array_ref(simd, &self.units);
        products.mul_add(-candidate.unit, half_norms * weight)
    }
}

impl Panel<'_> {
    /// Limits each query to the `k`-th least upper bound on its keys within `block`.
    ///
    /// Without this, each list would be filled, and refilled, with far points first.
    #[inline(always)]
    pub(super) fn estimate_limits<S: Simd>(&mut self, simd: S, block: &[u32]) {
        let (k, infinity) = (self.goal.k(), f32x16::splat(simd, f32::INFINITY));
        let mut least = vec![infinity; self.groups.len() * k];
        for batch in block.chunks(BATCH) {
            for (place, &rank) in batch.iter().enumerate() {
                let half_norm = self.rounder.center(simd, self.points, rank);
                self.admit(simd, place, (rank, self.goal.label(rank)), half_norm, -1.0);
            }
            for (g, (group, least)) in self.groups.iter().zip(least.chunks_mut(k)).enumerate() {
                let mut at_most = [infinity; BATCH];
                let products = self.products::<S, 1>(simd, g);
                for (place, candidate) in self.batch[..batch.len()].iter().enumerate() {
                    let keys =
                        group.half_keys(candidate, products[place][0], self.rounder.add_error());
                    at_most[place] = group.has_label(simd, candidate.label).select(infinity, keys);
                }
                for held in least {
                    for keys in &mut at_most {
                        (*held, *keys) = (held.min(*keys), held.max(*keys));
                    }
                }
            }
        }
        for (group, least) in self.groups.iter_mut().zip(least.chunks(k)) {
            for (limit, &kth) in group.half_limits.iter_mut().zip(least[k - 1].as_array()) {
                *limit = limit.min(Rounder::raise(kth));
            }
        }
    }

    /// Puts the row last centred, with its rank and label, in one place of the batch.
    #[inline(always)]
    fn admit<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        (rank, label): (u32, u32),
        half_norm: f32,
        bound: f64,
    ) {
        let unit = self.rounder.round(simd, &mut self.batch_rows[place * self.rounder.row_len()..]);
        self.batch[place] =
            Candidate { rank, label, half_norm, unit, half_limit: self.rounder.half_limit(bound) };
    }

    /// Returns whether any candidate was near enough to be screened.
    #[inline(always)]
    pub(super) fn screen_all<S: Simd>(
        &mut self,
        simd: S,
        candidates: &[u32],
        pairing: Pairing,
    ) -> bool {
        let (mut len, mut screened) = (0, false);
        for (place, &rank) in candidates.iter().enumerate() {
            let label = if pairing == Pairing::Foreign { u32::MAX } else { self.goal.label(rank) };
            if self.shared_label != Some(label) {
                if let Some(&ahead) = candidates.get(place + BATCH) {
                    self.points.prefetch(ahead);
                    if pairing == Pairing::Mutual {
                        self.goal.prefetch_bound(ahead);
                    }
                }
                let bound = self.bound_of_candidate(rank, pairing);
                let half_norm = self.rounder.center(simd, self.points, rank);
                // The triangle inequality again, now for this one candidate.
                let within = self.reach.max(self.block.radius + bound.sqrt());
                let lift = self.lifts.get(place).copied();
                if lift.is_some() || half_norm <= self.rounder.half_limit(within * within) {
                    self.admit(simd, len, (rank, label), half_norm + lift.unwrap_or(0.0), bound);
                    len += 1;
                }
            }
            if len == BATCH || (len > 0 && place + 1 == candidates.len()) {
                self.screen_batch(simd, len, pairing);
                (len, screened) = (0, true);
            }
            if self.passed.len() >= WAITING || place + 1 == candidates.len() {
                self.confirm(simd, pairing);
            }
        }
        screened
    }

    #[inline(always)]
    fn screen_batch<S: Simd>(&mut self, simd: S, len: usize, pairing: Pairing) {
        let mut group = 0;
        // Only AVX-512 has the registers for four vectors of queries.
        while S::f32s::LEN == WIDTH && group + 4 <= self.groups.len() {
            self.screen_tile::<S, 4>(simd, group, len, pairing);
            group += 4;
        }
        while group < self.groups.len() {
            self.screen_tile::<S, 1>(simd, group, len, pairing);
            group += 1;
        }
    }

    /// Screens the first `len` candidates of the batch against `GROUPS` groups from `first` on.
    #[inline(always)]
    fn screen_tile<S: Simd, const GROUPS: usize>(
        &mut self,
        simd: S,
        first: usize,
        len: usize,
        pairing: Pairing,
    ) {
        let products = self.products::<S, GROUPS>(simd, first);
        let groups = &self.groups[first..first + GROUPS];
        let mut fails = [u16::MAX; 2 * WIDTH];
        for (place, candidate) in self.batch.iter().enumerate() {
            for (g, group) in groups.iter().enumerate() {
                let at_least = group.half_keys(candidate, products[place][g], 1.0);
                let limits =
                    f32x16::load_array_ref(simd, &group.half_limits).max(candidate.half_limit);
                // An overflow gives NaN, which is above no limit, so the pair gets measured.
                fails[place * GROUPS + g] = at_least.simd_gt(limits).to_bitmask() as u16;
            }
        }
        let any_pass = u16x32::load_array(simd, fails).simd_ne(u16::MAX).to_bitmask();
        for index in ones(any_pass & ((1 << (len * GROUPS)) - 1)) {
            self.pass(simd, index / GROUPS, first + index % GROUPS, !fails[index], pairing);
        }
    }

    /// The dot products of the batch with `GROUPS` groups of queries: most of the work.
    #[inline(always)]
    fn products<S: Simd, const GROUPS: usize>(
        &self,
        simd: S,
        first: usize,
    ) -> [[i32x16<S>; GROUPS]; BATCH] {
        let words = self.points.columns().div_ceil(2);
        let batch_rows: &[i32] = bytemuck::cast_slice(&self.batch_rows);
        let mut rows = [&batch_rows[..words]; BATCH];
        for (place, row) in rows.iter_mut().enumerate() {
            *row = &batch_rows[place * self.rounder.row_len() * WIDTH..][..words];
        }
        let mut groups = [&self.coordinates[..words]; GROUPS];
        for (g, group) in groups.iter_mut().enumerate() {
            *group = &self.coordinates[(first + g) * words..][..words];
        }
        let mut sums = [[i32x16::splat(simd, 0); GROUPS]; BATCH];
        for word in 0..words {
            for place in 0..BATCH {
                let pair: i16x32<S> = i32x16::splat(simd, rows[place][word]).bitcast();
                for g in 0..GROUPS {
                    sums[place][g] += groups[g][word].load(simd).pairwise_dot_product(pair);
                }
            }
        }
        sums
    }
}
