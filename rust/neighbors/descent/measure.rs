//! The last step: exact keys from the rows themselves, in an order that also suits a large file.

use std::ops::Range;

use rayon::prelude::*;

use super::lists::Lists;
use super::sample;
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::neighbors::neighbor::{Neighbor, Sink, keep_nearest};
use crate::points::Rank;
use crate::runtime::simd::vectorized;
use crate::runtime::{Run, memory};

/// Lists that one task measures.
const TASK: usize = 128;

/// Measures the best few of the lists of `vertices`, and gives `sink` the nearest `k` of each.
///
/// `points` are numbered by vertex.
pub fn deliver(
    (points, ranks): (Points, &[u32]),
    (lists, vertices): (&Lists, &[u32]),
    k: usize,
    sink: Sink,
    run: &Run,
) -> Result<()> {
    run.phase("distances", vertices.len());
    let exact = ExactKeys { points, lists, len: sample::measured(k) };
    // Each batch of a file costs a pass over it. In memory, small batches keep `keys` small.
    let batch_len = if points.rows.fit_in_memory() { 512 * TASK } else { points.rows.at_once() };
    for batch in vertices.chunks(batch_len) {
        let keys = points.in_memory(batch, run, |own| exact.keys(own, batch, run))?;
        keys.par_chunks(exact.len).zip(batch).for_each_init(Vec::new, |found, (keys, &own)| {
            let neighbor = |(vertex, &key)| Neighbor { key, rank: ranks[vertex as usize], vertex };
            found.clear();
            found.extend(lists.of(own).zip(keys).map(neighbor));
            keep_nearest(found, k);
            sink(own as usize, found);
        });
        run.advance(batch.len());
    }
    Ok(())
}

/// Measures the first `len` entries of lists.
struct ExactKeys<'a> {
    points: Points<'a>,
    lists: &'a Lists,
    len: usize,
}

impl ExactKeys<'_> {
    /// The keys of a batch of vertices, whose rows `own` has in memory.
    fn keys(&self, own: Points, batch: &[u32], run: &Run) -> Result<Vec<f64>> {
        let mut keys = memory::zeros(batch.len(), self.len)?;
        for stretch in self.points.rows.stretches() {
            let tasks = keys.par_chunks_mut(TASK * self.len).zip(batch.par_chunks(TASK));
            tasks.try_for_each(|(keys, vertices)| {
                self.fill(own, vertices, &stretch, keys);
                run.check()
            })?;
        }
        Ok(keys)
    }

    /// Fills in the keys to those of the listed vertices whose rows lie in `stretch`.
    fn fill(&self, own: Points, vertices: &[u32], stretch: &Range<usize>, keys: &mut [f64]) {
        let points = self.points;
        let is_here = |other: u32| stretch.contains(&points.distinct.first_row(Rank(other)));
        let mut pairs = Vec::new();
        for (&vertex, keys) in vertices.iter().zip(keys.chunks_mut(self.len)) {
            let listed = self.lists.of(vertex).zip(keys).filter(|&(other, _)| is_here(other));
            pairs.extend(listed.map(|(other, key)| (vertex, other, key)));
        }
        let [mut for_own, mut for_other] = [points.rows.scratch(), points.rows.scratch()];
        // About as many rows ahead as the processor can have on their way at once.
        let ahead = (1024 / points.columns()).clamp(2, 16);
        vectorized!(simd => {
            let (mut row, mut loaded): (&[f64], _) = (&[], None);
            for next in 0..pairs.len() {
                pairs.get(next + ahead).inspect(|(_, other, _)| points.prefetch(*other));
                let (vertex, other, key) = &mut pairs[next];
                if loaded.replace(*vertex) != Some(*vertex) {
                    row = own.row(*vertex, &mut for_own);
                }
                **key = pair_key::<_, Squares>(simd, row, points.row(*other, &mut for_other));
            }
        });
    }
}
