//! Identical rows, for callers that search an array block by block.

use numpy::prelude::*;
use pyo3::prelude::*;

use super::arrays::{Array1, Floats, widen};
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
