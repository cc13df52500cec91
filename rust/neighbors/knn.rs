//! Nearest neighbours by row number. Each distinct row is searched once, for all its copies.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Index, Neighbor, Search};
use crate::Result;
use crate::distance::{Objects, Space};
use crate::error::ensure;
use crate::points::{Distinct, Matrix};
use crate::runtime::{Run, memory};

/// The `k` nearest rows to each query, nearest first. Ties go by rank, and copies by row number.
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
}

impl Neighbors {
    pub(super) fn zeroed(rows: usize, k: usize) -> Result<Self> {
        Ok(Self {
            k,
            indices: memory::zeros(rows, k)?,
            distances: memory::zeros(rows, k)?,
            exact: true,
        })
    }
}

/// The `k` nearest other rows to each row.
pub fn knn(objects: &Objects, k: usize, search: Search, run: &Run) -> Result<Neighbors> {
    let distinct = objects.interchangeable();
    let n = distinct.n_rows();
    ensure!(k >= 1, "k is 0, but must be at least 1");
    ensure!(k < n, "k is {k}, but each of the {n} rows has only {} others", n - 1);
    let mut neighbors = Neighbors::zeroed(n, k)?;
    let k_distinct = k.min(distinct.len() - 1);
    let index = Index::build(&objects.space, &distinct, k_distinct, search, run)?;
    let output = Output::new(&mut neighbors, &objects.space, &distinct, index.ranks());
    let store = |vertex: usize, found: &[Neighbor]| output.store_own(vertex, found);
    neighbors.exact = index.search_all(k_distinct, &store, run)?;

    if let Space::Graph(_) = objects.space {
        let short = neighbors.indices.chunks(k).position(|listed| listed[k - 1] < 0);
        ensure!(
            short.is_none(),
            "k is {k}, but row {} of the graph lists fewer",
            short.unwrap_or(0)
        );
    }
    Ok(neighbors)
}

/// The `k` nearest rows of `objects` to each row of `queries`, found exactly.
pub fn knn_of_queries(
    objects: &Objects,
    queries: Matrix,
    k: usize,
    run: &Run,
) -> Result<Neighbors> {
    let distinct = objects.distinct();
    let n = distinct.n_rows();
    ensure!((1..=n).contains(&k), "k is {k}, but must be from 1 to the {n} rows searched");
    let queries = objects.prepare_queries(queries, run)?;
    let mut neighbors = Neighbors::zeroed(queries.len(), k)?;
    let k_distinct = k.min(distinct.len());
    let index = Index::build(&objects.space, distinct, k_distinct, Search::Exact, run)?;
    let output = Output::new(&mut neighbors, &objects.space, distinct, index.ranks());
    let store = |query: usize, found: &[Neighbor]| output.store(query, &[], found);
    index.search_queries(&queries, k_distinct, &store, run)?;
    Ok(neighbors)
}

/// Turns what an index finds into rows of a [`Neighbors`], from any thread.
struct Output<'a> {
    k: usize,
    indices: &'a [AtomicU64],
    distances: &'a [AtomicU64],
    space: &'a Space<'a>,
    distinct: &'a Distinct,
    ranks: &'a [u32],
    /// Each vertex's lowest row. Neighbouring vertices are close here, and their ranks are not.
    first_rows: Vec<u32>,
}

impl<'a> Output<'a> {
    fn new(
        neighbors: &'a mut Neighbors,
        space: &'a Space<'a>,
        distinct: &'a Distinct,
        ranks: &'a [u32],
    ) -> Self {
        let first_rows = ranks.par_iter().with_min_len(1 << 14);
        Self {
            k: neighbors.k,
            indices: memory::shared_bits(&mut neighbors.indices),
            distances: memory::shared_bits(&mut neighbors.distances),
            space,
            distinct,
            ranks,
            first_rows: first_rows.map(|&rank| distinct.first_row(rank as usize) as u32).collect(),
        }
    }

    #[inline(always)]
    fn rows(&self, vertex: usize) -> &[u32] {
        if self.distinct.has_copies() {
            self.distinct.rows(self.ranks[vertex] as usize)
        } else {
            std::slice::from_ref(&self.first_rows[vertex])
        }
    }

    /// Stores the list of every copy of `vertex`.
    fn store_own(&self, vertex: usize, found: &[Neighbor]) {
        // Lists land in random places. Asking early for a later one hides the wait for memory.
        if let Some(&row) = self.first_rows.get(vertex + 16) {
            memory::prefetch(&self.indices[row as usize * self.k..][..self.k.min(64)]);
            memory::prefetch(&self.distances[row as usize * self.k..][..self.k.min(64)]);
        }
        let copies = self.rows(vertex);
        copies.iter().for_each(|&row| self.store(row as usize, copies, found));
    }

    /// Stores one list: the query's other `copies`, then the rows of what was `found`.
    #[inline(always)]
    fn store(&self, query: usize, copies: &[u32], found: &[Neighbor]) {
        let span = query * self.k..(query + 1) * self.k;
        let (indices, distances) = (&self.indices[span.clone()], &self.distances[span]);
        let set = |place: usize, row: u32, distance: f64| {
            indices[place].store(row.into(), Relaxed);
            distances[place].store(distance.to_bits(), Relaxed);
        };
        if !self.distinct.has_copies() && found.len() == self.k {
            for (place, neighbor) in found.iter().enumerate() {
                set(
                    place,
                    self.first_rows[neighbor.vertex as usize],
                    self.space.distance(neighbor.key),
                );
            }
            return;
        }
        let mut filled = 0;
        let mut put = |rows: &[u32], distance: f64| {
            for &row in rows.iter().take(self.k - filled) {
                set(filled, row, distance);
                filled += 1;
            }
        };
        if copies.len() > 1 {
            let own = copies.partition_point(|&row| (row as usize) < query);
            put(&copies[..own], 0.0);
            put(&copies[own + 1..], 0.0);
        }
        found.iter().for_each(|n| put(self.rows(n.vertex as usize), self.space.distance(n.key)));
        indices[filled..].iter().for_each(|index| index.store(-1i64 as u64, Relaxed));
    }
}
