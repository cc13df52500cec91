//! The one-to-one matching of clusters that keeps the most rows.
//!
//! This is the Hungarian method by shortest augmenting paths (Jonker and Volgenant, 1987), run on
//! the table's non-empty cells. A dense table would be cubic in the number of clusters.
//!
//! Clusters of the first side are *sources*, and those of the second are *targets*. Each source
//! also has a dummy target with which it shares no rows, and taking that means staying unmatched.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::contingency::{Contingency, Overlap};
use crate::Result;
use crate::runtime::{Random, Run};

const NONE: u32 = u32::MAX;

/// The number of rows in the cells of the best matching.
pub fn most_rows_matched(table: &Contingency, run: &Run) -> Result<u64> {
    let mut matching = Matching::new(table);
    // In their own order, clusters that overlap in a chain make every search walk the whole chain.
    let mut sources: Vec<u32> = (0..table.sizes[0].len() as u32).collect();
    Random::new(0).shuffle(&mut sources);
    for source in sources {
        run.check()?;
        matching.augment(source);
    }
    Ok(matching.matched.iter().map(|cell| u64::from(cell.count)).sum())
}

/// Every source added so far has a target of the highest reduced weight under the potentials.
struct Matching<'a> {
    table: &'a Contingency,
    matched: Vec<Overlap>,
    source_of: Vec<u32>,
    potentials: Vec<i64>,
    /// For each target in the current search: its shortest path's length, and its last edge.
    distances: Vec<i64>,
    reached_by: Vec<(u32, u32)>,
    reached: Vec<u32>,
    /// Targets by distance. Among equals a free one leads, as it ends the search; then breadth first.
    queue: BinaryHeap<Reverse<(i64, bool, usize, u32)>>,
}

impl<'a> Matching<'a> {
    fn new(table: &'a Contingency) -> Self {
        let sources = table.sizes[0].len();
        let targets = table.sizes[1].len() + sources;
        Self {
            table,
            matched: vec![Overlap { second: NONE, count: 0 }; sources],
            source_of: vec![NONE; targets],
            potentials: vec![0; targets],
            distances: vec![i64::MAX; targets],
            reached_by: vec![(NONE, 0); targets],
            reached: Vec::new(),
            queue: BinaryHeap::new(),
        }
    }

    /// Adds a source, by the shortest augmenting path from it.
    fn augment(&mut self, root: u32) {
        let free = self.nearest_free_target(root);
        let length = self.distances[free as usize];
        for target in self.reached.drain(..) {
            let distance = std::mem::replace(&mut self.distances[target as usize], i64::MAX);
            self.potentials[target as usize] += (length - distance).max(0);
        }
        // Each source on the path takes the target that it reached, and leaves its own to the next.
        let mut target = free;
        while target != NONE {
            let (source, count) = self.reached_by[target as usize];
            self.source_of[target as usize] = source;
            let taken = Overlap { second: target, count };
            target = std::mem::replace(&mut self.matched[source as usize], taken).second;
        }
    }

    /// Dijkstra's search over the alternating paths.
    fn nearest_free_target(&mut self, root: u32) -> u32 {
        self.queue.clear();
        self.relax(root, 0);
        loop {
            let Reverse((distance, is_matched, _, target)) =
                self.queue.pop().expect("the root's dummy target is free");
            if !is_matched {
                return target;
            }
            if distance == self.distances[target as usize] {
                let source = self.source_of[target as usize];
                self.relax(source, distance + self.reduced_weight(self.matched[source as usize]));
            }
        }
    }

    /// Relaxes the edges of a source that lies at `offset`.
    fn relax(&mut self, source: u32, offset: i64) {
        let dummy = Overlap { second: self.table.sizes[1].len() as u32 + source, count: 0 };
        for &cell in self.table.of(source as usize).iter().chain([&dummy]) {
            let (target, distance) = (cell.second as usize, offset - self.reduced_weight(cell));
            if distance < self.distances[target] {
                if self.distances[target] == i64::MAX {
                    self.reached.push(cell.second);
                }
                self.distances[target] = distance;
                self.reached_by[target] = (source, cell.count);
                let is_matched = self.source_of[target] != NONE;
                self.queue.push(Reverse((distance, is_matched, self.reached.len(), cell.second)));
            }
        }
    }

    fn reduced_weight(&self, cell: Overlap) -> i64 {
        i64::from(cell.count) - self.potentials[cell.second as usize]
    }
}
