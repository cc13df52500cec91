//! The default rule. Everything that it knows of a cluster adds up on merging, so unlike the
//! published rules it never bisects a cluster again.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::clusters::{Clusters, Link};
use super::greedy::{self, Judge};
use super::history::{History, Verdict};
use super::outliers;
use super::partition::{largest_part, partition};
use super::parts::Parts;
use crate::Result;
use crate::graph::{Coarser, Effort, Graph, Groups, Ladder, Pair, coarsen};
use crate::neighbors::NeighborLists;
use crate::points::Distinct;
use crate::runtime::Run;

pub const N_NEIGHBORS: usize = 15;

/// The strength of an edge that only one end lists. A mutual edge has 1.
const ONE_WAY: f64 = 0.2;

/// The graph is coarsened once for all the bisections, while a part spans this many vertices.
const VERTICES_PER_PART: usize = 48;

/// Builds the graph, cuts it into parts, and merges them until only components are left.
pub fn merge(
    lists: &NeighborLists,
    distinct: &Distinct,
    min_cluster_size: Option<usize>,
    max_part_fraction: Option<f64>,
    run: &Run,
) -> Result<History> {
    run.phase("graph", 1);
    let (len, list) = (lists.len(), |vertex| lists.of(vertex));
    let spacing = outliers::spacing(lists);
    let unit = outliers::typical(&spacing);
    let density: Vec<f64> = spacing.iter().map(|own| (unit / own).clamp(1e-30, 1e20)).collect();
    let strength = |pair: Pair| if pair.mutual { 1.0 } else { ONE_WAY };
    let closeness = |pair: Pair| {
        let [a, b] = pair.ends.map(|end| density[end as usize]);
        (unit / pair.distance).min(a).min(b)
    };
    let graph = Graph::from_lists(len, list, |pair| strength(pair) * closeness(pair), run)?;
    let strengths = Graph::from_lists(len, list, strength, run)?;

    let wanted = max_part_fraction.map_or((len as f64).sqrt() / 2.0, |q| q * len as f64);
    let groups = partition_coarsely(&graph, largest_part(wanted), run)?;
    let parts = Parts::connected(&graph, &groups, lists.ranks(), run)?;

    run.phase("merging", parts.groups.len());
    let one_edge = |vertex: usize, place: usize| {
        let [weight, strength] = [&graph, &strengths].map(|g| g.edges(vertex)[place].weight.into());
        Edges { strength, weight, closest: weight / strength }
    };
    let mut clusters = Clusters::new(&graph, &parts, (lists.ranks(), distinct), one_edge, run)?;
    clusters.absorb(|cluster| cluster.node.rows < min_cluster_size.unwrap_or(2), run)?;
    let mut owners = vec![0; parts.groups.len()];
    for cluster in clusters.alive() {
        clusters[cluster].parts.iter().for_each(|&part| owners[part as usize] = cluster);
    }
    let owner = |vertex: u32| owners[parts.groups.labels()[vertex as usize] as usize];
    let describe = |cluster: usize| {
        let mut inner = Inner::default();
        for &part in &clusters[cluster].parts {
            let members = parts.groups.members(part as usize);
            let logs = members.iter().map(|&vertex| libm::log(density[vertex as usize]));
            inner.peak = inner.peak.max(libm::exp(logs.sum::<f64>() / members.len() as f64));
            for &vertex in members {
                for (place, edge) in graph.edges(vertex as usize).iter().enumerate() {
                    if edge.target > vertex && owner(edge.target) == cluster {
                        inner.edges += one_edge(vertex as usize, place);
                    }
                }
            }
        }
        run.check().map(|()| inner)
    };
    let inner = (0..clusters.n_parts()).into_par_iter().map(describe).collect::<Result<_>>()?;
    let mut rule = Adaptive { clusters, inner };
    greedy::merge_all(&mut rule, run)?;
    Ok(rule.clusters.into_history())
}

/// Partitions a coarser copy of the graph, which costs far less than coarsening for each cut.
fn partition_coarsely(graph: &Graph, largest: u32, run: &Run) -> Result<Groups> {
    let mut labels: Vec<u32> = (0..graph.len() as u32).collect();
    let (mut coarse, mut sizes) = (None, vec![1; graph.len()]);
    while sizes.len() * largest as usize > VERTICES_PER_PART * graph.len() {
        let finer = coarse.as_ref().unwrap_or(graph);
        let Coarser { graph, sizes: totals, groups } = coarsen(finer, &sizes, largest / 4, run)?;
        labels.iter_mut().for_each(|label| *label = groups.labels()[*label as usize]);
        (coarse, sizes) = (Some(graph), totals);
    }
    let ladder = Ladder::new(coarse.as_ref().unwrap_or(graph), sizes, run)?;
    let groups = partition(&ladder, largest, Effort::QUICK, run)?;
    labels.iter_mut().for_each(|label| *label = groups.labels()[*label as usize]);
    Ok(Groups::new(labels, groups.len()))
}

/// Some edges, added up.
#[derive(Clone, Copy, Default)]
struct Edges {
    strength: f64,
    /// The sum of strength times closeness.
    weight: f64,
    closest: f64,
}

impl AddAssign for Edges {
    fn add_assign(&mut self, other: Self) {
        self.strength += other.strength;
        self.weight += other.weight;
        self.closest = self.closest.max(other.closest);
    }
}

impl Link for Edges {
    fn strength(&self) -> f64 {
        self.weight
    }
}

/// A cluster's own structure.
#[derive(Clone, Copy, Default)]
struct Inner {
    edges: Edges,
    /// The density of its densest part.
    peak: f64,
}

struct Adaptive {
    clusters: Clusters<Edges>,
    inner: Vec<Inner>,
}

impl Adaptive {
    fn union(&self, pair: [usize; 2], link: &Edges) -> Inner {
        let [mut union, other] = pair.map(|cluster| self.inner[cluster]);
        union.edges += other.edges;
        union.edges += *link;
        Inner { peak: union.peak.max(other.peak), ..union }
    }
}

impl Judge for Adaptive {
    type Link = Edges;

    fn clusters(&self) -> &Clusters<Edges> {
        &self.clusters
    }

    fn judge(&self, pair: [usize; 2], link: &Edges) -> Verdict {
        let [a, b] = pair.map(|cluster| self.clusters[cluster].node.rows as f64);
        let interconnectivity =
            link.strength / (libm::pow(a.min(b), 0.7) * libm::pow(a.max(b), 0.3));
        let inside = self.union(pair, link).edges;
        let closeness = (link.weight / link.strength) / (inside.weight / inside.strength);
        let [a, b] = pair.map(|cluster| self.inner[cluster].peak);
        let valley = (link.closest / a.min(b)).min(1.0);
        let log_score = libm::log(interconnectivity * closeness) + 1.5 * libm::log(valley);
        Verdict { log_score, interconnectivity, closeness }
    }

    fn merge(&mut self, pair @ [a, b]: [usize; 2], verdict: Verdict) -> Result<()> {
        self.inner[a] = self.union(pair, &self.clusters[a].links[&b]);
        self.clusters.merge(a, b, Some(verdict));
        Ok(())
    }
}
