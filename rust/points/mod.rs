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

pub use coordinates::Coordinates;
pub(crate) use disjoint_sets::DisjointSets;
pub use distinct::{Distinct, Rank};
pub(crate) use matrix::with_values;
pub use matrix::{MAX_ROWS, Matrix, Values};
pub(crate) use range::Cells;
pub(crate) use rows::Rows;
pub use sparse::SparseMatrix;
pub(crate) use sparse::SparseRow;
pub use weights::Weights;
