//! Rows and the clusters of a cut: new rows' clusters, typical rows, and the noise mask.
//!
//! Everything here takes one label for each training row, either a
//! [`Cut`](crate::hierarchy::Cut)'s or those that [`mask_noise`] returns.

mod labels;
mod medoids;
mod new_rows;
mod noise;

pub use medoids::{densest_rows, medoids};
pub use new_rows::{Nearest, membership, predict};
pub use noise::mask_noise;
