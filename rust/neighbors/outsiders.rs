//! The question that Boruvka's algorithm asks of an index.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Vertices in components, each component looking for its nearest outsider.
#[derive(Clone, Copy)]
pub struct Components<'a> {
    /// Each vertex's component.
    pub labels: &'a [u32],
    /// For each component, the bits of the least key to an outsider that is known so far.
    pub bounds: &'a [AtomicU64],
}

impl Components<'_> {
    /// Outsiders farther than this are of no use to a component.
    #[inline(always)]
    pub fn bound(&self, label: u32) -> f64 {
        f64::from_bits(self.bounds[label as usize].load(Relaxed))
    }

    /// Records that a component has an outsider at `key`.
    #[inline(always)]
    pub fn tighten(&self, label: u32, key: f64) {
        if key < self.bound(label) {
            self.bounds[label as usize].fetch_min(key.to_bits(), Relaxed);
        }
    }
}
