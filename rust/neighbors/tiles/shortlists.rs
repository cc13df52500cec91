//! The best neighbours found so far, open to every thread.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::Goal;
use crate::Result;
use crate::neighbors::Neighbor;
use crate::runtime::memory;

/// A sorted list of up to `k` neighbours for each point. The order of the offers doesn't matter.
pub struct Shortlists {
    k: usize,
    heads: Vec<Head>,
    /// `k` places for each point, with the keys as bits. Written only under the point's lock.
    keys: Vec<AtomicU64>,
    ranks: Vec<AtomicU32>,
}

struct Head {
    /// The bits of the largest key that can still enter, so that most offers need no lock.
    bound: AtomicU64,
    len: AtomicU32,
    lock: Mutex<()>,
}

impl Shortlists {
    pub fn new(len: usize, k: usize) -> Result<Self> {
        let head =
            |_| Head { bound: f64::INFINITY.to_bits().into(), len: 0.into(), lock: Mutex::new(()) };
        let (keys, ranks) = (memory::zeros(len, k)?, memory::zeros(len, k)?);
        Ok(Self { k, heads: (0..len).map(head).collect(), keys, ranks })
    }

    /// Lists of which only those of `owners` want anything.
    pub fn only_for(owners: &[u32], len: usize, k: usize) -> Result<Self> {
        let lists = Self::new(len, k)?;
        (0..len as u32).for_each(|point| lists.set_bound(point, f64::NEG_INFINITY));
        owners.iter().for_each(|&point| lists.set_bound(point, f64::INFINITY));
        Ok(lists)
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// What one point has found, nearest first. Not to be called while offers are being made.
    pub fn of(&self, point: u32) -> impl ExactSizeIterator<Item = Neighbor> + Clone {
        let len = self.heads[point as usize].len.load(Relaxed);
        let (keys, ranks) = self.places(point);
        keys.iter().zip(ranks).take(len as usize).map(|(key, rank)| {
            Neighbor::ranked(f64::from_bits(key.load(Relaxed)), rank.load(Relaxed))
        })
    }

    /// The lists for `len` points, of which those that have `new_ranks` are unchanged.
    ///
    /// A list that lost entries still holds every unchanged point within its bound, so it keeps
    /// the bound.
    pub fn renumbered(&self, new_ranks: &[Option<u32>], len: usize) -> Result<Self> {
        let lists = Self::new(len, self.k)?;
        new_ranks.par_iter().enumerate().with_min_len(512).for_each(|(old, &new)| {
            let Some(new) = new else { return };
            let listed = self.of(old as u32);
            let is_kept = |neighbor: Neighbor| new_ranks[neighbor.rank as usize].is_some();
            // A full list may have turned away a point that ties with its last. With a free place it
            // could take a later one, so it gives up that key.
            let has_free_place = listed.len() == self.k && !listed.clone().all(is_kept);
            let bound = self.bound(old as u32);
            let bound = if has_free_place { bound.next_down() } else { bound };
            // New ranks order as the old ones did, so the list stays sorted.
            let within = listed.take_while(|neighbor| neighbor.key <= bound);
            let kept = within.filter_map(|n| Some((n.key, new_ranks[n.rank as usize]?)));
            let (keys, ranks) = lists.places(new);
            let mut len = 0;
            for (key, rank) in kept {
                keys[len].store(key.to_bits(), Relaxed);
                ranks[len].store(rank, Relaxed);
                len += 1;
            }
            lists.heads[new as usize].len.store(len as u32, Relaxed);
            lists.set_bound(new, bound);
        });
        Ok(lists)
    }

    /// Opens a list to neighbours at any distance.
    pub fn reopen(&self, point: u32) {
        self.set_bound(point, f64::INFINITY);
    }

    fn set_bound(&self, point: u32, key: f64) {
        self.heads[point as usize].bound.store(key.to_bits(), Relaxed);
    }

    #[inline(always)]
    fn places(&self, point: u32) -> (&[AtomicU64], &[AtomicU32]) {
        let start = point as usize * self.k;
        (&self.keys[start..][..self.k], &self.ranks[start..][..self.k])
    }
}

impl Goal for Shortlists {
    fn k(&self) -> usize {
        self.k
    }

    #[inline(always)]
    fn bound(&self, point: u32) -> f64 {
        f64::from_bits(self.heads[point as usize].bound.load(Relaxed))
    }

    fn prefetch_bound(&self, point: u32) {
        memory::prefetch(&self.heads[point as usize..][..1]);
    }

    fn prefetch(&self, point: u32) {
        let (keys, ranks) = self.places(point);
        memory::prefetch(keys);
        memory::prefetch(ranks);
    }

    fn offer(&self, point: u32, other: u32, key: f64) {
        let head = &self.heads[point as usize];
        let _guard = head.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let (keys, ranks) = self.places(point);
        let entry = |place: usize| (keys[place].load(Relaxed), ranks[place].load(Relaxed));
        let (held, offered) = (head.len.load(Relaxed) as usize, (key.to_bits(), other));
        let mut place = keys[..held].iter().filter(|held| held.load(Relaxed) < offered.0).count();
        while place < held && entry(place) < offered {
            place += 1;
        }
        if key > self.bound(point) || place == self.k || (place < held && entry(place) == offered) {
            return;
        }
        let mut moving = offered;
        for place in place..self.k.min(held + 1) {
            let displaced = entry(place);
            keys[place].store(moving.0, Relaxed);
            ranks[place].store(moving.1, Relaxed);
            moving = displaced;
        }
        head.len.store(self.k.min(held + 1) as u32, Relaxed);
        if held + 1 >= self.k {
            self.set_bound(point, f64::from_bits(entry(self.k - 1).0));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_list_holds_no_point_without_the_lower_ranks_that_tie_with_it() -> Result<()> {
        let lists = Shortlists::new(5, 3)?;
        [(1, 1.0), (2, 2.0), (4, 9.0)]
            .into_iter()
            .for_each(|(rank, key)| lists.offer(0, rank, key));
        // Points 1 and 3 move, and 3 comes to tie with 4.
        let lists = lists.renumbered(&[Some(0), None, Some(2), None, Some(4)], 5)?;
        lists.offer(0, 3, 9.0);
        let ranks: Vec<u32> = lists.of(0).map(|neighbor| neighbor.rank).collect();
        assert!([2, 3, 4].starts_with(&ranks) && !ranks.is_empty(), "{ranks:?}");
        Ok(())
    }
}
