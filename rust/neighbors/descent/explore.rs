//! Mends loose lists by best-first search of the graph, which looks beyond neighbours' neighbours.
//!
//! Each search doubles its effort until that finds next to nothing, so every row gets what it needs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::circles::Links;
use super::lists::{Entry, Line, Lists, insert};
use super::marks::Marks;
use super::sketch::{Sketch, Wide};
use crate::Result;
use crate::runtime::Run;
use crate::runtime::simd::vectorized;

/// A search first follows the links of twice as many vertices as NN-descent did, and this many more.
const FIRST_STEPS: usize = 6;

/// It ends when a doubling has replaced at most one in this many of the wanted entries.
const SETTLED: usize = 8;

/// A pair costs a search about this many times what it costs the tiles.
const COST_OF_A_PAIR: usize = 10;

/// Searches between two updates of the lists.
const BATCH: usize = 1 << 14;

/// Improves the first `k` entries of the `loose` lists. Returns the vertices whose search had not
/// settled by the time that it cost as much as an exact one.
pub fn mend(
    sketch: &Sketch,
    (lists, links): (&mut Lists, &Links),
    loose: &[u32],
    k: usize,
    run: &Run,
) -> Result<Vec<u32>> {
    run.phase("neighbors", loose.len());
    let mut unsettled = Vec::new();
    for batch in loose.chunks(BATCH) {
        let searches = batch.par_iter().with_min_len(16).map_init(
            || Explorer::new(sketch, lists, links),
            |explorer, &vertex| {
                run.check().map(|()| vectorized!(simd => explorer.search(simd, vertex, k)))
            },
        );
        for (&vertex, found) in batch.iter().zip(searches.collect::<Result<Vec<_>>>()?) {
            match found {
                Some(list) => lists.lines_mut(vertex).copy_from_slice(&list),
                None => unsettled.push(vertex),
            }
        }
        run.advance(batch.len());
    }
    Ok(unsettled)
}

/// The working space for one search after another.
struct Explorer<'a> {
    sketch: &'a Sketch,
    lists: &'a Lists,
    links: &'a Links,
    row: Vec<Wide>,
    seen: Marks,
    /// The vertices that were measured, and whose links were not yet followed.
    frontier: BinaryHeap<Reverse<Entry>>,
    fresh: Vec<u32>,
}

impl<'a> Explorer<'a> {
    fn new(sketch: &'a Sketch, lists: &'a Lists, links: &'a Links) -> Self {
        Self {
            sketch,
            lists,
            links,
            row: vec![Wide::zeroed(); sketch.row_len],
            seen: Marks::new(sketch.scales.len()),
            frontier: BinaryHeap::new(),
            fresh: Vec::new(),
        }
    }

    /// The vertex's new list, unless the search grows too dear.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, vertex: u32, k: usize) -> Option<Vec<Line>> {
        self.sketch.read(simd, vertex, &mut self.row);
        self.seen.clear();
        self.seen.insert(vertex);
        self.frontier.clear();
        let mut list = self.lists.lines(vertex).to_vec();
        self.follow(simd, vertex, vertex, &mut list);
        let followed = self.links.introducers(self.lists, vertex).count();
        let (mut steps, mut goal) = (0, 2 * followed + FIRST_STEPS);
        while self.seen.len() * COST_OF_A_PAIR < self.sketch.scales.len() {
            let entries = bytemuck::cast_slice_mut::<_, Entry>(&mut list);
            entries.iter_mut().for_each(Entry::retire);
            for _ in steps..goal {
                let Some(Reverse(nearest)) = self.frontier.pop() else { break };
                self.follow(simd, vertex, nearest.vertex(), &mut list);
            }
            let wanted = &bytemuck::cast_slice::<_, Entry>(&list)[..k];
            if wanted.iter().filter(|entry| entry.is_new()).count() * SETTLED <= k {
                return Some(list);
            }
            (steps, goal) = (goal, 2 * goal);
        }
        None
    }

    /// Measures from `vertex` to the unseen links of `via`.
    #[inline(always)]
    fn follow<S: Simd>(&mut self, simd: S, vertex: u32, via: u32, list: &mut [Line]) {
        self.fresh.clear();
        self.fresh.extend(self.links.of(self.lists, via).filter(|&other| self.seen.insert(other)));
        self.fresh.iter().for_each(|&other| self.sketch.prefetch(other));
        for &other in &self.fresh {
            let own = (self.sketch.scales[vertex as usize], self.row.as_slice());
            let entry = Entry::new(self.sketch.key(simd, own, other), other);
            self.frontier.push(Reverse(entry));
            if bytemuck::cast_slice::<_, Entry>(list).last().is_some_and(|&last| entry < last) {
                insert(simd, list, entry);
            }
        }
    }
}
