//! The nodes that are left, and one round of merging them.

use rayon::prelude::*;

use super::priorities::Standings;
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
        let mut pairs = choose_pairs(standings, self.len(), run)?;
        pairs.truncate(self.len() - n_clusters);
        let mut is_gone = vec![false; self.len()];
        let mut members = Vec::new();
        for group in pairs.chunk_by(|a, b| a[0] == b[0]) {
            members.clear();
            members.push(group[0][0]);
            let mut lowest = group[0][0];
            for &[_, taken] in group {
                let ranks = [lowest, taken].map(|node| self.ranks[node as usize]);
                self.merges.extend((ranks[0] != ranks[1]).then_some(ranks));
                is_gone[lowest.max(taken) as usize] = true;
                lowest = lowest.min(taken);
                members.push(taken);
            }
            // The mean of copies is the copy itself, which summing could round away from.
            if !standings.has_copy(group[0][0]) {
                members.sort_unstable();
                self.move_first_to_mean(&members);
            }
        }
        let mut is_gone = is_gone.into_iter();
        self.ranks.retain(|_| is_gone.next() == Some(false));
        Ok(pairs)
    }

    /// The mean is plain: it is not weighted by how many rows the nodes hold.
    fn move_first_to_mean(&mut self, members: &[u32]) {
        let start = |node: u32| self.ranks[node as usize] as usize * self.columns;
        for column in 0..self.columns {
            let sum: f64 = members.iter().map(|&node| self.coordinates[start(node) + column]).sum();
            self.coordinates[start(members[0]) + column] = sum / members.len() as f64;
        }
        self.tracker.moved(self.ranks[members[0] as usize]);
    }
}

/// Visits the nodes by priority. Each that is still free takes all its nearest that are, by rank.
fn choose_pairs(standings: &Standings, n: usize, run: &Run) -> Result<Vec<[u32; 2]>> {
    let mut has_merged = vec![false; n];
    let mut pairs = Vec::with_capacity(n / 2);
    for node in standings.visiting_order() {
        if has_merged[node as usize] {
            continue;
        }
        let start = pairs.len();
        for other in standings.nearest(node) {
            if !std::mem::replace(&mut has_merged[other as usize], true) {
                pairs.push([node, other]);
            }
        }
        pairs[start..].sort_unstable();
        has_merged[node as usize] = pairs.len() > start;
        run.check()?;
    }
    Ok(pairs)
}
