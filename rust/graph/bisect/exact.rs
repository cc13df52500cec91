//! The least bisection of a tiny graph, by branch and bound.

use crate::graph::Graph;

/// Graphs of up to this many vertices are solved exactly.
pub const MOST_VERTICES: usize = 12;

/// The sides of the least cut that leaves at least `least_side` in size on both, if there is one.
pub fn least_cut(graph: &Graph, sizes: &[u32], least_side: u32) -> Option<Vec<bool>> {
    let mut search = BranchAndBound {
        graph,
        sizes,
        largest_side: sizes.iter().sum::<u32>() - least_side,
        best_weight: f64::INFINITY,
        best: None,
    };
    // Vertex 0 stays on the first side, since swapping the sides changes nothing.
    search.place(1, 0, [sizes[0], 0], 0.0);
    search.best.map(|sides| (0..graph.len()).map(|vertex| sides >> vertex & 1 == 1).collect())
}

struct BranchAndBound<'a> {
    graph: &'a Graph,
    sizes: &'a [u32],
    largest_side: u32,
    best_weight: f64,
    best: Option<u32>,
}

impl BranchAndBound<'_> {
    /// Tries `vertex` on both sides. Those before it are placed as the bits of `sides` say.
    fn place(&mut self, vertex: usize, sides: u32, totals: [u32; 2], weight: f64) {
        if weight >= self.best_weight || totals[0].max(totals[1]) > self.largest_side {
            return;
        }
        if vertex == self.graph.len() {
            (self.best_weight, self.best) = (weight, Some(sides));
            return;
        }
        let mut pull = [0.0; 2];
        for edge in self.graph.edges(vertex).iter().filter(|edge| (edge.target as usize) < vertex) {
            pull[(sides >> edge.target & 1) as usize] += f64::from(edge.weight);
        }
        let likelier = usize::from(pull[1] > pull[0]);
        for side in [likelier, 1 - likelier] {
            let mut totals = totals;
            totals[side] += self.sizes[vertex];
            self.place(
                vertex + 1,
                sides | (side as u32) << vertex,
                totals,
                weight + pull[1 - side],
            );
        }
    }
}
