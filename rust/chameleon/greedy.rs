//! The merge loop: the best pair of neighbouring clusters, again and again.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rayon::prelude::*;

use super::clusters::{Clusters, Link};
use super::history::Verdict;
use crate::Result;
use crate::runtime::Run;
use crate::runtime::sort::ordered_bits;

/// Clusters whose first offers one task scores.
const TASK_CLUSTERS: usize = 64;

/// A hub has this many neighbours, and takes in clusters that have at most one in [`SLIGHT`] as many.
const HUB: usize = 1024;
const SLIGHT: usize = 64;

/// A rule that scores pairs. A pair's score may depend only on its two clusters and their link.
pub trait Judge: Sync {
    type Link: Link;

    fn clusters(&self) -> &Clusters<Self::Link>;

    /// Judges two neighbouring clusters, the lower number first.
    fn judge(&self, pair: [usize; 2], link: &Self::Link) -> Verdict;

    /// The verdict's `log_score`, for a rule that can give that alone more cheaply.
    fn log_score(&self, pair: [usize; 2], link: &Self::Link) -> f64 {
        self.judge(pair, link).log_score
    }

    /// Merges them, the lower number first, and brings what it knows of the union up to date.
    fn merge(&mut self, pair: [usize; 2], verdict: Verdict) -> Result<()>;

    /// Whether a hub's pairs may keep their places in the queue while it grows a little.
    fn tolerates_stale_scores(&self, _hub: usize) -> bool {
        false
    }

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
    let mut queue = Queue::new(rule, run)?;
    // The links that each hub has taken in since all its pairs were scored.
    let mut taken_in = vec![0; rule.clusters().n_parts()];
    while let Some(entry) = queue.pop() {
        run.check()?;
        let pair @ [kept, gone] = entry.pair();
        rule.prepare(pair, |looks| queue.unrivalled(pair, looks))?;
        let [of_kept, of_gone] = pair.map(|cluster| &rule.clusters()[cluster].links);
        let verdict = rule.judge(pair, &of_kept[&gone]);
        taken_in[kept] += of_gone.len();
        // Scoring all of a hub's pairs after each merge would take quadratic time.
        let is_slight = of_kept.len() >= HUB.max(SLIGHT * taken_in[kept]);
        if is_slight && rule.tolerates_stale_scores(kept) {
            let others = Vec::from_iter(of_gone.keys().copied().filter(|&other| other != kept));
            rule.merge(pair, verdict)?;
            let links = &rule.clusters()[kept].links;
            queue
                .patch(entry, others.iter().map(|other| offer(rule, kept, (other, &links[other]))));
        } else {
            taken_in[kept] = 0;
            rule.merge(pair, verdict)?;
            queue.replace(pair, offers(rule, kept, 0));
        }
        run.advance(1);
    }
    Ok(())
}

/// A cluster's pairs with its neighbours from number `first` on.
fn offers(rule: &impl Judge, cluster: usize, first: usize) -> BinaryHeap<Offer> {
    let links = rule.clusters()[cluster].links.iter().filter(|&(&other, _)| other >= first);
    links.map(|link| offer(rule, cluster, link)).collect()
}

fn offer<J: Judge>(rule: &J, cluster: usize, (&other, link): (&usize, &J::Link)) -> Offer {
    let pair = [cluster.min(other), cluster.max(other)];
    let score = ordered_bits(rule.log_score(pair, link));
    Offer { score, pair: Reverse(pair.map(|cluster| cluster as u32)) }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    score: u64,
    pair: Reverse<[u32; 2]>,
}

impl Offer {
    /// Whether neither cluster has changed since the time `made`.
    fn stands(&self, made: u32, changed: &[u32]) -> bool {
        self.pair.0.iter().all(|&cluster| changed[cluster as usize] <= made)
    }
}

/// The best offer that a cluster held when it was last looked at.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct QueuedOffer {
    offer: Offer,
    holder: u32,
    made: u32,
}

impl QueuedOffer {
    fn pair(&self) -> [usize; 2] {
        self.offer.pair.0.map(|cluster| cluster as usize)
    }
}

/// Pairs by score. Each is held by the cluster that changed last, which queues only its best.
struct Queue {
    entries: BinaryHeap<QueuedOffer>,
    held: Vec<BinaryHeap<Offer>>,
    /// The time at which each cluster last changed.
    changed: Vec<u32>,
    now: u32,
}

impl Queue {
    fn new(rule: &impl Judge, run: &Run) -> Result<Self> {
        let len = rule.clusters().n_parts();
        let clusters = (0..len).into_par_iter().with_min_len(TASK_CLUSTERS);
        let held = clusters.map(|cluster| run.check().map(|()| offers(rule, cluster, cluster)));
        let held = held.collect::<Result<_>>()?;
        let mut queue = Self { entries: BinaryHeap::new(), held, changed: vec![0; len], now: 0 };
        (0..len).for_each(|cluster| queue.push_best(cluster));
        Ok(queue)
    }

    /// Queues the best of a cluster's offers that still stand.
    fn push_best(&mut self, cluster: usize) {
        let (held, made) = (&mut self.held[cluster], self.changed[cluster]);
        while held.peek().is_some_and(|offer| !offer.stands(made, &self.changed)) {
            held.pop();
        }
        let best = held.peek().map(|&offer| QueuedOffer { offer, holder: cluster as u32, made });
        self.entries.extend(best);
    }

    /// Voids the offers of two clusters that have merged, for those of their union.
    fn replace(&mut self, [kept, gone]: [usize; 2], offers: BinaryHeap<Offer>) {
        self.now += 1;
        (self.changed[kept], self.changed[gone]) = (self.now, self.now);
        (self.held[kept], self.held[gone]) = (offers, BinaryHeap::new());
        self.push_best(kept);
    }

    /// Like [`Self::replace`], but the offers of the cluster that is kept stand, and it gains some.
    fn patch(&mut self, merged: QueuedOffer, gained: impl Iterator<Item = Offer>) {
        let [kept, gone] = merged.pair();
        self.now += 1;
        (self.changed[gone], self.held[gone]) = (self.now, BinaryHeap::new());
        self.entries.extend(gained.map(|offer| QueuedOffer {
            offer,
            holder: gone as u32,
            made: self.now,
        }));
        if merged.holder as usize == kept {
            self.push_best(kept);
        }
    }

    /// Of the `looks` next entries, the pairs that share no cluster with `taken` or a better one.
    fn unrivalled(&mut self, taken: [usize; 2], looks: usize) -> Vec<[usize; 2]> {
        let best: Vec<QueuedOffer> = std::iter::from_fn(|| self.pop()).take(looks).collect();
        let mut seen = BTreeSet::from(taken);
        let pairs = best.iter().map(QueuedOffer::pair);
        let unrivalled = pairs.filter(|&[a, b]| seen.insert(a) & seen.insert(b)).collect();
        self.entries.extend(best);
        unrivalled
    }

    fn pop(&mut self) -> Option<QueuedOffer> {
        loop {
            let entry = self.entries.pop()?;
            if entry.offer.stands(entry.made, &self.changed) {
                return Some(entry);
            }
            if self.changed[entry.holder as usize] == entry.made {
                self.push_best(entry.holder as usize);
            }
        }
    }
}
