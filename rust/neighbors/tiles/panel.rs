//! Screens candidates against a block of queries, and measures the pairs that pass in `f64`.
//!
//! A pair is dropped only if its estimated key is out of bounds by more than the estimate's error.

use bytemuck::Zeroable;
use fearless_simd::{f32x16, i16x32, i32x16, mask32x16, prelude::*, u16x32, u32x16};

use super::Goal;
use super::axis::Axis;
use super::blocks::Block;
use super::rounding::{Rounder, WIDTH, Words};
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::runtime::simd::vectorized;

/// Candidates screened at once. With the vectors of queries, their sums fill the registers.
const BATCH: usize = 6;

/// Pairs that pass wait until there are this many, while their lists are fetched.
const WAITING: usize = 32;

/// With fewer queries or candidates than this, an [`Axis`] costs more than it can save.
const FEWEST_SIFTED: usize = 128;

/// Whose lists a pair is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    /// The query's and the candidate's.
    Mutual,
    /// The query's alone.
    OneWay,
    /// The query's alone, and it is not one of the points, so no label excludes anything.
    Foreign,
}

/// Sixteen queries, each described as a [`Candidate`] is. Spare lanes have infinite norms.
#[derive(Clone, Copy, Zeroable)]
#[repr(align(64))]
struct Group {
    labels: [u32; WIDTH],
    half_norms: [f32; WIDTH],
    units: [f32; WIDTH],
    half_limits: [f32; WIDTH],
}

impl Group {
    #[inline(always)]
    fn has_label<S: Simd>(&self, simd: S, label: u32) -> mask32x16<S> {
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

/// A point in the current batch, as the [`Rounder`] describes it.
#[derive(Clone, Copy, Default)]
struct Candidate {
    rank: u32,
    label: u32,
    half_norm: f32,
    unit: f32,
    half_limit: f32,
}

/// A block of queries, laid out for the screen.
pub struct Panel<'a> {
    queries: Points<'a>,
    points: Points<'a>,
    members: &'a [u32],
    block: &'a Block,
    goal: &'a dyn Goal,
    rounder: Rounder<'a>,
    /// The label that all the queries have, if they do.
    shared_label: Option<u32>,
    /// The rounded queries, by group and then by pair of columns.
    coordinates: Vec<Words>,
    groups: Vec<Group>,
    reach: f64,
    /// The largest bound of any query.
    loosest: f64,
    batch: [Candidate; BATCH],
    /// The rounded rows of the batch.
    batch_rows: Vec<Words>,
    /// Pairs that have passed, each as a query's place and a candidate's rank.
    passed: Vec<[u32; 2]>,
    scratch: [Vec<f64>; 2],
}

impl<'a> Panel<'a> {
    pub fn new(
        queries: Points<'a>,
        points: Points<'a>,
        members: &'a [u32],
        block: &'a Block,
        goal: &'a dyn Goal,
    ) -> Self {
        let (words, n_groups) = (points.columns().div_ceil(2), members.len().div_ceil(WIDTH));
        let (rounder, label) = (Rounder::new(block), goal.label(members[0]));
        let mut panel = Self {
            queries,
            points,
            members,
            block,
            goal,
            shared_label: members.iter().all(|&rank| goal.label(rank) == label).then_some(label),
            coordinates: vec![Words::zeroed(); n_groups * words],
            groups: vec![Group { half_norms: [f32::INFINITY; WIDTH], ..Group::zeroed() }; n_groups],
            reach: f64::INFINITY,
            loosest: f64::INFINITY,
            batch: Default::default(),
            batch_rows: vec![Words::zeroed(); BATCH * rounder.row_len()],
            passed: Vec::new(),
            scratch: [points.rows.scratch(), points.rows.scratch()],
            rounder,
        };
        vectorized!(simd => for (query, &rank) in members.iter().enumerate() {
            members.get(query + 4).inspect(|&&ahead| queries.prefetch(ahead));
            let (group, lane) = (&mut panel.groups[query / WIDTH], query % WIDTH);
            group.labels[lane] = goal.label(rank);
            group.half_norms[lane] = panel.rounder.center(simd, queries, rank);
            group.units[lane] = panel.rounder.round(simd, &mut panel.batch_rows);
            let stored = &mut panel.coordinates[query / WIDTH * words..][..words];
            for (stored, &word) in stored.iter_mut().zip(bytemuck::cast_slice(&panel.batch_rows)) {
                stored.0[lane] = word;
            }
        });
        panel.read_bounds();
        panel
    }

    /// How far from the block's centre a point may be of use to a query.
    pub fn reach(&self) -> f64 {
        self.reach
    }

    /// Offers the queries each other.
    pub fn screen_own_block(&mut self) {
        if self.goal.k() < self.members.len() && self.shared_label.is_none() {
            vectorized!(simd => self.estimate_limits(simd));
        }
        self.screen(self.members, Pairing::OneWay);
    }

