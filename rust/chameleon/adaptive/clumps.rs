//! Near-copies: a few vertices that lie far nearer to each other than to any other.
//!
//! They fill each other's lists, which then say little about the cluster around them. So where they
//! are common, each clump becomes one vertex, as identical rows do, and the search is repeated.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::Result;
use crate::chameleon::density::{quantile, vertices};
use crate::chameleon::history::History;
use crate::chameleon::params::Params;
use crate::chameleon::sample::Sample;
use crate::chameleon::tuning::Tuning;
use crate::graph::Groups;
use crate::neighbors::NeighborLists;
use crate::points::{DisjointSets, Distinct, Rank};
use crate::runtime::Run;

/// What is needed to tell a history of clumps as one of the distinct rows.
#[derive(Default)]
pub struct Collapsed {
    /// The merges inside the clumps.
    merges: Vec<[u32; 2]>,
    /// The lowest of the original ranks in each clump. Empty if nothing was collapsed.
    lowest: Vec<u32>,
    /// Whether the clumps are wide enough to be groups, rather than copies with rounding errors.
    pub are_groups: bool,
}

impl Collapsed {
    fn original(&self, rank: u32) -> u32 {
        self.lowest.get(rank as usize).copied().unwrap_or(rank)
    }

    pub fn expand(mut self, mut history: History) -> History {
        if !self.lowest.is_empty() {
            history.left.iter_mut().for_each(|node| node.rank = self.original(node.rank));
            let above = history.merges.iter().map(|sides| sides.map(|rank| self.original(rank)));
            let above: Vec<_> = above.collect();
            self.merges.extend(above);
            history.merges = self.merges;
            history.clump_level = Some(self.lowest.len());
        }
        history
    }
}

/// Collapses the clumps for as long as they are common, and corrects the spacing of the rest.
pub fn collapse(sample: &mut Sample, params: &Params, run: &Run) -> Result<Collapsed> {
    let (tuning, mut collapsed) = (&params.tuning, Collapsed::default());
    loop {
        let clumps = find(sample, tuning);
        run.check()?;
        let spare = clumps.iter().map(|clump| clump.share_spare()).sum::<f64>();
        if clumps.is_empty() || spare < tuning.clump_share * sample.len() as f64 {
            space_piles(sample, &clumps, tuning);
            return Ok(collapsed);
        }
        let gaps = clumps.iter().map(|clump| clump.gap.into());
        collapsed.are_groups = quantile(gaps, 0.5) < tuning.copy_gap;
        let groups = link(sample, &clumps, &mut collapsed);
        let lowest = (0..groups.len()).map(|group| collapsed.original(groups.members(group)[0]));
        collapsed.lowest = lowest.collect();

        let (objects, distinct) = (sample.objects, regroup(&sample.distinct, &groups));
        let k = params.n_neighbors(distinct.len(), objects.space.width());
        let lists = NeighborLists::among(&objects.space, &distinct, k, params.search, run)?;
        *sample = Sample::new(objects, Cow::Owned(distinct), Cow::Owned(lists), params);
    }
}

/// A vertex whose first `mates` neighbours are its near-copies.
struct Member {
    vertex: usize,
    mates: usize,
    /// The length to the next neighbour, over that to the last mate.
    gap: f32,
}

impl Member {
    /// Its share of the vertices that collapsing its clump would save.
    fn share_spare(&self) -> f64 {
        self.mates as f64 / (self.mates + 1) as f64
    }
}

