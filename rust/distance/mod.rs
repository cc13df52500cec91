//! Metrics, the SIMD kernels that compute them, and the distance matrix.
//!
//! Searches compare *keys*, which order as distances do but are cheaper: the Euclidean key is the
//! squared distance. Only what is reported is turned into a distance.

mod graph;
pub(crate) mod kernel;
mod matrix;
mod metric;
mod objects;
mod remoteness;
mod rounding;
mod sets;
mod sparse;
mod table;
mod targets;

pub(crate) use graph::NeighborGraph;
pub use matrix::{condensed_distances, cross_distances, square_distances};
pub use metric::Metric;
pub use objects::Objects;
pub(crate) use objects::{Points, Space};
pub(crate) use rounding::as_distance;
pub(crate) use sparse::{SparseNorm, SparseRows};
pub(crate) use table::require_distances;
pub(crate) use targets::Targets;
