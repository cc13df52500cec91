//! Approximate search by NN-descent (Dong, Charikar and Li, 2011): a neighbour's neighbour is
//! likely to be a neighbour.
//!
//! Random-projection trees seed the lists. Then each round introduces every point's neighbours to
//! each other, until a sample that was searched exactly shows enough recall. All this reads only
//! a small integer sketch of the rows, which is the same on every instruction set, and a list is
//! the best of what it was offered in any order. The rows themselves give the final distances.

mod circles;
mod forest;
mod join;
mod lists;
mod sample;
mod sketch;

use rayon::prelude::*;

use self::circles::Circles;
use self::join::{Circle, join_all};
use self::lists::Lists;
use self::sample::Sample;
use self::sketch::Sketch;
use super::neighbor::{Neighbor, Sink, keep_nearest};
use super::tiles::Tiles;
use super::vertex_of_rank;
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::runtime::simd::vectorized;
use crate::runtime::{Run, memory};

/// Trees that seed the lists. A tree costs about a sixth of a round.
const TREES: u64 = 16;

/// Shorter lists get stuck, however few neighbours are wanted.
const SHORTEST_LIST: usize = 16;

/// A pair costs about this many times what it costs the tiles.
const COST_OF_A_PAIR: usize = 10;

/// Points ready for approximate search, with their vertices in the order of the first tree.
pub struct Descent<'a> {
    points: Points<'a>,
    sample: Sample,
    sketch: Sketch,
    pub ranks: Vec<u32>,
}

impl<'a> Descent<'a> {
    /// About what a search costs for each point, in pairs that the tiles could screen instead.
    pub fn cost(k: usize) -> usize {
        COST_OF_A_PAIR * (TREES as usize * forest::LEAF / 2 + list_len(k).pow(2))
    }

    pub fn build(points: Points<'a>, k: usize, run: &Run) -> Result<Self> {
        let sample = Sample::search(points, k, run)?;
        let by_rank = Sketch::new(points, &sample, run)?;
        let ranks = forest::leaves(&by_rank, 0, run)?;
        Ok(Self { points, sample, sketch: by_rank.reordered(&ranks)?, ranks })
    }

    /// See [`Index::search_all`](super::Index::search_all). Data with no structure gets exact search.
    pub fn search_all(&self, k: usize, sink: Sink, run: &Run) -> Result<bool> {
        let vertices = vertex_of_rank(&self.ranks);
        if let Some(lists) = self.descend(k, &vertices, run)? {
            return self.measure(&lists, k, sink, run).map(|()| false);
        }
        let tiles = Tiles::build(self.points, run)?;
        run.phase("neighbors", self.ranks.len());
        let renumber = |vertex: usize, found: &[Neighbor]| {
            let found = found.iter().map(|&n| Neighbor { vertex: vertices[n.rank as usize], ..n });
            sink(vertices[tiles.ranks()[vertex] as usize] as usize, &found.collect::<Vec<_>>());
        };
        tiles.search_all(k, &renumber, run).map(|()| true)
    }

    /// Lists with enough recall, unless finding them would cost half of an exact search.
    fn descend(&self, k: usize, vertices: &[u32], run: &Run) -> Result<Option<Lists>> {
        let n = self.ranks.len();
        let mut lists = Lists::new(n, list_len(k))?;
        let mut pairs = 0;
        for seed in 0..TREES {
            pairs += self.seed(&mut lists, seed, run)?;
        }
        let mut last_recall = 0.0;
        for round in TREES.. {
            run.phase("neighbors", n);
            let circles = Circles::draw(&mut lists, run)?;
            pairs += join_all(&self.sketch, &mut lists, n, |vertex| circles.of(vertex), run)?;
            let listed =
                |rank: u32| lists.of(vertices[rank as usize]).map(|v| self.ranks[v as usize]);
            let recall = self.sample.least_recall(self.points, listed);
            if recall >= sample::RECALL && lists.all_hold(k) {
                return Ok(Some(lists));
            }
            if pairs / n * COST_OF_A_PAIR > (n / 4).max(2 * Self::cost(k)) {
                break;
            }
            // A round that closes under a fifth of the gap shows that these lists are stuck.
            if recall - last_recall < (sample::RECALL - last_recall).max(0.005) / 5.0 {
                lists = lists.longer()?;
                pairs += self.seed(&mut lists, round, run)?;
            }
            last_recall = recall;
        }
        Ok(None)
    }

    /// Introduces the points in each leaf of one tree to each other, and counts the pairs.
    fn seed(&self, lists: &mut Lists, seed: u64, run: &Run) -> Result<usize> {
        let order = match seed {
            0 => (0..self.ranks.len() as u32).collect(),
            _ => forest::leaves(&self.sketch, seed, run)?,
        };
        let leaves: Vec<&[u32]> = order.chunks(forest::LEAF).collect();
        run.phase("neighbors", leaves.len());
        join_all(
            &self.sketch,
            lists,
            leaves.len(),
            |leaf| Circle { new: leaves[leaf], old: &[] },
            run,
        )
    }

    /// Measures the best few of each list exactly, and gives `sink` the nearest `k` of them.
    fn measure(&self, lists: &Lists, k: usize, sink: Sink, run: &Run) -> Result<()> {
        let (points, len) = (self.points, sample::measured(k));
        run.phase("distances", self.ranks.len());
        let rank = |vertex: u32| self.ranks[vertex as usize];
        let batches = self.ranks.chunks(points.rows.at_once());
        for (first, batch) in (0..).step_by(points.rows.at_once()).zip(batches) {
            let mut keys = memory::zeros::<f64>(batch.len(), len)?;
            let listed = |vertex: usize| lists.of((first + vertex) as u32).take(len);
            points.in_memory(batch, run, |own| {
                points.rows.stretches().iter().try_for_each(|stretch| {
                    let is_here = |rank| stretch.contains(&points.distinct.first_row(rank as usize));
                    let scratch = || [points.rows.scratch(), points.rows.scratch()];
                    let lines = keys.par_chunks_mut(len).enumerate().with_min_len(64);
                    lines.try_for_each_init(scratch, |[for_own, for_other], (vertex, keys)| {
                        vectorized!(simd => {
                            let mut ahead = listed(vertex).skip(2).chain(listed((vertex + 1) % batch.len())).map(rank);
                            let row = own.row(batch[vertex], for_own);
                            for (key, other) in keys.iter_mut().zip(listed(vertex).map(rank)) {
                                ahead.next().inspect(|&other| points.prefetch(other));
 if is_here(other) {
                                    *key = pair_key::<_, Squares>(simd, row, points.row(other, for_other));
                                }
                            }
                        });
                        run.check()
                    })
                })
            })?;
            keys.par_chunks(len).enumerate().for_each_init(Vec::new, |found, (vertex, keys)| {
                found.clear();
                found.extend(listed(vertex).zip(keys).map(|(vertex, &key)| Neighbor {
                    key,
                    rank: rank(vertex),
                    vertex,
                }));
                keep_nearest(found, k);
                sink(first + vertex, found);
            });
            run.advance(batch.len());
        }
        Ok(())
    }
}

fn list_len(k: usize) -> usize {
    sample::measured(k).max(SHORTEST_LIST)
}
