//! One search result, and the order that makes every search repeatable.

use bytemuck::Zeroable;

/// An object found by a search.
#[derive(Debug, Clone, Copy, PartialEq, Zeroable)]
pub struct Neighbor {
    /// Orders as the distance does. Never negative or NaN.
    pub key: f64,
    pub rank: u32,
    /// Its place in the index's own order.
    pub vertex: u32,
}

impl Neighbor {
    /// Fills the places for which nothing was found. It follows every real neighbour.
    pub const NONE: Self = Self { key: f64::INFINITY, rank: u32::MAX, vertex: u32::MAX };

    /// A neighbour among objects that are kept in the order of their ranks.
    #[inline]
    pub fn ranked(key: f64, rank: u32) -> Self {
        Self { key, rank, vertex: rank }
    }

    /// No neighbour, and none nearer than `floor`.
    pub fn none_within(floor: f64) -> Self {
        Self { key: floor, ..Self::NONE }
    }

    pub fn is_none(&self) -> bool {
        self.rank == u32::MAX
    }

    /// Nearer first, and the lower rank on a tie.
    #[inline(always)]
    pub fn order(&self) -> (u64, u32) {
        (self.key.to_bits(), self.rank)
    }
}

/// Takes a query's number and its neighbours, nearest first. Called once per query, on any thread.
pub type Sink<'a> = &'a (dyn Fn(usize, &[Neighbor]) + Sync);

/// Keeps the `k` nearest of `candidates`, in order.
pub fn keep_nearest(candidates: &mut Vec<Neighbor>, k: usize) {
    if k < candidates.len() {
        candidates.select_nth_unstable_by_key(k, Neighbor::order);
        candidates.truncate(k);
    }
    candidates.sort_unstable_by_key(Neighbor::order);
}

/// Each rank's vertex, from each vertex's rank.
pub fn vertex_of_rank(ranks: &[u32]) -> Vec<u32> {
    let mut vertices = vec![0; ranks.len()];
    (0..).zip(ranks).for_each(|(vertex, &rank)| vertices[rank as usize] = vertex);
    vertices
}