/// The members of the largest clumps on which all of their members agree.
fn find(sample: &Sample, tuning: &Tuning) -> Vec<Member> {
    let Sample { lists, density, .. } = sample;
    let least_gaps: Vec<f64> = (1..lists.k().min(u64::BITS as usize))
        .map(|mates| libm::pow(tuning.pair_gap, 1.0 / mates as f64).max(tuning.clump_gap))
        .map(|gap| if sample.objects.has_squared_distances() { gap * gap } else { gap })
        .collect();
    // For each vertex, a bit for each number of neighbours after which there is a gap.
    let gaps = vertices(lists).map(|vertex| {
        let steps = lists.of(vertex).1.windows(2).zip(&least_gaps).zip(1..);
        steps.fold(0u64, |gaps, ((step, least), mates)| {
            gaps | u64::from(step[1] >= least * step[0]) << mates
        })
    });
    let gaps: Vec<u64> = gaps.collect();

    let lowest = |vertex: u32, mates| {
        lists.nearest(vertex as usize, mates).0.iter().fold(vertex, |a, &b| a.min(b))
    };
    let member = |vertex: usize| {
        let has_gap = |vertex: usize, mates: usize| gaps[vertex] >> mates & 1 == 1;
        let is_agreed = |&mates: &usize| {
            let agrees = |&other: &u32| {
                has_gap(other as usize, mates)
                    && lowest(other, mates) == lowest(vertex as u32, mates)
            };
            has_gap(vertex, mates) && lists.nearest(vertex, mates).0.iter().all(agrees)
        };
        let mates = (1..=gaps[vertex].checked_ilog2()? as usize).rfind(is_agreed)?;
        let length = |place: usize| density.length(lists.of(vertex).1[place]);
        Some(Member { vertex, mates, gap: length(mates) / length(mates - 1) })
    };
    vertices(lists).filter_map(member).collect()
}

/// Records the merges inside the clumps, by single linkage, and returns the ranks by clump.
fn link(sample: &Sample, members: &[Member], collapsed: &mut Collapsed) -> Groups {
    let ranks = sample.lists.ranks();
    let edges = members.iter().flat_map(|member| {
        let (mates, distances) = sample.lists.nearest(member.vertex, member.mates);
        let ends = mates.iter().map(|&mate| [ranks[member.vertex], ranks[mate as usize]]);
        distances.iter().map(|distance| distance.to_bits()).zip(ends)
    });
    let mut edges: Vec<_> = edges.filter(|(_, ends)| ends[0] < ends[1]).collect();
    edges.par_sort_unstable();
    let mut sets = DisjointSets::new(sample.len());
    for (_, [a, b]) in edges {
        let sides = sets.join(a, b).map(|sides| sides.map(|rank| collapsed.original(rank)));
        collapsed.merges.extend(sides);
    }
    let (labels, count) = sets.into_labels();
    Groups::new(labels, count)
}

/// One object for each group of ranks. The first row of its lowest rank stands for it.
fn regroup(distinct: &Distinct, groups: &Groups) -> Distinct {
    let rows = (0..groups.len()).flat_map(|group| {
        let rows = groups.members(group).iter().flat_map(|&rank| distinct.rows(Rank(rank)));
        rows.enumerate().map(|(place, &row)| (row, place > 0))
    });
    let rows: Vec<_> = rows.collect();
    Distinct::from_sorted(rows.len(), |place| rows[place])
}

/// The list of a pile of copies or near-copies tells how far away the rest is, and not how dense
/// the pile is. So it is taken to be at least as dense as its surroundings.
fn space_piles(sample: &mut Sample, members: &[Member], tuning: &Tuning) {
    let Sample { lists, density, .. } = sample;
    let mass = |vertex: usize| f64::from(density.mass(vertex));
    // A pile weighs as much as a few typical vertices, and as a few of its lighter neighbours.
    let is_pile = |vertex: usize, mates: usize| {
        let (inside, outside) = lists.of(vertex).0.split_at(mates);
        let masses = |listed: &[u32]| Vec::from_iter(listed.iter().map(|&v| mass(v as usize)));
        let own = mass(vertex) + masses(inside).iter().sum::<f64>();
        own >= tuning.fewest_rows * quantile(masses(outside).into_iter(), 0.25).max(1.0)
    };
    let mut is_piled: Vec<bool> =
        vertices(lists).map(|v| density.has_masses() && is_pile(v, 0)).collect();
    members
        .iter()
        .for_each(|member| is_piled[member.vertex] = is_pile(member.vertex, member.mates));
    for vertex in (0..lists.len()).filter(|&vertex| is_piled[vertex]) {
        let loose = lists.of(vertex).0.iter().filter(|&&other| !is_piled[other as usize]);
        let spacings = loose.map(|&other| density.spacing[other as usize]);
        let (sum, count) = spacings.fold((0.0, 0.0), |(sum, count), own| (sum + own, count + 1.0));
        density.limit_spacing(vertex, if count > 0.0 { sum / count } else { 1.0 }, lists);
    }
}