    /// Drops candidates from the block `home` that are out of reach, where that is quick to tell.
    pub fn sift(&self, candidates: &mut Vec<u32>, home: &Block, pairing: Pairing) {
        // Overlapping blocks have overlapping shadows, and no shadow is as long as a bound beyond the gap.
        let least_gap = (self.block.radius + home.radius).max(0.8 * self.loosest.sqrt());
        if self.members.len() < FEWEST_SIFTED || self.block.distance_to(&home.center) <= least_gap {
            return;
        }
        if let Some(own) = self.shared_label.filter(|_| pairing != Pairing::Foreign) {
            candidates.retain(|&rank| self.goal.label(rank) != own);
        }
        if candidates.len() >= FEWEST_SIFTED {
            let axis = Axis::new((self.queries, self.members, self.block), home, self.goal);
            axis.sift(self.points, candidates, |rank| self.bound_of_candidate(rank, pairing));
        }
    }

    #[inline(always)]
    fn bound_of_candidate(&self, rank: u32, pairing: Pairing) -> f64 {
        if pairing == Pairing::Mutual { self.goal.bound(rank) } else { -1.0 }
    }

    /// Offers the goal every pair of a query and a candidate that it may want.
    pub fn screen(&mut self, candidates: &[u32], pairing: Pairing) {
        if vectorized!(simd => self.screen_all(simd, candidates, pairing)) {
            self.read_bounds();
        }
    }

    /// Catches up with the bounds, which other threads lower too.
    fn read_bounds(&mut self) {
        (self.reach, self.loosest) = (0.0, 0.0);
        for (query, (&rank, offset)) in self.members.iter().zip(&self.block.offsets).enumerate() {
            let bound = self.goal.bound(rank);
            self.groups[query / WIDTH].half_limits[query % WIDTH] = self.rounder.half_limit(bound);
            self.reach = self.reach.max(offset + bound.sqrt());
            self.loosest = self.loosest.max(bound);
        }
    }

    /// Limits each query to the `k`-th least upper bound on its keys within the block.
    ///
    /// Without this, each list would be filled, and refilled, with far points first.
    #[inline(always)]
    fn estimate_limits<S: Simd>(&mut self, simd: S) {
        let (k, infinity) = (self.goal.k(), f32x16::splat(simd, f32::INFINITY));
        let mut least = vec![infinity; self.groups.len() * k];
        for batch in self.members.chunks(BATCH) {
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
    fn screen_all<S: Simd>(&mut self, simd: S, candidates: &[u32], pairing: Pairing) -> bool {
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
                if half_norm <= self.rounder.half_limit(within * within) {
                    self.admit(simd, len, (rank, label), half_norm, bound);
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
        let mut any_pass = u16x32::load_array(simd, fails).simd_ne(u16::MAX).to_bitmask();
        any_pass &= (1 << (len * GROUPS)) - 1;
        while any_pass != 0 {
            let index = any_pass.trailing_zeros() as usize;
            any_pass &= any_pass - 1;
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

    /// Notes the pairs of one candidate and the queries of a group whose bit is set in `lanes`.
    #[inline(always)]
    fn pass<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        group: usize,
        mut lanes: u16,
        pairing: Pairing,
    ) {
        let Candidate { rank: candidate, label, .. } = self.batch[place];
        lanes &= !self.groups[group].has_label(simd, label).to_bitmask() as u16;
        if pairing == Pairing::Mutual {
            self.goal.prefetch(candidate);
        }
        while lanes != 0 {
            let query = group * WIDTH + lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let Some(&rank) = self.members.get(query) else { break };
            self.goal.prefetch(rank);
            self.passed.push([query as u32, candidate]);
        }
    }

    /// Measures the pairs that have passed, and offers them.
    #[inline(always)]
    fn confirm<S: Simd>(&mut self, simd: S, pairing: Pairing) {
        let [for_query, for_candidate] = &mut self.scratch;
        for (next, &[place, candidate]) in self.passed.iter().enumerate() {
            if let Some(&[ahead, _]) = self.passed.get(next + 2) {
                self.queries.prefetch(self.members[ahead as usize]);
            }
            let (place, query) = (place as usize, self.members[place as usize]);
            let rows =
                (self.queries.row(query, for_query), self.points.row(candidate, for_candidate));
            let key = pair_key::<S, Squares>(simd, rows.0, rows.1);
            if key <= self.goal.bound(query) {
                self.goal.offer(query, candidate, key);
            }
            let limit = &mut self.groups[place / WIDTH].half_limits[place % WIDTH];
            *limit = limit.min(self.rounder.half_limit(self.goal.bound(query)));
            if pairing == Pairing::Mutual && key <= self.goal.bound(candidate) {
                self.goal.offer(candidate, query, key);
            }
        }
        self.passed.clear();
    }
}
