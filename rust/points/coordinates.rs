//! Points in either form.

use super::{Matrix, SparseMatrix};

/// A row for each point. Made with `into()` from either kind of matrix.
#[derive(Debug, Clone)]
pub enum Coordinates<'a> {
    Dense(Matrix<'a>),
    Sparse(SparseMatrix),
}

impl<'a> From<Matrix<'a>> for Coordinates<'a> {
    fn from(matrix: Matrix<'a>) -> Self {
        Self::Dense(matrix)
    }
}

impl From<SparseMatrix> for Coordinates<'_> {
    fn from(matrix: SparseMatrix) -> Self {
        Self::Sparse(matrix)
    }
}

impl Coordinates<'_> {
    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(matrix) => matrix.rows(),
            Self::Sparse(matrix) => matrix.rows(),
        }
    }

    pub fn columns(&self) -> usize {
        match self {
            Self::Dense(matrix) => matrix.columns(),
            Self::Sparse(matrix) => matrix.columns(),
        }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::Sparse(_))
    }
}
