//! Ranks for objects that have no coordinates to be sorted by.
//!
//! Ranks decide the order of visiting, on which a bisection depends, so they must follow from the
//! distances and not from the order of the rows.

/// Sums up the distances of one object, to the same bits in any order. Scaling all distances by a
/// power of two keeps the order of these.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remoteness {
    /// How many of the distances are not zero.
    pub count: u64,
    /// The sum of their leading bits, which is about that of their logarithms.
    bits: u64,
}

impl Remoteness {
    #[inline(always)]
    pub fn of(distance: f64) -> Self {
        Self { count: u64::from(distance != 0.0), bits: distance.to_bits() >> 24 }
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.bits = self.bits.wrapping_add(other.bits);
    }
}
