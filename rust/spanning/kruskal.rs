//! Kruskal's algorithm (1956), for a graph whose few edges are given.

use rayon::prelude::*;

use super::Edge;
use crate::Result;
use crate::distance::NeighborGraph;
use crate::error::ensure;
use crate::points::DisjointSets;
use crate::runtime::Run;

pub fn span(graph: &NeighborGraph, run: &Run) -> Result<Vec<Edge>> {
    run.phase("spanning tree", 1);
    let n = graph.rows();
    let edges_of =
        |row: usize| graph.entries(row).map(move |(other, key)| Edge::new(key, row as u32, other));
    let mut edges: Vec<Edge> = (0..n).into_par_iter().flat_map_iter(edges_of).collect();
    run.check()?;
    edges.par_sort_unstable_by_key(Edge::order);
    run.check()?;
    let mut components = DisjointSets::new(n);
    edges.retain(|edge| components.join(edge.ends[0], edge.ends[1]).is_some());
    ensure!(
        edges.len() == n - 1,
        "the neighbour graph has {} connected components, so no tree spans it",
        n - edges.len()
    );
    Ok(edges)
}
