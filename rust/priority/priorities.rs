//! What a spanning tree says of each node: its priority, and its nearest neighbours.

use std::hint::select_unpredictable;

use rayon::prelude::*;

use crate::Result;
use crate::error::ensure;
use crate::points::DisjointSets;
use crate::runtime::memory::{ahead, prefetch_at};
use crate::runtime::sort::order_by;
use crate::runtime::tasks::TASK;
use crate::spanning::{Edge, SpanningTree};

/// How much a node's degree counts against its closeness. The source's default is 0.4.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Alpha(f64);

impl Alpha {
    /// # Errors
    /// Unless `alpha` is above 0 and below 1.
    pub fn new(alpha: f64) -> Result<Self> {
        ensure!(alpha > 0.0 && alpha < 1.0, "alpha is {alpha:?}, but must be above 0 and below 1");
        Ok(Self(alpha))
    }
}

impl Default for Alpha {
    fn default() -> Self {
        Self(0.4)
    }
}

/// The priority of each node of a tree. A node with an edge of length 0 has infinite priority.
pub fn priorities(tree: &SpanningTree, alpha: Alpha) -> Result<Vec<f64>> {
    let (n, n_weights) = (tree.edges.len() + 1, tree.weights.len());
    ensure!(n > 1, "a tree of 1 node has no edge to give it a priority");
    ensure!(n_weights == n - 1, "the tree has {} edges, but {n_weights} weights", n - 1);
    let mut joined = DisjointSets::new(n);
    let mut edges = Vec::with_capacity(n - 1);
    for (index, (&[a, b], &weight)) in tree.edges.iter().zip(&tree.weights).enumerate() {
        ensure!((a.max(b) as usize) < n, "edge {index} has an end outside the tree's {n} nodes");
        ensure!(joined.join(a, b).is_some(), "edge {index} closes a cycle, so this is not a tree");
        ensure!(
            (0.0..=f64::MAX).contains(&weight),
            "edge {index} has weight {weight}, which is no distance"
        );
        edges.push(Edge::new(weight + 0.0, a, b));
    }
    Ok(Standings::new(&edges, alpha).priorities)
}

/// The nodes of a tree whose edges have lengths for keys.
pub struct Standings {
    nodes: Vec<Standing>,
    /// Each holds one of several equally near neighbours, and the rest of them.
    ties: Vec<(u32, NearestNode)>,
    pub priorities: Vec<f64>,
}

/// A node's nearest neighbour or, with the top bit set, a place in [`Standings::ties`].
#[derive(Clone, Copy)]
pub struct NearestNode(u32);

impl NearestNode {
    const TIED: u32 = 1 << 31;

    /// The neighbour, unless others are just as near.
    pub fn alone(self) -> Option<u32> {
        (self.0 < Self::TIED).then_some(self.0)
    }
}

#[derive(Clone, Copy)]
struct Standing {
    shortest: f64,
    degree: u32,
    nearest: NearestNode,
}

impl Standings {
    pub fn new(edges: &[Edge], Alpha(alpha): Alpha) -> Self {
        let unseen = Standing { shortest: f64::INFINITY, degree: 0, nearest: NearestNode(0) };
        let mut nodes: Vec<Standing> =
            rayon::iter::repeat_n(unseen, edges.len() + 1).with_min_len(TASK).collect();
        let (mut ties, mut largest_degree) = (Vec::new(), 0);
        for (place, &Edge { key, ends: [a, b] }) in edges.iter().enumerate() {
            prefetch_at(&nodes, ahead(edges, place).ends);
            for (near, far) in [(a, b), (b, a)] {
                let node = &mut nodes[near as usize];
                node.degree += 1;
                largest_degree = largest_degree.max(node.degree);
                if key == node.shortest {
                    ties.push((far, node.nearest));
                    node.nearest = NearestNode(NearestNode::TIED | (ties.len() - 1) as u32);
                }
                node.nearest =
                    select_unpredictable(key < node.shortest, NearestNode(far), node.nearest);
                node.shortest = select_unpredictable(key < node.shortest, key, node.shortest);
            }
        }
        let priority = |node: &Standing| {
            alpha * f64::from(node.degree - 1) / (f64::from(largest_degree - 1) + 0.001)
                + (1.0 - alpha) / node.shortest
        };
        let priorities = nodes.par_iter().with_min_len(TASK).map(priority).collect();
        Self { nodes, ties, priorities }
    }

    /// The nodes by falling priority, and by rank on a tie, each with its nearest at hand.
    pub fn visits(&self) -> Vec<(u32, NearestNode)> {
        let order = order_by(self.nodes.len(), |node| -self.priorities[node], |node| node);
        let order = order.par_iter().with_min_len(TASK);
        order.map(|&node| (node, self.nodes[node as usize].nearest)).collect()
    }

    /// Whether a node coincides with another.
    pub fn has_copy(&self, node: u32) -> bool {
        self.nodes[node as usize].shortest == 0.0
    }

    /// Visits all the neighbours that `nearest` stands for.
    pub fn for_each(&self, mut nearest: NearestNode, mut visit: impl FnMut(u32)) {
        while nearest.alone().is_none() {
            let (neighbor, rest) = self.ties[(nearest.0 - NearestNode::TIED) as usize];
            visit(neighbor);
            nearest = rest;
        }
        visit(nearest.0);
    }
}
