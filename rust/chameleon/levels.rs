//! Which levels of the tree are worth looking at.
//!
//! Going down from the root, each split votes for the levels below it if its sides look distinct,
//! and against them if they don't. A level also gains by the drop in score that separates the
//! merges below it from those above.

use super::history::{History, Judged};

const MOST_SUGGESTIONS: usize = 5;

/// The votes that a level gains when the scores drop by a factor of e.
const VOTES_PER_DROP: f64 = 0.55;

/// A larger drop says no more, and the drop to clusters with no edge between them is infinite.
const MOST_DROP: f64 = 7.0;

/// Under the paper's rules, sides look distinct once `RI * RC * RC` is below this. Inside one
/// cluster both factors are near 1.
const PUBLISHED_BOUNDARY: f64 = 0.15;

/// The best few numbers of clusters, best first and at least one. Scores add up to at most 1.
pub fn suggest(history: &History, dimension: f64) -> Vec<(usize, f64)> {
    // On a line, one chance gap is a whole border, so the scores drop far for no reason.
    let trust = (3.0 * (dimension - 1.0)).clamp(0.25, 1.0);
    // The votes for each level, from the finest up, relative to the finest.
    let mut votes = vec![0.0];
    let (mut running, mut lowest) = (0.0, f64::INFINITY);
    for merge in &history.judged {
        let score = merge.verdict.log_score;
        if score < lowest && (lowest.is_finite() || score.is_infinite()) {
            *votes.last_mut().expect("there is a level") +=
                VOTES_PER_DROP * (trust * (lowest - score)).min(MOST_DROP);
        }
        lowest = lowest.min(score);
        running -= libm::tanh(separation(merge));
        votes.push(running);
    }

    let most = votes.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let odds = votes.iter().rev().map(|votes| libm::exp(votes - most));
    let total: f64 = odds.clone().sum();
    let mut levels: Vec<_> = (1..).zip(odds.map(|odds| odds / total)).collect();
    levels.sort_by(|a, b| b.1.total_cmp(&a.1));
    if let Some(stop) = history.stopped_at {
        levels = vec![(stop, 1.0)]
            .into_iter()
            .chain(levels.into_iter().filter(|l| l.0 != stop))
            .collect();
    }
    levels.truncate(MOST_SUGGESTIONS);
    levels
}

/// Above 0 if the two sides of a merge look distinct.
fn separation(&Judged { verdict, separation }: &Judged) -> f64 {
    separation.unwrap_or_else(|| {
        let likeness = verdict.interconnectivity * verdict.closeness * verdict.closeness;
        libm::log(PUBLISHED_BOUNDARY / likeness)
    })
}
