//! One walk through the tree for eight queries, a SIMD lane each.

use std::hint::select_unpredictable;

use fearless_simd::{f64x8, i64x8, mask64x8, prelude::*, u32x16};

use super::nearest::{Nearest, id, nowhere};
use super::route::{Path, Pending};
use super::{BUCKET, BUCKET_COLUMNS, KdTree, LEAF, Node};
use crate::distance::kernel::{self, LANES, Lanes, Norm, with_norm};
use crate::neighbors::Neighbor;
use crate::runtime::memory;
use crate::runtime::simd::{ones, vectorized};

/// The label of a query that is not in the tree, and of a node whose points' labels differ.
pub const NO_LABEL: u32 = u32::MAX;

/// A query never finds a point that has its own label. Without these, a point's label is its vertex.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    pub of_vertex: &'a [u32],
    pub of_node: &'a [u32],
}

/// A leaf that has points within one query's bound.
#[derive(Clone, Copy, Default)]
struct Hit {
    keys: [f64; LEAF],
    /// A bit for each such point.
    points: u64,
    lane: usize,
    first: usize,
}

/// Eight queries, what they have found, and the working space to reuse for the next eight.
pub struct Walk<'a> {
    tree: &'a KdTree,
    labels: Option<Labels<'a>>,
    queries: Vec<Lanes>,
    query_labels: [i64; LANES],
    query_bounds: Lanes,
    nearest: Nearest,
    pending: Pending,
    path: Path,
    hits: Vec<Hit>,
    /// How many vectors of keys the walks so far have worked out.
    pub steps: usize,
}

