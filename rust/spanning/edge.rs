//! An edge between two ranks.

#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Zeroable)]
pub struct Edge {
    /// Orders as the length does.
    pub key: f64,
    /// The lower first.
    pub ends: [u32; 2],
}

impl Edge {
    #[inline(always)]
    pub fn new(key: f64, a: u32, b: u32) -> Self {
        Self { key, ends: [a.min(b), a.max(b)] }
    }

    /// Shorter first, and by rank on a tie.
    #[inline(always)]
    pub fn order(&self) -> (u64, [u32; 2]) {
        (self.key.to_bits(), self.ends)
    }
}
