//! Blocks and lists that are patched, not rebuilt, when a few points move or vanish.

use std::borrow::Cow;

use super::blocks::{Blocks, Shape};
use super::shortlists::Shortlists;
use super::{Goal, Tiles};
use crate::Result;
use crate::distance::Points;
use crate::neighbors::neighbor::Sink;
use crate::neighbors::{Fate, NeighborLists};
use crate::runtime::Run;

pub struct Kept {
    blocks: Blocks,
    /// How many points there were when the blocks were built.
    built_for: usize,
    lists: Shortlists,
    /// Of each point of the last search.
    pub fates: Vec<Fate>,
}

impl Kept {
    pub fn new(tiles: Tiles, k: usize) -> Result<Self> {
        let points = tiles.points;
        Ok(Self {
            blocks: tiles.blocks.into_owned(),
            built_for: points.len(),
            lists: Shortlists::new(points.len(), k)?,
            fates: vec![Fate::Unchanged; points.len()],
        })
    }

    /// Drops whatever rests on a point that has moved or is not among `points` any more.
    pub fn follow(mut self, points: Points, run: &Run) -> Result<Self> {
        let mut ranks = 0..;
        let new_rank = |&fate: &Fate| (fate != Fate::Gone).then(|| ranks.next()).flatten();
        let new_ranks: Vec<Option<u32>> = self.fates.iter().map(new_rank).collect();
        let has_moved = |old: u32| self.fates[old as usize] == Fate::Moved;
        let unmoved: Vec<_> =
            new_ranks.iter().zip(0..).map(|(rank, old)| rank.filter(|_| !has_moved(old))).collect();
        self.lists = self.lists.renumbered(&unmoved, points.len())?;
        if 2 * points.len() < self.built_for {
            (self.blocks, self.built_for) =
                (Blocks::of_all(points, Shape::exact(points), run)?, points.len());
        } else {
            self.blocks.renumber(points, &new_ranks, has_moved);
        }
        Ok(Self { fates: vec![Fate::Unchanged; points.len()], ..self })
    }

    /// Brings the lists up to date, and returns them with their index.
    pub fn search<'a>(
        &'a self,
        points: Points<'a>,
        run: &Run,
    ) -> Result<(Tiles<'a>, NeighborLists)> {
        let tiles = Tiles::new(points, Cow::Borrowed(&self.blocks));
        run.phase("neighbors", points.len());
        let search_open_lists = || {
            let is_open = |&rank: &u32| self.lists.bound(rank) == f64::INFINITY;
            let seekers: Vec<u32> = tiles.ranks().iter().copied().filter(is_open).collect();
            tiles.search_among(&*tiles.blocks_of(seekers, run)?, &self.lists, run)
        };
        // A hub that moves usually returns to the lists that it left, so hubs go first.
        search_open_lists()?;
        let emptied = (0..points.len() as u32).filter(|&rank| self.lists.of(rank).len() == 0);
        emptied.for_each(|rank| self.lists.reopen(rank));
        search_open_lists()?;
        let deliver = |sink: Sink| {
            tiles.deliver_by_vertex(&self.lists, sink);
            Ok(true)
        };
        let lists = NeighborLists::collect(tiles.ranks(), self.lists.k(), |key| key, deliver)?;
        Ok((tiles, lists))
    }
}
