//! Distances between sparse rows, to the same bits as between their dense copies.

use super::Metric;
use super::kernel::LANES;
use crate::points::{Cells, SparseMatrix, SparseRow};
use crate::runtime::Run;
use crate::{Error, Result};

/// How the entries of two prepared rows add up to a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SparseNorm {
    Squares,
    Absolute,
    /// The share of the columns used that only one row uses. All entries are 1.
    Jaccard,
}

impl SparseNorm {
    /// `None` if the metric needs dense rows.
    pub fn of(metric: Metric) -> Option<Self> {
        match metric {
            Metric::Euclidean | Metric::Cosine => Some(Self::Squares),
            Metric::Manhattan => Some(Self::Absolute),
            Metric::Jaccard => Some(Self::Jaccard),
            Metric::Chebyshev | Metric::Haversine | Metric::Hamming => None,
        }
    }

    /// The keys from one row to `N` others. Each step of a walk waits for the last, so walking
    /// along several rows at once is faster.
    #[inline(always)]
    pub fn keys<const N: usize>(self, source: SparseRow, others: [SparseRow; N]) -> [f64; N] {
        match self {
            Self::Squares => sums(source, others, |difference| difference * difference),
            Self::Absolute => sums(source, others, f64::abs),
            Self::Jaccard => others.map(|other| {
                let (mut walk, mut differing, mut union) = (source.differences(other), 0.0, 0.0);
                while let (_, difference, true) = walk.step() {
                    (differing, union) = (differing + difference.abs(), union + 1.0);
                }
                differing / f64::max(union, 1.0)
            }),
        }
    }
}

/// Zeros add nothing to a partial sum, so skipping them keeps the dense order of summation.
#[inline(always)]
fn sums<const N: usize>(
    source: SparseRow,
    others: [SparseRow; N],
    term: impl Fn(f64) -> f64,
) -> [f64; N] {
    let mut walks = [source.differences(source); N];
    walks.iter_mut().zip(others).for_each(|(walk, other)| *walk = source.differences(other));
    let (mut partial_sums, mut goes_on) = ([[0.0; LANES]; N], true);
    while std::mem::take(&mut goes_on) {
        for other in 0..N {
            let (column, difference, is_real) = walks[other].step();
            partial_sums[other][column as usize % LANES] += term(difference);
            goes_on |= is_real;
        }
    }
    let mut totals = [0.0; N];
    for (total, sums) in totals.iter_mut().zip(partial_sums) {
        *total = sums.iter().fold(0.0, |total, partial| total + partial);
    }
    totals
}

/// Checked sparse rows, laid out for a metric.
#[derive(Debug, Clone)]
pub struct SparseRows {
    pub matrix: SparseMatrix,
    pub metric: Metric,
    pub norm: SparseNorm,
}

impl SparseRows {
    pub fn new(matrix: SparseMatrix, metric: Metric, run: &Run) -> Result<Self> {
        let Some(norm) = SparseNorm::of(metric) else {
            return Err(Error::Invalid(
                "sparse rows take the metric cosine, euclidean, manhattan or jaccard; any other \
                 needs dense rows"
                    .into(),
            ));
        };
        let matrix = match metric {
            Metric::Cosine => matrix.into_unit_length(run)?,
            Metric::Jaccard => matrix.into_indicators(run)?,
            _ => matrix.require_range(run).map(|()| matrix)?,
        };
        Ok(Self { matrix, metric, norm })
    }

    /// The share of the cells that are not zero.
    pub fn fill(&self) -> f64 {
        self.matrix.non_zeros() as f64 / (self.matrix.rows() as f64 * self.matrix.columns() as f64)
    }

    /// The key from `source`, a row prepared like these, to one of them.
    #[inline]
    pub fn key(&self, source: SparseRow, row: usize) -> f64 {
        self.norm.keys(source, [self.matrix.row(row)])[0]
    }
}
