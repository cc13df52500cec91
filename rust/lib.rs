//! Graph-based hierarchical clustering.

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
