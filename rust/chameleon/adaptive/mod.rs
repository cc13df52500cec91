//! The default rule, which `docs/adaptive.md` explains.
//!
//! It keeps the paper's three phases, and its idea of judging a join against the two clusters' own
//! structure. But it gathers its parts from below, and all that it knows of a cluster adds up on
//! merging, so it never bisects anything.

mod assemble;
mod band;
mod borders;
mod clumps;
mod far;
mod gather;
mod graph;
mod piles;
mod score;
mod separation;
mod survey;

use self::graph::RankGraph;
use self::survey::Survey;
use super::history::History;
use super::levels;
use super::params::Params;
use super::sample::Sample;
use super::tuning::Tuning;
use crate::Result;
use crate::distance::Objects;
use crate::runtime::Run;

/// How many neighbours suit this many vertices in so many dimensions.
pub fn n_neighbors(n_vertices: usize, dimension: f64, tuning: &Tuning) -> usize {
    let wanted = tuning.neighbors_per_dimension * dimension.round();
    let wanted = wanted.clamp(tuning.fewest_neighbors, tuning.most_neighbors);
    within_reach(wanted, n_vertices)
}

/// How many neighbours suit the objects, if they are sparse rows of mostly zeros.
pub fn sparse_neighbors(objects: &Objects, tuning: &Tuning) -> Option<usize> {
    let is_thin = objects.space.sparse()?.fill() < tuning.sparse_fill;
    is_thin.then(|| within_reach(tuning.sparse_neighbors, objects.distinct().len()))
}

/// The usual number of neighbours would reach across a small input.
fn within_reach(wanted: f64, n_vertices: usize) -> usize {
    (wanted as usize).min(n_vertices.saturating_mul(4).isqrt())
}

/// Merges the vertices until only components are left. Near-copies in `sample` may be collapsed.
pub fn merge(
    sample: &mut Sample,
    min_cluster_size: Option<usize>,
    params: &Params,
    run: &Run,
) -> Result<History> {
    let tuning = &params.tuning;
    let collapsed = clumps::collapse(sample, params, run)?;
    let sample = &*sample;
    let least = Least::new(min_cluster_size, sample, tuning);

    let graph = RankGraph::new(sample, params, run)?;
    let parts = gather::parts(&graph, params, run)?;
    let mut survey = Survey::new(&graph, &parts.groups, run)?;
    far::link_parts(&mut survey, sample, &parts.groups, params, run)?;
    far::bridge_small_components(&mut survey, sample, &parts.groups, least, run)?;
    let mut joins = score::merge_all(survey, least, sample.density.to_density, tuning, run)?;

    let redrawn = borders::redraw(&graph, &parts.groups, &joins, least, tuning, run)?;
    separation::judge(&mut joins, &graph, &redrawn, tuning, run)?;
    let mut history = assemble::history(sample, &parts, &joins, &redrawn.anchors, run)?;

    let is_one_cluster =
        history.left.len() == 1 && levels::elect(&history, sample.density.dimension, tuning) == 1;
    if is_one_cluster && let Some(piles) = piles::find(sample, &collapsed, least, tuning) {
        history = assemble::history(sample, &parts, &joins, &piles.anchors, run)?;
        history.stopped_at = Some(piles.count);
    }
    Ok(collapsed.expand(history))
}

/// How much a group must hold to use up a cluster.
#[derive(Debug, Clone, Copy)]
pub struct Least {
    /// In rows.
    rows: f64,
    /// In typical vertices.
    mass: f64,
    /// Whether the caller chose it.
    is_given: bool,
}

impl Least {
    fn new(min_cluster_size: Option<usize>, sample: &Sample, tuning: &Tuning) -> Self {
        let rows = min_cluster_size.map_or(tuning.fewest_rows, |rows| rows as f64);
        let is_given = min_cluster_size.is_some();
        // Repeating every row must not turn strays into clusters, so by default the lightest vertex
        // counts as one row.
        let lightest = || (0..sample.len()).map(|v| sample.density.mass(v)).fold(1.0, f32::min);
        let row_mass = if is_given { sample.density.unit_mass.recip() } else { lightest().into() };
        // Masses are rounded to single precision, and exactly enough rows must count.
        let mass = rows * row_mass * (1.0 - 1e-6);
        Self { rows, mass, is_given }
    }
}
