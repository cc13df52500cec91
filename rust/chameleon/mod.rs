//! CHAMELEON (G. Karypis, E.-H. Han and V. Kumar, *Chameleon: hierarchical clustering using
//! dynamic modeling*, Computer 32(8), 1999).
//!
//! Join each object to its nearest neighbours, cut that graph into many small parts, and merge
//! the parts again, judging each join against the inner structure of its two clusters.
//!
//! ```
//! use graftwood::chameleon::{self, Params, Rule};
//! use graftwood::distance::{Metric, Objects};
//! use graftwood::{points::Matrix, runtime::Run};
//!
//! let line: Vec<f64> = (0..40).chain(100..120).map(f64::from).collect();
//! let run = Run::default();
//! let objects = Objects::points(Matrix::new(line.as_slice(), 1)?, Metric::Euclidean, &run)?;
//! let fit = chameleon::cluster(&objects, &Params::new(Rule::product(2.0)?), &run)?;
//! assert_eq!(fit.tree.cut(2)?.sizes, [40, 20]);
//! # Ok::<(), graftwood::Error>(())
//! ```

mod adaptive;
mod clusters;
mod components;
mod density;
mod greedy;
mod history;
mod levels;
mod outliers;
mod params;
mod partition;
mod parts;
mod published;

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

pub use self::history::Verdict;
pub use self::params::{Params, Rule};

use self::density::Density;
use self::outliers::Reaches;
use self::params::Kind;
use self::published::{product, thresholds};
use crate::Result;
use crate::distance::Objects;
use crate::hierarchy::MergeTree;
use crate::neighbors::{self, NeighborLists};
use crate::points::Distinct;
use crate::runtime::tasks::gather;
use crate::runtime::{Run, memory};

/// What CHAMELEON finds.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// Every level of the clustering.
    pub tree: MergeTree,
    /// The level that the rule itself would choose.
    pub n_clusters: usize,
    /// The best few levels with their scores, best first.
    pub suggested_cuts: Vec<(usize, f64)>,
    /// How the rule judged the last merges of the tree, in merge order.
    pub verdicts: Vec<Verdict>,
    /// How far out each row lies: about 1 inside a cluster, and above 1.4 for noise.
    pub outlier_scores: Vec<f64>,
    /// Whether each row is noise. This knows nothing of levels, so it may cover a whole cluster.
    pub is_outlier: Vec<bool>,
    /// Each row's mean distance to its neighbours; infinite if it has none.
    pub spacing: Vec<f64>,
    /// Whether no neighbour can have been missed.
    pub exact: bool,
}

/// Builds the whole merge tree of the objects.
pub fn cluster(objects: &Objects, params: &Params, run: &Run) -> Result<Fit> {
    let distinct = objects.distinct();
    let k = params.n_neighbors(distinct.len());
    let lists = neighbors::all(objects, k, params.search, run)?;
    let density = Density::new(&lists, distinct);
    let mut history = match params.rule.0 {
        Kind::Adaptive { min_cluster_size } => adaptive::merge(
            objects,
            &lists,
            &density,
            min_cluster_size,
            params.max_part_fraction,
            run,
        )?,
        Kind::Product { alpha } => {
            published::merge(&lists, distinct, params, run, |all| product::merge(all, alpha))?
        }
        Kind::Thresholds(least) => {
            published::merge(&lists, distinct, params, run, |all| thresholds::merge(all, least))?
        }
    };
    components::join(&mut history, objects, run)?;

    let suggested_cuts = levels::suggest(&history, density.dimension);
    let n_clusters = suggested_cuts[0].0;

    run.phase("outliers", 1);
    let build_tree = || {
        let tree = MergeTree::from_merges(distinct, history.merges);
        tree.cut(n_clusters).map(|cut| (tree, cut))
    };
    // Building the tree is serial, so the other threads do what needs no tree meanwhile.
    let measure_rows = || {
        let vertex_of_row = vertex_of_row(&lists, distinct);
        (Reaches::new(&lists, &density, &vertex_of_row), gather(&density.spacing, &vertex_of_row))
    };
    let (built, (reaches, spacing)) = rayon::join(build_tree, measure_rows);
    let (tree, cut) = built?;
    run.check()?;
    let outlier_scores = reaches.scores(&lists, distinct, &cut);
    Ok(Fit {
        tree: if objects.has_coordinates() { tree } else { tree.in_row_order() },
        n_clusters,
        suggested_cuts,
        verdicts: history.judged.iter().map(|merge| merge.verdict).collect(),
        is_outlier: outlier_scores.iter().map(|&score| score > outliers::NOISE_SCORE).collect(),
        outlier_scores,
        spacing,
        exact: lists.is_exact(),
    })
}

fn vertex_of_row(lists: &NeighborLists, distinct: &Distinct) -> Vec<u32> {
    let mut vertices = vec![0; distinct.n_rows()];
    let shared = memory::shared_u32(&mut vertices);
    lists.ranks().par_iter().enumerate().with_min_len(TASK_ROWS).for_each(|(vertex, &rank)| {
        for &row in distinct.rows(rank as usize) {
            shared[row as usize].store(vertex as u32, Relaxed);
        }
    });
    vertices
}

/// The fewest rows in one parallel task. So few keep a second thread awake through a small fit.
const TASK_ROWS: usize = 1 << 8;
