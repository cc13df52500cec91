//! The published rule that merges, in passes, neighbours whose RI and RC are both high enough.

use super::product::{self, DEFAULT_ALPHA};
use super::relative::{EdgeCut, Relative};
use crate::Result;
use crate::chameleon::history::History;

/// The least RI and RC at which two clusters may merge.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    pub interconnectivity: f64,
    pub closeness: f64,
}

/// Makes passes until one merges nothing. The product rule completes the tree from there.
pub fn merge(mut relative: Relative, least: Thresholds) -> Result<History> {
    loop {
        let unions = pass(&mut relative, least)?;
        if unions.is_empty() {
            break;
        }
        relative.bisect_afresh(&unions)?;
        relative.run.advance(unions.len());
    }
    let stopped_at = Some(relative.clusters.alive().count());
    Ok(History { stopped_at, ..product::merge(relative, DEFAULT_ALPHA)? })
}

/// By rank, each cluster takes the most strongly tied neighbour that qualifies. No cluster merges
/// twice in a pass, so the unions, which are returned, need no bisection until it ends.
fn pass(relative: &mut Relative, least: Thresholds) -> Result<Vec<usize>> {
    let mut has_merged = vec![false; relative.clusters.n_parts()];
    let mut unions = Vec::new();
    for cluster in 0..has_merged.len() {
        if has_merged[cluster] {
            continue;
        }
        relative.run.check()?;
        let judge = |other, link: &EdgeCut| relative.verdict([cluster, other], link, DEFAULT_ALPHA);
        let qualifies = |other: usize, link: &EdgeCut| {
            !has_merged[other] && {
                let verdict = judge(other, link);
                verdict.interconnectivity >= least.interconnectivity
                    && verdict.closeness >= least.closeness
            }
        };
        if let Some(other) = relative.clusters.strongest_neighbor(cluster, qualifies) {
            let verdict = judge(other, &relative.clusters[cluster].links[&other]);
            unions.push(relative.clusters.merge(cluster, other, Some(verdict)));
            (has_merged[cluster], has_merged[other]) = (true, true);
        }
    }
    Ok(unions)
}
