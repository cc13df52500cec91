//! Light parallel passes, which do little for each number.

use rayon::prelude::*;

/// Numbers per task.
pub const TASK: usize = 1 << 10;

/// The numbers that pass a test. Writing always and counting sometimes needs no branch.
#[inline(always)]
pub fn select(
    numbers: impl ExactSizeIterator<Item = u32>,
    passes: impl Fn(u32) -> bool,
) -> Vec<u32> {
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

/// The numbers below `len` that pass a test.
pub fn select_below(len: usize, passes: impl Fn(u32) -> bool + Send + Sync) -> Vec<u32> {
    concat(&select_in_tasks(len, passes).collect::<Vec<_>>())
}

/// The `parts` one after another. Fresh memory is slow to touch, so all threads do it.
pub fn concat(parts: &[Vec<u32>]) -> Vec<u32> {
    let mut whole = vec![0; parts.iter().map(Vec::len).sum()];
    let mut rest = whole.as_mut_slice();
    let places: Vec<_> = parts.iter().map_while(|part| rest.split_off_mut(..part.len())).collect();
    places
        .into_par_iter()
        .zip(parts)
        .with_min_len(16)
        .for_each(|(place, part)| place.copy_from_slice(part));
    whole
}

/// Like `to_vec`, on all threads.
pub fn copy<T: Copy + Send + Sync>(items: &[T]) -> Vec<T> {
    items.par_iter().with_min_len(16 * TASK).copied().collect()
}

/// The item at each of the `places`. A loop this tight has many loads on their way at once.
pub fn gather<T: Copy + Send + Sync>(items: &[T], places: &[u32]) -> Vec<T> {
    places.par_iter().with_min_len(TASK).map(|&place| items[place as usize]).collect()
}
