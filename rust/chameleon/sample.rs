//! The objects as a rule sees them: vertices with neighbour lists, masses and densities.

use std::borrow::Cow;

use rayon::prelude::*;

use super::density::{Density, vertices};
use super::params::Params;
use crate::distance::Objects;
use crate::neighbors::NeighborLists;
use crate::points::Distinct;
use crate::runtime::tasks::gather;

/// One vertex for each group of identical rows or, once those are collapsed, of near-copies.
pub struct Sample<'a> {
    pub objects: &'a Objects<'a>,
    pub distinct: Cow<'a, Distinct>,
    pub lists: Cow<'a, NeighborLists>,
    pub density: Density,
    vertex_of_row: Vec<u32>,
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
        let vertex_of_row = lists.vertex_of_row(&distinct);
        Self { objects, distinct, lists, density, vertex_of_row }
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.lists.len()
    }

    /// A value for each row, from one for each vertex.
    pub fn by_row(&self, value: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
        gather(&vertices(&self.lists).map(&value).collect::<Vec<_>>(), &self.vertex_of_row)
    }

    /// Each row's mean distance to its nearest few neighbours; infinite if it has none.
    pub fn spacing(&self) -> Vec<f64> {
        self.by_row(|vertex| match self.lists.nearest(vertex, self.density.k).1 {
            [] => f64::INFINITY,
            distances => distances.iter().sum::<f64>() / distances.len() as f64,
        })
    }
}
