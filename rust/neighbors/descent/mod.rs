//! Approximate search by NN-descent (Dong, Charikar and Li, 2011): a neighbour's neighbour is
//! likely to be a neighbour.
//!
//! Random-projection trees seed the lists. Then each round introduces every point's neighbours to
//! each other, until a sample that was searched exactly shows enough recall. All this reads only
//! a small integer sketch of the rows, which is the same on every instruction set, and a list is
//! the best of what it was offered in any order. The rows themselves give the final distances.
//!
//! The sample vouches only for the mean. So every list is then judged on its own, and those in
//! doubt get a wider search of the graph, or an exact one.

mod budget;
mod circles;
mod doubts;
mod explore;
mod forest;
mod join;
mod lists;
mod marks;
mod measure;
mod navigator;
mod sample;
mod sketch;

use std::mem::take;

use rayon::prelude::*;

use self::budget::Budget;
use self::circles::{Circles, Links};
use self::doubts::RecallJudge;
#[cfg(feature = "python")]
pub use self::doubts::STRATUM_RECALL;
use self::join::{Circle, join_all};
use self::lists::Lists;
pub use self::navigator::Navigator;
pub use self::sample::{RECALL, RecallSample, least_mean};
use self::sketch::Sketch;
use super::cost::Cost;
use super::neighbor::{Neighbor, Sink};
use super::tiles;
use super::vertex_of_rank;
use crate::Result;
use crate::distance::Points;
use crate::points::Distinct;
use crate::runtime::Run;
use crate::runtime::tasks::{gather, select_below};

/// Trees that seed the lists. Every other one is regrown from the one before.
const TREES: u64 = 16;

/// Half of them will do if they give this recall. A round then gains more than the rest would.
const SEEDED: f64 = 0.7;

/// Lists that are stuck grow at most this often. Each time takes more memory, which no budget counts.
const MOST_STALLS: usize = 3;

/// About how many pairs a search joins for each point.
pub fn usual_pairs(k: usize) -> usize {
    TREES as usize * forest::LEAF / 2 + 24 * sample::measured(k)
}

/// Points ready for approximate search, with their vertices in the order of the first tree.
pub struct Descent<'a> {
    points: Points<'a>,
    sample: RecallSample,
    sketch: Sketch,
    pub ranks: Vec<u32>,
    /// The rows by vertex. Neighbours' vertices are close together, and their ranks are not.
    by_vertex: Distinct,
    /// The cost for each point at which exact search takes over.
    limit: usize,
}

impl<'a> Descent<'a> {
    pub fn build(
        points: Points<'a>,
        sample: RecallSample,
        limit: usize,
        run: &Run,
    ) -> Result<Self> {
        let by_rank = Sketch::new(points, &sample, run)?;
        let ranks = forest::leaves(&by_rank, 0, run)?;
        let (sketch, by_vertex) = (by_rank.reordered(&ranks)?, points.distinct.only(&ranks));
        Ok(Self { points, sample, sketch, ranks, by_vertex, limit })
    }

    /// See [`Index::search_all`](super::Index::search_all). Data with no structure gets exact search.
    pub fn search_all(&self, k: usize, sink: Sink, run: &Run) -> Result<bool> {
        let vertices = vertex_of_rank(&self.ranks);
        let renumber = |rank: usize, found: &[Neighbor]| {
            let found = found.iter().map(|&n| Neighbor { vertex: vertices[n.rank as usize], ..n });
            sink(vertices[rank] as usize, &found.collect::<Vec<_>>());
        };
        let n = vertices.len();
        if let Some(mut lists) = self.descend(k, &vertices, run)? {
            let is_doubted = self.review(&mut lists, k, run)?;
            let trusted = select_below(n, |vertex| !is_doubted[vertex as usize]);
            // A search of all the rows screens each pair once, so it costs as much as one of half.
            if 2 * trusted.len() > n {
                measure::deliver((self.vertices(), &self.ranks), (&lists, &trusted), k, sink, run)?;
                drop(lists);
                let doubted = select_below(n, |vertex| is_doubted[vertex as usize]);
                tiles::search_some(self.points, &gather(&self.ranks, &doubted), k, &renumber, run)?;
                return Ok(false);
            }
        }
        let tiles = tiles::Tiles::build(self.points, run)?;
        run.phase("neighbors", n);
        let by_rank =
            |vertex: usize, found: &[Neighbor]| renumber(tiles.ranks()[vertex] as usize, found);
        tiles.search_all(k, &by_rank, run).map(|()| true)
    }

