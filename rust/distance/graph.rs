//! Distances known only for some pairs.

use super::table::{is_no_distance, no_distance};
use crate::Result;
use crate::error::ensure;
use crate::points::{DisjointSets, Distinct, MAX_ROWS};

/// A sparse table of distances in compressed-row form, borrowed from the caller.
///
/// A stored zero is distance 0, and a missing entry is no edge. A row's entries may be in any order.
#[derive(Debug, Clone, Copy)]
pub struct NeighborGraph<'a> {
    offsets: &'a [i64],
    indices: &'a [i64],
    distances: &'a [f64],
    columns: usize,
}

impl<'a> NeighborGraph<'a> {
    /// Row `i` has the entries `offsets[i]..offsets[i + 1]`, with indices below `columns`.
    pub fn new(
        offsets: &'a [i64],
        indices: &'a [i64],
        distances: &'a [f64],
        columns: usize,
    ) -> Result<Self> {
        ensure!(
            offsets.first() == Some(&0)
                && offsets.is_sorted()
                && offsets.last() == Some(&(indices.len() as i64))
                && indices.len() == distances.len(),
            "the offsets, indices and distances of the neighbour graph do not fit together"
        );
        let graph = Self { offsets, indices, distances, columns };
        let size = graph.rows().max(columns);
        ensure!(size <= MAX_ROWS, "the graph has {size} rows or columns; the limit is {MAX_ROWS}");
        for row in 0..graph.rows() {
            for entry in graph.span(row) {
                let (index, distance) = (indices[entry], distances[entry]);
                ensure!(
                    (0..columns as i64).contains(&index),
                    "row {row} lists neighbour {index}, but there are {columns} rows"
                );
                if is_no_distance(distance) {
                    return Err(no_distance(row, index as usize, distance));
                }
            }
        }
        Ok(graph)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of objects that the rows may list.
    pub fn columns(&self) -> usize {
        self.columns
    }

    fn span(&self, row: usize) -> std::ops::Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The objects that one row lists, with their distances.
    pub(crate) fn entries(&self, row: usize) -> impl Iterator<Item = (u32, f64)> {
        // Adding zero turns -0.0 into 0.0.
        self.span(row).map(|entry| (self.indices[entry] as u32, self.distances[entry] + 0.0))
    }

    /// Objects joined by edges of length 0 are copies.
    pub(super) fn distinct(&self) -> Distinct {
        let mut copies = DisjointSets::new(self.rows());
        for row in 0..self.rows() {
            for (other, _) in self.entries(row).filter(|&(_, distance)| distance == 0.0) {
                copies.join(row as u32, other);
            }
        }
        Distinct::from_sets(copies)
    }
}
