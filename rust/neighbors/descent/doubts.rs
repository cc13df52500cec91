//! Finds the lists that can't be trusted. A mean recall says nothing of a small group of rows.
//!
//! NN-descent fails a row in four ways, and each leaves its own trace in the row's list:
//!
//! - The list is *blurred*: the sketch's rounding, and not the data, chose its last entries.
//! - It is *loose*: few paths lead to its entries, so probably none led to some true neighbours.
//! - It is a *stranger's*: its entries are far nearer to each other than to the row, so they say
//!   nothing of what else lies as near to it.
//! - It is *flat*: its keys are all alike, as in a large group of high dimension, where a
//!   neighbour's neighbour is hardly nearer than any other row.

use rayon::prelude::*;

use super::circles::Links;
use super::lists::{Entry, Lists};
use super::marks::Marks;
use super::sample::{self, RecallSample};
use super::sketch::{Scale, Sketch};
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::runtime::Run;
use crate::runtime::simd::vectorized;
use crate::runtime::sort::order_by;
use crate::runtime::tasks::{TASK, gather, select_below};

/// Noise of this share of the spread of a list's far half costs it about a tenth of its recall.
const BLUR: f32 = 0.4;

/// A list is loose if few paths lead to the entries of its far half. As in the Good-Turing estimate,
/// what was only just found tells how much was not. This is the least mean of `ln(1 + paths)` for a
/// list that the last round left alone, and for one that it replaced entirely.
const FEW_PATHS: (f64, f64) = (0.2, 2.2);

/// A stranger's key to a neighbour is this many times the last in that neighbour's own list.
pub const STRANGE: f32 = 4.0;

/// An audit sorts lists into at most this many strata, and searches this many rows of each.
const STRATA: usize = 8;
const AUDITED: usize = 32;

/// An audit of no more lists than this costs nearly as much as searching them all.
const FEW_LISTS: usize = 4 * STRATA * AUDITED;

/// A stratum is trusted if its sample has this recall.
pub const STRATUM_RECALL: f64 = 0.87;

/// Whether rounding could have chosen the far half of a row's full `list`.
pub fn is_within_noise(sketch: &Sketch, own: Scale, list: &[Entry]) -> bool {
    let (middle, last) = (list[list.len() / 2 - 1], list[list.len() - 1]);
    let is_clear =
        sketch.noise(own, last.vertex(), last.key()) < BLUR * (last.key() - middle.key());
    // Keys that overflowed are not clear either.
    !is_clear
}

/// Lists of vertices, of which the first `k` entries are wanted.
#[derive(Clone, Copy)]
pub struct RecallJudge<'a> {
    /// Their ranks are the vertices.
    pub points: Points<'a>,
    pub sketch: &'a Sketch,
    pub lists: &'a Lists,
    pub k: usize,
}

