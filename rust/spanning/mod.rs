//! The exact minimum spanning tree, in memory linear in the number of rows.
//!
//! Edges are ordered by length and then by the ranks of their ends. That order is total, so
//! there is one minimum spanning tree, and every algorithm here finds it.

mod boruvka;
mod edge;
mod hooks;
mod kruskal;
mod prim;

use std::str::FromStr;

use rayon::prelude::*;

pub(crate) use self::edge::Edge;
use crate::distance::{Objects, Space};
use crate::neighbors::Tracker;
use crate::points::{Distinct, Rank};
use crate::runtime::Run;
use crate::runtime::sort::order_by;
use crate::runtime::tasks::TASK;
use crate::{Error, Result};

/// Prim is faster while rows times (columns + 4) is below this.
const PRIM_LIMIT: usize = 4000;

/// How to find the tree. The answer is the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Algorithm {
    /// Whichever is faster.
    #[default]
    Auto,
    /// Quadratic time, with the least overhead.
    Prim,
    /// Near-linear time in few dimensions. Needs points, which under Jaccard must be sparse.
    Boruvka,
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "prim" => Ok(Self::Prim),
            "boruvka" => Ok(Self::Boruvka),
            _ => Err(Error::Invalid(format!(
                "unknown algorithm {name:?}; choose from auto, prim, boruvka"
            ))),
        }
    }
}

/// A tree over rows `0..=edges.len()`.
#[derive(Debug, Clone, PartialEq)]
pub struct SpanningTree {
    /// Pairs of rows, the lower first.
    pub edges: Vec<[u32; 2]>,
    /// The length of each edge, rising.
    pub weights: Vec<f64>,
}

/// The minimum spanning tree of the rows. Copies hang from the first of them by edges of length 0.
///
/// ```
/// # use graftwood::*;
/// # let run = Run::default();
/// let objects = Objects::points(Matrix::new(vec![0.0, 1.0, 3.0], 1)?, Metric::Euclidean, &run)?;
/// let tree = spanning::mst(&objects, spanning::Algorithm::Auto, &run)?;
/// assert_eq!((tree.edges, tree.weights), (vec![[0, 1], [1, 2]], vec![1.0, 2.0]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If `algorithm` can't take these objects, or they are a graph that is not connected.
pub fn mst(objects: &Objects, algorithm: Algorithm, run: &Run) -> Result<SpanningTree> {
    let (space, distinct) = (&objects.space, objects.interchangeable());
    let between_ranks = span(space, &distinct, algorithm, &mut Tracker::default(), run)?;
    run.phase("sorting", 1);
    let mut tree =
        SpanningTree::sorted(between_ranks, |rank| distinct.first_row(Rank(rank)) as u32);
    space.to_distances(&mut tree.weights);
    if distinct.has_copies() {
        let groups = distinct.each_rank().map(|rank| distinct.rows(rank));
        tree.edges
            .splice(..0, groups.flat_map(|rows| rows[1..].iter().map(|&copy| [rows[0], copy])));
        tree.weights.splice(..0, std::iter::repeat_n(0.0, distinct.n_rows() - distinct.len()));
    }
    Ok(tree)
}

/// The tree's edges between ranks, in no order. `tracker` may hold the last search of these points.
pub(crate) fn span(
    space: &Space,
    distinct: &Distinct,
    algorithm: Algorithm,
    tracker: &mut Tracker,
    run: &Run,
) -> Result<Vec<Edge>> {
    let is_small = distinct.len() * (space.width() + 4) < PRIM_LIMIT;
    match (space, space.points(distinct), algorithm) {
        _ if distinct.len() == 1 => Ok(Vec::new()),
        (Space::Graph(graph), _, Algorithm::Auto) => kruskal::span(graph, run),
        (Space::Sparse(_), _, Algorithm::Auto | Algorithm::Boruvka) => {
            boruvka::span_sparse(space, distinct, run)
        }
        (Space::Graph(_), ..) | (_, None, Algorithm::Boruvka) => Err(Error::Invalid(
            "boruvka needs points under a metric other than jaccard, and prim needs all the \
             distances; use algorithm \"auto\""
                .into(),
        )),
        (_, Some(points), Algorithm::Boruvka) => boruvka::span(points, tracker, run),
        (_, Some(points), Algorithm::Auto) if !is_small => boruvka::span(points, tracker, run),
        _ => prim::span(space, distinct, run),
    }
}

impl SpanningTree {
    /// Puts `edges` in order, with their ends renumbered and their keys as weights.
    pub(crate) fn sorted(mut edges: Vec<Edge>, renumber: impl Fn(u32) -> u32 + Sync) -> Self {
        let order = order_by(edges.len(), |edge| edges[edge].key, |edge| edges[edge].ends);
        // As they were found, one edge's ends lie near the next one's.
        edges.par_iter_mut().with_min_len(TASK).for_each(|edge| {
            *edge = Edge::new(edge.key, renumber(edge.ends[0]), renumber(edge.ends[1]));
        });
        let sorted = order.par_iter().with_min_len(TASK).map(|&edge| edges[edge as usize]);
        let sorted = sorted.map(|edge| (edge.ends, edge.key));
        let (mut edges, mut weights) = (Vec::new(), Vec::new());
        sorted.unzip_into_vecs(&mut edges, &mut weights);
        Self { edges, weights }
    }
}
