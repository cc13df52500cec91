//! The coordinates that the kernels see, worked out as each row is read.

use std::borrow::Cow;

use rayon::prelude::*;

use super::unit_scale::UnitScale;
use super::{Cells, Matrix, Values, with_values};
use crate::Result;
use crate::runtime::simd::vectorized;
use crate::runtime::{Run, memory, memory_capacity};

/// Checked rows. Those scaled to unit length are scaled on reading, so the input is never copied.
#[derive(Debug, Clone)]
pub struct Rows<'a> {
    matrix: Matrix<'a>,
    to_unit_length: Option<Cow<'a, [UnitScale]>>,
    /// Further rows, in double precision, numbered after the matrix's.
    added: Cow<'a, [f64]>,
}

impl<'a> Rows<'a> {
    /// Rows whose squared distances neither overflow nor vanish.
    pub fn checked(matrix: Matrix<'a>, run: &Run) -> Result<Self> {
        matrix.require_range(run)?;
        Ok(Self::trusted(matrix))
    }

    /// Rows that were computed from checked ones.
    pub fn trusted(matrix: Matrix<'a>) -> Self {
        Self { matrix, to_unit_length: None, added: Cow::default() }
    }

    /// The rows' directions.
    pub fn unit_length(matrix: Matrix<'a>, run: &Run) -> Result<Self> {
        let mut scales = vec![UnitScale::default(); matrix.rows()];
        scales.par_chunks_mut(256).enumerate().try_for_each(|(task, scales)| {
            let mut padded = vec![[0.0; 8]; matrix.columns.div_ceil(8)];
            vectorized!(simd => with_values!(&matrix.values, values => {
                for (scale, row) in scales.iter_mut().zip(values.chunks(matrix.columns).skip(task * 256)) {
                    for (padded, &value) in padded.as_flattened_mut().iter_mut().zip(row) {
                        *padded = value.into();
                    }
                    *scale = UnitScale::of(simd, &padded);
                }
            }));
            run.check()
        })?;
        if let Some(row) = scales.iter().position(|scale| scale.is_undefined()) {
            matrix.require_finite(run)?;
            return Err(UnitScale::no_direction(row));
        }
        Ok(Self { to_unit_length: Some(scales.into()), ..Self::trusted(matrix) })
    }

    pub fn borrowed(&self) -> Rows<'_> {
        let values = with_values!(&self.matrix.values, values => (&**values).into());
        Rows {
            matrix: Matrix { values, columns: self.columns() },
            to_unit_length: self.to_unit_length.as_deref().map(Cow::from),
            added: (&*self.added).into(),
        }
    }

    pub fn into_owned(self) -> Rows<'static> {
        let values = with_values!(self.matrix.values, values => values.into_owned().into());
        Rows {
            matrix: Matrix { values, columns: self.matrix.columns },
            to_unit_length: self.to_unit_length.map(|scales| scales.into_owned().into()),
            added: self.added.into_owned().into(),
        }
    }

    /// Puts `rows` after the matrix's, in place of any that were added before.
    pub fn add(&mut self, rows: Vec<f64>) {
        self.added = rows.into();
    }

    pub fn take_added(&mut self) -> Vec<f64> {
        std::mem::take(&mut self.added).into_owned()
    }

    pub fn len(&self) -> usize {
        (self.matrix.values.len() + self.added.len()) / self.columns()
    }

    pub fn columns(&self) -> usize {
        self.matrix.columns
    }

    /// False for a memory-mapped file so large that reading it at random would wait on the disk.
    /// With added rows it is read at random all the same.
    pub fn fit_in_memory(&self) -> bool {
        self.len() <= 1 || !self.added.is_empty() || self.bytes() <= capacity() / 3 * 2
    }

    /// How many rows to work on at once: all of them, or a quarter of the memory's worth.
    pub fn at_once(&self) -> usize {
        let share =
            if self.fit_in_memory() { 1.0 } else { capacity() as f64 / 4.0 / self.bytes() as f64 };
        ((self.len() as f64 * share) as usize).max(1)
    }

    /// Ranges of rows that each stay in the page cache, beside the rows that are worked on.
    pub fn stretches(&self) -> Vec<std::ops::Range<usize>> {
        let step = if self.fit_in_memory() { self.at_once() } else { self.at_once().div_ceil(4) };
        (0..self.len()).step_by(step).map(|row| row..self.len().min(row + step)).collect()
    }

    fn bytes(&self) -> usize {
        with_values!(&self.matrix.values, values => size_of_val(&**values))
    }

    /// Copies some rows. If they are rising, a file is read from front to back.
    pub fn copy_of(&self, rows: &[usize], run: &Run) -> Result<Rows<'static>> {
        let columns = self.columns();
        let matrix = with_values!(&self.matrix.values, values => {
            let mut copy = memory::zeros(rows.len(), columns)?;
            copy.par_chunks_mut(columns).zip(rows).try_for_each(|(copy, &row)| {
                copy.copy_from_slice(&values[row * columns..][..columns]);
                run.check()
            })?;
            Matrix::new(copy, columns)?
        });
        let scales = self.to_unit_length.as_ref();
        Ok(Rows {
            to_unit_length: scales.map(|all| rows.iter().map(|&row| all[row]).collect()),
            ..Rows::trusted(matrix)
        })
    }

    /// A buffer for [`Self::row`].
    pub fn scratch(&self) -> Vec<f64> {
        vec![0.0; self.columns()]
    }

    /// One cell of a row that was not added.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let value = self.matrix.get(row, column);
        self.to_unit_length.as_ref().map_or(value, |scales| scales[row].apply(value))
    }

    #[inline(always)]
    pub fn row<'s>(&'s self, row: usize, scratch: &'s mut [f64]) -> &'s [f64] {
        if let Some(added) = self.added_row(row) {
            return added;
        }
        let Some(scales) = &self.to_unit_length else { return self.matrix.row(row, scratch) };
        let (scale, columns) = (scales[row], self.columns());
        let scratch = &mut scratch[..columns];
        match &self.matrix.values {
            Values::F32(values) => {
                let apply = scale.for_singles();
                for (unit, &value) in scratch.iter_mut().zip(&values[row * columns..]) {
                    *unit = apply(value);
                }
            }
            Values::F64(values) => {
                for (unit, &value) in scratch.iter_mut().zip(&values[row * columns..]) {
                    *unit = scale.apply(value);
                }
            }
        }
        scratch
    }

    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let columns = self.columns();
        if let Some(scales) = &self.to_unit_length {
            memory::prefetch(&scales[row..][..1]);
        }
        match self.added_row(row) {
            Some(added) => memory::prefetch(added),
            None => with_values!(&self.matrix.values, values => {
                memory::prefetch(&values[row * columns..][..columns]);
            }),
        }
    }

    #[inline(always)]
    fn added_row(&self, row: usize) -> Option<&[f64]> {
        let start = (row * self.columns()).checked_sub(self.matrix.values.len())?;
        Some(&self.added[start..][..self.columns()])
    }
}

/// A setting that can't be read was refused before any rows were checked.
fn capacity() -> usize {
    memory_capacity().unwrap_or(usize::MAX)
}
