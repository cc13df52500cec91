//! Screens 32 queries of unit length at once, by their cosines in 16-bit integers.
//!
//! A list of postings is read once for all the queries that have its column. Each product is negated
//! and rounded down, so their sum, the *score*, gives a floor under the key.

use std::ops::Range;

use fearless_simd::{i16x32, prelude::*};

use super::postings::{Posting, Postings};
use super::screen::SWEPT_PER_POSTING;
use super::{InvertedIndex, Neighbor};
use crate::distance::Metric;
use crate::points::SparseRow;
use crate::runtime::memory;
use crate::runtime::simd::{ones, vectorized};

pub const BATCH: usize = 32;

/// A number for each query.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([i16; BATCH]);

/// The scores of this many vertices stay in the cache.
const TILE: usize = 1 << 13;

/// Much longer queries could overflow a score.
const MAX_ENTRIES: usize = 1 << 13;

/// The least scores are kept sorted, which takes the square of their number.
const MAX_K: usize = 512;

/// The rounded value of 1, and the score of a cosine of -1.
const ONE: f64 = i16::MAX as f64;
const OPPOSITE: f64 = ONE * ONE / 65536.0;

#[inline(always)]
pub fn rounded(value: f64) -> i16 {
    // Adding so large a number leaves the nearest integer in the lowest bits.
    (value * ONE + (3u64 << 51) as f64).to_bits() as i16
}

/// How far rounding the values of two rows can move their score. It moves each value by a half,
/// and the magnitudes of a row's `n` shared values add up to at most the root of `n`.
fn rounding_error(query: SparseRow) -> f64 {
    0.5 * (query.entries().len() as f64).sqrt() + 1.0
}

#[derive(Default)]
pub struct Batch {
    /// A bit for each list of postings that the queries use, and how many came before these 64.
    words: Vec<(u64, usize)>,
    /// The unread postings of each column that the queries use, and their negated values in it.
    columns: Vec<Range<usize>>,
    weights: Vec<Lanes>,
    /// For each vertex of a tile. All 0 between tiles.
    scores: Vec<Lanes>,
    /// For each query, candidates with their scores.
    passed: [Vec<(i16, u32)>; BATCH],
    /// No score above a query's limit can be among its least.
    limits: Lanes,
}

impl Batch {
    /// Finds candidates for the `k` nearest vertices to each query.
    pub fn screen(&mut self, index: &InvertedIndex, queries: &[SparseRow], k: usize) {
        self.passed.iter_mut().for_each(Vec::clear);
        let postings = &index.postings;
        let entries = queries.iter().flat_map(|query| query.entries());
        let mut visits = entries.map(|(column, _)| postings.span(postings.list(column)).len());
        // A batch sweeps over all the vertices, however few it touches.
        let enough = index.ranks.len() / SWEPT_PER_POSTING;
        let can_batch = index.rows.metric == Metric::Cosine && queries.len() > 2 && k <= MAX_K;
        if !can_batch || visits.try_fold(enough, usize::checked_sub).is_some() {
            return;
        }
        vectorized!(_ => self.load(postings, queries));
        // Rounding down can take 1 from each product.
        let mut margins = Lanes::default();
        self.limits = Lanes([i16::MIN; BATCH]);
        for (lane, &query) in queries.iter().enumerate() {
            margins.0[lane] = (query.entries().len() as f64 + 2.0 * rounding_error(query)) as i16;
            if query.entries().len() <= MAX_ENTRIES {
                // Most vertices share no column with a short query, and score 0.
                self.limits.0[lane] = -1;
            }
        }
        let mut least = vec![Lanes([i16::MAX; BATCH]); k];
        vectorized!(simd => for start in (0..index.ranks.len()).step_by(TILE) {
            self.scores.resize(TILE.min(index.ranks.len() - start), Lanes::default());
            self.add_products(simd, &postings.vertices, start);
            self.note_least(simd, &mut least);
            let limits = load(simd, &least[k - 1]).saturating_add(load(simd, &margins));
            self.limits.0 = limits.min(load(simd, &self.limits)).to_array();
            self.collect(simd, start as u32, 16 * k + 256);
        });
        for lane in 0..BATCH {
            if self.limits.0[lane] < least[k - 1].0[lane].saturating_add(margins.0[lane]) {
                self.passed[lane].clear();
            }
        }
    }

