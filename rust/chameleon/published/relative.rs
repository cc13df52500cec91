//! The paper's two measures, which set the edges between two clusters against those that the
//! least bisection of each would cut.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::bisector::Bisector;
use super::subclusters::Subclusters;
use crate::Result;
use crate::chameleon::clusters::{Clusters, Link};
use crate::chameleon::history::Verdict;
use crate::graph::Multilevel;
use crate::runtime::Run;

/// Some edges: their total weight is the paper's EC, and their mean weight its S.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct EdgeCut {
    weight: f64,
    n_edges: usize,
}

impl EdgeCut {
    fn mean(&self) -> f64 {
        self.weight / self.n_edges as f64
    }
}

impl AddAssign for EdgeCut {
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.n_edges += other.n_edges;
    }
}

impl Link for EdgeCut {
    fn strength(&self) -> f64 {
        self.weight
    }
}

/// Clusters that know their own least bisections.
pub struct Relative<'a> {
    pub clusters: Clusters<EdgeCut>,
    pub run: &'a Run,
    /// Up to date for each cluster that has a neighbour. A cluster is connected, so none is empty.
    pub bisections: Vec<EdgeCut>,
    bisector: Bisector<'a>,
}

impl<'a> Relative<'a> {
    /// The parts as clusters. A lone vertex has no bisection, so it joins a neighbour at once.
    pub fn new(
        levels: &'a Multilevel<'a>,
        parts: &'a Subclusters,
        ranks: &[u32],
        masses: &[f64],
        run: &'a Run,
    ) -> Result<Self> {
        run.phase("merging", parts.groups.len());
        let graph = levels.graph();
        let one_edge = |vertex, place: usize| EdgeCut {
            weight: graph.edges(vertex)[place].weight.into(),
            n_edges: 1,
        };
        let mut clusters =
            Clusters::new(graph, (&parts.groups, &parts.merges), (ranks, masses), one_edge, run)?;
        let parts = &parts.groups;
        let is_lone =
            |own: &[u32]| matches!(*own, [part] if parts.members(part as usize).len() == 1);
        clusters.absorb(|cluster| is_lone(&cluster.parts), run)?;

        let all: Vec<usize> = clusters.alive().collect();
        let bisections = vec![EdgeCut::default(); parts.len()];
        let mut relative =
            Self { clusters, run, bisections, bisector: Bisector::new(levels, parts) };
        relative.bisect_afresh(&all)?;
        Ok(relative)
    }

    /// RI and RC of two neighbours, and the score `RI * RC ** alpha`.
    pub fn verdict(&self, pair: [usize; 2], between: &EdgeCut, alpha: f64) -> Verdict {
        let [a, b] = pair.map(|cluster| self.bisections[cluster]);
        let [rows_a, rows_b] = pair.map(|cluster| self.clusters[cluster].node.rows);
        let interconnectivity = 2.0 * between.weight / (a.weight + b.weight);
        let inner_mean = (rows_a * a.mean() + rows_b * b.mean()) / (rows_a + rows_b);
        let closeness = between.mean() / inner_mean;
        let log_score = libm::log(interconnectivity) + alpha * libm::log(closeness);
        Verdict { log_score, interconnectivity, closeness }
    }

    /// Bisects clusters that have changed. One with no neighbour is never judged, and is spared.
    pub fn bisect_afresh(&mut self, changed: &[usize]) -> Result<()> {
        let needed =
            changed.par_iter().filter(|&&cluster| !self.clusters[cluster].links.is_empty());
        let found = needed.map(|&cluster| Ok((cluster, self.bisect_union(&[cluster])?)));
        for (cluster, cut) in found.collect::<Result<Vec<_>>>()? {
            self.bisections[cluster] = cut;
        }
        Ok(())
    }

    /// The edges that the least bisection of the union of some clusters cuts.
    pub fn bisect_union(&self, clusters: &[usize]) -> Result<EdgeCut> {
        let parts = clusters.iter().flat_map(|&cluster| &self.clusters[cluster].parts);
        let (_, cut) = self.bisector.halve(parts.copied().collect(), self.run)?;
        Ok(EdgeCut { weight: cut.weight, n_edges: cut.n_edges })
    }
}
