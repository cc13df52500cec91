//! Priority merging.

use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Array1, Array2, Floats, table, widen};
use super::execute::Control;
use super::tree::Tree;
use crate::distance::{Metric, Objects};
use crate::hierarchy::check_n_clusters;
use crate::priority::{self, Alpha};
use crate::runtime::memory;
use crate::spanning::SpanningTree;

#[pyfunction]
pub fn priorities<'py>(
    py: Python<'py>,
    edges: PyReadonlyArray2<'py, i64>,
    weights: PyReadonlyArray1<'py, f64>,
    alpha: f64,
) -> PyResult<Array1<'py, f64>> {
    let len = weights.len();
    memory::require(16 * len)?;
    // An end that doesn't fit becomes one that no tree has, and is refused as such.
    let ends: Vec<u32> =
        edges.as_array().iter().map(|&end| end.try_into().unwrap_or(u32::MAX)).collect();
    let tree = SpanningTree { edges: ends.as_chunks().0.to_vec(), weights: weights.to_vec()? };
    let priorities = Control::default().execute(py, len, |run| {
        run.reserve_for_rows(len)?;
        priority::priorities(&tree, Alpha::new(alpha)?)
    })?;
    Ok(priorities.into_pyarray(py))
}

#[pyfunction]
pub fn priority_mst(
    py: Python<'_>,
    x: Floats<'_>,
    n_clusters: usize,
    alpha: f64,
    control: Control,
) -> PyResult<Tree> {
    let (matrix, alpha) = (x.matrix()?, Alpha::new(alpha)?);
    control.execute(py, 2 * x.array().len(), |run| {
        let objects = Objects::points(matrix, Metric::Euclidean, run)?;
        check_n_clusters(n_clusters, objects.distinct().len())?;
        priority::cluster(&objects, alpha, run).map(Tree)
    })
}

#[pyclass(module = "graftwood._core")]
pub struct Rounds {
    rounds: priority::Rounds,
    columns: usize,
    size: usize,
}

/// Nodes, edges, weights, priorities and merges.
type Round<'py> =
    (Array2<'py, f64>, Array2<'py, i64>, Array1<'py, f64>, Array1<'py, f64>, Array2<'py, i64>);

#[pymethods]
impl Rounds {
    #[new]
    fn new(
        py: Python<'_>,
        x: Floats<'_>,
        n_clusters: usize,
        alpha: f64,
        control: Control,
    ) -> PyResult<Self> {
        let (matrix, alpha) = (x.matrix()?, Alpha::new(alpha)?);
        let (columns, size) = (matrix.columns(), x.array().len());
        let rounds = control.execute(py, size, |run| {
            run.reserve(size * size_of::<f64>())?;
            let objects = Objects::points(matrix, Metric::Euclidean, run)?;
            priority::Rounds::new(&objects, n_clusters, alpha)
        })?;
        Ok(Self { rounds, columns, size })
    }

    fn advance<'py>(&mut self, py: Python<'py>, control: Control) -> PyResult<Option<Round<'py>>> {
        let played = control.execute(py, self.size, |run| {
            run.reserve_for_rows(self.size / self.columns)?;
            run.reserve(2 * self.size * size_of::<f64>())?;
            self.rounds.advance(run)
        })?;
        let Some(round) = played else {
            return Ok(None);
        };
        Ok(Some((
            table(py, round.nodes, self.columns)?,
            table(py, widen(round.tree.edges.as_flattened())?, 2)?,
            round.tree.weights.into_pyarray(py),
            round.priorities.into_pyarray(py),
            table(py, widen(round.merges.as_flattened())?, 2)?,
        )))
    }
}
