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
    ///
    /// A pair of seekers is screened once, by the block that comes first.
    pub(super) fn search_among(&self, seekers: &Blocks, goal: &dyn Goal, run: &Run) -> Result<()> {
        let panel =
            |block| Panel::new(self.points, self.points, seekers.members_of(block), block, goal);
        // A point's own block gives it a bound, without which nothing could be skipped.
        seekers.list.par_iter().try_for_each(|block| {
            panel(block).screen_own_block();
            run.check()
        })?;

        let mut turn_of_rank = vec![u32::MAX; self.points.len()];
        for (turn, block) in seekers.list.iter().enumerate() {
            seekers
                .members_of(block)
                .iter()
                .for_each(|&rank| turn_of_rank[rank as usize] = turn as u32);
        }
        let summaries = self.blocks.list.par_iter().map(|block| {
            let turns =
                self.blocks.members_of(block).iter().map(|&rank| turn_of_rank[rank as usize]);
            (turns.max().unwrap_or(0), self.blocks.reach(block, |rank| goal.bound(rank)))
        });
        let (last_turns, reaches): (Vec<u32>, Vec<f64>) = summaries.unzip();

        // Blocks are handed out in order, because the first have the most to do.
        seekers.list.iter().zip(0u32..).par_bridge().try_for_each(|(block, turn)| {
            let (mut panel, mut candidates) = (panel(block), Vec::new());
            for (gap, index) in self.blocks_by_distance(block, |index| last_turns[index] > turn) {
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
            run.advance(block.span.len());
            Ok(())
        })
    }

    /// Offers each of `queries`, which are other rows than these, every point that it may want.
    pub(super) fn search_from(
        &self,
        queries: Points,
        blocks: &Blocks,
        goal: &dyn Goal,
        run: &Run,
    ) -> Result<()> {
        blocks.list.par_iter().with_max_len(1).try_for_each(|block| {
            let mut panel = Panel::new(queries, self.points, blocks.members_of(block), block, goal);
            for (gap, index) in self.blocks_by_distance(block, |_| true) {
                let other = &self.blocks.list[index];
                if gap <= (panel.reach() + other.radius) * MARGIN {
                    panel.screen(self.blocks.members_of(other), Pairing::Foreign);
                    run.check()?;
                }
            }
            run.advance(block.span.len());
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
