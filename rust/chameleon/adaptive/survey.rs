//! What the rule needs to know of each group of vertices, and of each border between two.

use std::ops::AddAssign;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::graph::RankGraph;
use crate::Result;
use crate::chameleon::clusters::{Clusters, Link};
use crate::chameleon::history::Subtree;
use crate::chameleon::tuning::Tuning;
use crate::graph::Groups;
use crate::runtime::Run;

/// Groups in one parallel task.
const TASK_GROUPS: usize = 16;

/// A cluster's own structure. `+=` gives that of a union.
#[derive(Debug, Clone, Copy)]
pub struct Body {
    pub mass: f64,
    pub vertices: usize,
    /// The weight of all edges at its vertices. Those inside it count at both ends.
    pub volume: f64,
    /// The mean sparsity of its densest group.
    pub peak: f64,
    sparsity_sum: f64,
}

impl Body {
    /// The mean over its rows.
    pub fn sparsity(&self) -> f64 {
        self.sparsity_sum / self.mass
    }

    /// How unlike the sparsities of two clusters are. A fringe beside its core hardly counts.
    pub fn contrast(&self, other: &Self) -> f64 {
        let share = self.mass / (self.mass + other.mass);
        4.0 * share * (1.0 - share) * (self.sparsity() - other.sparsity()).abs()
    }
}

impl AddAssign for Body {
    fn add_assign(&mut self, other: Self) {
        self.mass += other.mass;
        self.vertices += other.vertices;
        self.volume += other.volume;
        self.peak = self.peak.min(other.peak);
        self.sparsity_sum += other.sparsity_sum;
    }
}

/// The edges between two clusters, both ways.
#[derive(Debug, Clone, Copy)]
pub struct Border {
    pub weight: f64,
    pub affinity: f64,
    /// The weight of the links between whole parts.
    pub far_weight: f64,
    /// The least sparsity of any edge: that of the easiest crossing.
    pub saddle: f64,
    sparsity_sum: f64,
}

impl Border {
    pub fn far(far_weight: f64) -> Self {
        Self { far_weight, ..Self::default() }
    }

    /// The mean over the edges, weighted by their affinity.
    pub fn sparsity(&self) -> f64 {
        self.sparsity_sum / self.affinity
    }

    /// Above 0 if it lacks short edges: the logarithm of how far its affinity falls short.
    pub fn gap(&self, tuning: &Tuning) -> f64 {
        let usual = tuning.gap_affinity * self.weight + tuning.gap_chance;
        let lack = usual / (self.affinity + tuning.gap_chance);
        if lack > 1.0 { libm::log(lack) } else { 0.0 }
    }
}

impl Default for Border {
    fn default() -> Self {
        Self {
            weight: 0.0,
            affinity: 0.0,
            far_weight: 0.0,
            saddle: f64::INFINITY,
            sparsity_sum: 0.0,
        }
    }
}

impl AddAssign for Border {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.affinity += other.affinity;
        self.far_weight += other.far_weight;
        self.saddle = self.saddle.min(other.saddle);
        self.sparsity_sum += other.sparsity_sum;
    }
}

impl Link for Border {
    fn strength(&self) -> f64 {
        self.affinity
    }
}

/// One entry for each group.
pub struct Survey {
    pub bodies: Vec<Body>,
    /// Its border with each neighbouring group.
    pub borders: Vec<FxHashMap<usize, Border>>,
}

impl Survey {
    pub fn new(graph: &RankGraph, groups: &Groups, run: &Run) -> Result<Self> {
        run.phase("merging", groups.len());
        let tally =
            || Tally { borders: vec![Border::default(); groups.len()], leaving: Vec::new() };
        let look =
            |tally: &mut Tally, group| run.check().map(|()| tally.look(group, graph, groups));
        let tasks = (0..groups.len()).into_par_iter().with_min_len(TASK_GROUPS);
        let (mut bodies, outgoing): (Vec<Body>, Vec<_>) =
            tasks.map_init(tally, look).collect::<Result<_>>()?;
        let mut incoming = vec![Vec::new(); groups.len()];
        for (group, borders) in outgoing.iter().enumerate() {
            borders.iter().for_each(|(other, border)| incoming[*other].push((group, border)));
        }
        run.check()?;
        let each = bodies.par_iter_mut().zip(&outgoing).zip(incoming).with_min_len(TASK_GROUPS);
        let borders = each.map(|((body, outgoing), incoming)| {
            let mut borders: FxHashMap<_, _> = outgoing.iter().copied().collect();
            for (other, border) in incoming {
                body.volume += border.weight;
                *borders.entry(other).or_default() += *border;
            }
            borders
        });
        Ok(Self { borders: borders.collect(), bodies })
    }

    /// Adds to the border between two groups, on both sides alike.
    pub fn connect(&mut self, a: usize, b: usize, border: Border) {
        *self.borders[a].entry(b).or_default() += border;
        *self.borders[b].entry(a).or_default() += border;
    }

    /// One cluster for each group, ready to merge.
    pub fn into_clusters(self) -> (Vec<Body>, Clusters<Border>) {
        let nodes = self
            .bodies
            .iter()
            .zip(0..)
            .map(|(body, rank)| Subtree { rank, rows: body.vertices as f64 });
        let clusters = Clusters::from_links(nodes.zip(self.borders).collect());
        (self.bodies, clusters)
    }
}

/// Working space in which to add up one group's edges after another.
struct Tally {
    /// For each other group; empty between calls.
    borders: Vec<Border>,
    /// The edges that leave the group, each as a vertex and a place in its list.
    leaving: Vec<[u32; 2]>,
}

impl Tally {
    /// A group's body but for the edges that others list, and its own edges by the other group.
    fn look(
        &mut self,
        group: usize,
        graph: &RankGraph,
        groups: &Groups,
    ) -> (Body, Vec<(usize, Border)>) {
        let (members, labels) = (groups.members(group), groups.labels());
        self.leaving.resize(self.leaving.len().max(members.len() * graph.k), [0; 2]);
        members.iter().for_each(|&vertex| graph.prefetch(vertex as usize));
        let (mut mass, mut volume, mut sparsity_sum, mut found) = (0.0, 0.0, 0.0, 0);
        for &vertex in members {
            let own = f64::from(graph.density.mass(vertex as usize));
            mass += own;
            sparsity_sum += own * f64::from(graph.density.sparsity[vertex as usize]);
            // Writing every edge avoids a branch that is hard to predict.
            for (arc, place) in graph.arcs(vertex as usize).zip(0..) {
                volume += 2.0 * f64::from(arc.weight);
                self.leaving[found] = [vertex, place];
                found += usize::from(labels[arc.target as usize] as usize != group);
            }
        }
        let mut others = Vec::new();
        for [vertex, place] in self.leaving[..found].iter().map(|at| at.map(|at| at as usize)) {
            let (arc, sparsity) = (graph.arc(vertex, place), graph.sparsity(vertex, place));
            let other = labels[arc.target as usize] as usize;
            if self.borders[other].weight == 0.0 {
                others.push(other);
            }
            let [weight, affinity, saddle] = [arc.weight, arc.affinity, sparsity].map(f64::from);
            volume -= weight;
            self.borders[other] += Border {
                weight,
                affinity,
                far_weight: 0.0,
                saddle,
                sparsity_sum: affinity * saddle,
            };
        }
        let peak = if members.is_empty() { f64::INFINITY } else { sparsity_sum / mass };
        let borders =
            others.into_iter().map(|other| (other, std::mem::take(&mut self.borders[other])));
        (Body { mass, vertices: members.len(), volume, peak, sparsity_sum }, borders.collect())
    }
}
