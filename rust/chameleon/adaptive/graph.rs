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
    /// The distance to the last neighbour listed, in the same units.
    reaches: Vec<f32>,
    pulls: Vec<f32>,
}

/// The strength of an edge of this length that comes in from another's list.
#[inline]
fn strength(length: f32, reach: f32) -> f32 {
    std::hint::select_unpredictable(length <= reach, 1.0, ONE_WAY)
}

impl<'a> PullGraph<'a> {
    pub fn new(lists: &'a NeighborLists, density: &'a Density, run: &Run) -> Result<Self> {
        run.phase("graph", lists.len());
        let log_grains = log_grains(lists, density);
        let (sharpnesses, reaches): (Vec<f32>, Vec<f32>) = vertices(lists)
            .map(|vertex| (sharpness(vertex, lists, &log_grains), reach(vertex, lists, density)))
            .unzip();
        let k = lists.k().max(1);
        let mut pulls = memory::zeros(lists.len(), k)?;
        pulls.par_chunks_mut(TASK_ROWS * k).enumerate().try_for_each(|(task, rows)| {
            for (row, vertex) in rows.chunks_exact_mut(k).zip(task * TASK_ROWS..) {
                let (neighbors, distances) = lists.of(vertex);
                let own = sharpnesses[vertex];
                for ((pull, &other), &distance) in row.iter_mut().zip(neighbors).zip(distances) {
                    let (length, other) = (density.relative(distance), other as usize);
                    *pull = strength(length, reaches[other])
                        * bell(length * own.min(sharpnesses[other]));
                }
            }
            run.advance(rows.len() / k);
            run.check()
        })?;
        Ok(Self { lists, density, log_grains, reaches, pulls })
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
        self.lists.prefetch(vertex);
        memory::prefetch(&self.pulls[vertex * self.lists.k()..][..self.lists.k()]);
    }

    /// The edge at one place in a vertex's list.
    #[inline(always)]
    pub fn describe(&self, vertex: usize, place: usize) -> Description {
        let (target, distance) = self.lists.entry(vertex, place);
        let (target, length) = (target as usize, self.density.relative(distance));
        let Density { spacing, sparsity, .. } = self.density;
        // Nearly the logarithm of the length over the wider spacing, a ratio that is seldom above 2.
        let spacing = self.density.relative(larger(spacing[vertex], spacing[target]));
        let stretch = 2.0 * (length - spacing) / (length + spacing);
        Description {
            target,
            strength: strength(length, self.reaches[target]),
            pull: self.pulls[vertex * self.lists.k() + place],
            sparsity: larger(sparsity[vertex], sparsity[target]) + stretch.max(0.0),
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

/// One over the width of the bell curve at a vertex.
fn sharpness(vertex: usize, lists: &NeighborLists, log_grains: &[f32]) -> f32 {
    // A few distances are a noisy measure, so the whole neighbourhood has a say.
    let neighbors = lists.of(vertex).0;
    let sum: f32 = neighbors.iter().map(|&other| log_grains[other as usize]).sum();
    libm::expf(-(sum + log_grains[vertex]) / (neighbors.len() + 1) as f32) / PULL_WIDTH
}

fn reach(vertex: usize, lists: &NeighborLists, density: &Density) -> f32 {
    lists.of(vertex).1.last().map_or(0.0, |&last| density.relative(last))
}

/// Unlike `max`, this needs no test for NaN.
#[inline(always)]
fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// Close to `exp(-x * x)`, but cheaper, and never so small that it rounds to zero.
#[inline]
fn bell(x: f32) -> f32 {
    let x = x.min(50.0);
    let root = 8.0 / (8.0 + x * x);
    let square = root * root;
    (square * square) * (square * square)
}
