//! The record of the merges made so far.

/// How a rule judged a pair of clusters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Verdict {
    /// The score's natural logarithm, which no exponent can push out of range.
    pub log_score: f64,
    /// The relative interconnectivity, RI.
    pub interconnectivity: f64,
    /// The relative closeness, RC.
    pub closeness: f64,
}

impl Verdict {
    /// For two clusters with no edge between them.
    pub(crate) const UNCONNECTED: Self =
        Self { log_score: f64::NEG_INFINITY, interconnectivity: 0.0, closeness: 0.0 };

    /// The score itself, which is finite. Higher scores merge sooner.
    pub fn score(&self) -> f64 {
        libm::exp(self.log_score).min(f64::MAX)
    }
}

/// A cluster as the tree knows it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Subtree {
    /// Its lowest rank.
    pub rank: u32,
    /// Its number of rows, copies included, or their weight.
    pub rows: f64,
}

impl Subtree {
    pub fn union(self, other: Self) -> Self {
        Self { rank: self.rank.min(other.rank), rows: self.rows + other.rows }
    }
}

/// A merge that a rule chose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Judged {
    pub verdict: Verdict,
    /// Above 0 if the sides look like distinct clusters, where the rule measures that apart.
    pub separation: Option<f64>,
}

/// The merges from single objects up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct History {
    /// All of them in order, as the lowest ranks of their sides.
    pub merges: Vec<[u32; 2]>,
    /// The last few of them, with their verdicts.
    pub judged: Vec<Judged>,
    /// The clusters that are left, by rank.
    pub left: Vec<Subtree>,
    /// The level at which the rule stopped of its own accord, if it is one that does.
    pub stopped_at: Option<usize>,
    /// The level at which each clump of near-copies is a cluster, if they were collapsed.
    pub clump_level: Option<usize>,
    /// The rule chooses no coarser level than this.
    pub fewest_clusters: usize,
}

impl History {
    /// Adds a merge. Those without a verdict must all come first.
    pub fn record(&mut self, sides: [Subtree; 2], verdict: Option<Verdict>) {
        self.record_judged(sides, verdict.map(|verdict| Judged { verdict, separation: None }));
    }

    /// Like [`Self::record`], for a rule that has more to say.
    pub fn record_judged(&mut self, sides: [Subtree; 2], judged: Option<Judged>) {
        debug_assert!(judged.is_some() || self.judged.is_empty());
        self.merges.push(sides.map(|side| side.rank));
        self.judged.extend(judged);
    }
}
