//! The things to cluster, however their distances are given.

use std::borrow::Cow;

use super::kernel::{pair_key, with_norm};
use super::sets::{Sets, jaccard};
use super::table::Table;
use super::{Metric, NeighborGraph, SparseRows};
use crate::error::ensure;
use crate::points::{Coordinates, Distinct, Matrix, Rank, Rows, Values, Weights};
use crate::runtime::Run;
use crate::runtime::simd::vectorized;
use crate::{Error, Result};

/// Where the distance between two rows comes from.
#[derive(Debug, Clone)]
pub enum Space<'a> {
    Rows(Rows<'a>, Metric),
    Sets(Sets),
    Sparse(SparseRows),
    Table(Table<'a>),
    Graph(NeighborGraph<'a>),
}

impl Space<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Rows(rows, _) => rows.len(),
            Self::Sets(sets) => sets.len(),
            Self::Sparse(rows) => rows.matrix.rows(),
            Self::Table(table) => table.len(),
            Self::Graph(graph) => graph.rows(),
        }
    }

    /// About how many operations one distance takes.
    pub fn width(&self) -> usize {
        match self {
            Self::Rows(rows, _) => rows.columns(),
            Self::Sets(sets) => 8 * sets.columns().div_ceil(64),
            Self::Sparse(rows) => 16 * (1 + rows.matrix.non_zeros() / rows.matrix.rows().max(1)),
            Self::Table(_) | Self::Graph(_) => 8,
        }
    }

    #[inline(always)]
    pub fn distance(&self, key: f64) -> f64 {
        match self {
            Self::Rows(rows, metric) => metric.distance(key, rows.columns()),
            Self::Sparse(rows) => rows.metric.distance(key, rows.matrix.columns()),
            _ => key,
        }
    }

    /// Turns keys into distances in place.
    pub fn to_distances(&self, keys: &mut [f64]) {
        vectorized!(_ => keys.iter_mut().for_each(
            #[inline(always)]
            |key| *key = self.distance(*key)
        ));
    }

    /// The rows, if they are sparse.
    pub fn sparse(&self) -> Option<&SparseRows> {
        if let Self::Sparse(rows) = self { Some(rows) } else { None }
    }

    /// The distinct rows as points, if they have dense coordinates.
    pub fn points<'s>(&'s self, distinct: &'s Distinct) -> Option<Points<'s>> {
        let Self::Rows(rows, metric) = self else { return None };
        Some(Points { rows, metric: *metric, distinct })
    }
}

/// Checked objects with their distances, and which of them are identical.
///
/// ```
/// # use graftwood::*;
/// let run = Run::default();
/// let points = Objects::points(Matrix::new(vec![0.0, 0.0, 3.0, 4.0], 2)?, Metric::Euclidean, &run)?;
/// let square = Objects::square(Matrix::new(vec![0.0, 5.0, 5.0, 0.0], 2)?, &run)?;
/// let condensed = Objects::condensed(vec![5.0], &run)?.weighted(Some(vec![1.0, 2.0]))?;
/// assert!([points, square, condensed].iter().all(|both| both.distance(0, 1) == Some(5.0)));
///
/// let graph = Objects::graph(&[0, 1, 2], &[1, 0], &[5.0, 5.0], &run)?;
/// assert_eq!(spanning::mst(&graph, Default::default(), &run)?.weights, [5.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Objects<'a> {
    pub(crate) space: Space<'a>,
    distinct: Distinct,
    /// The metric and the column count that queries must share. `None` without coordinates.
    shape: Option<(Metric, usize)>,
    weights: Option<Weights>,
}

impl<'a> Objects<'a> {
    /// The rows of a [`Matrix`] or a [`SparseMatrix`](crate::SparseMatrix), under `metric`.
    ///
    /// # Errors
    /// If there are no rows, a value is not finite or out of range, or the metric can't take the
    /// rows: cosine takes no row of zeros, and only some metrics take sparse rows.
    pub fn points(matrix: impl Into<Coordinates<'a>>, metric: Metric, run: &Run) -> Result<Self> {
        let matrix = matrix.into();
        run.phase("checking", 1);
        run.reserve_for_rows(matrix.rows())?;
        let shape = Some((metric, matrix.columns()));
        Self::new(metric.prepare(matrix, run)?, shape, run)
    }

