//! Phase 3: the score of a pair of clusters, and the merging that it orders.

use super::constants::*;
use super::survey::{Body, Border, Survey};
use crate::Result;
use crate::chameleon::clusters::Clusters;
use crate::chameleon::greedy::{self, Judge};
use crate::chameleon::history::{Judged, Node, Verdict};
use crate::runtime::Run;

/// Added to the log score of a pair with a small cluster. No score comes near making up for it.
const PRECEDENCE: f64 = 1e4;

/// Which groups are too slight to use up a cluster.
#[derive(Debug, Clone, Copy)]
pub struct Smallness {
    least_rows: usize,
    least_room: f64,
}

impl Smallness {
    pub fn new(min_cluster_size: Option<usize>, n_vertices: usize) -> Self {
        let least_room = (LEAST_ROOM * (n_vertices as f64).sqrt()).min(N_NEIGHBORS as f64);
        match min_cluster_size {
            Some(least_rows) => Self { least_rows, least_room: 0.0 },
            None => Self { least_rows: FEWEST_ROWS, least_room },
        }
    }

    pub fn has_few_rows(self, body: &Body) -> bool {
        body.rows < self.least_rows
    }

    pub fn is_small(self, body: &Body) -> bool {
        self.has_few_rows(body) || body.room < self.least_room
    }
}

/// A merge of two clusters of parts.
#[derive(Debug, Clone, Copy)]
pub struct Join {
    /// The lowest part of each side, lower first.
    pub sides: [u32; 2],
    /// The sparsity at each side's peak.
    pub peaks: [f32; 2],
    /// None if a side is small. Such joins all come first.
    pub judged: Option<Judged>,
}

/// Merges the parts until no two clusters are neighbours.
pub fn merge_all(
    survey: Survey,
    smallness: Smallness,
    dimension: f64,
    run: &Run,
) -> Result<Vec<Join>> {
    let Survey { bodies, borders } = survey;
    let nodes = bodies.iter().zip(0..).map(|(body, rank)| Node { rank, rows: body.rows });
    let clusters = Clusters::from_links(nodes.zip(borders).collect());
    let girths = vec![0.0; bodies.len()];
    let mut rule = Adaptive { clusters, bodies, girths, smallness, dimension, joins: Vec::new() };
    rule.attach_strays(run)?;
    greedy::merge_all(&mut rule, run)?;
    Ok(rule.joins)
}

struct Adaptive {
    clusters: Clusters<Border>,
    bodies: Vec<Body>,
    /// The longest border that each cluster has merged across.
    girths: Vec<f64>,
    smallness: Smallness,
    dimension: f64,
    joins: Vec<Join>,
}

impl Adaptive {
    /// Stray rows need no score. Were they left, a hub would be judged anew for each that it took.
    fn attach_strays(&mut self, run: &Run) -> Result<()> {
        let least_rows = self.smallness.least_rows.min(FEWEST_ROWS);
        for part in 0..self.bodies.len() {
            if self.bodies[part].rows < least_rows
                && let Some(other) = self.clusters.strongest_neighbor(part, |_, _| true)
            {
                run.check()?;
                self.join([part.min(other), part.max(other)], None);
            }
        }
        Ok(())
    }

    fn log_factors(&self, pair: [usize; 2], border: &Border) -> [f64; 2] {
        let [a, b] = pair.map(|cluster| &self.bodies[cluster]);
        [
            log_interconnectivity(a, b, border, self.dimension),
            log_closeness(a, b, border, self.dimension),
        ]
    }

    fn precedence(&self, pair: [usize; 2]) -> f64 {
        if self.has_small(pair) { PRECEDENCE } else { 0.0 }
    }

    fn has_small(&self, pair: [usize; 2]) -> bool {
        pair.iter().any(|&cluster| self.smallness.is_small(&self.bodies[cluster]))
    }

    fn join(&mut self, pair @ [kept, gone]: [usize; 2], judged: Option<Judged>) {
        let [a, b] = pair.map(|cluster| self.bodies[cluster]);
        let peaks = [a.peak as f32, b.peak as f32];
        self.joins.push(Join { sides: pair.map(|cluster| cluster as u32), peaks, judged });
        self.bodies[kept] += b;
        self.clusters.merge(kept, gone, None);
    }
}

