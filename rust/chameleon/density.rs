//! How crowded each object's surroundings are, as far as the neighbour lists can tell.

use rayon::prelude::*;

use super::TASK_ROWS;
use crate::neighbors::NeighborLists;
use crate::points::Distinct;

/// Lengths are kept within this factor of the typical spacing, so that `f32` holds their squares.
const MOST_RATIO: f32 = 1e15;

/// One entry for each vertex, and two figures for all of them.
pub struct Density {
    /// The mean distance to its neighbours; infinite if it has none.
    pub spacing: Vec<f64>,
    /// The logarithm of its spacing over the median, less what repeated rows nearby make up for.
    /// It is 0 for a typical vertex, and for one that lists no neighbour.
    pub sparsity: Vec<f32>,
    /// How many dimensions the objects fill around a typical vertex; at least 1.
    pub dimension: f64,
    /// How many rows it stands for. Empty if no row is repeated.
    copies: Vec<u32>,
    per_spacing: f64,
}

impl Density {
    pub fn new(lists: &NeighborLists, distinct: &Distinct) -> Self {
        let (spacing, fills): (Vec<f64>, Vec<f32>) =
            vertices(lists).map(|vertex| spacing_and_fill(lists.of(vertex).1)).unzip();
        let counts =
            vertices(lists).map(|vertex| distinct.count(lists.ranks()[vertex] as usize) as u32);
        let mut density = Self {
            per_spacing: quantile(spacing.iter().copied(), 0.5).recip(),
            dimension: dimension(&fills),
            copies: if distinct.has_copies() { counts.collect() } else { Vec::new() },
            sparsity: fills,
            spacing,
        };
        density.sparsity =
            vertices(lists).map(|vertex| density.sparsity_at(vertex, lists)).collect();
        density
    }

    /// A distance in units of the median spacing.
    #[inline]
    pub fn relative(&self, distance: f64) -> f32 {
        ((distance * self.per_spacing) as f32).clamp(MOST_RATIO.recip(), MOST_RATIO)
    }

    /// The number of rows that a vertex stands for.
    #[inline]
    pub fn rows(&self, vertex: usize) -> usize {
        self.copies.get(vertex).map_or(1, |&copies| copies as usize)
    }

    fn sparsity_at(&self, vertex: usize, lists: &NeighborLists) -> f32 {
        let neighbors = lists.of(vertex).0;
        if neighbors.is_empty() {
            return 0.0;
        }
        let sparsity = libm::logf(self.relative(self.spacing[vertex]));
        if self.copies.is_empty() {
            return sparsity;
        }
        // Were the copies spread out a little, they would shorten the spacing by this much.
        let rows = neighbors.iter().map(|&other| self.rows(other as usize)).sum::<usize>();
        let crowding = (rows + self.rows(vertex)) as f32 / (neighbors.len() + 1) as f32;
        sparsity - libm::logf(crowding) / self.dimension as f32
    }
}

/// All the vertices, for a parallel loop that does little for each.
pub fn vertices(lists: &NeighborLists) -> impl IndexedParallelIterator<Item = usize> {
    (0..lists.len()).into_par_iter().with_min_len(TASK_ROWS)
}

/// The mean distance, and the mean of all but the last as a fraction of the last (else NaN).
fn spacing_and_fill(distances: &[f64]) -> (f64, f32) {
    let Some((last, others)) = distances.split_last() else { return (f64::INFINITY, f32::NAN) };
    let sum: f64 = others.iter().sum();
    ((sum + last) / distances.len() as f64, (sum / (last * others.len() as f64)) as f32)
}

/// Points that fill a ball of d dimensions lie on average d / (d + 1) of the way to its rim.
fn dimension(fills: &[f32]) -> f64 {
    // Whole numbers add up to the same total in any order.
    const STEPS: u64 = 1 << 20;
    let known = fills.par_iter().with_min_len(TASK_ROWS).filter(|fill| !fill.is_nan());
    let parts = known.map(|fill| (fill * STEPS as f32) as u64).map(|inner| [inner, STEPS]);
    let [inner, all] = parts.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    (inner as f64 / all.saturating_sub(inner).max(1) as f64).max(1.0)
}

/// The value above this share (under 1) of the positive, finite values, or 1 if there are none.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut ordinary: Vec<u64> = values.filter(|v| v.is_normal()).map(f64::to_bits).collect();
    let place = (share * ordinary.len() as f64) as usize;
    if ordinary.is_empty() { 1.0 } else { f64::from_bits(*ordinary.select_nth_unstable(place).1) }
}
