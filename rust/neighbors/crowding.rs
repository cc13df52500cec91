//! Refuses given lists in which copies have crowded out the neighbours that hold clusters together.

use super::NeighborLists;
use crate::Result;
use crate::distance::NeighborGraph;
use crate::error::ensure;
use crate::points::DisjointSets;

/// Lists of this many distinct neighbours hold a cluster together.
const ENOUGH: usize = 5;

/// Fails if several pieces of the graph consist mostly of objects whose lists are full of copies.
///
/// Nothing says whether such pieces are far apart, or are fragments of one cluster. A single one is
/// apart: the other lists have a place for it, and don't name it.
pub fn refuse_fragments(graph: &NeighborGraph, lists: &NeighborLists) -> Result<()> {
    let Some(length) = common_length(graph) else { return Ok(()) };
    let enough = ENOUGH.min(length / 2).min(lists.k());
    let mut pieces = DisjointSets::new(lists.len());
    for vertex in 0..lists.len() {
        lists.of(vertex).0.iter().for_each(|&other| _ = pieces.join(vertex as u32, other));
    }
    let (labels, n_pieces) = pieces.into_labels();
    let mut crowded_lead = vec![0i64; n_pieces];
    for (vertex, &piece) in labels.iter().enumerate() {
        crowded_lead[piece as usize] += if lists.of(vertex).0.len() < enough { 1 } else { -1 };
    }
    let fragments = crowded_lead.iter().filter(|&&lead| lead > 0).count();
    ensure!(
        fragments <= 1,
        "the neighbour lists are filled with copies of repeated rows, which leaves {fragments} pieces \
         that may or may not belong together; pass the points or the lists of graftwood's knn, or \
         drop the duplicate rows before searching, or search for more than {length} neighbours"
    );
    Ok(())
}

/// The `k` of a graph of `k` nearest neighbours. The lists of a radius graph have no such limit.
fn common_length(graph: &NeighborGraph) -> Option<usize> {
    let lengths = || (0..graph.rows()).map(|row| graph.entries(row).len());
    let shortest = lengths().min()?;
    // Making a graph symmetric lengthens its lists.
    let short = lengths().filter(|&length| length <= 2 * shortest).count();
    (2 * short > graph.rows()).then_some(shortest)
}
