//! Graph-based hierarchical clustering, and the neighbour search and spanning tree under it.
//!
//! Wrap the data in [`distance::Objects`], which checks it and finds its distinct rows. Then call
//! a method, [`chameleon::cluster`] or [`priority::cluster`], and cut the [`hierarchy::MergeTree`]
//! that it builds at any number of clusters.
//!
//! ```
//! use graftwood::distance::{Metric, Objects};
//! use graftwood::neighbors::{self, Search};
//! use graftwood::priority::{self, Alpha};
//! use graftwood::{points::Matrix, runtime::Run};
//!
//! let rows = [[0.0, 0.0], [0.0, 1.0], [2.0, 0.0], [9.0, 9.0], [9.0, 8.0]];
//! let run = Run::default();
//! let objects = Objects::points(Matrix::new(rows.as_flattened(), 2)?, Metric::Euclidean, &run)?;
//!
//! assert_eq!(neighbors::knn(&objects, 1, Search::Exact, &run)?.indices, [1, 0, 0, 4, 3]);
//! let tree = priority::cluster(&objects, Alpha::default(), &run)?;
//! assert_eq!(tree.cut(2)?.labels, [0, 0, 0, 1, 1]);
//! # Ok::<(), graftwood::Error>(())
//! ```
//!
//! Calls run in the current rayon pool. Their results are the same for any order of the rows, any
//! number of threads and any instruction set. A [`runtime::Run`] reports progress and cancels.

pub mod assign;
pub mod chameleon;
pub mod distance;
mod error;
pub mod graph;
pub mod hierarchy;
pub mod neighbors;
pub mod points;
pub mod priority;
#[cfg(feature = "python")]
mod python;
pub mod runtime;
pub mod scores;
pub mod spanning;

pub use error::{Error, Result};
