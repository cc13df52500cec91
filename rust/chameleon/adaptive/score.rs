//! Phase 3: the score of a pair of clusters, and the merging that it orders.

use super::Least;
use super::survey::{Body, Border, Survey};
use crate::Result;
use crate::chameleon::clusters::Clusters;
use crate::chameleon::greedy::{self, Judge};
use crate::chameleon::history::{Judged, Verdict};
use crate::chameleon::tuning::Tuning;
use crate::runtime::Run;

/// Added to the log score of a pair with a small cluster. No score comes near making up for it.
const PRECEDENCE: f64 = 1e4;

/// A merge of two clusters of parts.
#[derive(Debug, Clone, Copy)]
pub struct Join {
    /// The lowest part of each side, lower first.
    pub sides: [u32; 2],
    /// None if a side is small. Such joins all come first.
    pub judged: Option<Judged>,
}

/// Merges the parts until no two clusters are neighbours.
pub fn merge_all(
    survey: Survey,
    least: Least,
    to_density: f64,
    tuning: &Tuning,
    run: &Run,
) -> Result<Vec<Join>> {
    let (bodies, clusters) = survey.into_clusters();
    let mut rule = Adaptive { clusters, bodies, least, to_density, tuning, joins: Vec::new() };
    rule.attach_strays(run)?;
    greedy::merge_all(&mut rule, run)?;
    Ok(rule.joins)
}

struct Adaptive<'a> {
    clusters: Clusters<Border>,
    bodies: Vec<Body>,
    least: Least,
    to_density: f64,
    tuning: &'a Tuning,
    joins: Vec<Join>,
}

impl Adaptive<'_> {
    /// Stray rows need no score. Were they left, a hub would be judged anew for each that it took.
    fn attach_strays(&mut self, run: &Run) -> Result<()> {
        let least = self.least.mass.min(self.tuning.fewest_rows - 1e-3);
        for part in 0..self.bodies.len() {
            if self.bodies[part].mass < least
                && let Some(other) = self.clusters.strongest_neighbor(part, |_, _| true)
            {
                run.check()?;
                self.join([part.min(other), part.max(other)], None);
            }
        }
        Ok(())
    }

    /// The logarithms of RI and RC.
    fn log_factors(&self, pair: [usize; 2], border: &Border) -> [f64; 2] {
        // Single precision is ample for a score, and faster.
        let log = |value: f64| f64::from(libm::logf(value as f32));
        let [a, b] = pair.map(|cluster| &self.bodies[cluster]);
        let masses = self.tuning.smaller_mass * log(a.mass.min(b.mass))
            + self.tuning.larger_mass * log(a.mass.max(b.mass));
        if border.weight == 0.0 {
            return [libm::log(border.far_weight) - masses, 0.0];
        }
        let closeness = self.log_closeness(a, b, border);
        if border.far_weight == 0.0 {
            return [log(border.weight) - masses, closeness];
        }
        let weight = border.weight + border.far_weight;
        let close = border.weight * libm::exp(closeness) + border.far_weight;
        [log(weight) - masses, libm::log(close / weight)]
    }

    /// How nearly the density stays the same from one cluster, across the border, into the other.
    fn log_closeness(&self, a: &Body, b: &Body, border: &Border) -> f64 {
        let tuning = self.tuning;
        let valley = (border.sparsity() - a.sparsity().max(b.sparsity())).max(0.0);
        let saddle = (border.saddle - a.peak.max(b.peak)).max(0.0);
        -tuning.gap * border.gap(tuning)
            - tuning.valley * valley
            - tuning.saddle * saddle
            - self.to_density
                * (tuning.border_density * border.sparsity() + tuning.contrast * a.contrast(b))
    }

    fn has_small(&self, pair: [usize; 2]) -> bool {
        pair.iter().any(|&cluster| self.bodies[cluster].mass < self.least.mass)
    }

    fn total(&self, pair: [usize; 2], logs: [f64; 2]) -> f64 {
        logs[0] + logs[1] + if self.has_small(pair) { PRECEDENCE } else { 0.0 }
    }

    fn join(&mut self, pair @ [kept, gone]: [usize; 2], judged: Option<Judged>) {
        self.joins.push(Join { sides: pair.map(|cluster| cluster as u32), judged });
        let gone_body = self.bodies[gone];
        self.bodies[kept] += gone_body;
        self.clusters.merge(kept, gone, None);
    }
}

impl Judge for Adaptive<'_> {
    type Link = Border;

    fn clusters(&self) -> &Clusters<Border> {
        &self.clusters
    }

    fn judge(&self, pair: [usize; 2], border: &Border) -> Verdict {
        let logs = self.log_factors(pair, border);
        let [interconnectivity, closeness] = logs.map(libm::exp);
        Verdict { log_score: self.total(pair, logs), interconnectivity, closeness }
    }

    fn log_score(&self, pair: [usize; 2], border: &Border) -> f64 {
        self.total(pair, self.log_factors(pair, border))
    }

    /// A small cluster loses its precedence as it grows.
    fn tolerates_stale_scores(&self, hub: usize) -> bool {
        self.bodies[hub].mass >= self.least.mass
    }

    fn merge(&mut self, pair: [usize; 2], verdict: Verdict) -> Result<()> {
        self.join(pair, (!self.has_small(pair)).then_some(Judged { verdict, separation: None }));
        Ok(())
    }
}
