//! The merge loop: the best pair of neighbouring clusters, again and again.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::clusters::{Clusters, Link};
use super::history::Verdict;
use crate::Result;
use crate::runtime::Run;
use crate::runtime::sort::ordered_bits;

/// A rule that scores pairs. A pair's score may depend only on its two clusters and their link.
pub trait Judge {
    type Link: Link;

    fn clusters(&self) -> &Clusters<Self::Link>;

    /// Judges two neighbouring clusters, the lower number first.
    fn judge(&self, pair: [usize; 2], link: &Self::Link) -> Verdict;

    /// Merges them, the lower number first, and brings what it knows of the union up to date.
    fn merge(&mut self, pair: [usize; 2], verdict: Verdict) -> Result<()>;

    /// Called before each merge, so that a rule whose merges are slow can work ahead. `likely(n)`
    /// gives those of the `n` next best pairs that share no cluster with a better one.
    fn prepare(
        &mut self,
        _pair: [usize; 2],
        _likely: impl FnOnce(usize) -> Vec<[usize; 2]>,
    ) -> Result<()> {
        Ok(())
    }
}

/// Merges until no two clusters are neighbours. Ties go to the pair of lower ranks.
pub fn merge_all(rule: &mut impl Judge, run: &Run) -> Result<()> {
    let mut queue = Queue::new(rule.clusters().n_parts());
    for cluster in rule.clusters().alive() {
        run.check()?;
        queue.offer(rule, cluster, cluster);
    }
    while let Some(pair @ [kept, gone]) = queue.pop().as_ref().map(Entry::pair) {
        run.check()?;
        rule.prepare(pair, |looks| queue.unrivalled(pair, looks))?;
        let verdict = rule.judge(pair, &rule.clusters()[kept].links[&gone]);
        rule.merge(pair, verdict)?;
        queue.forget(pair);
        queue.offer(rule, kept, 0);
        run.advance(1);
    }
    Ok(())
}

/// Pairs by score. An entry counts only if neither cluster has changed since it was made.
struct Queue {
    entries: BinaryHeap<Entry>,
    /// The time at which each cluster last changed.
    changed: Vec<u32>,
    now: u32,
    /// The length at which to clear out the entries that no longer count.
    clear_at: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    score: u64,
    pair: Reverse<[u32; 2]>,
    made: u32,
}

impl Entry {
    fn pair(&self) -> [usize; 2] {
        self.pair.0.map(|cluster| cluster as usize)
    }

    fn counts(&self, changed: &[u32]) -> bool {
        self.pair.0.iter().all(|&cluster| changed[cluster as usize] <= self.made)
    }
}

impl Queue {
    fn new(len: usize) -> Self {
        Self { entries: BinaryHeap::new(), changed: vec![0; len], now: 0, clear_at: 0 }
    }

    /// Adds a cluster's pairs with its neighbours from number `first` on.
    fn offer(&mut self, rule: &impl Judge, cluster: usize, first: usize) {
        for (&other, link) in rule.clusters()[cluster].links.range(first..) {
            let pair = [cluster.min(other), cluster.max(other)];
            let score = ordered_bits(rule.judge(pair, link).log_score);
            self.entries.push(Entry {
                score,
                pair: Reverse(pair.map(|c| c as u32)),
                made: self.now,
            });
        }
    }

    /// Voids the entries of two clusters that have merged.
    fn forget(&mut self, pair: [usize; 2]) {
        self.now += 1;
        pair.iter().for_each(|&cluster| self.changed[cluster] = self.now);
        if self.entries.len() > self.clear_at {
            self.entries.retain(|entry| entry.counts(&self.changed));
            self.clear_at = 2 * self.entries.len();
        }
    }

    /// Of the `looks` best pairs, those that share no cluster with `taken` or with a better one.
    fn unrivalled(&mut self, taken: [usize; 2], looks: usize) -> Vec<[usize; 2]> {
        let best: Vec<Entry> = std::iter::from_fn(|| self.pop()).take(looks).collect();
        let mut seen = BTreeSet::from(taken);
        let pairs = best.iter().map(Entry::pair);
        let unrivalled = pairs.filter(|&[a, b]| seen.insert(a) & seen.insert(b)).collect();
        self.entries.extend(best);
        unrivalled
    }

    fn pop(&mut self) -> Option<Entry> {
        std::iter::from_fn(|| self.entries.pop()).find(|entry| entry.counts(&self.changed))
    }
}
