//! Nearest neighbours: by k-d tree, by tiled brute force, by NN-descent, by inverted file, or
//! from given distances.

mod cost;
mod crowding;
mod descent;
mod given;
mod index;
mod kd_tree;
mod knn;
mod lists;
mod neighbor;
mod output;
mod outsiders;
mod scan;
mod sparse;
mod tiles;
mod tracker;

pub(crate) use given::{nearest_in_graph, nearest_in_table};
pub(crate) use index::Index;
pub use index::Search;
pub use knn::{Neighbors, Searcher, knn};
pub(crate) use lists::{NeighborLists, all};
pub(crate) use neighbor::Neighbor;
use neighbor::vertex_of_rank;
pub(crate) use outsiders::Components;
pub(crate) use tracker::{Fate, Tracker};
#[cfg(feature = "python")]
pub(crate) use {descent::RECALL, descent::STRATUM_RECALL, descent::least_mean, output::Output};
