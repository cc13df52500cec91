//! Leaves in the order of the rows, for objects whose ranks mean nothing to the caller.

use super::MergeTree;
use crate::points::DisjointSets;

impl MergeTree {
    /// The same tree with its leaves numbered by their first rows, which then break ties of size.
    pub(crate) fn in_row_order(mut self) -> Self {
        let (mut numbers, mut count) = (vec![u32::MAX; self.n_leaves()], 0);
        for leaf in &mut self.leaves {
            let number = &mut numbers[*leaf as usize];
            if *number == u32::MAX {
                (*number, count) = (count, count + 1);
            }
            *leaf = *number;
        }
        let mut clusters = DisjointSets::new(self.n_leaves());
        for (step, [a, b]) in (0..).zip(self.merges()) {
            let joined = clusters.join(numbers[a as usize], numbers[b as usize]);
            let [low, high] = joined.expect("a merge joins two clusters");
            (self.parents[high as usize], self.steps[high as usize]) = (low, step);
        }
        self
    }
}
