//! The undirected graph of some neighbour lists: an edge exists if either end lists the other.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{prelude::*, u32x8};
use rayon::prelude::*;

use super::sparse::{RowBlock, tasks};
use super::{Branch, Graph, Groups, HalfEdge, TASK_VERTICES};
use crate::Result;
use crate::runtime::Run;
use crate::runtime::simd::vectorized;

const LIGHTEST: f32 = f32::MIN_POSITIVE;

/// 2^80, which leaves room to add up 2^40 weights.
const HEAVIEST: f32 = (1u128 << 80) as f32;

/// A vertex and one that it lists.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pair {
    /// The vertex, and then its neighbour.
    pub ends: [u32; 2],
    /// The lesser, if the two lists disagree.
    pub distance: f64,
    /// Whether the neighbour lists the vertex too.
    pub mutual: bool,
}

impl Pair {
    /// Visits the pairs of `vertices` in order. `list` gives a vertex's neighbours and distances.
    #[inline]
    pub fn for_each<'a>(
        vertices: Range<usize>,
        list: impl Fn(usize) -> (&'a [u32], &'a [f64]),
        mut visit: impl FnMut(Self),
    ) {
        vectorized!(simd => for vertex in vertices {
            let (neighbors, distances) = list(vertex);
            for (&neighbor, &distance) in neighbors.iter().zip(distances) {
                let (listed, back) = list(neighbor as usize);
                let place = place_of(simd, vertex as u32, listed);
                let mutual = place < listed.len();
                let back = back.get(select_unpredictable(mutual, place, 0)).unwrap_or(&distance);
                let back = *select_unpredictable(mutual, back, &distance);
                let distance = if back < distance { back } else { distance };
                visit(Self { ends: [vertex as u32, neighbor], distance, mutual });
            }
        });
    }
}

/// Where a list names `vertex`, or else a place past its end.
///
/// Whole vectors are compared, the last overlapping the one before, and there is no early exit to
/// mispredict.
#[inline(always)]
fn place_of<S: Simd>(simd: S, vertex: u32, list: &[u32]) -> usize {
    const LANES: usize = 8;
    let Some(last) = list.len().checked_sub(LANES) else {
        return list.iter().position(|&listed| listed == vertex).unwrap_or(usize::MAX);
    };
    let (mut place, mut first) = (usize::MAX, 0);
    while first < list.len() {
        first = first.min(last);
        let hits = u32x8::from_slice(simd, &list[first..][..LANES]).simd_eq(vertex).to_bitmask();
        place = select_unpredictable(hits == 0, place, first + hits.trailing_zeros() as usize);
        first += LANES;
    }
    place
}

impl Graph {
    /// The graph of the lists of `len` vertices. No list may name its own vertex, or any twice.
    ///
    /// `weight` must not care which end is first. What it returns is brought into the range in
    /// which sums of weights are safe. A row holds the vertex's own list, in order, and then the
    /// others that list it.
    pub fn from_lists<'a>(
        len: usize,
        list: impl Fn(usize) -> (&'a [u32], &'a [f64]) + Sync,
        weight: impl Fn(Pair) -> f64 + Sync,
        run: &Run,
    ) -> Result<Self> {
        let weigh = |one_way: &mut Vec<Branch>, vertices: Range<usize>| {
            run.check()?;
            let n_pairs = vertices.clone().map(|vertex| list(vertex).0.len()).sum();
            let mut weights = Vec::with_capacity(n_pairs);
            one_way.resize(n_pairs, Branch::zeroed());
            let mut kept = 0;
            Pair::for_each(
                vertices,
                &list,
                #[inline(always)]
                |pair| {
                    let weight = (weight(pair) as f32).clamp(LIGHTEST, HEAVIEST);
                    weights.push(weight);
                    // Every pair is written and only some are kept, which needs no branch.
                    one_way[kept] = Branch { ends: pair.ends, weight };
                    kept += usize::from(!pair.mutual);
                },
            );
            Ok((weights, one_way[..kept].to_vec()))
        };
        let weighed = tasks(len).map_init(Vec::new, weigh);
        let (weights, one_way): (Vec<_>, Vec<_>) = weighed.collect::<Result<_>>()?;

        let mut incoming = vec![Vec::new(); weights.len()];
        for edges in one_way {
            run.check()?;
            for edge in edges {
                incoming[edge.ends[1] as usize / TASK_VERTICES].push(edge);
            }
        }

        let block = |vertices: Range<usize>, (): &mut ()| {
            let task = vertices.start / TASK_VERTICES;
            let (mut weights, incoming) = (weights[task].as_slice(), &incoming[task]);
            let rows = incoming.iter().map(|edge| edge.ends[1] - vertices.start as u32);
            let by_row = Groups::new(rows.collect(), vertices.len());
            let mut block = RowBlock::new(vertices.len(), weights.len() + incoming.len());
            for (row, vertex) in vertices.enumerate() {
                let listed = list(vertex).0;
                let own = listed.iter().copied().zip(weights.iter().copied());
                let others = by_row.members(row).iter().map(|&edge| incoming[edge as usize]);
                let edges = own.chain(others.map(|edge| (edge.ends[0], edge.weight)));
                block.push_row(edges.map(|(target, weight)| (HalfEdge { target, weight }, true)));
                weights = &weights[listed.len()..];
            }
            block
        };
        Self::build(len, || (), block, run)
    }
}
