//! The nodes that are left, and one round of merging them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::priorities::{Standings, Visit};
use crate::distance::{Metric, Objects, Space};
use crate::neighbors::Tracker;
use crate::points::{Distinct, Matrix, Rows};
use crate::runtime::{Run, memory};
use crate::spanning::{self, Algorithm, Edge};
use crate::{Error, Result};

/// The current nodes, numbered in order of rank. At first every row is one, copies included.
pub struct Nodes {
    columns: usize,
    /// One row per distinct input row. A merged node lives in the row of its lowest rank.
    coordinates: Vec<f64>,
    /// The rank of each node.
    ranks: Vec<u32>,
    tracker: Tracker,
    /// The merges so far, between different ranks.
    merges: Vec<[u32; 2]>,
}

impl Nodes {
    pub fn new(objects: &Objects) -> Result<Self> {
        let distinct = objects.distinct();
        let points =
            objects.space.points(distinct).filter(|points| points.metric == Metric::Euclidean);
        let points = points.ok_or_else(|| {
            Error::Invalid("priority merging averages points, so it needs Euclidean ones".into())
        })?;
        let columns = points.columns();
        let mut coordinates = memory::zeros(points.len(), columns)?;
        let rows = coordinates.par_chunks_mut(columns).enumerate().with_min_len(1 << 10);
        rows.for_each_init(
            || points.rows.scratch(),
            |scratch, (rank, row)| row.copy_from_slice(points.row(rank as u32, scratch)),
        );
        let copies = |rank: usize| std::iter::repeat_n(rank as u32, distinct.count(rank));
        let ranks = (0..distinct.len()).flat_map(copies).collect();
        let merges = Vec::with_capacity(points.len() - 1);
        Ok(Self { columns, coordinates, ranks, tracker: Tracker::default(), merges })
    }

    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    pub fn position(&self, node: usize) -> &[f64] {
        &self.coordinates[self.ranks[node] as usize * self.columns..][..self.columns]
    }

    pub fn into_merges(self) -> Vec<[u32; 2]> {
        self.merges
    }

    /// The minimum spanning tree, with lengths for keys. Copies hang from the first of them.
    pub fn spanning_tree(&mut self, run: &Run) -> Result<Vec<Edge>> {
        let mut firsts: Vec<u32> = Vec::with_capacity(self.len());
        let mut to_copies = Vec::new();
        for (node, &rank) in (0..).zip(&self.ranks) {
            match firsts.last().filter(|&&first| self.ranks[first as usize] == rank) {
                Some(&first) => to_copies.push(Edge::new(0.0, first, node)),
                None => firsts.push(node),
            }
        }
        let distinct =
            Distinct::listing(firsts.iter().map(|&node| self.ranks[node as usize]).collect());
        let rows = Rows::trusted(Matrix::new(self.coordinates.as_slice(), self.columns)?);
        let space = Space::Rows(rows, Metric::Euclidean);
        let mut edges = spanning::span(&space, &distinct, Algorithm::Auto, &mut self.tracker, run)?;
        edges.par_iter_mut().with_min_len(1 << 13).for_each(|edge| {
            *edge = Edge { key: edge.key.sqrt(), ends: edge.ends.map(|end| firsts[end as usize]) };
        });
        edges.append(&mut to_copies);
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

        // Groups share no node, so each can be merged on any thread.
        let mut fates = vec![UNCHANGED; self.len()];
        let shared_fates = memory::shared_u32(&mut fates);
        let (columns, coordinates) = (self.columns, memory::shared_bits(&mut self.coordinates));
        let rank = |node: u32| self.ranks[node as usize];
        let mut merges = pairs.clone();
        let groups = merges.par_chunk_by_mut(|a, b| a[0] == b[0]);
        groups.for_each_init(Vec::new, |members, group| {
            let mut lowest = group[0][0];
            members.clear();
            members.push(rank(lowest));
            for merge in group {
                let taken = merge[1];
                *merge = [rank(lowest), rank(taken)];
                shared_fates[lowest.max(taken) as usize].store(GONE, Relaxed);
                lowest = lowest.min(taken);
                members.push(rank(taken));
            }
            // The mean of copies is the copy itself, which summing could round away from.
            if !standings.has_copy(lowest) {
                members.sort_unstable();
                move_first_to_mean(coordinates, columns, members);
                shared_fates[lowest as usize].store(MOVED, Relaxed);
            }
        });
        self.merges.extend(merges.iter().filter(|[a, b]| a != b));

        let mut left = 0;
        for (node, &fate) in fates.iter().enumerate() {
            self.tracker.set_moved(self.ranks[node], fate == MOVED);
            self.ranks[left] = self.ranks[node];
            left += usize::from(fate != GONE);
        }
        self.ranks.truncate(left);
        Ok(pairs)
    }
}

/// What a round does to a node.
const UNCHANGED: u32 = 0;
const MOVED: u32 = 1;
const GONE: u32 = 2;

/// The mean is plain: it is not weighted by how many rows the nodes hold.
fn move_first_to_mean(coordinates: &[AtomicU64], columns: usize, ranks: &[u32]) {
    for column in 0..columns {
        let cell = |rank: u32| &coordinates[rank as usize * columns + column];
        let sum: f64 = ranks.iter().map(|&rank| f64::from_bits(cell(rank).load(Relaxed))).sum();
        cell(ranks[0]).store((sum / ranks.len() as f64).to_bits(), Relaxed);
    }
}

/// Visits the nodes by priority. Each that is still free takes all its nearest that are, by rank.
fn choose_pairs(standings: &Standings, n: usize) -> Vec<[u32; 2]> {
    let mut is_free = vec![true; n];
    let (mut pairs, mut len) = (vec![[0; 2]; n], 0);
    for Visit { node, nearest, has_ties } in standings.visits() {
        let (start, may_take) = (len, is_free[node as usize]);
        // Writing always and counting sometimes needs no branch.
        let mut try_to_take = |other: u32| {
            pairs[len] = [node, other];
            len += usize::from(may_take & is_free[other as usize]);
            is_free[other as usize] &= !may_take;
        };
        if !has_ties {
            try_to_take(nearest);
        } else if may_take {
            standings.nearest(node).for_each(try_to_take);
            pairs[start..len].sort_unstable();
        }
        is_free[node as usize] &= len == start;
    }
    pairs.truncate(len);
    pairs
}
