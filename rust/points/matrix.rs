//! A table of numbers, borrowed from the caller in the caller's precision.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::range::{Cells, PlacedValue};
use super::{Distinct, Rows};
use crate::Result;
use crate::error::ensure;
use crate::runtime::Run;

/// The most rows that any call takes. Indices are 32-bit, and a merge tree has two nodes per row.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// How many values one task checks.
const CHECK_CHUNK: usize = 1 << 16;

/// Numbers in single or double precision. Made with `into()` from a slice or a vector.
#[derive(Debug, Clone)]
pub enum Values<'a> {
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
}

/// Evaluates one expression for whichever slice a [`Values`] holds.
macro_rules! with_values {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::points::Values::F32($slice) => $body,
            #[allow(clippy::useless_conversion)]
            $crate::points::Values::F64($slice) => $body,
        }
    };
}
pub(crate) use with_values;

macro_rules! values_from {
    ($variant:ident, $source:ty) => {
        impl<'a> From<$source> for Values<'a> {
            fn from(values: $source) -> Self {
                Self::$variant(values.into())
            }
        }
    };
}
values_from!(F32, &'a [f32]);
values_from!(F32, Vec<f32>);
values_from!(F64, &'a [f64]);
values_from!(F64, Vec<f64>);

impl Values<'_> {
    pub(crate) fn len(&self) -> usize {
        with_values!(self, values => values.len())
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> f64 {
        with_values!(self, values => f64::from(values[index]))
    }

    /// A range in double precision: borrowed if it is stored so, else widened into `scratch`.
    #[inline(always)]
    pub(crate) fn widen<'s>(&'s self, range: Range<usize>, scratch: &'s mut [f64]) -> &'s [f64] {
        match self {
            Self::F64(values) => &values[range],
            Self::F32(values) => {
                let scratch = &mut scratch[..range.len()];
                for (wide, &narrow) in scratch.iter_mut().zip(&values[range]) {
                    *wide = narrow.into();
                }
                scratch
            }
        }
    }

    /// The index of the first value that `matches`.
    pub(crate) fn find(
        &self,
        matches: impl Fn(f64) -> bool + Sync,
        run: &Run,
    ) -> Result<Option<usize>> {
        let found = with_values!(self, values => {
            values.par_chunks(CHECK_CHUNK).enumerate().find_map_first(|(index, chunk)| {
                // Without an early exit the common case, no match, is vectorised.
                let any = run.check().is_ok()
                    && chunk.iter().fold(false, |any, &value| any | matches(value.into()));
                let offset = any.then(|| chunk.iter().position(|&value| matches(value.into())))??;
                Some(index * CHECK_CHUNK + offset)
            })
        });
        run.check().map(|()| found)
    }
}

/// Rows of equal length, one after another.
#[derive(Debug, Clone)]
pub struct Matrix<'a> {
    pub(crate) values: Values<'a>,
    pub(crate) columns: usize,
}

impl<'a> Matrix<'a> {
    /// Reads a slice or a vector of `f32` or `f64` as rows of `columns` numbers each.
    ///
    /// # Errors
    /// If there are no columns, the last row is incomplete, or there are 2^31 rows or more.
    pub fn new(values: impl Into<Values<'a>>, columns: usize) -> Result<Self> {
        let values = values.into();
        let len = values.len();
        ensure!(columns > 0, "the data has 0 columns; at least 1 is needed");
        ensure!(len % columns == 0, "{len} values do not make whole rows of {columns} columns");
        let rows = len / columns;
        ensure!(rows <= MAX_ROWS, "the data has {rows} rows; the limit is {MAX_ROWS}");
        Ok(Self { values, columns })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The value in one cell.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.values.get(row * self.columns + column)
    }

    /// One row in double precision. `scratch` must be long enough.
    #[inline(always)]
    pub(crate) fn row<'s>(&'s self, row: usize, scratch: &'s mut [f64]) -> &'s [f64] {
        self.values.widen(row * self.columns..(row + 1) * self.columns, scratch)
    }
}

/// Borrows an array in standard layout, and copies any other.
///
/// ```
/// let array = ndarray::array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
/// assert_eq!(graftwood::Matrix::try_from(array.view())?.get(0, 1), 2.0);
/// assert_eq!(graftwood::Matrix::try_from(array.t())?.get(0, 1), 4.0);
/// # Ok::<(), graftwood::Error>(())
/// ```
#[cfg(feature = "ndarray")]
impl<'a, T: Copy> TryFrom<ndarray::ArrayView2<'a, T>> for Matrix<'a>
where
    Values<'a>: From<&'a [T]> + From<Vec<T>>,
{
    type Error = crate::Error;

    fn try_from(array: ndarray::ArrayView2<'a, T>) -> Result<Self> {
        match array.to_slice() {
            Some(values) => Self::new(values, array.ncols()),
            None => Self::new(Vec::from_iter(array.iter().copied()), array.ncols()),
        }
    }
}

impl Cells for Matrix<'_> {
    fn find(&self, matches: impl Fn(f64) -> bool + Sync, run: &Run) -> Result<Option<PlacedValue>> {
        Ok(self.values.find(matches, run)?.map(|index| PlacedValue {
            row: index / self.columns,
            column: index % self.columns,
            value: self.values.get(index),
        }))
    }

    fn distinct_after(&self, change: fn(f64) -> f64, run: &Run) -> Result<Distinct> {
        run.reserve(self.values.len() * size_of::<f64>())?;
        let cells = (0..self.values.len()).into_par_iter().map(|index| self.values.get(index));
        let changed: Vec<f64> = cells.map(change).collect();
        Distinct::of(&Rows::trusted(Matrix::new(changed, self.columns)?), run)
    }

    fn are_equal(&self, a: usize, b: usize) -> bool {
        (0..self.columns).all(|column| self.get(a, column) == self.get(b, column))
    }
}
