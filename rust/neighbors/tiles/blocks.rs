//! Groups points into compact blocks, by splitting them in two again and again with 2-means.
//!
//! A split follows a gap between clusters where there is one, because a block that straddles a
//! gap is too wide for anything to skip.

use std::ops::Range;

use super::plane::{Plane, add_to};
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::runtime::Run;
use crate::runtime::simd::vectorized;
use crate::runtime::sort::ordered_bits;

/// The screen is fastest on multiples of this many queries.
const ROUND_SIZE: usize = 64;

/// How points are divided.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The most points in a block. Larger blocks spread the cost of reading a candidate over more
    /// queries, and smaller ones are skipped more often.
    pub max_len: usize,
    /// Where a split would make it no tighter, a block may have this many.
    pub loose_len: usize,
}

impl Shape {
    /// The fastest blocks for an exact search of `points`.
    pub fn exact(points: Points) -> Self {
        // A block must fit the second-level cache. It also meets itself twice, which is cheap
        // only while it is a small share of all the points.
        let loose_len = ((1 << 18) / points.columns()).min(4 * points.len().isqrt());
        Self { max_len: 384, loose_len }
    }
}

/// A ball around some points.
#[derive(Clone)]
pub struct Block {
    /// Its part of [`Blocks::members`].
    pub span: Range<usize>,
    pub center: Vec<f64>,
    /// Each member's distance from the centre.
    pub offsets: Vec<f64>,
    pub radius: f64,
}

#[derive(Clone)]
pub struct Blocks {
    /// Ranks, block by block.
    pub members: Vec<u32>,
    pub list: Vec<Block>,
}

impl Blocks {
    pub fn build(points: Points, mut members: Vec<u32>, shape: Shape, run: &Run) -> Result<Self> {
        let list = divide(points, &mut members, 0, shape, run)?;
        Ok(Self { members, list })
    }

    pub fn of_all(points: Points, shape: Shape, run: &Run) -> Result<Self> {
        Self::build(points, (0..points.len() as u32).collect(), shape, run)
    }

    /// For each of `len` ranks, the number of its block, or `u32::MAX` if it is no member.
    pub fn block_of_rank(&self, len: usize) -> Vec<u32> {
        let mut block_of_rank = vec![u32::MAX; len];
        for (number, block) in (0..).zip(&self.list) {
            self.members_of(block).iter().for_each(|&rank| block_of_rank[rank as usize] = number);
        }
        block_of_rank
    }

    /// Keeps the members that have `new_ranks`, around the same centres.
    /// `has_moved` takes an old rank.
    pub fn renumber(
        &mut self,
        points: Points,
        new_ranks: &[Option<u32>],
        has_moved: impl Fn(u32) -> bool,
    ) {
        let old_members = std::mem::take(&mut self.members);
        let mut scratch = points.rows.scratch();
        self.list.retain_mut(|block| {
            let start = self.members.len();
            for (&old, offset) in
                old_members[block.span.clone()].iter().zip(std::mem::take(&mut block.offsets))
            {
                let Some(rank) = new_ranks[old as usize] else { continue };
                self.members.push(rank);
                let moved =
                    has_moved(old).then(|| block.distance_to(points.row(rank, &mut scratch)));
                block.offsets.push(moved.unwrap_or(offset));
            }
            block.span = start..self.members.len();
            block.radius = block.offsets.iter().copied().fold(0.0, f64::max);
            !block.span.is_empty()
        });
    }

    pub fn members_of(&self, block: &Block) -> &[u32] {
        &self.members[block.span.clone()]
    }

    /// How far from its centre a block may find anything of use, given each member's bound.
    pub fn reach(&self, block: &Block, bound: impl Fn(u32) -> f64) -> f64 {
        // The root of a negative bound is NaN, which `max` ignores.
        let reaches = self.members_of(block).iter().zip(&block.offsets);
        reaches.map(|(&rank, offset)| offset + bound(rank).sqrt()).fold(f64::NEG_INFINITY, f64::max)
    }
}

