//! Priority merging on a minimum spanning tree, after patent application CN107092928A.
//!
//! Each round spans the current nodes, and lets them merge with their nearest neighbours in order
//! of priority. The formula for the priority is reconstructed from the source's worked example.

mod nodes;
mod pairs;
mod positions;
mod priorities;
mod rounds;

pub use priorities::Alpha;
pub(crate) use priorities::priorities;
#[doc(hidden)]
pub use rounds::{Round, Rounds};

use crate::Result;
use crate::distance::Objects;
use crate::hierarchy::MergeTree;
use crate::runtime::Run;

/// The whole merge tree of Euclidean points.
///
/// ```
/// # use graftwood::*;
/// # let run = Run::default();
/// let objects = Objects::points(Matrix::new(vec![0.0, 1.0, 2.0, 8.0, 9.0], 1)?, Metric::Euclidean, &run)?;
/// let cut = priority::cluster(&objects, priority::Alpha::default(), &run)?.cut(2)?;
/// assert_eq!(cut.labels, [0, 0, 0, 1, 1]);
/// assert_eq!(cut.predict(&objects, Matrix::new(vec![7.0], 1)?, &run)?, [1]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Unless the objects are dense points under [`Metric::Euclidean`](crate::Metric::Euclidean).
pub fn cluster(objects: &Objects, alpha: Alpha, run: &Run) -> Result<MergeTree> {
    let mut nodes = nodes::Nodes::new(nodes::euclidean_rows(objects)?, objects.distinct());
    while nodes.len() > 1 {
        let tree = nodes.spanning_tree(run)?;
        nodes.merge(&priorities::Standings::new(&tree, alpha), 1, run)?;
    }
    run.phase("merge tree", 1);
    Ok(MergeTree::from_merges(objects.distinct(), nodes.into_merges()))
}
