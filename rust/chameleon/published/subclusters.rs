//! The connected parts that phase 3 starts from, and the tree inside each: single linkage.

use rayon::prelude::*;

use crate::Result;
use crate::graph::{Graph, Groups};
use crate::points::DisjointSets;
use crate::runtime::Run;
use crate::runtime::sort::order_by;
use crate::runtime::tasks::gather;

/// The paper's sub-clusters: connected sets of vertices, numbered in the order of their lowest ranks.
pub struct Subclusters {
    /// The vertices of each part.
    pub groups: Groups,
    /// The merges that form the parts, heaviest edge first, as the lowest ranks of their sides.
    pub merges: Vec<[u32; 2]>,
}

impl Subclusters {
    /// Splits each of `groups` into its connected components.
    pub fn connected(graph: &Graph, groups: &Groups, ranks: &[u32], run: &Run) -> Result<Self> {
        run.phase("parts", groups.len());
        let places = groups.places();
        let forest = |group| {
            let edges = heaviest_forest(graph, (groups, group), &places, ranks);
            run.advance(1);
            run.check().map(|()| edges)
        };
        let forests = (0..groups.len()).into_par_iter().map(forest).collect::<Result<Vec<_>>>()?;
        let (mut sets, mut merges) = (DisjointSets::new(graph.len()), Vec::new());
        for forest in forests {
            run.check()?;
            let join = |(weight, [a, b]): (f32, [u32; 2])| Some((weight, sets.join(a, b)?));
            merges.extend(forest.into_iter().filter_map(join));
        }
        // A tie keeps the order within its group, on which the names of the sides depend.
        let order = order_by(merges.len(), |merge| -f64::from(merges[merge].0), |merge| merge);
        let merges = order.iter().map(|&merge| merges[merge as usize].1).collect();
        let (part_of_rank, n_parts) = sets.into_labels();
        Ok(Self { groups: Groups::new(gather(&part_of_rank, ranks), n_parts), merges })
    }
}

/// Kruskal's forest inside one group: each edge's weight and its ends' ranks, heaviest first.
///
/// A tie goes to the lower rank, and then to the edge that it lists first.
fn heaviest_forest(
    graph: &Graph,
    (groups, group): (&Groups, usize),
    places: &[u32],
    ranks: &[u32],
) -> Vec<(f32, [u32; 2])> {
    let mut members = Vec::from_iter(groups.members(group).iter().map(|&vertex| vertex as usize));
    members.sort_unstable_by_key(|&vertex| ranks[vertex]);
    let mut edges = Vec::new();
    for &vertex in &members {
        for edge in graph.edges(vertex) {
            let other = edge.target as usize;
            if (groups.labels()[other] as usize == group) & (ranks[vertex] < ranks[other]) {
                edges.push((edge.weight, [vertex as u32, edge.target]));
            }
        }
    }
    // Integers sort fastest, and the bits of weights order as they do.
    let keys = edges.iter().zip(0..).map(|(edge, nth)| u64::from(!edge.0.to_bits()) << 32 | nth);
    let mut keys = Vec::from_iter(keys);
    keys.sort_unstable();
    let mut trees = DisjointSets::new(members.len());
    let sorted = keys.iter().map(|&key| edges[key as u32 as usize]);
    let forest =
        sorted.filter(|&(_, [a, b])| trees.join(places[a as usize], places[b as usize]).is_some());
    forest.map(|(weight, ends)| (weight, ends.map(|end| ranks[end as usize]))).collect()
}
