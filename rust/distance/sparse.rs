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
    /// The keys from one row to `N` others. Each step of a walk waits for the last, so walking
    /// along several rows at once is faster.
    #[inline(always)]
    pub fn keys<const N: usize>(self, source: SparseRow, others: [SparseRow; N]) -> [f64; N] {
        match self {
            Self::Squares => sums(source, others, |difference| difference * difference),
            Self::Absolute => sums(source, others, f64::abs),
            Self::Jaccard => others.map(|other| {
                let count = |(differing, union): (f64, f64), (_, difference): (u32, f64)| {
                    (differing + difference.abs(), union + 1.0)
                };
                let (differing, union) = source.differences(other).fold((0.0, 0.0), count);
                differing / union.max(1.0)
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
    let mut walks = others.map(|other| source.differences(other));
    let (mut partial_sums, mut goes_on) = ([[0.0; LANES]; N], true);
    while std::mem::take(&mut goes_on) {
        for (walk, sums) in walks.iter_mut().zip(&mut partial_sums) {
            let (column, difference, is_real) = walk.step();
            sums[column as usize % LANES] += term(difference);
            goes_on |= is_real;
        }
    }
    partial_sums.map(|sums| sums.iter().fold(0.0, |total, partial| total + partial))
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
        let in_range = |matrix: SparseMatrix| matrix.require_range(run).map(|()| matrix);
        let (matrix, norm) = match metric {
            Metric::Cosine => (matrix.into_unit_length(run)?, SparseNorm::Squares),
            Metric::Euclidean => (in_range(matrix)?, SparseNorm::Squares),
            Metric::Manhattan => (in_range(matrix)?, SparseNorm::Absolute),
            Metric::Jaccard => (matrix.into_indicators(run)?, SparseNorm::Jaccard),
            Metric::Chebyshev | Metric::Haversine | Metric::Hamming => {
                return Err(Error::Invalid(
                    "sparse rows take the metric cosine, euclidean, manhattan or jaccard; any \
                     other needs dense rows"
                        .into(),
                ));
            }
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
