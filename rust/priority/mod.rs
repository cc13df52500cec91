//! Priority merging on a minimum spanning tree, after patent application CN107092928A.
//!
//! Each round spans the current nodes, and lets them merge with their nearest neighbours in order
//! of priority. The formula for the priority is reconstructed from the source's worked example.

mod nodes;
mod pairs;
mod positions;
mod priorities;
mod rounds;

pub use priorities::{Alpha, priorities};
pub use rounds::{Round, Rounds};

use crate::Result;
use crate::distance::Objects;
use crate::hierarchy::MergeTree;
use crate::runtime::Run;

/// The whole merge tree of Euclidean points.
pub fn cluster(objects: &Objects, alpha: Alpha, run: &Run) -> Result<MergeTree> {
    let mut nodes = nodes::Nodes::new(nodes::euclidean_rows(objects)?, objects.distinct());
    while nodes.len() > 1 {
        let tree = nodes.spanning_tree(run)?;
        nodes.merge(&priorities::Standings::new(&tree, alpha), 1, run)?;
    }
    run.phase("merge tree", 1);
    Ok(MergeTree::from_merges(objects.distinct(), nodes.into_merges()))
}
