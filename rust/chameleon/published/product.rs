//! The published rule that always merges the neighbours with the largest `RI * RC ** alpha`.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::relative::{EdgeCut, Relative};
use crate::Result;
use crate::chameleon::clusters::Clusters;
use crate::chameleon::greedy::{self, Judge};
use crate::chameleon::history::{History, Verdict};

/// The paper's exponent, which favours closeness over interconnectivity.
pub const DEFAULT_ALPHA: f64 = 2.0;

/// How many of the next best pairs to look at for work that each spare thread can do.
const LOOKS_PER_THREAD: usize = 12;

/// Merges until only the components of the graph are left.
pub fn merge(relative: Relative, alpha: f64) -> Result<History> {
    let run = relative.run;
    let mut product = Product { relative, alpha, unions: BTreeMap::new() };
    greedy::merge_all(&mut product, run)?;
    Ok(product.relative.clusters.into_history())
}

struct Product<'a> {
    relative: Relative<'a>,
    alpha: f64,
    /// The bisections of unions that are likely to be made.
    unions: BTreeMap<Key, EdgeCut>,
}

/// Two clusters, each as its number and its count of parts, which changes whenever it does.
type Key = [(usize, usize); 2];

impl Product<'_> {
    fn key(&self, pair: [usize; 2]) -> Key {
        pair.map(|cluster| (cluster, self.clusters()[cluster].parts.len()))
    }

    /// A union with no neighbour is never judged, and needs no bisection.
    fn needs_bisection(&self, pair: [usize; 2]) -> bool {
        let has_neighbor = pair.iter().any(|&cluster| self.clusters()[cluster].links.len() > 1);
        has_neighbor && !self.unions.contains_key(&self.key(pair))
    }
}

impl Judge for Product<'_> {
    type Link = EdgeCut;

    fn clusters(&self) -> &Clusters<EdgeCut> {
        &self.relative.clusters
    }

    fn judge(&self, pair: [usize; 2], link: &EdgeCut) -> Verdict {
        self.relative.verdict(pair, link, self.alpha)
    }

    /// Each merge waits for the bisection of the one before, so spare threads bisect the unions
    /// that will probably follow. A wrong guess wastes their time and changes nothing.
    fn prepare(
        &mut self,
        pair: [usize; 2],
        likely: impl FnOnce(usize) -> Vec<[usize; 2]>,
    ) -> Result<()> {
        if !self.needs_bisection(pair) {
            return Ok(());
        }
        let threads = rayon::current_num_threads();
        let guesses = likely(LOOKS_PER_THREAD * (threads - 1)).into_iter();
        let needed = guesses.filter(|&guess| self.needs_bisection(guess));
        let pairs: Vec<_> = std::iter::once(pair).chain(needed).take(2 * threads).collect();
        let bisect = |&pair| Ok((self.key(pair), self.relative.bisect_union(&pair)?));
        let found: Vec<_> = pairs.par_iter().map(bisect).collect::<Result<_>>()?;
        self.unions.extend(found);
        Ok(())
    }

    fn merge(&mut self, pair @ [a, b]: [usize; 2], verdict: Verdict) -> Result<()> {
        self.relative.bisections[a] = self.unions.remove(&self.key(pair)).unwrap_or_default();
        self.relative.clusters.merge(a, b, Some(verdict));
        Ok(())
    }
}
