//! New rows' clusters, typical rows, and the noise mask.

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Array1, Array2, Points, RowWeights, checked_weights, copy_weights};
use super::execute::Control;
use crate::assign::{self, Nearest};
use crate::distance::Objects;
use crate::runtime::memory;

type Labels<'py> = PyReadonlyArray1<'py, i64>;

/// The indices and distances that a search of this module returned.
#[derive(FromPyObject)]
pub struct Lists<'py>(PyReadonlyArray2<'py, i64>, PyReadonlyArray2<'py, f64>);

impl Lists<'_> {
    fn nearest(&self) -> PyResult<Nearest<'_>> {
        let Self(indices, distances) = self;
        let k = indices.shape()[1];
        Ok(Nearest { k, indices: indices.as_slice()?, distances: distances.as_slice()? })
    }
}

#[pyfunction]
pub fn predict<'py>(
    py: Python<'py>,
    nearest: Lists<'py>,
    labels: Labels<'py>,
    spacing: Option<PyReadonlyArray1<'py, f64>>,
) -> PyResult<Array1<'py, i64>> {
    let (nearest, labels) = (nearest.nearest()?, labels.as_slice()?);
    let spacing = spacing.as_ref().map(|spacing| spacing.as_slice()).transpose()?;
    memory::require(16 * nearest.indices.len())?;
    Ok(py.detach(|| assign::predict(nearest, labels, spacing))?.into_pyarray(py))
}

#[pyfunction]
pub fn membership<'py>(
    py: Python<'py>,
    nearest: Lists<'py>,
    labels: Labels<'py>,
    n_clusters: usize,
    control: Control,
) -> PyResult<Array2<'py, f64>> {
    let (nearest, labels) = (nearest.nearest()?, labels.as_slice()?);
    let rows = nearest.indices.len() / nearest.k.max(1);
    let size = rows.saturating_mul(nearest.k + n_clusters) / 8;
    let shares = control.execute(py, size, |run| assign::membership(nearest, labels, run))?;
    shares.into_pyarray(py).reshape([rows, n_clusters])
}

#[pyfunction]
pub fn medoids<'py>(
    py: Python<'py>,
    points: Points<'py>,
    metric: &str,
    labels: Labels<'py>,
    weights: RowWeights<'py>,
    control: Control,
) -> PyResult<Array1<'py, i64>> {
    let (matrix, metric, labels) = (points.matrix()?, metric.parse()?, labels.as_slice()?);
    let weights = copy_weights(weights)?;
    let rows = control.execute(py, 8 * points.array().len(), |run| {
        assign::medoids(&Objects::points(matrix, metric, run)?.weighted(weights)?, labels, run)
    })?;
    Ok(integers(py, rows))
}

#[pyfunction]
pub fn densest_rows<'py>(
    py: Python<'py>,
    labels: Labels<'py>,
    spacing: PyReadonlyArray1<'py, f64>,
) -> PyResult<Array1<'py, i64>> {
    Ok(integers(py, assign::densest_rows(labels.as_slice()?, spacing.as_slice()?)?))
}

#[pyfunction]
pub fn mask_noise<'py>(
    py: Python<'py>,
    labels: Labels<'py>,
    is_outlier: PyReadonlyArray1<'py, bool>,
    weights: RowWeights<'py>,
    fewest: usize,
) -> PyResult<(Array1<'py, i64>, Array1<'py, i64>)> {
    memory::require(24 * labels.len())?;
    let weights = checked_weights(weights, labels.len())?;
    let (labels, sizes) =
        assign::mask_noise(labels.as_slice()?, is_outlier.as_slice()?, weights.as_ref(), fewest)?;
    Ok((labels.into_pyarray(py), integers(py, sizes)))
}

fn integers(py: Python<'_>, values: Vec<usize>) -> Array1<'_, i64> {
    PyArray1::from_iter(py, values.into_iter().map(|value| value as i64))
}
