//! Which rows lie apart from the rest.
//!
//! A row is judged at two ranges. The far one finds background noise and tiny groups. The near one
//! finds a row just off a thin curve, whose far neighbours are no further than the curve's own.

use rayon::prelude::*;

use super::TASK_ROWS;
use super::density::{Density, quantile, vertices};
use crate::graph::Groups;
use crate::hierarchy::Cut;
use crate::neighbors::NeighborLists;
use crate::points::Distinct;
use crate::runtime::tasks::gather;

/// Rows that score more are noise. In a plane, that is half the usual density.
pub const NOISE_SCORE: f64 = 1.4;

/// The rim of a dense cluster has half its neighbours missing. So a vertex is taken to be as dense
/// as any neighbour that lies well within its own range: by this factor.
const RIM: f64 = 1.5;

/// The near range is the distance to this neighbour.
const NEAR_NEIGHBOR: usize = 3;

/// So few neighbours vary more by chance, and the near range is discounted by this factor.
const NEAR_TOLERANCE: f32 = 1.65;

/// A cluster's median range is held to this many times its lower quartile, in case most of its rows
/// are the noise around it.
const MEDIAN_TO_QUARTILE: f32 = 1.25;

/// A cluster in which more lists than this share end outside it may be just a patch of background.
/// It gets only half the credit for being sparse.
const MOST_LEAK: f64 = 0.05;

/// Medians come from about this many vertices.
const SAMPLES: usize = 1 << 14;

/// The far and the near range, in units of the median spacing.
type Ranges = [f32; 2];

/// What the scores need that depends on no clustering.
pub struct Reaches {
    by_vertex: Vec<Ranges>,
    /// With the allowances for a rim and for chance.
    by_row: Vec<Ranges>,
}

impl Reaches {
    pub fn new(lists: &NeighborLists, density: &Density, vertex_of_row: &[u32]) -> Self {
        let by_vertex: Vec<Ranges> = vertices(lists).map(|v| ranges(v, lists, density)).collect();
        let sheltered = |vertex: usize| {
            let (neighbors, distances) = lists.of(vertex);
            let [far, near] = by_vertex[vertex];
            let shelters = neighbors.iter().zip(distances).map(|(&other, &distance)| {
                by_vertex[other as usize][0].max(density.relative(RIM * distance)).to_bits()
            });
            // The bits of positive floats order as they do, and an integer minimum needs no branch.
            [f32::from_bits(shelters.fold(far.to_bits(), u32::min)), near / NEAR_TOLERANCE]
        };
        let sheltered: Vec<Ranges> = vertices(lists).map(sheltered).collect();
        Self { by_row: gather(&sheltered, vertex_of_row), by_vertex }
    }

    /// Each row's range over the usual one in its cluster: about 1 inside it, and more outside.
    pub fn scores(&self, lists: &NeighborLists, distinct: &Distinct, cut: &Cut) -> Vec<f64> {
        let cluster =
            |vertex: usize| cut.labels[distinct.first_row(lists.ranks()[vertex] as usize)];
        let usual = usual_ranges(&self.by_vertex, cluster, cut, lists);
        let score = |(own, &cluster): (&Ranges, &u32)| {
            let usual = usual[cluster as usize];
            f64::from((own[0] / usual[0]).max(own[1] / usual[1]))
        };
        self.by_row.par_iter().zip(&cut.labels).with_min_len(TASK_ROWS).map(score).collect()
    }
}

fn ranges(vertex: usize, lists: &NeighborLists, density: &Density) -> Ranges {
    let distances = lists.of(vertex).1;
    let range = |nth: usize| distances[..nth.min(distances.len())].last().map_or(f64::MAX, |&d| d);
    let shrinking = match density.rows(vertex) {
        1 => 1.0,
        rows => libm::pow(rows as f64, -density.dimension.recip()),
    };
    [lists.k(), NEAR_NEIGHBOR].map(|nth| density.relative(range(nth) * shrinking))
}

/// For each cluster, the median ranges of all the data, or its own if those are longer.
fn usual_ranges(
    ranges: &[Ranges],
    cluster: impl Fn(usize) -> u32,
    cut: &Cut,
    lists: &NeighborLists,
) -> Vec<Ranges> {
    let stride = ranges.len().div_ceil(SAMPLES);
    let sampled = (0..ranges.len()).step_by(stride);
    let samples: Vec<Ranges> = sampled.clone().map(|vertex| ranges[vertex]).collect();
    let quantiles = |members: &[u32], share: f64| {
        [0, 1].map(|range| {
            let values = members.iter().map(|&member| samples[member as usize][range].into());
            quantile(values, share) as f32
        })
    };
    let clusters = Groups::new(sampled.map(&cluster).collect(), cut.sizes.len());
    let overall = quantiles(clusters.members_of_all(0..clusters.len()), 0.5);
    let leaks = |&&member: &&u32| {
        let vertex = member as usize * stride;
        lists.of(vertex).0.last().is_some_and(|&last| cluster(last as usize) != cluster(vertex))
    };
    let usual = |number| {
        let members = clusters.members(number);
        // The lists of so small a cluster reach into others, and tell nothing of its own spacing.
        if members.is_empty() || cut.sizes[number] <= lists.k() {
            return overall;
        }
        let [middle, low] = [0.5, 0.25].map(|share| quantiles(members, share));
        let is_patch =
            members.iter().filter(leaks).count() as f64 > MOST_LEAK * members.len() as f64;
        [0, 1].map(|range| {
            let own = middle[range].min(MEDIAN_TO_QUARTILE * low[range]).max(overall[range]);
            if is_patch { (own * overall[range]).sqrt() } else { own }
        })
    };
    (0..clusters.len()).map(usual).collect()
}
