//! Edges for the small components, which would otherwise merge last and each use up a cluster.

use super::constants::{FAR, ONE_WAY};
use super::graph::PullGraph;
use super::score::Smallness;
use super::survey::{Body, Border, Survey};
use crate::Result;
use crate::chameleon::components::nearest_first;
use crate::distance::{Objects, Space};
use crate::graph::Groups;
use crate::points::DisjointSets;
use crate::runtime::Run;

/// Ties each small component to the nearest part outside it or, given only a graph, to the largest
/// component. One that has enough rows stays apart unless it is known to be near.
pub fn add(
    survey: &mut Survey,
    graph: &PullGraph,
    parts: &Groups,
    smallness: Smallness,
    objects: &Objects,
    run: &Run,
) -> Result<()> {
    let mut components = Components::of(survey);
    let roots: Vec<u32> =
        (0..parts.len() as u32).filter(|&p| components.sets.find(p) == p).collect();
    if roots.len() == 1 || !roots.iter().any(|&root| smallness.is_small(&components.body(root))) {
        return Ok(());
    }
    let pairs = if matches!(objects.space, Space::Graph(_)) {
        let largest = roots.iter().copied().max_by_key(|&root| components.body(root).rows);
        roots.iter().map(|&root| ([root, largest.unwrap_or(root)], f64::INFINITY)).collect()
    } else {
        nearest_first(&ranks_by_part(graph, parts), objects, run)?
    };
    for ([a, b], distance) in pairs {
        let sparsity = libm::logf(graph.density.relative(distance));
        let mut needs_bridge = |from: u32, to: u32| {
            let is_near =
                f64::from(sparsity - libm::logf(FAR)) < survey.bodies[to as usize].sparsity();
            let body = components.body(from);
            smallness.has_few_rows(&body) || (is_near && smallness.is_small(&body))
        };
        if (needs_bridge(a, b) || needs_bridge(b, a)) && components.join(a, b) {
            survey.connect(
                a as usize,
                b as usize,
                Border::of_edge(ONE_WAY, f32::EPSILON, sparsity),
            );
        }
    }
    Ok(())
}

fn ranks_by_part(graph: &PullGraph, parts: &Groups) -> Groups {
    let mut labels = vec![0; graph.len()];
    for (&rank, &part) in graph.lists.ranks().iter().zip(parts.labels()) {
        labels[rank as usize] = part;
    }
    Groups::new(labels, parts.len())
}

/// The connected sets of parts.
struct Components {
    sets: DisjointSets,
    /// Of each set's lowest part, the body of the whole set.
    bodies: Vec<Body>,
}

impl Components {
    fn of(survey: &Survey) -> Self {
        let bodies = survey.bodies.clone();
        let mut components = Self { sets: DisjointSets::new(bodies.len()), bodies };
        for (part, borders) in survey.borders.iter().enumerate() {
            for (&other, _) in borders.range(..part) {
                components.join(part as u32, other as u32);
            }
        }
        components
    }

    fn body(&mut self, part: u32) -> Body {
        self.bodies[self.sets.find(part) as usize]
    }

    /// Whether the two parts were in different components until now.
    fn join(&mut self, a: u32, b: u32) -> bool {
        let Some([kept, gone]) = self.sets.join(a, b) else { return false };
        let gone = self.bodies[gone as usize];
        self.bodies[kept as usize] += gone;
        true
    }
}
