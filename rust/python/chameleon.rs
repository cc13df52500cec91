//! CHAMELEON, and the bisection that it rests on.

use numpy::PyReadonlyArray1;
use numpy::prelude::*;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::arrays::{Array1, Data, RowWeights, copy_weights, search, table};
use super::execute::Control;
use super::tree::Tree;
use crate::chameleon::{Fit, Params, Rule, cluster};
use crate::graph::{Balance, Graph, Multilevel};
use crate::hierarchy::check_n_clusters;

/// A fit does about this much more work for each number than a plain pass over them.
const WORK_PER_VALUE: usize = 16;

#[pyclass(frozen, name = "Params", module = "graftwood._core")]
pub struct CheckedParams(Params);

#[pymethods]
impl CheckedParams {
    #[new]
    #[pyo3(signature = (rule, n_neighbors = None, max_part_fraction = None, exact = None))]
    fn new(
        rule: Bound<'_, PyTuple>,
        n_neighbors: Option<usize>,
        max_part_fraction: Option<f64>,
        exact: Option<bool>,
    ) -> PyResult<Self> {
        let params = Params::new(parse_rule(&rule)?).with_search(search(exact));
        Ok(Self(params.with_n_neighbors(n_neighbors)?.with_max_part_fraction(max_part_fraction)?))
    }

    #[getter]
    fn most_neighbors(&self) -> usize {
        self.0.n_neighbors(usize::MAX, usize::MAX)
    }
}

#[pyfunction]
pub fn chameleon<'py>(
    data: Data<'py>,
    weights: RowWeights<'py>,
    metric: &str,
    n_clusters: Option<usize>,
    params: Bound<'py, CheckedParams>,
    control: Control,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, params) = (params.py(), params.get().0);
    let (input, weights) = (data.input(metric)?, copy_weights(weights)?);
    let fit = control.execute(py, WORK_PER_VALUE * data.size(), |run| {
        let objects = input.objects(run)?.weighted(weights)?;
        n_clusters.map_or(Ok(()), |asked| check_n_clusters(asked, objects.distinct().len()))?;
        cluster(&objects, &params, run)
    })?;
    to_dict(py, fit, n_clusters)
}

pub fn to_dict(py: Python<'_>, fit: Fit, n_clusters: Option<usize>) -> PyResult<Bound<'_, PyDict>> {
    let scores = fit.verdicts.iter().flat_map(|v| [v.score(), v.interconnectivity, v.closeness]);
    let result = PyDict::new(py);
    result.set_item("tree", Tree(fit.tree))?;
    result.set_item("n_clusters", n_clusters.unwrap_or(fit.n_clusters))?;
    result.set_item("suggested_cuts", fit.suggested_cuts)?;
    result.set_item("merge_scores", table(py, scores.collect(), 3)?)?;
    result.set_item("outlier_scores", fit.outlier_scores.into_pyarray(py))?;
    result.set_item("is_outlier", fit.is_outlier.into_pyarray(py))?;
    result.set_item("spacing", fit.spacing.into_pyarray(py))?;
    result.set_item("exact", fit.exact)?;
    Ok(result)
}

pub fn parse_rule(rule: &Bound<'_, PyTuple>) -> PyResult<Rule> {
    let number = |place| rule.get_item(place)?.extract::<f64>();
    Ok(match rule.get_item(0)?.extract::<String>()?.as_str() {
        "adaptive" => Rule::adaptive(rule.get_item(1)?.extract()?)?,
        "product" => Rule::product(number(1)?)?,
        "thresholds" => Rule::thresholds(number(1)?, number(2)?)?,
        name => return Err(PyValueError::new_err(format!("unknown rule {name:?}"))),
    })
}

#[pyfunction]
pub fn bisect<'py>(
    n_vertices: u32,
    lower: PyReadonlyArray1<'py, u32>,
    upper: PyReadonlyArray1<'py, u32>,
    weights: PyReadonlyArray1<'py, f32>,
    halves: bool,
    control: Control,
) -> PyResult<Array1<'py, bool>> {
    let ends = lower.as_slice()?.iter().zip(upper.as_slice()?);
    let edges: Vec<_> = ends.zip(weights.as_slice()?).map(|((&a, &b), &w)| (a, b, w)).collect();
    let balance = if halves { Balance::Halves } else { Balance::Quarter };
    let cut = control.execute(weights.py(), WORK_PER_VALUE * edges.len(), |run| {
        let graph = Graph::from_edges(n_vertices as usize, &edges, run)?;
        Multilevel::new(&graph, run)?.bisect(balance, run)
    })?;
    Ok(cut.sides.into_pyarray(weights.py()))
}
