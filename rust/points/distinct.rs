//! Which rows are copies of each other.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{DisjointSets, Rows, ranking};
use crate::Result;
use crate::runtime::tasks::TASK;
use crate::runtime::{Run, memory};

/// A distinct object's number. Rows and vertices are integers too, so [`Distinct`], where ranks turn
/// into rows, makes its callers say that they hold a rank.
#[derive(Debug, Clone, Copy)]
pub struct Rank(pub u32);

/// The distinct objects among some rows, numbered by rank.
///
/// Ranks break every tie, so they must not depend on the order of the rows. They follow the
/// lexicographic order of the coordinates or, where there are none, a sum of the distances.
#[derive(Debug, Clone)]
pub struct Distinct {
    /// All rows by rank, and copies by row number.
    rows: Vec<u32>,
    /// Where each rank starts in `rows`, and where the last ends. `None` if no row has a copy.
    starts: Option<Vec<u32>>,
}

impl Distinct {
    pub(crate) fn of(rows: &Rows, run: &Run) -> Result<Self> {
        let sorted = ranking::sort_rows(rows, run)?;
        Ok(Self::from_sorted(sorted.len(), |place| ranking::unpack(sorted[place])))
    }

    /// Each of `len` rows on its own, ranked by row number.
    pub(crate) fn identity(len: usize) -> Self {
        Self::listing((0..len as u32).collect())
    }

    /// Only the given rows, each on its own, ranked as they are listed.
    pub(crate) fn listing(rows: Vec<u32>) -> Self {
        Self { rows, starts: None }
    }

    /// Each set of rows is one object, ranked by the `key` of its lowest row, and then by that row.
    pub(crate) fn from_sets<K: Ord>(
        mut copies: DisjointSets,
        key: impl Fn(u32) -> K + Sync,
    ) -> Self {
        let len = copies.len();
        let mut sorted: Vec<(u32, u32)> =
            (0..len as u32).map(|row| (copies.find(row), row)).collect();
        sorted.par_sort_unstable_by_key(|&(first, row)| (key(first), first, row));
        Self::from_sorted(len, |place| (sorted[place].1, sorted[place].0 != sorted[place].1))
    }

    /// `entry` gives the row in each place, and whether it is a copy of the one before.
    pub(crate) fn from_sorted(len: usize, entry: impl Fn(usize) -> (u32, bool) + Sync) -> Self {
        let places = || (0..len).into_par_iter().with_min_len(1 << 14);
        let starts = places().any(|place| entry(place).1).then(|| {
            (0..len).filter(|&place| !entry(place).1).chain([len]).map(|p| p as u32).collect()
        });
        Self { rows: places().map(|place| entry(place).0).collect(), starts }
    }

    /// The number of distinct objects.
    pub fn len(&self) -> usize {
        self.starts.as_ref().map_or(self.rows.len(), |starts| starts.len() - 1)
    }

    /// The number of rows, copies included.
    pub fn n_rows(&self) -> usize {
        self.rows.len()
    }

    /// Whether any two rows are identical.
    pub fn has_copies(&self) -> bool {
        self.starts.is_some()
    }

    /// Every rank, rising.
    pub fn each_rank(&self) -> impl Iterator<Item = Rank> + use<> {
        (0..self.len() as u32).map(Rank)
    }

    /// The rows of one rank, rising.
    #[inline]
    pub fn rows(&self, rank: Rank) -> &[u32] {
        &self.rows[self.start(rank)..][..self.count(rank)]
    }

    /// How many rows have a lower rank.
    #[inline]
    pub(crate) fn start(&self, Rank(rank): Rank) -> usize {
        self.starts.as_ref().map_or(rank, |starts| starts[rank as usize]) as usize
    }

    /// The lowest row of one rank, which stands for its copies.
    #[inline]
    pub fn first_row(&self, rank: Rank) -> usize {
        self.rows[self.start(rank)] as usize
    }

    /// The lowest row of each rank.
    pub(crate) fn first_rows(&self) -> Vec<u32> {
        self.each_rank().map(|rank| self.first_row(rank) as u32).collect()
    }

    /// The lowest row of each of some `ranks`.
    pub(crate) fn first_rows_of(&self, ranks: &[u32]) -> Vec<u32> {
        let ranks = ranks.par_iter().with_min_len(TASK);
        ranks.map(|&rank| self.first_row(Rank(rank)) as u32).collect()
    }

    /// The objects of some ranks, each by its lowest row alone, ranked as they are listed.
    pub(crate) fn only(&self, ranks: &[u32]) -> Self {
        Self::listing(self.first_rows_of(ranks))
    }

    /// How many rows have one rank.
    #[inline]
    pub fn count(&self, rank: Rank) -> usize {
        self.start(Rank(rank.0 + 1)) - self.start(rank)
    }

    /// The rank of each row.
    pub fn ranks(&self) -> Vec<u32> {
        let mut ranks = vec![0; self.n_rows()];
        let shared = memory::shared_u32(&mut ranks);
        (0..self.len() as u32).into_par_iter().with_min_len(1 << 14).for_each(|rank| {
            for &row in self.rows(Rank(rank)) {
                shared[row as usize].store(rank, Relaxed);
            }
        });
        ranks
    }
}
