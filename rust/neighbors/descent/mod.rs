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
mod measure;
mod sample;
mod sketch;

use self::circles::Circles;
use self::join::{Circle, join_all};
use self::lists::Lists;
use self::sample::Sample;
use self::sketch::Sketch;
use super::neighbor::{Neighbor, Sink};
use super::tiles::Tiles;
use super::vertex_of_rank;
use crate::Result;
use crate::distance::Points;
use crate::runtime::Run;

/// Trees that seed the lists. Every other one is regrown from the one before.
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
            return measure::deliver((self.points, &self.ranks), &lists, k, sink, run)
                .map(|()| false);
        }
        let tiles = Tiles::build(self.points, run)?;
        run.phase("neighbors", self.ranks.len());
        let renumber = |vertex: usize, found: &[Neighbor]| {
            let found = found.iter().map(|&n| Neighbor { vertex: vertices[n.rank as usize], ..n });
            sink(vertices[tiles.ranks()[vertex] as usize] as usize, &found.collect::<Vec<_>>());
        };
        tiles.search_all(k, &renumber, run).map(|()| true)
    }

    /// Lists with enough recall, unless finding them would cost as much as an exact search.
    fn descend(&self, k: usize, vertices: &[u32], run: &Run) -> Result<Option<Lists>> {
        let n = self.ranks.len();
        let mut lists = Lists::new(n, list_len(k))?;
        let mut pairs = 0;
        let mut order: Vec<u32> = (0..n as u32).collect();
        for seed in 0..TREES {
            order = match seed {
                0 => order,
                _ if seed % 2 == 0 => forest::leaves(&self.sketch, seed, run)?,
                _ => forest::regrown(&self.sketch, &order, seed, run)?,
            };
            pairs += self.seed(&mut lists, &order, run)?;
        }
        let (mut circles, mut last_recall) = (Circles::new(n)?, 0.0);
        for round in TREES.. {
            run.phase("neighbors", n);
            circles.draw(&mut lists, run)?;
            pairs += join_all(&self.sketch, &mut lists, n, |vertex| circles.of(vertex), run)?;
            let listed =
                |rank: u32| lists.of(vertices[rank as usize]).map(|v| self.ranks[v as usize]);
            let recall = self.sample.least_recall(self.points, listed);
            if recall >= sample::RECALL && lists.all_hold(k) {
                return Ok(Some(lists));
            }
            if pairs / n * COST_OF_A_PAIR > (n / 2).max(3 * Self::cost(k)) {
                break;
            }
            // A round that closes under a fifth of the gap shows that these lists are stuck.
            if recall - last_recall < (sample::RECALL - last_recall).max(0.005) / 5.0 {
                lists = lists.longer()?;
                pairs += self.seed(&mut lists, &forest::leaves(&self.sketch, round, run)?, run)?;
            }
            last_recall = recall;
        }
        Ok(None)
    }

    /// Introduces the points in each leaf of one tree to each other, and counts the pairs.
    fn seed(&self, lists: &mut Lists, order: &[u32], run: &Run) -> Result<usize> {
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
}

fn list_len(k: usize) -> usize {
    sample::measured(k).max(SHORTEST_LIST)
}
