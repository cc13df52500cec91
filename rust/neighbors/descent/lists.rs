//! Each vertex's best neighbours so far, by their keys in the sketch.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{i64x8, prelude::*};
use rayon::prelude::*;

use crate::Result;
use crate::runtime::memory;

/// A key's bits, above a vertex, above a bit that says that it has been in no round yet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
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

    /// Twice its vertex, or one more.
    #[inline(always)]
    pub fn doubled_vertex(self) -> u32 {
        self.0 as u32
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

const VERTEX_BITS: i64 = 0xffff_fffe;

/// Entries in a [`Line`].
pub const LINE: usize = 8;

/// Part of a list that fills one vector, and one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line([Entry; LINE]);

impl Line {
    pub const EMPTY: Self = Self([Entry::EMPTY; LINE]);
}

pub struct Lists {
    /// Places per vertex: whole lines.
    pub len: usize,
    pub lines: Vec<Line>,
}

impl Lists {
    /// Empty lists with at least `len` places each.
    pub fn new(vertices: usize, len: usize) -> Result<Self> {
        let lines = memory::filled(vertices * len.div_ceil(LINE), Line::EMPTY)?;
        Ok(Self { len: len.next_multiple_of(LINE), lines })
    }

    pub fn entries(&self) -> &[Entry] {
        bytemuck::cast_slice(&self.lines)
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    /// The same lists with room for half as many again, and with every entry new.
    pub fn longer(self) -> Result<Self> {
        let mut longer = Self::new(self.entries().len() / self.len, self.len + self.len / 2)?;
        let len = longer.len;
        let lists =
            longer.entries_mut().par_chunks_mut(len).zip(self.entries().par_chunks(self.len));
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
        &self.entries()[vertex as usize * self.len..][..self.len]
    }

    pub fn lines(&self, vertex: u32) -> &[Line] {
        &self.lines[vertex as usize * self.len / LINE..][..self.len / LINE]
    }

    pub fn lines_mut(&mut self, vertex: u32) -> &mut [Line] {
        &mut self.lines[vertex as usize * self.len / LINE..][..self.len / LINE]
    }

    /// The key beyond which nothing enters a vertex's list.
    #[inline(always)]
    pub fn bound(&self, vertex: u32) -> f32 {
        self.list(vertex)[self.len - 1].key()
    }

    /// The vertices in one list, nearest first.
    pub fn of(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.list(vertex).iter().take_while(|entry| !entry.is_empty()).map(|entry| entry.vertex())
    }

    /// Whether every list has at least `count` entries.
    pub fn all_hold(&self, count: usize) -> bool {
        self.entries().par_chunks(self.len).all(|list| !list[count - 1].is_empty())
    }
}

/// Puts a new entry in its place in a sorted list, unless its vertex is there already.
#[inline(always)]
pub fn insert<S: Simd>(simd: S, list: &mut [Line], entry: Entry) {
    let mut is_held = false;
    for line in &*list {
        let held = i64x8::load_array_ref(simd, bytemuck::cast_ref(line));
        is_held |= ((held ^ entry.0 as i64) & VERTEX_BITS).simd_eq(0).any_true();
    }
    let entry = std::hint::select_unpredictable(is_held, i64::MAX, entry.0 as i64);
    // Each place takes the middle one of itself, the place before and the entry: no branch.
    let mut before = i64x8::splat(simd, 0);
    for line in list {
        let held = i64x8::load_array_ref(simd, bytemuck::cast_ref(line));
        let moved_up = before.slide::<{ LINE - 1 }>(held);
        held.min(moved_up.max(entry)).store_array(bytemuck::cast_mut(line));
        before = held;
    }
}