impl Judge for Adaptive {
    type Link = Border;

    fn clusters(&self) -> &Clusters<Border> {
        &self.clusters
    }

    fn judge(&self, pair: [usize; 2], border: &Border) -> Verdict {
        let logs = self.log_factors(pair, border);
        let [interconnectivity, closeness] = logs.map(libm::exp);
        Verdict {
            log_score: logs[0] + logs[1] + self.precedence(pair),
            interconnectivity,
            closeness,
        }
    }

    fn log_score(&self, pair: [usize; 2], border: &Border) -> f64 {
        let logs = self.log_factors(pair, border);
        logs[0] + logs[1] + self.precedence(pair)
    }

    fn merge(&mut self, pair: [usize; 2], verdict: Verdict) -> Result<()> {
        let [a, b] = pair.map(|cluster| &self.bodies[cluster]);
        let border = &self.clusters[pair[0]].links[&pair[1]];
        let smaller = pair[usize::from(b.vertices < a.vertices)];
        let outline = self.clusters[smaller].links.values().map(|border| border.length).sum();
        let [first, second] = pair.map(|cluster| self.girths[cluster]);
        let separation = Some(separation(a, b, border, outline, first.min(second), self.dimension));
        self.girths[pair[0]] = first.max(second).max(border.length);
        self.join(pair, (!self.has_small(pair)).then_some(Judged { verdict, separation }));
        Ok(())
    }
}

/// The border's length for each pair of rows that it parts, or less if it runs along a gap.
fn log_interconnectivity(a: &Body, b: &Body, border: &Border, dimension: f64) -> f64 {
    // Single precision is ample for a score, and faster.
    let log = |value: f64| f64::from(libm::logf(value as f32));
    let (smaller, larger) = (a.rows.min(b.rows) as f64, a.rows.max(b.rows) as f64);
    let contact = (border.pull + CHANCE_PULL) / (GAP_PULL * border.length + CHANCE_PULL);
    log(border.length / (smaller * larger))
        + IMBALANCE * log(larger / smaller)
        + GAP * log(contact.min(1.0))
        - SPLINTER * (dimension.clamp(2.0, MOST_DIMENSIONS) - 2.0) * log(smaller)
}

/// How nearly the density stays the same from one cluster, across the border, into the other.
fn log_closeness(a: &Body, b: &Body, border: &Border, dimension: f64) -> f64 {
    let valley = (border.sparsity() - a.inner_sparsity().max(b.inner_sparsity())).max(0.0);
    let pass = (border.pass - a.peak.max(b.peak)).max(0.0);
    let share = a.rows as f64 / (a.rows + b.rows) as f64;
    let contrast = 4.0 * share * (1.0 - share) * (a.sparsity() - b.sparsity()).abs();
    let to_density = dimension.min(MOST_DIMENSIONS * MOST_DIMENSIONS / dimension);
    -VALLEY * valley
        - PASS * pass
        - to_density * (BORDER_DENSITY * border.sparsity() + CONTRAST * contrast)
}

/// Above 0 if two clusters look distinct: their border is short for the smaller one's surface, or
/// lies in a valley. Unlike the score, this doesn't drift with size, so one threshold serves.
/// `outline` is the length of all the smaller one's borders, and `girth` the thinner one's.
fn separation(
    a: &Body,
    b: &Body,
    border: &Border,
    outline: f64,
    girth: f64,
    dimension: f64,
) -> f64 {
    let dimension = dimension.min(MOST_DIMENSIONS);
    let log_surface = (1.0 - dimension.recip()) * libm::log(a.vertices.min(b.vertices) as f64);
    let neck = log_surface - libm::log(border.length.max(outline / MOST_FACES) / USUAL_BORDER);
    // Every cut across a long thin shape is short for its surface, so a neck must also be narrow
    // for its sides. A cluster of one part has no girth yet.
    let narrowing = libm::log(NECK_SHARE * girth / border.length).max(-MOST_NECK_DOUBT);
    let neck = if girth > 0.0 && dimension < THIN_DIMENSIONS { neck.min(narrowing) } else { neck };
    let height = (a.sparsity().max(b.sparsity()) + a.peak.max(b.peak)) / 2.0;
    CERTAINTY * (neck + dimension * (border.sparsity() - height))
}
