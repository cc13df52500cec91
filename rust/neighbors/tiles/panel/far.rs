//! Screens a far block as if it lay on top of the queries.
//!
//! The screen's error grows with the square of the distance, so between far groups it would let
//! every pair through. But if `q` and `c` are offsets from two centres, and `Δ` joins those, then
//! `|Δ + c - q|² = |c - q|² + 2Δ·c - 2Δ·q + |Δ|²`. Only the first term needs the screen. The next
//! two belong to one point each and join its norm, and the last comes off the bounds.

use super::{Pairing, Panel};
use crate::neighbors::tiles::blocks::Block;
use crate::neighbors::tiles::plane::Plane;
use crate::neighbors::tiles::rounding::WIDTH;
use crate::runtime::simd::vectorized;

/// Blocks are far if their centres are this many times their radii apart. Beyond the second, the
/// terms could overflow `f32`.
const FAR: std::ops::Range<f64> = 8.0..1e14;

impl Panel<'_> {
    /// Like [`Self::screen`], for candidates that all lie in the block `home`.
    pub fn screen_from(&mut self, home: &Block, candidates: &[u32], pairing: Pairing) {
        let (gap, radii) = (self.block.distance_to(&home.center), self.block.radius + home.radius);
        let is_far = gap > FAR.start * radii && gap < FAR.end * self.block.radius;
        if !is_far || candidates.len() < WIDTH {
            return self.screen(candidates, pairing);
        }
        let plane = vectorized!(simd => Plane::between(simd, &self.block.center, &home.center));
        let mut sides = vec![0.0; self.members.len()];
        plane.measure(self.queries, self.members.iter().copied(), &mut sides);
        let unshifted = self.groups.clone();
        for (query, side) in sides.into_iter().enumerate() {
            self.groups[query / WIDTH].half_norms[query % WIDTH] +=
                self.rounder.lowered(-side - plane.side_of_means);
        }
        let mut sides = vec![0.0; candidates.len()];
        plane.measure(self.points, candidates.iter().copied(), &mut sides);
        let lift = |side: f64| self.rounder.lowered(side - plane.side_of_means);
        self.lifts = sides.into_iter().map(lift).collect();

        let rounding = 8.0 * (self.points.columns() + 8) as f64 * f64::EPSILON;
        self.rounder.move_to(&home.center, 2.0 * plane.side_of_means * (1.0 - rounding));
        self.read_bounds();
        self.screen(candidates, pairing);
        self.rounder.move_to(&self.block.center, 0.0);
        (self.groups, self.lifts) = (unshifted, Vec::new());
        self.read_bounds();
    }
}
