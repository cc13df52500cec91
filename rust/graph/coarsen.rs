//! A smaller graph with the same shape, made by gathering vertices along heavy edges.
//!
//! Every vertex goes with its favourite neighbour. That shrinks a graph about threefold, where the
//! usual matching barely halves it, and the pass over the edges needs no order, so it is parallel.

use std::ops::Range;

use rayon::prelude::*;

use super::sparse::RowBlock;
use super::{Graph, Groups, HalfEdge, TASK_VERTICES};
use crate::Result;
use crate::runtime::Run;

/// A group may be this many times the mean vertex's size, so that no hub takes in all its neighbours.
const MOST_GROWTH: usize = 8;

const NONE: u32 = u32::MAX;

/// A graph whose vertices are groups of a finer graph's.
#[derive(Debug, Clone)]
pub struct Coarser {
    /// An edge weighs as much as all the finer edges between its two groups.
    pub graph: Graph,
    /// The total size of each group.
    pub sizes: Vec<u32>,
    /// The finer graph's vertices, by group.
    pub groups: Groups,
}

/// Gathers vertices of the given `sizes` into groups of at most `largest` in total size.
pub fn coarsen(graph: &Graph, sizes: &[u32], largest: u32, run: &Run) -> Result<Coarser> {
    let total: usize = sizes.iter().map(|&size| size as usize).sum();
    let largest = (largest as usize).min(MOST_GROWTH * total / sizes.len().max(1)) as u32;
    let favourites = favourites(graph, sizes);
    run.check()?;
    let (groups, sizes) = gather(&favourites, sizes, largest);
    Ok(Coarser { graph: graph.contract(&groups, run)?, sizes, groups })
}

/// Each vertex's neighbour with the heaviest edge for its size, or `graph.len()` if it has none.
fn favourites(graph: &Graph, sizes: &[u32]) -> Vec<u32> {
    let inverse_sizes: Vec<f32> = sizes.iter().map(|&size| (size as f32).recip()).collect();
    let favourite = |vertex| {
        // The bits of positive floats order as they do, and an integer maximum needs no branch.
        let rated = graph.edges(vertex).iter().map(|edge| {
            let rating = edge.weight * inverse_sizes[edge.target as usize];
            u64::from(rating.to_bits()) << 32 | u64::from(edge.target)
        });
        rated.max().map_or(graph.len() as u32, |best| best as u32)
    };
    (0..graph.len()).into_par_iter().with_min_len(TASK_VERTICES).map(favourite).collect()
}

/// Puts each vertex in its favourite's group. Those that don't fit there gather with others
/// who chose the same vertex, so that stars and graphs without edges shrink too.
fn gather(favourites: &[u32], sizes: &[u32], largest: u32) -> (Groups, Vec<u32>) {
    let len = sizes.len();
    let mut labels = vec![NONE; len];
    // For each vertex, the group that those who chose it should try.
    let mut open = vec![NONE; len + 1];
    let mut totals: Vec<u32> = Vec::with_capacity(len / 2);
    for vertex in 0..len {
        if labels[vertex] != NONE {
            continue;
        }
        let (favourite, size) = (favourites[vertex] as usize, sizes[vertex]);
        let mut group = open[favourite];
        if let Some(total) = totals.get_mut(group as usize).filter(|t| **t + size <= largest) {
            *total += size;
        } else {
            group = totals.len() as u32;
            let pairs = labels.get(favourite) == Some(&NONE) && size + sizes[favourite] <= largest;
            totals.push(if pairs { size + sizes[favourite] } else { size });
            if pairs {
                labels[favourite] = group;
            }
            open[favourite] = group;
        }
        labels[vertex] = group;
        open[vertex] = group;
    }
    (Groups::new(labels, totals.len()), totals)
}

impl Graph {
    /// The graph of the groups: the edges between two groups become one, of their total weight.
    pub fn contract(&self, groups: &Groups, run: &Run) -> Result<Self> {
        let edges = |vertex| self.edges(vertex).iter().copied();
        contract(groups, |vertex| self.edges(vertex).len(), edges, run)
    }
}

/// [`Graph::contract`] for any rows of `edges`, of which a vertex has at most `degree`.
pub fn contract<Edges: Iterator<Item = HalfEdge>>(
    groups: &Groups,
    degree: impl Fn(usize) -> usize + Sync,
    edges: impl Fn(usize) -> Edges + Sync,
    run: &Run,
) -> Result<Graph> {
    let labels = groups.labels();
    let scratch = || (vec![0.0f32; groups.len()], vec![0u32; groups.len() + 1]);
    let block = |range: Range<usize>, (weights, targets): &mut (Vec<f32>, Vec<u32>)| {
        let (weights, targets) = (weights.as_mut_slice(), targets.as_mut_slice());
        let members = groups.members_of_all(range.clone()).iter();
        let mut block = RowBlock::new(range.len(), members.map(|&v| degree(v as usize)).sum());
        for group in range {
            let mut found = 0;
            for &vertex in groups.members(group) {
                for edge in edges(vertex as usize) {
                    // Weights are above zero, so a sum of zero marks a group not yet met.
                    let target = labels[edge.target as usize];
                    let weight = &mut weights[target as usize];
                    targets[found] = target;
                    found += usize::from(weight.to_bits() == 0);
                    *weight += edge.weight;
                }
            }
            block.push_row(targets[..found].iter().map(|&target| {
                let weight = std::mem::take(&mut weights[target as usize]);
                (HalfEdge { target, weight }, target as usize != group)
            }));
        }
        block
    };
    Graph::build(groups.len(), scratch, block, run)
}
