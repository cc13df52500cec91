//! Brute force for many columns, at the speed of a matrix product.
//!
//! Points are grouped into compact blocks. Two blocks that the triangle inequality cannot keep
//! apart are screened against each other in 16-bit integers, and the few pairs that pass are measured in
//! `f64`. Rows are read from the input as they are needed, so nothing is copied.

mod axis;
mod blocks;
mod exact;
mod kept;
mod panel;
mod plane;
mod rounding;
mod shortlists;
mod sweep;

use std::borrow::Cow;

use rayon::prelude::*;

use self::blocks::{Blocks, Shape};
pub use self::kept::Kept;
use self::panel::Pairing;
use self::shortlists::Shortlists;
use self::sweep::sweep;
use super::neighbor::Sink;
use super::{Components, Neighbor, vertex_of_rank};
use crate::Result;
use crate::distance::Points;
use crate::runtime::Run;

/// Covers the rounding of the `f64` distances that a skip rests on.
const MARGIN: f64 = 1.0 + 1e-9;

/// This many queries are not worth an index.
const FEW_QUERIES: usize = 512;

/// Points in blocks. The code below this file knows them by rank, not by vertex.
pub struct Tiles<'a> {
    points: Points<'a>,
    blocks: Cow<'a, Blocks>,
    vertex_of_rank: Vec<u32>,
}

impl<'a> Tiles<'a> {
    pub fn build(points: Points<'a>, run: &Run) -> Result<Self> {
        Ok(Self::new(points, Cow::Owned(Blocks::of_all(points, Shape::exact(points), run)?)))
    }

    fn new(points: Points<'a>, blocks: Cow<'a, Blocks>) -> Self {
        let vertex_of_rank = vertex_of_rank(&blocks.members);
        Self { points, blocks, vertex_of_rank }
    }

    /// The rank of each vertex.
    pub fn ranks(&self) -> &[u32] {
        &self.blocks.members
    }

    /// See [`Index::search_all`](super::Index::search_all).
    pub fn search_all(&self, k: usize, sink: Sink, run: &Run) -> Result<()> {
        let lists = Shortlists::new(self.points.len(), k)?;
        self.search_among(&self.blocks, &lists, run)?;
        self.deliver_by_vertex(&lists, sink);
        Ok(())
    }

    /// See [`Index::search_queries`](super::Index::search_queries).
    pub fn search_queries(&self, queries: Points, k: usize, sink: Sink, run: &Run) -> Result<()> {
        let lists = Shortlists::new(queries.len(), k)?;
        let blocks = Blocks::of_all(queries, Shape::exact(self.points), run)?;
        self.search_from(queries, &blocks, &lists, run)?;
        self.deliver(&lists, |row| row as u32, sink);
        Ok(())
    }

    /// See [`Index::nearest_outsiders`](super::Index::nearest_outsiders).
    pub fn nearest_outsiders(
        &self,
        seekers: &[u32],
        components: Components,
        run: &Run,
    ) -> Result<Vec<Neighbor>> {
        let ranks: Vec<u32> = seekers.iter().map(|&vertex| self.ranks()[vertex as usize]).collect();
        let labels = self.vertex_of_rank.iter().map(|&vertex| components.labels[vertex as usize]);
        let goal = Outsiders {
            labels: labels.collect(),
            lists: Shortlists::only_for(&ranks, self.points.len(), 1)?,
            components,
        };
        self.search_among(&*self.blocks_of(ranks.clone(), run)?, &goal, run)?;
        // A search stops looking once its bound falls, so what lies beyond may not be the nearest.
        let within_bound = |&rank: &u32| {
            let nearest = goal.lists.of(rank).next();
            let bound = components.bound(goal.label(rank));
            let sure = nearest.filter(|nearest| nearest.key <= bound);
            sure.map_or(Neighbor::none_within(bound), |nearest| self.with_vertex(nearest))
        };
        Ok(ranks.iter().map(within_bound).collect())
    }

