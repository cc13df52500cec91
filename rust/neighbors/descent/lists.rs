//! Each vertex's best neighbours so far, by their keys in the sketch.

use rayon::prelude::*;

use crate::Result;
use crate::runtime::memory;

/// A key's bits, above a vertex, above a bit that says that it has been in no round yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, bytemuck::Zeroable)]
pub struct Entry(u64);

impl Entry {
    /// Follows every real entry.
    const EMPTY: Self = Self((f32::INFINITY.to_bits() as u64) << 32 | (u32::MAX - 1) as u64);

    /// A new entry. `key` must not be negative.
    #[inline(always)]
    pub fn new(key: f32, vertex: u32) -> Self {
        Self(u64::from(key.to_bits()) << 32 | u64::from(vertex) << 1 | 1)
    }

    #[inline(always)]
    pub fn key(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    /// For an empty place, a vertex that doesn't exist.
    #[inline(always)]
    pub fn vertex(self) -> u32 {
        self.0 as u32 >> 1
    }

    pub fn is_new(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub fn retire(&mut self) {
        self.0 &= !1;
    }
}

pub struct Lists {
    /// Places per vertex.
    pub len: usize,
    pub entries: Vec<Entry>,
}

impl Lists {
    pub fn new(vertices: usize, len: usize) -> Result<Self> {
        let mut entries = memory::zeros(vertices, len)?;
        entries.par_chunks_mut(1 << 14).for_each(|entries| entries.fill(Entry::EMPTY));
        Ok(Self { len, entries })
    }

    /// The same lists with room for half as many again, and with every entry new.
    pub fn longer(self) -> Result<Self> {
        let mut longer = Self::new(self.entries.len() / self.len, self.len + self.len / 2)?;
        let lists =
            longer.entries.par_chunks_mut(longer.len).zip(self.entries.par_chunks(self.len));
        lists.for_each(|(longer, list)| {
            for (place, entry) in longer.iter_mut().zip(list).filter(|(_, entry)| !entry.is_empty())
            {
                *place = Entry::new(entry.key(), entry.vertex());
            }
        });
        Ok(longer)
    }

    #[inline(always)]
    pub fn list(&self, vertex: u32) -> &[Entry] {
        &self.entries[vertex as usize * self.len..][..self.len]
    }

    /// The vertices in one list, nearest first.
    pub fn of(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.list(vertex).iter().take_while(|entry| !entry.is_empty()).map(|entry| entry.vertex())
    }

    /// Whether every list has at least `count` entries.
    pub fn all_hold(&self, count: usize) -> bool {
        self.entries.par_chunks(self.len).all(|list| !list[count - 1].is_empty())
    }
}

/// Puts an entry in its place in a sorted list, unless its vertex is there already.
#[inline(always)]
pub fn insert(list: &mut [Entry], entry: Entry) {
    let is_held =
        list.iter().fold(false, |is_held, held| is_held | (held.vertex() == entry.vertex()));
    if is_held || entry > list[list.len() - 1] {
        return;
    }
    // Each place takes the middle one of itself, the place before and the entry: no branch.
    let mut before = Entry(0);
    for place in list {
        (*place, before) = (entry.max(before).min(*place), *place);
    }
}
