//! How crowded each vertex's surroundings are, as far as the neighbour lists can tell.

use rayon::prelude::*;

use super::TASK_ROWS;
use super::tuning::Tuning;
use crate::neighbors::NeighborLists;

/// Lengths and masses are kept within this factor of the typical one, so that `f32` holds squares.
const MOST_RATIO: f32 = 1e15;

/// One entry for each vertex, and a few figures for all of them.
#[derive(Clone)]
pub struct Density {
    /// The mean length of the edges to its nearest few; 1 if it has none.
    pub spacing: Vec<f32>,
    /// The logarithm of its spacing, less what mass nearby makes up for. 0 is typical.
    pub sparsity: Vec<f32>,
    /// How many dimensions the objects fill around a typical vertex; at least 1.
    pub dimension: f64,
    /// What turns a difference in sparsity into the logarithm of a ratio of densities.
    pub to_density: f64,
    /// How many neighbours "the nearest few" are.
    pub k: usize,
    /// The rows that a typical vertex stands for.
    pub unit_mass: f64,
    /// The rows that it stands for. Empty if each stands for one.
    rows: Vec<f64>,
    /// Likewise, over `unit_mass`.
    masses: Vec<f32>,
    scale: LengthScale,
}

/// Turns distances into lengths, which are in units of the median spacing.
#[derive(Clone, Copy)]
struct LengthScale {
    is_squared: bool,
    per_spacing: f64,
}

impl LengthScale {
    #[inline(always)]
    fn measure(self, distance: f64) -> f64 {
        self.per_spacing * if self.is_squared { distance.sqrt() } else { distance }
    }
}

impl Density {
    /// `rows` has each vertex's number of rows, or is empty. `is_squared` says whether distances
    /// grow as the squares of lengths, as cosine distances do.
    pub fn new(lists: &NeighborLists, rows: Vec<f64>, is_squared: bool, tuning: &Tuning) -> Self {
        // The usual number would reach across a small input.
        let k = (tuning.fewest_neighbors as usize).min(lists.len().isqrt() + 2);
        let plain = LengthScale { is_squared, per_spacing: 1.0 };
        let measure = |vertex| spacing_and_fill(lists.nearest(vertex, k).1, plain);
        let (spacing, fills): (Vec<f64>, Vec<f32>) = vertices(lists).map(measure).unzip();
        let per_spacing = quantile(spacing.iter().copied(), 0.5).recip();
        let in_units = |&own: &f64| if own.is_nan() { 1.0 } else { bounded(own * per_spacing) };
        let dimension = dimension(&fills);
        let unit_mass = quantile(rows.iter().copied(), 0.5);
        let mut density = Self {
            spacing: spacing.par_iter().with_min_len(TASK_ROWS).map(in_units).collect(),
            sparsity: Vec::new(),
            dimension,
            to_density: dimension.min(tuning.most_dimensions * tuning.most_dimensions / dimension),
            k,
            unit_mass,
            masses: rows.iter().map(|rows| bounded(rows / unit_mass)).collect(),
            rows,
            scale: LengthScale { is_squared, per_spacing },
        };
        density.sparsity = vertices(lists).map(|v| density.sparsity_at(v, lists)).collect();
        density
    }

    /// A distance as a length, in units of the median spacing.
    #[inline(always)]
    pub fn length(&self, distance: f64) -> f32 {
        bounded(self.scale.measure(distance))
    }

    /// Whether any vertex stands for more or less than one row.
    pub fn has_masses(&self) -> bool {
        !self.rows.is_empty()
    }

    /// The rows that a vertex stands for. With weights, they may be fractions.
    #[inline(always)]
    pub fn rows(&self, vertex: usize) -> f64 {
        self.rows.get(vertex).copied().unwrap_or(1.0)
    }

    /// A vertex's rows over the typical vertex's, so that repeating every row changes nothing.
    #[inline(always)]
    pub fn mass(&self, vertex: usize) -> f32 {
        self.masses.get(vertex).copied().unwrap_or(1.0)
    }

    /// Holds a vertex's spacing to `most`.
    pub fn limit_spacing(&mut self, vertex: usize, most: f32, lists: &NeighborLists) {
        self.spacing[vertex] = self.spacing[vertex].min(most);
        self.sparsity[vertex] = self.sparsity_at(vertex, lists);
    }

    fn sparsity_at(&self, vertex: usize, lists: &NeighborLists) -> f32 {
        let sparsity = libm::logf(self.spacing[vertex]);
        if !self.has_masses() {
            return sparsity;
        }
        // Were the copies spread out a little, they would shorten the spacing by this much.
        let neighbors = lists.nearest(vertex, self.k).0;
        let around: f32 = neighbors.iter().map(|&other| self.mass(other as usize)).sum();
        let crowding = (around + self.mass(vertex)) / (neighbors.len() + 1) as f32;
        sparsity - libm::logf(crowding) / self.dimension as f32
    }
}

#[inline(always)]
fn bounded(ratio: f64) -> f32 {
    (ratio as f32).clamp(MOST_RATIO.recip(), MOST_RATIO)
}

/// All the vertices, for a parallel loop that does little for each.
pub fn vertices(lists: &NeighborLists) -> impl IndexedParallelIterator<Item = usize> + use<> {
    (0..lists.len()).into_par_iter().with_min_len(TASK_ROWS)
}

/// The mean length, and the mean of all but the last as a fraction of the last. Either may be NaN.
fn spacing_and_fill(distances: &[f64], scale: LengthScale) -> (f64, f32) {
    let Some((&last, others)) = distances.split_last() else { return (f64::NAN, f32::NAN) };
    let (sum, last) = (others.iter().map(|&d| scale.measure(d)).sum::<f64>(), scale.measure(last));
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

/// The lowest of the positive, finite values with this share of the others below it; else 1.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut ordinary: Vec<u64> = values.filter(|v| v.is_normal()).map(f64::to_bits).collect();
    let Some(last) = ordinary.len().checked_sub(1) else { return 1.0 };
    f64::from_bits(*ordinary.select_nth_unstable((share * last as f64) as usize).1)
}
