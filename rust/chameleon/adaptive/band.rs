//! Redrawing one border by random walks.
//!
//! Each vertex in a band along the border is described by where short walks from it end, and takes
//! the side whose vertices it resembles more. Judging it so, rather than by where most walks end,
//! keeps a large cluster from swallowing a small one.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::graph::RankGraph;
use crate::Result;
use crate::chameleon::tuning::Tuning;
use crate::graph::HalfEdge;
use crate::runtime::Run;

/// A vertex's place while it is in no band.
pub const OUTSIDE: u32 = u32::MAX;

/// The vertices near one border that are free to change sides.
pub struct Band {
    vertices: Vec<u32>,
    /// The side of each: `true` for the first.
    sides: Vec<bool>,
    /// The edges among them, `k` for each, by their places in `vertices`.
    edges: Vec<HalfEdge>,
    k: usize,
    /// For each, the weight of its edges to fixed vertices of the first side, and of all its edges.
    to_first: Vec<f32>,
    degrees: Vec<f32>,
    /// For each, the weight of the edges among its own copies.
    loops: Vec<f32>,
}

impl Band {
    /// Grows a band from the vertices that are `touching` the other side. `side` is `None` outside
    /// the two clusters. `places` is [`OUTSIDE`] for all their vertices, and is left so.
    pub fn around(
        touching: &[u32],
        side: impl Fn(u32) -> Option<bool>,
        graph: &RankGraph,
        places: &[AtomicU32],
        tuning: &Tuning,
    ) -> Self {
        let place = |vertex: u32| &places[vertex as usize];
        let mut vertices = Vec::new();
        let admit = |vertex: u32, vertices: &mut Vec<u32>| {
            if side(vertex).is_some() && place(vertex).load(Relaxed) == OUTSIDE {
                place(vertex).store(vertices.len() as u32, Relaxed);
                vertices.push(vertex);
            }
        };
        touching.iter().for_each(|&vertex| admit(vertex, &mut vertices));
        let (most, mut searched) = ((tuning.band * vertices.len() as f64) as usize, 0);
        while searched < vertices.len() && vertices.len() < most {
            graph
                .arcs(vertices[searched] as usize)
                .for_each(|arc| admit(arc.target, &mut vertices));
            searched += 1;
        }

        let (k, len) = (graph.k, vertices.len());
        let mut edges = vec![HalfEdge { target: 0, weight: 0.0 }; len * k];
        let masses = vertices.iter().map(|&vertex| graph.density.mass(vertex as usize));
        let loops: Vec<f32> =
            masses.map(|mass| mass * ((mass - 1.0) / k as f32).clamp(0.0, 1.0)).collect();
        let (mut to_first, mut degrees) = (vec![0.0; len], loops.clone());
        for (own, (row, &vertex)) in edges.chunks_exact_mut(k).zip(&vertices).enumerate() {
            for (edge, arc) in row.iter_mut().zip(graph.arcs(vertex as usize)) {
                let Some(is_first) = side(arc.target) else { continue };
                let weight = arc.weight.min(arc.affinity / tuning.walk_affinity as f32);
                degrees[own] += weight;
                match place(arc.target).load(Relaxed) {
                    OUTSIDE => to_first[own] += f32::from(u8::from(is_first)) * weight,
                    target => {
                        *edge = HalfEdge { target, weight };
                        degrees[target as usize] += weight;
                    }
                }
            }
        }
        vertices.iter().for_each(|&vertex| place(vertex).store(OUTSIDE, Relaxed));
        let sides = vertices.iter().map(|&vertex| side(vertex) == Some(true)).collect();
        Self { vertices, sides, edges, k, to_first, degrees, loops }
    }

    /// The vertices that belong on the other side, surest first. `masses` are the whole sides'.
    pub fn crossings(
        &self,
        masses: [f64; 2],
        graph: &RankGraph,
        tuning: &Tuning,
        run: &Run,
    ) -> Result<Vec<u32>> {
        let length = (tuning.walk / graph.density.dimension.max(2.0)).max(tuning.steps);
        let length = length.min((masses[0].min(masses[1]) / tuning.rows_per_step).ceil());
        // With this much momentum, a few steps go as far as a walk of that length.
        let steps = length.min(tuning.steps);
        let momentum = ((length - steps) / (length + steps)) as f32;
        // From 1 if all walks end on the first side, to -1. Square roots, as in Hellinger's distance.
        let profile =
            |share: &f32| share.clamp(0.0, 1.0).sqrt() - (1.0 - share).clamp(0.0, 1.0).sqrt();
        let profiles: Vec<f32> =
            self.walk(steps as usize, momentum, run)?.iter().map(profile).collect();

        // Outside the band the profiles are 1 and -1, so only the band moves their midpoint from 0.
        let mut midpoint = 0.0;
        for ((&vertex, &is_first), &profile) in self.vertices.iter().zip(&self.sides).zip(&profiles)
        {
            let shift = f64::from(profile) - if is_first { 1.0 } else { -1.0 };
            let mass = f64::from(graph.density.mass(vertex as usize));
            midpoint += 0.5 * shift * mass / masses[usize::from(!is_first)];
        }
        let crosses = |&at: &usize| (f64::from(profiles[at]) > midpoint) != self.sides[at];
        let mut crossing: Vec<usize> = (0..self.vertices.len()).filter(crosses).collect();
        let margin = |at: usize| (f64::from(profiles[at]) - midpoint).abs();
        crossing.sort_by(|&a, &b| margin(b).total_cmp(&margin(a)));
        Ok(crossing.into_iter().map(|at| self.vertices[at]).collect())
    }

    /// For each vertex, the share of its walks that end on the first side.
    fn walk(&self, steps: usize, momentum: f32, run: &Run) -> Result<Vec<f32>> {
        let mut shares: Vec<f32> = self.sides.iter().map(|&side| u8::from(side).into()).collect();
        let (mut sums, mut before) = (self.to_first.clone(), shares.clone());
        for left in (0..steps).rev() {
            // A plain last step smooths out the ripples that momentum leaves.
            let momentum = if left > 0 { momentum } else { 0.0 };
            sums.copy_from_slice(&self.to_first);
            for (own, row) in self.edges.chunks_exact(self.k).enumerate() {
                let share = shares[own];
                let mut sum = self.loops[own] * share;
                for edge in row {
                    sum += edge.weight * shares[edge.target as usize];
                    sums[edge.target as usize] += edge.weight * share;
                }
                sums[own] += sum;
            }
            let means = sums.iter().zip(&self.degrees).zip(&shares);
            for (next, ((sum, &degree), &share)) in before.iter_mut().zip(means) {
                let mean = if degree > 0.0 { sum / degree } else { share };
                *next = mean + momentum * (mean - *next);
            }
            std::mem::swap(&mut shares, &mut before);
            run.check()?;
        }
        Ok(shares)
    }
}
