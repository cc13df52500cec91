//! The vertices that may yet be among the nearest to a batch of queries, by their scores.

use fearless_simd::{i16x32, prelude::*};

use super::Neighbor;
use super::score::{self, BATCH, Lanes, MAX_ENTRIES, kth_least};
use crate::points::SparseRow;
use crate::runtime::simd::{ones, vectorized};

/// The limit of a query that is left to another kind of screen.
const GIVEN_UP: i16 = i16::MIN;

/// The most scores in one offer.
const OFFER: usize = BATCH * BATCH;

/// A vertex whose score was within the limit of the query in `lane`.
#[derive(Clone, Copy)]
struct Passed {
    vertex: u32,
    lane: u16,
    score: i16,
}

/// It holds every vertex offered so far that is within a query's limit. Limits only fall.
pub struct Shortlist {
    pub k: usize,
    passed: Vec<Passed>,
    /// No score above a query's limit can be among its `k` least.
    limits: Lanes,
    margins: Lanes,
}

impl Shortlist {
    pub fn new(queries: &[SparseRow], k: usize) -> Self {
        let (mut limits, mut margins) = (Lanes([GIVEN_UP; BATCH]), Lanes::default());
        for (lane, &query) in queries.iter().enumerate() {
            margins.0[lane] = score::margin(query);
            if query.entries().len() <= MAX_ENTRIES {
                // Most vertices share no column with a short query, and score 0.
                limits.0[lane] = -1;
            }
        }
        Self { k, passed: Vec::with_capacity(2 * k * BATCH + OFFER), limits, margins }
    }

    /// Takes note that `k` vertices have no higher a score than `kth`.
    pub fn lower_limits(&mut self, kth: Lanes) {
        for ((limit, kth), margin) in self.limits.0.iter_mut().zip(kth.0).zip(self.margins.0) {
            *limit = kth.saturating_add(margin).min(*limit);
        }
    }

    /// Offers up to a batch of vertices from `first`, with their `scores` for each query.
    #[inline(always)]
    pub fn offer<S: Simd>(&mut self, simd: S, first: usize, scores: &[Lanes]) {
        let limits = self.limits.load(simd);
        self.admit(simd, first, scores, |_| limits, |row, place| (place, row));
    }

    /// The same, from each query's `scores` for the vertices.
    #[inline(always)]
    pub fn offer_transposed<S: Simd>(&mut self, simd: S, first: usize, scores: &[Lanes]) {
        let limits = self.limits.0;
        let limit = |row: usize| i16x32::splat(simd, limits[row]);
        self.admit(simd, first, scores, limit, |row, place| (row, place));
    }

    /// Keeps the `scores` that are within their row's `limits`. A score's row and place give its
    /// `pair`: the query's lane, and the vertex's number from `first`.
    #[inline(always)]
    fn admit<S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        scores: &[Lanes],
        limits: impl Fn(usize) -> i16x32<S>,
        pair: impl Fn(usize, usize) -> (usize, usize),
    ) {
        // How many a row has is a toss-up, so nothing here branches on it.
        let mut has_any = 0;
        for (row, scores) in (0..BATCH).zip(scores).rev() {
            has_any = 2 * has_any + u64::from(!scores.load(simd).simd_gt(limits(row)).all_true());
        }
        let (mut rows, mut len) = ([(0, 0); BATCH], has_any.count_ones() as usize);
        for (held, row) in rows.iter_mut().zip(ones(has_any)) {
            *held = (row as u32, scores[row].load(simd).simd_le(limits(row)).to_bitmask() as u32);
        }
        // Each turn takes one score from every row that has any left.
        while len > 0 {
            for nth in 0..std::mem::take(&mut len) {
                let (row, within) = rows[nth];
                let place = within.trailing_zeros() as usize;
                let (lane, vertex) = pair(row as usize, place);
                let (vertex, score) = ((first + vertex) as u32, scores[row as usize].0[place]);
                self.passed.push(Passed { vertex, lane: lane as u16, score });
                let others = within & (within - 1);
                rows[len] = (row, others);
                len += usize::from(others != 0);
            }
        }
        if self.passed.spare_capacity_mut().len() < OFFER {
            self.tighten();
            self.passed.reserve_exact(self.k * BATCH / 2 + OFFER);
        }
    }

    /// Drops what the `k` least scores rule out, and gives up on queries that still have too many.
    /// Returns the `k`th least.
    fn tighten(&mut self) -> Lanes {
        let (mut by_lane, mut counts) = (Vec::with_capacity(4 * self.k), [0; BATCH]);
        for &Passed { lane, score, .. } in &self.passed {
            let lane = usize::from(lane);
            if counts[lane] == by_lane.len() {
                by_lane.push(Lanes::default());
            }
            by_lane[counts[lane]].0[lane] = score;
            counts[lane] += 1;
        }
        let kth = vectorized!(simd => kth_least(simd, &by_lane, self.k));
        self.lower_limits(kth);
        let most = 16 * self.k + 256;
        self.give_up(|lane, limit| {
            let within = by_lane.iter().filter(|scores| scores.0[lane] <= limit);
            counts[lane] > most && within.count() > most
        });
        // `retain` would branch on each.
        let mut len = 0;
        for place in 0..self.passed.len() {
            let passed = self.passed[place];
            self.passed[len] = passed;
            len += usize::from(passed.score <= self.limits.0[usize::from(passed.lane)]);
        }
        self.passed.truncate(len);
        kth
    }

    fn give_up(&mut self, is_hopeless: impl Fn(usize, i16) -> bool) {
        for (lane, limit) in self.limits.0.iter_mut().enumerate() {
            if is_hopeless(lane, *limit) {
                *limit = GIVEN_UP;
            }
        }
    }

    /// Adds each query's candidates to its list in `found`, with floors for keys. It has none if
    /// its scores are too coarse to tell its neighbours from many others.
    pub fn deal(mut self, queries: &[SparseRow], found: &mut [Vec<Neighbor>]) {
        let (kth, margins) = (self.tighten(), self.margins);
        self.give_up(|lane, limit| limit < kth.0[lane].saturating_add(margins.0[lane]));
        let floors = Vec::from_iter(queries.iter().map(|&query| score::floor(query)));
        for Passed { vertex, lane, score } in self.passed {
            let lane = usize::from(lane);
            if self.limits.0[lane] != GIVEN_UP {
                found[lane].push(Neighbor::ranked(floors[lane](score), vertex));
            }
        }
    }
}
