//! The three phases as the paper has them. Its two rules differ only in how they merge.

mod bisector;
mod partition;
pub mod product;
#[cfg(test)]
mod reference;
mod relative;
mod subclusters;
#[cfg(test)]
mod tests;
pub mod thresholds;
mod weights;

use self::partition::partition;
use self::relative::Relative;
use self::subclusters::Subclusters;
use crate::Result;
use crate::chameleon::history::History;
use crate::chameleon::params::Params;
use crate::graph::Multilevel;
use crate::neighbors::NeighborLists;
use crate::runtime::Run;

/// Builds the graph, cuts it into parts, and has `rule` merge them until only components are left.
pub fn merge(
    lists: &NeighborLists,
    masses: &[f64],
    params: &Params,
    run: &Run,
    rule: impl FnOnce(Relative) -> Result<History>,
) -> Result<History> {
    let graph = weights::inverse_distances(lists, run)?;
    let levels = Multilevel::new(&graph, run)?;
    let groups = partition(&levels, params.published_part_size(graph.len()), run)?;
    let parts = Subclusters::connected(&graph, &groups, lists.ranks(), run)?;
    rule(Relative::new(&levels, &parts, lists.ranks(), masses, run)?)
}
