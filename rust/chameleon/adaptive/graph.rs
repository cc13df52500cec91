//! Phase 1: the weight of each edge, from the ranks that its ends give each other.
//!
//! Ranks don't care for the metric's scale, or for hubs, which many list and which list few of them.
//! An edge's *affinity* is its weight times a bell curve of its length, which sees gaps.
//!
//! The edges stay in the neighbour lists, one way each. Adding up both ways between two groups
//! gives what a symmetric graph would, without the cost of building one.

use std::hint::select_unpredictable;

use fearless_simd::{f32x16, prelude::*};
use rayon::prelude::*;

use crate::Result;
use crate::chameleon::TASK_ROWS;
use crate::chameleon::density::{Density, vertices};
use crate::chameleon::params::Params;
use crate::chameleon::sample::Sample;
use crate::neighbors::NeighborLists;
use crate::runtime::simd::vectorized;
use crate::runtime::{Run, memory};

/// The bell curve's width comes from this many neighbours. So few stay on a thin curve.
const BANDWIDTH_NEIGHBORS: usize = 4;

const LANES: usize = 16;

/// The first `k` entries of each neighbour list, with their weights.
pub struct RankGraph<'a> {
    pub lists: &'a NeighborLists,
    pub density: &'a Density,
    pub k: usize,
    /// A weight and an affinity for each entry.
    strengths: Vec<[f32; 2]>,
}

/// An entry of a list.
#[derive(Clone, Copy)]
pub struct Arc {
    pub target: u32,
    pub weight: f32,
    pub affinity: f32,
}

impl<'a> RankGraph<'a> {
    pub fn new(sample: &'a Sample, params: &Params, run: &Run) -> Result<Self> {
        let (lists, density, tuning) = (&*sample.lists, &sample.density, &params.tuning);
        run.phase("graph", lists.len());
        let suited = || super::n_neighbors(lists.len(), density.dimension, tuning);
        let k = params.n_neighbors.unwrap_or_else(suited).min(lists.k()).max(1);
        let weigher = Weigher {
            lengths: Lengths::new(lists, density, k)?,
            sharpness: sharpness(lists, density, tuning.bandwidth as f32),
            one_way: tuning.one_way as f32,
            root_weights: root_weights(k, (density.dimension / tuning.rank_dimension).min(1.0)),
            density,
        };
        let mut strengths: Vec<[f32; 2]> = memory::zeros(lists.len(), k)?;
        strengths.par_chunks_mut(TASK_ROWS * k).enumerate().try_for_each(|(task, rows)| {
            vectorized!(simd => for (row, vertex) in rows.chunks_exact_mut(k).zip(task * TASK_ROWS..) {
                weigher.weigh(simd, vertex, lists.nearest(vertex, k).0, row);
            });
            run.advance(rows.len() / k);
            run.check()
        })?;
        Ok(Self { lists, density, k, strengths })
    }

    pub fn len(&self) -> usize {
        self.lists.len()
    }

    /// What a vertex lists, nearest first.
    #[inline(always)]
    pub fn arcs(&self, vertex: usize) -> impl Iterator<Item = Arc> {
        let listed =
            self.lists.of(vertex).0.iter().zip(&self.strengths[vertex * self.k..][..self.k]);
        listed.map(|(&target, &[weight, affinity])| Arc { target, weight, affinity })
    }

    /// The entry at one place in a vertex's list.
    #[inline(always)]
    pub fn arc(&self, vertex: usize, place: usize) -> Arc {
        let [weight, affinity] = self.strengths[vertex * self.k + place];
        Arc { target: self.lists.entry(vertex, place).0, weight, affinity }
    }

    /// Starts to load a vertex's [`Self::arcs`].
    #[inline(always)]
    pub fn prefetch_arcs(&self, vertex: usize) {
        memory::prefetch(self.lists.targets(vertex));
        memory::prefetch(&self.strengths[vertex * self.k..][..self.k]);
    }

    /// Starts to load a vertex's list.
    #[inline(always)]
    pub fn prefetch(&self, vertex: usize) {
        self.lists.prefetch(vertex);
        memory::prefetch(&self.strengths[vertex * self.k..][..self.k]);
    }

    /// The sparsity of the sparser end of an edge, and more if it is longer than both spacings.
    #[inline(always)]
    pub fn sparsity(&self, vertex: usize, place: usize) -> f32 {
        let (target, distance) = self.lists.entry(vertex, place);
        let Density { spacing, sparsity, .. } = self.density;
        let stretch = self.density.length(distance) / spacing[vertex].max(spacing[target as usize]);
        // Few edges are long, and for the rest a quotient is as good as the logarithm.
        let stretch = if stretch > 2.0 {
            libm::logf(stretch)
        } else {
            (2.0 * (stretch - 1.0) / (stretch + 1.0)).max(0.0)
        };
        sparsity[vertex].max(sparsity[target as usize]) + stretch
    }
}

/// The lengths of each vertex's edges, in whole vectors that end in infinities.
struct Lengths {
    vectors: Vec<[f32; LANES]>,
    per_vertex: usize,
}

