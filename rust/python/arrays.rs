//! NumPy arrays in and out, without copying.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::Result;
use crate::distance::{Metric, NeighborGraph, Objects};
use crate::neighbors::Search;
use crate::points::{Matrix, Values};
use crate::runtime::Run;

/// An array of either precision.
pub enum Floats<'py> {
    F64(PyReadonlyArrayDyn<'py, f64>),
    F32(PyReadonlyArrayDyn<'py, f32>),
}

// Written out because a derived one builds an exception for each variant that it passes over.
impl<'py> FromPyObject<'_, 'py> for Floats<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let floats = object.extract().map(Self::F64).or_else(|_| object.extract().map(Self::F32));
        floats.map_err(|_| PyTypeError::new_err("expected an array of float32 or float64"))
    }
}

impl Floats<'_> {
    pub fn array(&self) -> &Bound<'_, PyUntypedArray> {
        match self {
            Self::F64(array) => array.as_untyped(),
            Self::F32(array) => array.as_untyped(),
        }
    }

    fn values(&self) -> PyResult<Values<'_>> {
        // `as_slice` would also take Fortran order, and so transpose the data.
        if !self.array().is_c_contiguous() {
            return Err(PyValueError::new_err("expected a C-contiguous array"));
        }
        Ok(match self {
            Self::F64(array) => array.as_slice()?.into(),
            Self::F32(array) => array.as_slice()?.into(),
        })
    }

    pub fn matrix(&self) -> PyResult<Matrix<'_>> {
        match *self.array().shape() {
            [_, columns] => Ok(Matrix::new(self.values()?, columns)?),
            ref shape => {
                Err(PyValueError::new_err(format!("expected 2 dimensions, not {}", shape.len())))
            }
        }
    }
}

/// Points, a matrix of distances, or a sparse graph as `(indptr, indices, distances)`.
#[derive(FromPyObject)]
pub enum Data<'py> {
    Dense(Floats<'py>),
    Sparse(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, f64>),
}

impl Data<'_> {
    /// The number of values held.
    pub fn size(&self) -> usize {
        match self {
            Self::Dense(floats) => floats.array().len(),
            Self::Sparse(offsets, indices, _) => offsets.len() + indices.len(),
        }
    }

    /// Borrows the data in a form that needs no GIL. `metric` may be `"precomputed"`.
    pub fn input(&self, metric: &str) -> PyResult<Input<'_>> {
        Ok(match (self, metric) {
            (Self::Sparse(offsets, indices, distances), _) => {
                Input::Graph(offsets.as_slice()?, indices.as_slice()?, distances.as_slice()?)
            }
            (Self::Dense(floats), "precomputed") if floats.array().ndim() == 1 => {
                Input::Condensed(floats.values()?)
            }
            (Self::Dense(floats), "precomputed") => Input::Table(floats.matrix()?),
            (Self::Dense(floats), _) => Input::Points(floats.matrix()?, metric.parse()?),
        })
    }
}

/// Borrowed data that is not yet checked.
pub enum Input<'a> {
    Points(Matrix<'a>, Metric),
    Table(Matrix<'a>),
    Condensed(Values<'a>),
    Graph(&'a [i64], &'a [i64], &'a [f64]),
}

impl<'a> Input<'a> {
    pub fn objects(self, run: &Run) -> Result<Objects<'a>> {
        match self {
            Self::Points(matrix, metric) => Objects::points(matrix, metric, run),
            Self::Table(matrix) => Objects::square(matrix, run),
            Self::Condensed(values) => Objects::condensed(values, run),
            Self::Graph(offsets, indices, distances) => {
                let rows = offsets.len().saturating_sub(1);
                Objects::graph(NeighborGraph::new(offsets, indices, distances, rows)?, run)
            }
        }
    }
}

/// The search for Python's `exact`, where `None` stands for `"auto"`.
pub fn search(exact: Option<bool>) -> Search {
    exact.map_or(Search::Auto, |exact| if exact { Search::Exact } else { Search::Approximate })
}

pub type Array1<'py, T> = Bound<'py, PyArray1<T>>;
pub type Array2<'py, T> = Bound<'py, PyArray2<T>>;

/// Hands a vector to NumPy as rows of `columns` values.
pub fn table<T: Element>(
    py: Python<'_>,
    values: Vec<T>,
    columns: usize,
) -> PyResult<Array2<'_, T>> {
    let rows = values.len() / columns;
    values.into_pyarray(py).reshape([rows, columns])
}

/// Indices as NumPy's usual integers.
pub fn widen(indices: &[u32]) -> Result<Vec<i64>> {
    let mut wide = crate::runtime::memory::zeros(indices.len(), 1)?;
    wide.iter_mut().zip(indices).for_each(|(wide, &index)| *wide = index.into());
    Ok(wide)
}
