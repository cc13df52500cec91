//! What the score needs to know of each part, and of each border between two.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use rayon::prelude::*;

use super::constants::{LOG_SPACING_TO_GRAIN, ROW_ROOM};
use super::graph::PullGraph;
use crate::Result;
use crate::chameleon::clusters::Link;
use crate::graph::Groups;
use crate::runtime::Run;

/// Parts in one parallel task.
const TASK_PARTS: usize = 16;

/// A cluster's own structure. `+=` gives that of a union.
#[derive(Debug, Clone, Copy)]
pub struct Body {
    pub rows: usize,
    pub vertices: usize,
    /// How many typical rows would take as much room.
    pub room: f64,
    /// The mean sparsity of its densest part.
    pub peak: f64,
    sparsity_sum: f64,
    grain_sum: f64,
}

impl Body {
    fn of(members: &[u32], graph: &PullGraph) -> Self {
        let (mut rows, mut room, mut sparsity_sum, mut grain_sum) = (0, 0.0, 0.0, 0.0);
        for vertex in members.iter().map(|&vertex| vertex as usize) {
            let copies = graph.density.rows(vertex);
            let spacing = graph.density.relative(graph.density.spacing[vertex]);
            rows += copies;
            grain_sum += f64::from(graph.log_grains[vertex]);
            room += f64::from(spacing.max(ROW_ROOM * copies as f32));
            sparsity_sum += copies as f64 * f64::from(graph.density.sparsity[vertex]);
        }
        Self {
            rows,
            vertices: members.len(),
            room,
            peak: sparsity_sum / rows as f64,
            sparsity_sum,
            grain_sum,
        }
    }

    /// The mean over its rows.
    pub fn sparsity(&self) -> f64 {
        self.sparsity_sum / self.rows as f64
    }

    /// Its sparsity, but for what lists that must reach across a gap have added to it.
    pub fn inner_sparsity(&self) -> f64 {
        self.sparsity().min(self.grain_sum / self.vertices as f64 + LOG_SPACING_TO_GRAIN)
    }
}

impl AddAssign for Body {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.vertices += other.vertices;
        self.grain_sum += other.grain_sum;
        self.room += other.room;
        self.peak = self.peak.min(other.peak);
        self.sparsity_sum += other.sparsity_sum;
    }
}

/// The edges between two clusters, both ways.
#[derive(Debug, Clone, Copy)]
pub struct Border {
    /// Their number, with one-way edges counting for less.
    pub length: f64,
    /// Their total pull.
    pub pull: f64,
    /// The least sparsity of any of them: that of the easiest crossing.
    pub pass: f64,
    sparsity_sum: f64,
}

impl Border {
    pub fn of_edge(strength: f32, pull: f32, sparsity: f32) -> Self {
        let [length, pull, pass] = [strength, pull, sparsity].map(f64::from);
        Self { length, pull, pass, sparsity_sum: pull * pass }
    }

    /// The mean over the edges, weighted by their pull.
    pub fn sparsity(&self) -> f64 {
        self.sparsity_sum / self.pull
    }
}

impl Default for Border {
    fn default() -> Self {
        Self { length: 0.0, pull: 0.0, pass: f64::INFINITY, sparsity_sum: 0.0 }
    }
}

impl AddAssign for Border {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.length += other.length;
        self.pull += other.pull;
        self.pass = self.pass.min(other.pass);
        self.sparsity_sum += other.sparsity_sum;
    }
}

impl Link for Border {
    fn strength(&self) -> f64 {
        self.pull
    }
}

/// One entry for each part.
pub struct Survey {
    pub bodies: Vec<Body>,
    /// Its border with each neighbouring part.
    pub borders: Vec<BTreeMap<usize, Border>>,
}

impl Survey {
    /// Adds to the border between two parts, on both sides alike.
    pub fn connect(&mut self, a: usize, b: usize, border: Border) {
        *self.borders[a].entry(b).or_default() += border;
        *self.borders[b].entry(a).or_default() += border;
    }
}

pub fn survey(graph: &PullGraph, parts: &Groups, run: &Run) -> Result<Survey> {
    run.phase("merging", parts.len());
    let tally = || Tally { borders: vec![Border::default(); parts.len()], leaving: Vec::new() };
    let look = |tally: &mut Tally, part| {
        run.check()?;
        Ok((Body::of(parts.members(part), graph), tally.outgoing(part, graph, parts)))
    };
    let tasks = (0..parts.len()).into_par_iter().with_min_len(TASK_PARTS);
    let (bodies, outgoing): (_, Vec<_>) = tasks.map_init(tally, look).collect::<Result<_>>()?;
    let mut survey = Survey { bodies, borders: vec![BTreeMap::new(); parts.len()] };
    for (part, borders) in outgoing.into_iter().enumerate() {
        run.check()?;
        borders.into_iter().for_each(|(other, border)| survey.connect(part, other, border));
    }
    Ok(survey)
}

/// Room in which to add up one part's edges after another.
struct Tally {
    /// For each other part; empty between calls.
    borders: Vec<Border>,
    /// The edges that leave the part, each as a vertex and a place in its list.
    leaving: Vec<[u32; 2]>,
}

impl Tally {
    /// The edges that a part's vertices list, by the other part.
    fn outgoing(&mut self, part: usize, graph: &PullGraph, parts: &Groups) -> Vec<(usize, Border)> {
        let (members, labels) = (parts.members(part), parts.labels());
        self.leaving.resize(self.leaving.len().max(members.len() * graph.lists.k()), [0; 2]);
        let mut found = 0;
        for &vertex in members {
            graph.prefetch(vertex as usize);
            // Writing every edge avoids a branch that is hard to predict.
            for (&target, place) in graph.lists.of(vertex as usize).0.iter().zip(0..) {
                self.leaving[found] = [vertex, place];
                found += usize::from(labels[target as usize] as usize != part);
            }
        }
        let mut others = Vec::new();
        for &[vertex, place] in &self.leaving[..found] {
            let edge = graph.describe(vertex as usize, place as usize);
            let other = labels[edge.target] as usize;
            if self.borders[other].length == 0.0 {
                others.push(other);
            }
            self.borders[other] += Border::of_edge(edge.strength, edge.pull, edge.sparsity);
        }
        others.into_iter().map(|other| (other, std::mem::take(&mut self.borders[other]))).collect()
    }
}