impl RecallJudge<'_> {
    pub fn is_blurred(&self, vertex: u32) -> bool {
        let (list, measured) = (self.lists.list(vertex), sample::measured(self.k));
        let (middle, last) = (list[measured / 2 - 1], list[measured - 1]);
        if last.is_empty() {
            return true;
        }
        let own = self.sketch.scales[vertex as usize];
        if !is_within_noise(self.sketch, own, &list[..measured]) {
            return false;
        }
        let noise = self.sketch.noise(own, last.vertex(), last.key());
        // On a lattice, half a list may tie, and then any choice among those is right.
        !(noise < last.key() / 16.0 && self.is_tie(vertex, [middle.vertex(), last.vertex()]))
    }

    /// Whether a list names part of a far tighter group that the sketch can't resolve. Which of its
    /// rows are listed is then chance, and decides how the group is tied to the rest.
    pub fn borders_a_blur(&self, vertex: u32, is_blurred: &[bool]) -> bool {
        self.lists.list(vertex)[..self.k].iter().any(|entry| {
            is_blurred[entry.vertex() as usize]
                && entry.key() > STRANGE * self.lists.bound(entry.vertex())
        })
    }

    fn is_tie(&self, vertex: u32, others: [u32; 2]) -> bool {
        let [mut for_own, mut for_other] = [self.points.rows.scratch(), self.points.rows.scratch()];
        let row = self.points.row(vertex, &mut for_own);
        let [a, b] = others.map(|other| {
            let other = self.points.row(other, &mut for_other);
            vectorized!(simd => pair_key::<_, Squares>(simd, row, other))
        });
        (a - b).abs() <= 16.0 * f64::EPSILON * a
    }

    /// The vertices with loose lists, of those that are not `excused`.
    pub fn loose(&self, links: &Links, excused: &[bool], run: &Run) -> Result<Vec<u32>> {
        let vertices = (0..excused.len() as u32).into_par_iter().with_min_len(TASK);
        let verdicts = vertices.map_init(
            || Marks::new(excused.len()),
            |marks, vertex| {
                run.check()?;
                Ok(!excused[vertex as usize] && self.is_loose(vertex, links, marks))
            },
        );
        let is_loose: Vec<bool> = verdicts.collect::<Result<_>>()?;
        Ok(select_below(is_loose.len(), |vertex| is_loose[vertex as usize]))
    }

    fn is_loose(&self, vertex: u32, links: &Links, marks: &mut Marks) -> bool {
        marks.clear();
        links.introducers(self.lists, vertex).for_each(|via| _ = marks.insert(via));
        let list = &self.lists.list(vertex)[..self.k];
        let far_half = &list[self.k / 2..];
        let replaced = list.iter().filter(|entry| entry.is_new()).count() as f64 / self.k as f64;
        let least_mean = FEW_PATHS.0 + (FEW_PATHS.1 - FEW_PATHS.0) * replaced;
        // Most lists use this up within a few entries.
        let mut allowance = libm::exp(least_mean * far_half.len() as f64);
        far_half.iter().all(|entry| {
            let paths = links.of(self.lists, entry.vertex()).filter(|&via| marks.contains(via));
            allowance /= 1.0 + paths.count() as f64;
            allowance > 1.0
        })
    }

    /// The strangers that are not `excused`, but for the strata in which a sample has good recall.
    pub fn lost_strangers(&self, excused: &[bool], run: &Run) -> Result<Vec<u32>> {
        let strangeness = |vertex: u32| {
            let last = self.lists.list(vertex)[self.k - 1];
            last.key() / self.lists.bound(last.vertex())
        };
        let strangers = select_below(excused.len(), |vertex| {
            !excused[vertex as usize] && strangeness(vertex) > STRANGE
        });
        self.audit(strangers, strangeness, run)
    }

    /// The vertices that are not `excused`, and whose lists are as flat as some with poor recall.
    pub fn too_flat(&self, excused: &[bool], run: &Run) -> Result<Vec<u32>> {
        let flatness = |vertex: u32| {
            let keys = self.lists.list(vertex).iter().map(|entry| entry.key());
            keys.skip(self.lists.len / 2).sum::<f32>() / self.lists.bound(vertex)
        };
        self.audit(select_below(excused.len(), |vertex| !excused[vertex as usize]), flatness, run)
    }

    /// Sorts `vertices` into strata by their `doubt`, and returns those whose strata fail.
    ///
    /// Each stratum is half the size of the one before, so a small group fills one of the last.
    fn audit(
        &self,
        vertices: Vec<u32>,
        doubt: impl Fn(u32) -> f32 + Sync,
        run: &Run,
    ) -> Result<Vec<u32>> {
        if vertices.len() <= FEW_LISTS {
            return Ok(vertices);
        }
        let order = order_by(vertices.len(), |nth| doubt(vertices[nth]).into(), |nth| nth);
        let sorted = gather(&vertices, &order);
        let (mut strata, mut rest) = (Vec::new(), sorted.as_slice());
        while strata.len() < STRATA - 1 && rest.len() > 2 * AUDITED {
            strata.extend(rest.split_off(..rest.len() / 2));
        }
        strata.push(rest);
        let drawn =
            strata.iter().flat_map(|all| (0..AUDITED).map(|nth| all[nth * all.len() / AUDITED]));
        let recalls = RecallSample::of(self.points, drawn.collect(), self.k, run)?
            .recalls(self.points, |vertex| self.lists.of(vertex));
        let means =
            recalls.chunks(AUDITED).map(|recalls| recalls.iter().sum::<f64>() / AUDITED as f64);
        let failed = strata.into_iter().zip(means).filter(|&(_, mean)| mean < STRATUM_RECALL);
        Ok(failed.flat_map(|(stratum, _)| stratum).copied().collect())
    }
}
