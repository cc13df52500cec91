//! The connected parts that phase 3 starts from, and the tree inside each: single linkage.

use rayon::prelude::*;

use crate::Result;
use crate::chameleon::TASK_ROWS;
use crate::graph::{Branch, Graph, Groups, heaviest_forest};
use crate::points::DisjointSets;
use crate::runtime::Run;
use crate::runtime::sort::order_by;

/// Connected sets of vertices, numbered in the order of their lowest ranks.
pub struct Subclusters {
    /// The vertices of each part.
    pub groups: Groups,
    /// The merges that form the parts, heaviest edge first, as the lowest ranks of their sides.
    pub merges: Vec<[u32; 2]>,
}

impl Subclusters {
    /// Splits each of `groups` into its connected components.
    pub fn connected(graph: &Graph, groups: &Groups, ranks: &[u32], run: &Run) -> Result<Self> {
        run.phase("parts", graph.len());
        let linker = Linker { graph, groups, places: groups.places(), ranks, run };
        let linked = (0..groups.len()).into_par_iter().map(|group| linker.link(group));
        let linked: Vec<Linked> = linked.collect::<Result<_>>()?;

        let mut lowest: Vec<u32> = linked.iter().flat_map(|group| &group.lowest).copied().collect();
        lowest.sort_unstable();
        let mut labels = vec![0; graph.len()];
        for (group, linked) in linked.iter().enumerate() {
            let parts =
                linked.lowest.iter().map(|rank| lowest.partition_point(|r| r < rank) as u32);
            let parts: Vec<u32> = parts.collect();
            for (&vertex, &component) in groups.members(group).iter().zip(&linked.components) {
                labels[vertex as usize] = parts[component as usize];
            }
        }
        run.check()?;

        let merges = linked.into_iter().map(|group| group.merges).collect::<Vec<_>>().concat();
        // A tie keeps the order within its group, on which the names of the sides depend.
        let order = order_by(merges.len(), |merge| -f64::from(merges[merge].weight), |merge| merge);
        let order = order.par_iter().with_min_len(TASK_ROWS);
        let merges = order.map(|&merge| merges[merge as usize].ends).collect();
        Ok(Self { groups: Groups::new(labels, lowest.len()), merges })
    }
}

/// What single linkage finds in one group.
struct Linked {
    /// In order, with the lowest ranks of the two sides as their ends.
    merges: Vec<Branch>,
    /// The lowest rank of each component.
    lowest: Vec<u32>,
    /// The component of each member.
    components: Vec<u32>,
}

struct Linker<'a> {
    graph: &'a Graph,
    groups: &'a Groups,
    places: Vec<u32>,
    ranks: &'a [u32],
    run: &'a Run,
}

impl Linker<'_> {
    fn link(&self, group: usize) -> Result<Linked> {
        // Numbered by rank, a set's lowest member is its name, and earlier edges win ties.
        let members = self.groups.members(group);
        let keyed = members.iter().zip(0..);
        let keyed = keyed.map(|(&v, place)| u64::from(self.ranks[v as usize]) << 32 | place);
        let mut by_rank: Vec<u64> = keyed.collect();
        by_rank.sort_unstable();
        let rank = |number: u32| (by_rank[number as usize] >> 32) as u32;
        let places = by_rank.iter().map(|&key| key as u32 as usize);
        let mut numbers = vec![0; members.len()];
        places.clone().zip(0..).for_each(|(place, number)| numbers[place] = number);

        let edges = self.inner_edges(group, places.map(|place| members[place]), &numbers);
        let mut merges = heaviest_forest(members.len(), &edges, self.run)?;
        let mut sets = DisjointSets::new(members.len());
        for Branch { ends, .. } in &mut merges {
            *ends = sets.join(ends[0], ends[1]).expect("a forest has no cycle").map(rank);
        }
        let roots: Vec<u32> = (0..members.len() as u32).filter(|&v| sets.find(v) == v).collect();
        let component = |&number: &u32| {
            let root = sets.find(number);
            roots.partition_point(|&other| other < root) as u32
        };
        let components = numbers.iter().map(component).collect();
        self.run.advance(members.len());
        Ok(Linked { merges, lowest: roots.into_iter().map(rank).collect(), components })
    }

    /// Each edge inside a group once, from its end of lower rank.
    fn inner_edges(
        &self,
        group: usize,
        by_rank: impl Iterator<Item = u32>,
        numbers: &[u32],
    ) -> Vec<Branch> {
        let most = self.graph.total_degree(self.groups.members(group)) / 2;
        let (mut edges, mut kept) = (vec![Branch { ends: [0; 2], weight: 0.0 }; most + 1], 0);
        for (vertex, number) in by_rank.zip(0..) {
            for edge in self.graph.edges(vertex as usize) {
                let target = edge.target as usize;
                // Every edge is written and few are tested, since no branch here is predictable.
                let other = numbers[(self.places[target] as usize).min(numbers.len() - 1)];
                edges[kept] = Branch { ends: [number, other], weight: edge.weight };
                let is_inside = self.groups.labels()[target] as usize == group;
                kept += usize::from(is_inside & (number < other));
            }
        }
        edges.truncate(kept);
        edges
    }
}
