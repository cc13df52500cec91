//! Neighbours that the caller has already measured.

use rayon::prelude::*;

use super::neighbor::{Neighbor, Sink, keep_nearest};
use super::{Neighbors, scan};
use crate::Result;
use crate::distance::{NeighborGraph, require_distances};
use crate::error::ensure;
use crate::points::{Distinct, Matrix, Rank};
use crate::runtime::Run;

/// A neighbour graph as an index.
pub struct Given<'a> {
    graph: &'a NeighborGraph<'a>,
    distinct: &'a Distinct,
    rank_of_row: Vec<u32>,
    vertex_of_rank: Vec<u32>,
    pub ranks: Vec<u32>,
}

impl<'a> Given<'a> {
    /// Numbers the vertices breadth first, nearest first, which keeps neighbours close in memory.
    pub fn new(graph: &'a NeighborGraph<'a>, distinct: &'a Distinct, run: &Run) -> Result<Self> {
        const UNSEEN: u32 = u32::MAX;
        let mut given = Self {
            graph,
            distinct,
            rank_of_row: distinct.ranks(),
            vertex_of_rank: vec![UNSEEN; distinct.len()],
            ranks: Vec::with_capacity(distinct.len()),
        };
        let (mut seeds, mut reached) = (0..distinct.len() as u32, Vec::new());
        for vertex in 0..distinct.len() {
            run.check()?;
            if given.ranks.len() == vertex {
                let seed = seeds.find(|&rank| given.vertex_of_rank[rank as usize] == UNSEEN);
                given.number(seed.expect("some object has no vertex yet"));
            }
            let unseen = given.listed(given.ranks[vertex]).filter(|other| other.vertex == UNSEEN);
            nearest_once_each(unseen, usize::MAX, &mut reached);
            reached.iter().for_each(|neighbor| given.number(neighbor.rank));
        }
        Ok(given)
    }

    fn number(&mut self, rank: u32) {
        self.vertex_of_rank[rank as usize] = self.ranks.len() as u32;
        self.ranks.push(rank);
    }

    /// The other objects that any copy of one lists.
    fn listed(&self, own: u32) -> impl Iterator<Item = Neighbor> {
        let rows = self.distinct.rows(Rank(own)).iter();
        let listed = rows.flat_map(|&row| self.graph.entries(row as usize)).map(|(row, key)| {
            let rank = self.rank_of_row[row as usize];
            Neighbor { key, rank, vertex: self.vertex_of_rank[rank as usize] }
        });
        listed.filter(move |neighbor| neighbor.rank != own)
    }

    /// Up to `k` neighbours of each vertex.
    pub fn search(&self, k: usize, sink: Sink, run: &Run) -> Result<()> {
        self.ranks.par_iter().enumerate().try_for_each_init(Vec::new, |found, (vertex, &own)| {
            nearest_once_each(self.listed(own), k, found);
            sink(vertex, found);
            run.check()
        })
    }
}

/// Finds the `k` nearest of `listed`, which may name an object more than once.
fn nearest_once_each(listed: impl Iterator<Item = Neighbor>, k: usize, found: &mut Vec<Neighbor>) {
    found.clear();
    found.extend(listed);
    found.sort_unstable_by_key(|neighbor| (neighbor.rank, neighbor.key.to_bits()));
    found.dedup_by_key(|neighbor| neighbor.rank);
    keep_nearest(found, k);
}

/// The `k` least entries of each row of a table of distances from queries to objects.
pub fn nearest_in_table(distances: &Matrix, k: usize, run: &Run) -> Result<Neighbors> {
    require_distances(distances, run)?;
    nearest_in_rows(distances.rows(), distances.columns(), k, run, |row, scratch, found| {
        scratch.resize(distances.columns(), 0.0);
        scan::least(distances.row(row, scratch), k, found);
    })
}

/// Like [`nearest_in_table`], for a sparse table. A short row is padded with index -1 at infinity.
pub fn nearest_in_graph(distances: &NeighborGraph, k: usize, run: &Run) -> Result<Neighbors> {
    nearest_in_rows(distances.rows(), distances.columns(), k, run, |row, _, found| {
        let listed = distances.entries(row).map(|(column, key)| Neighbor::ranked(key, column));
        nearest_once_each(listed, k, found);
    })
}

fn nearest_in_rows(
    rows: usize,
    columns: usize,
    k: usize,
    run: &Run,
    find: impl Fn(usize, &mut Vec<f64>, &mut Vec<Neighbor>) + Sync,
) -> Result<Neighbors> {
    ensure!((1..=columns).contains(&k), "k is {k}, but must be from 1 to the {columns} columns");
    let mut nearest = Neighbors::zeroed(rows, k)?;
    let lines = nearest.indices.par_chunks_mut(k).zip(nearest.distances.par_chunks_mut(k));
    lines.enumerate().try_for_each_init(
        <(Vec<f64>, Vec<Neighbor>)>::default,
        |(scratch, found), (row, (indices, distances))| {
            find(row, scratch, found);
            found.resize(k, Neighbor::NONE);
            for (place, neighbor) in found.iter().enumerate() {
                indices[place] = if neighbor.is_none() { -1 } else { neighbor.rank.into() };
                distances[place] = neighbor.key;
            }
            run.check()
        },
    )?;
    Ok(nearest)
}