impl Block {
    pub fn around(points: Points, members: &[u32], start: usize) -> Self {
        let mut scratch = points.rows.scratch();
        let mut center = points.rows.scratch();
        let mut offsets = Vec::with_capacity(members.len());
        vectorized!(simd => {
            for &rank in members {
                add_to(&mut center, points.row(rank, &mut scratch));
            }
            center.iter_mut().for_each(|sum| *sum /= members.len() as f64);
            for &rank in members {
                let row = points.row(rank, &mut scratch);
                offsets.push(pair_key::<_, Squares>(simd, row, &center).sqrt());
            }
        });
        let radius = offsets.iter().copied().fold(0.0, f64::max);
        Self { span: start..start + members.len(), center, offsets, radius }
    }

    /// Up to `count` runs of its members, each in the same ball.
    pub fn slices(&self, count: usize) -> Vec<Self> {
        let len = self.span.len().div_ceil(count).next_multiple_of(ROUND_SIZE / 2);
        let slice = |(start, offsets): (usize, &[f64])| Self {
            span: start..start + offsets.len(),
            center: self.center.clone(),
            offsets: offsets.to_vec(),
            radius: self.radius,
        };
        self.span.clone().step_by(len).zip(self.offsets.chunks(len)).map(slice).collect()
    }

    pub fn distance_to(&self, point: &[f64]) -> f64 {
        vectorized!(simd => pair_key::<_, Squares>(simd, &self.center, point)).sqrt()
    }
}

fn divide(
    points: Points,
    members: &mut [u32],
    start: usize,
    shape: Shape,
    run: &Run,
) -> Result<Vec<Block>> {
    let is_on_disk = !points.rows.fit_in_memory();
    if is_on_disk && members.len() <= points.rows.at_once() {
        let wanted = members.to_vec();
        return points.in_memory(&wanted, run, |points| divide(points, members, start, shape, run));
    }
    let plane = (members.len() > shape.max_len)
        .then(|| vectorized!(simd => Plane::between_two_means(simd, points, members)))
        .filter(|plane| members.len() > shape.loose_len || plane.explained > 0.1);
    let Some(plane) = plane else {
        return Ok(Vec::from_iter(
            (!members.is_empty()).then(|| Block::around(points, members, start)),
        ));
    };
    let low_len = split(points, members, &plane, run)?;
    let (low, high) = members.split_at_mut(low_len);
    let mut divide_low = || divide(points, low, start, shape, run);
    let mut divide_high = || divide(points, high, start + low_len, shape, run);
    // Memory holds one side at a time.
    let (low, high) = if is_on_disk {
        (divide_low(), divide_high())
    } else {
        rayon::join(divide_low, divide_high)
    };
    Ok(low?.into_iter().chain(high?).collect())
}

/// Reorders `members` into two sides, and returns the size of the first.
fn split(points: Points, members: &mut [u32], plane: &Plane, run: &Run) -> Result<usize> {
    let n = members.len();
    let mut sides = plane.sides(points, members, run)?;

    // The least share keeps the recursion shallow whatever the data.
    let least = (n / 16).max(ROUND_SIZE / 2);
    let natural = sides.iter().filter(|(side, _)| *side < 0.0).count().clamp(least, n - least);
    let round = ((natural + ROUND_SIZE / 2) / ROUND_SIZE * ROUND_SIZE).min(n - least);
    let by_side = |&(side, rank): &(f64, u32)| (ordered_bits(side), rank);
    let (_, &mut (side_at_round, _), _) = sides.select_nth_unstable_by_key(round, by_side);
    // Among many far groups, a gap shows only as many points on almost the same spot beyond it.
    let is_alongside = |(side, _): &&(f64, u32)| (side / side_at_round - 1.0).abs() < 1e-2;
    let crosses_a_gap = side_at_round.abs() > plane.side_of_means / 2.0
        || sides.iter().filter(is_alongside).count() >= ROUND_SIZE / 4;
    if crosses_a_gap {
        sides.select_nth_unstable_by_key(natural, by_side);
    }
    members.iter_mut().zip(sides).for_each(|(member, (_, rank))| *member = rank);
    Ok(if crosses_a_gap { natural } else { round })
}
