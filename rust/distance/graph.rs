//! Distances known only for some pairs.

use super::remoteness::Remoteness;
use super::rounding::{Rounding, as_distance};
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
        let values = distances.into();
        let rounding = Rounding::of(&values);
        for row in 0..graph.rows() {
            for entry in graph.span(row) {
                let (index, distance) = (indices[entry], distances[entry]);
                ensure!(
                    (0..columns as i64).contains(&index),
                    "row {row} lists neighbour {index}, but there are {columns} rows"
                );
                rounding.require_distance(distance, || [row, index as usize])?;
            }
        }
        Ok(graph)
    }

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
    pub(crate) fn entries(&self, row: usize) -> impl ExactSizeIterator<Item = (u32, f64)> {
        self.span(row).map(|entry| (self.indices[entry] as u32, as_distance(self.distances[entry])))
    }

    /// Objects joined by edges of length 0 are copies.
    pub(super) fn distinct(&self) -> Distinct {
        let mut copies = DisjointSets::new(self.rows());
        let mut remoteness = vec![Remoteness::default(); self.rows()];
        for row in 0..self.rows() as u32 {
            for (other, distance) in self.entries(row as usize).filter(|&(other, _)| other != row) {
                if distance == 0.0 {
                    copies.join(row, other);
                }
                for end in [row, other] {
                    remoteness[end as usize].add(Remoteness::of(distance));
                }
            }
        }
        // Which copy a list names is chance, so only their sum follows from the distances.
        for row in 0..self.rows() {
            let (first, own) = (copies.find(row as u32), std::mem::take(&mut remoteness[row]));
            remoteness[first as usize].add(own);
        }
        Distinct::from_sets(copies, |row| remoteness[row as usize])
    }
}
