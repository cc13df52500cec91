//! The best neighbours found so far, open to every thread.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::Goal;
use crate::Result;
use crate::neighbors::Neighbor;
use crate::runtime::memory;

/// This many lists share a lock and an allocation.
const SHARD: usize = 16;

/// A sorted list of `k` places for each point. What ends up in it doesn't depend on the order of offers.
pub struct Shortlists {
    k: usize,
    /// The bits of each list's last key, so that most offers are refused without a lock.
    bounds: Vec<AtomicU64>,
    shards: Vec<Mutex<Box<[Neighbor]>>>,
}

impl Shortlists {
    pub fn new(len: usize, k: usize) -> Result<Self> {
        // Many small allocations would abort where this one reports that memory is short.
        drop(memory::zeros::<Neighbor>(len, k)?);
        let shard = |_| Mutex::new(vec![Neighbor::NONE; SHARD * k].into());
        Ok(Self {
            k,
            bounds: (0..len).map(|_| AtomicU64::new(f64::INFINITY.to_bits())).collect(),
            shards: (0..len.div_ceil(SHARD)).map(shard).collect(),
        })
    }

    /// Lists of which only those of `owners` want anything.
    pub fn only_for(owners: &[u32], len: usize, k: usize) -> Result<Self> {
        let lists = Self::new(len, k)?;
        (0..len as u32).for_each(|point| lists.set_bound(point, f64::NEG_INFINITY));
        owners.iter().for_each(|&point| lists.set_bound(point, f64::INFINITY));
        Ok(lists)
    }

    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    pub fn k(&self) -> usize {
        self.k
    }

    /// Calls `reader` with what one point has found, nearest first.
    pub fn read<T>(&self, point: u32, reader: impl FnOnce(&[Neighbor]) -> T) -> T {
        let shard = self.lock(point);
        let list = &shard[point as usize % SHARD * self.k..][..self.k];
        reader(&list[..list.partition_point(|neighbor| !neighbor.is_none())])
    }

    /// The lists for `len` points, of which those that have `new_ranks` are unchanged.
    ///
    /// A list that lost entries still holds every unchanged point within its bound, so it keeps
    /// the bound. It starts afresh if fewer than `shortest` entries are left.
    pub fn renumbered(
        &self,
        new_ranks: &[Option<u32>],
        len: usize,
        shortest: usize,
    ) -> Result<Self> {
        let lists = Self::new(len, self.k)?;
        let owners = new_ranks.par_iter().enumerate().with_min_len(512);
        owners.for_each_init(Vec::new, |kept, (old, &new)| {
            let Some(new) = new else { return };
            // A full list may have turned away a point that ties with its last.
            let bound = self.bound(old as u32);
            let renumber =
                |n: &Neighbor| Some(Neighbor::ranked(n.key, new_ranks[n.rank as usize]?));
            kept.clear();
            let was_full = self.read(old as u32, |list| {
                kept.extend(list.iter().filter_map(renumber));
                list.len() == self.k
            });
            let bound = if was_full && kept.len() < self.k { bound.next_down() } else { bound };
            kept.retain(|neighbor| neighbor.key <= bound);
            if kept.len() >= shortest {
                lists.lock(new)[new as usize % SHARD * self.k..][..kept.len()]
                    .copy_from_slice(kept);
                lists.set_bound(new, bound);
            }
        });
        Ok(lists)
    }

    fn set_bound(&self, point: u32, key: f64) {
        self.bounds[point as usize].store(key.to_bits(), Relaxed);
    }

    fn lock(&self, point: u32) -> MutexGuard<'_, Box<[Neighbor]>> {
        self.shards[point as usize / SHARD].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Goal for Shortlists {
    #[inline(always)]
    fn bound(&self, point: u32) -> f64 {
        f64::from_bits(self.bounds[point as usize].load(Relaxed))
    }

    fn offer(&self, point: u32, other: u32, key: f64) {
        let mut shard = self.lock(point);
        let list = &mut shard[point as usize % SHARD * self.k..][..self.k];
        let offered = Neighbor::ranked(key, other);
        let place = list.partition_point(|held| held.order() < offered.order());
        if key <= self.bound(point) && list.get(place).is_some_and(|held| held.rank != other) {
            list.copy_within(place..self.k - 1, place + 1);
            list[place] = offered;
            self.set_bound(point, self.bound(point).min(list[self.k - 1].key));
        }
    }
}
