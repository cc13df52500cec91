//! The keys from one long row to several others, with no merge of their columns.
//!
//! A key's bits depend only on the order of the terms within each of its partial sums, or *lanes*.
//! So two rows may be packed into short dense ones. An entry's place in its lane is the number of
//! either row's entries before it there, and the query's numbers come from a table.

use std::mem::take;

use fearless_simd::{f64x8, prelude::*, u16x8};

use crate::distance::kernel::{LANES, Norm};
use crate::points::SparseRow;

/// Counts are bytes, so a lane holds fewer entries than this.
const DEPTH: usize = 1 << u8::BITS;

/// For each entry of a row packed alone, the next place in its lane. Lastly, the number of entries
/// in the fullest lane. It is empty if a lane has too many.
pub fn places(row: SparseRow) -> Vec<u16> {
    let mut next: [usize; LANES] = std::array::from_fn(|lane| lane);
    let mut places = Vec::with_capacity(row.entries().len() + 1);
    places.extend(row.entries().map(|(column, _)| {
        next[column as usize % LANES] += LANES;
        next[column as usize % LANES] as u16
    }));
    let depth = next.into_iter().fold(0, usize::max) / LANES;
    places.push(depth as u16);
    if depth < DEPTH { places } else { vec![] }
}

/// All 0 between pairs.
#[repr(C, align(64))]
struct Packed {
    /// The first row is not used.
    differences: [[f64; LANES]; 2 * DEPTH],
    /// For each place of the query, the next free place of the other row. At first, only where
    /// that rises.
    shifts: [[u16; LANES]; DEPTH],
}

pub struct Aligner {
    /// For each column, the query's entries before it in its lane. Eight columns make a word.
    before: Vec<u64>,
    /// The query's entries: their places if packed alone, and their values.
    own: Vec<(u16, f64)>,
    depth: usize,
    packed: Box<Packed>,
}

impl Aligner {
    pub fn new() -> Self {
        let packed = Box::new(Packed { differences: [[0.0; _]; _], shifts: [[0; _]; _] });
        Self { before: vec![], own: vec![], depth: 0, packed }
    }

    /// Returns whether the query fits.
    pub fn set_query(&mut self, query: SparseRow, columns: usize) -> bool {
        let places = places(query);
        let Some(&depth) = places.last() else { return false };
        self.before.clear();
        self.before.resize(columns / LANES + 2, 0);
        let steps = bytemuck::cast_slice_mut::<_, u8>(&mut self.before);
        self.own.clear();
        self.own.extend(query.entries().zip(places).map(|((column, value), next)| {
            steps[column as usize + LANES] = 1;
            (next - LANES as u16, value)
        }));
        let mut sum = 0;
        self.before.iter_mut().for_each(|word| (*word, sum) = (sum + *word, sum + *word));
        self.depth = depth.into();
        true
    }

    /// The key to `other`, which has these [`places`] and fits.
    #[inline(always)]
    pub fn key<S: Simd, N: Norm>(&mut self, simd: S, other: SparseRow, places: &[u16]) -> f64 {
        let Packed { differences, shifts } = &mut *self.packed;
        let before = bytemuck::cast_slice::<_, u8>(&self.before);
        let (before, through) = (&before[..before.len() - LANES], &before[LANES..]);
        let cells = differences.as_flattened_mut();
        for ((column, value), &next) in other.entries().zip(places) {
            let (before, through) = (before[column as usize], through[column as usize]);
            cells[(usize::from(next) + usize::from(before) * LANES) % cells.len()] = value;
            shifts[usize::from(through)][column as usize % LANES] = next;
        }
        let mut most = u16x8::splat(simd, 0);
        for shifts in &mut shifts[..self.depth] {
            most = most.max(u16x8::load_array_ref(simd, shifts));
            *shifts = ((most & !(LANES as u16 - 1)) + LANES as u16).to_array();
        }
        for &(place, value) in &self.own {
            let place = usize::from(place) % (DEPTH * LANES);
            cells[(place + usize::from(shifts.as_flattened()[place])) % cells.len()] -= value;
        }
        shifts[..=self.depth].fill([0; LANES]);
        let mut sums = f64x8::splat(simd, 0.0);
        for row in &mut differences[1..][..self.depth + usize::from(places[places.len() - 1])] {
            sums += N::term(f64x8::load_array(simd, take(row)));
        }
        sums.as_array().iter().fold(0.0, |total, sum| total + sum)
    }
}
