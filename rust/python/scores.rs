//! The indices that compare two labellings.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::execute::Control;
use crate::scores;

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    truth: PyReadonlyArray1<'_, i64>,
    labels: PyReadonlyArray1<'_, i64>,
    control: Control,
) -> PyResult<(f64, f64, f64, f64)> {
    let (truth, labels) = (truth.as_slice()?, labels.as_slice()?);
    let found = control.execute(py, truth.len(), |run| {
        run.reserve_for_rows(truth.len())?;
        scores::compare(truth, labels, run)
    })?;
    Ok((found.accuracy, found.adjusted_rand, found.rand, found.mirkin))
}
