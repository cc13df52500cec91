//! The three phases as the paper has them. Its two rules differ only in how they merge.

use super::history::History;
use super::params::Params;
use super::partition::partition;
use super::parts::Parts;
use super::relative::Relative;
use super::weights;
use crate::Result;
use crate::graph::{Effort, Ladder};
use crate::neighbors::NeighborLists;
use crate::points::Distinct;
use crate::runtime::Run;

/// Builds the graph, cuts it into parts, and has `rule` merge them until only components are left.
pub fn merge(
    lists: &NeighborLists,
    distinct: &Distinct,
    params: &Params,
    run: &Run,
    rule: impl FnOnce(Relative) -> Result<History>,
) -> Result<History> {
    let graph = weights::inverse_distances(lists, run)?;
    let ladder = Ladder::new(&graph, vec![1; graph.len()], run)?;
    let groups =
        partition(&ladder, params.published_part_size(graph.len()), Effort::THOROUGH, run)?;
    let parts = Parts::connected(&graph, &groups, lists.ranks(), run)?;
    rule(Relative::new(&ladder, &parts, lists.ranks(), distinct, run)?)
}
