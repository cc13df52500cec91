//! Neighbour lists of points that are searched again after some of them merge.
//!
//! In many columns a round of merging may change one point in a hundred. Tiles then keep their
//! lists, and search only for the points that moved. A k-d tree is cheap enough to build anew.

use super::index::Index;
use super::neighbor::Sink;
use super::tiles::Kept;
use super::{NeighborLists, Search};
use crate::Result;
use crate::distance::Points;
use crate::runtime::Run;

/// What has become of a point since the last search.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Unchanged,
    Moved,
    Gone,
}

/// What is worth keeping from one search to the next.
#[derive(Default)]
pub struct Tracker {
    kept: Option<Kept>,
}

impl Tracker {
    /// Notes the fate of each point of the last search.
    pub fn note(&mut self, fates: impl Iterator<Item = Fate>) {
        if let Some(kept) = &mut self.kept {
            kept.fates = fates.collect();
        }
    }

    /// An index, and for each vertex its nearest others: up to `k`, with keys for distances.
    ///
    /// After the first call, `points` must be those that are not gone, in the same order.
    pub fn search<'a>(
        &'a mut self,
        points: Points<'a>,
        k: usize,
        run: &Run,
    ) -> Result<(Index<'a>, NeighborLists)> {
        run.phase("indexing", 1);
        let kept = match self.kept.take() {
            Some(kept) => kept.follow(points, run)?,
            None => match Index::over_points(points, k, Search::Exact, run)? {
                Index::Tiles(tiles) => Kept::new(tiles, k)?,
                index => {
                    let search = |sink: Sink| index.search_all(k, sink, run);
                    let lists = NeighborLists::collect(index.ranks(), k, |key| key, search)?;
                    return Ok((index, lists));
                }
            },
        };
        let (tiles, lists) = self.kept.insert(kept).search(points, run)?;
        Ok((Index::Tiles(tiles), lists))
    }
}
