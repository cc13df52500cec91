//! Graph-based hierarchical clustering.

pub mod distance;
mod error;
pub mod hierarchy;
pub mod neighbors;
pub mod points;
pub mod priority;
#[cfg(feature = "python")]
mod python;
pub mod runtime;
pub mod spanning;

pub use error::{Error, Result};