    /// The candidates for one of the queries, with floors for keys. There are none if a batch
    /// does not pay, or its scores are too coarse to tell its neighbours from many others.
    pub fn candidates(&self, lane: usize, query: SparseRow) -> impl Iterator<Item = Neighbor> {
        let (limit, error) = (self.limits.0[lane], rounding_error(query));
        let floor = move |score: i16| 2.0 + (f64::from(score) - error) * (2.0 / OPPOSITE);
        let passed = self.passed[lane].iter().filter(move |&&(score, _)| score <= limit);
        passed.map(move |&(score, vertex)| Neighbor::ranked(floor(score), vertex))
    }

    #[inline(always)]
    fn load<'q>(&mut self, postings: &Postings, queries: &[SparseRow<'q>]) {
        let lists = |query: &SparseRow<'q>| {
            query.entries().map(|(column, value)| (postings.list(column), value))
        };
        self.words.resize(postings.n_lists().div_ceil(64), (0, 0));
        for query in queries {
            lists(query).for_each(|(list, _)| self.words[list / 64].0 |= 1 << (list % 64));
        }
        // In this order, the postings are read from first to last.
        self.columns.clear();
        for (word, (bits, before)) in self.words.iter_mut().enumerate() {
            *before = self.columns.len();
            self.columns.extend(ones(*bits).map(|bit| postings.span(64 * word + bit)));
        }
        self.weights.clear();
        self.weights.resize(self.columns.len(), Lanes::default());
        for (lane, query) in queries.iter().enumerate() {
            for (list, value) in lists(query) {
                let (bits, before) = self.words[list / 64];
                let place = before + (bits & !(u64::MAX << (list % 64))).count_ones() as usize;
                self.weights[place].0[lane] = -rounded(value);
            }
        }
        self.words.clear();
    }

    /// Scores the tile of the vertices from `start`: most of the work.
    #[inline(always)]
    fn add_products<S: Simd>(&mut self, simd: S, postings: &[Posting], start: usize) {
        let (columns, weights, scores) = (&mut self.columns, &self.weights, &mut self.scores[..]);
        for (column, &weights) in weights.iter().enumerate() {
            // A fixed number, since a branch on the length would cost more than it saves.
            if let Some(later) = columns.get(column + 4)
                && let Some(first) = postings[later.start..].first_chunk::<16>()
            {
                memory::prefetch(first);
            }
            let mut unread = &postings[columns[column].clone()];
            while let [posting, later @ ..] = unread
                && let Some(sums) = scores.get_mut(posting.vertex as usize - start)
            {
                sums.0 = (load(simd, sums) + products(simd, &weights, posting.rounded)).to_array();
                unread = later;
            }
            columns[column].start = columns[column].end - unread.len();
        }
    }

    /// Deals the tile into groups, and merges the least score of each into the sorted `least`.
    #[inline(always)]
    fn note_least<S: Simd>(&self, simd: S, least: &mut [Lanes]) {
        let mut minima = self.scores[..self.scores.len().min(8 * least.len())].to_vec();
        for scores in self.scores.chunks(minima.len()) {
            for (minimum, scores) in minima.iter_mut().zip(scores) {
                minimum.0 = load(simd, minimum).min(load(simd, scores)).to_array();
            }
        }
        for minimum in &minima {
            let mut moving = load(simd, minimum);
            if moving.simd_lt(load(simd, &least[least.len() - 1])).any_true() {
                for held in &mut *least {
                    let scores = load(simd, held);
                    (held.0, moving) = (scores.min(moving).to_array(), scores.max(moving));
                }
            }
        }
    }

    /// Takes the scores within the limits from the tile, and gives up on a query that has `most`.
    #[inline(always)]
    fn collect<S: Simd>(&mut self, simd: S, start: u32, most: usize) {
        for (vertex, scores) in (start..).zip(&mut self.scores) {
            let within = load(simd, scores).simd_le(load(simd, &self.limits));
            for lane in ones(if within.any_true() { within.to_bitmask() } else { 0 }) {
                self.passed[lane].push((scores.0[lane], vertex));
                if self.passed[lane].len() > most {
                    self.limits.0[lane] = i16::MIN;
                }
            }
            *scores = Lanes::default();
        }
    }
}

/// The high halves of the products. It compiles to one instruction for each vector.
#[inline(always)]
fn products<S: Simd>(simd: S, weights: &Lanes, value: i16) -> i16x32<S> {
    let mut products = weights.0;
    for product in &mut products {
        *product = ((i32::from(*product) * i32::from(value)) >> 16) as i16;
    }
    i16x32::load_array(simd, products)
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes) -> i16x32<S> {
    i16x32::load_array_ref(simd, &lanes.0)
}
