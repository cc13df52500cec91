//! Multilevel bisection (Hendrickson and Leland, 1995; Karypis and Kumar, 1998): cut the coarsest
//! copy of a graph, and refine the cut on each finer one.
//!
//! A coarse cut's weight says only roughly how light it will become. So several different cuts
//! are refined side by side, and the worst drop out at each level.

mod exact;
mod initial;
mod multilevel;
mod refine;

use rayon::prelude::*;

pub use self::multilevel::Multilevel;
use self::refine::Refinement;
use crate::Result;
use crate::error::ensure;
use crate::runtime::Run;

/// How many different cuts of the coarsest graph are refined.
const TRIES: usize = 8;

/// A cut this many times as heavy as the best is dropped.
const MOST_EXCESS: f64 = 1.15;

/// Cuts whose weights differ by less than this share are taken to be the same one.
const ROUNDING: f64 = 1e-5;

/// How even the two sides must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Balance {
    /// Each side keeps at least a quarter.
    Quarter,
    /// The larger side is within 3% of half, or the sides differ by one.
    Halves,
}

impl Balance {
    /// The least size that a side of a graph of size `total` may have.
    pub fn least_side(self, total: u32) -> u32 {
        match self {
            Self::Quarter => total.div_ceil(4),
            Self::Halves => ((u64::from(total) * 97).div_ceil(200) as u32).min(total / 2),
        }
    }
}

/// A graph's vertices on two sides.
#[derive(Debug, Clone, PartialEq)]
pub struct Bisection {
    /// The side of each vertex.
    pub sides: Vec<bool>,
    /// The total weight of the edges between the sides.
    pub weight: f64,
    /// The number of those edges.
    pub n_edges: usize,
}

impl Multilevel<'_> {
    /// A light cut between two balanced sides; the lightest, for up to a dozen vertices.
    ///
    /// The result does not depend on the number of threads.
    pub fn bisect(&self, balance: Balance, run: &Run) -> Result<Bisection> {
        let (graph, sizes) = self.level(0);
        let len = graph.len();
        ensure!(len >= 2, "a bisection needs 2 vertices, but the graph has {len}");
        let least_side = balance.least_side(len as u32);
        if len <= exact::MOST_VERTICES {
            let sides = exact::least_cut(graph, least_side);
            return Ok(Refinement::new(graph, sizes, least_side, &sides).finish());
        }

        let depth = self.coarser.len();
        let (graph, sizes) = self.level(depth);
        let least = self.relaxed(least_side, depth);
        let grown = initial::grow_cuts(graph, sizes, least, TRIES);
        let mut cuts: Vec<_> =
            grown.iter().map(|side| Refinement::new(graph, sizes, least, side)).collect();
        advance(&mut cuts, |cut| cut.refine(run))?;
        for depth in (0..depth).rev() {
            let ((graph, sizes), least) = (self.level(depth), self.relaxed(least_side, depth));
            advance(&mut cuts, |cut| {
                *cut = cut.project(&self.coarser[depth].groups, graph, sizes, least);
                cut.refine(run)
            })?;
            cuts.truncate(cuts.len().div_ceil(2));
        }
        Ok(cuts[0].finish())
    }

    /// The least side to ask for on a level. Large vertices can't be balanced finely, and to insist
    /// would rule out good cuts.
    fn relaxed(&self, least_side: u32, depth: usize) -> u32 {
        let mean_size = (self.graph().len() / self.level(depth).0.len()) as u32;
        let slack = if depth == 0 { 0 } else { mean_size / 4 };
        least_side.saturating_sub(slack).max(1)
    }
}

/// Takes a `step` with each cut, puts the best first, and drops repeats and heavy ones.
fn advance<'a>(
    cuts: &mut Vec<Refinement<'a>>,
    step: impl Fn(&mut Refinement<'a>) -> Result<()> + Sync + Send,
) -> Result<()> {
    cuts.par_iter_mut().try_for_each(step)?;
    cuts.sort_by(|a, b| a.cost().0.cmp(&b.cost().0).then(a.cost().1.total_cmp(&b.cost().1)));
    cuts.dedup_by(|a, b| (a.cost().1 - b.cost().1).abs() <= ROUNDING * b.cost().1.abs());
    let heaviest = MOST_EXCESS * cuts[0].cost().1.abs();
    cuts.retain(|cut| cut.cost().1 <= heaviest);
    Ok(())
}

/// Turns the bits of an `f32` into an integer that orders as it does, and back again.
#[inline]
fn ordered(bits: u32) -> i32 {
    (bits ^ ((bits as i32 >> 31) as u32 >> 1)) as i32
}
