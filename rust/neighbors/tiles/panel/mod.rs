//! A block of queries that candidates are screened against, and then measured against.

mod confirm;
mod far;
mod screen;
mod thin;

use bytemuck::Zeroable;

use self::thin::ThinRow;
use super::Goal;
use super::axis::Axis;
use super::blocks::Block;
use super::rounding::{Rounder, WIDTH, Words};
use crate::distance::Points;
use crate::runtime::simd::vectorized;

/// Candidates screened at once. With the vectors of queries, their sums fill the registers.
const BATCH: usize = 6;

/// With fewer queries or candidates than this, an [`Axis`] costs more than it can save.
const FEWEST_PRUNED: usize = 128;

/// Whose lists a pair is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    /// The query's and the candidate's.
    Mutual,
    /// The query's alone.
    OneWay,
    /// The query's alone, and it is not one of the points, so no label excludes anything.
    Foreign,
}

/// Sixteen queries, each described as a [`Candidate`] is. Spare lanes have infinite norms.
#[derive(Clone, Copy, Zeroable)]
#[repr(align(64))]
struct QueryGroup {
    labels: [u32; WIDTH],
    half_norms: [f32; WIDTH],
    units: [f32; WIDTH],
    half_limits: [f32; WIDTH],
}

/// A point in the current batch, as the [`Rounder`] describes it.
#[derive(Clone, Copy, Default)]
struct Candidate {
    rank: u32,
    label: u32,
    half_norm: f32,
    unit: f32,
    half_limit: f32,
}

/// A block of queries, laid out for the screen.
pub struct Panel<'a> {
    queries: Points<'a>,
    points: Points<'a>,
    members: &'a [u32],
    block: &'a Block,
    goal: &'a dyn Goal,
    rounder: Rounder,
    /// The label that all the queries have, if they do.
    shared_label: Option<u32>,
    /// The rounded queries, by group and then by pair of columns.
    coordinates: Vec<Words>,
    groups: Vec<QueryGroup>,
    reach: f64,
    /// The largest bound of any query.
    loosest: f64,
    batch: [Candidate; BATCH],
    /// The rounded rows of the batch.
    batch_rows: Vec<Words>,
    /// What each candidate from a far block adds to its half norm. Empty for any other block.
    lifts: Vec<f32>,
    /// Pairs that have passed, each as a query's place and a candidate's rank.
    passed: Vec<[u32; 2]>,
    /// The queries without their zeros, if they have little else.
    thin_queries: Option<Vec<ThinRow>>,
    scratch: [Vec<f64>; 2],
}

impl<'a> Panel<'a> {
    pub fn new(
        queries: Points<'a>,
        points: Points<'a>,
        members: &'a [u32],
        block: &'a Block,
        goal: &'a dyn Goal,
    ) -> Self {
        let (words, n_groups) = (points.columns().div_ceil(2), members.len().div_ceil(WIDTH));
        let (rounder, label) = (Rounder::new(block), goal.label(members[0]));
        let mut panel = Self {
            queries,
            points,
            members,
            block,
            goal,
            shared_label: members.iter().all(|&rank| goal.label(rank) == label).then_some(label),
            coordinates: vec![Words::zeroed(); n_groups * words],
            groups: vec![
                QueryGroup { half_norms: [f32::INFINITY; WIDTH], ..QueryGroup::zeroed() };
                n_groups
            ],
            reach: f64::INFINITY,
            loosest: f64::INFINITY,
            batch: Default::default(),
            batch_rows: vec![Words::zeroed(); BATCH * rounder.row_len()],
            lifts: Vec::new(),
            passed: Vec::new(),
            thin_queries: ThinRow::all(queries, members),
            scratch: [points.rows.scratch(), points.rows.scratch()],
            rounder,
        };
        vectorized!(simd => for (query, &rank) in members.iter().enumerate() {
            members.get(query + 4).inspect(|&&ahead| queries.prefetch(ahead));
            let (group, lane) = (&mut panel.groups[query / WIDTH], query % WIDTH);
            group.labels[lane] = goal.label(rank);
            group.half_norms[lane] = panel.rounder.center(simd, queries, rank);
            group.units[lane] = panel.rounder.round(simd, &mut panel.batch_rows);
            let stored = &mut panel.coordinates[query / WIDTH * words..][..words];
            for (stored, &word) in stored.iter_mut().zip(bytemuck::cast_slice(&panel.batch_rows)) {
                stored.0[lane] = word;
            }
        });
        panel.read_bounds();
        panel
    }

    /// How far from the block's centre a point may be of use to a query.
    pub fn reach(&self) -> f64 {
        self.reach
    }

    /// Offers the queries all the members of the block that they are from.
    pub fn screen_own_block(&mut self, block: &[u32]) {
        if self.goal.k() < block.len() && self.shared_label.is_none() {
            vectorized!(simd => self.estimate_limits(simd, block));
        }
        self.screen(block, Pairing::OneWay);
    }

    /// Drops candidates from the block `home` that are out of reach, where that is quick to tell.
    pub fn prune(&self, candidates: &mut Vec<u32>, home: &Block, pairing: Pairing) {
        // Projections rule nothing out if the blocks overlap, or the bounds span the gap.
        let least_gap = (self.block.radius + home.radius).max(0.8 * self.loosest.sqrt());
        if self.members.len() < FEWEST_PRUNED || self.block.distance_to(&home.center) <= least_gap {
            return;
        }
        if let Some(own) = self.shared_label.filter(|_| pairing != Pairing::Foreign) {
            candidates.retain(|&rank| self.goal.label(rank) != own);
        }
        if candidates.len() >= FEWEST_PRUNED {
            let axis = Axis::new((self.queries, self.members, self.block), home, self.goal);
            axis.prune(self.points, candidates, |rank| self.bound_of_candidate(rank, pairing));
        }
    }

    #[inline(always)]
    fn bound_of_candidate(&self, rank: u32, pairing: Pairing) -> f64 {
        if pairing == Pairing::Mutual { self.goal.bound(rank) } else { -1.0 }
    }

    /// Offers the goal every pair of a query and a candidate that it may want.
    pub fn screen(&mut self, candidates: &[u32], pairing: Pairing) {
        if vectorized!(simd => self.screen_all(simd, candidates, pairing)) {
            self.read_bounds();
        }
    }

    /// Catches up with the bounds, which other threads lower too.
    fn read_bounds(&mut self) {
        (self.reach, self.loosest) = (0.0, 0.0);
        for (query, (&rank, offset)) in self.members.iter().zip(&self.block.offsets).enumerate() {
            let bound = self.goal.bound(rank);
            self.groups[query / WIDTH].half_limits[query % WIDTH] = self.rounder.half_limit(bound);
            self.reach = self.reach.max(offset + bound.sqrt());
            self.loosest = self.loosest.max(bound);
        }
    }
}
