//! The merge tree.

use numpy::PyReadonlyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;

use super::arrays::{Array1, Array2, table, widen};
use crate::hierarchy::MergeTree;

#[pyclass(frozen, module = "graftwood._core")]
pub struct Tree(pub MergeTree);

#[pymethods]
impl Tree {
    #[new]
    fn new(
        leaves: PyReadonlyArray1<'_, u32>,
        parents: PyReadonlyArray1<'_, u32>,
        steps: PyReadonlyArray1<'_, u32>,
    ) -> PyResult<Self> {
        Ok(Self(MergeTree::from_arrays(leaves.to_vec()?, parents.to_vec()?, steps.to_vec()?)?))
    }

    #[getter]
    fn leaves<'py>(&self, py: Python<'py>) -> Array1<'py, u32> {
        self.0.leaves().to_pyarray(py)
    }

    #[getter]
    fn parents<'py>(&self, py: Python<'py>) -> Array1<'py, u32> {
        self.0.parents().to_pyarray(py)
    }

    #[getter]
    fn steps<'py>(&self, py: Python<'py>) -> Array1<'py, u32> {
        self.0.steps().to_pyarray(py)
    }

    #[getter]
    fn n_leaves(&self) -> usize {
        self.0.n_leaves()
    }

    fn cut<'py>(
        &self,
        py: Python<'py>,
        n_clusters: usize,
    ) -> PyResult<(Array1<'py, i64>, Array1<'py, i64>)> {
        let (labels, sizes) = py.detach(|| {
            let cut = self.0.cut(n_clusters)?;
            widen(&cut.labels).map(|labels| (labels, cut.sizes))
        })?;
        let sizes: Vec<i64> = sizes.into_iter().map(|size| size as i64).collect();
        Ok((labels.into_pyarray(py), sizes.into_pyarray(py)))
    }

    fn linkage<'py>(&self, py: Python<'py>) -> PyResult<Array2<'py, f64>> {
        table(py, py.detach(|| self.0.linkage()).into_flattened(), 4)
    }
}
