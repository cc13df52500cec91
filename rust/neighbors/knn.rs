//! Nearest neighbours by row number. Each distinct row is searched once, for all its copies.

use super::descent::Navigator;
use super::neighbor::Sink;
use super::output::Output;
use super::{Index, Neighbor, NeighborLists, Search, lists};
use crate::Result;
use crate::distance::{Objects, Points, Space};
use crate::error::{ensure, require_count};
use crate::points::{Coordinates, Distinct};
use crate::runtime::{Run, memory};

/// The `k` nearest rows to each query, nearest first. Ties go by the rows' values, and copies by number.
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbors {
    /// The number of neighbours of each query.
    pub k: usize,
    /// Row numbers, `k` for each query.
    pub indices: Vec<i64>,
    /// The distance to each of those rows.
    pub distances: Vec<f64>,
    /// Whether no neighbour can have been missed.
    pub exact: bool,
    /// From [`knn`] of points or a table, if some rows are identical and some are not.
    pub(crate) among_distinct: Option<AmongDistinct>,
}

/// The neighbours among the distinct objects. Clustering needs these, since a row's own list may
/// hold nothing but its copies.
#[derive(Debug, Clone, PartialEq)]
pub struct AmongDistinct {
    /// The vertex of each row.
    pub vertices: Vec<u32>,
    /// The list of each vertex.
    pub lists: NeighborLists,
}

impl Neighbors {
    pub(crate) fn zeroed(rows: usize, k: usize) -> Result<Self> {
        Ok(Self {
            k,
            indices: memory::zeros(rows, k)?,
            distances: memory::zeros(rows, k)?,
            exact: true,
            among_distinct: None,
        })
    }
}

/// The `k` nearest other rows to each row.
///
/// ```
/// # use graftwood::*;
/// # let run = Run::default();
/// let objects = Objects::points(Matrix::new(vec![0.0, 1.0, 3.0], 1)?, Metric::Euclidean, &run)?;
/// assert_eq!(neighbors::knn(&objects, 1, Search::Exact, &run)?.indices, [1, 0, 1]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If `k` is 0, or a row has fewer than `k` others.
pub fn knn(objects: &Objects, k: usize, search: Search, run: &Run) -> Result<Neighbors> {
    let distinct = objects.interchangeable();
    let n = distinct.n_rows();
    require_count("k", Some(k))?;
    ensure!(k < n, "k is {k}, but each of the {n} rows has only {} others", n - 1);
    let mut neighbors = Neighbors::zeroed(n, k)?;
    let k_distinct = k.min(distinct.len() - 1);
    let index = Index::build(&objects.space, &distinct, k_distinct, search, run)?;
    let first_rows = distinct.first_rows_of(index.ranks());
    let output =
        Output::new(&mut neighbors, &objects.space, &distinct, (index.ranks(), &first_rows));
    let store = |vertex: usize, found: &[Neighbor]| output.store_own(vertex, found);
    let (exact, lists) = if distinct.has_copies() {
        let distance = |key| objects.space.distance(key);
        let lists = NeighborLists::collect(index.ranks(), k_distinct, distance, |sink| {
            let both = |vertex: usize, found: &[Neighbor]| {
                store(vertex, found);
                sink(vertex, found);
            };
            index.search_all(k_distinct, &both, run)
        })?;
        (lists.is_exact(), Some(lists))
    } else {
        // The copies in a table were searched one by one.
        let is_needed = matches!(objects.space, Space::Table(_)) && objects.distinct().has_copies();
        let exact = index.search_all(k_distinct, &store, run)?;
        (exact, is_needed.then(|| lists::all(objects, k, search, run)).transpose()?)
    };
    neighbors.exact = exact;
    neighbors.among_distinct = lists
        .filter(|lists| lists.k() > 0)
        .map(|lists| AmongDistinct { vertices: lists.vertex_of_row(objects.distinct()), lists });

    if let Space::Graph(_) = objects.space {
        let short = neighbors.indices.chunks(k).position(|listed| listed[k - 1] < 0);
        let row = short.unwrap_or_default();
        ensure!(short.is_none(), "k is {k}, but row {row} of the graph lists fewer");
    }
    Ok(neighbors)
}

