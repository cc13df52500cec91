//! A table of numbers that are mostly zeros, known by the others.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

use rayon::prelude::*;

use super::range::{Cells, PlacedValue};
use super::unit_scale::UnitScale;
use super::{Distinct, MAX_ROWS, Values};
use crate::Result;
use crate::error::ensure;
use crate::runtime::simd::vectorized;
use crate::runtime::sort::order_by;
use crate::runtime::{Run, memory};

/// Follows each row's last column, so that a walk along two rows needs no test for either's end.
const END: u32 = u32::MAX;

/// Rows in compressed form. It holds its own copy of the non-zeros, in double precision.
#[derive(Debug, Clone)]
pub struct SparseMatrix {
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    columns: usize,
}

impl SparseMatrix {
    /// Row `i` has the entries `offsets[i]..offsets[i + 1]`, with rising indices below `columns`.
    ///
    /// ```
    /// # use graftwood::*;
    /// let matrix = SparseMatrix::new(&[0, 1, 3], &[2, 0, 2], vec![1.0, 4.0, 2.0], 3)?;
    /// let objects = Objects::points(matrix, Metric::Manhattan, &Run::default())?;
    /// assert_eq!(objects.distance(0, 1), Some(5.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the arrays do not describe such rows.
    pub fn new<'a, I: Copy + Into<i64>>(
        offsets: &[I],
        indices: &[I],
        values: impl Into<Values<'a>>,
        columns: usize,
    ) -> Result<Self> {
        let (values, offset) = (values.into(), |row: usize| offsets[row].into());
        let rows = offsets.len().saturating_sub(1);
        ensure!(columns > 0, "the data has 0 columns; at least 1 is needed");
        ensure!(columns <= END as usize, "the data has {columns} columns; the limit is {END}");
        ensure!(rows <= MAX_ROWS, "the data has {rows} rows; the limit is {MAX_ROWS}");
        ensure!(
            !offsets.is_empty()
                && offset(0) == 0
                && (0..=rows).is_sorted_by_key(offset)
                && offset(rows) as usize <= indices.len().min(values.len()),
            "the offsets, indices and values of the sparse matrix do not fit together"
        );
        let most = offset(rows) as usize + rows;
        let mut matrix = Self {
            starts: memory::zeros(rows + 1, 1)?,
            indices: memory::zeros(most, 1)?,
            values: memory::zeros(most, 1)?,
            columns,
        };
        let mut len = 0;
        for row in 0..rows {
            let mut allowed = 0..columns as i64;
            let entries = offset(row) as usize..offset(row + 1) as usize;
            for (&column, entry) in indices[entries.clone()].iter().zip(entries) {
                let (column, value) = (column.into(), values.get(entry));
                ensure!(
                    allowed.contains(&column),
                    "row {row} lists column {column}, but indices must rise and be below {columns}"
                );
                allowed.start = column + 1;
                (matrix.indices[len], matrix.values[len]) = (column as u32, value);
                len += usize::from(value != 0.0);
            }
            (matrix.indices[len], matrix.values[len]) = (END, 0.0);
            len += 1;
            matrix.starts[row + 1] = len;
        }
        matrix.indices.truncate(len);
        matrix.values.truncate(len);
        Ok(matrix)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of entries.
    pub fn non_zeros(&self) -> usize {
        self.values.len() - self.rows()
    }

    #[inline(always)]
    fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> SparseRow<'_> {
        let span = self.span(row);
        SparseRow { indices: &self.indices[span.clone()], values: &self.values[span] }
    }

    /// Replaces each entry by 1.
    pub(crate) fn into_indicators(mut self, run: &Run) -> Result<Self> {
        self.require_finite(run)?;
        self.values.iter_mut().for_each(|value| *value = f64::from(*value != 0.0));
        Ok(self)
    }

    /// The rows' directions, to the same bits as those of dense rows.
    pub(crate) fn into_unit_length(mut self, run: &Run) -> Result<Self> {
        self.require_finite(run)?;
        let mut rest = self.values.as_mut_slice();
        let spans = self.starts.windows(2).map(|span| span[0]..span[1]);
        let rows = spans.map_while(|span| Some((rest.split_off_mut(..span.len())?, span)));
        let rows = rows.collect::<Vec<_>>().into_par_iter().with_min_len(64).enumerate();
        let error = rows.find_map_first(|(number, (values, span))| {
            let row = SparseRow { indices: &self.indices[span], values };
            let scale = vectorized!(simd => UnitScale::of_entries(simd, row.entries()));
            values.iter_mut().for_each(|value| *value = scale.apply(*value));
            scale.is_undefined().then(|| UnitScale::no_direction(number)).or(run.check().err())
        });
        error.map_or(Ok(self), Err)
    }

    /// Ranks the rows as their dense copies would be.
    pub(crate) fn distinct(&self, run: &Run) -> Result<Distinct> {
        // The first entry settles most of the order: its column and sign, and then its size.
        let lead = |row| {
            let first = self.row(row).entries().find(|&(_, value)| value != 0.0);
            first.map_or(0.0, |(column, value)| {
                ((self.columns - column as usize) as f64).copysign(value) + value.clamp(-1.0, 1.0)
            })
        };
        let sorted = order_by(self.rows(), lead, |row| (self.row(row), row));
        run.check()?;
        let row = |place: usize| self.row(sorted[place] as usize);
        let is_copy = |place: usize| place > 0 && row(place - 1) == row(place);
        Ok(Distinct::from_sorted(sorted.len(), |place| (sorted[place], is_copy(place))))
    }
}