impl Lengths {
    fn new(lists: &NeighborLists, density: &Density, k: usize) -> Result<Self> {
        let per_vertex = k.div_ceil(LANES);
        let mut vectors: Vec<[f32; LANES]> = memory::zeros(lists.len(), per_vertex)?;
        vectors.par_chunks_mut(per_vertex).zip(vertices(lists)).for_each(|(row, vertex)| {
            let row = row.as_flattened_mut();
            row.fill(f32::INFINITY);
            let lengths = row.iter_mut().zip(lists.nearest(vertex, k).1);
            lengths.for_each(|(length, &distance)| *length = density.length(distance));
        });
        Ok(Self { vectors, per_vertex })
    }

    #[inline(always)]
    fn of(&self, vertex: usize) -> &[[f32; LANES]] {
        &self.vectors[vertex * self.per_vertex..][..self.per_vertex]
    }

    /// Twice the place of a length in a vertex's list, from 1; tied entries share the mean of
    /// theirs. It is 0 if the list ends before that length.
    #[inline(always)]
    fn double_rank<S: Simd>(&self, simd: S, vertex: usize, length: f32) -> usize {
        let (vectors, [mut nearer, mut no_further]) = (self.of(vertex), [0; 2]);
        for vector in vectors {
            let vector = f32x16::load_array_ref(simd, vector);
            nearer += vector.simd_lt(length).to_bitmask().count_ones() as usize;
            no_further += vector.simd_le(length).to_bitmask().count_ones() as usize;
        }
        let next = vectors.as_flattened()[nearer.min(LANES * vectors.len() - 1)];
        select_unpredictable((length <= next) & (next < f32::INFINITY), nearer + no_further + 1, 0)
    }
}

/// By double rank, the square root of a weight that falls as a `power` of the rank. The weights of
/// a list of `k` add up to 1.
fn root_weights(k: usize, power: f64) -> Vec<f32> {
    let weight = |rank: f64| libm::pow(rank.max(1.0), -power);
    let total: f64 = (1..=k).map(|rank| weight(rank as f64)).sum();
    let roots = (1..=2 * k).map(|double| (weight(double as f64 / 2.0) / total).sqrt() as f32);
    std::iter::once(0.0).chain(roots).collect()
}

struct Weigher<'a> {
    lengths: Lengths,
    sharpness: Vec<f32>,
    one_way: f32,
    root_weights: Vec<f32>,
    density: &'a Density,
}

impl Weigher<'_> {
    /// Fills in the weight and the affinity of each of a vertex's edges.
    #[inline(always)]
    fn weigh<S: Simd>(
        &self,
        simd: S,
        vertex: usize,
        neighbors: &[u32],
        strengths: &mut [[f32; 2]],
    ) {
        let vectors = neighbors.chunks(LANES).zip(self.lengths.of(vertex));
        let steps = self.lengths.of(vertex).as_flattened()[..neighbors.len()].windows(2);
        let has_ties = steps.fold(false, |any, step| any | (step[0] == step[1]));
        let (own_mass, own_sharpness) = (self.density.mass(vertex), self.sharpness[vertex]);
        let mut place = 0;
        for ((neighbors, lengths), strengths) in vectors.zip(strengths.chunks_mut(LANES)) {
            let [mut own, mut back, mut masses, mut sharpness] = [[1.0; LANES]; 4];
            for (lane, other) in neighbors.iter().map(|&other| other as usize).enumerate() {
                place += 1;
                own[lane] = self.root_weights[match has_ties {
                    true => self.lengths.double_rank(simd, vertex, lengths[lane]),
                    false => 2 * place,
                }];
                back[lane] =
                    self.root_weights[self.lengths.double_rank(simd, other, lengths[lane])];
                (masses[lane], sharpness[lane]) = (self.density.mass(other), self.sharpness[other]);
            }
            // Apart from the lookups, this loop runs on whole vectors.
            let mut found = [[0.0; 2]; LANES];
            for lane in 0..LANES {
                // A mutual edge is in both lists, so each holds half of it.
                let by_rank = own[lane] * (0.5 * back[lane] + self.one_way * own[lane]);
                let weight = (own_mass * masses[lane]).sqrt() * by_rank;
                let affinity = weight * bell(lengths[lane] * own_sharpness.min(sharpness[lane]));
                found[lane] = [weight, affinity.max(f32::MIN_POSITIVE)];
            }
            strengths.copy_from_slice(&found[..strengths.len()]);
        }
    }
}

/// For each vertex, one over the width of its bell curve.
fn sharpness(lists: &NeighborLists, density: &Density, bandwidth: f32) -> Vec<f32> {
    let log_width = |vertex| match lists.nearest(vertex, BANDWIDTH_NEIGHBORS).1 {
        [] => 0.0,
        nearest => {
            let total: f32 = nearest.iter().map(|&distance| density.length(distance)).sum();
            libm::logf(bandwidth * total / nearest.len() as f32)
        }
    };
    let log_widths: Vec<f32> = vertices(lists).map(log_width).collect();
    // A few distances are a noisy measure, so the whole neighbourhood has a say.
    let smoothed = |vertex: usize| {
        let neighbors = lists.nearest(vertex, density.k).0;
        let sum: f32 = neighbors.iter().map(|&other| log_widths[other as usize]).sum();
        libm::expf(-(sum + log_widths[vertex]) / (neighbors.len() + 1) as f32)
    };
    vertices(lists).map(smoothed).collect()
}

/// Close to `exp(-x * x)`, but cheaper, and never so small that it rounds to zero.
#[inline(always)]
fn bell(x: f32) -> f32 {
    let x = x.min(50.0);
    let root = 8.0 / (8.0 + x * x);
    let square = root * root;
    (square * square) * (square * square)
}
