//! The objects as a rule sees them: vertices with neighbour lists, masses and densities.

use std::borrow::Cow;

use rayon::prelude::*;

use super::density::{Density, vertices};
use super::params::Params;
use crate::distance::Objects;
use crate::neighbors::NeighborLists;
use crate::points::{Distinct, Rank};
use crate::runtime::tasks::gather;

/// One vertex for each group of identical rows or, once those are collapsed, of near-copies.
pub struct Sample<'a> {
    pub objects: &'a Objects<'a>,
    pub distinct: Cow<'a, Distinct>,
    pub lists: Cow<'a, NeighborLists>,
    pub density: Density,
}

impl<'a> Sample<'a> {
    pub fn new(
        objects: &'a Objects<'a>,
        distinct: Cow<'a, Distinct>,
        lists: Cow<'a, NeighborLists>,
        params: &Params,
    ) -> Self {
        let mut rows = Vec::new();
        if distinct.has_copies() || objects.weights().is_some() {
            let by_rank = objects.masses(&distinct);
            if by_rank.iter().any(|&rows| rows != 1.0) {
                rows = gather(&by_rank, lists.ranks());
            }
        }
        let density = Density::new(&lists, rows, objects.has_squared_distances(), &params.tuning);
        Self { objects, distinct, lists, density }
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.lists.len()
    }

    /// A value for each row, from one for each vertex.
    pub fn by_row(&self, value: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
        let mut values = vec![0.0; self.distinct.n_rows()];
        let shared = crate::runtime::memory::shared_bits(&mut values);
        vertices(&self.lists).for_each(|vertex| {
            let bits = value(vertex).to_bits();
            for &row in self.distinct.rows(Rank(self.lists.ranks()[vertex])) {
                shared[row as usize].store(bits, std::sync::atomic::Ordering::Relaxed);
            }
        });
        values
    }

    /// Each row's mean distance to its nearest few neighbours; infinite if it has none.
    pub fn spacing(&self) -> Vec<f64> {
        self.by_row(|vertex| match self.lists.nearest(vertex, self.density.k).1 {
            [] => f64::INFINITY,
            distances => distances.iter().sum::<f64>() / distances.len() as f64,
        })
    }
}
