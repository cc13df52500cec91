//! An index that outlives a call, so that a fit can label one new row after another.

use numpy::prelude::*;
use pyo3::prelude::*;
use self_cell::self_cell;

use super::arrays::{Array2, Points, search, table};
use super::execute::Control;
use crate::distance::Objects;
use crate::neighbors::Searcher as Index;
use crate::points::Coordinates;

self_cell!(
    struct Indexed {
        owner: Objects<'static>,
        #[not_covariant]
        dependent: Index,
    }
);

#[pyclass(frozen, module = "graftwood._core")]
pub struct Searcher {
    indexed: Indexed,
    /// About how many numbers one query reads, at most.
    size: usize,
    /// Holds the memory that `indexed` borrows, and so must be dropped after it.
    _points: Py<PyAny>,
}

#[pymethods]
impl Searcher {
    #[new]
    fn new(
        py: Python<'_>,
        points: Points<'_>,
        metric: &str,
        k: usize,
        exact: Option<bool>,
        control: Control,
    ) -> PyResult<Self> {
        // SAFETY: the array stays alive in `_points`, NumPy moves no array that has a second
        // reference, and the package passes only ones that it never changes.
        let matrix = unsafe {
            std::mem::transmute::<Coordinates<'_>, Coordinates<'static>>(points.matrix()?)
        };
        let (metric, size) = (metric.parse()?, points.array().len());
        let indexed = control.execute(py, size, |run| {
            Indexed::try_new(Objects::points(matrix, metric, run)?, |objects| {
                Index::new(objects, k, run)?.allowing(search(exact), run)
            })
        })?;
        Ok(Self { indexed, size, _points: points.array().clone().into_any().unbind() })
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: Points<'py>,
        k: usize,
        control: Control,
    ) -> PyResult<(Array2<'py, i64>, Array2<'py, f64>)> {
        let size = (self.size + queries.array().len()).saturating_mul(1 + k / 8);
        let queries = queries.matrix()?;
        let found = control.execute(py, size, |run| {
            self.indexed.with_dependent(|_, index| index.nearest(queries, k, run))
        })?;
        Ok((table(py, found.indices, k)?, table(py, found.distances, k)?))
    }
}
