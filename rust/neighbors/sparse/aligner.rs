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
    packed: Box<Packed>,
}

impl Aligner {
    pub fn new() -> Self {
        let packed = Box::new(Packed { differences: [[0.0; _]; _], shifts: [[0; _]; _] });
        Self { before: vec![], packed }
    }

    pub fn set_query(&mut self, query: SparseRow, columns: usize) {
        self.before.clear();
        self.before.resize(columns / LANES + 2, 0);
        let steps = bytemuck::cast_slice_mut::<_, u8>(&mut self.before);
        query.entries().for_each(|(column, _)| steps[column as usize + LANES] = 1);
        let mut sum = 0;
        self.before.iter_mut().for_each(|word| (*word, sum) = (sum + *word, sum + *word));
    }

    /// The key from the query to `other`. Each comes with its [`places`], and fits.
    #[inline(always)]
    pub fn key<S: Simd, N: Norm>(
        &mut self,
        simd: S,
        (query, own_places): (SparseRow, &[u16]),
        (other, places): (SparseRow, &[u16]),
    ) -> f64 {
        let [own_depth, depth] = [own_places, places].map(|of| usize::from(of[of.len() - 1]));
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
        for shifts in &mut shifts[..own_depth] {
            most = most.max(u16x8::load_array_ref(simd, shifts));
            *shifts = ((most & !(LANES as u16 - 1)) + LANES as u16).to_array();
        }
        for ((_, value), &next) in query.entries().zip(own_places) {
            let place = (usize::from(next) - LANES) % (DEPTH * LANES);
            cells[(place + usize::from(shifts.as_flattened()[place])) % cells.len()] -= value;
        }
        shifts[..=own_depth].fill([0; LANES]);
        let mut sums = f64x8::splat(simd, 0.0);
        for row in &mut differences[1..][..own_depth + depth] {
            sums += N::term(f64x8::load_array(simd, take(row)));
        }
        sums.as_array().iter().fold(0.0, |total, sum| total + sum)
    }
}
