//! Graph-based hierarchical clustering.

mod error;
pub mod hierarchy;
pub mod points;
pub mod runtime;

pub use error::{Error, Result};
