//! Boruvka's algorithm (1926): in each round, every component takes its shortest edge out.
//!
//! Neighbour lists answer nearly every question. A point's first listed outsider is its nearest
//! one, and when the list is used up, its last key is a floor under any outsider's. Only points
//! whose floor is below their component's best edge go back to the index.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::Edge;
use crate::Result;
use crate::distance::Points;
use crate::neighbors::{Components, Index, NeighborLists, Tracker};
use crate::points::DisjointSets;
use crate::runtime::{Run, memory};

/// Passes over the vertices give a task at least this many.
const TASK: usize = 1 << 12;

const NOBODY: u32 = u32::MAX;

pub fn span(points: Points, tracker: &mut Tracker, run: &Run) -> Result<Vec<Edge>> {
    let n = points.len();
    // Longer lists cost more to find, but going back to the index costs more in many columns.
    let k = match points.columns() {
        ..=2 => 6,
        _ => 8,
    };
    let (index, lists) = tracker.search(points, k.min(n - 1), run)?;
    run.phase("spanning tree", n - 1);
    let mut forest = Forest::new(&lists)?;
    while forest.sizes.len() > 1 {
        let before = forest.edges.len();
        forest.look_in_lists();
        forest.look_in_index(&index, run)?;
        let exits = forest.choose_exits();
        forest.join(&exits);
        run.advance(forest.edges.len() - before);
        run.check()?;
    }
    Ok(forest.edges)
}

/// What a vertex knows of its nearest outsider.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Lookout {
    /// The outsider's key or, if it is unknown, a floor under it.
    key: f64,
    outsider: u32,
    /// How much of the vertex's list is used up.
    read: u32,
}

struct Forest<'a> {
    lists: &'a NeighborLists,
    lookouts: Vec<Lookout>,
    /// Each vertex's component.
    labels: Vec<u32>,
    /// For each component: its vertices, and the bits of its least known key to an outsider.
    sizes: Vec<u32>,
    bounds: Vec<AtomicU64>,
    /// The largest component sits the round out. It is the dearest to search, and others join it.
    resting: u32,
    edges: Vec<Edge>,
}

impl<'a> Forest<'a> {
    fn new(lists: &'a NeighborLists) -> Result<Self> {
        let n = lists.len();
        let mut edges = memory::zeros(n - 1, 1)?;
        edges.clear();
        Ok(Self {
            lists,
            lookouts: memory::zeros(n, 1)?,
            labels: (0..n as u32).collect(),
            sizes: vec![1; n],
            bounds: Vec::new(),
            resting: 0,
            edges,
        })
    }

    /// Moves each lookout on to its first listed outsider.
    fn look_in_lists(&mut self) {
        let unknown = |_| AtomicU64::new(f64::INFINITY.to_bits());
        let components = (0..self.sizes.len()).into_par_iter().with_min_len(TASK);
        components.map(unknown).collect_into_vec(&mut self.bounds);
        let components = Components { labels: &self.labels, bounds: &self.bounds };
        let is_first_round = self.edges.is_empty();
        let lookouts =
            self.lookouts.par_iter_mut().zip(&self.labels).enumerate().with_min_len(TASK);
        lookouts.for_each(|(vertex, (lookout, &label))| {
            if lookout.outsider == NOBODY {
                return;
            }
            if is_first_round || self.labels[lookout.outsider as usize] == label {
                let (listed, keys) = self.lists.of(vertex);
                let mut unread = lookout.read as usize..listed.len();
                let Some(next) = unread.find(|&next| self.labels[listed[next] as usize] != label)
                else {
                    lookout.key = keys.last().map_or(lookout.key, |last| last.max(lookout.key));
                    (lookout.outsider, lookout.read) = (NOBODY, listed.len() as u32);
                    return;
                };
                *lookout =
                    Lookout { key: keys[next], outsider: listed[next], read: next as u32 + 1 };
            }
            components.tighten(label, lookout.key);
        });
    }

