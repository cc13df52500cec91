//! The inverted file: for each column, the vertices that have an entry in it.

use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::score::rounded;
use crate::Result;
use crate::points::{SparseMatrix, SparseRow};
use crate::runtime::{Run, memory};

/// With more columns than this for each entry, only those in use get a list.
const MAX_COLUMNS_PER_ENTRY: usize = 8;

/// A column's vertices, and their values.
pub type Column<'a> = (&'a [Posting], &'a [f64]);

#[derive(Clone, Copy, Zeroable)]
#[repr(C, packed(2))]
pub struct Posting {
    pub vertex: u32,
    /// Its value as a batch reads it.
    pub rounded: i16,
}

#[derive(Default)]
pub struct Postings {
    /// The columns in use, rising, where hashed features would leave billions of lists empty.
    used: Option<Vec<u32>>,
    starts: Vec<usize>,
    /// They rise within a list.
    pub vertices: Vec<Posting>,
    values: Vec<f64>,
}

impl Postings {
    /// The vertices are some `rows` of `matrix`.
    pub fn new(matrix: &SparseMatrix, rows: &[SparseRow], run: &Run) -> Result<Self> {
        let mut postings = Self::default();
        if matrix.columns() > MAX_COLUMNS_PER_ENTRY * matrix.non_zeros() {
            run.reserve(3 * size_of::<u32>() * matrix.non_zeros())?;
            let columns = rows.iter().flat_map(|row| row.entries()).map(|(column, _)| column);
            let used = postings.used.insert(columns.collect());
            used.par_sort_unstable();
            used.dedup();
        }
        let n_lists = postings.used.as_ref().map_or(matrix.columns(), Vec::len) + 1;
        run.reserve(3 * size_of::<usize>() * n_lists)?;
        let mut starts = vec![0; n_lists + 1];
        for row in rows {
            row.entries().for_each(|(column, _)| starts[postings.list(column) + 1] += 1);
            run.check()?;
        }
        (0..n_lists).for_each(|list| starts[list + 1] += starts[list]);
        postings.starts = starts;
        let (vertices, values) = rayon::join(
            || {
                postings.by_column(
                    rows,
                    |vertex, value| Posting { vertex, rounded: rounded(value) },
                    run,
                )
            },
            || postings.by_column(rows, |_, value| value, run),
        );
        Ok(Self { vertices: vertices?, values: values?, ..postings })
    }

    /// An `item` for each vertex and value, in the order of the lists.
    fn by_column<T: Zeroable>(
        &self,
        rows: &[SparseRow],
        item: impl Fn(u32, f64) -> T,
        run: &Run,
    ) -> Result<Vec<T>> {
        let mut cursors = self.starts.clone();
        let mut items = memory::zeros(cursors[self.n_lists()], 1)?;
        for (vertex, row) in (0..).zip(rows) {
            for (column, value) in row.entries() {
                let cursor = &mut cursors[self.list(column)];
                (items[*cursor], *cursor) = (item(vertex, value), *cursor + 1);
            }
            run.check()?;
        }
        Ok(items)
    }

    /// The number of lists. The last is empty.
    pub fn n_lists(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of a column's list.
    #[inline(always)]
    pub fn list(&self, column: u32) -> usize {
        let search = |used: &Vec<u32>| used.binary_search(&column).unwrap_or(used.len());
        self.used.as_ref().map_or(column as usize, search)
    }

    /// The columns that have a list, rising.
    pub fn columns(&self) -> impl Iterator<Item = u32> {
        (0..self.n_lists() - 1)
            .map(|list| self.used.as_ref().map_or(list as u32, |used| used[list]))
    }

    #[inline(always)]
    pub fn of(&self, list: usize) -> Column<'_> {
        (&self.vertices[self.span(list)], &self.values[self.span(list)])
    }

    /// Where a list lies in `vertices` and `values`.
    #[inline(always)]
    pub fn span(&self, list: usize) -> Range<usize> {
        self.starts[list]..self.starts[list + 1]
    }
}
