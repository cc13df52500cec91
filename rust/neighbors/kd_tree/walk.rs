//! One walk through the tree for eight queries, a SIMD lane each.

use std::hint::select_unpredictable;

use fearless_simd::{f64x8, i64x8, mask64x8, prelude::*};

use super::route::{Path, Pending};
use super::{KdTree, LEAF, Node};
use crate::distance::kernel::{self, LANES, Lanes, Norm, with_norm};
use crate::neighbors::Neighbor;
use crate::runtime::memory;
use crate::runtime::simd::vectorized;

/// The label of a query that is not in the tree, and of a node whose points' labels differ.
pub const NO_LABEL: u32 = u32::MAX;

/// A query never finds a point that has its own label. Without these, a point's label is its vertex.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub of_vertex: &'a [u32],
    pub of_node: &'a [u32],
}

/// One place in each of the eight lists. An id is a rank above a vertex, so ids order as ranks do.
#[derive(Clone, Copy)]
struct Slot {
    keys: Lanes,
    ids: [i64; LANES],
}

const NO_ID: i64 = i64::MAX;

/// Eight queries, what they have found, and the working space to reuse for the next eight.
pub struct Walk<'a> {
    tree: &'a KdTree,
    labels: Option<Labels<'a>>,
    queries: Vec<Lanes>,
    query_labels: [i64; LANES],
    /// The lists, nearest first. An empty place holds the lane's bound and [`NO_ID`].
    slots: Vec<Slot>,
    pending: Pending,
    path: Path,
    scratch: Vec<f64>,
    /// How many points the walks so far have measured.
    pub points_measured: usize,
}

impl<'a> Walk<'a> {
    pub fn new(tree: &'a KdTree, k: usize, labels: Option<Labels<'a>>) -> Self {
        Self {
            tree,
            labels,
            queries: vec![Lanes::default(); tree.columns],
            query_labels: [0; LANES],
            slots: vec![Slot { keys: Lanes::default(), ids: [NO_ID; LANES] }; k],
            pending: Pending::new(labels.is_some()),
            path: Path::TO_ROOT,
            scratch: vec![0.0; LANES * tree.columns],
            points_measured: 0,
        }
    }

    /// Puts a vertex of `source` in a lane. It will find nothing beyond the key `bound`.
    #[inline]
    pub fn set_query(
        &mut self,
        lane: usize,
        (source, vertex): (&KdTree, usize),
        label: u32,
        bound: f64,
    ) {
        for (column, lanes) in self.queries.iter_mut().enumerate() {
            lanes.0[lane] = source.coordinates.get(vertex * source.columns + column);
        }
        self.query_labels[lane] = label.into();
        self.slots[0].keys.0[lane] = bound;
    }

    /// Searches for all eight queries. `home` is the lowest and highest vertex that they lie near.
    pub(super) fn run(&mut self, home: [u32; 2]) {
        with_norm!(self.tree.metric, self.tree.columns, N => {
            vectorized!(simd => self.search::<_, N>(simd, home));
        });
    }

    /// What one lane found, nearest first.
    #[inline]
    pub fn found(&self, lane: usize) -> impl Iterator<Item = Neighbor> {
        self.slots.iter().map(move |slot| match slot.ids[lane] {
            NO_ID => Neighbor::none_within(self.pending.floors.0[lane]),
            id => Neighbor { key: slot.keys.0[lane], rank: (id >> 32) as u32, vertex: id as u32 },
        })
    }

    #[inline(always)]
    fn search<S: Simd, N: Norm>(&mut self, simd: S, home: [u32; 2]) {
        let empty = Slot { keys: self.slots[0].keys, ids: [NO_ID; LANES] };
        self.slots.fill(empty);
        self.pending.floors = Lanes([f64::INFINITY; LANES]);
        let (nodes, has_ties) = (self.tree.nodes.as_slice(), self.tree.has_ties);
        // With more columns a box costs as much but excludes less, so larger nodes are just scanned.
        let scanned_below = LEAF * (1 + (N::columns(self.tree.columns) / 3).clamp(1, 4));

        // The way down to `home` needs no box, and its leaf gives the bounds that rule most out.
        let home = self.path.lead_to(home, nodes, scanned_below);
        let mut is_at_home = true;
        self.pending.push(home, self.keys_to_box::<S, N>(simd, home), self.bounds(simd));
        loop {
            let Some((number, keys)) = self.pending.pop(simd) else {
                if !std::mem::take(&mut is_at_home) {
                    return;
                }
                for sibling in self.path.siblings() {
                    self.pending.push(
                        sibling,
                        self.keys_to_box::<S, N>(simd, sibling),
                        self.bounds(simd),
                    );
                }
                continue;
            };
            let (node, bounds) = (nodes[number as usize], self.bounds(simd));
            let wanted = keys.simd_le(if has_ties {
                self.bounds_for(simd, node.lowest_rank)
            } else {
                bounds
            });
            if wanted.all_false() {
                self.pending.lower_floors(keys);
                continue;
            }
            if node.vertices().len() < scanned_below {
                self.scan::<S, N>(simd, node);
                continue;
            }
            let [low, high] = node.children();
            memory::prefetch(&nodes[low as usize..][..1]);
            let to_low = self.keys_to_box::<S, N>(simd, low);
            let to_high = self.keys_to_box::<S, N>(simd, high);
            let votes_for_low = (wanted & to_low.simd_le(to_high)).to_bitmask().count_ones();
            let low_first = 2 * votes_for_low >= wanted.to_bitmask().count_ones();
            let in_lanes = mask64x8::from_bitmask(simd, 0xff * u64::from(low_first));
            self.pending.push(
                select_unpredictable(low_first, high, low),
                in_lanes.select(to_high, to_low),
                bounds,
            );
            self.pending.push(
                select_unpredictable(low_first, low, high),
                in_lanes.select(to_low, to_high),
                bounds,
            );
        }
    }

