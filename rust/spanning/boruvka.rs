//! Boruvka's algorithm (1926): in each round, every component takes its shortest edge out.
//!
//! Neighbour lists answer nearly every question. A point's first listed outsider is its nearest
//! one, and when the list is used up, its last key is a floor under any outsider's. Only points
//! whose floor is below their component's best edge go back to the index.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::Edge;
use super::hooks::number_trees;
use crate::distance::{Points, Space};
use crate::neighbors::{Components, Index, NeighborLists, Search, Tracker};
use crate::points::Distinct;
use crate::runtime::tasks::{TASK, concat, select, select_below, select_in_tasks};
use crate::runtime::{Run, memory};
use crate::{Error, Result};

const NOBODY: u32 = u32::MAX;

pub fn span(points: Points, tracker: &mut Tracker, run: &Run) -> Result<Vec<Edge>> {
    let n = points.len();
    // Longer lists cost more to find, but going back to the index costs more in many columns.
    let k = match points.columns() {
        ..=2 => 6,
        _ => 8,
    };
    let (index, lists) = tracker.search(points, k.min(n - 1), run)?;
    grow(&index, &lists, run)
}

pub fn span_sparse(space: &Space, distinct: &Distinct, run: &Run) -> Result<Vec<Edge>> {
    // A longer list costs an inverted file little, and going back to it costs a whole query.
    let k = 16.min(distinct.len() - 1);
    let index = Index::build(space, distinct, k, Search::Exact, run)?;
    let lists =
        NeighborLists::collect(index.ranks(), k, |key| key, |sink| index.search_all(k, sink, run))?;
    grow(&index, &lists, run)
}

fn grow(index: &Index, lists: &NeighborLists, run: &Run) -> Result<Vec<Edge>> {
    let n = lists.len();
    run.phase("spanning tree", n - 1);
    let mut forest = Forest::new(lists)?;
    let mut edges = memory::zeros(n - 1, 1)?;
    edges.clear();
    while forest.n_components > 1 {
        let before = edges.len();
        forest.look_in_lists();
        let candidates = forest.candidates();
        forest.look_in_index(index, &candidates, run)?;
        let exits = forest.choose_exits(&candidates);
        forest.join(&exits, &mut edges)?;
        run.advance(edges.len() - before);
        run.check()?;
    }
    if edges.len() == n - 1 { Ok(edges) } else { Err(Error::Changed) }
}

/// What a vertex knows of its nearest outsider.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Nearest {
    /// The outsider's key or, if it is unknown, a floor under it.
    key: f64,
    outsider: u32,
    is_sure: bool,
}

struct Forest<'a> {
    lists: &'a NeighborLists,
    nearest: Vec<Nearest>,
    /// Each vertex's component.
    labels: Vec<u32>,
    n_components: usize,
    /// See [`Components::bounds`].
    bounds: Vec<AtomicU64>,
    /// The largest component sits the round out. It is the dearest to search, and others join it.
    largest: u32,
}

impl<'a> Forest<'a> {
    fn new(lists: &'a NeighborLists) -> Result<Self> {
        let n = lists.len();
        // Each vertex starts out as its own outsider, which sends it to its list at once.
        let mut nearest = memory::zeros::<Nearest>(n, 1)?;
        nearest.par_iter_mut().enumerate().with_min_len(TASK).for_each(|(vertex, known)| {
            *known = Nearest { key: 0.0, outsider: vertex as u32, is_sure: true };
        });
        Ok(Self {
            lists,
            nearest,
            labels: (0..n as u32).into_par_iter().with_min_len(TASK).collect(),
            n_components: n,
            bounds: Vec::new(),
            largest: 0,
        })
    }

    /// Moves each vertex whose outsider has joined it on to its first listed outsider.
    ///
    /// Which way each test goes is a toss-up, so these loops avoid branches.
    fn look_in_lists(&mut self) {
        let unknown = |_| AtomicU64::new(f64::INFINITY.to_bits());
        let components = (0..self.n_components).into_par_iter().with_min_len(TASK);
        components.map(unknown).collect_into_vec(&mut self.bounds);
        let components = Components { labels: &self.labels, bounds: &self.bounds };
        let label_of = |vertex: u32| self.labels[vertex as usize];
        let tasks = self.nearest.par_chunks_mut(TASK).zip(self.labels.par_chunks(TASK));
        tasks.enumerate().for_each(|(task, (nearest, labels))| {
            let first = (task * TASK) as u32;
            let place = |vertex: u32| (vertex - first) as usize;
            // Each round about halves the vertices that are sure of an outsider.
            let sure =
                select(first..first + labels.len() as u32, |vertex| nearest[place(vertex)].is_sure);
            let stale = select(sure.iter().copied(), |vertex| {
                label_of(nearest[place(vertex)].outsider) == label_of(vertex)
            });
            for (nth, &vertex) in stale.iter().enumerate() {
                self.lists.prefetch(memory::ahead(&stale, nth) as usize);
                let (listed, keys) = self.lists.of(vertex as usize);
                let label = label_of(vertex);
                let outsiders = listed
                    .iter()
                    .rev()
                    .fold(0u32, |bits, &other| bits << 1 | u32::from(label_of(other) != label));
                let known = &mut nearest[place(vertex)];
                known.is_sure = outsiders != 0;
                if let Some(last) = listed.len().checked_sub(1) {
                    let best = last.min(outsiders.trailing_zeros() as usize);
                    (known.key, known.outsider) = (known.key.max(keys[best]), listed[best]);
                }
            }
            for vertex in sure {
                let known = &nearest[place(vertex)];
                components.suggest(labels[place(vertex)], known.key, known.is_sure);
            }
        });
    }

