//! The metrics, and how each turns rows into coordinates and keys into distances.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::str::FromStr;

use rayon::prelude::*;

use super::sets::Sets;
use super::{Space, SparseRows};
use crate::error::ensure;
use crate::points::{Cells, Coordinates, Matrix, Rows};
use crate::runtime::{Run, memory_capacity};
use crate::{Error, Result};

/// How far apart two rows are. [`str::parse`] takes the names in lower case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Metric {
    /// The straight-line distance.
    #[default]
    Euclidean,
    /// One minus the cosine of the angle between the rows.
    Cosine,
    /// The sum of the absolute differences.
    Manhattan,
    /// The largest absolute difference.
    Chebyshev,
    /// The angle between two `(latitude, longitude)` rows on a sphere, all in radians.
    Haversine,
    /// The fraction of columns that differ.
    Hamming,
    /// One minus the overlap of two rows' sets of non-zero columns, as a fraction of their union.
    Jaccard,
}

impl Metric {
    /// Every metric, with the name that [`str::parse`] knows it by.
    pub(crate) const NAMED: [(&str, Self); 7] = [
        ("euclidean", Self::Euclidean),
        ("cosine", Self::Cosine),
        ("manhattan", Self::Manhattan),
        ("chebyshev", Self::Chebyshev),
        ("haversine", Self::Haversine),
        ("hamming", Self::Hamming),
        ("jaccard", Self::Jaccard),
    ];

    /// Checks the rows, and lays them out for this metric.
    pub(crate) fn prepare<'a>(self, points: Coordinates<'a>, run: &Run) -> Result<Space<'a>> {
        memory_capacity()?;
        let matrix = match points {
            Coordinates::Dense(matrix) => matrix,
            Coordinates::Sparse(matrix) => {
                return SparseRows::new(matrix, self, run).map(Space::Sparse);
            }
        };
        let rows = match self {
            Self::Jaccard => return Sets::new(&matrix, run).map(Space::Sets),
            Self::Cosine => Rows::unit_length(matrix, run)?,
            Self::Haversine => Rows::checked(on_unit_sphere(&matrix, run)?, run)?,
            Self::Euclidean | Self::Manhattan | Self::Chebyshev | Self::Hamming => {
                Rows::checked(matrix, run)?
            }
        };
        Ok(Space::Rows(rows, self))
    }

    /// Whether the key is the squared Euclidean distance between the prepared rows.
    pub(crate) fn sums_squares(self) -> bool {
        matches!(self, Self::Euclidean | Self::Cosine | Self::Haversine)
    }

    /// The distance for a key between prepared rows of `columns` columns.
    #[inline(always)]
    pub(crate) fn distance(self, key: f64, columns: usize) -> f64 {
        match self {
            Self::Euclidean => key.sqrt(),
            Self::Cosine => (0.5 * key).min(2.0),
            Self::Haversine => 2.0 * libm::asin((0.5 * key.sqrt()).min(1.0)),
            Self::Hamming => key / columns as f64,
            Self::Manhattan | Self::Chebyshev | Self::Jaccard => key,
        }
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map(|&(_, metric)| metric).ok_or_else(|| {
            let known = Self::NAMED.map(|(known, _)| known).join(", ");
            Error::Invalid(format!("unknown metric {name:?} for points; choose from {known}"))
        })
    }
}

/// Chords order as arcs do, so places on a sphere are searched as points in three dimensions.
fn on_unit_sphere(places: &Matrix, run: &Run) -> Result<Matrix<'static>> {
    /// Leaves room for a pole that was rounded to single precision.
    const SLACK: f64 = 1.0 + f32::EPSILON as f64;

    let columns = places.columns();
    ensure!(columns == 2, "haversine needs 2 columns, latitude and longitude, not {columns}");
    places.require_finite(run)?;
    let place = |row: usize| (places.get(row, 0), places.get(row, 1));
    for row in 0..places.rows() {
        let (latitude, longitude) = place(row);
        ensure!(
            latitude.abs() <= FRAC_PI_2 * SLACK && longitude.abs() <= TAU * SLACK,
            "row {row} is ({latitude}, {longitude}), but haversine expects (latitude, longitude) \
             in radians, not degrees"
        );
    }
    let points = (0..places.rows()).into_par_iter().map(|row| {
        let (latitude, longitude) = place(row);
        let ((up, out), (east, front)) = (sine_and_cosine(latitude), sine_and_cosine(longitude));
        [out * front, out * east, up]
    });
    Matrix::new(points.collect::<Vec<_>>().into_flattened(), 3)
}

/// Exact at the poles and the date line, so that two names for one place are identical rows.
fn sine_and_cosine(angle: f64) -> (f64, f64) {
    let (sine, cosine) = libm::sincos(angle);
    if [FRAC_PI_2, PI, TAU].contains(&angle.abs()) {
        (sine.round(), cosine.round())
    } else {
        (sine, cosine)
    }
}
