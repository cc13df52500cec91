//! Phase 2: parts gathered from below, by average linkage in rounds.
//!
//! In each round every group names the neighbour with the most affinity for its mass, the strongest of
//! those joins are made, and the graph is contracted. The joins are also the tree inside a part.

use rayon::prelude::*;

use super::graph::RankGraph;
use crate::Result;
use crate::chameleon::TASK_ROWS;
use crate::chameleon::params::{Params, largest_part};
use crate::chameleon::tuning::Tuning;
use crate::graph::{Graph, Groups, HalfEdge, contract};
use crate::points::DisjointSets;
use crate::runtime::memory::{ahead, prefetch_at};
use crate::runtime::tasks::{gather, select};
use crate::runtime::{Run, sort};

/// The rounds end once one makes fewer joins than this share of the groups.
const LEAST_PROGRESS: f64 = 0.1;

/// In many dimensions each part touches hundreds of others, and every border costs time and memory
/// in phase 3. So there may be one for this many vertices, and some to spare on a small input.
const VERTICES_PER_BORDER: usize = 2;
const SPARE_BORDERS: usize = 100_000;

/// Parts may grow this many times larger than usual, to keep their borders that few.
const PART_LEEWAY: f64 = 8.0;

/// While groups are this many times smaller than a part, their shapes hardly matter. So a larger
/// share of them joins, and in larger sets than pairs, which halves the work.
const HASTY_RATIO: f64 = 15.0;
const HASTY_EAGERNESS: f64 = 0.9;
const HASTY_MEMBERS: u8 = 6;

const NONE: u32 = u32::MAX;

/// An offer is its strength, strongest lowest, above its group. This strength follows all others.
const NO_OFFER: u64 = (u32::MAX as u64) << 32;

/// Small, connected groups of vertices.
pub struct Parts {
    pub groups: Groups,
    /// The joins that formed them, in order, as the lowest vertices of both sides, lower first.
    pub joins: Vec<[u32; 2]>,
}

/// Gathers the vertices into parts.
pub fn parts(graph: &RankGraph, params: &Params, run: &Run) -> Result<Parts> {
    run.phase("parts", graph.len());
    let len = graph.len() as f64;
    let [largest, loosest] = match params.max_part_fraction {
        Some(fraction) => [fraction * len; 2],
        None => [1.0, PART_LEEWAY].map(|times| times * params.tuning.part_size * libm::cbrt(len)),
    }
    .map(largest_part);
    let edges = |vertex| {
        graph.arcs(vertex).map(|arc| HalfEdge { target: arc.target, weight: arc.affinity })
    };
    let mut level = Level::of_vertices(graph, largest, &params.tuning);
    let mut groups = level.round(edges, run)?;
    let mut coarse: Option<Graph> = None;
    // For each earlier round, the new group of each old one.
    let mut rounds = Vec::new();
    loop {
        if !made_progress(&groups) {
            let most_borders = SPARE_BORDERS + graph.len() / VERTICES_PER_BORDER;
            if level.largest >= loosest || coarse.as_ref().map_or(0, n_edges) <= most_borders {
                break;
            }
            level.largest = level.largest.saturating_mul(2).min(loosest);
            // With so many borders, each is light.
            level.least_affinity /= 4.0;
        }
        let next = match coarse {
            None => contract(&groups, |_| graph.k, edges, run)?,
            Some(finer) => finer.contract(&groups, run)?,
        };
        rounds.push(groups.into_labels());
        groups = level.round(|group| next.edges(group).iter().copied(), run)?;
        coarse = Some(next);
    }
    let labels = rounds.iter().rfold(groups.into_labels(), |labels, finer| gather(&labels, finer));
    Ok(Parts { groups: Groups::new(labels, level.groups.len()), joins: level.joins })
}

fn n_edges(graph: &Graph) -> usize {
    (0..graph.len()).map(|vertex| graph.edges(vertex).len()).sum()
}

fn made_progress(groups: &Groups) -> bool {
    groups.len() as f64 <= (1.0 - LEAST_PROGRESS) * groups.labels().len() as f64
}

#[derive(Clone, Copy)]
struct Group {
    lowest: u32,
    size: u32,
    /// The sums over its vertices.
    mass: f32,
    density: f32,
}

/// The groups so far, in the order of their lowest vertices.
struct Level {
    groups: Vec<Group>,
    joins: Vec<[u32; 2]>,
    n_vertices: usize,
    largest: u32,
    eagerness: f64,
    least_affinity: f32,
}

