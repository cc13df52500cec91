//! The least bisection of any union of parts into equal halves.

use crate::Result;
use crate::graph::{Balance, Bisection, Groups, Multilevel};
use crate::runtime::Run;

/// Bisects unions of parts. The answer depends only on which parts they are.
pub struct Bisector<'a> {
    levels: &'a Multilevel<'a>,
    parts: &'a Groups,
    places: Vec<u32>,
}

impl<'a> Bisector<'a> {
    pub fn new(levels: &'a Multilevel<'a>, parts: &'a Groups) -> Self {
        Self { levels, parts, places: parts.places() }
    }

    /// The vertices of some parts, at least two in all, and their bisection.
    pub fn halve(&self, mut parts: Vec<u32>, run: &Run) -> Result<(Vec<u32>, Bisection)> {
        const OUTSIDE: u32 = 1 << 31;
        run.check()?;
        parts.sort_unstable();
        let mut first_places = vec![OUTSIDE; self.parts.len()];
        let mut vertices = Vec::new();
        for part in parts {
            first_places[part as usize] = vertices.len() as u32;
            vertices.extend(self.parts.members(part as usize));
        }
        let (labels, places) = (self.parts.labels(), self.places.as_slice());
        let place = |v: u32| first_places[labels[v as usize] as usize] + places[v as usize];
        let levels = self.levels.among(&vertices, place, run)?;
        Ok((vertices, levels.bisect(Balance::Halves, run)?))
    }
}
