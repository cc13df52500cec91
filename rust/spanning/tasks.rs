//! The light parallel passes that a Boruvka round is made of.

use std::ops::Range;

use rayon::prelude::*;

/// Vertices or components per task.
pub const TASK: usize = 1 << 12;

/// The numbers that pass a test. Writing always and counting sometimes needs no branch.
#[inline(always)]
pub fn select(numbers: Range<u32>, passes: impl Fn(u32) -> bool) -> Vec<u32> {
    let (mut passed, mut len) = (vec![0; numbers.len()], 0);
    for number in numbers {
        passed[len] = number;
        len += usize::from(passes(number));
    }
    passed.truncate(len);
    passed
}

/// The numbers below `len` that pass a test, a task at a time.
pub fn select_in_tasks(
    len: usize,
    passes: impl Fn(u32) -> bool + Send + Sync,
) -> impl ParallelIterator<Item = Vec<u32>> {
    let starts = (0..len).into_par_iter().step_by(TASK);
    starts.map(move |start| select(start as u32..len.min(start + TASK) as u32, &passes))
}