    /// Searches for the vertices whose unknown outsider could still be their component's best.
    fn look_in_index(&mut self, index: &Index, run: &Run) -> Result<()> {
        let components = Components { labels: &self.labels, bounds: &self.bounds };
        let seekers = self.vertices_where(|lookout, label| {
            (lookout.outsider == NOBODY) & (lookout.key <= components.bound(label))
        });
        if seekers.is_empty() {
            return Ok(());
        }
        let found = index.nearest_outsiders(&seekers, components, run)?;
        for (&vertex, nearest) in seekers.iter().zip(found) {
            let lookout = &mut self.lookouts[vertex as usize];
            let floor = || components.bound(self.labels[vertex as usize]).max(lookout.key);
            lookout.key = if nearest.is_none() { floor() } else { nearest.key };
            lookout.outsider = nearest.vertex;
        }
        Ok(())
    }

    /// For each component, the vertex at its end of its shortest edge out.
    fn choose_exits(&self) -> Vec<AtomicU32> {
        let components = Components { labels: &self.labels, bounds: &self.bounds };
        let exits: Vec<_> = self.sizes.iter().map(|_| AtomicU32::new(NOBODY)).collect();
        let shortest = self.vertices_where(|lookout, label| {
            (lookout.outsider != NOBODY) & (lookout.key == components.bound(label))
        });
        shortest.par_iter().with_min_len(TASK).for_each(|&vertex| {
            let exit = &exits[self.labels[vertex as usize] as usize];
            let beats =
                |held| held == NOBODY || self.edge_from(vertex).ends < self.edge_from(held).ends;
            // An error only means that the vertex held is better.
            let _ = exit.fetch_update(Relaxed, Relaxed, |held| beats(held).then_some(vertex));
        });
        exits
    }

    /// Adds the chosen edges, and numbers the new components.
    fn join(&mut self, exits: &[AtomicU32]) {
        let mut joined = DisjointSets::new(exits.len());
        for (label, exit) in exits.iter().enumerate() {
            let vertex = exit.load(Relaxed);
            if let Some(lookout) = self.lookouts.get(vertex as usize)
                && joined.join(label as u32, self.labels[lookout.outsider as usize]).is_some()
            {
                self.edges.push(self.edge_from(vertex));
            }
        }
        let (new_labels, count) = joined.into_labels();
        let mut sizes = vec![0; count];
        for (&label, size) in new_labels.iter().zip(&self.sizes) {
            sizes[label as usize] += size;
        }
        self.resting = (0..count).max_by_key(|&label| sizes[label]).unwrap_or(0) as u32;
        self.sizes = sizes;
        let labels = self.labels.par_iter_mut().with_min_len(TASK);
        labels.for_each(|label| *label = new_labels[*label as usize]);
    }

    fn edge_from(&self, vertex: u32) -> Edge {
        let (lookout, ranks) = (self.lookouts[vertex as usize], self.lists.ranks());
        Edge::new(lookout.key, ranks[vertex as usize], ranks[lookout.outsider as usize])
    }

    /// The vertices outside the resting component that pass a test of their lookout and label.
    fn vertices_where(&self, passes: impl Fn(&Lookout, u32) -> bool + Sync) -> Vec<u32> {
        let tasks = self.lookouts.par_chunks(TASK).zip(self.labels.par_chunks(TASK)).enumerate();
        let passed = tasks.map(|(task, (lookouts, labels))| {
            // Writing always and counting sometimes needs no branch.
            let (mut passed, mut len) = ([0; TASK], 0);
            for (offset, (lookout, &label)) in lookouts.iter().zip(labels).enumerate() {
                passed[len] = (task * TASK + offset) as u32;
                len += usize::from(passes(lookout, label) & (label != self.resting));
            }
            passed[..len].to_vec()
        });
        passed.collect::<Vec<_>>().concat()
    }
}
