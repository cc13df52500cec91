//! Screens 32 queries of unit length at once, by their [scores](super::score).
//!
//! A list of postings is read once for all the queries that have its column.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::InvertedIndex;
use super::postings::{Posting, Postings};
use super::score::{BATCH, Lanes, kth_least, rounded};
use super::screen::SWEPT_PER_POSTING;
use super::shortlist::Shortlist;
use crate::Result;
use crate::distance::Metric;
use crate::points::SparseRow;
use crate::runtime::simd::{ones, vectorized};
use crate::runtime::{Run, memory};

/// The scores of this many vertices stay in the cache.
const TILE: usize = 1 << 13;

/// A tile is dealt into this many groups for each neighbour, so that few neighbours share one.
const GROUPS: usize = 4;

/// The shortlists of all the vertices are held at once, and grow with `k`.
const MAX_K: usize = 512;

/// The shortlist of each batch of vertices for its `k` nearest, or none if batches do not pay.
///
/// A batch is scored only against itself and those before it, and each score serves both its rows.
/// That counts as the first half of a search.
pub fn screen_pairs(index: &InvertedIndex, k: usize, run: &Run) -> Result<Vec<Shortlist>> {
    let InvertedIndex { vertices, postings, .. } = index;
    if !pays(index, vertices, k) {
        return Ok(vec![]);
    }
    let mut shortlists = Vec::new();
    for queries in vertices.chunks(BATCH) {
        shortlists.push(Mutex::new(Shortlist::new(queries, k)));
        run.check()?;
    }
    let steps = |screened: usize| screened * screened / vertices.len() / 2;
    // In this order, a shortlist has tight limits by the time that later batches make offers to it.
    let batches = vertices.chunks(BATCH).enumerate().par_bridge();
    batches.try_for_each_init(Batch::default, |batch, (nth, queries)| {
        let end = nth * BATCH + queries.len();
        vectorized!(_ => batch.load(postings, queries));
        batch.sweep(postings, end, &shortlists[nth], &shortlists[..nth]);
        run.advance(steps(end) - steps(nth * BATCH));
        run.check()
    })?;
    Ok(shortlists.into_iter().map(unlock).collect())
}

/// Whether batches are the faster way to find `k` neighbours for each of `queries`.
fn pays(index: &InvertedIndex, queries: &[SparseRow], k: usize) -> bool {
    let postings = &index.postings;
    let entries = queries.iter().flat_map(|query| query.entries());
    let mut visits = entries.map(|(column, _)| postings.span(postings.list(column)).len());
    // A batch sweeps over all the vertices, however few it touches.
    let enough = queries.len().div_ceil(BATCH) * index.ranks.len() / SWEPT_PER_POSTING;
    let can_batch = index.rows.metric == Metric::Cosine && queries.len() > 2 && k <= MAX_K;
    can_batch && visits.try_fold(enough, usize::checked_sub).is_none()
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
}

impl Batch {
    /// The shortlist of the `queries` for their `k` nearest vertices, if a batch pays.
    pub fn screen(
        &mut self,
        index: &InvertedIndex,
        queries: &[SparseRow],
        k: usize,
    ) -> Option<Shortlist> {
        pays(index, queries, k).then(|| {
            let shortlist = Mutex::new(Shortlist::new(queries, k));
            vectorized!(_ => self.load(&index.postings, queries));
            self.sweep(&index.postings, index.ranks.len(), &shortlist, &[]);
            unlock(shortlist)
        })
    }

    /// Offers the first `len` vertices to the loaded queries' `own` shortlist. If the queries are
    /// the vertices that follow some `earlier` batches, they are offered to those in turn.
    fn sweep(
        &mut self,
        postings: &Postings,
        len: usize,
        own: &Mutex<Shortlist>,
        earlier: &[Mutex<Shortlist>],
    ) {
        let k = lock(own).k;
        for start in (0..len).step_by(TILE) {
            self.scores.resize(TILE.min(len - start), Lanes::default());
            vectorized!(simd => self.add_products(simd, &postings.vertices, start));
            let kth = vectorized!(simd => kth_least(simd, &self.minima(simd, GROUPS * k), k));
            lock(own).lower_limits(kth);
            let blocks = (start..).step_by(BATCH).zip(self.scores.chunks_mut(BATCH));
            vectorized!(simd => for (first, scores) in blocks {
                lock(own).offer(simd, first, scores);
                if let Some(theirs) = earlier.get(first / BATCH) {
                    lock(theirs).offer_transposed(simd, earlier.len() * BATCH, scores);
                }
                scores.fill(Lanes::default());
            });
        }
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
                sums.0 = (sums.load(simd) + weights.times(simd, posting.rounded)).to_array();
                unread = later;
            }
            columns[column].start = columns[column].end - unread.len();
        }
    }

    /// Deals the tile into `groups`, and returns the least scores of each.
    #[inline(always)]
    fn minima<S: Simd>(&self, simd: S, groups: usize) -> Vec<Lanes> {
        let mut minima = vec![Lanes::default(); groups];
        for scores in self.scores.chunks(groups) {
            for (minimum, scores) in minima.iter_mut().zip(scores) {
                minimum.0 = minimum.load(simd).min(scores.load(simd)).to_array();
            }
        }
        minima
    }
}

#[inline(always)]
fn lock(shortlist: &Mutex<Shortlist>) -> MutexGuard<'_, Shortlist> {
    shortlist.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unlock(shortlist: Mutex<Shortlist>) -> Shortlist {
    shortlist.into_inner().unwrap_or_else(PoisonError::into_inner)
}
