//! Links between whole parts, which reach further than the rows' own lists.
//!
//! In many dimensions a tight family of rows lists only itself, and the top of the tree would have
//! nothing to go by. Given only a graph, there is no way to measure these links.

use super::Least;
use super::survey::{Border, Survey};
use crate::Result;
use crate::chameleon::components::nearest_first;
use crate::chameleon::params::Params;
use crate::chameleon::sample::Sample;
use crate::distance::Space;
use crate::graph::Groups;
use crate::neighbors::NeighborLists;
use crate::points::DisjointSets;
use crate::runtime::Run;

/// Links each part to the nearest few, as their densest vertices see them. A link's weight falls
/// with the mass that lies nearer, as an edge's does with its rank.
pub fn link_parts(
    survey: &mut Survey,
    sample: &Sample,
    parts: &Groups,
    params: &Params,
    run: &Run,
) -> Result<()> {
    let (Sample { objects, distinct, lists, density, .. }, tuning) = (sample, &params.tuning);
    let fade = ((density.dimension.round() - 2.0) / (tuning.full_dimension - 2.0)).min(1.0);
    if fade <= 0.0 || matches!(objects.space, Space::Graph(_)) {
        return Ok(());
    }
    let fade = fade * (tuning.far_rows / sample.len() as f64).min(1.0);
    let densest = |part: usize| {
        let sparsity = |&&vertex: &&u32| density.sparsity[vertex as usize];
        let vertex = parts.members(part).iter().min_by(|a, b| sparsity(a).total_cmp(&sparsity(b)));
        lists.ranks()[*vertex.expect("no part is empty") as usize]
    };
    let centres = distinct.only(&Vec::from_iter((0..parts.len()).map(densest)));
    let k = tuning.fewest_neighbors as usize;
    let near = NeighborLists::among(&objects.space, &centres, k, params.search, &run.unwatched())?;
    for (vertex, &part) in near.ranks().iter().enumerate() {
        let (neighbors, distances) = near.of(vertex);
        let own = survey.bodies[part as usize];
        let mut nearer = own.mass;
        for (&other, &distance) in neighbors.iter().zip(distances) {
            let other = near.ranks()[other as usize] as usize;
            let body = survey.bodies[other];
            nearer += body.mass;
            let span = libm::log(f64::from(density.length(distance)) / tuning.far_reach);
            let valley = (span - own.sparsity().max(body.sparsity())).max(0.0);
            let share = fade * fade * tuning.far_weight * libm::exp(-tuning.valley * valley);
            let weight = share * own.mass * body.mass / nearer;
            survey.connect(part as usize, other, Border::far(weight.max(FAINTEST)));
        }
    }
    Ok(())
}

/// The weight of a link that only says where a cluster goes.
const FAINTEST: f64 = 1e-100;

/// Links each component that is too small to be a cluster to the nearest part outside it.
///
/// Given only a graph, nothing says where it belongs. It stays apart, unless the caller has set a
/// least size: then it joins the largest component.
pub fn bridge_small_components(
    survey: &mut Survey,
    sample: &Sample,
    parts: &Groups,
    least: Least,
    run: &Run,
) -> Result<()> {
    let mut components = ConnectedParts::of(survey);
    let roots: Vec<u32> =
        (0..parts.len() as u32).filter(|&p| components.sets.find(p) == p).collect();
    if roots.len() == 1 || roots.iter().all(|&root| components.mass(root) >= least.mass) {
        return Ok(());
    }
    let pairs: Vec<[u32; 2]> = match &sample.objects.space {
        Space::Graph(_) if !least.is_given => Vec::new(),
        Space::Graph(_) => {
            let mass = |root: &&u32| components.masses[**root as usize];
            let largest = roots.iter().max_by(|a, b| mass(a).total_cmp(&mass(b)));
            roots.iter().map(|root| [*root, *largest.unwrap_or(root)]).collect()
        }
        space => {
            let pairs = nearest_first(&ranks_by_part(sample, parts), space, &sample.distinct, run)?;
            pairs.into_iter().map(|(pair, _)| pair).collect()
        }
    };
    for [a, b] in pairs {
        if components.mass(a).min(components.mass(b)) < least.mass && components.join(a, b) {
            survey.connect(a as usize, b as usize, Border::far(FAINTEST));
        }
    }
    Ok(())
}

fn ranks_by_part(sample: &Sample, parts: &Groups) -> Groups {
    let mut labels = vec![0; sample.len()];
    for (&rank, &part) in sample.lists.ranks().iter().zip(parts.labels()) {
        labels[rank as usize] = part;
    }
    Groups::new(labels, parts.len())
}

/// The connected sets of parts.
struct ConnectedParts {
    sets: DisjointSets,
    /// Of each set's lowest part, the mass of the whole set.
    masses: Vec<f64>,
}

impl ConnectedParts {
    fn of(survey: &Survey) -> Self {
        let masses: Vec<f64> = survey.bodies.iter().map(|body| body.mass).collect();
        let mut components = Self { sets: DisjointSets::new(masses.len()), masses };
        for (part, borders) in survey.borders.iter().enumerate() {
            for &other in borders.keys().filter(|&&other| other < part) {
                components.join(part as u32, other as u32);
            }
        }
        components
    }

    fn mass(&mut self, part: u32) -> f64 {
        self.masses[self.sets.find(part) as usize]
    }

    /// Whether the two parts were in different components until now.
    fn join(&mut self, a: u32, b: u32) -> bool {
        let Some([kept, gone]) = self.sets.join(a, b) else { return false };
        self.masses[kept as usize] += self.masses[gone as usize];
        true
    }
}
