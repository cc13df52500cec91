//! Checked input, its distinct rows, and their ranks.

mod coordinates;
mod disjoint_sets;
mod distinct;
mod matrix;
mod range;
mod ranking;
mod rows;
mod sparse;
mod unit_scale;
mod weights;

pub(crate) use coordinates::Coordinates;
pub(crate) use disjoint_sets::DisjointSets;
pub(crate) use distinct::{Distinct, Rank};
pub use matrix::Matrix;
pub(crate) use matrix::{MAX_ROWS, Values, with_values};
pub(crate) use range::Cells;
pub(crate) use rows::Rows;
pub use sparse::SparseMatrix;
pub(crate) use sparse::SparseRow;
pub(crate) use weights::Weights;
