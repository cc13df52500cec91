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
    let mut votes = votes(history, dimension, tuning);
    // A single cluster is no view of anything.
    votes[0] = f64::NEG_INFINITY;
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
    // The more dimensions, the less chance moves a border's weight, and the less a drop says.
    let fading = (2.0 / dimension).min(1.0);
    let per_drop = tuning.votes_per_drop * fading;
    // From the finest level up.
    let (mut drops, mut lowest) = (Vec::new(), f64::INFINITY);
    for score in history.judged.iter().map(|merge| merge.verdict.log_score) {
        let is_drop = score < lowest && (lowest.is_finite() || score.is_infinite());
        drops.push(if is_drop { (trust * (lowest - score)).min(tuning.most_drop) } else { 0.0 });
        lowest = lowest.min(score);
    }
    let mut bonuses = vec![0.0];
    bonuses.extend(drops.iter().rev().map(|drop| per_drop * drop));
    // Apart from its unconnected pieces, the data may have no structure.
    let splits = history.judged.iter().rev().map(separation);
    let unconnected = splits.clone().take_while(|&split| split == f64::INFINITY).count();
    bonuses[unconnected] = f64::max(bonuses[unconnected], tuning.head_start * fading.sqrt());

    let totals = splits.scan(0.0, |total, split| {
        *total += tuning.most_votes * libm::tanh(split / tuning.most_votes);
        Some(*total)
    });
    std::iter::once(0.0).chain(totals).zip(bonuses).map(|(total, bonus)| total + bonus).collect()
}

/// Above 0 if the two sides of a merge look distinct.
fn separation(&Judged { verdict, separation }: &Judged) -> f64 {
    separation.unwrap_or_else(|| {
        let likeness = verdict.interconnectivity * verdict.closeness * verdict.closeness;
        libm::log(PUBLISHED_BOUNDARY / likeness)
    })
}
