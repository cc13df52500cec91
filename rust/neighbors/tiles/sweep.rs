//! Hands blocks of queries to the threads, in an order that also suits a file larger than memory.
//!
//! Searches read rows at random, which a disk cannot keep up with. So for such a file, a batch of
//! blocks is copied to memory, and meets its candidates one stretch of the file at a time. No
//! result depends on the order in which pairs meet, so the answer is the same either way.

use std::ops::Range;

use rayon::prelude::*;

use super::Goal;
use super::blocks::{Block, Blocks};
use super::panel::{Pairing, Panel};
use crate::Result;
use crate::distance::Points;
use crate::points::Rank;
use crate::runtime::Run;

/// One block's meeting with some of the candidates.
pub struct Task<'a> {
    pub block: &'a Block,
    /// The block's number.
    pub turn: usize,
    panel: Panel<'a>,
    /// This task's place among those that share the block, and their number.
    share: (usize, usize),
    points: Points<'a>,
    stretch: &'a Range<usize>,
    candidates: Vec<u32>,
    run: &'a Run,
}

impl Task<'_> {
    /// Whether the lot of candidates with this number falls to this task.
    pub fn has(&self, lot: usize) -> bool {
        lot % self.share.1 == self.share.0
    }

    /// See [`Panel::reach`].
    pub fn reach(&self) -> f64 {
        self.panel.reach()
    }

    /// Screens those of the `ranks` that are `wanted` and lie in this task's stretch of the rows.
    /// `home` is a block that holds them all.
    pub fn screen(
        &mut self,
        ranks: &[u32],
        home: Option<&Block>,
        wanted: impl Fn(u32) -> bool,
        pairing: Pairing,
    ) -> Result<()> {
        let is_whole = self.stretch.len() == self.points.rows.len();
        let is_here = |rank: u32| {
            is_whole || self.stretch.contains(&self.points.distinct.first_row(Rank(rank)))
        };
        self.candidates.clear();
        self.candidates.extend(ranks.iter().filter(|&&rank| wanted(rank) && is_here(rank)));
        if let Some(home) = home {
            self.panel.prune(&mut self.candidates, home, pairing);
            self.panel.screen_from(home, &self.candidates, pairing);
        } else {
            self.panel.screen(&self.candidates, pairing);
        }
        self.run.check()
    }
}

/// Calls `search` with tasks that together let every block of `queries` meet all of `points`.
pub fn sweep(
    (queries, blocks): (Points, &Blocks),
    points: Points,
    goal: &dyn Goal,
    run: &Run,
    search: impl Fn(&mut Task) -> Result<()> + Sync,
) -> Result<()> {
    let stretches = points.rows.stretches();
    in_batches(queries, blocks, run, |queries, turns| {
        // With too few blocks for the threads, each is handed out several times.
        let threads = rayon::current_num_threads();
        let shares = if turns.len() < 4 * threads { threads } else { 1 };
        stretches.iter().try_for_each(|stretch| {
            // Blocks go out in order, because the first may have the most to do.
            (turns.start * shares..turns.end * shares).par_bridge().try_for_each(|task| {
                let (turn, share) = (task / shares, (task % shares, shares));
                let block = &blocks.list[turn];
                let panel = Panel::new(queries, points, blocks.members_of(block), block, goal);
                let candidates = Vec::new();
                search(&mut Task { block, turn, panel, share, points, stretch, candidates, run })?;
                run.advance(block.span.len() / (shares * stretches.len()));
                Ok(())
            })
        })
    })
}

/// Calls `work` with ranges of blocks, and with points that have at least their rows in memory.
pub fn in_batches(
    points: Points,
    blocks: &Blocks,
    run: &Run,
    work: impl Fn(Points, Range<usize>) -> Result<()>,
) -> Result<()> {
    let mut first = 0;
    while let Some(block) = blocks.list.get(first) {
        let (start, most) = (block.span.start, points.rows.at_once());
        let end =
            blocks.list.partition_point(|block| block.span.end <= start + most).max(first + 1);
        let members = &blocks.members[start..blocks.list[end - 1].span.end];
        points.in_memory(members, run, |points| work(points, first..end))?;
        first = end;
    }
    Ok(())
}
