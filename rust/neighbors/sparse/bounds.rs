//! What the columns that two rows share say of their key.
//!
//! A row's *size* is its key to a row of zeros, and the *overlap* of two rows is what their shared
//! columns take off the sum of their sizes. That difference can cancel, so it only screens.

use super::postings::Column;
use crate::distance::SparseNorm;
use crate::points::SparseRow;

pub fn size(norm: SparseNorm, row: SparseRow) -> f64 {
    let term = |value: f64| if norm == SparseNorm::Squares { value * value } else { value.abs() };
    row.entries().map(|(_, value)| term(value)).fold(0.0, |size, term| size + term)
}

/// Adds to the overlaps what one column gives, in which the query has the value `own`.
#[inline(always)]
pub fn add_overlaps(norm: SparseNorm, own: f64, column: Column, overlaps: &mut [f64]) {
    match norm {
        SparseNorm::Squares => add(column, overlaps, |value| 2.0 * own * value),
        SparseNorm::Absolute => {
            add(column, overlaps, |value| own.abs() + value.abs() - (own - value).abs())
        }
        SparseNorm::Jaccard => add(column, overlaps, |value| value),
    }
}

#[inline(always)]
fn add((vertices, values): Column, overlaps: &mut [f64], term: impl Fn(f64) -> f64) {
    if values.len() == overlaps.len() {
        overlaps.iter_mut().zip(values).for_each(|(overlap, &value)| *overlap += term(value));
    } else {
        for (posting, &value) in vertices.iter().zip(values) {
            overlaps[posting.vertex as usize] += term(value);
        }
    }
}

/// Bounds on the keys from one query.
#[derive(Clone, Copy)]
pub struct Bounds {
    norm: SparseNorm,
    own_size: f64,
    /// Rounding moves a key, or its estimate, by less than this share of the two sizes.
    slack: f64,
}

impl Bounds {
    /// No vertex has more than `longest` entries.
    pub fn new(norm: SparseNorm, query: SparseRow, longest: usize) -> Self {
        // The two sizes, the overlap and the key are each a sum of at most so many rounded terms,
        // whose magnitudes add up to at most twice the sizes.
        let terms = query.entries().len() + longest + 16;
        Self { norm, own_size: size(norm, query), slack: 4.0 * terms as f64 * f64::EPSILON }
    }

    /// Whether a floor is the key itself, as it is where only whole numbers are added.
    #[inline(always)]
    pub fn are_exact(&self) -> bool {
        self.norm == SparseNorm::Jaccard
    }

    /// No more than the key to a vertex. It never falls as `size` rises, and keeps a NaN `overlap`.
    #[inline(always)]
    pub fn floor(&self, size: f64, overlap: f64) -> f64 {
        let sizes = self.own_size + size;
        if self.are_exact() {
            (sizes - 2.0 * overlap) / (sizes - overlap).max(1.0)
        } else {
            sizes * (1.0 - self.slack) - overlap
        }
    }

    /// No less than the key of any vertex whose floor is at most `floor`.
    pub fn ceiling(&self, floor: f64) -> f64 {
        if self.are_exact() {
            return floor;
        }
        // By the triangle inequality, its size is at most twice the query's and the key together.
        // The last term covers products that underflow.
        let margin = 8.0 * self.slack;
        (floor.max(0.0) + margin * self.own_size) * (1.0 + margin) + f64::MIN_POSITIVE
    }
}