    /// Blocks of some of the points.
    fn blocks_of(&self, ranks: Vec<u32>, run: &Run) -> Result<Cow<'_, Blocks>> {
        if ranks.len() == self.points.len() {
            return Ok(Cow::Borrowed(&self.blocks));
        }
        Blocks::build(self.points, ranks, Shape::exact(self.points), run).map(Cow::Owned)
    }

    pub fn with_vertex(&self, neighbor: Neighbor) -> Neighbor {
        Neighbor { vertex: self.vertex_of_rank[neighbor.rank as usize], ..neighbor }
    }

    fn deliver_by_vertex(&self, lists: &Shortlists, sink: Sink) {
        self.deliver(lists, |vertex| self.ranks()[vertex], sink);
    }

    /// Gives `sink` the list of each query, which is kept under the number `owner(query)`.
    fn deliver(&self, lists: &Shortlists, owner: impl Fn(usize) -> u32 + Sync, sink: Sink) {
        (0..lists.len()).into_par_iter().with_min_len(512).for_each_init(
            Vec::new,
            |found, query| {
                found.clear();
                found.extend(lists.of(owner(query)).map(|neighbor| self.with_vertex(neighbor)));
                sink(query, found);
            },
        );
    }
}

/// The keys from each of some `ranks` to itself and its `k` nearest others, rising.
pub fn nearest_keys(points: Points, ranks: &[u32], k: usize, run: &Run) -> Result<Vec<Vec<f64>>> {
    let lists = lists_of(points, ranks, k, run)?;
    Ok((0..ranks.len() as u32).map(|query| lists.of(query).map(|n| n.key).collect()).collect())
}

/// Gives `sink` each of some `ranks` with its `k` nearest others, which are known only by rank.
pub fn search_some(points: Points, ranks: &[u32], k: usize, sink: Sink, run: &Run) -> Result<()> {
    if ranks.is_empty() {
        return Ok(());
    }
    run.phase("neighbors", ranks.len());
    let lists = lists_of(points, ranks, k, run)?;
    ranks.par_iter().enumerate().for_each_init(Vec::new, |found, (query, &own)| {
        found.clear();
        found.extend(lists.of(query as u32).filter(|neighbor| neighbor.rank != own).take(k));
        sink(own as usize, found);
    });
    Ok(())
}

/// The lists of some `ranks`, in their order. Each holds the point itself and `k` others.
fn lists_of(points: Points, ranks: &[u32], k: usize, run: &Run) -> Result<Shortlists> {
    let queries = Points { distinct: &points.distinct.only(ranks), ..points };
    let lists = Shortlists::new(queries.len(), k + 1)?;
    if queries.len() > FEW_QUERIES {
        let blocks = Blocks::of_all(queries, Shape::exact(points), run)?;
        Tiles::build(points, run)?.search_from(queries, &blocks, &lists, run)?;
        return Ok(lists);
    }
    let block = Blocks::of_all(queries, Shape { max_len: queries.len(), loose_len: 0 }, run)?;
    let all: Vec<u32> = (0..points.len() as u32).collect();
    sweep((queries, &block), points, &lists, run, |task| {
        for (lot, ranks) in all.chunks(1024).enumerate() {
            if task.has(lot) {
                task.screen(ranks, None, |_| true, Pairing::Foreign)?;
            }
        }
        Ok(())
    })?;
    Ok(lists)
}

/// What a search is looking for, and where it puts what it finds. Points are named by rank.
trait Goal: Sync {
    /// How many others a point wants.
    fn k(&self) -> usize;

    /// Keys above this are of no use to a point. Negative if it wants nothing.
    fn bound(&self, point: u32) -> f64;

    /// Warns that a point's bound will be read.
    fn prefetch_bound(&self, _point: u32) {}

    /// Warns that an offer to a point may follow.
    fn prefetch(&self, point: u32);

    /// Tells a point of another at `key`.
    fn offer(&self, point: u32, other: u32, key: f64);

    /// Points with the same label are never paired.
    fn label(&self, point: u32) -> u32 {
        point
    }
}

/// The nearest point in another component, for some of the points.
struct Outsiders<'a> {
    labels: Vec<u32>,
    lists: Shortlists,
    components: Components<'a>,
}

impl Goal for Outsiders<'_> {
    fn k(&self) -> usize {
        1
    }

    fn bound(&self, point: u32) -> f64 {
        self.lists.bound(point).min(self.components.bound(self.label(point)))
    }

    fn prefetch(&self, point: u32) {
        self.lists.prefetch(point);
    }

    fn offer(&self, point: u32, other: u32, key: f64) {
        self.lists.offer(point, other, key);
        self.components.tighten(self.label(point), key);
    }

    fn label(&self, point: u32) -> u32 {
        self.labels[point as usize]
    }
}
