//! Phase 1 of the published rules: the neighbour graph, weighted by 1 / distance.

use rayon::prelude::*;

use crate::Result;
use crate::chameleon::TASK_ROWS;
use crate::graph::{Graph, Groups, HalfEdge};
use crate::neighbors::NeighborLists;
use crate::runtime::{Run, memory};

/// No edge weighs more than this many median edges, so that near-duplicates can't outweigh the rest.
const HEAVIEST: f32 = 1000.0;

/// The graph in which an edge exists if either end lists the other. A vertex has its own list, in
/// order, and then the others that list it.
///
/// Weights are in units of the median edge's, so scaling the distances by a power of two changes
/// no bit of them.
pub fn inverse_distances(lists: &NeighborLists, run: &Run) -> Result<Graph> {
    run.phase("graph", 1);
    let back = distances_back(lists, run)?;
    // Each neighbour, with the lesser distance if the two lists disagree, and whether it is mutual.
    let entries = |vertex: usize| {
        let (neighbors, distances) = lists.of(vertex);
        let entries = neighbors.iter().zip(distances).zip(&back[vertex * lists.k()..]);
        entries.map(|((&other, there), &back)| (other, there.min(back), back.is_finite()))
    };
    let vertices = || (0..lists.len()).into_par_iter().with_min_len(TASK_ROWS);
    // The bits of lengths order as they do. The median is the upper of two middle ones.
    let median = || {
        let once = |vertex| {
            let entries = entries(vertex)
                .filter(move |&(other, _, is_mutual)| !is_mutual || vertex < other as usize);
            entries.map(|(_, length, _)| length.to_bits())
        };
        let mut bits: Vec<u64> = vertices().flat_map_iter(once).collect();
        let middle = bits.len() / 2;
        if bits.is_empty() { 0 } else { *bits.select_nth_unstable(middle).1 }
    };
    let by_target = || {
        let one_way = |vertex| {
            let entries = entries(vertex).filter(|&(_, _, is_mutual)| !is_mutual);
            entries.map(move |(target, length, _)| (target, (vertex as u32, length)))
        };
        let (targets, one_way): (_, Vec<_>) = vertices().flat_map_iter(one_way).unzip();
        (Groups::new(targets, lists.len()), one_way)
    };
    let (median, (incoming, one_way)) = rayon::join(median, by_target);

    let edges = |vertex| {
        let own = entries(vertex).map(|(other, length, _)| (other, length));
        let others = incoming.members(vertex).iter().map(|&entry| one_way[entry as usize]);
        own.chain(others).map(|(target, length)| {
            let weight = (f64::from_bits(median) / length) as f32;
            HalfEdge { target, weight: weight.clamp(f32::MIN_POSITIVE, HEAVIEST) }
        })
    };
    Graph::from_rows(lists.len(), |vertex| lists.k() + incoming.members(vertex).len(), edges, run)
}

/// For each place in the lists, the distance at which that neighbour lists the vertex, or infinity.
fn distances_back(lists: &NeighborLists, run: &Run) -> Result<Vec<f64>> {
    let mut back = memory::filled(lists.len() * lists.k(), f64::INFINITY)?;
    let rows = back.par_chunks_mut(lists.k().max(1)).enumerate().with_min_len(TASK_ROWS);
    rows.try_for_each(|(vertex, back)| {
        for (back, &other) in back.iter_mut().zip(lists.of(vertex).0) {
            let (listed, distances) = lists.of(other as usize);
            if let Some(place) = listed.iter().position(|&listed| listed as usize == vertex) {
                *back = distances[place];
            }
        }
        run.check()
    })?;
    Ok(back)
}
