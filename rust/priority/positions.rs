//! Where the nodes are: at a row of the input, which is not copied, or at a mean of such rows.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::distance::{Metric, Space};
use crate::points::Rows;
use crate::runtime::memory;

/// Means that one task works out.
const TASK: usize = 512;

pub struct Positions<'a> {
    /// The input's rows, with the means added after them.
    all: Rows<'a>,
    /// The row of each node.
    pub rows: Vec<u32>,
}

impl<'a> Positions<'a> {
    pub fn new(input: Rows<'a>, rows: Vec<u32>) -> Self {
        Self { all: input, rows }
    }

    pub fn space(&self) -> Space<'_> {
        Space::Rows(self.all.borrowed(), Metric::Euclidean)
    }

    pub fn of(&self, node: usize) -> Vec<f64> {
        self.all.row(self.rows[node] as usize, &mut self.all.scratch()).to_vec()
    }

    /// Moves each of `nodes` to the mean of its `members`. No two may share a member.
    ///
    /// The mean is plain: it is not weighted by how many rows the members hold.
    pub fn move_to_means<Members: Iterator<Item = u32>>(
        &mut self,
        nodes: &[u32],
        members: impl Fn(u32) -> Members + Sync,
    ) {
        let (columns, mut n_rows) = (self.all.columns(), self.all.len() as u32);
        let mut means = self.all.take_added();
        let n_given = self.all.len();
        // A mean takes a new row, unless its node is a mean already.
        let target = |&node: &u32| {
            let row = self.rows[node as usize];
            let is_given = (row as usize) < n_given;
            n_rows += u32::from(is_given);
            if is_given { n_rows - 1 } else { row }
        };
        let targets: Vec<u32> = nodes.iter().map(target).collect();
        let new_cells = (n_rows as usize - n_given) * columns - means.len();
        means.par_extend(rayon::iter::repeat_n(0.0, new_cells).with_min_len(16 * TASK));

        let cells = memory::shared_bits(&mut means);
        let mean = |row: usize| &cells[(row - n_given) * columns..][..columns];
        let rows = |node: u32| members(node).map(|member| self.rows[member as usize] as usize);
        nodes.par_chunks(TASK).zip(targets.par_chunks(TASK)).for_each(|(nodes, targets)| {
            let wanted = nodes.iter().flat_map(|&node| rows(node));
            wanted.filter(|&row| row < n_given).for_each(|row| self.all.prefetch(row));
            let (mut sums, mut scratch) = (self.all.scratch(), self.all.scratch());
            for (&node, &target) in nodes.iter().zip(targets) {
                let mut count = 0.0;
                sums.fill(-0.0);
                for row in rows(node) {
                    count += 1.0;
                    if row < n_given {
                        let values = self.all.row(row, &mut scratch);
                        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                    } else {
                        let values =
                            mean(row).iter().map(|cell| f64::from_bits(cell.load(Relaxed)));
                        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                    }
                }
                for (cell, sum) in mean(target as usize).iter().zip(&sums) {
                    cell.store((sum / count).to_bits(), Relaxed);
                }
            }
        });
        self.all.add(means);
        nodes.iter().zip(targets).for_each(|(&node, row)| self.rows[node as usize] = row);
    }
}
