//! Builds the tree by splitting the widest column, in parallel from the root down.

use bytemuck::Pod;
use rayon::prelude::*;

use super::{DEPTH, KdTree, LEAF, Node};
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::LANES;
use crate::points::Values;
use crate::runtime::sort::{Packing, ordered_bits, select_lowest};
use crate::runtime::{Run, memory};

/// Fewer points than this are not worth a task of their own.
const PARALLEL_POINTS: usize = 512;

/// A value that under one point in this many has moves no split. Query groups would lose more, by
/// no longer lining up with leaves, than the boxes would gain.
const RARE_TIES: usize = 8;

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
    let mut coordinates = memory::zeros::<T>(n + LANES, columns)?;
    let tasks = coordinates[..n * columns].par_chunks_mut(PARALLEL_POINTS * columns).enumerate();
    tasks.for_each(|(task, stored)| copy_rows(points, task * PARALLEL_POINTS, stored));
    let mut ranks: Vec<u32> = (0..n as u32).into_par_iter().with_min_len(PARALLEL_POINTS).collect();
    let (mut nodes, mut boxes) =
        (memory::zeros(leaves, 2)?, memory::zeros(2 * leaves, 2 * columns)?);
    let root = Cell {
        columns,
        first: 0,
        depth: 0,
        is_last: true,
        coordinates: &mut coordinates[..n * columns],
        ranks: &mut ranks,
        spare: &mut memory::zeros(n, columns)?,
        items: &mut memory::zeros(n, 2)?,
    };
    let (own, below) = Room { nodes: &mut nodes, boxes: &mut boxes }.split_at(2, columns);
    // With the column count known when compiling, a short row moves in one instruction.
    match columns {
        1 => root.grow::<1>(own, below, run),
        2 => root.grow::<2>(own, below, run),
        3 => root.grow::<3>(own, below, run),
        4 => root.grow::<4>(own, below, run),
        _ => root.grow::<0>(own, below, run),
    }?;
    let has_ties =
        columns > 4 && nodes.iter().any(|node: &Node| !(node.split as usize).is_multiple_of(LEAF));
    Ok(KdTree {
        metric: points.metric,
        columns,
        coordinates: coordinates.into(),
        ranks,
        nodes,
        boxes,
        has_ties,
    })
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

/// Consecutive nodes and their boxes, to be filled in.
struct Room<'a> {
    nodes: &'a mut [Node],
    boxes: &'a mut [f64],
}

impl Room<'_> {
    fn split_at(self, count: usize, columns: usize) -> (Self, Self) {
        let (nodes, boxes) =
            (self.nodes.split_at_mut(count), self.boxes.split_at_mut(count * 2 * columns));
        (Self { nodes: nodes.0, boxes: boxes.0 }, Self { nodes: nodes.1, boxes: boxes.1 })
    }
}

/// The points of one node, and as much working space.
struct Cell<'a, T> {
    columns: usize,
    /// Its first vertex.
    first: usize,
    depth: usize,
    /// Whether it ends where the tree does, and so may end in a short leaf.
    is_last: bool,
    coordinates: &'a mut [T],
    ranks: &'a mut [u32],
    spare: &'a mut [T],
    /// Two for each point.
    items: &'a mut [u64],
}

impl<T: Coordinate> Cell<'_, T> {
    /// Orders the points, and fills in its `own` node and those `below`. `FIXED` is the column
    /// count, or 0 if there are many.
    fn grow<const FIXED: usize>(mut self, own: Room, below: Room, run: &Run) -> Result<()> {
        let (first, len, columns) = (self.first, self.ranks.len(), self.columns);
        let (node, bounds) = (&mut own.nodes[0], &mut own.boxes[..2 * columns]);
        (node.first, node.end) = (first as u32, (first + len) as u32);
        self.measure::<FIXED>(bounds);
        let leaves = if self.is_last { len.div_ceil(LEAF) } else { len / LEAF };
        if leaves == 1 {
            // One more split makes each group of queries compact.
            if len > LANES {
                self.partition::<FIXED>(bounds, LANES);
            }
            node.lowest_rank = self.ranks.iter().copied().fold(u32::MAX, u32::min);
            return Ok(());
        }
        let low_len = self.partition::<FIXED>(bounds, leaves / 2 * LEAF);
        node.split = (first + low_len) as u32;

        // Each leaf's length of vertices has room for the children of one split.
        let (below_low, rest) =
            below.split_at(2 * ((first + low_len) / LEAF - first / LEAF - 1), columns);
        let (children, below_high) = rest.split_at(2, columns);
        let (own_low, own_high) =
            Room { nodes: children.nodes, boxes: children.boxes }.split_at(1, columns);
        let (low, high) = self.split_at(low_len);
        let grow_low = || low.grow::<FIXED>(own_low, below_low, run);
        let grow_high = || high.grow::<FIXED>(own_high, below_high, run);
        let (low, high) = if len < PARALLEL_POINTS {
            (grow_low(), grow_high())
        } else {
            run.check()?;
            rayon::join(grow_low, grow_high)
        };
        node.lowest_rank = children.nodes[0].lowest_rank.min(children.nodes[1].lowest_rank);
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

    /// Moves about `low_len` points, the lowest in the box's widest column, to the front.
    /// Returns how many.
    fn partition<const FIXED: usize>(&mut self, bounds: &[f64], mut low_len: usize) -> usize {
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
        if FIXED == 0
            && self.depth < DEPTH / 2
            && let Some(gap) = nearest_gap(items, low_len, packing)
        {
            low_len = gap;
            select_lowest(items, low_len, spare_items);
        }

        for (item, moved) in items.iter_mut().zip(self.spare.chunks_exact_mut(columns)) {
            let index = packing.index(*item);
            moved.copy_from_slice(&self.coordinates[index * columns..][..columns]);
            *item = self.ranks[index].into();
        }
        self.coordinates.copy_from_slice(self.spare);
        for (rank, &item) in self.ranks.iter_mut().zip(&*items) {
            *rank = item as u32;
        }
        low_len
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
                first: self.first,
                depth: self.depth + 1,
                is_last: false,
                coordinates: coordinates.0,
                ranks: ranks.0,
                spare: spare.0,
                items: items.0,
            },
            Self {
                columns,
                first: self.first + low_len,
                depth: self.depth + 1,
                is_last: self.is_last,
                coordinates: coordinates.1,
                ranks: ranks.1,
                spare: spare.1,
                items: items.1,
            },
        )
    }
}

/// If a split after the `low_len` lowest `items` parts many equal values, the nearest that doesn't
/// and leaves each side a leaf.
fn nearest_gap(items: &[u64], low_len: usize, packing: Packing) -> Option<usize> {
    let (low, high) = items.split_at(low_len);
    let median = high.iter().copied().min()?;
    let ties = |side: &[u64]| side.iter().filter(|&&item| packing.same_key(item, median)).count();
    let tied_low = Some(ties(low)).filter(|&count| count > 0)?;
    let gaps = [low_len - tied_low, low_len + ties(high)];
    let is_common = gaps[1] - gaps[0] >= items.len() / RARE_TIES;
    let fitting = gaps.into_iter().filter(|&gap| gap >= LEAF && gap + LEAF <= items.len());
    fitting.min_by_key(|gap| gap.abs_diff(low_len)).filter(|_| is_common)
}
