//! The last merges, of clusters that no edge connects.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::history::{History, Subtree, Verdict};
use crate::Result;
use crate::distance::{Objects, Space};
use crate::graph::Groups;
use crate::neighbors::Tracker;
use crate::points::{DisjointSets, Distinct};
use crate::runtime::Run;
use crate::spanning::{self, Algorithm};

/// How many objects stand for a component, at most.
const MOST_SAMPLES: usize = 32;

/// A component has one sample for this many objects, which keeps their spanning tree far cheaper
/// than the search for neighbours. A small input has samples to spare.
const OBJECTS_PER_SAMPLE: usize = 16;
const SPARE_SAMPLES: usize = 256;

/// Merges the clusters that are left: near ones first or, given only a graph, small ones first.
pub fn join(history: &mut History, objects: &Objects, run: &Run) -> Result<()> {
    let mut nodes = std::mem::take(&mut history.left);
    let is_graph = matches!(objects.space, Space::Graph(_));
    // Nothing says that the components of a given graph belong together.
    history.fewest_clusters = if is_graph { nodes.len() } else { 1 };
    let pairs = if nodes.len() <= 2 || is_graph {
        smallest_first(&nodes)
    } else {
        let members = members(history, &nodes, objects.distinct().len());
        let pairs = nearest_first(&members, &objects.space, objects.distinct(), run)?;
        pairs.into_iter().map(|(pair, _)| pair).collect()
    };
    let mut sets = DisjointSets::new(nodes.len());
    for [a, b] in pairs {
        if let Some(pair) = sets.join(a, b) {
            let sides = pair.map(|component| nodes[component as usize]);
            history.record(sides, Some(Verdict::UNCONNECTED));
            nodes[pair[0] as usize] = sides[0].union(sides[1]);
        }
    }
    history.left = vec![nodes[0]];
    Ok(())
}

/// The two with the fewest rows, again and again.
fn smallest_first(nodes: &[Subtree]) -> Vec<[u32; 2]> {
    // The bits of positive floats order as they do.
    let mut queue: BinaryHeap<_> =
        nodes.iter().zip(0..).map(|(n, c)| Reverse((n.rows.to_bits(), c))).collect();
    let mut pairs = Vec::new();
    while let (Some(Reverse(a)), Some(Reverse(b))) = (queue.pop(), queue.pop()) {
        pairs.push([a.1, b.1]);
        let rows = f64::from_bits(a.0) + f64::from_bits(b.0);
        queue.push(Reverse((rows.to_bits(), u32::min(a.1, b.1))));
    }
    pairs
}

/// The ranks in each component.
fn members(history: &History, nodes: &[Subtree], n_ranks: usize) -> Groups {
    let mut labels = vec![0; n_ranks];
    nodes.iter().zip(0..).for_each(|(node, label)| labels[node.rank as usize] = label);
    for &[a, b] in history.merges.iter().rev() {
        labels[a.max(b) as usize] = labels[a.min(b) as usize];
    }
    Groups::new(labels, nodes.len())
}

/// Single linkage between a few objects of each component, as pairs of components with their
/// distances. Some pairs are joined already. `space` must not be a graph.
pub(super) fn nearest_first(
    components: &Groups,
    space: &Space,
    distinct: &Distinct,
    run: &Run,
) -> Result<Vec<([u32; 2], f64)>> {
    let mut samples = Vec::new();
    for component in 0..components.len() {
        let ranks = components.members(component);
        let share = (ranks.len() / OBJECTS_PER_SAMPLE).max(SPARE_SAMPLES / components.len());
        let wanted = share.clamp(1, MOST_SAMPLES.min(ranks.len()));
        samples.extend((0..wanted).map(|nth| ranks[(2 * nth + 1) * ranks.len() / (2 * wanted)]));
    }
    samples.sort_unstable();
    let chosen = distinct.only(&samples);
    let mut edges = spanning::span(space, &chosen, Algorithm::Auto, &mut Tracker::default(), run)?;
    edges.sort_unstable_by_key(|edge| edge.order());
    let component = |sample: u32| components.labels()[samples[sample as usize] as usize];
    Ok(edges.iter().map(|edge| (edge.ends.map(component), space.distance(edge.key))).collect())
}
