//! Builds the tree by splitting the widest column, in parallel from the root down.

use rayon::prelude::*;

use super::leaves::{Leaves, greater, lesser};
use super::{BUCKET, BUCKET_COLUMNS, DEPTH, KdTree, LEAF, Node};
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{LANES, Lanes};
use crate::runtime::sort::{Packing, ordered_bits, select_lowest};
use crate::runtime::{Run, memory};

/// Fewer points than this are not worth a task of their own.
const PARALLEL_POINTS: usize = 512;

/// Each side of a split keeps about one in this many of the points, or more.
const LOPSIDED: usize = 8;

impl KdTree {
    pub fn build(points: Points, run: &Run) -> Result<Self> {
        let (n, columns) = (points.len(), points.columns());
        let n_leaves = n.div_ceil(LEAF);
        let mut rows = memory::zeros(n, columns)?;
        let tasks = rows.par_chunks_mut(PARALLEL_POINTS * columns).enumerate();
        tasks.for_each(|(task, stored)| copy_rows(points, task * PARALLEL_POINTS, stored));
        let mut ranks: Vec<u32> =
            (0..n as u32).into_par_iter().with_min_len(PARALLEL_POINTS).collect();
        let mut spare = memory::filled(2 * n_leaves * columns, Lanes::default())?;
        let (mut nodes, mut boxes) =
            (memory::zeros(n_leaves, 2)?, memory::zeros(2 * n_leaves, 2 * columns)?);
        let root = Cell {
            columns,
            first: 0,
            depth: 0,
            coordinates: &mut rows,
            ranks: &mut ranks,
            spare: &mut bytemuck::cast_slice_mut(&mut spare)[..n * columns],
            items: &mut memory::zeros(n, 2)?,
        };
        let (own, below) = Subtrees { nodes: &mut nodes, boxes: &mut boxes }.split_at(2, columns);
        // With the column count known when compiling, a short row moves in one instruction.
        match columns {
            1 => root.grow::<1>(own, below, run),
            2 => root.grow::<2>(own, below, run),
            3 => root.grow::<3>(own, below, run),
            4 => root.grow::<4>(own, below, run),
            _ => root.grow::<0>(own, below, run),
        }?;
        let leaves = Leaves::new(&rows, &ranks, spare)?;
        Ok(Self { metric: points.metric, columns, leaves, ranks, nodes, boxes })
    }
}

/// Fills `stored` with the rows of the ranks from `first` on, which lie all over the input.
fn copy_rows(points: Points, first: usize, stored: &mut [f64]) {
    let mut scratch = points.rows.scratch();
    for (rank, stored) in (first..).zip(stored.chunks_exact_mut(points.columns())) {
        points.prefetch((rank + 32).min(points.len() - 1) as u32);
        stored.copy_from_slice(points.row(rank as u32, &mut scratch));
    }
}

/// Consecutive nodes and their boxes, to be filled in.
struct Subtrees<'a> {
    nodes: &'a mut [Node],
    boxes: &'a mut [f64],
}

impl Subtrees<'_> {
    fn split_at(self, count: usize, columns: usize) -> (Self, Self) {
        let (nodes, boxes) =
            (self.nodes.split_at_mut(count), self.boxes.split_at_mut(count * 2 * columns));
        (Self { nodes: nodes.0, boxes: boxes.0 }, Self { nodes: nodes.1, boxes: boxes.1 })
    }
}

/// The points of one node, and as much working space.
struct Cell<'a> {
    columns: usize,
    /// Its first vertex.
    first: usize,
    depth: usize,
    coordinates: &'a mut [f64],
    ranks: &'a mut [u32],
    spare: &'a mut [f64],
    /// Two for each point.
    items: &'a mut [u64],
}

impl Cell<'_> {
    /// Orders the points, and fills in its `own` node and those `below`. `FIXED` is the column
    /// count, or 0 if there are many.
    fn grow<const FIXED: usize>(mut self, own: Subtrees, below: Subtrees, run: &Run) -> Result<()> {
        let (first, len, columns) = (self.first, self.ranks.len(), self.columns);
        let (node, bounds) = (&mut own.nodes[0], &mut own.boxes[..2 * columns]);
        (node.first, node.end) = (first as u32, (first + len) as u32);
        self.measure::<FIXED>(bounds);
        if len <= LEAF {
            // One more split makes each group of queries compact.
            if len > LANES {
                self.partition::<FIXED>(bounds, LANES);
            }
            node.lowest_rank = self.ranks.iter().copied().fold(u32::MAX, u32::min);
            return Ok(());
        }
        let step = if len > BUCKET && columns >= BUCKET_COLUMNS { BUCKET } else { LEAF };
        let low_len = self.partition::<FIXED>(bounds, step);
        node.split = (first + low_len) as u32;

        // Each leaf's length of vertices has room for the children of one split.
        let (below_low, rest) = below.split_at(2 * (low_len / LEAF - 1), columns);
        let (children, below_high) = rest.split_at(2, columns);
        let (own_low, own_high) =
            Subtrees { nodes: children.nodes, boxes: children.boxes }.split_at(1, columns);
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
                lowest[column] = lesser(lowest[column], row[column]);
                highest[column] = greater(highest[column], row[column]);
            }
        }
    }

    /// Moves the points that are lowest in the box's widest column to the front, and returns how
    /// many: a multiple of `step`.
    fn partition<const FIXED: usize>(&mut self, bounds: &[f64], step: usize) -> usize {
        let columns = if FIXED == 0 { self.columns } else { FIXED };
        let (lowest, highest) = bounds.split_at(columns);
        let width = |column: usize| highest[column] - lowest[column];
        let widest = (1..columns).fold(0, |best, c| if width(c) > width(best) { c } else { best });

        let (low, high) = (ordered_bits(lowest[widest]), ordered_bits(highest[widest]));
        let packing = Packing::new(low, high, self.ranks.len());
        let (items, spare_items) = self.items.split_at_mut(self.ranks.len());
        let rows = self.coordinates.chunks_exact(columns);
        for (index, (item, row)) in items.iter_mut().zip(rows).enumerate() {
            *item = packing.pack(ordered_bits(row[widest]), index);
        }
        let len = items.len();
        let mut wanted = len.div_ceil(step) / 2 * step;
        if columns >= BUCKET_COLUMNS && len > 2 * step && self.depth < DEPTH / 2 {
            let middle = packing.pack(ordered_bits(lowest[widest].midpoint(highest[widest])), 0);
            let below = items.iter().filter(|&&item| item < middle).count();
            wanted = below.clamp(len / LOPSIDED, len - len / LOPSIDED);
        }
        let low_len = ((wanted + step / 2) / step).clamp(1, (len - 1) / step) * step;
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
                coordinates: coordinates.0,
                ranks: ranks.0,
                spare: spare.0,
                items: items.0,
            },
            Self {
                columns,
                first: self.first + low_len,
                depth: self.depth + 1,
                coordinates: coordinates.1,
                ranks: ranks.1,
                spare: spare.1,
                items: items.1,
            },
        )
    }
}
