//! The inverted file: for each column, the vertices that have an entry in it.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;

use crate::Result;
use crate::points::SparseMatrix;
use crate::runtime::{Run, memory};

/// About what the table of columns takes for each, while it grows.
const BYTES_PER_COLUMN: usize = 128;

/// A column that one in this many vertices use is stored whole, since vector instructions pass over
/// all its cells sooner than its entries could be looked up.
const WHOLE_FROM: usize = 12;

/// One column of the vertices.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    /// A value for each vertex.
    Whole(&'a [f64]),
    /// The vertices that have an entry, rising, and their values.
    Listed(&'a [u32], &'a [f64]),
}

/// Where a column lies in the arrays of [`Postings`].
#[derive(Default)]
struct Place {
    is_whole: bool,
    span: Range<usize>,
}

pub struct Postings {
    /// Only for the columns in use, since hashed features may have billions of others.
    places: HashMap<u32, Place, BuildHasherDefault<ColumnHasher>>,
    vertices: Vec<u32>,
    values: Vec<f64>,
    whole: Vec<f64>,
}

impl Postings {
    /// Vertex `v` is row `rows[v]` of `matrix`.
    pub fn new(matrix: &SparseMatrix, rows: &[u32], run: &Run) -> Result<Self> {
        run.reserve(BYTES_PER_COLUMN * matrix.columns().min(matrix.non_zeros()))?;
        let mut places = HashMap::<u32, Place, _>::default();
        for &row in rows {
            for (column, _) in matrix.row(row as usize).entries() {
                places.entry(column).or_default().span.end += 1;
            }
            run.check()?;
        }
        let (mut n_listed, mut n_whole) = (0, 0);
        for Place { is_whole, span } in places.values_mut() {
            *is_whole = span.end * WHOLE_FROM >= rows.len();
            if *is_whole {
                (*span, n_whole) = (n_whole..n_whole + rows.len(), n_whole + rows.len());
            } else {
                // It grows back to its length as it is filled.
                (*span, n_listed) = (n_listed..n_listed, n_listed + span.end);
            }
        }
        let (mut vertices, mut values) = (memory::zeros(n_listed, 1)?, memory::zeros(n_listed, 1)?);
        let mut whole = memory::zeros(n_whole, 1)?;
        for (vertex, &row) in (0..).zip(rows) {
            for (column, value) in matrix.row(row as usize).entries() {
                let Place { is_whole, span } = places.entry(column).or_default();
                if *is_whole {
                    whole[span.start + vertex as usize] = value;
                } else {
                    (vertices[span.end], values[span.end]) = (vertex, value);
                    span.end += 1;
                }
            }
            run.check()?;
        }
        Ok(Self { places, vertices, values, whole })
    }

    #[inline(always)]
    pub fn of(&self, column: u32) -> Column<'_> {
        match self.places.get(&column) {
            Some(Place { is_whole: true, span }) => Column::Whole(&self.whole[span.clone()]),
            Some(Place { span, .. }) => {
                Column::Listed(&self.vertices[span.clone()], &self.values[span.clone()])
            }
            None => Column::Listed(&[], &[]),
        }
    }
}

/// Multiplicative hashing (Knuth). The default hasher would take a tenth of a search.
#[derive(Default)]
struct ColumnHasher(u64);

impl Hasher for ColumnHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |key, &byte| key << 8 | u64::from(byte));
    }

    #[inline]
    fn finish(&self) -> u64 {
        let product = self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    }
}
