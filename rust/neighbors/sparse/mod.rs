//! Exact search of sparse rows through an inverted file, a column at a time.
//!
//! A query touches only the vertices that share a column with it. What that sums up screens the
//! candidates under a proven bound: in a [`Batch`] where that is fine enough, and otherwise by a
//! [`Screen`]. The few that pass are measured as dense rows would be.

mod aligner;
mod batch;
mod bounds;
mod measure;
mod postings;
mod score;
mod screen;
mod shortlist;

use std::sync::OnceLock;

use rayon::prelude::*;

use self::batch::Batch;
use self::measure::{Measurer, Query};
use self::postings::Postings;
use self::score::BATCH;
use self::screen::Screen;
use super::neighbor::{Neighbor, Sink};
use super::outsiders::Components;
use crate::Result;
use crate::distance::SparseRows;
use crate::distance::kernel::LANES;
use crate::points::{Distinct, SparseRow};
use crate::runtime::Run;
use crate::runtime::sort::order_by;

/// The most neighbours that a search keeps, so as to measure mutual ones once. That is
/// a tenth of the time on a few thousand long rows.
const MAX_KEPT: usize = 1 << 20;

/// Shorter rows are measured sooner than they are looked up.
const LONG_ROW: usize = 32;

/// Its vertices are the ranks.
pub struct InvertedIndex<'a> {
    rows: &'a SparseRows,
    vertices: Vec<SparseRow<'a>>,
    postings: Postings,
    /// For each vertex, its [`aligner::places`].
    places: Vec<Vec<u16>>,
    sizes: Vec<f64>,
    by_size: Vec<u32>,
    /// Each partial sum of the keys from a row of zeros, once a [`Measurer`] has needed it.
    sums_to_zeros: Box<[OnceLock<Vec<f64>>; LANES]>,
    /// The most entries that a vertex has.
    longest: usize,
    pub ranks: Vec<u32>,
}

impl<'a> InvertedIndex<'a> {
    pub fn build(rows: &'a SparseRows, distinct: &Distinct, run: &Run) -> Result<Self> {
        let row = |&row: &u32| rows.matrix.row(row as usize);
        let vertices = Vec::from_iter(distinct.first_rows().iter().map(row));
        let describe = |&row| (bounds::size(rows.norm, row), aligner::places(row));
        let (postings, (sizes, places)): (_, (Vec<f64>, _)) = rayon::join(
            || Postings::new(&rows.matrix, &vertices, run),
            || vertices.par_iter().map(describe).unzip(),
        );
        Ok(Self {
            rows,
            postings: postings?,
            by_size: order_by(sizes.len(), |vertex| sizes[vertex], |vertex| vertex),
            longest: vertices.iter().map(|row| row.entries().len()).max().unwrap_or(0),
            ranks: (0..sizes.len() as u32).collect(),
            sums_to_zeros: Default::default(),
            sizes,
            places,
            vertices,
        })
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
        let row = |number| queries.map_or_else(|| self.vertices[number], |q| q.matrix.row(number));
        let is_own = queries.is_none();
        let keeps = is_own && len * k <= MAX_KEPT && self.rows.matrix.non_zeros() > len * LONG_ROW;
        let kept = vec![OnceLock::new(); if keeps { len } else { 0 }];
        // A vertex finds itself too.
        let wanted = k + usize::from(is_own);
        let mut shortlists = if is_own { batch::screen_pairs(self, wanted, run)? } else { vec![] };
        let rows_per_step = if shortlists.is_empty() { 1 } else { 2 };
        // Rows of high rank tend to be long, so they go first.
        let batches = (0..len).step_by(BATCH).rev().map(|first| (first, shortlists.pop()));
        let lists = || vec![Vec::new(); BATCH];
        batches.par_bridge().try_for_each_init(
            || (Batch::default(), Screen::default(), Measurer::new(self, &kept), lists()),
            |(batch, screen, measurer, lists), (first, shortlist)| {
                let rows = Vec::from_iter((first..len.min(first + BATCH)).map(row));
                if let Some(shortlist) = shortlist.or_else(|| batch.screen(self, &rows, wanted)) {
                    shortlist.deal(&rows, lists);
                }
                for ((number, &row), found) in (first..).zip(&rows).zip(lists) {
                    let itself = is_own.then_some(number as u32);
                    found.retain(|candidate| Some(candidate.vertex) != itself);
                    if found.is_empty() {
                        screen.find(self, row, k, itself.as_slice(), found);
                    }
                    measurer.confirm(Query { row, itself }, k, itself.as_slice(), found);
                    sink(number, found);
                    found.clear();
                    run.check()?;
                }
                run.advance(rows.len().div_ceil(rows_per_step));
                Ok(())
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
        let buffers = || (Screen::default(), Measurer::new(self, &[]));
        let seekers = seekers.par_iter().with_min_len(BATCH);
        let found = seekers.map_init(buffers, |(screen, measurer), &seeker| {
            let insiders = &by_label[start(label(seeker))..start(label(seeker) + 1)];
            let (row, mut found) = (self.vertices[seeker as usize], Vec::new());
            screen.find(self, row, 1, insiders, &mut found);
            measurer.confirm(Query { row, itself: Some(seeker) }, 1, insiders, &mut found);
            components.tighten(label(seeker), found[0].key);
            run.check().map(|()| found[0])
        });
        found.collect()
    }
}
