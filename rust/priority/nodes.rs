//! The nodes that are left, and one round of merging them.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::pairs::choose_pairs;
use super::positions::Positions;
use super::priorities::Standings;
use crate::distance::{Metric, Objects, Space};
use crate::neighbors::{Fate, Tracker};
use crate::points::{Distinct, Rank, Rows};
use crate::runtime::tasks::{TASK, copy, gather, select_below};
use crate::runtime::{Run, memory};
use crate::spanning::{self, Algorithm, Edge};
use crate::{Error, Result};

/// The current nodes, numbered in order of rank. At first every row is one, copies included.
pub struct Nodes<'a> {
    pub positions: Positions<'a>,
    /// The lowest rank in each node.
    ranks: Vec<u32>,
    has_copies: bool,
    tracker: Tracker,
    /// The merges so far, between different ranks.
    merges: Vec<[u32; 2]>,
}

/// The rows of `objects`, if they can be averaged.
pub fn euclidean_rows<'a>(objects: &'a Objects) -> Result<Rows<'a>> {
    match &objects.space {
        Space::Rows(rows, Metric::Euclidean) => Ok(rows.borrowed()),
        _ => Err(Error::Invalid(
            "priority merging averages points, so it needs Euclidean ones".into(),
        )),
    }
}

impl<'a> Nodes<'a> {
    pub fn new(input: Rows<'a>, distinct: &Distinct) -> Self {
        let copies = |rank: Rank| std::iter::repeat_n(rank.0, distinct.count(rank));
        let ranks: Vec<u32> = distinct.each_rank().flat_map(copies).collect();
        Self {
            positions: Positions::new(input, distinct.first_rows_of(&ranks)),
            ranks,
            has_copies: distinct.has_copies(),
            tracker: Tracker::default(),
            merges: Vec::with_capacity(distinct.len() - 1),
        }
    }

    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    pub fn into_merges(self) -> Vec<[u32; 2]> {
        self.merges
    }

    /// The minimum spanning tree, with lengths for keys. Copies hang from the first of them.
    pub fn spanning_tree(&mut self, run: &Run) -> Result<Vec<Edge>> {
        let is_copy = |node: usize| node > 0 && self.ranks[node] == self.ranks[node - 1];
        let rows = &self.positions.rows;
        let distinct = match self.has_copies {
            true => Distinct::from_sorted(self.len(), |node| (rows[node], is_copy(node))),
            false => Distinct::listing(copy(rows)),
        };
        let space = self.positions.space();
        // A search that is cancelled leaves lists half filled, which must not be kept.
        let mut tracker = std::mem::take(&mut self.tracker);
        let mut edges = spanning::span(&space, &distinct, Algorithm::Auto, &mut tracker, run)?;
        self.tracker = tracker;
        let first = |point: u32| distinct.start(Rank(point)) as u32;
        edges.par_iter_mut().with_min_len(TASK).for_each(|edge| {
            *edge = Edge { key: edge.key.sqrt(), ends: edge.ends.map(first) };
        });
        if self.has_copies {
            for point in 0..distinct.len() as u32 {
                let copies = first(point) + 1..first(point + 1);
                edges.extend(copies.map(|node| Edge::new(0.0, first(point), node)));
            }
        }
        Ok(edges)
    }

    /// Plays one round, or part of one if that leaves `n_clusters` nodes.
    ///
    /// Returns the merges in order, each as the node visited and a node that it took.
    pub fn merge(
        &mut self,
        standings: &Standings,
        n_clusters: usize,
        run: &Run,
    ) -> Result<Vec<[u32; 2]>> {
        run.phase("merging", 1);
        let mut pairs = choose_pairs(standings, self.len());
        pairs.truncate(self.len() - n_clusters);
        run.check()?;
        let chains = self.record(&pairs);

        let nodes = (0..self.len() as u32).into_par_iter().with_min_len(TASK);
        let fates: Vec<Fate> = nodes.map(|node| chains.fate(node, standings)).collect();
        let moved = select_below(fates.len(), |node| fates[node as usize] == Fate::Moved);
        self.positions.move_to_means(&moved, |node| chains.members(node));

        let is_first = |node: usize| node == 0 || self.ranks[node] != self.ranks[node - 1];
        self.tracker.note((0..fates.len()).filter(|&node| is_first(node)).map(|node| fates[node]));
        let left = select_below(fates.len(), |node| fates[node as usize] != Fate::Gone);
        self.ranks = gather(&self.ranks, &left);
        self.positions.rows = gather(&self.positions.rows, &left);
        // Copies come before all other nodes, so a whole round merges every one.
        self.has_copies = false;
        Ok(pairs)
    }

    /// Adds `pairs` to the merges, by their sides' lowest ranks, and returns the groups they form.
    fn record(&mut self, pairs: &[[u32; 2]]) -> Chains {
        let mut links = vec![0; self.len()];
        let shared = memory::shared_u32(&mut links);
        let mut merges = copy(pairs);
        // Groups share no node, so each can be linked on any thread.
        let groups = merges.par_chunk_by_mut(|a, b| a[0] == b[0]);
        groups.for_each_init(Vec::new, |members, group| {
            let mut lowest = group[0][0];
            members.clear();
            members.push(lowest);
            for merge in group {
                members.push(merge[1]);
                (merge[0], lowest) = (lowest, lowest.min(merge[1]));
            }
            members.sort_unstable();
            for (place, &member) in members.iter().enumerate() {
                let next = members.get(place + 1).copied().unwrap_or(0);
                shared[member as usize].store(next << 1 | u32::from(place > 0), Relaxed);
            }
        });
        let by_rank = merges.par_iter_mut().with_min_len(TASK);
        by_rank.for_each(|merge| *merge = merge.map(|node| self.ranks[node as usize]));
        if self.has_copies {
            merges.retain(|[a, b]| a != b);
        }
        self.merges.par_extend(merges.par_iter().with_min_len(16 * TASK));
        Chains(links)
    }
}

/// The groups that merge in a round. For each node: the next higher member of its group or else 0,
/// above a bit that says whether there is a lower one.
struct Chains(Vec<u32>);

impl Chains {
    /// A group's members, rising from its `lowest`.
    fn members(&self, lowest: u32) -> impl Iterator<Item = u32> {
        let next = |&node: &u32| Some(self.0[node as usize] >> 1).filter(|&next| next != 0);
        std::iter::successors(Some(lowest), next)
    }

    /// A group lives on in its lowest member.
    fn fate(&self, node: u32, standings: &Standings) -> Fate {
        let link = self.0[node as usize];
        // The mean of copies is the copy itself, which summing could round away from.
        let stays = (link == 0) | standings.has_copy(node);
        let fate = std::hint::select_unpredictable(stays, Fate::Unchanged, Fate::Moved);
        std::hint::select_unpredictable(link & 1 == 1, Fate::Gone, fate)
    }
}
