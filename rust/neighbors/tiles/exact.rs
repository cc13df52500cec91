//! Decides which blocks must meet for a search to be exact.

use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::panel::{Pairing, Panel};
use super::{Goal, Tiles};
use crate::Result;
use crate::distance::Points;
use crate::runtime::Run;

/// Covers the rounding of the `f64` distances that a skip rests on.
const MARGIN: f64 = 1.0 + 1e-9;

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
    pub(super) fn search_own_blocks(
        &self,
        blocks: &Blocks,
        goal: &dyn Goal,
        run: &Run,
    ) -> Result<()> {
        blocks.list.par_iter().try_for_each(|block| {
            Panel::new(self.points, self.points, blocks.members_of(block), block, goal)
                .screen_own_block();
            run.check()
        })
    }

    /// A pair of seekers is screened once, by the block whose turn comes first.
    pub(super) fn search_other_blocks(
        &self,
        seekers: &Blocks,
        goal: &dyn Goal,
        run: &Run,
    ) -> Result<()> {
        let turn_of_rank = seekers.block_of_rank(self.points.len());
        let summaries = self.blocks.list.par_iter().map(|block| {
            let turns =
                self.blocks.members_of(block).iter().map(|&rank| turn_of_rank[rank as usize]);
            (turns.max().unwrap_or(0), self.blocks.reach(block, |rank| goal.bound(rank)))
        });
        let (last_turns, reaches): (Vec<u32>, Vec<f64>) = summaries.unzip();

        in_shares(seekers, run, |block, turn, share| {
            let mut panel =
                Panel::new(self.points, self.points, seekers.members_of(block), block, goal);
            let mut candidates = Vec::new();
            let wanted = |index| share(index) && last_turns[index] > turn;
            for (gap, index) in self.blocks_by_distance(block, wanted) {
                let other = &self.blocks.list[index];
                let within = (panel.reach() + other.radius).max(reaches[index] + block.radius);
                if gap <= within * MARGIN {
                    let members = self.blocks.members_of(other).iter();
                    candidates.clear();
                    candidates.extend(members.filter(|&&rank| turn_of_rank[rank as usize] > turn));
                    panel.screen(&candidates, Pairing::Mutual);
                    run.check()?;
                }
            }
            Ok(())
        })
    }

    /// About how many pairs per point an exact search would still screen, from a few blocks.
    pub(super) fn pairs_left_per_point(&self, goal: &dyn Goal) -> usize {
        let blocks = &self.blocks.list;
        let sampled = blocks.iter().step_by(blocks.len().div_ceil(32));
        let in_reach = sampled.clone().flat_map(|block| {
            let reach = self.blocks.reach(block, |rank| goal.bound(rank));
            blocks
                .iter()
                .filter(move |other| block.distance_to(&other.center) <= reach + other.radius)
        });
        in_reach.map(|other| other.span.len()).sum::<usize>() / sampled.len() / 2
    }

    /// Offers each of `queries`, which are other rows than these, every point that it may want.
    pub(super) fn search_from(
        &self,
        queries: Points,
        blocks: &Blocks,
        goal: &dyn Goal,
        run: &Run,
    ) -> Result<()> {
        in_shares(blocks, run, |block, _, share| {
            let mut panel = Panel::new(queries, self.points, blocks.members_of(block), block, goal);
            for (gap, index) in self.blocks_by_distance(block, share) {
                let other = &self.blocks.list[index];
                if gap <= (panel.reach() + other.radius) * MARGIN {
                    panel.screen(self.blocks.members_of(other), Pairing::Foreign);
                    run.check()?;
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

/// Calls `search` with each block, its number, and a test for the blocks to search against.
///
/// Blocks are handed out in order, because the first may have the most to do. If there are too
/// few for the threads, each is handed out several times with a share of the others.
fn in_shares<'a>(
    blocks: &'a Blocks,
    run: &Run,
    search: impl Fn(&'a Block, u32, &dyn Fn(usize) -> bool) -> Result<()> + Sync,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let shares = if blocks.list.len() < 4 * threads { threads } else { 1 };
    (0..blocks.list.len() * shares).par_bridge().try_for_each(|task| {
        let (turn, share) = (task / shares, task % shares);
        search(&blocks.list[turn], turn as u32, &|index| index % shares == share)?;
        run.advance(blocks.list[turn].span.len() / shares);
        Ok(())
    })
}
