//! How much rounding may have done to distances that the caller computed.

use std::sync::OnceLock;

use crate::points::Values;
use crate::runtime::Random;
use crate::{Error, Result};

/// A matrix made with dot products in single precision is off by about this much of its span.
const DOT_PRODUCTS: f64 = 1e-3;

/// The span of well-behaved data is about this many typical distances.
const SPAN: f64 = 4.0;

/// A negative entry within this share of a typical distance is a zero.
const BELOW_ZERO: f64 = 1e-5;

/// A similarity of 1 may come out this many units of its last place too high.
const LAST_PLACES: f64 = 64.0;

const SAMPLE_LEN: usize = 4096;

/// Judges the entries of one table or graph.
pub struct Rounding<'a> {
    values: &'a Values<'a>,
    typical: OnceLock<f64>,
}

impl<'a> Rounding<'a> {
    pub fn of(values: &'a Values<'a>) -> Self {
        Self { values, typical: OnceLock::new() }
    }

    /// The median of the positive values. Each counts once, so that no huge number that stands for
    /// "unreachable" can loosen the checks, however often it occurs.
    fn typical(&self) -> f64 {
        *self.typical.get_or_init(|| {
            let (len, mut random) = (self.values.len(), Random::new(0));
            let place = |nth| if len <= SAMPLE_LEN { nth } else { random.bits() as usize % len };
            let drawn = (0..len.min(SAMPLE_LEN)).map(place).map(|place| self.values.get(place));
            let mut sample: Vec<f64> = drawn.filter(|&value| value > 0.0).collect();
            sample.sort_unstable_by(f64::total_cmp);
            sample.dedup();
            sample.get(sample.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
        })
    }

    /// Whether two values could be one distance.
    #[inline(always)]
    pub fn explains(&self, a: f64, b: f64) -> bool {
        let error = (as_distance(a) - as_distance(b)).abs();
        error <= DOT_PRODUCTS * a.max(b).max(0.0)
            || error <= DOT_PRODUCTS * SPAN * self.typical()
            || is_last_places_of_one(error)
    }

    /// Fails unless the entry in a row and column is a distance, or is below zero only by rounding.
    #[inline(always)]
    pub fn require_distance(&self, value: f64, place: impl Fn() -> [usize; 2]) -> Result<()> {
        if self.is_distance(value) {
            return Ok(());
        }
        let [row, column] = place();
        // These are the words that scikit-learn's users and checks look for.
        let kind = if value < 0.0 { "Negative values in data: " } else { "" };
        Err(Error::Invalid(format!(
            "{kind}row {row}, column {column} is {value:?}: distances must be finite and not negative"
        )))
    }

    #[inline(always)]
    pub fn is_distance(&self, value: f64) -> bool {
        is_plain_distance(value) || (value < 0.0 && self.is_zero(-value))
    }

    #[cold]
    fn is_zero(&self, error: f64) -> bool {
        is_last_places_of_one(error) || error <= BELOW_ZERO * self.typical()
    }
}

/// Whether `error` is what `1 - similarity` leaves of a similarity of 1, in either precision.
fn is_last_places_of_one(error: f64) -> bool {
    [f64::EPSILON, f32::EPSILON.into()].into_iter().any(|place| {
        let places = error / place;
        places <= LAST_PLACES && (2.0 * places).fract() == 0.0
    })
}

#[inline(always)]
pub fn is_plain_distance(value: f64) -> bool {
    (0.0..=f64::MAX).contains(&value)
}

/// A checked entry as a distance, which is never below 0.0, nor -0.0.
#[inline(always)]
pub fn as_distance(value: f64) -> f64 {
    if value > 0.0 { value } else { 0.0 }
}