impl Level {
    fn of_vertices(graph: &RankGraph, largest: u32, tuning: &Tuning) -> Self {
        let climb = (tuning.climb * (2.0 / graph.density.dimension).min(1.0)) as f32;
        let sparsities = graph.density.sparsity.par_iter().enumerate().with_min_len(TASK_ROWS);
        let groups = sparsities.map(|(vertex, sparsity)| Group {
            lowest: vertex as u32,
            size: 1,
            mass: graph.density.mass(vertex),
            density: libm::expf(-climb * sparsity),
        });
        let n_vertices = graph.len();
        Self {
            groups: groups.collect(),
            joins: Vec::with_capacity(n_vertices),
            n_vertices,
            largest,
            eagerness: tuning.eagerness,
            least_affinity: tuning.least_affinity as f32,
        }
    }

    /// Makes one round of joins, and returns the old groups by new group.
    fn round<I>(&mut self, edges: impl Fn(usize) -> I + Sync, run: &Run) -> Result<Groups>
    where
        I: Iterator<Item = HalfEdge>,
    {
        let len = self.groups.len();
        let mean_size = self.n_vertices as f64 / len as f64;
        let is_hasty = HASTY_RATIO * mean_size <= self.largest.into();
        let (eagerness, most_members) =
            if is_hasty { (HASTY_EAGERNESS, HASTY_MEMBERS) } else { (self.eagerness, 2) };
        let offers = self.offers(edges, eagerness);
        run.check()?;

        let mut sets = DisjointSets::new(len);
        // Of a set's lowest member, the size of the set; of its other members, 0.
        let mut members = vec![1u8; len];
        for (place, &[group, favourite]) in offers.iter().enumerate() {
            let later = ahead(&offers, place);
            sets.prefetch(later);
            prefetch_at(&members, later);
            prefetch_at(&self.groups, later);
            if members[group as usize] != 1 {
                continue;
            }
            let favourite = sets.find(favourite);
            let [kept, gone] = [group.min(favourite), group.max(favourite)].map(|g| g as usize);
            let (a, b) = (self.groups[kept], self.groups[gone]);
            if members[favourite as usize] < most_members && a.size + b.size <= self.largest {
                sets.join(group, favourite);
                members[kept] += std::mem::take(&mut members[gone]);
                let (mass, density) = (a.mass + b.mass, a.density + b.density);
                self.groups[kept] = Group { size: a.size + b.size, mass, density, ..a };
                self.joins.push([a.lowest, b.lowest]);
            }
        }
        run.check()?;
        let label = || {
            let (labels, count) = sets.into_labels();
            Groups::new(labels, count)
        };
        let is_left = |group: u32| members[group as usize] != 0;
        let (old_groups, groups) =
            rayon::join(label, || gather(&self.groups, &select(0..len as u32, is_left)));
        self.groups = groups;
        run.advance(len - self.groups.len());
        Ok(old_groups)
    }

    /// The strongest offers in order, each as a group and its favourite.
    fn offers<I>(&self, edges: impl Fn(usize) -> I + Sync, eagerness: f64) -> Vec<[u32; 2]>
    where
        I: Iterator<Item = HalfEdge>,
    {
        // Denser neighbours appeal more, so a slope goes with its summit and parts end in valleys.
        let appeal = |group: &Group| group.density / (group.size as f32 * group.mass);
        let appeals: Vec<f32> =
            self.groups.par_iter().with_min_len(TASK_ROWS).map(appeal).collect();
        let offer = |(number, group): (usize, &Group)| {
            // The bits of positive floats order as they do, and an integer maximum needs no branch.
            let rated = edges(number).map(|HalfEdge { target, weight }| {
                u64::from((weight * appeals[target as usize]).to_bits()) << 32 | u64::from(target)
            });
            let Some(best) = rated.max() else { return (NONE, NO_OFFER | number as u64) };
            let (rating, favourite) = (f32::from_bits((best >> 32) as u32), best as u32);
            let fits = group.size + self.groups[favourite as usize].size <= self.largest;
            let is_tied = rating >= self.least_affinity * group.mass * appeals[favourite as usize];
            let key =
                u64::from(!(rating * group.size as f32 / (group.density * group.mass)).to_bits())
                    << 32
                    | number as u64;
            (favourite, if fits && is_tied { key } else { NO_OFFER | key })
        };
        let (favourites, mut queue): (Vec<u32>, Vec<u64>) =
            self.groups.par_iter().enumerate().with_min_len(TASK_ROWS).map(offer).unzip();
        let made = queue.iter().filter(|&&offer| offer < NO_OFFER).count();
        let wanted = (eagerness * made as f64).ceil() as usize;
        let mut spare = vec![0; queue.len()];
        sort::select_lowest(&mut queue, wanted, &mut spare);
        drop(spare);
        sort::sort(&mut queue[..wanted]);
        let groups = queue[..wanted].par_iter().with_min_len(TASK_ROWS).map(|&offer| offer as u32);
        groups.map(|group| [group, favourites[group as usize]]).collect()
    }
}
