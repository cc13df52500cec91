//! The keys from one long row to several others, with no merge of their columns.
//!
//! A key's bits depend only on the order of the terms within each of its partial sums, or *lanes*.
//! So two rows may be packed into short dense ones. An entry's place in its lane is the number of
//! either row's entries before it there, and the query's numbers come from a table.

use std::mem::take;

use fearless_simd::{f64x8, prelude::*, u8x16, u64x2};

use crate::distance::kernel::{LANES, Norm};
use crate::points::SparseRow;

/// Counts are bytes, so a lane holds fewer entries than this.
const DEPTH: usize = 1 << u8::BITS;

/// For each entry of a row, how many come before it in its lane, and lastly the fullest lane's
/// count. It is empty if a lane has too many.
pub fn depths(row: SparseRow) -> Vec<u8> {
    let (mut counts, mut depths) = ([0; LANES], Vec::with_capacity(row.entries().len() + 1));
    depths.extend(row.entries().map(|(column, _)| {
        counts[column as usize % LANES] += 1;
        (counts[column as usize % LANES] - 1) as u8
    }));
    let Ok(fullest) = u8::try_from(counts.into_iter().fold(0, usize::max)) else { return vec![] };
    depths.push(fullest);
    depths
}

/// All 0 between pairs.
#[repr(C, align(64))]
struct Packed {
    differences: [[f64; LANES]; 2 * DEPTH],
    /// For each place of the query, the other's entries before it. At first, only where that rises.
    shifts: [[u8; LANES]; DEPTH],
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
        let depths = depths(query);
        let Some(&depth) = depths.last() else { return false };
        self.before.clear();
        self.before.resize(columns / LANES + 2, 0);
        let steps = bytemuck::cast_slice_mut::<_, u8>(&mut self.before);
        self.own.clear();
        self.own.extend(query.entries().zip(depths).map(|((column, value), depth)| {
            steps[column as usize + LANES] = 1;
            (u16::from(depth) * LANES as u16 + column as u16 % LANES as u16, value)
        }));
        let mut sum = 0;
        self.before.iter_mut().for_each(|word| (*word, sum) = (sum + *word, sum + *word));
        self.depth = depth.into();
        true
    }

    /// The key to `other`, which has these [`depths`] and fits.
    #[inline(always)]
    pub fn key<S: Simd, N: Norm>(&mut self, simd: S, other: SparseRow, depths: &[u8]) -> f64 {
        let Packed { differences, shifts } = &mut *self.packed;
        let before = bytemuck::cast_slice::<_, u8>(&self.before);
        let (places, counts) = (differences.as_flattened_mut(), shifts.as_flattened_mut());
        for ((column, value), &depth) in other.entries().zip(depths) {
            let (column, lane) = (column as usize, column as usize % LANES);
            let (through, before) = (before[column + LANES], before[column]);
            places[(usize::from(before) + usize::from(depth)) * LANES + lane] = value;
            counts[usize::from(through) * LANES + lane] = depth + 1;
        }
        let mut most = u8x16::splat(simd, 0);
        for shifts in &mut shifts[..self.depth] {
            most = most.max(u64x2::splat(simd, u64::from_ne_bytes(*shifts)).bitcast::<u8x16<S>>());
            *shifts = most.bitcast::<u64x2<S>>()[0].to_ne_bytes();
        }
        for &(place, value) in &self.own {
            let place = usize::from(place) % (DEPTH * LANES);
            places[place + usize::from(shifts.as_flattened()[place]) * LANES] -= value;
        }
        shifts[..=self.depth].fill([0; LANES]);
        let mut sums = f64x8::splat(simd, 0.0);
        for row in &mut differences[..self.depth + usize::from(depths[depths.len() - 1])] {
            sums += N::term(f64x8::load_array(simd, take(row)));
        }
        sums.as_array().iter().fold(0.0, |total, sum| total + sum)
    }
}
