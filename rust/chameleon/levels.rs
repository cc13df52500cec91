//! Which levels of the tree are worth looking at.
//!
//! Going down from the root, each split votes for the levels below it if its sides look distinct,
//! and against them if they don't. A level also gains by the drop in score that separates the
//! merges below it from those above.

use super::history::{History, Judged};
use super::tuning::Tuning;

/// The chosen level, and a coarser and a finer one where the tree has them.
const MOST_SUGGESTIONS: usize = 3;

/// Under the paper's rules, sides look distinct once `RI * RC * RC` is below this. Inside one
/// cluster both factors are near 1.
const PUBLISHED_BOUNDARY: f64 = 0.15;

/// Other levels come from giving every split more or fewer votes, in steps of this size.
const BIAS_STEP: f64 = 0.125;

/// Scores are rounded down to a multiple of one over this, so that their sum never passes 1.
const SCORE_STEPS: usize = 1 << 20;

/// The number of clusters with the most votes.
pub fn elect(history: &History, dimension: f64, tuning: &Tuning) -> usize {
    winner(&votes(history, dimension, tuning), 0.0).max(history.fewest_clusters)
}

/// The `chosen` number of clusters, and then others that differ from it and from each other.
///
/// A level's score is its persistence: the range of biases under which it wins. None is put above
/// the chosen level's, and they add up to at most 1.
pub fn suggest(
    history: &History,
    chosen: usize,
    dimension: f64,
    tuning: &Tuning,
) -> Vec<(usize, f64)> {
    let votes = votes(history, dimension, tuning);
    let steps = (tuning.most_votes / BIAS_STEP) as usize;
    let winners = [1.0, -1.0].map(|sign| {
        Vec::from_iter((1..=steps).map(|step| winner(&votes, sign * step as f64 * BIAS_STEP)))
    });
    let differs = |level: usize, others: &[usize]| {
        let ratio = |&other: &usize| level.max(other) as f64 / level.min(other) as f64;
        level > 1 && others.iter().all(|other| ratio(other) >= tuning.view_ratio)
    };
    let mut levels = vec![chosen];
    levels.extend(history.clump_level.filter(|&level| differs(level, &[chosen])));
    let first = (tuning.view_bias / BIAS_STEP) as usize;
    for side in winners.iter().rev().cycle().take(4) {
        // From the usual bias outwards, and failing that inwards.
        let mut offered = side[first..].iter().chain(side[..first].iter().rev()).copied();
        let found = offered.find(|&level| differs(level, &levels));
        levels.extend(found);
    }
    levels.truncate(MOST_SUGGESTIONS);

    let wins = |level: usize| 1 + winners.iter().flatten().filter(|&&won| won == level).count();
    let mut wins: Vec<_> = levels.iter().map(|&level| (level, wins(level))).collect();
    wins[0].1 = wins.iter().map(|&(_, wins)| wins).max().unwrap_or(1);
    wins.sort_by_key(|&(_, wins)| std::cmp::Reverse(wins));
    let total: usize = wins.iter().map(|&(_, wins)| wins).sum();
    wins.into_iter()
        .map(|(level, wins)| (level, (wins * SCORE_STEPS / total) as f64 / SCORE_STEPS as f64))
        .collect()
}

/// The level with the most votes if each split had `bias` more; the coarsest on a tie.
fn winner(votes: &[f64], bias: f64) -> usize {
    let biased = (1..).zip(votes).map(|(level, votes)| (level, votes + bias * level as f64));
    biased.fold((1, f64::NEG_INFINITY), |best, own| if own.1 > best.1 { own } else { best }).0
}

/// The votes for 1, 2, ... clusters.
fn votes(history: &History, dimension: f64, tuning: &Tuning) -> Vec<f64> {
    let trust = (3.0 * (dimension - 1.0)).clamp(tuning.line_trust, 1.0);
    // In many dimensions there are drops between all the coarse levels, and they say less.
    let per_drop = tuning.votes_per_drop * (2.0 / dimension).min(1.0);
    // From the finest level up, and relative to it.
    let mut votes = vec![0.0];
    let (mut running, mut lowest) = (0.0, f64::INFINITY);
    for merge in &history.judged {
        let score = merge.verdict.log_score;
        if score < lowest && (lowest.is_finite() || score.is_infinite()) {
            *votes.last_mut().expect("there is a level") +=
                per_drop * (trust * (lowest - score)).min(tuning.most_drop);
        }
        lowest = lowest.min(score);
        running -= tuning.most_votes * libm::tanh(separation(merge) / tuning.most_votes);
        votes.push(running);
    }
    votes.reverse();
    // Apart from its unconnected pieces, the data may have no structure.
    let is_unconnected = |merge: &&Judged| separation(merge) == f64::INFINITY;
    votes[history.judged.iter().rev().take_while(is_unconnected).count()] += tuning.head_start;
    votes
}

/// Above 0 if the two sides of a merge look distinct.
fn separation(&Judged { verdict, separation }: &Judged) -> f64 {
    separation.unwrap_or_else(|| {
        let likeness = verdict.interconnectivity * verdict.closeness * verdict.closeness;
        libm::log(PUBLISHED_BOUNDARY / likeness)
    })
}