    /// Objects known by a square matrix of distances.
    ///
    /// # Errors
    /// Unless it is symmetric, finite and not negative, with a zero diagonal, all up to rounding.
    pub fn square(distances: Matrix<'a>, run: &Run) -> Result<Self> {
        run.phase("checking", 1);
        Self::new(Space::Table(Table::square(distances, run)?), None, run)
    }

    /// Objects known by the upper triangle of a matrix of distances, row by row.
    ///
    /// # Errors
    /// Unless there are n(n - 1) / 2 distances, finite and not negative.
    pub fn condensed(distances: impl Into<Values<'a>>, run: &Run) -> Result<Self> {
        run.phase("checking", 1);
        Self::new(Space::Table(Table::condensed(distances.into(), run)?), None, run)
    }

    /// Objects known by their neighbours: row `i` lists the entries `offsets[i]..offsets[i + 1]`,
    /// in any order. Entries that list a row itself are ignored.
    ///
    /// # Errors
    /// If the arrays do not fit together, or a distance is negative or not finite.
    pub fn graph(
        offsets: &'a [i64],
        indices: &'a [i64],
        distances: &'a [f64],
        run: &Run,
    ) -> Result<Self> {
        let rows = offsets.len().saturating_sub(1);
        let graph = NeighborGraph::new(offsets, indices, distances, rows)?;
        run.reserve_for_rows(rows)?;
        Self::new(Space::Graph(graph), None, run)
    }

    fn new(space: Space<'a>, shape: Option<(Metric, usize)>, run: &Run) -> Result<Self> {
        ensure!(space.len() > 0, "the data has 0 rows; at least 1 is needed");
        let distinct = match &space {
            Space::Rows(rows, _) => Distinct::of(rows, run)?,
            Space::Sets(sets) => sets.distinct(),
            Space::Sparse(rows) => rows.matrix.distinct(run)?,
            Space::Table(table) => table.distinct(run)?,
            Space::Graph(graph) => graph.distinct(),
        };
        Ok(Self { space, distinct, shape, weights: None })
    }

    /// Lets each row count as `weights` rows, in CHAMELEON and in the numbering of its clusters.
    ///
    /// # Errors
    /// Unless each row has a weight from 0 to 1e100. It may be 0 only if that of a copy is not.
    pub fn weighted(self, weights: Option<Vec<f64>>) -> Result<Self> {
        let Some(weights) = weights else { return Ok(self) };
        let objects = Self { weights: Some(Weights::new(weights, self.space.len())?), ..self };
        if let Some(rank) = objects.masses(&objects.distinct).iter().position(|&mass| mass == 0.0) {
            let row = objects.distinct.first_row(Rank(rank as u32));
            return Err(Error::Invalid(format!("row {row} weighs 0, so leave it out")));
        }
        Ok(objects)
    }

    pub(crate) fn weights(&self) -> Option<&Weights> {
        self.weights.as_ref()
    }

    /// How many rows each rank of `groups` stands for: its copies, or their weights.
    pub(crate) fn masses(&self, groups: &Distinct) -> Vec<f64> {
        let Some(weights) = &self.weights else {
            return groups.each_rank().map(|rank| groups.count(rank) as f64).collect();
        };
        let ranks = groups.ranks();
        weights.totals(groups.len(), |row| Some(ranks[row] as usize))
    }

    /// The distinct objects, by rank.
    pub(crate) fn distinct(&self) -> &Distinct {
        &self.distinct
    }

    /// False for given distances.
    pub(crate) fn has_coordinates(&self) -> bool {
        self.shape.is_some()
    }

