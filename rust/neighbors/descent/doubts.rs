//! Finds the lists that can't be trusted. A mean recall says nothing of a small group of rows.
//!
//! NN-descent fails a row in three ways, and each leaves its own trace in the row's list:
//!
//! - The list is *blurred*: the sketch's rounding, and not the data, chose its last entries.
//! - It is *loose*: few paths lead to its entries, so probably none led to some true neighbours.
//! - It is a *stranger's*: its entries are far nearer to each other than to the row, so they say
//!   nothing of what else lies as near to it.

use rayon::prelude::*;

use super::circles::Links;
use super::lists::Lists;
use super::marks::Marks;
use super::sample::{self, Sample};
use super::sketch::Sketch;
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::runtime::Run;
use crate::runtime::simd::vectorized;
use crate::runtime::tasks::{TASK, select_below};

/// Noise of this share of the spread of a list's far half costs it about a tenth of its recall.
const BLUR: f32 = 0.4;

/// A list is loose if fewer paths than this lead to a typical entry of its far half. As in the
/// Good-Turing estimate, what was only just found tells how much was not.
const FEW_PATHS: f64 = 0.55;

/// A stranger's key to a neighbour is this many times the last in that neighbour's own list.
const STRANGE: f32 = 4.0;

/// Strangers are audited in this many strata, from the least strange to the most.
const STRATA: usize = 8;

/// A stratum is trusted if its sample has this recall.
const STRATUM_RECALL: f64 = 0.93;

/// Lists of vertices, of which the first `k` entries are wanted.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    /// Their ranks are the vertices.
    pub points: Points<'a>,
    pub sketch: &'a Sketch,
    pub lists: &'a Lists,
    pub k: usize,
}

impl Judge<'_> {
    pub fn is_blurred(&self, vertex: u32) -> bool {
        let (list, measured) = (self.lists.list(vertex), sample::measured(self.k));
        let (middle, last) = (list[measured / 2 - 1], list[measured - 1]);
        if last.is_empty() {
            return true;
        }
        let noise = self.sketch.noise([vertex, last.vertex()], last.key());
        if noise < BLUR * (last.key() - middle.key()) {
            return false;
        }
        // On a lattice, half a list may tie, and then any choice among those is right.
        !(noise < last.key() / 16.0 && self.is_tie(vertex, [middle.vertex(), last.vertex()]))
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
        let far_half = &self.lists.list(vertex)[self.k / 2..self.k];
        // The geometric mean of one more than the paths. Most lists pass within a few entries.
        let mut allowance = libm::pow(1.0 + FEW_PATHS, far_half.len() as f64);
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
        let mut strangers = select_below(excused.len(), |vertex| {
            !excused[vertex as usize] && strangeness(vertex) > STRANGE
        });
        // Searching so few costs little more than auditing them.
        if strangers.len() <= 2 * sample::LEN {
            return Ok(strangers);
        }
        strangers.sort_by_cached_key(|&vertex| strangeness(vertex).to_bits());
        let place = |nth: usize| nth * strangers.len() / sample::LEN;
        let drawn = (0..sample::LEN).map(|nth| strangers[place(nth)]).collect();
        let recalls = Sample::of(self.points, drawn, self.k, run)?
            .recalls(self.points, |vertex| self.lists.of(vertex));
        let each = sample::LEN / STRATA;
        let failed = (0..STRATA).filter(|stratum| {
            recalls[stratum * each..][..each].iter().sum::<f64>() < STRATUM_RECALL * each as f64
        });
        let members = |stratum| &strangers[place(stratum * each)..place((stratum + 1) * each)];
        Ok(failed.flat_map(members).copied().collect())
    }
}