    /// The key that a point must not exceed to enter each list.
    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S) -> f64x8<S> {
        self.slots[self.slots.len() - 1].keys.load(simd)
    }

    /// The bounds for points of this rank or higher, which must do better than tie in some lists.
    ///
    /// Among whole numbers in many columns, most points within a bound tie with it.
    #[inline(always)]
    fn bounds_for<S: Simd>(&self, simd: S, rank: u32) -> f64x8<S> {
        let last_ids = i64x8::load_array_ref(simd, &self.slots[self.slots.len() - 1].ids);
        let bounds: i64x8<S> = self.bounds(simd).bitcast();
        // One less in the bits is the next float down or, from 0, NaN.
        last_ids.simd_lt(i64::from(rank) << 32).select(bounds - 1, bounds).bitcast()
    }

    /// `keys`, with NaN in the lanes that have `label`. NaN is within no bound, not even infinity.
    #[inline(always)]
    fn except_label<S: Simd>(&self, keys: f64x8<S>, label: i64) -> f64x8<S> {
        let is_own = i64x8::load_array_ref(keys.simd, &self.query_labels).simd_eq(label);
        is_own.select(f64x8::splat(keys.simd, f64::NAN), keys)
    }

    #[inline(always)]
    fn keys_to_box<S: Simd, N: Norm>(&self, simd: S, node: u32) -> f64x8<S> {
        let columns = N::columns(self.tree.columns);
        let bounds = &self.tree.boxes[node as usize * 2 * columns..];
        let (lowest, highest) = (&bounds[..columns], &bounds[columns..][..columns]);
        let queries = &self.queries[..columns];
        let [keys] = kernel::keys::<S, N, 1>(
            simd,
            columns,
            #[inline(always)]
            |_, column| {
                let queries = queries[column].load(simd);
                queries - queries.max(lowest[column]).min(highest[column])
            },
        );
        match self.labels {
            Some(labels) => self.except_label(keys, labels.of_node[node as usize].into()),
            None => keys,
        }
    }

    /// Offers every point of a node to the lists.
    #[inline(always)]
    fn scan<S: Simd, N: Norm>(&mut self, simd: S, node: Node) {
        let (tree, columns) = (self.tree, N::columns(self.tree.columns));
        let vertices = node.vertices();
        self.points_measured += vertices.len();
        memory::prefetch(&tree.ranks[vertices.start..][..1]);
        for first in vertices.clone().step_by(LANES) {
            let span = first * columns..(first + LANES) * columns;
            let mut rest = tree.coordinates.widen(span, &mut self.scratch);
            let mut rows = [&rest[..columns]; LANES];
            for row in &mut rows {
                (*row, rest) = rest.split_at(columns);
            }
            let queries = &self.queries[..columns];
            let mut keys = kernel::keys::<S, N, LANES>(
                simd,
                columns,
                #[inline(always)]
                |point, column| queries[column].load(simd) - rows[point][column],
            );

            if let Some(labels) = self.labels {
                for (keys, &label) in keys.iter_mut().zip(&labels.of_vertex[first..]) {
                    *keys = self.except_label(*keys, label.into());
                    self.pending.lower_floors(*keys);
                }
            }

            // One mask for eight points costs one mispredicted branch instead of several.
            let (mut wanted, bounds) = (0u32, self.bounds(simd));
            for (point, keys) in keys.iter().enumerate() {
                wanted |= u32::from(keys.simd_le(bounds).any_true()) << point;
            }
            if tree.has_ties && wanted != 0 {
                wanted = 0;
                for (point, (keys, &rank)) in keys.iter().zip(&tree.ranks[first..]).enumerate() {
                    wanted |=
                        u32::from(keys.simd_le(self.bounds_for(simd, rank)).any_true()) << point;
                }
            }
            wanted &= (1 << LANES.min(vertices.end - first)) - 1;
            while wanted != 0 {
                let point = wanted.trailing_zeros() as usize % LANES;
                wanted &= wanted - 1;
                self.insert(keys[point], first + point);
            }
        }
    }

    /// Puts a point in its place in every list that has room for it.
    #[inline(always)]
    fn insert<S: Simd>(&mut self, keys: f64x8<S>, vertex: usize) {
        let simd = keys.simd;
        let keys =
            if self.labels.is_none() { self.except_label(keys, vertex as i64) } else { keys };
        // The bits of keys order as the keys do, with NaN last, and a tie is settled by adding one.
        let keys: i64x8<S> = keys.bitcast();
        let ids = i64x8::splat(simd, i64::from(self.tree.ranks[vertex]) << 32 | vertex as i64);
        let (mut keys_in, mut ids_in) = (keys, ids);
        for slot in &mut self.slots {
            let held_keys: i64x8<S> = slot.keys.load(simd).bitcast();
            let held_ids = i64x8::load_array_ref(simd, &slot.ids);
            let precedes = keys.simd_lt(ids.simd_lt(held_ids).select(held_keys + 1, held_keys));
            held_keys.min(keys_in).bitcast::<f64x8<S>>().store_array(&mut slot.keys.0);
            precedes.select(ids_in, held_ids).store_array(&mut slot.ids);
            // What a lane gives up moves down to its next place.
            keys_in = held_keys.max(keys);
            ids_in = precedes.select(held_ids, ids);
        }
    }
}
