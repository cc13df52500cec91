//! The merge tree that both methods build, its cuts, and its export to SciPy.

mod cut;
mod linkage;
mod renumber;
mod single_linkage;
mod tree;

pub use cut::Cut;
pub(crate) use cut::check_n_clusters;
pub use tree::MergeTree;
