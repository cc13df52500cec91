//! Where a walk starts, and where it has yet to go.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::{DEPTH, Node, ROOT};
use crate::distance::kernel::Lanes;

/// A stack of nodes still to visit, with each query's key to their box.
pub struct Pending {
    keys: [Lanes; DEPTH],
    nodes: [u32; DEPTH],
    len: usize,
    /// For each query, a key that no point that it passed over is below.
    pub floors: Lanes,
    /// Only a search for outsiders can find nothing, and then wants the floors.
    keeps_floors: bool,
}

impl Pending {
    pub fn new(keeps_floors: bool) -> Self {
        Self {
            keys: [Lanes::default(); DEPTH],
            nodes: [ROOT; DEPTH],
            len: 0,
            floors: Lanes::default(),
            keeps_floors,
        }
    }

    /// Keeps the node only if some query wants it, without a branch to mispredict.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, node: u32, keys: f64x8<S>, bounds: f64x8<S>) {
        keys.store_array(&mut self.keys[self.len % DEPTH].0);
        self.nodes[self.len % DEPTH] = node;
        let is_wanted = keys.simd_le(bounds).any_true();
        self.len += usize::from(is_wanted);
        if self.keeps_floors {
            let unwanted = mask64x8::from_bitmask(keys.simd, 0xff * u64::from(!is_wanted));
            self.lower_floors(unwanted.select(keys, f64x8::splat(keys.simd, f64::INFINITY)));
        }
    }

    #[inline(always)]
    pub fn lower_floors<S: Simd>(&mut self, keys: f64x8<S>) {
        let floors = self.floors.load(keys.simd);
        keys.simd_lt(floors).select(keys, floors).store_array(&mut self.floors.0);
    }

    #[inline(always)]
    pub fn pop<S: Simd>(&mut self, simd: S) -> Option<(u32, f64x8<S>)> {
        self.len = self.len.checked_sub(1)?;
        Some((self.nodes[self.len % DEPTH], self.keys[self.len % DEPTH].load(simd)))
    }
}

/// The nodes from the root down to the last queries. The next ones share most of them.
pub struct Path {
    nodes: [u32; DEPTH],
    depth: usize,
}

impl Path {
    pub const TO_ROOT: Self = Self { nodes: [ROOT; DEPTH], depth: 0 };

    /// The children that were not taken, from the root down.
    #[inline(always)]
    pub fn siblings(&self) -> impl Iterator<Item = u32> {
        self.nodes[1..=self.depth].iter().map(|node| node ^ 1)
    }

    /// Goes to the lowest node that holds two vertices.
    #[inline(always)]
    pub(super) fn lead_to(&mut self, [lowest, highest]: [u32; 2], nodes: &[Node]) -> u32 {
        let node_at = |path: &Self| nodes[path.nodes[path.depth % DEPTH] as usize];
        while self.depth > 0 && (lowest < node_at(self).first || highest >= node_at(self).end) {
            self.depth -= 1;
        }
        while let node = node_at(self)
            && node.split != 0
            && (lowest < node.split) == (highest < node.split)
        {
            self.depth += 1;
            self.nodes[self.depth % DEPTH] = node.children()[usize::from(lowest >= node.split)];
        }
        self.nodes[self.depth % DEPTH]
    }
}
