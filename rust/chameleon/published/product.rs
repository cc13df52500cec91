//! The published rule that always merges the neighbours with the largest `RI * RC ** alpha`.

use super::relative::{EdgeCut, Relative};
use crate::Result;
use crate::chameleon::clusters::Clusters;
use crate::chameleon::greedy::{self, Judge};
use crate::chameleon::history::{History, Verdict};

/// The paper's exponent, which favours closeness over interconnectivity.
pub const DEFAULT_ALPHA: f64 = 2.0;

/// Merges until only the components of the graph are left.
pub fn merge(relative: Relative, alpha: f64) -> Result<History> {
    let run = relative.run;
    let mut product = Product { relative, alpha };
    greedy::merge_all(&mut product, run)?;
    Ok(product.relative.clusters.into_history())
}

struct Product<'a> {
    relative: Relative<'a>,
    alpha: f64,
}

impl Judge for Product<'_> {
    type Link = EdgeCut;

    fn clusters(&self) -> &Clusters<EdgeCut> {
        &self.relative.clusters
    }

    fn judge(&self, pair: [usize; 2], link: &EdgeCut) -> Verdict {
        self.relative.verdict(pair, link, self.alpha)
    }

    fn merge(&mut self, [a, b]: [usize; 2], verdict: Verdict) -> Result<()> {
        let union = self.relative.clusters.merge(a, b, Some(verdict));
        self.relative.bisect_afresh(&[union])
    }
}