/// Objects with their index, for one lot of queries after another.
///
/// ```
/// # use graftwood::*;
/// # let run = Run::default();
/// let objects = Objects::points(Matrix::new(vec![0.0, 1.0, 3.0], 1)?, Metric::Euclidean, &run)?;
/// let searcher = neighbors::Searcher::new(&objects, 2, &run)?;
/// assert_eq!(searcher.nearest(Matrix::new(vec![2.5], 1)?, 2, &run)?.indices, [2, 1]);
/// # Ok::<(), Error>(())
/// ```
pub struct Searcher<'a> {
    objects: &'a Objects<'a>,
    index: Index<'a>,
    navigator: Option<Navigator<'a>>,
    first_rows: Vec<u32>,
}

impl<'a> Searcher<'a> {
    /// Builds the index that is fastest for about `k` neighbours. It serves any number.
    ///
    /// # Errors
    /// Only those of any call.
    pub fn new(objects: &'a Objects<'a>, k: usize, run: &Run) -> Result<Self> {
        let distinct = objects.distinct();
        let index =
            Index::build(&objects.space, distinct, k.min(distinct.len()), Search::Exact, run)?;
        let first_rows = distinct.first_rows_of(index.ranks());
        Ok(Self { objects, index, navigator: None, first_rows })
    }

    /// Lets queries miss neighbours, if `search` would let the objects themselves. An object that
    /// is asked for still finds itself.
    ///
    /// # Errors
    /// Only those of any call.
    pub fn allowing(mut self, search: Search, run: &Run) -> Result<Self> {
        let (space, distinct) = (&self.objects.space, self.objects.distinct());
        if search != Search::Exact
            && matches!(self.index, Index::Tiles(_))
            && let Index::Descent(descent) =
                Index::build(space, distinct, Navigator::DEGREE, search, run)?
        {
            self.navigator = Navigator::build(descent, run)?;
        }
        Ok(self)
    }

    /// The `k` nearest objects to each row of `queries`: exact, unless [`Self::allowing`] was called.
    ///
    /// # Errors
    /// If `k` is 0 or more than the objects, if those are not points, or if the queries differ from
    /// them in form or fail the checks of [`Objects::points`].
    pub fn nearest<'q>(
        &self,
        queries: impl Into<Coordinates<'q>>,
        k: usize,
        run: &Run,
    ) -> Result<Neighbors> {
        let (space, distinct) = (&self.objects.space, self.objects.distinct());
        let n = distinct.n_rows();
        ensure!((1..=n).contains(&k), "k is {k}, but must be from 1 to the {n} rows searched");
        let queries = &self.objects.prepare_queries(queries, run)?;
        let mut neighbors = Neighbors::zeroed(queries.len(), k)?;
        let output =
            Output::new(&mut neighbors, space, distinct, (self.index.ranks(), &self.first_rows));
        let store = |query: usize, found: &[Neighbor]| output.store(query, &[], found);
        neighbors.exact = self.find(queries, k.min(distinct.len()), &store, run)?;
        Ok(neighbors)
    }

    /// Gives `sink` each query's `k` nearest vertices, and returns whether the search was exact.
    fn find(&self, queries: &Space, k: usize, sink: Sink, run: &Run) -> Result<bool> {
        let navigator = self.navigator.as_ref().filter(|_| k <= Navigator::MAX_K);
        let every_row = Distinct::identity(queries.len());
        let (Some(navigator), Index::Tiles(tiles), Some(queries)) =
            (navigator, &self.index, queries.points(&every_row))
        else {
            return self.index.search_queries(queries, k, sink, run).map(|()| true);
        };
        let with_vertices = |query: usize, found: &[Neighbor]| {
            sink(query, &Vec::from_iter(found.iter().map(|&found| tiles.with_vertex(found))));
        };
        let doubted = navigator.search(queries, k, &with_vertices, run)?;
        if !doubted.is_empty() {
            let queries = Points { distinct: &every_row.only(&doubted), ..queries };
            let by_row = |nth: usize, found: &[Neighbor]| sink(doubted[nth] as usize, found);
            tiles.search_queries(queries, k, &by_row, run)?;
        }
        Ok(false)
    }
}
