//! Sorts rows lexicographically, a column at a time, and marks the copies on the way.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::Rows;
use crate::Result;
use crate::runtime::Run;
use crate::runtime::sort::{Packing, ordered_bits, sort};

/// Set in a sorted item whose row equals the one before.
const COPY: u64 = 1 << 63;

/// Runs this short, or still tied after this many passes, are finished by comparing whole rows.
const SHORT_RUN: usize = 8;
const MAX_PASSES: usize = 12;

/// Runs shorter than this are not worth a second thread.
const PARALLEL_RUN: usize = 1 << 13;

/// The rows in order, each to be read with [`unpack`].
pub fn sort_rows(rows: &Rows, run: &Run) -> Result<Vec<u64>> {
    let mut items: Vec<u64> = (0..rows.len() as u64).collect();
    sort_from_column(rows, &mut items, 0, 0, run)?;
    Ok(items)
}

/// An item's row, and whether it is a copy of the row before it.
pub fn unpack(item: u64) -> (u32, bool) {
    (item as u32, item & COPY != 0)
}

/// Sorts rising row numbers whose rows agree before `column`.
fn sort_from_column(
    rows: &Rows,
    items: &mut [u64],
    column: usize,
    passes: usize,
    run: &Run,
) -> Result<()> {
    if items.len() <= SHORT_RUN || column == rows.columns() || passes == MAX_PASSES {
        sort_by_comparing(rows, items, column);
        return Ok(());
    }
    run.check()?;
    let key = |row: u64| ordered_bits(rows.get(row as usize, column));
    let keys = items.par_iter().with_min_len(PARALLEL_RUN).map(|&row| (key(row), key(row)));
    let (lowest, highest) = keys.reduce(|| (u64::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let packing = Packing::new(lowest, highest, rows.len());
    let unpacked = items.par_iter_mut().with_min_len(PARALLEL_RUN);
    unpacked.for_each(|item| *item = packing.pack(key(*item), *item as usize));
    sort(items);

    let next_column = column + usize::from(packing.is_lossless());
    let same_key = |a: &u64, b: &u64| packing.same_key(*a, *b);
    let finish = |tied: &mut [u64]| {
        tied.iter_mut().for_each(|item| *item = packing.index(*item) as u64);
        match tied.len() {
            1 => Ok(()),
            _ => sort_from_column(rows, tied, next_column, passes + 1, run),
        }
    };
    if items.len() < PARALLEL_RUN {
        items.chunk_by_mut(same_key).try_for_each(finish)
    } else {
        items.par_chunk_by_mut(same_key).try_for_each(finish)
    }
}

fn sort_by_comparing(rows: &Rows, items: &mut [u64], first_column: usize) {
    let key = |item: u64, column| ordered_bits(rows.get(item as u32 as usize, column));
    // Images and counts start with many zeros. Each item notes above its row where those end.
    for item in items.iter_mut() {
        let is_zero = |&column: &usize| key(*item, column) == ordered_bits(0.0);
        let zeros = (first_column..rows.columns()).take_while(is_zero).count();
        *item |= ((first_column + zeros) as u64) << 32;
    }
    let compare = |a: u64, b: u64| {
        let first = (a.min(b) >> 32) as usize;
        let mut columns = (first..rows.columns()).map(|c| key(a, c).cmp(&key(b, c)));
        columns.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let order = |&a: &u64, &b: &u64| compare(a, b).then(a.cmp(&b));
    if items.len() < PARALLEL_RUN {
        items.sort_unstable_by(order);
    } else {
        items.par_sort_unstable_by(order);
    }
    for place in (1..items.len()).rev() {
        if compare(items[place - 1], items[place]).is_eq() {
            items[place] |= COPY;
        }
    }
}
