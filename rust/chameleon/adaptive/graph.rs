//! Phase 1: how strongly each vertex is drawn to those that it lists.
//!
//! The edges stay in the neighbour lists, one way each. Adding up both ways between two groups
//! gives what a symmetric graph would, without the cost of building one.

use rayon::prelude::*;

use super::constants::{GRAIN_NEIGHBORS, ONE_WAY, PULL_WIDTH};
use crate::Result;
use crate::chameleon::TASK_ROWS;
use crate::chameleon::density::{Density, vertices};
use crate::graph::Edge;
use crate::neighbors::NeighborLists;
use crate::runtime::{Run, memory};

/// The neighbour lists, with a pull above 0 and at most 1 for each entry.
pub struct PullGraph<'a> {
    pub lists: &'a NeighborLists,
    pub density: &'a Density,
    /// The logarithm of the mean distance to the nearest few, in units of the median spacing.
    pub log_grains: Vec<f32>,
    ends: Vec<End>,
    pulls: Vec<f32>,
}

/// What an edge needs to know of each of its ends, in units of the median spacing.
#[derive(Clone, Copy)]
struct End {
    /// One over the width of the bell curve here.
    sharpness: f32,
    /// The distance to the last neighbour listed.
    reach: f32,
    spacing: f32,
    sparsity: f32,
}

impl End {
    /// The strength of an edge of this length that comes in from another's list.
    #[inline]
    fn strength(self, length: f32) -> f32 {
        std::hint::select_unpredictable(length <= self.reach, 1.0, ONE_WAY)
    }
}

impl<'a> PullGraph<'a> {
    pub fn new(lists: &'a NeighborLists, density: &'a Density, run: &Run) -> Result<Self> {
        run.phase("graph", lists.len());
        let log_grains = log_grains(lists, density);
        let ends = ends(lists, density, &log_grains);
        let k = lists.k().max(1);
        let mut pulls = memory::zeros(lists.len(), k)?;
        pulls.par_chunks_mut(TASK_ROWS * k).enumerate().try_for_each(|(task, rows)| {
            for (row, vertex) in rows.chunks_exact_mut(k).zip(task * TASK_ROWS..) {
                let (neighbors, distances) = lists.of(vertex);
                let own = ends[vertex].sharpness;
                for ((pull, &other), &distance) in row.iter_mut().zip(neighbors).zip(distances) {
                    let (length, other) = (density.relative(distance), ends[other as usize]);
                    *pull = other.strength(length) * bell(length * own.min(other.sharpness));
                }
            }
            run.advance(rows.len() / k);
            run.check()
        })?;
        Ok(Self { lists, density, log_grains, ends, pulls })
    }

    pub fn len(&self) -> usize {
        self.lists.len()
    }

    /// The edges that a vertex lists, nearest first, weighted by their pull.
    #[inline(always)]
    pub fn edges(&self, vertex: usize) -> impl Iterator<Item = Edge> {
        let pulls = &self.pulls[vertex * self.lists.k()..];
        self.lists.of(vertex).0.iter().zip(pulls).map(|(&target, &weight)| Edge { target, weight })
    }

    /// Starts to load what [`Self::describe`] reads of a vertex.
    #[inline(always)]
    pub fn prefetch(&self, vertex: usize) {
        memory::prefetch(self.lists.of(vertex).1);
        memory::prefetch(&self.pulls[vertex * self.lists.k()..][..self.lists.k()]);
    }

    /// The edge at one place in a vertex's list.
    #[inline(always)]
    pub fn describe(&self, vertex: usize, place: usize) -> Description {
        let (target, distance) = self.lists.entry(vertex, place);
        let (target, length) = (target as usize, self.density.relative(distance));
        let (own, other) = (self.ends[vertex], self.ends[target]);
        // Nearly the logarithm of the length over the wider spacing, a ratio that is seldom above 2.
        let spacing = own.spacing.max(other.spacing);
        let stretch = 2.0 * (length - spacing) / (length + spacing);
        Description {
            target,
            strength: other.strength(length),
            pull: self.pulls[vertex * self.lists.k() + place],
            sparsity: own.sparsity.max(other.sparsity) + stretch.max(0.0),
        }
    }
}

/// All there is to know of an edge.
pub struct Description {
    pub target: usize,
    /// 1 if both ends list it, and else less.
    pub strength: f32,
    pub pull: f32,
    /// That of its sparser end, and more if it is longer than the spacing at both.
    pub sparsity: f32,
}

fn log_grains(lists: &NeighborLists, density: &Density) -> Vec<f32> {
    let log_grain = |vertex| match lists.of(vertex).1 {
        [] => 0.0,
        distances => {
            let nearest = &distances[..distances.len().min(GRAIN_NEIGHBORS)];
            libm::logf(density.relative(nearest.iter().sum::<f64>() / nearest.len() as f64))
        }
    };
    vertices(lists).map(log_grain).collect()
}

fn ends(lists: &NeighborLists, density: &Density, log_grains: &[f32]) -> Vec<End> {
    let end = |vertex: usize| {
        // A few distances are a noisy measure, so the whole neighbourhood has a say.
        let (neighbors, distances) = lists.of(vertex);
        let sum: f32 = neighbors.iter().map(|&other| log_grains[other as usize]).sum();
        let log_grain = (sum + log_grains[vertex]) / (neighbors.len() + 1) as f32;
        let reach = distances.last().map_or(0.0, |&last| density.relative(last));
        End {
            sharpness: libm::expf(-log_grain) / PULL_WIDTH,
            reach,
            spacing: density.relative(density.spacing[vertex]),
            sparsity: density.sparsity[vertex],
        }
    };
    vertices(lists).map(end).collect()
}

/// Close to `exp(-x * x)`, but cheaper, and never so small that it rounds to zero.
#[inline]
fn bell(x: f32) -> f32 {
    let x = x.min(50.0);
    let root = 8.0 / (8.0 + x * x);
    let square = root * root;
    (square * square) * (square * square)
}
