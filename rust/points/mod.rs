//! Checked input, its distinct rows, and their ranks.

mod disjoint_sets;
mod distinct;
mod matrix;
mod ranking;
mod rows;
mod unit_scale;

pub(crate) use disjoint_sets::DisjointSets;
pub use distinct::Distinct;
pub(crate) use matrix::with_values;
pub use matrix::{MAX_ROWS, Matrix, Values};
pub(crate) use rows::Rows;
