//! A typical row for each cluster.
//!
//! The exact medoid costs the square of a cluster's size. Large clusters use correlated sequential
//! halving (Baharav and Tse, 2019): all candidates are measured against one random sample of the
//! cluster, and the better ones go on to a larger sample.

use rayon::prelude::*;

use super::{cluster_of, count_clusters};
use crate::Result;
use crate::distance::{Objects, Space, Targets};
use crate::error::ensure;
use crate::runtime::{Random, Run, sort};

/// A round may always measure this many pairs, so the medoid of 512 distinct rows is exact.
const PAIRS_PER_ROUND: usize = 512 * 512;

/// The first round's sample has at least this many rows.
const FIRST_SAMPLE: usize = 32;

/// Each round divides the candidates by this, and multiplies the sample by it.
const STEP: usize = 4;

/// Candidates meet the sample this many rows at a time, which bounds the memory.
const STRIPE: usize = 512;

/// A row, and how many rows it stands for.
#[derive(Debug, Clone, Copy)]
struct WeightedRow {
    row: u32,
    mass: f64,
}

/// For each cluster, the row with the least total distance to the cluster's rows. Ties go by rank.
pub fn medoids(objects: &Objects, labels: &[i64], run: &Run) -> Result<Vec<usize>> {
    let distinct = objects.distinct();
    let is_graph = matches!(objects.space, Space::Graph(_));
    ensure!(!is_graph, "medoids need all distances, and a neighbour graph has only some");
    let mut clusters = vec![Vec::new(); count_clusters(labels, distinct.n_rows())?];
    for (rank, mass) in distinct.each_rank().zip(objects.masses(distinct)) {
        let row = distinct.first_row(rank);
        if let Some(cluster) = cluster_of(labels[row]) {
            clusters[cluster].push(WeightedRow { row: row as u32, mass });
        }
    }
    clusters.par_iter().map(|members| medoid(&objects.space, members, run)).collect()
}

/// For each cluster, the row with the least `spacing`: a typical row where distances are unknown.
pub fn densest_rows(labels: &[i64], spacing: &[f64]) -> Result<Vec<usize>> {
    let mut densest: Vec<Option<usize>> = vec![None; count_clusters(labels, spacing.len())?];
    for (row, &label) in labels.iter().enumerate() {
        if let Some(cluster) = cluster_of(label)
            && densest[cluster].is_none_or(|best| spacing[row] < spacing[best])
        {
            densest[cluster] = Some(row);
        }
    }
    ensure!(densest.iter().all(Option::is_some), "an empty cluster has no typical row");
    Ok(densest.into_iter().flatten().collect())
}

fn medoid(space: &Space, members: &[WeightedRow], run: &Run) -> Result<usize> {
    ensure!(!members.is_empty(), "an empty cluster has no medoid");
    let mut candidates: Vec<u32> = members.iter().map(|member| member.row).collect();
    let mut sample_len = FIRST_SAMPLE.max(PAIRS_PER_ROUND / members.len());
    let mut random = Random::new(0);
    while sample_len < members.len() {
        let sample = draw(members, sample_len, &mut random);
        let keep = candidates.len().div_ceil(STEP);
        candidates = most_central(space, &candidates, &sample, keep, run)?;
        sample_len *= STEP;
    }
    Ok(most_central(space, &candidates, members, 1, run)?[0] as usize)
}

/// One row from each of `len` equal shares of the rows, which are in order of rank.
fn draw(members: &[WeightedRow], len: usize, random: &mut Random) -> Vec<WeightedRow> {
    let total: f64 = members.iter().map(|member| member.mass).sum();
    let (mut current, mut passed) = (0, 0.0);
    let pick = |share: usize| {
        let place = (share as f64 + random.unit()) / len as f64 * total;
        while passed + members[current].mass <= place && current + 1 < members.len() {
            passed += members[current].mass;
            current += 1;
        }
        WeightedRow { mass: 1.0, ..members[current] }
    };
    (0..len).map(pick).collect()
}

/// The `keep` candidates with the least total distance to `others`, in the order given.
fn most_central(
    space: &Space,
    candidates: &[u32],
    others: &[WeightedRow],
    keep: usize,
    run: &Run,
) -> Result<Vec<u32>> {
    let mut totals = vec![0.0; candidates.len()];
    for stripe in others.chunks(STRIPE) {
        let targets = Targets::new(space, stripe.iter().map(|member| member.row).collect())?;
        totals.par_iter_mut().zip(candidates).with_min_len(64).try_for_each_init(
            || (targets.scratch(), vec![0.0; stripe.len()]),
            |(scratch, distances), (total, &row)| {
                targets.keys((space, row as usize), 0, [distances], scratch);
                space.to_distances(distances);
                let weighted = distances.iter().zip(stripe);
                *total += weighted.map(|(d, other)| d * other.mass).sum::<f64>();
                run.check()
            },
        )?;
    }
    let mut best = sort::order_by(totals.len(), |place| totals[place], |place| place);
    best.truncate(keep);
    best.sort_unstable();
    Ok(best.into_iter().map(|place| candidates[place as usize]).collect())
}
