//! Screens one query after another in double precision, under any metric.

use super::bounds::{Bounds, add_overlaps};
use super::measure::PASSED_PER_MEASURED;
use super::postings::Posting;
use super::{InvertedIndex, Neighbor};
use crate::points::SparseRow;
use crate::runtime::simd::vectorized;

/// Revisiting a posting costs about as much as sweeping over this many vertices.
pub const SWEPT_PER_POSTING: usize = 16;

/// The overlap of a vertex that is not to be listed, or is listed already.
const TAKEN: f64 = f64::NAN;

#[derive(Default)]
pub struct Screen<'a> {
    /// For each vertex. All 0 between queries.
    overlaps: Vec<f64>,
    /// The vertices in each of the query's columns.
    touched: Vec<&'a [Posting]>,
    /// The least floor in each group of a sweep, and a copy to reorder.
    minima: [Vec<f64>; 2],
}

impl<'a> Screen<'a> {
    /// Candidates for the `k` nearest vertices to `row` that are not `excluded`, with floors for keys.
    /// There may be none, if it is cheaper to measure all the vertices.
    pub fn find(
        &mut self,
        index: &'a InvertedIndex,
        row: SparseRow,
        k: usize,
        excluded: &[u32],
        found: &mut Vec<Neighbor>,
    ) {
        let InvertedIndex { rows, postings, longest, sizes, .. } = index;
        self.overlaps.resize(sizes.len(), 0.0);
        self.touched.clear();
        vectorized!(_ => for (column, own) in row.entries() {
            let column = postings.of(postings.list(column));
            add_overlaps(rows.norm, own, column, &mut self.overlaps);
            self.touched.push(column.0);
        });
        excluded.iter().for_each(|&vertex| self.overlaps[vertex as usize] = TAKEN);

        let visits = excluded.len() + self.touched.iter().map(|list| list.len()).sum::<usize>();
        let bounds = Bounds::new(rows.norm, row, *longest);
        if visits * SWEPT_PER_POSTING < self.overlaps.len() {
            self.revisit(index, bounds, k, found);
            let changed = self.touched.iter().copied().flatten().map(|posting| posting.vertex);
            changed
                .chain(excluded.iter().copied())
                .for_each(|vertex| self.overlaps[vertex as usize] = 0.0);
        } else {
            self.sweep(sizes, bounds, k, found);
            self.overlaps.fill(0.0);
        }
    }

    /// Finds the candidates among the vertices touched, and the smallest of the others.
    fn revisit(
        &mut self,
        index: &InvertedIndex,
        bounds: Bounds,
        k: usize,
        found: &mut Vec<Neighbor>,
    ) {
        let InvertedIndex { sizes, by_size, .. } = index;
        let candidate = |vertex: u32, overlap| {
            Neighbor::ranked(bounds.floor(sizes[vertex as usize], overlap), vertex)
        };
        for &Posting { vertex, .. } in self.touched.iter().copied().flatten() {
            let overlap = std::mem::replace(&mut self.overlaps[vertex as usize], TAKEN);
            if !overlap.is_nan() {
                found.push(candidate(vertex, overlap));
            }
        }
        let untouched = by_size.iter().filter(|&&vertex| self.overlaps[vertex as usize] == 0.0);
        let mut untouched = untouched.map(|&vertex| candidate(vertex, 0.0));
        found.extend(untouched.by_ref().take(k));
        let kth = found.select_nth_unstable_by(k - 1, |a, b| a.key.total_cmp(&b.key)).1;
        let ceiling = bounds.ceiling(kth.key);
        let late = by_size[by_size.len() / PASSED_PER_MEASURED];
        if !bounds.are_exact() && candidate(late, 0.0).key <= ceiling {
            return found.clear();
        }
        found.retain(|candidate| candidate.key <= ceiling);
        found.extend(untouched.take_while(|candidate| candidate.key <= ceiling));
    }

    /// Finds the candidates among all the vertices.
    ///
    /// They are dealt into groups. The `k`th least of the groups' least floors gives a ceiling
    /// with no branch taken, and few groups reach below it.
    fn sweep(&mut self, sizes: &[f64], bounds: Bounds, k: usize, found: &mut Vec<Neighbor>) {
        let Self { overlaps, minima: [minima, spare], .. } = self;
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
                    found.push(Neighbor::ranked(floor, vertex as u32));
                }
            }
        }
    }
}