    /// The distance between two rows. `None` if there is no such row, or only a graph was given.
    pub fn distance(&self, a: usize, b: usize) -> Option<f64> {
        if a.max(b) >= self.space.len() {
            return None;
        }
        let key = match &self.space {
            Space::Rows(rows, metric) => {
                let mut scratch = [rows.scratch(), rows.scratch()];
                let [for_a, for_b] = &mut scratch;
                let (a, b) = (rows.row(a, for_a), rows.row(b, for_b));
                with_norm!(*metric, 0, N => vectorized!(simd => pair_key::<_, N>(simd, a, b)))
            }
            Space::Sets(sets) => jaccard(sets.row(a), sets.row(b)),
            Space::Sparse(rows) => rows.key(rows.matrix.row(a), b),
            Space::Table(table) => table.get(a.min(b), a.max(b)),
            Space::Graph(_) => return None,
        };
        Some(self.space.distance(key))
    }

    /// Whether distances grow as the squares of lengths.
    pub(crate) fn has_squared_distances(&self) -> bool {
        matches!(self.shape, Some((Metric::Cosine, _)))
    }

    /// The groups of rows for which one search serves.
    ///
    /// Given distances need not obey the triangle inequality, so there two rows at distance 0 may
    /// still have different neighbours.
    pub(crate) fn interchangeable(&self) -> Cow<'_, Distinct> {
        match self.shape {
            Some(_) => Cow::Borrowed(&self.distinct),
            None => Cow::Owned(Distinct::identity(self.space.len())),
        }
    }

    /// Checks new rows, and lays them out as these objects are.
    pub(crate) fn prepare_queries<'q>(
        &self,
        queries: impl Into<Coordinates<'q>>,
        run: &Run,
    ) -> Result<Space<'q>> {
        let no_points = || Error::Invalid("queries need points, not precomputed distances".into());
        let (metric, columns) = self.shape.ok_or_else(no_points)?;
        let queries = queries.into();
        let is_alike = queries.is_sparse() == matches!(self.space, Space::Sparse(_));
        ensure!(is_alike, "the queries and the data must both be sparse, or both dense");
        let given = queries.columns();
        ensure!(given == columns, "the queries have {given} columns, but the data has {columns}");
        run.reserve_for_rows(queries.rows())?;
        metric.prepare(queries, run)
    }
}

/// Distinct rows with coordinates, addressed by rank.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub rows: &'a Rows<'a>,
    pub metric: Metric,
    pub distinct: &'a Distinct,
}

impl<'a> Points<'a> {
    pub fn len(&self) -> usize {
        self.distinct.len()
    }

    pub fn columns(&self) -> usize {
        self.rows.columns()
    }

    #[inline(always)]
    pub fn row<'s>(&self, rank: u32, scratch: &'s mut [f64]) -> &'s [f64]
    where
        'a: 's,
    {
        self.rows.row(self.distinct.first_row(Rank(rank)), scratch)
    }

    /// Calls `work` with points that have the rows of `ranks` in memory, and perhaps no others.
    pub fn in_memory<T>(
        self,
        ranks: &[u32],
        run: &Run,
        work: impl FnOnce(Points) -> Result<T>,
    ) -> Result<T> {
        if self.rows.fit_in_memory() {
            return work(self);
        }
        let row = |rank: &u32| self.distinct.first_row(Rank(*rank));
        let mut ranks = ranks.to_vec();
        ranks.sort_unstable_by_key(row);
        let rows = self.rows.copy_of(&ranks.iter().map(row).collect::<Vec<_>>(), run)?;
        let mut places = vec![u32::MAX; self.len()];
        (0..).zip(ranks).for_each(|(place, rank)| places[rank as usize] = place);
        work(Points { rows: &rows, distinct: &Distinct::listing(places), ..self })
    }

    #[inline(always)]
    pub fn prefetch(&self, rank: u32) {
        self.rows.prefetch(self.distinct.first_row(Rank(rank)));
    }
}
