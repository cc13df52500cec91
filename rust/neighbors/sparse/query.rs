//! One query after another, with the buffers that they share.

use super::bounds::{Bounds, add_overlaps};
use super::postings::Column;
use super::{InvertedIndex, Neighbor};
use crate::neighbors::neighbor::keep_nearest;
use crate::points::SparseRow;
use crate::runtime::simd::vectorized;

/// Revisiting a posting costs about as much as sweeping over this many vertices.
const SWEPT_PER_POSTING: usize = 16;

/// This many candidates are measured side by side.
const AT_ONCE: usize = 3;

/// The overlap of a vertex that is not to be listed, or is listed already.
const TAKEN: f64 = f64::NAN;

pub struct Query<'a> {
    index: &'a InvertedIndex<'a>,
    /// For each vertex. All 0 between queries.
    overlaps: Vec<f64>,
    /// The vertices in each of the query's columns, but for those stored whole.
    touched: Vec<&'a [u32]>,
    /// The least floor in each group of a sweep, and a copy to reorder.
    minima: [Vec<f64>; 2],
    /// Candidates with floors for keys, and in the end the neighbours.
    found: Vec<Neighbor>,
}

impl<'a> Query<'a> {
    pub fn new(index: &'a InvertedIndex<'a>) -> Self {
        let overlaps = vec![0.0; index.ranks.len()];
        Self { index, overlaps, touched: Vec::new(), minima: Default::default(), found: Vec::new() }
    }

    /// The `k` nearest vertices to `row` that are not `excluded`.
    pub fn nearest(&mut self, row: SparseRow, k: usize, excluded: &[u32]) -> &[Neighbor] {
        let InvertedIndex { rows, postings, longest, .. } = self.index;
        self.touched.clear();
        let mut visits = excluded.len();
        vectorized!(_ => for (column, own) in row.entries() {
            let column = postings.of(column);
            add_overlaps(rows.norm, own, column, &mut self.overlaps);
            visits += match column {
                Column::Whole(values) => values.len(),
                Column::Listed(vertices, _) => {
                    self.touched.push(vertices);
                    vertices.len()
                }
            };
        });
        excluded.iter().for_each(|&vertex| self.overlaps[vertex as usize] = TAKEN);

        self.found.clear();
        let bounds = Bounds::new(rows.norm, row, *longest);
        if visits * SWEPT_PER_POSTING < self.overlaps.len() {
            self.revisit(bounds, k);
            let changed = self.touched.iter().copied().flatten().chain(excluded);
            changed.for_each(|&vertex| self.overlaps[vertex as usize] = 0.0);
        } else {
            self.sweep(bounds, k);
            self.overlaps.fill(0.0);
        }

        if !bounds.are_exact() {
            self.measure(row);
        }
        keep_nearest(&mut self.found, k);
        &self.found
    }

    /// Replaces the candidates' floors by their keys.
    fn measure(&mut self, row: SparseRow) {
        for batch in self.found.chunks_mut(AT_ONCE) {
            let mut others = [row; AT_ONCE];
            for (other, candidate) in others.iter_mut().zip(&*batch) {
                *other = self.index.row(candidate.vertex);
            }
            let keys = self.index.rows.norm.keys(row, others);
            batch.iter_mut().zip(keys).for_each(|(candidate, key)| candidate.key = key);
        }
    }

    /// Finds the candidates among the vertices touched, and the smallest of the others.
    fn revisit(&mut self, bounds: Bounds, k: usize) {
        let InvertedIndex { sizes, by_size, .. } = self.index;
        let candidate = |vertex: u32, overlap| {
            Neighbor::ranked(bounds.floor(sizes[vertex as usize], overlap), vertex)
        };
        for &vertex in self.touched.iter().copied().flatten() {
            let overlap = std::mem::replace(&mut self.overlaps[vertex as usize], TAKEN);
            if !overlap.is_nan() {
                self.found.push(candidate(vertex, overlap));
            }
        }
        let untouched = by_size.iter().filter(|&&vertex| self.overlaps[vertex as usize] == 0.0);
        let mut untouched = untouched.map(|&vertex| candidate(vertex, 0.0));
        self.found.extend(untouched.by_ref().take(k));
        let ceiling = narrow(&mut self.found, bounds, k);
        self.found.extend(untouched.take_while(|candidate| candidate.key <= ceiling));
    }

    /// Finds the candidates among all the vertices.
    ///
    /// They are dealt into groups. The `k`th least of the groups' least floors gives a ceiling
    /// with no branch taken, and few groups reach below it.
    fn sweep(&mut self, bounds: Bounds, k: usize) {
        let (sizes, overlaps, [minima, spare]) =
            (&self.index.sizes, &self.overlaps, &mut self.minima);
        let groups = (sizes.len() * k).isqrt().max(k).next_multiple_of(16);
        minima.clear();
        minima.resize(groups, f64::INFINITY);
        vectorized!(_ => for (sizes, overlaps) in sizes.chunks(groups).zip(overlaps.chunks(groups)) {
            for ((least, &size), &overlap) in minima.iter_mut().zip(sizes).zip(overlaps) {
                let floor = bounds.floor(size, overlap);
                *least = if floor < *least { floor } else { *least };
            }
        });
        spare.clone_from(minima);
        let ceiling = bounds.ceiling(*spare.select_nth_unstable_by(k - 1, f64::total_cmp).1);
        for group in (0..groups).filter(|&group| minima[group] <= ceiling) {
            for vertex in (group..sizes.len()).step_by(groups) {
                let floor = bounds.floor(sizes[vertex], overlaps[vertex]);
                if floor <= ceiling {
                    self.found.push(Neighbor::ranked(floor, vertex as u32));
                }
            }
        }
        narrow(&mut self.found, bounds, k);
    }
}

/// Drops the candidates that `k` others are sure to beat, and returns a ceiling over those `k`.
fn narrow(candidates: &mut Vec<Neighbor>, bounds: Bounds, k: usize) -> f64 {
    if candidates.len() < k {
        return f64::INFINITY;
    }
    let kth = candidates.select_nth_unstable_by(k - 1, |a, b| a.key.total_cmp(&b.key)).1;
    let ceiling = bounds.ceiling(kth.key);
    candidates.retain(|candidate| candidate.key <= ceiling);
    ceiling
}
