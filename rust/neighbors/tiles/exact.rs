//! Decides which blocks must meet for a search to be exact.

use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::panel::{Pairing, Panel};
use super::shortlists::Shortlists;
use super::sweep::{in_batches, sweep};
use super::{Goal, MARGIN, Tiles};
use crate::Result;
use crate::distance::Points;
use crate::runtime::Run;

impl Tiles<'_> {
    /// Pairs each point in `seekers` with every other that either of the two may want.
    pub(super) fn search_among(&self, seekers: &Blocks, goal: &dyn Goal, run: &Run) -> Result<()> {
        if seekers.list.is_empty() {
            return Ok(());
        }
        self.search_own_blocks(seekers, goal, run)?;
        self.search_other_blocks(seekers, goal, run)
    }

    /// A point's own block gives it a bound, without which nothing could be skipped.
    fn search_own_blocks(&self, blocks: &Blocks, goal: &dyn Goal, run: &Run) -> Result<()> {
        in_batches(self.points, blocks, run, |points, turns| {
            // With too few blocks for the threads, each is cut into several panels.
            let shares = rayon::current_num_threads().div_ceil(turns.len());
            blocks.list[turns].par_iter().try_for_each(|block| {
                let members = blocks.members_of(block);
                block.slices(shares).par_iter().try_for_each(|slice| {
                    Panel::new(points, points, blocks.members_of(slice), slice, goal)
                        .screen_own_block(members);
                    run.check()
                })
            })
        })
    }

    /// A pair of seekers is screened once, by the block whose turn comes first.
    fn search_other_blocks(&self, seekers: &Blocks, goal: &dyn Goal, run: &Run) -> Result<()> {
        let turn_of_rank = seekers.block_of_rank(self.points.len());
        let summaries = self.blocks.list.par_iter().map(|block| {
            let turns =
                self.blocks.members_of(block).iter().map(|&rank| turn_of_rank[rank as usize]);
            (turns.max().unwrap_or(0), self.blocks.reach(block, |rank| goal.bound(rank)))
        });
        let (last_turns, reaches): (Vec<u32>, Vec<f64>) = summaries.unzip();

        sweep((self.points, seekers), self.points, goal, run, |task| {
            let turn = task.turn as u32;
            let wanted = |index| task.has(index) && last_turns[index] > turn;
            for (gap, index) in self.blocks_by_distance(task.block, wanted) {
                let other = &self.blocks.list[index];
                let within = (task.reach() + other.radius).max(reaches[index] + task.block.radius);
                if gap <= within * MARGIN {
                    let comes_later = |rank: u32| turn_of_rank[rank as usize] > turn;
                    let ranks = self.blocks.members_of(other);
                    task.screen(ranks, Some(other), comes_later, Pairing::Mutual)?;
                }
            }
            Ok(())
        })
    }

    /// About how many pairs per point a search for `k` neighbours screens, from a few blocks.
    pub fn pairs_per_point(&self, k: usize) -> Result<usize> {
        let (points, blocks) = (self.points, &self.blocks.list);
        let lists = Shortlists::new(points.len(), k)?;
        let sampled = blocks.par_iter().step_by(blocks.len().div_ceil(8));
        let count = sampled.len();
        let in_reach = sampled.map(|block| {
            let mut panel =
                Panel::new(points, points, self.blocks.members_of(block), block, &lists);
            panel.screen_own_block(self.blocks.members_of(block));
            let is_near =
                |other: &&Block| block.distance_to(&other.center) <= panel.reach() + other.radius;
            blocks.iter().filter(is_near).map(|other| other.span.len()).sum::<usize>()
        });
        Ok(in_reach.sum::<usize>() / count / 2)
    }

    /// Offers each of `queries`, which are other rows than these, every point that it may want.
    pub(super) fn search_from(
        &self,
        queries: Points,
        blocks: &Blocks,
        goal: &dyn Goal,
        run: &Run,
    ) -> Result<()> {
        sweep((queries, blocks), self.points, goal, run, |task| {
            for (gap, index) in self.blocks_by_distance(task.block, |index| task.has(index)) {
                let other = &self.blocks.list[index];
                if gap <= (task.reach() + other.radius) * MARGIN {
                    let ranks = self.blocks.members_of(other);
                    task.screen(ranks, Some(other), |_| true, Pairing::Foreign)?;
                }
            }
            Ok(())
        })
    }

    /// The `wanted` blocks with their centres' distances, nearest first so that bounds fall early.
    fn blocks_by_distance(
        &self,
        from: &Block,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<(f64, usize)> {
        let indices = (0..self.blocks.list.len()).filter(|&index| wanted(index));
        let mut blocks: Vec<_> = indices
            .map(|index| (from.distance_to(&self.blocks.list[index].center), index))
            .collect();
        blocks.sort_unstable_by_key(|&(gap, _)| gap.to_bits());
        blocks
    }
}
