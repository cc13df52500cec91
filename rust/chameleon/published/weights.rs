//! Phase 1 of the published rules: the neighbour graph, weighted by 1 / distance.

use rayon::prelude::*;

use crate::Result;
use crate::chameleon::TASK_ROWS;
use crate::graph::{Graph, Pair};
use crate::neighbors::NeighborLists;
use crate::runtime::Run;

/// No edge weighs more than this many median edges, so that near-duplicates can't outweigh the rest.
const HEAVIEST: f64 = 1000.0;

/// The graph with weights in units of the median edge's. Scaling the distances by a power of two
/// changes no bit of it.
pub fn inverse_distances(lists: &NeighborLists, run: &Run) -> Result<Graph> {
    run.phase("graph", 1);
    let median = median_edge(lists, run)?;
    let weight = |pair: Pair| (median / pair.distance).min(HEAVIEST);
    Graph::from_lists(lists.len(), |vertex| lists.of(vertex), weight, run)
}

/// The median distance over the edges, each counted once: the upper of two middle ones.
fn median_edge(lists: &NeighborLists, run: &Run) -> Result<f64> {
    let list = |vertex| lists.of(vertex);
    let distances_from = |first: usize| {
        run.check()?;
        let vertices = first..lists.len().min(first + TASK_ROWS);
        let (mut bits, mut kept) = (vec![0; vertices.len() * lists.k()], 0);
        Pair::for_each(
            vertices,
            list,
            #[inline(always)]
            |pair| {
                // The bits of distances order as they do, and are quicker to compare.
                bits[kept] = pair.distance.to_bits();
                kept += usize::from(!pair.mutual | (pair.ends[0] < pair.ends[1]));
            },
        );
        bits.truncate(kept);
        Ok(bits)
    };
    let firsts = (0..lists.len()).into_par_iter().step_by(TASK_ROWS);
    let mut bits = firsts.map(distances_from).collect::<Result<Vec<_>>>()?.concat();
    run.check()?;
    let middle = bits.len() / 2;
    Ok(if bits.is_empty() { 1.0 } else { f64::from_bits(*bits.select_nth_unstable(middle).1) })
}
