//! The round loop, one round at a time, for those who want to watch it.

use super::nodes::{Nodes, euclidean_rows};
use super::priorities::{Alpha, Standings};
use crate::Result;
use crate::distance::Objects;
use crate::hierarchy::check_n_clusters;
use crate::runtime::Run;
use crate::spanning::SpanningTree;

/// One round. The first numbers its nodes as the input's rows, and the others in order of rank.
#[derive(Debug, Clone, PartialEq)]
pub struct Round {
    /// The coordinates of the nodes at the start of the round, row by row.
    pub nodes: Vec<f64>,
    /// Their minimum spanning tree.
    pub tree: SpanningTree,
    /// Their priorities.
    pub priorities: Vec<f64>,
    /// The merges in order, each as the node visited and a node that it took.
    pub merges: Vec<[u32; 2]>,
}

/// The rounds of [`cluster`](super::cluster), until some number of nodes is left.
pub struct Rounds {
    nodes: Nodes<'static>,
    n_clusters: usize,
    alpha: Alpha,
    /// The row of each node, until the first round is played.
    rows: Option<Vec<u32>>,
}

#[doc(hidden)]
impl Rounds {
    /// Starts with one node per row of Euclidean points.
    pub fn new(objects: &Objects, n_clusters: usize, alpha: Alpha) -> Result<Self> {
        let distinct = objects.distinct();
        check_n_clusters(n_clusters, distinct.len())?;
        let rows = distinct.each_rank().flat_map(|rank| distinct.rows(rank)).copied().collect();
        let nodes = Nodes::new(euclidean_rows(objects)?.into_owned(), distinct);
        Ok(Self { nodes, n_clusters, alpha, rows: Some(rows) })
    }

    /// Plays the next round, if there is one.
    pub fn advance(&mut self, run: &Run) -> Result<Option<Round>> {
        let n = self.nodes.len();
        if n == self.n_clusters {
            return Ok(None);
        }
        let edges = self.nodes.spanning_tree(run)?;
        let standings = Standings::new(&edges, self.alpha);
        let numbers = self.rows.clone().unwrap_or_else(|| (0..n as u32).collect());
        let number = |node: u32| numbers[node as usize];
        let mut by_number = vec![0; n];
        (0..n).for_each(|node| by_number[numbers[node] as usize] = node);

        let nodes = by_number.iter().flat_map(|&node| self.nodes.positions.of(node)).collect();
        let merges = self.nodes.merge(&standings, self.n_clusters, run)?;
        self.rows = None;
        Ok(Some(Round {
            nodes,
            tree: SpanningTree::sorted(edges.clone(), number),
            priorities: by_number.iter().map(|&node| standings.priorities[node]).collect(),
            merges: merges.into_iter().map(|pair| pair.map(number)).collect(),
        }))
    }
}
