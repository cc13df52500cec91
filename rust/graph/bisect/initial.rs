//! First cuts of the coarsest graph, by growing one side greedily from many seeds.
//!
//! The graph is small enough for a dense matrix, where a step is a few vector instructions.

use super::ordered;
use crate::graph::Graph;

/// A set of vertices is the bits of one `u64`.
pub const MOST_VERTICES: usize = 64;

/// Cuts that differ in less than this share of the vertices would be refined to the same one.
const LEAST_DIFFERENCE: f32 = 0.04;

/// How many cuts are grown for each one that is wanted.
const SEEDS_PER_CUT: usize = 3;

/// Up to `wanted` cuts that differ clearly, lightest first.
pub fn grow_cuts(graph: &Graph, sizes: &[u32], least_side: u32, wanted: usize) -> Vec<Vec<bool>> {
    let len = graph.len();
    let dense = Dense::of(graph);
    // Vertices near in number are near in the graph, so these seeds are spread over it.
    let n_seeds = len.min(SEEDS_PER_CUT * wanted);
    let seeds = (0..n_seeds).map(|nth| nth * len / n_seeds);
    let mut grown: Vec<Grown> = seeds.map(|seed| dense.grow(seed, sizes, least_side)).collect();
    grown.sort_by(|a, b| a.shortfall.cmp(&b.shortfall).then(a.weight.total_cmp(&b.weight)));

    let differ = |a: u64, b: u64| {
        let moved = (a ^ b).count_ones() as usize;
        moved.min(len - moved) as f32 >= LEAST_DIFFERENCE * len as f32
    };
    let mut chosen: Vec<u64> = Vec::new();
    for cut in grown {
        if chosen.len() < wanted && chosen.iter().all(|&other| differ(cut.side, other)) {
            chosen.push(cut.side);
        }
    }
    chosen.iter().map(|side| (0..len).map(|vertex| side >> vertex & 1 == 1).collect()).collect()
}

#[derive(Clone, Copy)]
struct Grown {
    /// How much size the smaller side lacks.
    shortfall: u32,
    weight: f32,
    side: u64,
}

/// A graph as its adjacency matrix.
struct Dense {
    /// Twice each edge's weight, which is what moving one end adds to the other's gain.
    weights: Vec<f32>,
    /// What moving each vertex takes off the cut while the grown side is empty.
    gains: Vec<f32>,
}

impl Dense {
    fn of(graph: &Graph) -> Self {
        let (mut weights, mut gains) = (vec![0.0; graph.len() * graph.len()], Vec::new());
        for (vertex, row) in weights.chunks_exact_mut(graph.len()).enumerate() {
            let edges = graph.edges(vertex);
            edges.iter().for_each(|edge| row[edge.target as usize] += 2.0 * edge.weight);
            gains.push(-edges.iter().map(|edge| edge.weight).sum::<f32>());
            // A vertex that has moved is never the best again.
            row[vertex] = f32::NEG_INFINITY;
        }
        Self { weights, gains }
    }

    /// Adds the vertex of greatest gain again and again, and returns the best cut on the way.
    fn grow(&self, seed: usize, sizes: &[u32], least_side: u32) -> Grown {
        let total: u32 = sizes.iter().sum();
        let mut gains = self.gains.clone();
        let mut now = Grown { shortfall: u32::MAX, weight: 0.0, side: 0 };
        let (mut best, mut size, mut vertex) = (now, 0, seed);
        while size + least_side < total {
            size += sizes[vertex];
            now.shortfall = least_side.saturating_sub(size.min(total - size));
            now.weight -= gains[vertex];
            now.side |= 1 << vertex;
            if (now.shortfall, now.weight) < (best.shortfall, best.weight) {
                best = now;
            }
            let row = &self.weights[vertex * gains.len()..];
            gains.iter_mut().zip(row).for_each(|(gain, weight)| *gain += weight);
            vertex = greatest(&gains);
        }
        best
    }
}

/// The vertex of greatest gain. A gain's last bits are rounding error, so the vertex's replace them.
fn greatest(gains: &[f32]) -> usize {
    const LAST: u32 = MOST_VERTICES as u32 - 1;
    let keys = gains.iter().zip(0..).map(|(gain, vertex)| ordered(gain.to_bits() & !LAST | vertex));
    let greatest = keys.max().unwrap_or(0);
    (ordered(greatest as u32) as u32 & LAST) as usize
}
