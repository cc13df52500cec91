//! Screens candidates against a block of queries in `f32`, and measures those that pass in `f64`.
//!
//! Rows are centred on the block and scaled to its size before they are rounded, so the error
//! follows the distances at hand, not the data's offset. With `q` and `c` the rounded rows, `d`
//! columns and `u = 2^-24`, `|q|² + |c|² - 2 q·c` is within `(2d + 16) u (|q|² + |c|²)` of the
//! true key: `4u` from rounding the rows, `d u` each from the norms and the product, and the rest
//! for the sums that follow. A pair is dropped only if it is out of bounds by more than that.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use super::Goal;
use super::blocks::Block;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::runtime::simd::vectorized;

/// Queries per vector.
const WIDTH: usize = 16;

/// Candidates screened at once. With the vectors of queries, their sums fill the registers.
const BATCH: usize = 6;

/// Limits are rounded up to at least the first, which covers underflow. Past the second, a
/// candidate's norm could overflow, so everything passes.
const LIMIT_RANGE: (f32, f32) = (1e-30, 1e30);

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

/// One value for each of sixteen queries.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Vector([f32; WIDTH]);

impl Vector {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

/// Sixteen queries. Norms and limits are halved, which saves doubling every product.
#[derive(Clone, Copy)]
struct Group {
    /// Lower bounds. Spare lanes hold infinity.
    half_norms: Vector,
    half_limits: Vector,
    labels: [u32; WIDTH],
}

impl Group {
    #[inline(always)]
    fn has_label<S: Simd>(&self, simd: S, label: u32) -> mask32x16<S> {
        u32x16::load_array_ref(simd, &self.labels).simd_eq(label)
    }
}

/// A candidate in the current batch.
#[derive(Clone, Copy, Default)]
struct Candidate {
    rank: u32,
    label: u32,
    half_norm: f32,
    half_limit: f32,
}

/// A block of queries, laid out for the screen.
pub struct Panel<'a> {
    queries: Points<'a>,
    points: Points<'a>,
    members: &'a [u32],
    block: &'a Block,
    goal: &'a dyn Goal,
    /// A power of two that brings the block's radius near 1.
    scale: f64,
    /// The share of two rows' norms that their estimated key may be off by.
    error: f32,
    /// The label that all the queries have, if they do.
    shared_label: Option<u32>,
    /// The rounded queries, by group and then by column.
    coordinates: Vec<Vector>,
    groups: Vec<Group>,
    reach: f64,
    batch: [Candidate; BATCH],
    /// The rounded rows of the batch, each padded with zeros to whole vectors.
    batch_rows: Vec<Vector>,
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
        let (columns, n_groups) = (points.columns(), members.len().div_ceil(WIDTH));
        let spare = Group {
            half_norms: Vector([f32::INFINITY; WIDTH]),
            half_limits: Vector::zeroed(),
            labels: [0; WIDTH],
        };
        let first_label = goal.label(members[0]);
        let mut panel = Self {
            queries,
            points,
            members,
            block,
            goal,
            scale: libm::scalbn(1.0, -libm::frexp(block.radius).1.max(-500)),
            error: (columns + 8) as f32 * f32::EPSILON,
            shared_label: members
                .iter()
                .all(|&q| goal.label(q) == first_label)
                .then_some(first_label),
            coordinates: vec![Vector::zeroed(); n_groups * columns],
            groups: vec![spare; n_groups],
            reach: f64::INFINITY,
            batch: Default::default(),
            batch_rows: vec![Vector::zeroed(); BATCH * columns.div_ceil(WIDTH)],
            scratch: [points.rows.scratch(), points.rows.scratch()],
        };
        vectorized!(simd => for (query, &rank) in members.iter().enumerate() {
            members.get(query + 2).inspect(|&&ahead| queries.prefetch(ahead));
            let (group, lane) = (query / WIDTH, query % WIDTH);
            panel.groups[group].half_norms.0[lane] = panel.round_row(simd, queries, rank, 0);
            panel.groups[group].labels[lane] = goal.label(rank);
            let row: &[f32] = bytemuck::cast_slice(&panel.batch_rows);
            for (vector, &value) in panel.coordinates[group * columns..][..columns].iter_mut().zip(row) {
                vector.0[lane] = value;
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

    /// Limits each query to the `k`-th least upper bound on its keys within the block.
    ///
    /// Without this, each list would be filled, and refilled, with far points first.
    #[inline(always)]
    fn estimate_limits<S: Simd>(&mut self, simd: S) {
        let (k, infinity) = (self.goal.k(), f32x16::splat(simd, f32::INFINITY));
        let mut least = vec![infinity; self.groups.len() * k];
        for batch in self.members.chunks(BATCH) {
            for (place, &rank) in batch.iter().enumerate() {
                self.batch[place].half_norm = self.round_row(simd, self.points, rank, place);
                self.batch[place].label = self.goal.label(rank);
            }
            for (g, (group, least)) in self.groups.iter().zip(least.chunks_mut(k)).enumerate() {
                let mut at_most = [infinity; BATCH];
                let products = self.products::<S, 1>(simd, g);
                for (place, candidate) in self.batch[..batch.len()].iter().enumerate() {
                    let half_norms = group.half_norms.load(simd) + candidate.half_norm;
                    let bound = half_norms * self.lower_to_upper() - products[place][0];
                    at_most[place] = group.has_label(simd, candidate.label).select(infinity, bound);
                }
                for held in least {
                    for bound in &mut at_most {
                        (*held, *bound) = (held.min(*bound), held.max(*bound));
                    }
                }
            }
        }
        for (group, least) in self.groups.iter_mut().zip(least.chunks(k)) {
            let limits = (least[k - 1] + LIMIT_RANGE.0).min(group.half_limits.load(simd));
            limits.store_array(&mut group.half_limits.0);
        }
    }

    /// The factor that turns lower bounds on norms into upper bounds, with room for its own rounding.
    #[inline(always)]
    fn lower_to_upper(&self) -> f32 {
        (1.0 + 2.0 * self.error) / (1.0 - self.error).max(f32::EPSILON)
    }

    /// Offers the goal every pair of a query and a candidate that it may want.
    pub fn screen(&mut self, candidates: &[u32], pairing: Pairing) {
        if vectorized!(simd => self.screen_all(simd, candidates, pairing)) {
            self.read_bounds();
        }
    }

    /// Catches up with the bounds, which other threads lower too.
    fn read_bounds(&mut self) {
        self.reach = 0.0;
        for (query, (&rank, offset)) in self.members.iter().zip(&self.block.offsets).enumerate() {
            let bound = self.goal.bound(rank);
            self.groups[query / WIDTH].half_limits.0[query % WIDTH] = self.half_limit(bound);
            self.reach = self.reach.max(offset + bound.sqrt());
        }
    }

    /// Half of a bound on keys, in the panel's units and rounded up.
    #[inline(always)]
    fn half_limit(&self, bound: f64) -> f32 {
        let limit = (bound * self.scale * self.scale * 0.500_001) as f32;
        if limit > LIMIT_RANGE.1 { f32::INFINITY } else { limit + LIMIT_RANGE.0 }
    }

    /// Rounds a row into one place of the batch, and returns a lower bound on half its squared norm.
    #[inline(always)]
    fn round_row<S: Simd>(&mut self, simd: S, source: Points, rank: u32, place: usize) -> f32 {
        let vectors = self.batch_rows.len() / BATCH;
        let rounded = &mut self.batch_rows[place * vectors..][..vectors];
        let row = source.row(rank, &mut self.scratch[0]).iter().zip(&self.block.center);
        for (rounded, (value, center)) in
            bytemuck::cast_slice_mut::<_, f32>(rounded).iter_mut().zip(row)
        {
            *rounded = ((value - center) * self.scale) as f32;
        }
        let mut squares = f32x16::splat(simd, 0.0);
        for vector in rounded {
            squares = vector.load(simd).mul_add(vector.load(simd), squares);
        }
        squares.reduce_sum() * (0.5 - 0.5 * self.error)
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
                let bound = if pairing == Pairing::Mutual { self.goal.bound(rank) } else { -1.0 };
                let half_norm = self.round_row(simd, self.points, rank, len);
                self.batch[len] =
                    Candidate { rank, label, half_norm, half_limit: self.half_limit(bound) };
                // The triangle inequality again, now for this one candidate.
                let within = self.reach.max(self.block.radius + bound.sqrt()) * self.scale;
                let is_far =
                    f64::from(half_norm.min(LIMIT_RANGE.1)) > 0.500_001 * within * within + 1e-30;
                len += usize::from(!is_far);
            }
            if len == BATCH || (len > 0 && place + 1 == candidates.len()) {
                self.screen_batch(simd, len, pairing);
                (len, screened) = (0, true);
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
        let mut passes = [[0u16; GROUPS]; BATCH];
        let mut any_pass = 0u32;
        for (place, candidate) in self.batch.iter().enumerate() {
            for (g, group) in groups.iter().enumerate() {
                let at_least =
                    group.half_norms.load(simd) + candidate.half_norm - products[place][g];
                // An overflow gives NaN, which is above no limit, so the pair gets measured.
                let fails =
                    at_least.simd_gt(group.half_limits.load(simd).max(candidate.half_limit));
                let is_own = group.has_label(simd, candidate.label);
                passes[place][g] = !(fails | is_own).to_bitmask() as u16;
                any_pass |= u32::from(passes[place][g] != 0) << (place * GROUPS + g);
            }
        }
        any_pass &= (1 << (len * GROUPS)) - 1;
        while any_pass != 0 {
            let index = any_pass.trailing_zeros() as usize;
            any_pass &= any_pass - 1;
            let (place, g) = (index / GROUPS, index % GROUPS);
            self.confirm(simd, place, first + g, passes[place][g], pairing);
        }
    }

    /// The dot products of the batch with `GROUPS` groups of queries: nearly all of the work.
    #[inline(always)]
    fn products<S: Simd, const GROUPS: usize>(
        &self,
        simd: S,
        first: usize,
    ) -> [[f32x16<S>; GROUPS]; BATCH] {
        let columns = self.points.columns();
        let batch_rows: &[f32] = bytemuck::cast_slice(&self.batch_rows);
        let mut rows = [&batch_rows[..columns]; BATCH];
        for (place, row) in rows.iter_mut().enumerate() {
            *row = &batch_rows[place * (batch_rows.len() / BATCH)..][..columns];
        }
        let mut groups = [&self.coordinates[..columns]; GROUPS];
        for (g, group) in groups.iter_mut().enumerate() {
            *group = &self.coordinates[(first + g) * columns..][..columns];
        }
        let mut sums = [[f32x16::splat(simd, 0.0); GROUPS]; BATCH];
        for column in 0..columns {
            for place in 0..BATCH {
                let value = f32x16::splat(simd, rows[place][column]);
                for g in 0..GROUPS {
                    sums[place][g] = groups[g][column].load(simd).mul_add(value, sums[place][g]);
                }
            }
        }
        sums
    }

    /// Measures one candidate against the queries of a group whose bit is set in `lanes`.
    #[inline(always)]
    fn confirm<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        group: usize,
        mut lanes: u16,
        pairing: Pairing,
    ) {
        let candidate = self.batch[place].rank;
        if pairing == Pairing::Mutual {
            self.goal.prefetch(candidate);
        }
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let Some(&query) = self.members.get(group * WIDTH + lane) else { break };
            let [for_query, for_candidate] = &mut self.scratch;
            let rows =
                (self.queries.row(query, for_query), self.points.row(candidate, for_candidate));
            let key = pair_key::<S, Squares>(simd, rows.0, rows.1);
            if key <= self.goal.bound(query) {
                self.goal.offer(query, candidate, key);
            }
            let limit = self.half_limit(self.goal.bound(query));
            let held = &mut self.groups[group].half_limits.0[lane];
            *held = held.min(limit);
            if pairing == Pairing::Mutual && key <= self.goal.bound(candidate) {
                self.goal.offer(candidate, query, key);
                self.batch[place].half_limit = self.half_limit(self.goal.bound(candidate));
            }
        }
    }
}
