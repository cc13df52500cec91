//! Identical rows, ranks and recall, for callers that put a search together from pieces.

use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::{Array1, Array2, Floats, Points, table, widen};
use super::execute::Control;
use crate::distance::{NeighborGraph, Objects, Space};
use crate::neighbors::{Neighbor, Neighbors, Output, RECALL, least_mean};
use crate::points::{DisjointSets, Distinct, Rank};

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

/// From lists among the `firsts`, padded with -1, those in which each is followed by its copies.
///
/// Each query gets the list in its row of `askers`. Without them, each row gets its first copy's.
#[pyfunction]
pub fn with_copies<'py>(
    py: Python<'py>,
    lists: (PyReadonlyArray2<'py, i64>, PyReadonlyArray2<'py, f64>),
    firsts: PyReadonlyArray1<'py, i64>,
    askers: Option<PyReadonlyArray1<'py, i64>>,
    control: Control,
) -> PyResult<(Array2<'py, i64>, Array2<'py, f64>)> {
    let (is_own, askers) = (askers.is_none(), askers.as_ref().unwrap_or(&firsts).as_slice()?);
    let (indices, distances, firsts) = (lists.0.as_array(), lists.1.as_array(), firsts.as_slice()?);
    let all = control.execute(py, indices.len(), |run| {
        let mut copies = DisjointSets::new(firsts.len());
        for (row, &first) in (0..).zip(firsts) {
            copies.join(row, first as u32);
        }
        let distinct = Distinct::from_sets(copies, |_| ());
        let (rank_of_row, first_rows) = (distinct.ranks(), distinct.first_rows());
        let ranks = Vec::from_iter(0..distinct.len() as u32);
        // In any graph, the keys are the distances.
        let space = Space::Graph(NeighborGraph::new(&[0], &[], &[], 0)?);
        let mut all = Neighbors::zeroed(askers.len(), indices.ncols())?;
        let output = Output::new(&mut all, &space, &distinct, (&ranks, &first_rows));
        for (query, &row) in askers.iter().enumerate() {
            let listed = indices.row(row as usize).into_iter().zip(distances.row(row as usize));
            let listed = listed.filter(|&(&other, _)| other >= 0);
            let found = listed.map(|(&row, &key)| Neighbor::ranked(key, rank_of_row[row as usize]));
            let own = if is_own { distinct.rows(Rank(rank_of_row[query])) } else { &[] };
            output.store(query, own, &Vec::from_iter(found));
            run.check()?;
        }
        Ok(all)
    })?;
    Ok((table(py, all.indices, all.k)?, table(py, all.distances, all.k)?))
}

/// Whether the `recalls` of a random sample of lists vouch for all of them.
#[pyfunction]
pub fn has_enough_recall(recalls: Vec<f64>) -> bool {
    least_mean(&recalls) >= RECALL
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