    /// The points, numbered by vertex.
    fn vertices(&self) -> Points<'_> {
        Points { distinct: &self.by_vertex, ..self.points }
    }

    fn judge<'s>(&'s self, lists: &'s Lists, k: usize) -> RecallJudge<'s> {
        RecallJudge { points: self.vertices(), sketch: &self.sketch, lists, k }
    }

    /// Mends the lists that the graph can mend, and says of each vertex whether it needs exact search.
    fn review(&self, lists: &mut Lists, k: usize, run: &Run) -> Result<Vec<bool>> {
        let all = (0..self.ranks.len() as u32).into_par_iter();
        let judge = self.judge(lists, k);
        let is_blurred: Vec<bool> = all.clone().map(|vertex| judge.is_blurred(vertex)).collect();
        let is_doubted =
            |vertex| is_blurred[vertex as usize] || judge.borders_a_blur(vertex, &is_blurred);
        let mut is_doubted: Vec<bool> = all.map(is_doubted).collect();
        let links = Links::new(lists, run)?;
        let loose = judge.loose(&links, &is_doubted, run)?;
        for vertex in explore::mend(&self.sketch, (lists, &links), &loose, k, run)? {
            is_doubted[vertex as usize] = true;
        }
        // A mended list may have moved into a group that the sketch can't resolve.
        let judge = self.judge(lists, k);
        loose.iter().for_each(|&vertex| is_doubted[vertex as usize] |= judge.is_blurred(vertex));
        for audit in [RecallJudge::lost_strangers, RecallJudge::too_flat] {
            for vertex in audit(&judge, &is_doubted, run)? {
                is_doubted[vertex as usize] = true;
            }
        }
        Ok(is_doubted)
    }

    /// Lists with enough recall, unless finding them would cost more than an exact search.
    fn descend(&self, k: usize, vertices: &[u32], run: &Run) -> Result<Option<Lists>> {
        let n = self.ranks.len();
        let mut lists = Lists::new(n, sample::measured(k))?;
        let mut budget = Budget::new(Cost { columns: self.points.columns(), k }, self.limit);
        let mut pairs = 0;
        let mut order: Vec<u32> = (0..n as u32).collect();
        for seed in 0..TREES {
            order = match seed {
                0 => order,
                _ if seed % 2 == 0 => forest::leaves(&self.sketch, seed, run)?,
                _ => forest::regrown(&self.sketch, &order, seed, run)?,
            };
            pairs += self.seed(&mut lists, &order, run)?;
            if [TREES / 4, TREES / 2, TREES].contains(&(seed + 1)) {
                let recall = self.least_recall(&lists, k, vertices);
                if !budget.allows_more(take(&mut pairs) / n, recall) {
                    return Ok(None);
                }
                if recall >= SEEDED && seed >= TREES / 4 {
                    break;
                }
            }
        }
        let (mut circles, mut stalls) = (Circles::new(n)?, 0);
        for round in TREES.. {
            run.phase("neighbors", n);
            circles.draw(&mut lists, run)?;
            pairs += join_all(&self.sketch, &mut lists, n, |vertex| circles.of(vertex), run)?;
            let (last_recall, recall) = (budget.recall, self.least_recall(&lists, k, vertices));
            if recall >= RECALL && lists.all_hold(k) {
                return Ok(Some(lists));
            }
            if !budget.allows_more(take(&mut pairs) / n, recall) {
                break;
            }
            // A round that closes under a fifth of the gap shows that these lists are stuck.
            if recall - last_recall < (RECALL - last_recall).max(0.005) / 5.0 {
                if stalls == MOST_STALLS {
                    break;
                }
                stalls += 1;
                lists = lists.longer()?;
                pairs += self.seed(&mut lists, &forest::leaves(&self.sketch, round, run)?, run)?;
            }
        }
        Ok(None)
    }

    /// The recall that the sample vouches for, given that blurred lists will be searched exactly.
    fn least_recall(&self, lists: &Lists, k: usize, vertices: &[u32]) -> f64 {
        let listed = |rank: u32| lists.of(vertices[rank as usize]).map(|v| self.ranks[v as usize]);
        let mut recalls = self.sample.recalls(self.points, listed);
        for (recall, &(rank, _)) in recalls.iter_mut().zip(&self.sample.truth) {
            if self.judge(lists, k).is_blurred(vertices[rank as usize]) {
                *recall = 1.0;
            }
        }
        least_mean(&recalls)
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
