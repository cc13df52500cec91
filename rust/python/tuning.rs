//! The default rule under other constants, for `benches/tune.py`.

use std::borrow::Cow;
use std::collections::HashMap;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rayon::prelude::*;

use super::arrays::Data;
use super::chameleon::{parse_rule, to_dict};
use super::execute::Control;
use crate::Result;
use crate::chameleon::{Params, cluster_lists, search};

#[pyfunction]
pub fn default_tuning() -> Vec<(&'static str, f64)> {
    Params::default().tuning.named().map(|(name, value)| (name, *value)).collect()
}

/// One fit for each set of changes to the constants, all from one search.
#[pyfunction]
pub fn sweep<'py>(
    data: Data<'py>,
    metric: &str,
    rule: Bound<'py, PyTuple>,
    changes: Vec<HashMap<String, f64>>,
    control: Control,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let usual = Params::new(parse_rule(&rule)?);
    let settings = changes.into_iter().map(|changes| changed(usual, changes));
    let settings = settings.collect::<PyResult<Vec<_>>>()?;
    let input = data.input(metric)?;
    let fits = control.execute(rule.py(), usize::MAX, |run| {
        let objects = input.objects(run)?;
        let lists = search(&objects, &usual, run)?;
        let fit = |params| cluster_lists(&objects, Cow::Borrowed(&lists), params, run);
        settings.par_iter().map(fit).collect::<Result<Vec<_>>>()
    })?;
    fits.into_iter().map(|fit| to_dict(rule.py(), fit, None)).collect()
}

fn changed(mut params: Params, mut changes: HashMap<String, f64>) -> PyResult<Params> {
    for (name, value) in params.tuning.named() {
        *value = changes.remove(name).unwrap_or(*value);
    }
    changes.into_keys().next().map_or(Ok(params), |unknown| Err(PyKeyError::new_err(unknown)))
}
