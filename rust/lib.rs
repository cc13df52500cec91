//! Graph-based hierarchical clustering, and the neighbour search and spanning tree under it.
//!
//! Wrap the data in [`Objects`], which checks it and finds its distinct rows. Then call a method.
//!
//! ```
//! use graftwood::{Matrix, Metric, Objects, Run, chameleon};
//!
//! let line: Vec<f64> = (0..40).chain(100..120).map(f64::from).collect();
//! let run = Run::default();
//! let objects = Objects::points(Matrix::new(line, 1)?, Metric::Euclidean, &run)?;
//!
//! let fit = chameleon::cluster(&objects, &chameleon::Params::default(), &run)?;
//! assert_eq!(fit.labels()?[38..42], [0, 0, 1, 1]);
//! assert_eq!(fit.predict(&objects, Matrix::new(vec![90.0, 50.0], 1)?, &run)?, [1, 0]);
//! assert_eq!(fit.tree.cut(5)?.sizes.len(), 5); // Any other number of clusters, with no refit.
//! # Ok::<(), graftwood::Error>(())
//! ```
//!
//! | to get | call |
//! | --- | --- |
//! | Clusters of any shape, and their number | [`chameleon::cluster`] |
//! | A given number of compact clusters | [`priority::cluster`] |
//! | Nearest neighbours | [`neighbors::knn`], and [`neighbors::Searcher`] for new rows |
//! | The minimum spanning tree | [`spanning::mst`] |
//! | How well two labellings agree | [`scores::compare`] |
//!
//! With the feature `ndarray`, `Matrix::try_from(array.view())` takes a two-dimensional array.
//!
//! Calls run in the current rayon pool. Their results are the same for any order of the rows, any
//! number of threads and any instruction set. A [`Run`] reports progress and cancels.
//!
//! # Errors
//! Any call may fail with [`Error::OutOfMemory`], and any that takes a [`Run`] with
//! [`Error::Cancelled`]. What a call lists under *Errors* is an [`Error::Invalid`].

// Some code serves only the bindings, so only a build with them can tell what is unused.
#![cfg_attr(not(feature = "python"), allow(dead_code, unused_imports))]

mod assign;
pub mod chameleon;
pub mod distance;
mod error;
// What is hidden is for the tests and benchmarks, and may change in any release.
#[doc(hidden)]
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

pub use distance::{Metric, Objects};
pub use error::{Error, Result};
pub use neighbors::Search;
pub use points::{Matrix, SparseMatrix};
pub use runtime::Run;
