//! A precomputed matrix of distances, read in place.

use rayon::prelude::*;

use crate::error::ensure;
use crate::points::{DisjointSets, Distinct, Matrix, Values, with_values};
use crate::runtime::Run;
use crate::{Error, Result};

/// A matrix made with dot products in single precision is off by about this much of its largest
/// entry. A diagonal or an asymmetry beyond it is not rounding.
const ROUNDING: f64 = 1e-3;

/// Symmetry is checked in bands of this many rows, so that both halves are read from the cache.
const BAND: usize = 32;

/// Checked distances between all pairs of `len` objects.
#[derive(Debug, Clone)]
pub struct Table<'a> {
    values: Values<'a>,
    len: usize,
    is_condensed: bool,
}

impl<'a> Table<'a> {
    pub fn square(matrix: Matrix<'a>, run: &Run) -> Result<Self> {
        let (len, columns) = (matrix.rows(), matrix.columns());
        ensure!(len == columns, "precomputed distances must be square, not {len} x {columns}");
        require_distances(&matrix, run)?;
        let largest = with_values!(&matrix.values, values => {
            let rows = values.par_chunks(len).map(|row| row.iter().fold(0.0, |a, &b| b.max(a)));
            f64::from(rows.reduce(|| 0.0, |a, b| a.max(b)))
        });
        for row in 0..len {
            let diagonal = matrix.get(row, row);
            ensure!(
                diagonal <= ROUNDING * largest,
                "the diagonal of precomputed distances must be zero, but row {row} has \
                 {diagonal}; if these are similarities, convert them to distances"
            );
        }
        require_symmetry(&matrix, ROUNDING * largest, run)?;
        Ok(Self { values: matrix.values, len, is_condensed: false })
    }

    pub fn condensed(values: Values<'a>, run: &Run) -> Result<Self> {
        let pairs = values.len();
        let len = (2 * pairs).isqrt() + 1;
        ensure!(
            row_start(len, len - 1) == pairs,
            "condensed distances must number n(n - 1) / 2 for some n, and {pairs} does not"
        );
        if let Some(index) = values.find(is_no_distance, run)? {
            let row = (0..len).take_while(|&row| row_start(len, row) <= index).count() - 1;
            let column = row + 1 + index - row_start(len, row);
            return Err(no_distance(row, column, values.get(index)));
        }
        Ok(Self { values, len, is_condensed: true })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(&self, a: usize, b: usize) -> f64 {
        match (a == b, self.is_condensed) {
            (true, _) => 0.0,
            (_, true) => self.values.get(row_start(self.len, a.min(b)) + a.abs_diff(b) - 1),
            // Adding zero turns -0.0 into 0.0.
            (_, false) => self.values.get(a * self.len + b) + 0.0,
        }
    }

    /// Objects at distance 0 are copies.
    pub fn distinct(&self, run: &Run) -> Result<Distinct> {
        let has_zero =
            |a: usize| (a + 1..self.len).fold(false, |any, b| any | (self.get(a, b) == 0.0));
        let suspects =
            (0..self.len).into_par_iter().filter(|&a| run.check().is_ok() && has_zero(a));
        let mut copies = DisjointSets::new(self.len);
        for a in suspects.collect::<Vec<_>>() {
            run.check()?;
            for b in (a + 1..self.len).filter(|&b| self.get(a, b) == 0.0) {
                copies.join(a as u32, b as u32);
            }
        }
        run.check().map(|()| Distinct::from_sets(copies))
    }
}

/// Where the distances from `row` to the later rows start, in the condensed form for `len` rows.
#[inline(always)]
pub fn row_start(len: usize, row: usize) -> usize {
    row * (2 * len - row - 1) / 2
}

pub fn is_no_distance(value: f64) -> bool {
    !(0.0..=f64::MAX).contains(&value)
}

pub fn no_distance(row: usize, column: usize, value: f64) -> Error {
    Error::Invalid(format!(
        "row {row}, column {column} is {value:?}: distances must be finite and not negative"
    ))
}

/// Fails at the first cell that is negative, NaN or infinite.
pub fn require_distances(matrix: &Matrix, run: &Run) -> Result<()> {
    let Some(index) = matrix.values.find(is_no_distance, run)? else { return Ok(()) };
    Err(no_distance(index / matrix.columns(), index % matrix.columns(), matrix.values.get(index)))
}

fn require_symmetry(matrix: &Matrix, tolerance: f64, run: &Run) -> Result<()> {
    let len = matrix.rows();
    let uneven = (0..len.div_ceil(BAND)).into_par_iter().find_map_first(|band| {
        run.check().ok()?;
        let first = band * BAND;
        let mut cells =
            (first..len).flat_map(|b| (first..b.min(first + BAND)).map(move |a| (a, b)));
        cells.find(|&(a, b)| (matrix.get(a, b) - matrix.get(b, a)).abs() > tolerance)
    });
    let Some((a, b)) = uneven else { return run.check() };
    Err(Error::Invalid(format!(
        "precomputed distances must be symmetric, but row {a}, column {b} is {} and row {b}, \
         column {a} is {}",
        matrix.get(a, b),
        matrix.get(b, a)
    )))
}