impl Cells for SparseMatrix {
    fn find(&self, matches: impl Fn(f64) -> bool + Sync, run: &Run) -> Result<Option<PlacedValue>> {
        Ok(Values::from(self.values.as_slice()).find(matches, run)?.map(|entry| PlacedValue {
            row: self.starts.partition_point(|&start| start <= entry) - 1,
            column: self.indices[entry] as usize,
            value: self.values[entry],
        }))
    }

    fn distinct_after(&self, change: fn(f64) -> f64, run: &Run) -> Result<Distinct> {
        run.reserve(self.values.len() * (size_of::<f64>() + size_of::<u32>()))?;
        let mut changed = self.clone();
        changed.values.iter_mut().for_each(|value| *value = change(*value));
        changed.distinct(run)
    }

    fn are_equal(&self, a: usize, b: usize) -> bool {
        self.row(a) == self.row(b)
    }
}

/// One row's entries, and then [`END`].
#[derive(Clone, Copy)]
pub struct SparseRow<'a> {
    indices: &'a [u32],
    values: &'a [f64],
}

impl<'a> SparseRow<'a> {
    /// Each entry's column and value.
    #[inline(always)]
    pub fn entries(self) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone + 'a {
        let indices = &self.indices[..self.indices.len() - 1];
        indices.iter().copied().zip(self.values.iter().copied())
    }

    /// A walk along this row and another.
    #[inline(always)]
    pub fn differences(self, other: Self) -> Differences<'a> {
        Differences { rows: [self, other], places: [0; 2] }
    }

    /// The value in `column`, which is not past that of the entry at `place`. Moves on if they match.
    #[inline(always)]
    fn take(self, column: u32, place: &mut usize) -> f64 {
        let is_taken = self.indices[*place] == column.min(END - 1);
        // The value at the end is 0. Choosing between values would compile to a branch.
        let value = self.values[select_unpredictable(is_taken, *place, self.values.len() - 1)];
        *place += usize::from(is_taken);
        value
    }
}

/// The lexicographic order of the dense copies.
impl Ord for SparseRow<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let mut walk = self.differences(*other);
        loop {
            match walk.step() {
                (_, _, false) => return Ordering::Equal,
                (_, 0.0, true) => {}
                (_, difference, true) => return difference.total_cmp(&0.0),
            }
        }
    }
}

impl PartialOrd for SparseRow<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for SparseRow<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for SparseRow<'_> {}

/// Each column in which either of two rows has an entry, and the first's value less the second's.
#[derive(Clone, Copy)]
pub struct Differences<'a> {
    rows: [SparseRow<'a>; 2],
    places: [usize; 2],
}

impl Differences<'_> {
    /// The next column and difference, and whether there was one. If not, the difference is 0.
    ///
    /// Which row is ahead is a toss-up, so nothing here branches on it.
    #[inline(always)]
    pub fn step(&mut self) -> (u32, f64, bool) {
        let ([first, second], [in_first, in_second]) = (self.rows, &mut self.places);
        let column = first.indices[*in_first].min(second.indices[*in_second]);
        let (a, b) = (first.take(column, in_first), second.take(column, in_second));
        (column, a - b, column != END)
    }
}
