//! The parameters, checked as they are made. The Python package leaves their ranges to this file.

use super::adaptive;
use super::published::thresholds::Thresholds;
use super::tuning::Tuning;
use crate::Result;
use crate::distance::Objects;
use crate::error::{ensure, require_count};
use crate::neighbors::Search;

/// The paper's number of neighbours.
const PUBLISHED_NEIGHBORS: usize = 10;

/// The paper's largest part, as a fraction of all the objects.
const PUBLISHED_PART_FRACTION: f64 = 0.025;

/// Parts may always be this large. Smaller ones would have no inner structure to judge by.
const SMALLEST_LIMIT: u32 = 6;

/// The limit on a part's size when `wanted` is asked for.
pub(super) fn largest_part(wanted: f64) -> u32 {
    (wanted as u32).max(SMALLEST_LIMIT)
}

/// What decides which clusters merge.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rule(pub(super) Kind);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Adaptive { min_cluster_size: Option<usize> },
    Product { alpha: f64 },
    Thresholds(Thresholds),
}

impl Default for Rule {
    fn default() -> Self {
        Self(Kind::Adaptive { min_cluster_size: None })
    }
}

impl Rule {
    /// The default rule. Groups of fewer rows than `min_cluster_size` never use up a cluster.
    ///
    /// # Errors
    /// If `min_cluster_size` is 0.
    pub fn adaptive(min_cluster_size: Option<usize>) -> Result<Self> {
        require_count("min_cluster_size", min_cluster_size)?;
        Ok(Self(Kind::Adaptive { min_cluster_size }))
    }

    /// The paper's rule that merges the pair with the largest `RI * RC ** alpha`.
    ///
    /// # Errors
    /// Unless `alpha` is finite and at least 0.
    pub fn product(alpha: f64) -> Result<Self> {
        require_amount("alpha", alpha)?;
        Ok(Self(Kind::Product { alpha }))
    }

    /// The paper's rule that merges pairs whose RI and RC both reach a threshold.
    ///
    /// # Errors
    /// Unless both are finite and at least 0.
    pub fn thresholds(interconnectivity: f64, closeness: f64) -> Result<Self> {
        require_amount("interconnectivity", interconnectivity)?;
        require_amount("closeness", closeness)?;
        Ok(Self(Kind::Thresholds(Thresholds { interconnectivity, closeness })))
    }
}

fn require_amount(name: &str, value: f64) -> Result<()> {
    let is_amount = value.is_finite() && value >= 0.0;
    ensure!(is_amount, "{name} is {value:?}, but must be finite and at least 0");
    Ok(())
}

/// A rule and its settings. Those left unset are the rule's own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Params {
    pub(super) rule: Rule,
    pub(super) max_part_fraction: Option<f64>,
    pub(super) search: Search,
    pub(super) n_neighbors: Option<usize>,
    pub(crate) tuning: Tuning,
}

impl Default for Params {
    fn default() -> Self {
        Self::new(Rule::default())
    }
}

impl Params {
    /// The rule with its default settings.
    pub fn new(rule: Rule) -> Self {
        let tuning = Tuning::DEFAULT;
        Self { rule, max_part_fraction: None, search: Search::Auto, n_neighbors: None, tuning }
    }

    /// Sets how many neighbours each object is joined to. Fewer are used if there are no more.
    ///
    /// # Errors
    /// If it is 0.
    pub fn with_n_neighbors(self, n_neighbors: Option<usize>) -> Result<Self> {
        require_count("n_neighbors", n_neighbors)?;
        Ok(Self { n_neighbors, ..self })
    }

    /// Sets the largest part, as a fraction of the distinct objects.
    ///
    /// # Errors
    /// Unless it is above 0 and at most 1.
    pub fn with_max_part_fraction(self, max_part_fraction: Option<f64>) -> Result<Self> {
        let fraction = max_part_fraction.unwrap_or(1.0);
        let is_share = fraction > 0.0 && fraction <= 1.0;
        ensure!(is_share, "max_part_fraction is {fraction:?}, but must be above 0 and at most 1");
        Ok(Self { max_part_fraction, ..self })
    }

    /// Sets whether the search for neighbours may be approximate.
    pub fn with_search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// How many neighbours to find for each of this many distinct rows of so many columns.
    pub(crate) fn n_neighbors(&self, n_distinct: usize, columns: usize) -> usize {
        self.n_neighbors.unwrap_or(match self.rule.0 {
            Kind::Adaptive { .. } => {
                adaptive::n_neighbors(n_distinct, columns as f64, &self.tuning)
            }
            Kind::Product { .. } | Kind::Thresholds(_) => PUBLISHED_NEIGHBORS,
        })
    }

    /// The same, with what the form of the objects decides filled in.
    pub(super) fn suited_to(mut self, objects: &Objects) -> Self {
        if let Kind::Adaptive { .. } = self.rule.0 {
            self.n_neighbors =
                self.n_neighbors.or(adaptive::sparse_neighbors(objects, &self.tuning));
        }
        self
    }

    /// The most vertices in a part, under the paper's rules.
    pub(super) fn published_part_size(&self, n_vertices: usize) -> usize {
        let fraction = self.max_part_fraction.unwrap_or(PUBLISHED_PART_FRACTION);
        largest_part(fraction * n_vertices as f64) as usize
    }
}
