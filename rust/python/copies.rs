//! Identical rows and ranks, for callers that put a search together from pieces.

use numpy::prelude::*;
use pyo3::prelude::*;

use super::arrays::{Array1, Floats, Points, widen};
use super::execute::Control;
use crate::distance::Objects;

/// For each row, the first that is identical to it under the metric.
#[pyfunction]
pub fn first_copies<'py>(
    py: Python<'py>,
    x: Floats<'py>,
    metric: &str,
    control: Control,
) -> PyResult<Array1<'py, i64>> {
    let (points, metric) = (x.matrix()?, metric.parse()?);
    let firsts = control.execute(py, x.array().len(), |run| {
        let objects = Objects::points(points, metric, run)?;
        let (mut rows, firsts) = (objects.distinct().ranks(), objects.distinct().first_rows());
        rows.iter_mut().for_each(|rank| *rank = firsts[*rank as usize]);
        widen(&rows)
    })?;
    Ok(firsts.into_pyarray(py))
}

/// Each row's rank, which breaks its ties.
#[pyfunction]
pub fn ranks<'py>(
    py: Python<'py>,
    x: Points<'py>,
    metric: &str,
    control: Control,
) -> PyResult<Array1<'py, u32>> {
    let (points, metric) = (x.matrix()?, metric.parse()?);
    let ranks = control.execute(py, x.array().len(), |run| {
        Ok(Objects::points(points, metric, run)?.distinct().ranks())
    })?;
    Ok(ranks.into_pyarray(py))
}
