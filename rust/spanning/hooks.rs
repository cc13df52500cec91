//! Turns "each component hooks onto another" into new components, in parallel.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::runtime::tasks::TASK;

/// Numbers the trees of a forest in the order of their roots, which are their own `parents`.
///
/// Returns each node's number and the count, or `None` if it meets a cycle.
pub fn number_trees(parents: &[AtomicU32]) -> Option<(Vec<u32>, usize)> {
    let parent = |node: u32| parents[node as usize].load(Relaxed);
    // For each node, how many roots come before it in its own task.
    let mut earlier_roots = vec![0; parents.len()];
    let tasks = earlier_roots.par_chunks_mut(TASK).enumerate().map(|(task, earlier_roots)| {
        let mut roots = 0;
        for (node, earlier) in ((task * TASK) as u32..).zip(earlier_roots) {
            *earlier = roots;
            roots += u32::from(parent(node) == node);
        }
        roots
    });
    let (mut starts, mut count): (Vec<u32>, u32) = (tasks.collect(), 0);
    for start in &mut starts {
        (*start, count) = (count, count + *start);
    }

    let has_cycle = AtomicBool::new(false);
    let numbers = (0..parents.len() as u32).into_par_iter().with_min_len(TASK).map(|mut node| {
        // Halving the path keeps long chains cheap. Threads may race, but only over ancestors.
        for _ in 0..parents.len() {
            if has_cycle.load(Relaxed) {
                break;
            }
            let ancestor = parent(parent(node));
            let beyond = parent(ancestor);
            if beyond == ancestor {
                return starts[ancestor as usize / TASK] + earlier_roots[ancestor as usize];
            }
            parents[node as usize].store(beyond, Relaxed);
            node = beyond;
        }
        has_cycle.store(true, Relaxed);
        0
    });
    let numbers = numbers.collect();
    (!has_cycle.into_inner()).then_some((numbers, count as usize))
}
