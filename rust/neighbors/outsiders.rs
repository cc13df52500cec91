//! The question that Boruvka's algorithm asks of an index.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Vertices in components, each component looking for its nearest outsider.
#[derive(Clone, Copy)]
pub struct Components<'a> {
    /// Each vertex's component.
    pub labels: &'a [u32],
    /// For each component, the bits of a low key to one of its outsiders.
    pub bounds: &'a [AtomicU64],
}

impl Components<'_> {
    /// Outsiders farther than this are of no use to a component.
    #[inline(always)]
    pub fn bound(&self, label: u32) -> f64 {
        f64::from_bits(self.bounds[label as usize].load(Relaxed))
    }

    /// Like [`Self::tighten`] if `is_real`, but with no branch and no locked instruction.
    ///
    /// Another thread's better key may be overwritten, which costs only some needless searching.
    #[inline(always)]
    pub fn suggest(&self, label: u32, key: f64, is_real: bool) {
        let (bound, nowhere) = (&self.bounds[label as usize], AtomicU64::new(0));
        let is_better = is_real & (key.to_bits() < bound.load(Relaxed));
        std::hint::select_unpredictable(is_better, bound, &nowhere).store(key.to_bits(), Relaxed);
    }

    /// Records that a component has an outsider at `key`.
    #[inline(always)]
    pub fn tighten(&self, label: u32, key: f64) {
        if key < self.bound(label) {
            self.bounds[label as usize].fetch_min(key.to_bits(), Relaxed);
        }
    }
}
