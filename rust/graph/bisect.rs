//! Multilevel bisection (Hendrickson and Leland, 1995; Karypis and Kumar, 1998).
//!
//! A try coarsens the graph, cuts the coarsest copy, and refines the cut on the way back. A coarse
//! cut's weight says only roughly how light it will become, so several different cuts make the
//! journey together, and the worst drop out at each level. They share the cost of coarsening.

use rayon::prelude::*;

use super::refine::Cut;
use super::{Coarser, Graph, coarsen, exact, initial};
use crate::Result;
use crate::error::ensure;
use crate::runtime::{Random, Run};

/// Coarsening aims for groups of at most the whole graph's size over this.
const COARSEST_GROUPS: u32 = 24;

/// How many vertices of the coarsest graph a cut is grown from.
const SEEDS: usize = 16;

/// A cut this many times as heavy as the best is dropped.
const HOPELESS: f64 = 1.3;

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

/// How hard to look for the least cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Effort {
    /// Independent coarsenings, which run in parallel.
    pub tries: usize,
    /// Different cuts that each try starts to refine.
    pub cuts: usize,
}

impl Effort {
    /// For graphs that are cut thousands of times.
    pub const QUICK: Self = Self { tries: 1, cuts: 2 };
    /// For cuts that decide the result.
    pub const THOROUGH: Self = Self { tries: 2, cuts: 4 };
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

/// A light cut between two balanced sides; the lightest, for up to a dozen vertices.
///
/// `sizes` says what each vertex counts for in the balance, and at least 1. Sizes other than 1 may
/// put the balance out of reach, but no side is ever empty. The result depends on the arguments
/// alone, and not on the number of threads.
pub fn bisect(
    graph: &Graph,
    sizes: &[u32],
    balance: Balance,
    effort: Effort,
    run: &Run,
) -> Result<Bisection> {
    let len = graph.len();
    ensure!(len >= 2, "a bisection needs 2 vertices, but the graph has {len}");
    let total =
        sizes.iter().try_fold(0u32, |sum, &size| sum.checked_add(size).filter(|_| size > 0));
    let Some(total) = total.filter(|_| sizes.len() == len) else {
        let message = "each vertex needs a size of at least 1, and their sum must fit in 32 bits";
        return Err(crate::Error::Invalid(message.into()));
    };
    let least_side = balance.least_side(total);
    if len <= exact::MOST_VERTICES
        && let Some(sides) = exact::least_cut(graph, sizes, least_side)
    {
        return Ok(Cut::new(graph, sizes, least_side, &sides).finish());
    }

    let problem = Problem { graph, sizes, total, least_side, run };
    // Without coarsening, the tries would differ too little to be worth it.
    let tries = if len <= initial::MOST_VERTICES { 1 } else { effort.tries.max(1) };
    let attempt = |seed| problem.attempt(effort.cuts.max(1), &mut Random::new(seed as u64));
    let found: Vec<_> = (0..tries).into_par_iter().map(attempt).collect::<Result<_>>()?;
    let best =
        found.into_iter().min_by(|a, b| a.0.cmp(&b.0).then(a.1.weight.total_cmp(&b.1.weight)));
    Ok(best.expect("there is at least one try").1)
}

struct Problem<'a> {
    graph: &'a Graph,
    sizes: &'a [u32],
    total: u32,
    least_side: u32,
    run: &'a Run,
}

impl Problem<'_> {
    /// One try's best bisection, after how much size its smaller side lacks.
    fn attempt(&self, n_cuts: usize, random: &mut Random) -> Result<(u32, Bisection)> {
        let levels = self.coarsen_fully(random)?;
        let (graph, sizes, least_side) = self.level(&levels);
        let grown = initial::grow_cuts(graph, sizes, least_side, [SEEDS, n_cuts], random);
        let mut cuts: Vec<Cut> =
            grown.iter().map(|sides| Cut::new(graph, sizes, least_side, sides)).collect();
        self.refine_and_thin(&mut cuts, graph.len())?;
        for depth in (0..levels.len()).rev() {
            let (graph, sizes, least_side) = self.level(&levels[..depth]);
            for cut in &mut cuts {
                *cut = cut.project(&levels[depth].groups, graph, sizes, least_side);
            }
            self.refine_and_thin(&mut cuts, graph.len())?;
            cuts.truncate(cuts.len().div_ceil(2));
        }
        Ok((cuts[0].cost().0, cuts[0].finish()))
    }

    /// Ever coarser graphs, until one is small enough for the first cuts.
    fn coarsen_fully(&self, random: &mut Random) -> Result<Vec<Coarser>> {
        let mut levels: Vec<Coarser> = Vec::new();
        let mut largest = (self.total / COARSEST_GROUPS).max(2);
        loop {
            let (graph, sizes, _) = self.level(&levels);
            if graph.len() <= initial::MOST_VERTICES {
                return Ok(levels);
            }
            let coarser = coarsen(graph, sizes, largest, random, self.run)?;
            if coarser.graph.len() > graph.len() * 2 / 3 {
                largest = largest.saturating_add(largest / 2);
            }
            levels.push(coarser);
        }
    }

    /// The coarsest of `levels`, its sizes, and the least side to ask for there.
    fn level<'a>(&'a self, levels: &'a [Coarser]) -> (&'a Graph, &'a [u32], u32) {
        levels.last().map_or((self.graph, self.sizes, self.least_side), |level| {
            // Large vertices can't be balanced finely, and to insist would rule out good cuts.
            let slack = self.total / level.graph.len() as u32 / 2;
            (&level.graph, &level.sizes, self.least_side.saturating_sub(slack).max(1))
        })
    }

    /// Refines each cut, puts the best first, and drops repeats and those too heavy to catch up.
    fn refine_and_thin(&self, cuts: &mut Vec<Cut>, len: usize) -> Result<()> {
        let patience = 10 + len.isqrt() / 2;
        cuts.iter_mut().try_for_each(|cut| cut.refine(patience, self.run))?;
        cuts.sort_by(|a, b| a.cost().0.cmp(&b.cost().0).then(a.cost().1.total_cmp(&b.cost().1)));
        cuts.dedup_by(|a, b| (a.cost().1 - b.cost().1).abs() <= 1e-5 * b.cost().1.abs());
        let heaviest = HOPELESS * cuts[0].cost().1.abs();
        cuts.retain(|cut| cut.cost().1 <= heaviest);
        Ok(())
    }
}
