//! Approximate search: NN-descent (Dong, Charikar and Li, 2011) over cells instead of points.
//!
//! NN-descent tries a point against its neighbours' neighbours, one scattered row at a time. Here
//! those only vote, and the point is screened against the whole of the cells that they live in,
//! which costs a small fraction as much per pair. Rounds go on until a sample, searched exactly,
//! shows enough recall. Votes are counted between rounds, so no thread's timing can change them.

use rayon::prelude::*;

use super::Tiles;
use super::blocks::{Blocks, Shape};
use super::panel::Pairing;
use super::recall::Sample;
use super::shortlists::Shortlists;
use super::sweep::sweep;
use crate::Result;
use crate::runtime::{Run, memory};

/// How many of a point's neighbours vote. Lists are kept at least this long.
pub const VOTERS: usize = 15;

/// The most points in a cell.
const CELL: usize = 256;

/// A neighbour's own cell counts this many times as much as a cell of one of its neighbours.
const DIRECT_VOTE: u16 = 4;

/// Cells that a point tries in a round, and in all. After that few votes are left, so the points
/// are divided into cells anew.
const PROBES_PER_ROUND: usize = 4;
const PROBES: usize = 32;

const NO_CELL: u32 = u32::MAX;

impl Tiles<'_> {
    /// Improves `lists`, which have seen their own blocks, until their first `k` places are good.
    ///
    /// Returns false if that takes more than `budget` screened pairs per point.
    pub(super) fn descend(
        &self,
        lists: &Shortlists,
        k: usize,
        budget: usize,
        run: &Run,
    ) -> Result<bool> {
        let n = self.points.len();
        let sample = Sample::search(self, k, run)?;
        let mut spent = 0;
        for seed in 1.. {
            let shape = Shape { max_len: CELL, loose_len: 0, seed };
            let cells = Blocks::of_all(self.points, shape, run)?;
            self.search_own_blocks(&cells, lists, run)?;
            let cell_of = cells.block_of_rank(n);
            let mut tried = vec![[NO_CELL; PROBES]; n];
            for round in 0..PROBES / PROBES_PER_ROUND {
                if sample.shows_enough_recall(lists) {
                    return Ok(true);
                }
                if spent > budget {
                    return Ok(false);
                }
                let fresh = round * PROBES_PER_ROUND..(round + 1) * PROBES_PER_ROUND;
                vote(lists, &cells, &cell_of, &mut tried, fresh.start, run)?;
                let mut visitors = vec![Vec::new(); cells.list.len()];
                for (&rank, tried) in cells.members.iter().zip(&tried) {
                    let chosen = tried[fresh.clone()].iter().filter(|&&cell| cell != NO_CELL);
                    chosen.for_each(|&cell| visitors[cell as usize].push(rank));
                }
                self.visit(&cells, &visitors, lists, run)?;
                spent += PROBES_PER_ROUND * n / cells.list.len();
            }
        }
        Ok(false)
    }

    /// Screens each cell against its visitors.
    fn visit(
        &self,
        cells: &Blocks,
        visitors: &[Vec<u32>],
        lists: &Shortlists,
        run: &Run,
    ) -> Result<()> {
        run.phase("neighbors", self.points.len());
        sweep((self.points, cells), self.points, lists, run, |task| {
            for (lot, visitors) in visitors[task.turn].chunks(1024).enumerate() {
                if task.has(lot) {
                    task.screen(visitors, |_| true, Pairing::Mutual)?;
                }
            }
            Ok(())
        })
    }
}

/// Adds to what each member has `tried`, from `start` on, the untried cells with the most votes.
fn vote(
    lists: &Shortlists,
    cells: &Blocks,
    cell_of: &[u32],
    tried: &mut [[u32; PROBES]],
    start: usize,
    run: &Run,
) -> Result<()> {
    // Each point's own cell, then its neighbours': one cache line.
    let ballots: Vec<[u32; VOTERS + 1]> = (0..cell_of.len())
        .into_par_iter()
        .map(|rank| {
            let mut ballot = [cell_of[rank]; VOTERS + 1];
            for (cell, neighbor) in ballot[1..].iter_mut().zip(lists.of(rank as u32)) {
                *cell = cell_of[neighbor.rank as usize];
            }
            ballot
        })
        .collect();

    let new_tally = || (vec![0u16; cells.list.len()], Vec::new());
    let members = tried.par_iter_mut().zip(&cells.members).with_min_len(1024);
    members.try_for_each_init(new_tally, |(votes, ranking), (tried, &rank)| {
        let voters = lists.of(rank).take(VOTERS).map(|neighbor| &ballots[neighbor.rank as usize]);
        voters.clone().for_each(|ballot| memory::prefetch(ballot));
        let (mut named, mut len) = ([0; VOTERS * (VOTERS + 1) + 1], 0);
        for ballot in voters {
            for (place, &cell) in ballot.iter().enumerate() {
                named[len] = cell;
                len += usize::from(votes[cell as usize] == 0);
                votes[cell as usize] += if place == 0 { DIRECT_VOTE } else { 1 };
            }
        }
        for &cell in tried[..start].iter().chain([&cell_of[rank as usize]]) {
            votes.get_mut(cell as usize).into_iter().for_each(|votes| *votes = 0);
        }
        ranking.clear();
        let counted =
            named[..len].iter().map(|&cell| (std::mem::take(&mut votes[cell as usize]), cell));
        ranking.extend(counted.map(|(votes, cell)| u64::from(votes) << 32 | u64::from(cell)));
        for choice in &mut tried[start..start + PROBES_PER_ROUND] {
            let best = ranking.iter().copied().max().filter(|best| best >> 32 > 0);
            *choice = best.map_or(NO_CELL, |best| best as u32);
            ranking.iter_mut().for_each(|entry| *entry *= u64::from(Some(*entry) != best));
        }
        run.check()
    })
}