    /// The vertices whose outsider, known or not, could be their component's best, task by task.
    fn candidates(&self) -> Vec<Vec<u32>> {
        let components = Components { labels: &self.labels, bounds: &self.bounds };
        let is_candidate = |vertex: u32| {
            let label = self.labels[vertex as usize];
            (self.nearest[vertex as usize].key <= components.bound(label)) & (label != self.largest)
        };
        select_in_tasks(self.labels.len(), is_candidate).collect()
    }

    /// Searches for the `candidates` whose outsider is unknown.
    fn look_in_index(&mut self, index: &Index, candidates: &[Vec<u32>], run: &Run) -> Result<()> {
        let components = Components { labels: &self.labels, bounds: &self.bounds };
        let unsure = |vertices: &Vec<u32>| {
            select(vertices.iter().copied(), |vertex| !self.nearest[vertex as usize].is_sure)
        };
        let seekers = concat(&candidates.par_iter().map(unsure).collect::<Vec<_>>());
        if seekers.is_empty() {
            return Ok(());
        }
        let found = index.nearest_outsiders(&seekers, components, run)?;
        for (&vertex, found) in seekers.iter().zip(found) {
            let known = &mut self.nearest[vertex as usize];
            *known = match found.is_none() {
                true => Nearest { key: known.key.max(found.key), ..*known },
                false => Nearest { key: found.key, outsider: found.vertex, is_sure: true },
            };
        }
        Ok(())
    }

    /// For each component, the vertex at its end of its shortest edge out.
    fn choose_exits(&self, candidates: &[Vec<u32>]) -> Vec<AtomicU32> {
        let components = Components { labels: &self.labels, bounds: &self.bounds };
        let exits: Vec<_> =
            self.bounds.par_iter().with_min_len(TASK).map(|_| AtomicU32::new(NOBODY)).collect();
        let is_shortest = |&vertex: &u32| {
            let known = &self.nearest[vertex as usize];
            known.is_sure & (known.key <= components.bound(self.labels[vertex as usize]))
        };
        candidates.par_iter().flatten_iter().copied().filter(is_shortest).for_each(|vertex| {
            let exit = &exits[self.labels[vertex as usize] as usize];
            let beats = |held| {
                held == NOBODY || self.edge_from(vertex).order() < self.edge_from(held).order()
            };
            // An error only means that the vertex held is better.
            let _ = exit.fetch_update(Relaxed, Relaxed, |held| beats(held).then_some(vertex));
        });
        exits
    }

    /// Adds the chosen edges to `edges`, and numbers the new components.
    fn join(&mut self, exits: &[AtomicU32], edges: &mut Vec<Edge>) -> Result<()> {
        let exit = |label: u32| exits[label as usize].load(Relaxed);
        let target = |label: u32| match self.nearest.get(exit(label) as usize) {
            Some(known) => self.labels[known.outsider as usize],
            None => label,
        };
        let components = || (0..exits.len() as u32).into_par_iter().with_min_len(TASK);
        let targets: Vec<u32> = components().map(target).collect();
        // Edges have a total order, so the only cycles are pairs that chose the same edge.
        let is_root = |label: u32| {
            let target = targets[label as usize];
            (targets[target as usize] == label) & (label <= target)
        };
        let parent = |label| select_unpredictable(is_root(label), label, targets[label as usize]);
        let parents: Vec<AtomicU32> = components().map(|label| parent(label).into()).collect();
        let hooked = select_below(exits.len(), |label| !is_root(label));
        edges.par_extend(
            hooked.par_iter().with_min_len(TASK).map(|&label| self.edge_from(exit(label))),
        );

        // With keys that hold still, every round joins something, and closes no cycle.
        let joined = number_trees(&parents).filter(|_| !hooked.is_empty());
        let (new_labels, count) = joined.ok_or(Error::Changed)?;
        let labels = self.labels.par_iter_mut().with_min_len(TASK);
        labels.for_each(|label| *label = new_labels[*label as usize]);
        self.n_components = count;
        self.largest = self.likely_largest();
        Ok(())
    }

    /// The commonest label in a sample. A wrong guess costs only time.
    fn likely_largest(&self) -> u32 {
        let mut sample: Vec<u32> =
            self.labels.iter().copied().step_by(self.labels.len().div_ceil(32)).collect();
        sample.sort_unstable();
        sample.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map_or(0, |same| same[0])
    }

    fn edge_from(&self, vertex: u32) -> Edge {
        let (known, ranks) = (self.nearest[vertex as usize], self.lists.ranks());
        Edge::new(known.key, ranks[vertex as usize], ranks[known.outsider as usize])
    }
}
