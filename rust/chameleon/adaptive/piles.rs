//! Data that is nothing but some piles of copies or near-copies.
//!
//! If the piles form no larger clusters, they are the clusters, unless they are the repeated or
//! rounded rows of one cluster.

use super::Least;
use super::clumps::Collapsed;
use crate::chameleon::density::quantile;
use crate::chameleon::sample::Sample;
use crate::chameleon::tuning::Tuning;

/// The most that strays beside the piles may weigh, and the least that a pile in the tail of a
/// rounded distribution does, as a share of the whole and of the mean.
const SLIGHT: f64 = 0.25;

pub struct Piles {
    pub count: usize,
    /// For each vertex, itself if it is a pile, and else the nearest pile.
    pub anchors: Vec<u32>,
}

/// The piles, if each should be a cluster.
pub fn find(
    sample: &Sample,
    collapsed: &Collapsed,
    least: Least,
    tuning: &Tuning,
) -> Option<Piles> {
    let Sample { lists, density, .. } = sample;
    if !density.has_masses() {
        return None;
    }
    let is_pile = |vertex: usize| density.rows(vertex) >= least.rows.max(tuning.fewest_rows);
    let rows = || (0..sample.len()).map(|vertex| density.rows(vertex));
    let piles: Vec<usize> = (0..sample.len()).filter(|&vertex| is_pile(vertex)).collect();
    let piled: f64 = piles.iter().map(|&pile| density.rows(pile)).sum();
    if piled < (1.0 - SLIGHT) * rows().sum::<f64>() {
        return None;
    }
    let are_few = piles.len() as f64 <= tuning.most_neighbors.max(quantile(rows(), 0.25));
    let is_rounded = is_even(sample, &piles) && has_tail(sample, &piles);
    if is_rounded || !(are_few || collapsed.are_groups) {
        return None;
    }
    let anchor = |vertex: usize| {
        let listed = lists.of(vertex).0.iter().map(|&other| other as usize);
        std::iter::once(vertex).chain(listed).find(|&other| is_pile(other)).unwrap_or(piles[0])
    };
    Some(Piles {
        count: piles.len(),
        anchors: (0..sample.len()).map(|v| anchor(v) as u32).collect(),
    })
}

/// Whether the piles lie on a grid: each is exactly as far from its nearest neighbour.
fn is_even(sample: &Sample, piles: &[usize]) -> bool {
    let step = |&pile: &usize| sample.lists.of(pile).1.first().map(|&d| sample.density.length(d));
    let (least, most) = piles
        .iter()
        .filter_map(step)
        .fold((f32::INFINITY, 0.0f32), |(least, most), step| (least.min(step), most.max(step)));
    most <= least * (1.0 + 1e-4)
}

/// Whether the piles are enough to show a shape, and some vertex is far lighter than they are.
fn has_tail(sample: &Sample, piles: &[usize]) -> bool {
    let mean =
        piles.iter().map(|&pile| sample.density.rows(pile)).sum::<f64>() / piles.len() as f64;
    piles.len() > 3 && piles.iter().any(|&pile| sample.density.rows(pile) < SLIGHT * mean)
}
