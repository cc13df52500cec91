//! First cuts of the coarsest graph, by growing one side greedily from many seeds.
//!
//! The graph is small enough for a dense matrix, where a step is a few vector instructions.

use crate::graph::Graph;

/// A set of vertices is the bits of one `u64`.
pub const MOST_VERTICES: usize = 64;

/// Cuts that differ in less than this share of the vertices would be refined to the same one.
const LEAST_DIFFERENCE: f32 = 0.04;

/// How many cuts are grown for each one that is wanted.
const SEEDS_PER_CUT: usize = 3;

const LANES: usize = 8;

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

struct Dense {
    /// The length of a row: the number of vertices, rounded up to whole vectors.
    width: usize,
    /// Twice each edge's weight, which is what moving one end adds to the other's gain.
    pulls: Vec<f32>,
    /// What moving each vertex takes off the cut while the grown side is empty.
    gains: [f32; MOST_VERTICES],
}

impl Dense {
    fn of(graph: &Graph) -> Self {
        let width = graph.len().next_multiple_of(LANES);
        let mut pulls = vec![0.0; graph.len() * width];
        let mut gains = [f32::NEG_INFINITY; MOST_VERTICES];
        for (vertex, row) in pulls.chunks_exact_mut(width).enumerate() {
            let edges = graph.edges(vertex);
            edges.iter().for_each(|edge| row[edge.target as usize] += 2.0 * edge.weight);
            gains[vertex] = -edges.iter().map(|edge| edge.weight).sum::<f32>();
            // A vertex that has moved is never the best again.
            row[vertex] = f32::NEG_INFINITY;
        }
        Self { width, pulls, gains }
    }

    /// Adds the vertex of greatest gain again and again, and returns the best cut on the way.
    fn grow(&self, seed: usize, sizes: &[u32], least_side: u32) -> Grown {
        let total: u32 = sizes.iter().sum();
        let mut gains = self.gains;
        let gains = &mut gains[..self.width];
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
            vertex = add_and_find_greatest(gains, &self.pulls[vertex * self.width..][..self.width]);
        }
        best
    }
}

/// Adds `pulls` to `gains`, and returns the position of the greatest, to within 64 units of rounding.
fn add_and_find_greatest(gains: &mut [f32], pulls: &[f32]) -> usize {
    const POSITION: u32 = MOST_VERTICES as u32 - 1;
    let mut greatest = [f32::NEG_INFINITY; LANES];
    let vectors = gains.as_chunks_mut::<LANES>().0.iter_mut().zip(pulls.as_chunks::<LANES>().0);
    for (vector, (gains, pulls)) in vectors.enumerate() {
        for lane in 0..LANES {
            gains[lane] += pulls[lane];
            // The position rides in the last bits. That turns -inf into NaN, which never wins.
            let position = (vector * LANES + lane) as u32;
            let tagged = f32::from_bits(gains[lane].to_bits() & !POSITION | position);
            greatest[lane] = if tagged > greatest[lane] { tagged } else { greatest[lane] };
        }
    }
    let greatest = greatest.into_iter().fold(f32::NEG_INFINITY, |a, b| if b > a { b } else { a });
    (greatest.to_bits() & POSITION) as usize
}
