//! Exact search of sparse rows through an inverted file, a column at a time.
//!
//! A query touches only the vertices that share a column with it. What that sums up screens the
//! candidates under a proven bound, and the few that pass are measured as dense rows would be.

mod bounds;
mod postings;
mod query;

use rayon::prelude::*;

use self::postings::Postings;
use self::query::Query;
use super::neighbor::{Neighbor, Sink};
use super::outsiders::Components;
use crate::Result;
use crate::distance::SparseRows;
use crate::points::{Distinct, SparseRow};
use crate::runtime::Run;
use crate::runtime::sort::order_by;

/// A task clears a buffer with a place for each vertex, so it takes at least this many queries.
const TASK_QUERIES: usize = 16;

/// Its vertices are the ranks.
pub struct InvertedIndex<'a> {
    rows: &'a SparseRows,
    first_rows: Vec<u32>,
    postings: Postings,
    sizes: Vec<f64>,
    by_size: Vec<u32>,
    /// The most entries that a vertex has.
    longest: usize,
    pub ranks: Vec<u32>,
}

impl<'a> InvertedIndex<'a> {
    pub fn build(rows: &'a SparseRows, distinct: &Distinct, run: &Run) -> Result<Self> {
        let first_rows = distinct.first_rows();
        let vertices = || first_rows.iter().map(|&row| rows.matrix.row(row as usize));
        let sizes: Vec<f64> = vertices().map(|row| bounds::size(rows.norm, row)).collect();
        Ok(Self {
            rows,
            postings: Postings::new(&rows.matrix, &first_rows, run)?,
            by_size: order_by(sizes.len(), |vertex| sizes[vertex], |vertex| vertex),
            longest: vertices().map(|row| row.entries().len()).max().unwrap_or(0),
            ranks: (0..sizes.len() as u32).collect(),
            sizes,
            first_rows,
        })
    }

    #[inline(always)]
    fn row(&self, vertex: u32) -> SparseRow<'a> {
        self.rows.matrix.row(self.first_rows[vertex as usize] as usize)
    }

    /// The `k` nearest vertices to each row of `queries` or, without them, to each vertex.
    pub fn search(
        &self,
        queries: Option<&SparseRows>,
        k: usize,
        sink: Sink,
        run: &Run,
    ) -> Result<()> {
        let len = queries.map_or(self.ranks.len(), |queries| queries.matrix.rows());
        (0..len).into_par_iter().with_min_len(TASK_QUERIES).try_for_each_init(
            || Query::new(self),
            |query, number| {
                let found = match queries {
                    Some(queries) => query.nearest(queries.matrix.row(number), k, &[]),
                    None => query.nearest(self.row(number as u32), k, &[number as u32]),
                };
                sink(number, found);
                run.advance(1);
                run.check()
            },
        )
    }

    /// Each seeker's nearest vertex in another component.
    pub fn nearest_outsiders(
        &self,
        seekers: &[u32],
        components: Components,
        run: &Run,
    ) -> Result<Vec<Neighbor>> {
        let label = |vertex: u32| components.labels[vertex as usize];
        let mut by_label = self.ranks.clone();
        by_label.par_sort_unstable_by_key(|&vertex| (label(vertex), vertex));
        let start = |wanted: u32| by_label.partition_point(|&vertex| label(vertex) < wanted);
        let seek = |query: &mut Query, &seeker: &u32| {
            let insiders = &by_label[start(label(seeker))..start(label(seeker) + 1)];
            let nearest = query.nearest(self.row(seeker), 1, insiders)[0];
            components.tighten(label(seeker), nearest.key);
            run.check().map(|()| nearest)
        };
        seekers.par_iter().with_min_len(TASK_QUERIES).map_init(|| Query::new(self), seek).collect()
    }
}
