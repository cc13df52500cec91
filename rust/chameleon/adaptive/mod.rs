//! The default rule, which `docs/adaptive.md` explains.
//!
//! It keeps the paper's three phases, and its idea of judging a join against the two clusters' own
//! structure. But it gathers its parts from below, and all that it knows of a cluster adds up on
//! merging, so it never bisects anything.

mod assemble;
mod band;
mod borders;
mod bridges;
mod constants;
mod gather;
mod graph;
mod score;
mod survey;

use self::graph::PullGraph;
use self::score::Smallness;
use super::density::Density;
use super::history::History;
use super::partition::largest_part;
use crate::Result;
use crate::distance::Objects;
use crate::neighbors::NeighborLists;
use crate::runtime::Run;

/// How many neighbours to list by default. The usual number would reach across a small input.
pub fn n_neighbors(n_vertices: usize) -> usize {
    constants::N_NEIGHBORS.min(n_vertices.isqrt() + 2)
}

/// Builds the graph, gathers it into parts, and merges them until only components are left.
pub fn merge(
    objects: &Objects,
    lists: &NeighborLists,
    density: &Density,
    min_cluster_size: Option<usize>,
    max_part_fraction: Option<f64>,
    run: &Run,
) -> Result<History> {
    let graph = PullGraph::new(lists, density, run)?;

    let len = lists.len() as f64;
    let wanted = max_part_fraction.map_or(constants::PART_SIZE * libm::cbrt(len), |q| q * len);
    let leeway = if max_part_fraction.is_some() { 1.0 } else { constants::PART_LEEWAY };
    let parts = gather::parts(&graph, largest_part(wanted), largest_part(leeway * wanted), run)?;

    let smallness = Smallness::new(min_cluster_size, lists.len());
    let mut survey = survey::survey(&graph, &parts.groups, run)?;
    bridges::add(&mut survey, &graph, &parts.groups, smallness, objects, run)?;
    let joins = score::merge_all(survey, smallness, density.dimension, run)?;

    let hosts = borders::redraw(&graph, &parts.groups, &joins, min_cluster_size, run)?;
    assemble::history(&graph, &parts, &joins, &hosts, run)
}
