//! Turns what an index finds, which names vertices, into lists of row numbers.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Neighbor, Neighbors};
use crate::distance::Space;
use crate::points::{Distinct, Rank};
use crate::runtime::memory;

/// Fills a [`Neighbors`] from any thread.
pub struct Output<'a> {
    k: usize,
    indices: &'a [AtomicU64],
    distances: &'a [AtomicU64],
    space: &'a Space<'a>,
    distinct: &'a Distinct,
    ranks: &'a [u32],
    /// Each vertex's lowest row. Neighbouring vertices are close here, and their ranks are not.
    first_rows: &'a [u32],
}

impl<'a> Output<'a> {
    pub fn new(
        neighbors: &'a mut Neighbors,
        space: &'a Space<'a>,
        distinct: &'a Distinct,
        (ranks, first_rows): (&'a [u32], &'a [u32]),
    ) -> Self {
        Self {
            k: neighbors.k,
            indices: memory::shared_bits(&mut neighbors.indices),
            distances: memory::shared_bits(&mut neighbors.distances),
            space,
            distinct,
            ranks,
            first_rows,
        }
    }

    #[inline(always)]
    fn rows(&self, vertex: usize) -> &[u32] {
        if self.distinct.has_copies() {
            self.distinct.rows(Rank(self.ranks[vertex]))
        } else {
            std::slice::from_ref(&self.first_rows[vertex])
        }
    }

    /// Stores the list of every copy of `vertex`.
    pub fn store_own(&self, vertex: usize, found: &[Neighbor]) {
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
    pub fn store(&self, query: usize, copies: &[u32], found: &[Neighbor]) {
        let span = query * self.k..(query + 1) * self.k;
        let (indices, distances) = (&self.indices[span.clone()], &self.distances[span]);
        let set = |place: usize, row: u32, distance: f64| {
            indices[place].store(row.into(), Relaxed);
            distances[place].store(distance.to_bits(), Relaxed);
        };
        if !self.distinct.has_copies() && found.len() == self.k {
            for (place, neighbor) in found.iter().enumerate() {
                let row = self.first_rows[neighbor.vertex as usize];
                set(place, row, self.space.distance(neighbor.key));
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
