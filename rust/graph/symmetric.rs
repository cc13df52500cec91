//! The undirected graph of some neighbour lists: an edge exists if either end lists the other.

use rayon::prelude::*;

use super::{Edge, Graph, Groups, TASK_VERTICES};
use crate::Result;
use crate::runtime::Run;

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
    /// The pairs of one vertex. `list` gives any vertex's neighbours and their distances.
    #[inline]
    pub fn all_of<'a>(
        vertex: usize,
        list: &impl Fn(usize) -> (&'a [u32], &'a [f64]),
    ) -> impl Iterator<Item = Self> {
        let (neighbors, distances) = list(vertex);
        let vertex = vertex as u32;
        neighbors.iter().zip(distances).map(move |(&neighbor, &distance)| {
            let (listed, back) = list(neighbor as usize);
            // Counted from 1. A sum has no early exit to mispredict, and a vertex is listed once.
            let found = listed.iter().zip(1u32..).map(|(&v, at)| if v == vertex { at } else { 0 });
            let place = found.sum::<u32>() as usize;
            let distance = back.get(place.wrapping_sub(1)).map_or(distance, |d| d.min(distance));
            Self { ends: [vertex, neighbor], distance, mutual: place > 0 }
        })
    }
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
        let weigh = |task: usize| {
            run.check()?;
            let vertices = task * TASK_VERTICES..len.min((task + 1) * TASK_VERTICES);
            let mut weights = Vec::with_capacity(vertices.clone().map(|v| list(v).0.len()).sum());
            let mut one_way = Vec::new();
            for vertex in vertices {
                for pair in Pair::all_of(vertex, &list) {
                    let weight = (weight(pair) as f32).clamp(LIGHTEST, HEAVIEST);
                    weights.push(weight);
                    if !pair.mutual {
                        one_way.push((pair.ends[1], Edge { target: pair.ends[0], weight }));
                    }
                }
            }
            Ok((weights, one_way))
        };
        let tasks = (0..len.div_ceil(TASK_VERTICES)).into_par_iter();
        let (weights, one_way): (Vec<_>, Vec<_>) = tasks.map(weigh).collect::<Result<_>>()?;
        let (owners, unlisted): (_, Vec<Edge>) = one_way.into_iter().flatten().unzip();
        run.check()?;
        let by_owner = Groups::new(owners, len);

        let degrees = (0..len).map(|vertex| list(vertex).0.len() + by_owner.members(vertex).len());
        let mut graph = Self::with_degrees(degrees)?;
        graph.tasks().zip(weights).enumerate().try_for_each(
            |(task, ((starts, edges), weights))| {
                let (mut weights, mut places) = (weights.into_iter(), edges.iter_mut());
                for vertex in (task * TASK_VERTICES..).take(starts.len() - 1) {
                    let listed = list(vertex).0.iter().zip(&mut weights);
                    let listed = listed.map(|(&target, weight)| Edge { target, weight });
                    listed.zip(&mut places).for_each(|(edge, place)| *place = edge);
                    let others =
                        by_owner.members(vertex).iter().map(|&edge| unlisted[edge as usize]);
                    others.zip(&mut places).for_each(|(edge, place)| *place = edge);
                }
                run.check()
            },
        )?;
        Ok(graph)
    }
}

const LIGHTEST: f32 = f32::MIN_POSITIVE;

/// 2^80, which leaves room to add up 2^40 weights.
const HEAVIEST: f32 = (1u128 << 80) as f32;
