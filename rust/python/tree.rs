//! The merge tree.

use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Array1, Array2, RowWeights, checked_weights, table, widen};
use crate::hierarchy::MergeTree;
use crate::runtime::memory;

#[pyclass(frozen, module = "graftwood._core")]
pub struct Tree(pub MergeTree);

#[pymethods]
impl Tree {
    #[new]
    #[pyo3(signature = (leaves, parents, steps, weights = None))]
    fn new(
        leaves: PyReadonlyArray1<'_, u32>,
        parents: PyReadonlyArray1<'_, u32>,
        steps: PyReadonlyArray1<'_, u32>,
        weights: RowWeights<'_>,
    ) -> PyResult<Self> {
        memory::require(16 * leaves.len())?;
        let tree = MergeTree::from_arrays(leaves.to_vec()?, parents.to_vec()?, steps.to_vec()?)?;
        Ok(Self(tree.weighted(checked_weights(weights, leaves.len())?.as_ref())))
    }

    #[staticmethod]
    fn single_linkage(
        leaves: PyReadonlyArray1<'_, u32>,
        edges: PyReadonlyArray2<'_, u32>,
    ) -> PyResult<Self> {
        memory::require(48 * leaves.len())?;
        Ok(Self(MergeTree::single_linkage(leaves.to_vec()?, edges.as_slice()?.as_chunks().0)?))
    }

    #[getter]
    fn leaves<'py>(&self, py: Python<'py>) -> PyResult<Array1<'py, u32>> {
        copy(py, self.0.leaves())
    }

    #[getter]
    fn parents<'py>(&self, py: Python<'py>) -> PyResult<Array1<'py, u32>> {
        copy(py, self.0.parents())
    }

    #[getter]
    fn steps<'py>(&self, py: Python<'py>) -> PyResult<Array1<'py, u32>> {
        copy(py, self.0.steps())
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
        memory::require(48 * self.0.leaves().len())?;
        let (labels, sizes) = py.detach(|| {
            let cut = self.0.cut(n_clusters)?;
            widen(&cut.labels).map(|labels| (labels, cut.sizes))
        })?;
        let sizes: Vec<i64> = sizes.into_iter().map(|size| size as i64).collect();
        Ok((labels.into_pyarray(py), sizes.into_pyarray(py)))
    }

    fn linkage<'py>(&self, py: Python<'py>) -> PyResult<Array2<'py, f64>> {
        memory::require(64 * self.0.leaves().len())?;
        table(py, py.detach(|| self.0.linkage()).into_flattened(), 4)
    }
}

fn copy<'py>(py: Python<'py>, values: &[u32]) -> PyResult<Array1<'py, u32>> {
    let mut copy = memory::zeros(values.len(), 1)?;
    copy.copy_from_slice(values);
    Ok(copy.into_pyarray(py))
}
