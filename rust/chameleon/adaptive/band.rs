//! Smoothing one border.
//!
//! In a band along it each vertex takes the mean side of its neighbours, again and again, while the
//! clusters' summits hold still. That straightens the border, and since neighbour lists lean
//! towards higher density, it also slides it down into the valley.

use super::constants::{BAND_DEPTH, FULL_PULL, MOMENTUM, SMOOTHING, SUMMIT};
use super::graph::PullGraph;
use crate::Result;
use crate::graph::Edge;
use crate::runtime::Run;

/// The leanings of the vertices that keep their sides.
const FIXED: [f32; 2] = [1.0, -1.0];

/// The vertices near one border that are free to change sides.
pub struct Band {
    vertices: Vec<u32>,
    /// From 1 for the first side to -1 for the second: [`FIXED`], then one for each vertex.
    leanings: Vec<f32>,
    /// `k` for each vertex, to places in `leanings`.
    edges: Vec<Edge>,
    k: usize,
    /// For each vertex, one over the weight of its edges and itself.
    shares: Vec<f32>,
}

/// A vertex that belongs on the other side of a border.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub vertex: u32,
    pub to: i8,
}

impl Band {
    /// How often to average, on data of this dimension.
    pub fn rounds(dimension: f64) -> usize {
        (SMOOTHING / dimension.max(2.0)) as usize
    }

    /// `side` is 1 or -1 in the two clusters, and 0 outside them.
    /// `places` has a zero for every vertex of the graph, and is left so.
    pub fn around(
        touching: Vec<u32>,
        side: impl Fn(u32) -> i8,
        peaks: [f32; 2],
        graph: &PullGraph,
        places: &mut [u32],
    ) -> Self {
        let home = |vertex: u32| usize::from(side(vertex) < 0);
        let mut vertices = nearby(touching, |vertex| side(vertex) != 0, graph, places);
        vertices.retain(|&v| graph.density.sparsity[v as usize] > peaks[home(v)] + SUMMIT);
        vertices.iter().zip(FIXED.len() as u32..).for_each(|(&v, at)| places[v as usize] = at);

        let k = graph.lists.k();
        let mut edges = vec![Edge { target: 0, weight: 0.0 }; vertices.len() * k];
        let mut shares = Vec::with_capacity(vertices.len());
        for (row, &vertex) in edges.chunks_exact_mut(k).zip(&vertices) {
            let per_row = (graph.density.rows(vertex as usize) as f32).recip();
            let mut total = 1.0f32;
            for (local, Edge { target, weight }) in row.iter_mut().zip(graph.edges(vertex as usize))
            {
                let weight = (weight / FULL_PULL).min(1.0)
                    * f32::from(side(target).abs())
                    * graph.density.rows(target as usize) as f32
                    * per_row;
                *local = Edge { target: places[target as usize].max(home(target) as u32), weight };
                total += weight;
            }
            shares.push(total.recip());
        }
        vertices.iter().for_each(|&vertex| places[vertex as usize] = 0);
        let leanings = FIXED.into_iter().chain(vertices.iter().map(|&v| side(v).into())).collect();
        Self { vertices, leanings, edges, k, shares }
    }

    /// The vertices that end up on the other side.
    pub fn smooth(self, rounds: usize, run: &Run) -> Result<Vec<Crossing>> {
        let (mut now, mut before) = (self.leanings.clone(), self.leanings.clone());
        for _ in 0..rounds {
            let rows = self.edges.chunks_exact(self.k).zip(&self.shares).zip(&now[FIXED.len()..]);
            for (leaning, ((row, share), own)) in before[FIXED.len()..].iter_mut().zip(rows) {
                let pulled: f32 =
                    row.iter().map(|edge| edge.weight * now[edge.target as usize]).sum();
                let mean = (pulled + own) * share;
                *leaning = mean + MOMENTUM * (mean - *leaning);
            }
            std::mem::swap(&mut now, &mut before);
            run.check()?;
        }
        let changes = self.leanings.iter().zip(&now).skip(FIXED.len()).zip(&self.vertices);
        let crossed = changes.filter(|((first, last), _)| *first * *last < 0.0);
        Ok(crossed.map(|((&from, _), &vertex)| Crossing { vertex, to: -from as i8 }).collect())
    }
}

/// The `allowed` vertices within [`BAND_DEPTH`] edges of `start`. `seen` is all zeros, and is left so.
fn nearby(
    start: Vec<u32>,
    allowed: impl Fn(u32) -> bool,
    graph: &PullGraph,
    seen: &mut [u32],
) -> Vec<u32> {
    let mut found = Vec::new();
    let mut visit = |vertex: u32, found: &mut Vec<u32>| {
        if seen[vertex as usize] == 0 && allowed(vertex) {
            seen[vertex as usize] = 1;
            found.push(vertex);
        }
    };
    start.into_iter().for_each(|vertex| visit(vertex, &mut found));
    let mut searched = 0;
    for _ in 0..BAND_DEPTH {
        for place in std::mem::replace(&mut searched, found.len())..found.len() {
            let neighbors = graph.lists.of(found[place] as usize).0;
            neighbors.iter().for_each(|&other| visit(other, &mut found));
        }
    }
    found.iter().for_each(|&vertex| seen[vertex as usize] = 0);
    found
}
