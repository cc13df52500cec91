//! NumPy arrays in and out, without copying.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::Result;
use crate::distance::{Metric, Objects};
use crate::neighbors::Search;
use crate::points::{Coordinates, Matrix, SparseMatrix, Values, Weights};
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

/// Dense rows, or SciPy's CSR matrix in canonical form.
pub enum Points<'py> {
    Dense(Floats<'py>),
    Sparse(Csr<'py>),
}

#[derive(FromPyObject)]
pub struct Csr<'py> {
    indptr: Bound<'py, PyAny>,
    indices: Bound<'py, PyAny>,
    data: Floats<'py>,
    shape: (usize, usize),
}

impl Csr<'_> {
    fn matrix<I: Element + Copy + Into<i64>>(&self) -> PyResult<SparseMatrix> {
        let offsets: PyReadonlyArray1<I> = self.indptr.extract()?;
        let indices: PyReadonlyArray1<I> = self.indices.extract()?;
        let (offsets, indices) = (offsets.as_slice()?, indices.as_slice()?);
        Ok(SparseMatrix::new(offsets, indices, self.data.values()?, self.shape.1)?)
    }
}

impl<'py> FromPyObject<'_, 'py> for Points<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.is_instance_of::<PyUntypedArray>() {
            true => object.extract().map(Self::Dense),
            false => object.extract().map(Self::Sparse),
        }
    }
}

impl Points<'_> {
    /// The values held.
    pub fn array(&self) -> &Bound<'_, PyUntypedArray> {
        match self {
            Self::Dense(floats) => floats.array(),
            Self::Sparse(csr) => csr.data.array(),
        }
    }

    /// Borrows dense rows, and copies sparse ones.
    pub fn matrix(&self) -> PyResult<Coordinates<'_>> {
        match self {
            Self::Dense(floats) => floats.matrix().map(Into::into),
            Self::Sparse(csr) if csr.indices.is_instance_of::<PyArray1<i32>>() => {
                csr.matrix::<i32>().map(Into::into)
            }
            Self::Sparse(csr) => csr.matrix::<i64>().map(Into::into),
        }
    }
}

/// Points, a matrix of distances, or a sparse graph as `(indptr, indices, distances)`.
#[derive(FromPyObject)]
pub enum Data<'py> {
    Table(Points<'py>),
    Graph(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, f64>),
}

impl Data<'_> {
    /// The number of values held.
    pub fn size(&self) -> usize {
        match self {
            // A sparse row costs a search more than its few values say.
            Self::Table(Points::Sparse(csr)) => 8 * (csr.data.array().len() + csr.shape.0),
            Self::Table(points) => points.array().len(),
            Self::Graph(offsets, indices, _) => offsets.len() + indices.len(),
        }
    }

    /// Borrows the data in a form that needs no GIL. `metric` may be `"precomputed"`.
    pub fn input(&self, metric: &str) -> PyResult<Input<'_>> {
        Ok(match (self, metric) {
            (Self::Graph(offsets, indices, distances), _) => {
                Input::Graph(offsets.as_slice()?, indices.as_slice()?, distances.as_slice()?)
            }
            (Self::Table(Points::Dense(floats)), "precomputed") if floats.array().ndim() == 1 => {
                Input::Condensed(floats.values()?)
            }
            (Self::Table(Points::Dense(floats)), "precomputed") => Input::Table(floats.matrix()?),
            (Self::Table(points), _) => Input::Points(points.matrix()?, metric.parse()?),
        })
    }
}

/// Borrowed data that is not yet checked.
pub enum Input<'a> {
    Points(Coordinates<'a>, Metric),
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
                Objects::graph(offsets, indices, distances, run)
            }
        }
    }
}

pub type RowWeights<'py> = Option<PyReadonlyArray1<'py, f64>>;

pub fn copy_weights(weights: RowWeights) -> PyResult<Option<Vec<f64>>> {
    crate::runtime::memory::require(weights.as_ref().map_or(0, |weights| 32 * weights.len()))?;
    Ok(weights.map(|weights| weights.to_vec()).transpose()?)
}

pub fn checked_weights(weights: RowWeights, n_rows: usize) -> PyResult<Option<Weights>> {
    Ok(copy_weights(weights)?.map(|weights| Weights::new(weights, n_rows)).transpose()?)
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
