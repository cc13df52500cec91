//! Prunes pairs from two distant blocks by their projections on the line through their centres.
//!
//! In many columns a block's radius says little, because a point reaches only a small share of it
//! in any one direction. No two points are nearer than their projections.

use super::Goal;
use super::blocks::Block;
use super::plane::Plane;
use crate::distance::Points;
use crate::runtime::simd::vectorized;

/// What a block of queries can reach in the direction of another block.
pub struct Axis {
    plane: Plane,
    /// The distance between the centres, which is the unit of [`Plane::side`].
    gap: f64,
    /// Covers the rounding of a projection or a key. Any more would hide the spread of a tight group.
    margin: f64,
    /// The foremost projection of a query, and the farthest that any query's bound reaches.
    front: f64,
    reach: f64,
}

impl Axis {
    pub fn new(
        (queries, members, block): (Points, &[u32], &Block),
        other: &Block,
        goal: &dyn Goal,
    ) -> Self {
        let gap = block.distance_to(&other.center);
        let plane = vectorized!(simd => Plane::between(simd, &block.center, &other.center));
        let margin = 1.0 + 4.0 * (queries.columns() + 8) as f64 * f64::EPSILON;
        let mut axis =
            Self { plane, gap, margin, front: f64::NEG_INFINITY, reach: f64::NEG_INFINITY };
        let slack = (margin - 1.0) * (gap + block.radius + other.radius);
        for (projection, &rank) in axis.projections(queries, members).into_iter().zip(members) {
            // The root of a negative bound is NaN, which `max` ignores.
            axis.front = axis.front.max(projection + slack);
            axis.reach = axis.reach.max(projection + slack + goal.bound(rank).sqrt() * margin);
        }
        axis
    }

    /// Keeps the candidates that a query may want, or that may want a query within their `bound`.
    pub fn prune(&self, points: Points, candidates: &mut Vec<u32>, bound: impl Fn(u32) -> f64) {
        let mut projections = self.projections(points, candidates).into_iter();
        candidates.retain(|&rank| {
            let reach = self.reach.max(self.front + bound(rank).sqrt() * self.margin);
            projections.next().is_some_and(|projection| projection <= reach)
        });
    }

    fn projections(&self, points: Points, ranks: &[u32]) -> Vec<f64> {
        let mut projections = vec![0.0; ranks.len()];
        self.plane.measure(points, ranks.iter().copied(), &mut projections);
        projections.iter_mut().for_each(|side| *side /= self.gap);
        projections
    }
}
