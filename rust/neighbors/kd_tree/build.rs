//! Builds the tree by splitting the widest column, in parallel from the root down.

use bytemuck::Pod;
use rayon::prelude::*;

use super::{KdTree, LEAF};
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::LANES;
use crate::points::Values;
use crate::runtime::sort::{Packing, ordered_bits, select_lowest};
use crate::runtime::{Run, memory};

/// Fewer points than this are not worth a task of their own.
const PARALLEL_POINTS: usize = 512;

/// A type in which the tree keeps coordinates.
trait Coordinate: Pod + PartialOrd + Into<f64> + Send + Sync {
    fn narrow(value: f64) -> Self;
}

impl Coordinate for f32 {
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Coordinate for f64 {
    fn narrow(value: f64) -> Self {
        value
    }
}

impl KdTree {
    pub fn build(points: Points, run: &Run) -> Result<Self> {
        if points.rows.is_single_precision() {
            build_as::<f32>(points, run)
        } else {
            build_as::<f64>(points, run)
        }
    }
}

fn build_as<T: Coordinate>(points: Points, run: &Run) -> Result<KdTree>
where
    Vec<T>: Into<Values<'static>>,
{
    let (n, columns) = (points.len(), points.columns());
    let leaves = n.div_ceil(LEAF);
    let mut coordinates = memory::zeros::<T>(leaves * LEAF, columns)?;
    let tasks = coordinates[..n * columns].par_chunks_mut(PARALLEL_POINTS * columns).enumerate();
    tasks.for_each(|(task, stored)| copy_rows(points, task * PARALLEL_POINTS, stored));
    let mut ranks: Vec<u32> = (0..n as u32).into_par_iter().with_min_len(PARALLEL_POINTS).collect();
    let mut boxes = memory::zeros(2 * leaves - 1, 2 * columns)?;
    let root = Cell {
        columns,
        coordinates: &mut coordinates[..n * columns],
        ranks: &mut ranks,
        spare: &mut memory::zeros(n, columns)?,
        items: &mut memory::zeros(n, 2)?,
    };
    // With the column count known when compiling, a short row moves in one instruction.
    match columns {
        1 => root.grow::<1>(&mut boxes, run),
        2 => root.grow::<2>(&mut boxes, run),
        3 => root.grow::<3>(&mut boxes, run),
        4 => root.grow::<4>(&mut boxes, run),
        _ => root.grow::<0>(&mut boxes, run),
    }?;
    Ok(KdTree { metric: points.metric, columns, coordinates: coordinates.into(), ranks, boxes })
}

/// Fills `stored` with the rows of the ranks from `first` on, which lie all over the input.
fn copy_rows<T: Coordinate>(points: Points, first: usize, stored: &mut [T]) {
    let mut scratch = points.rows.scratch();
    for (rank, stored) in (first..).zip(stored.chunks_exact_mut(points.columns())) {
        points.prefetch((rank + 32).min(points.len() - 1) as u32);
        for (stored, &value) in stored.iter_mut().zip(points.row(rank as u32, &mut scratch)) {
            *stored = T::narrow(value);
        }
    }
}

/// The points of one node, and as much working space.
struct Cell<'a, T> {
    columns: usize,
    coordinates: &'a mut [T],
    ranks: &'a mut [u32],
    spare: &'a mut [T],
    /// Two for each point.
    items: &'a mut [u64],
}

impl<T: Coordinate> Cell<'_, T> {
    /// Orders the points, and fills the subtree's boxes. `FIXED` is the column count, or 0.
    fn grow<const FIXED: usize>(mut self, boxes: &mut [f64], run: &Run) -> Result<()> {
        let (len, box_len) = (self.ranks.len(), 2 * self.columns);
        let low_leaves = len.div_ceil(LEAF) / 2;
        let (low_boxes, rest) = boxes.split_at_mut((2 * low_leaves).saturating_sub(1) * box_len);
        let (own_box, high_boxes) = rest.split_at_mut(box_len);
        self.measure::<FIXED>(own_box);
        if len <= LEAF {
            // One more split makes each group of queries compact.
            if len > LANES {
                self.partition::<FIXED>(own_box, LANES);
            }
            return Ok(());
        }
        self.partition::<FIXED>(own_box, low_leaves * LEAF);
        let (low, high) = self.split_at(low_leaves * LEAF);
        let grow_low = || low.grow::<FIXED>(low_boxes, run);
        let grow_high = || high.grow::<FIXED>(high_boxes, run);
        if len < PARALLEL_POINTS {
            return grow_low().and(grow_high());
        }
        run.check()?;
        let (low, high) = rayon::join(grow_low, grow_high);
        low.and(high)
    }

    fn measure<const FIXED: usize>(&self, bounds: &mut [f64]) {
        let columns = if FIXED == 0 { self.columns } else { FIXED };
        let (lowest, highest) = bounds.split_at_mut(columns);
        let highest = &mut highest[..columns];
        lowest.fill(f64::INFINITY);
        highest.fill(f64::NEG_INFINITY);
        for row in self.coordinates.chunks_exact(columns) {
            for column in 0..columns {
                let (value, low, high) = (row[column].into(), lowest[column], highest[column]);
                lowest[column] = if low < value { low } else { value };
                highest[column] = if high > value { high } else { value };
            }
        }
    }

    /// Moves the `low_len` points that are lowest in the box's widest column to the front.
    fn partition<const FIXED: usize>(&mut self, bounds: &[f64], low_len: usize) {
        let columns = if FIXED == 0 { self.columns } else { FIXED };
        let (lowest, highest) = bounds.split_at(columns);
        let width = |column: usize| highest[column] - lowest[column];
        let widest = (1..columns).fold(0, |best, c| if width(c) > width(best) { c } else { best });

        let (low, high) = (ordered_bits(lowest[widest]), ordered_bits(highest[widest]));
        let packing = Packing::new(low, high, self.ranks.len());
        let (items, spare_items) = self.items.split_at_mut(self.ranks.len());
        let rows = self.coordinates.chunks_exact(columns);
        for (index, (item, row)) in items.iter_mut().zip(rows).enumerate() {
            *item = packing.pack(ordered_bits(row[widest].into()), index);
        }
        select_lowest(items, low_len, spare_items);

        for (item, moved) in items.iter_mut().zip(self.spare.chunks_exact_mut(columns)) {
            let index = packing.index(*item);
            moved.copy_from_slice(&self.coordinates[index * columns..][..columns]);
            *item = self.ranks[index].into();
        }
        self.coordinates.copy_from_slice(self.spare);
        for (rank, &item) in self.ranks.iter_mut().zip(&*items) {
            *rank = item as u32;
        }
    }

    fn split_at(self, low_len: usize) -> (Self, Self) {
        let columns = self.columns;
        let coordinates = self.coordinates.split_at_mut(low_len * columns);
        let spare = self.spare.split_at_mut(low_len * columns);
        let (ranks, items) =
            (self.ranks.split_at_mut(low_len), self.items.split_at_mut(2 * low_len));
        (
            Self {
                columns,
                coordinates: coordinates.0,
                ranks: ranks.0,
                spare: spare.0,
                items: items.0,
            },
            Self {
                columns,
                coordinates: coordinates.1,
                ranks: ranks.1,
                spare: spare.1,
                items: items.1,
            },
        )
    }
}
