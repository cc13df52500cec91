//! The clusters of phase 3, and the edges between them added up.

use std::ops::AddAssign;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::history::{History, Subtree, Verdict};
use crate::Result;
use crate::graph::{Graph, Groups};
use crate::runtime::Run;

/// What a rule keeps of a set of edges. `+=` gives that of the union of two sets.
pub trait Link: Copy + Default + AddAssign + Send + Sync {
    /// How strongly the edges tie two clusters together.
    fn strength(&self) -> f64;
}

/// Some parts that have merged.
pub struct Cluster<L> {
    pub node: Subtree,
    /// In no order. Empty once the cluster has merged into another.
    pub parts: Vec<u32>,
    /// The edges to each neighbouring cluster. No result may depend on their order.
    pub links: FxHashMap<usize, L>,
}

/// All the clusters. Each has the number of its first part, so numbers order as ranks do.
pub struct Clusters<L> {
    clusters: Vec<Cluster<L>>,
    history: History,
}

impl<L: Link> Clusters<L> {
    /// One cluster for each of the `groups` that `merges` formed. `link` describes the edge at a
    /// place in a vertex's row, and `masses` has the rows that each rank stands for.
    pub fn new(
        graph: &Graph,
        (groups, merges): (&Groups, &[[u32; 2]]),
        (ranks, masses): (&[u32], &[f64]),
        link: impl Fn(usize, usize) -> L + Sync,
        run: &Run,
    ) -> Result<Self> {
        let cluster = |part: usize| {
            run.check()?;
            let mut node = Subtree { rank: u32::MAX, rows: 0.0 };
            let mut links = FxHashMap::<usize, L>::default();
            for vertex in groups.members(part).iter().map(|&vertex| vertex as usize) {
                let rank = ranks[vertex];
                node = node.union(Subtree { rank, rows: masses[rank as usize] });
                for (place, edge) in graph.edges(vertex).iter().enumerate() {
                    let other = groups.labels()[edge.target as usize] as usize;
                    if other > part {
                        *links.entry(other).or_default() += link(vertex, place);
                    }
                }
            }
            Ok((node, links))
        };
        let mut clusters: Vec<_> =
            (0..groups.len()).into_par_iter().map(cluster).collect::<Result<_>>()?;
        // Copying each link, rather than adding it up from both sides, makes the two agree exactly.
        for part in 0..clusters.len() {
            let (earlier, later) = clusters.split_at_mut(part + 1);
            for (other, &link) in earlier[part].1.iter().filter(|&(&other, _)| other > part) {
                later[other - part - 1].1.insert(part, link);
            }
            run.check()?;
        }
        let history = History { merges: merges.to_vec(), ..History::default() };
        Ok(Self { history, ..Self::from_links(clusters) })
    }

    /// One cluster for each part, given by rank with its links, which both sides must have.
    pub fn from_links(parts: Vec<(Subtree, FxHashMap<usize, L>)>) -> Self {
        let cluster = |((node, links), part)| Cluster { node, parts: vec![part], links };
        let clusters = parts.into_iter().zip(0..).map(cluster).collect();
        Self { clusters, history: History::default() }
    }

    /// One more than the highest number that a cluster can have.
    pub fn n_parts(&self) -> usize {
        self.clusters.len()
    }

    /// The numbers of the clusters that exist now, rising.
    pub fn alive(&self) -> impl Iterator<Item = usize> {
        (0..self.n_parts()).filter(|&cluster| !self[cluster].parts.is_empty())
    }

    /// Merges two clusters, and returns the lower number, which the union keeps.
    pub fn merge(&mut self, a: usize, b: usize, verdict: Option<Verdict>) -> usize {
        let (kept, gone) = (a.min(b), a.max(b));
        let sides = [self[kept].node, self[gone].node];
        self.history.record(sides, verdict);

        let mut parts = std::mem::take(&mut self.clusters[gone].parts);
        let union = &mut self.clusters[kept];
        union.node = sides[0].union(sides[1]);
        if parts.len() > union.parts.len() {
            std::mem::swap(&mut parts, &mut union.parts);
        }
        union.parts.append(&mut parts);
        for (other, link) in std::mem::take(&mut self.clusters[gone].links) {
            self.clusters[other].links.remove(&gone);
            if other != kept {
                *self.clusters[other].links.entry(kept).or_default() += link;
                *self.clusters[kept].links.entry(other).or_default() += link;
            }
        }
        kept
    }

    /// By rank, joins each cluster that `is_small` to its strongest neighbour, until it is not.
    pub fn absorb(&mut self, is_small: impl Fn(&Cluster<L>) -> bool, run: &Run) -> Result<()> {
        for mut cluster in 0..self.n_parts() {
            while is_small(&self[cluster])
                && let Some(neighbor) = self.strongest_neighbor(cluster, |_, _| true)
            {
                run.check()?;
                cluster = self.merge(cluster, neighbor, None);
            }
        }
        Ok(())
    }

    /// Of the neighbours that are `allowed`, the one with the strongest link; the first on a tie.
    pub fn strongest_neighbor(
        &self,
        cluster: usize,
        allowed: impl Fn(usize, &L) -> bool,
    ) -> Option<usize> {
        let links = self[cluster].links.iter().filter(|&(&other, link)| allowed(other, link));
        let best =
            links.min_by(|a, b| b.1.strength().total_cmp(&a.1.strength()).then(a.0.cmp(b.0)));
        best.map(|(&other, _)| other)
    }

    /// The merges made, and the clusters left.
    pub fn into_history(self) -> History {
        let left = self.alive().map(|cluster| self[cluster].node).collect();
        History { left, ..self.history }
    }
}

impl<L> std::ops::Index<usize> for Clusters<L> {
    type Output = Cluster<L>;

    fn index(&self, cluster: usize) -> &Cluster<L> {
        &self.clusters[cluster]
    }
}
