//! The least bisection of a tiny graph, by branch and bound.

use crate::graph::Graph;

/// Graphs of up to this many vertices are solved exactly.
pub const MOST_VERTICES: usize = 12;

/// The sides of the least cut that leaves at least `least_side` vertices on both.
pub fn least_cut(graph: &Graph, least_side: u32) -> Vec<bool> {
    let largest_side = graph.len() as u32 - least_side;
    let mut search = BranchAndBound { graph, largest_side, best_weight: f64::INFINITY, best: 0 };
    // Vertex 0 stays on the first side, since swapping the sides changes nothing.
    search.place(1, 0, 0.0);
    (0..graph.len()).map(|vertex| search.best >> vertex & 1 == 1).collect()
}

struct BranchAndBound<'a> {
    graph: &'a Graph,
    largest_side: u32,
    best_weight: f64,
    best: u32,
}

impl BranchAndBound<'_> {
    /// Tries `vertex` on both sides. Those before it are placed as the bits of `sides` say.
    fn place(&mut self, vertex: u32, sides: u32, weight: f64) {
        let larger_side = sides.count_ones().max(vertex - sides.count_ones());
        if weight >= self.best_weight || larger_side > self.largest_side {
            return;
        }
        if vertex as usize == self.graph.len() {
            (self.best_weight, self.best) = (weight, sides);
            return;
        }
        let mut to_side = [0.0; 2];
        for edge in self.graph.edges(vertex as usize).iter().filter(|edge| edge.target < vertex) {
            to_side[(sides >> edge.target & 1) as usize] += f64::from(edge.weight);
        }
        let likelier = usize::from(to_side[1] > to_side[0]);
        for side in [likelier, 1 - likelier] {
            self.place(vertex + 1, sides | (side as u32) << vertex, weight + to_side[1 - side]);
        }
    }
}
