//! CHAMELEON (G. Karypis, E.-H. Han and V. Kumar, *Chameleon: hierarchical clustering using
//! dynamic modeling*, Computer 32(8), 1999).
//!
//! Join each object to its nearest neighbours, cut that graph into many small parts, and merge
//! the parts again, judging each join against the inner structure of its two clusters.

mod adaptive;
mod clusters;
mod components;
mod density;
mod greedy;
mod history;
mod levels;
mod outliers;
mod params;
mod published;
mod sample;
mod tuning;

use std::borrow::Cow;

pub use self::history::Verdict;
pub(crate) use self::outliers::NOISE_SCORE;
pub use self::params::{Params, Rule};

use self::outliers::Ranges;
use self::params::Kind;
use self::published::{product, thresholds};
use self::sample::Sample;
use crate::Result;
use crate::distance::Objects;
use crate::hierarchy::MergeTree;
use crate::neighbors::{self, NeighborLists};
use crate::points::Coordinates;
use crate::runtime::Run;

/// What CHAMELEON finds.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// Every level of the clustering.
    pub tree: MergeTree,
    /// The level that the rule itself would choose.
    pub n_clusters: usize,
    /// That level, then up to two others, with their scores.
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

impl Fit {
    /// Each row's cluster at the level `n_clusters`, from 0 for the largest. Noise is not marked.
    ///
    /// # Errors
    /// If `n_clusters` was changed to one that [`MergeTree::cut`] refuses.
    pub fn labels(&self) -> Result<Vec<u32>> {
        Ok(self.tree.cut(self.n_clusters)?.labels)
    }

    /// The clusters of new rows at that level. `objects` are those that were fitted.
    ///
    /// # Errors
    /// As for [`Cut::predict`](crate::hierarchy::Cut::predict).
    pub fn predict<'q>(
        &self,
        objects: &Objects,
        rows: impl Into<Coordinates<'q>>,
        run: &Run,
    ) -> Result<Vec<u32>> {
        self.tree.cut(self.n_clusters)?.predict(objects, rows, run)
    }
}

/// Builds the whole merge tree of the objects, and chooses a level of it.
///
/// ```
/// use graftwood::chameleon::{self, Params, Rule};
/// use graftwood::distance::{Metric, Objects};
/// use graftwood::{points::Matrix, runtime::Run};
///
/// let line: Vec<f64> = (0..40).chain(100..120).map(f64::from).collect();
/// let run = Run::default();
/// let objects = Objects::points(Matrix::new(line.as_slice(), 1)?, Metric::Euclidean, &run)?;
/// let fit = chameleon::cluster(&objects, &Params::new(Rule::product(2.0)?), &run)?;
/// assert_eq!(fit.tree.cut(2)?.sizes, [40, 20]);
/// # Ok::<(), graftwood::Error>(())
/// ```
///
/// # Errors
/// If the objects are a neighbour graph whose lists hold little but copies of repeated rows.
pub fn cluster(objects: &Objects, params: &Params, run: &Run) -> Result<Fit> {
    let params = &params.suited_to(objects);
    let lists = search(objects, params, run)?;
    cluster_lists(objects, Cow::Owned(lists), params, run)
}

/// The neighbours that [`cluster`] starts from.
pub(crate) fn search(objects: &Objects, params: &Params, run: &Run) -> Result<NeighborLists> {
    let k = params.n_neighbors(objects.distinct().len(), objects.space.width());
    neighbors::all(objects, k, params.search, run)
}

/// [`cluster`], once the search is done.
pub(crate) fn cluster_lists(
    objects: &Objects,
    lists: Cow<NeighborLists>,
    params: &Params,
    run: &Run,
) -> Result<Fit> {
    let (distinct, tuning, exact) = (objects.distinct(), &params.tuning, lists.is_exact());
    let mut sample = Sample::new(objects, Cow::Borrowed(distinct), lists, params);
    let spacing = sample.spacing();
    let (lists, masses) = (&sample.lists, || objects.masses(distinct));
    let mut history = match params.rule.0 {
        Kind::Adaptive { min_cluster_size } => {
            adaptive::merge(&mut sample, min_cluster_size, params, run)?
        }
        Kind::Product { alpha } => {
            published::merge(lists, &masses(), params, run, |all| product::merge(all, alpha))?
        }
        Kind::Thresholds(least) => {
            published::merge(lists, &masses(), params, run, |all| thresholds::merge(all, least))?
        }
    };
    components::join(&mut history, objects, run)?;

    let dimension = sample.density.dimension;
    let n_clusters =
        history.stopped_at.unwrap_or_else(|| levels::elect(&history, dimension, tuning));
    let suggested_cuts = levels::suggest(&history, n_clusters, dimension, tuning);

    run.phase("outliers", 1);
    let build_tree = || {
        let tree = MergeTree::from_merges(distinct, history.merges);
        tree.cut(n_clusters).map(|cut| (tree, cut))
    };
    // Building the tree is serial, so the other threads do what needs no tree meanwhile.
    let (built, ranges) = rayon::join(build_tree, || Ranges::new(&sample, tuning));
    let (tree, cut) = built?;
    run.check()?;
    let is_piled = history.stopped_at.is_some() && matches!(params.rule.0, Kind::Adaptive { .. });
    let outlier_scores = if is_piled {
        outliers::beside_piles(&sample, tuning)
    } else {
        ranges.scores(&sample, &cut, tuning)
    };
    let tree = if objects.has_coordinates() { tree } else { tree.in_row_order() };
    Ok(Fit {
        tree: tree.weighted(objects.weights()),
        n_clusters,
        suggested_cuts,
        verdicts: history.judged.iter().map(|merge| merge.verdict).collect(),
        is_outlier: outlier_scores.iter().map(|&score| score > outliers::NOISE_SCORE).collect(),
        outlier_scores,
        spacing,
        exact: exact && sample.lists.is_exact(),
    })
}

/// The fewest rows in one parallel task. So few keep a second thread awake through a small fit.
const TASK_ROWS: usize = 1 << 8;
