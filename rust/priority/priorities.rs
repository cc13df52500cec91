//! What a spanning tree says of each node: its priority, and its nearest neighbours.

use rayon::prelude::*;

use crate::Result;
use crate::error::ensure;
use crate::points::DisjointSets;
use crate::runtime::memory;
use crate::runtime::sort::order_by;
use crate::runtime::tasks::{TASK, gather};
use crate::spanning::{Edge, SpanningTree};

/// How much a node's degree counts against its closeness. The source's default is 0.4.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Alpha(f64);

impl Alpha {
    /// Takes a weight strictly between 0 and 1.
    pub fn new(alpha: f64) -> Result<Self> {
        ensure!(
            alpha > 0.0 && alpha < 1.0,
            "alpha is {alpha}, but must be between 0 and 1, exclusive"
        );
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

const END: u32 = u32::MAX;

/// The nodes of a tree whose edges have lengths for keys.
pub struct Standings<'a> {
    edges: &'a [Edge],
    nodes: Vec<Node>,
    /// Chains together the ends of a node's equally short edges. End `e` is `edges[e / 2].ends[e % 2]`.
    next_tied: Vec<u32>,
    pub priorities: Vec<f64>,
}

/// A node's turn, with what is needed of it at hand.
#[derive(Clone, Copy)]
pub struct Visit {
    pub node: u32,
    pub nearest: u32,
    /// Whether other neighbours are just as near.
    pub has_ties: bool,
}

#[derive(Clone, Copy)]
struct Node {
    shortest: f64,
    degree: u32,
    /// The far end of a shortest edge.
    nearest: u32,
}

impl<'a> Standings<'a> {
    pub fn new(edges: &'a [Edge], Alpha(alpha): Alpha) -> Self {
        let mut nodes =
            vec![Node { shortest: f64::INFINITY, degree: 0, nearest: END }; edges.len() + 1];
        let mut next_tied = vec![END; 2 * edges.len()];
        let mut largest_degree = 0;
        for (index, edge) in edges.iter().enumerate() {
            for end in edges[(index + 16).min(edges.len() - 1)].ends {
                memory::prefetch(&nodes[end as usize..][..1]);
            }
            for (near, far) in [(0, 1), (1, 0)] {
                let (node, far) = (&mut nodes[edge.ends[near] as usize], 2 * index + far);
                node.degree += 1;
                largest_degree = largest_degree.max(node.degree);
                next_tied[far] = if edge.key == node.shortest { node.nearest } else { END };
                node.nearest = std::hint::select_unpredictable(
                    edge.key <= node.shortest,
                    far as u32,
                    node.nearest,
                );
                node.shortest = node.shortest.min(edge.key);
            }
        }
        let priority = |node: &Node| {
            alpha * f64::from(node.degree - 1) / (f64::from(largest_degree - 1) + 0.001)
                + (1.0 - alpha) / node.shortest
        };
        let priorities = nodes.par_iter().with_min_len(TASK).map(priority).collect();
        Self { edges, nodes, next_tied, priorities }
    }

    /// The nodes by falling priority, and by rank on a tie.
    pub fn visits(&self) -> Vec<Visit> {
        let order = order_by(self.nodes.len(), |node| -self.priorities[node], |node| node);
        // By node, what a visit needs lies close together.
        let visits = self.nodes.par_iter().enumerate().with_min_len(TASK).map(|(node, known)| {
            let end = known.nearest as usize;
            let nearest = self.edges[end / 2].ends[end % 2];
            Visit { node: node as u32, nearest, has_ties: self.next_tied[end] != END }
        });
        gather(&visits.collect::<Vec<_>>(), &order)
    }

    /// Whether a node coincides with another.
    pub fn has_copy(&self, node: u32) -> bool {
        self.nodes[node as usize].shortest == 0.0
    }

    /// A node's tree neighbours at the length of its shortest edge.
    pub fn nearest(&self, node: u32) -> impl Iterator<Item = u32> {
        let next = |&end: &u32| Some(self.next_tied[end as usize]).filter(|&next| next != END);
        let ends = std::iter::successors(Some(self.nodes[node as usize].nearest), next);
        ends.map(|end| self.edges[end as usize / 2].ends[end as usize % 2])
    }
}
