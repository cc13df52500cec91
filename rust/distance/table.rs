//! A precomputed matrix of distances, read in place.

use rayon::prelude::*;

use super::remoteness::Remoteness;
use super::rounding::{Rounding, as_distance, is_plain_distance};
use crate::error::ensure;
use crate::points::{DisjointSets, Distinct, Matrix, Values, with_values};
use crate::runtime::Run;
use crate::runtime::simd::vectorized;
use crate::{Error, Result};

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
        let rounding = Rounding::of(&matrix.values);
        for row in 0..len {
            let diagonal = matrix.get(row, row);
            ensure!(
                rounding.explains(diagonal, 0.0),
                "the diagonal of precomputed distances must be zero, but row {row} has \
                 {diagonal}; if these are similarities, convert them to distances"
            );
        }
        require_symmetry(&matrix, &rounding, run)?;
        Ok(Self { values: matrix.values, len, is_condensed: false })
    }

    pub fn condensed(values: Values<'a>, run: &Run) -> Result<Self> {
        let pairs = values.len();
        let len = (2 * pairs).isqrt() + 1;
        ensure!(
            row_start(len, len - 1) == pairs,
            "condensed distances must number n(n - 1) / 2 for some n, and {pairs} does not"
        );
        let place = |index| {
            let row = (0..len).take_while(|&row| row_start(len, row) <= index).count() - 1;
            [row, row + 1 + index - row_start(len, row)]
        };
        require_all(&values, place, run)?;
        Ok(Self { values, len, is_condensed: true })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(&self, a: usize, b: usize) -> f64 {
        as_distance(match (a == b, self.is_condensed) {
            (true, _) => 0.0,
            (_, true) => self.values.get(row_start(self.len, a.min(b)) + a.abs_diff(b) - 1),
            (_, false) => self.values.get(a * self.len + b),
        })
    }

    /// Objects at distance 0 are copies.
    pub fn distinct(&self, run: &Run) -> Result<Distinct> {
        let remoteness = self.remoteness(run)?;
        let mut copies = DisjointSets::new(self.len);
        for a in (0..self.len).filter(|&a| remoteness[a].count < self.len as u64 - 1) {
            run.check()?;
            for b in (a + 1..self.len).filter(|&b| self.get(a, b) == 0.0) {
                copies.join(a as u32, b as u32);
            }
        }
        Ok(Distinct::from_sets(copies, |row| remoteness[row as usize]))
    }

    /// That of each row, from one pass over the upper triangle.
    fn remoteness(&self, run: &Run) -> Result<Vec<Remoteness>> {
        let zeros = || vec![Remoteness::default(); self.len];
        let add_row = |mut sums: Vec<Remoteness>, a: usize| {
            let first =
                if self.is_condensed { row_start(self.len, a) } else { a * self.len + a + 1 };
            let mut own = Remoteness::default();
            with_values!(&self.values, values => vectorized!(_ => {
                for (other, &value) in sums[a + 1..].iter_mut().zip(&values[first..]) {
                    let one = Remoteness::of(as_distance(value.into()));
                    other.add(one);
                    own.add(one);
                }
            }));
            sums[a].add(own);
            run.check().map(|()| sums)
        };
        let partial = (0..self.len).into_par_iter().with_min_len(BAND).try_fold(zeros, add_row);
        partial.try_reduce(zeros, |mut sums, others| {
            sums.iter_mut().zip(others).for_each(|(sum, other)| sum.add(other));
            Ok(sums)
        })
    }
}

/// Where the distances from `row` to the later rows start, in the condensed form for `len` rows.
#[inline(always)]
pub fn row_start(len: usize, row: usize) -> usize {
    row * (2 * len - row - 1) / 2
}

/// Fails at the first cell that is NaN, infinite, or negative by more than rounding.
pub fn require_distances(matrix: &Matrix, run: &Run) -> Result<()> {
    require_all(&matrix.values, |index| [index / matrix.columns(), index % matrix.columns()], run)
}

/// `place` gives the row and column of an index.
fn require_all(values: &Values, place: impl Fn(usize) -> [usize; 2], run: &Run) -> Result<()> {
    // This test is vectorised, and the full one is not.
    if values.find(|value| !is_plain_distance(value), run)?.is_none() {
        return Ok(());
    }
    let rounding = Rounding::of(values);
    let Some(index) = values.find(|value| !rounding.is_distance(value), run)? else {
        return Ok(());
    };
    rounding.require_distance(values.get(index), || place(index))
}

fn require_symmetry(matrix: &Matrix, rounding: &Rounding, run: &Run) -> Result<()> {
    let len = matrix.rows();
    let uneven = (0..len.div_ceil(BAND)).into_par_iter().find_map_first(|band| {
        run.check().ok()?;
        let first = band * BAND;
        let mut cells =
            (first..len).flat_map(|b| (first..b.min(first + BAND)).map(move |a| (a, b)));
        cells.find(|&(a, b)| !rounding.explains(matrix.get(a, b), matrix.get(b, a)))
    });
    let Some((a, b)) = uneven else { return run.check() };
    Err(Error::Invalid(format!(
        "precomputed distances must be symmetric, but row {a}, column {b} is {} and row {b}, \
         column {a} is {}",
        matrix.get(a, b),
        matrix.get(b, a)
    )))
}
