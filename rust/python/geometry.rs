//! Distances, neighbours and the spanning tree.

use numpy::PyArrayDyn;
use numpy::prelude::*;
use pyo3::prelude::*;

use super::arrays::{Array1, Array2, Data, Input, Points, search, table, widen};
use super::execute::Control;
use crate::distance::{self, Metric, NeighborGraph};
use crate::neighbors;
use crate::points::{Cells, Coordinates};
use crate::{Error, spanning};

/// Raises what any other call would for these values, but lets rows of zeros pass.
#[pyfunction]
pub fn check(py: Python<'_>, data: Data<'_>, metric: &str, control: Control) -> PyResult<()> {
    let input = data.input(metric)?;
    control.execute(py, data.size(), |run| match input {
        Input::Points(Coordinates::Dense(matrix), Metric::Cosine) => matrix.require_finite(run),
        Input::Points(Coordinates::Sparse(matrix), Metric::Cosine) => matrix.require_finite(run),
        input => input.objects(run).map(drop),
    })
}

#[pyfunction]
pub fn distance_matrix<'py>(
    py: Python<'py>,
    x: Points<'py>,
    y: Option<Points<'py>>,
    metric: &str,
    square: bool,
    control: Control,
) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
    let (x, y, metric) =
        (x.matrix()?, y.as_ref().map(Points::matrix).transpose()?, metric.parse()?);
    let shape = vec![x.rows(), y.as_ref().unwrap_or(&x).rows()];
    let is_condensed = y.is_none() && !square;
    // A number here costs far less than one in a search.
    let size = (shape[0] * shape[1]).saturating_mul(x.columns() + 8) / 256;
    let distances = control.execute(py, size, |run| match y {
        Some(y) => distance::cross_distances(x, y, metric, run),
        None if square => distance::square_distances(x, metric, run),
        None => distance::condensed_distances(x, metric, run),
    })?;
    let shape = if is_condensed { vec![distances.len()] } else { shape };
    distances.into_pyarray(py).reshape(shape)
}

/// Each row's distinct object, and each object's neighbours and their distances.
type AmongDistinct<'py> = (Array1<'py, u32>, Array2<'py, u32>, Array2<'py, f64>);

#[pyfunction]
#[expect(clippy::type_complexity, reason = "Python unpacks the tuple")]
pub fn knn<'py>(
    py: Python<'py>,
    data: Data<'py>,
    metric: &str,
    k: usize,
    queries: Option<Points<'py>>,
    exact: Option<bool>,
    control: Control,
) -> PyResult<(Array2<'py, i64>, Array2<'py, f64>, bool, Option<AmongDistinct<'py>>)> {
    let size = data.size() + queries.as_ref().map_or(0, |queries| queries.array().len());
    let (input, queries) = (data.input(metric)?, queries.as_ref().map(Points::matrix).transpose()?);
    let found = control.execute(py, size.saturating_mul(1 + k / 8), |run| {
        let objects = input.objects(run)?;
        match queries {
            Some(queries) => neighbors::Searcher::new(&objects, k, run)?.nearest(queries, k, run),
            None => neighbors::knn(&objects, k, search(exact), run),
        }
    })?;
    let among_distinct = found.among_distinct.map(|among| {
        let (k, (others, distances)) = (among.lists.k(), among.lists.into_entries());
        let (others, distances) = (table(py, others, k)?, table(py, distances, k)?);
        PyResult::Ok((among.vertices.into_pyarray(py), others, distances))
    });
    let (indices, distances) = (table(py, found.indices, k)?, table(py, found.distances, k)?);
    Ok((indices, distances, found.exact, among_distinct.transpose()?))
}

#[pyfunction]
pub fn nearest_columns<'py>(
    py: Python<'py>,
    distances: Data<'py>,
    columns: usize,
    k: usize,
    control: Control,
) -> PyResult<(Array2<'py, i64>, Array2<'py, f64>)> {
    let input = distances.input("precomputed")?;
    let found = control.execute(py, distances.size(), |run| match input {
        Input::Table(matrix) if matrix.columns() == columns => {
            neighbors::nearest_in_table(&matrix, k, run)
        }
        Input::Graph(offsets, indices, distances) => {
            let graph = NeighborGraph::new(offsets, indices, distances, columns)?;
            neighbors::nearest_in_graph(&graph, k, run)
        }
        _ => Err(Error::Invalid(format!("expected a table of distances with {columns} columns"))),
    })?;
    Ok((table(py, found.indices, k)?, table(py, found.distances, k)?))
}

/// The edges, their lengths, and each row's rank.
type Spanning<'py> = (Array2<'py, i64>, Array1<'py, f64>, Array1<'py, u32>);

#[pyfunction]
pub fn mst<'py>(
    py: Python<'py>,
    data: Data<'py>,
    metric: &str,
    algorithm: &str,
    control: Control,
) -> PyResult<Spanning<'py>> {
    let (input, algorithm) = (data.input(metric)?, algorithm.parse()?);
    let (edges, weights, ranks) = control.execute(py, 2 * data.size(), |run| {
        let objects = input.objects(run)?;
        let tree = spanning::mst(&objects, algorithm, run)?;
        Ok((widen(tree.edges.as_flattened())?, tree.weights, objects.distinct().ranks()))
    })?;
    Ok((table(py, edges, 2)?, weights.into_pyarray(py), ranks.into_pyarray(py)))
}