impl<'a> Walk<'a> {
    pub fn new(tree: &'a KdTree, k: usize, labels: Option<Labels<'a>>) -> Self {
        Self {
            tree,
            labels,
            queries: vec![Lanes::default(); tree.columns],
            query_labels: [0; LANES],
            query_bounds: Lanes::default(),
            nearest: Nearest::new(k),
            pending: Pending::new(labels.is_some()),
            path: Path::TO_ROOT,
            hits: vec![Hit::default(); LANES * LANES],
            steps: 0,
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
        for (lanes, value) in self.queries.iter_mut().zip(source.leaves.row(vertex)) {
            lanes.0[lane] = value;
        }
        (self.query_labels[lane], self.query_bounds.0[lane]) = (label.into(), bound);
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
        self.nearest.list(lane, Neighbor::none_within(self.pending.floors.0[lane]))
    }

    #[inline(always)]
    fn search<S: Simd, N: Norm>(&mut self, simd: S, home: [u32; 2]) {
        self.nearest.clear(self.query_bounds);
        self.pending.floors = Lanes([f64::INFINITY; LANES]);
        let nodes = self.tree.nodes.as_slice();

        // The way down to `home` needs no box, and its leaf gives the bounds that rule most out.
        let home = self.path.lead_to(home, nodes);
        let mut is_at_home = true;
        self.pending.push(home, self.keys_to_box::<S, N>(simd, home), self.query_bounds.load(simd));
        loop {
            let bounds = self.nearest.bounds().load(simd);
            let Some((number, keys)) = self.pending.pop(simd) else {
                if !std::mem::take(&mut is_at_home) {
                    return;
                }
                for sibling in self.path.siblings() {
                    self.pending.push(sibling, self.keys_to_box::<S, N>(simd, sibling), bounds);
                }
                continue;
            };
            let node = nodes[number as usize];
            let wanted = keys.simd_le(self.nearest.bounds_for(simd, node.lowest_rank));
            if wanted.all_false() {
                self.pending.lower_floors(keys);
                continue;
            }
            if node.split == 0 {
                self.scan_together::<S, N>(simd, node);
                continue;
            }
            // A list with no bound yet would take every point, so it starts with the nearest leaves.
            if N::columns(self.tree.columns) >= BUCKET_COLUMNS
                && node.vertices().len() <= BUCKET
                && (wanted & bounds.simd_eq(f64::INFINITY)).all_false()
            {
                self.pending.lower_floors(wanted.select(bounds, keys));
                self.scan_apart::<S, N>(simd, node, wanted.to_bitmask());
                continue;
            }
            self.steps += 2;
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
            Some(labels) => self.except_label(keys, labels.of_node[node as usize]),
            None => keys,
        }
    }

    /// `keys`, but for the queries that have `label`.
    #[inline(always)]
    fn except_label<S: Simd>(&self, keys: f64x8<S>, label: u32) -> f64x8<S> {
        let labels = i64x8::load_array_ref(keys.simd, &self.query_labels);
        labels.simd_eq(i64::from(label)).select(nowhere(keys.simd), keys)
    }

    /// Offers each point of a leaf to all the lists at once.
    #[inline(always)]
    fn scan_together<S: Simd, N: Norm>(&mut self, simd: S, leaf: Node) {
        let (tree, vertices) = (self.tree, leaf.vertices());
        self.steps += LEAF;
        for first in vertices.clone().step_by(LANES) {
            let [a, b, c, d] = tree.leaves.keys_to_four::<S, N>(simd, &self.queries, first);
            let [e, f, g, h] = tree.leaves.keys_to_four::<S, N>(simd, &self.queries, first + 4);
            let mut keys = [a, b, c, d, e, f, g, h];
            if let Some(labels) = self.labels {
                for (keys, &label) in keys.iter_mut().zip(&labels.of_vertex[first..]) {
                    *keys = self.except_label(*keys, label);
                    self.pending.lower_floors(*keys);
                }
            }
            // One mask for eight points costs one mispredicted branch instead of several.
            let (mut wanted, bounds) = (0, self.nearest.bounds().load(simd));
            for (point, keys) in keys.iter().enumerate() {
                wanted |= u64::from(keys.simd_le(bounds).any_true()) << point;
            }
            for point in ones(wanted & ((1 << LANES.min(vertices.end - first)) - 1)) {
                let (mut keys, vertex) = (keys[point % LANES], first + point);
                if self.labels.is_none() {
                    keys = self.except_label(keys, vertex as u32);
                }
                self.nearest.insert(keys, i64x8::splat(simd, id(&tree.ranks, vertex)));
            }
        }
    }

    /// Offers the points of a node within one bucket to the lists of some `lanes`, one list at a time.
    ///
    /// Each step notes all that the next has to do, which leaves few branches to mispredict.
    #[inline(always)]
    fn scan_apart<S: Simd, N: Norm>(&mut self, simd: S, node: Node, lanes: u64) {
        let (tree, vertices) = (self.tree, node.vertices());
        let bucket = vertices.start / BUCKET;
        let in_node = ((1 << vertices.len().div_ceil(LEAF)) - 1) << (vertices.start / LEAF % LANES);
        // A byte for each lane, with a bit for each leaf that it wants.
        let mut pairs = 0;
        for lane in ones(lanes) {
            let boxes =
                tree.leaves.keys_to_boxes::<S, N>(simd, (&self.queries, lane % LANES), bucket);
            pairs |= (self.nearest.would_take(lane % LANES, boxes) & in_node) << (LANES * lane);
        }
        self.steps += (lanes.count_ones() + 2 * pairs.count_ones()) as usize;

        let mut n_hits = 0;
        for pair in ones(pairs) {
            let (lane, leaf) = (pair / LANES % LANES, bucket * LANES + pair % LANES);
            let [low, high] = tree.leaves.keys_to_points::<S, N>(simd, (&self.queries, lane), leaf);
            let bound = self.nearest.bounds().0[lane];
            let hit = &mut self.hits[n_hits];
            low.store_slice(&mut hit.keys[..LANES]);
            high.store_slice(&mut hit.keys[LANES..]);
            hit.points =
                low.simd_le(bound).to_bitmask() | high.simd_le(bound).to_bitmask() << LANES;
            (hit.lane, hit.first) = (lane, leaf * LEAF);
            n_hits += usize::from(hit.points != 0);
        }

        for hit in &self.hits[..n_hits] {
            let (lane, first) = (hit.lane % LANES, hit.first);
            let real = (1 << LEAF.min(vertices.end - first)) - 1;
            let own = self.own_points(simd, self.query_labels[lane] as u32, first);
            for point in ones(hit.points & real & !own) {
                self.nearest.offer(lane, hit.keys[point % LEAF], id(&tree.ranks, first + point));
            }
        }
        if n_hits > 0 {
            self.nearest.flush(simd);
        }
    }

    /// A bit for each point with this label, in the leaf from vertex `first` on.
    #[inline(always)]
    fn own_points<S: Simd>(&self, simd: S, label: u32, first: usize) -> u64 {
        let Some(labels) = self.labels else {
            return u64::from(label as usize / LEAF == first / LEAF) << (label as usize % LEAF);
        };
        match labels.of_vertex[first..].first_chunk() {
            Some(leaf) => u32x16::load_array_ref(simd, leaf).simd_eq(label).to_bitmask(),
            None => labels.of_vertex[first..]
                .iter()
                .rfold(0, |own, &l| own << 1 | u64::from(l == label)),
        }
    }
}
