//! The searches that a tree answers, spread over the threads in groups of eight queries.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::walk::{Labels, NO_LABEL, Walk};
use super::{KdTree, ROOT};
use crate::Result;
use crate::distance::kernel::LANES;
use crate::neighbors::neighbor::Sink;
use crate::neighbors::{Components, Neighbor};
use crate::runtime::{Run, memory};

/// Queries per task.
const TASK: usize = 16 * LANES;

/// The label of a node whose points lie in several components.
const MIXED: u32 = NO_LABEL - 1;

impl KdTree {
    /// The `k` nearest points to each vertex of `queries`. In this very tree, it skips itself.
    pub fn search(&self, queries: &KdTree, k: usize, sink: Sink, run: &Run) -> Result<()> {
        let n = queries.ranks.len();
        (0..n.div_ceil(TASK)).into_par_iter().try_for_each_init(
            || (Walk::new(self, k, None), Vec::with_capacity(k)),
            |(walk, found), task| {
                let vertices = task * TASK..n.min((task + 1) * TASK);
                for first in vertices.clone().step_by(LANES) {
                    run.check()?;
                    self.search_group(walk, queries, first);
                    for (lane, vertex) in (first..n.min(first + LANES)).enumerate() {
                        found.clear();
                        found.extend(walk.found(lane));
                        sink(vertex, found);
                    }
                }
                run.advance(vertices.len());
                Ok(())
            },
        )
    }

    /// Searches for the eight vertices of `queries` from `first` on. Spare lanes repeat the last.
    fn search_group(&self, walk: &mut Walk, queries: &KdTree, first: usize) {
        let is_own = std::ptr::eq(self, queries);
        for lane in 0..LANES {
            let vertex = (first + lane).min(queries.ranks.len() - 1);
            let label = if is_own { vertex as u32 } else { NO_LABEL };
            walk.set_query(lane, (queries, vertex), label, f64::INFINITY);
        }
        walk.run(if is_own { [first as u32; 2] } else { [0, u32::MAX] });
    }

    /// The mean of [`Walk::steps`] in a few searches for `k` neighbours.
    pub fn steps_per_walk(&self, k: usize) -> usize {
        let groups = self.ranks.len().div_ceil(LANES);
        let samples = (groups / 64).clamp(1, 16);
        let mut walk = Walk::new(self, k, None);
        for sample in 0..samples {
            self.search_group(&mut walk, self, (2 * sample + 1) * groups / (2 * samples) * LANES);
        }
        walk.steps / samples
    }

    /// See [`Index::nearest_outsiders`](crate::neighbors::Index::nearest_outsiders).
    pub fn nearest_outsiders(
        &self,
        seekers: &[u32],
        components: Components,
        run: &Run,
    ) -> Result<Vec<Neighbor>> {
        let mut of_node = vec![0; self.nodes.len()];
        self.label_nodes(ROOT, components.labels, memory::shared_u32(&mut of_node));
        let labels = Labels { of_vertex: components.labels, of_node: &of_node };
        let label = |vertex: u32| components.labels[vertex as usize];

        let mut nearest = memory::filled(seekers.len(), Neighbor::NONE)?;
        let groups = seekers.par_chunks(LANES).zip(nearest.par_chunks_mut(LANES));
        groups.with_min_len(TASK / LANES).try_for_each_init(
            || Walk::new(self, 1, Some(labels)),
            |walk, (group, nearest)| {
                for lane in 0..LANES {
                    let vertex = group[lane.min(group.len() - 1)];
                    let bound = components.bound(label(vertex));
                    walk.set_query(lane, (self, vertex as usize), label(vertex), bound);
                }
                walk.run([group[0], group[group.len() - 1]]);
                for (lane, (&vertex, nearest)) in group.iter().zip(nearest).enumerate() {
                    *nearest = walk.found(lane).next().unwrap_or(Neighbor::NONE);
                    if !nearest.is_none() {
                        components.tighten(label(vertex), nearest.key);
                    }
                }
                run.check()
            },
        )?;
        Ok(nearest)
    }

    /// Gives each node of a subtree the label that all its points share, or [`MIXED`].
    fn label_nodes(&self, number: u32, labels: &[u32], of_node: &[AtomicU32]) -> u32 {
        let node = self.nodes[number as usize];
        let (label, is_shared) = if node.split == 0 {
            let labels = &labels[node.vertices()];
            (labels[0], labels.iter().fold(true, |all, &label| all & (label == labels[0])))
        } else {
            let [low, high] =
                node.children().map(|child| move || self.label_nodes(child, labels, of_node));
            let (low, high) = if node.vertices().len() < 1 << 15 {
                (low(), high())
            } else {
                rayon::join(low, high)
            };
            (low, low == high)
        };
        let label = if is_shared { label } else { MIXED };
        of_node[number as usize].store(label, Relaxed);
        label
    }
}
