//! Redrawing one border by random walks.
//!
//! Each vertex in a band along the border is described by where short walks from it end, and takes
//! the side whose vertices it resembles more. Judging it so, rather than by where most walks end,
//! keeps a large cluster from swallowing a small one.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::graph::RankGraph;
use crate::Result;
use crate::chameleon::tuning::Tuning;
use crate::graph::HalfEdge;
use crate::runtime::Run;

/// A vertex's place while it is in no band.
pub const OUTSIDE: u32 = u32::MAX;

/// How far along the queue lists are prefetched.
const AHEAD: usize = 8;

/// The vertices near one border, which are free to change sides, and the fixed ones that they list.
pub struct Band {
    /// The free vertices come first.
    vertices: Vec<u32>,
    /// The side of each: `true` for the first.
    sides: Vec<bool>,
    /// `k` edges for each free vertex, by places in `vertices`. Those that leave both sides weigh 0.
    edges: Vec<HalfEdge>,
    k: usize,
}

impl Band {
    /// Grows a band from the vertices that are `touching` the other side. The `lighter` side has so
    /// many in all. `side` is `None` outside the two clusters. `places` is [`OUTSIDE`] for all their
    /// vertices, and is left so.
    pub fn around(
        (touching, lighter): (&[u32], usize),
        side: impl Fn(u32) -> Option<bool>,
        graph: &RankGraph,
        places: &[AtomicU32],
        tuning: &Tuning,
    ) -> Self {
        let mut queue = Queue { vertices: vec![0; touching.len()], len: 0, places };
        touching.iter().for_each(|&vertex| _ = queue.place(vertex, true));
        let around_lighter = tuning.band_sides * graph.density.dimension * lighter as f64;
        let most = (tuning.band * queue.len as f64).min(around_lighter);
        let mut most = queue.len.max(most as usize);
        let (k, per_affinity) = (graph.k, tuning.walk_affinity.recip() as f32);
        let (mut edges, mut searched, mut hops, mut hop_end) = (Vec::new(), 0, 0, queue.len);
        while searched < queue.len.min(most) {
            queue.reserve(k);
            graph.prefetch_arcs(queue.vertices[(searched + AHEAD).min(queue.len - 1)] as usize);
            edges.extend(graph.arcs(queue.vertices[searched] as usize).map(|arc| {
                let is_inside = side(arc.target).is_some();
                let weight = arc.weight.min(arc.affinity * per_affinity);
                let target = queue.place(arc.target, is_inside);
                HalfEdge { target, weight: weight * f32::from(u8::from(is_inside)) }
            }));
            searched += 1;
            edges.resize(searched * k, HalfEdge { target: 0, weight: 0.0 });
            if searched == hop_end {
                (hops, hop_end) = (hops + 1, queue.len);
                if hops == tuning.band_hops as usize {
                    most = most.min(hop_end.max(tuning.small_band as usize));
                }
            }
        }
        let vertices = queue.finish();
        let sides = vertices.iter().map(|&vertex| side(vertex) == Some(true)).collect();
        Self { vertices, sides, edges, k }
    }

    /// The vertices that belong on the other side, surest first. `masses` are the whole sides'.
    pub fn crossings(
        &self,
        masses: [f64; 2],
        graph: &RankGraph,
        tuning: &Tuning,
        run: &Run,
    ) -> Result<Vec<u32>> {
        let length = (tuning.walk / graph.density.dimension.max(2.0)).max(tuning.steps);
        let length = length.min((masses[0].min(masses[1]) / tuning.rows_per_step).ceil());
        // With this much momentum, a few steps go as far as a walk of that length.
        let steps = length.min(tuning.steps);
        let momentum = ((length - steps) / (length + steps)) as f32;
        // From 1 if all walks end on the first side, to -1. Square roots, as in Hellinger's distance.
        let profile =
            |share: &f32| share.clamp(0.0, 1.0).sqrt() - (1.0 - share).clamp(0.0, 1.0).sqrt();
        let profiles: Vec<f32> =
            self.walk(steps as usize, momentum, graph, run)?.iter().map(profile).collect();

        // Outside the band the profiles are 1 and -1, so only the band moves their midpoint from 0.
        let mut midpoint = 0.0;
        for ((&vertex, &is_first), &profile) in self.vertices.iter().zip(&self.sides).zip(&profiles)
        {
            let shift = f64::from(profile) - if is_first { 1.0 } else { -1.0 };
            let mass = f64::from(graph.density.mass(vertex as usize));
            midpoint += 0.5 * shift * mass / masses[usize::from(!is_first)];
        }
        let crosses = |&at: &usize| (f64::from(profiles[at]) > midpoint) != self.sides[at];
        let mut crossing: Vec<usize> = (0..profiles.len()).filter(crosses).collect();
        let margin = |at: usize| (f64::from(profiles[at]) - midpoint).abs();
        crossing.sort_by(|&a, &b| margin(b).total_cmp(&margin(a)));
        Ok(crossing.into_iter().map(|at| self.vertices[at]).collect())
    }

    /// For each free vertex, the share of its walks that end on the first side.
    fn walk(&self, steps: usize, momentum: f32, graph: &RankGraph, run: &Run) -> Result<Vec<f32>> {
        let rows = || self.edges.chunks_exact(self.k);
        // The weight of the edges among a vertex's own copies.
        let masses = self.vertices[..rows().len()].iter().map(|&v| graph.density.mass(v as usize));
        let loops: Vec<f32> =
            masses.map(|mass| mass * ((mass - 1.0) / graph.k as f32).clamp(0.0, 1.0)).collect();
        let spread = |values: &[f32], sums: &mut [f32]| {
            sums.fill(0.0);
            for (own, row) in rows().enumerate() {
                let value = values[own];
                let mut sum = loops[own] * value;
                for edge in row {
                    sum += edge.weight * values[edge.target as usize];
                    sums[edge.target as usize] += edge.weight * value;
                }
                sums[own] += sum;
            }
        };
        let mut shares: Vec<f32> = self.sides.iter().map(|&side| u8::from(side).into()).collect();
        let [mut before, mut sums, mut degrees] = [(); 3].map(|()| shares.clone());
        spread(&vec![1.0; shares.len()], &mut degrees);
        for left in (0..steps).rev() {
            // A plain last step smooths out the ripples that momentum leaves.
            let momentum = if left > 0 { momentum } else { 0.0 };
            spread(&shares, &mut sums);
            let means = sums.iter().zip(&degrees[..loops.len()]).zip(&shares);
            for (next, ((sum, &degree), &share)) in before.iter_mut().zip(means) {
                let mean = if degree > 0.0 { sum / degree } else { share };
                *next = mean + momentum * (mean - *next);
            }
            std::mem::swap(&mut shares, &mut before);
            run.check()?;
        }
        shares.truncate(loops.len());
        Ok(shares)
    }
}

/// The queue of a breadth-first search: the first `len` of `vertices`.
struct Queue<'a> {
    vertices: Vec<u32>,
    len: usize,
    places: &'a [AtomicU32],
}

impl Queue<'_> {
    fn reserve(&mut self, more: usize) {
        if self.vertices.len() <= self.len + more {
            self.vertices.resize(2 * (self.len + more), 0);
        }
    }

    /// The vertices in order, with their places given up.
    fn finish(mut self) -> Vec<u32> {
        self.vertices.truncate(self.len);
        self.vertices.iter().for_each(|&v| self.places[v as usize].store(OUTSIDE, Relaxed));
        self.vertices
    }

    /// The place of a vertex that `is_inside`, which joins the queue if it is new; else any place.
    ///
    /// Both tests are toss-ups, so this has no branch.
    #[inline(always)]
    fn place(&mut self, vertex: u32, is_inside: bool) -> u32 {
        // Another thread may own the place of a vertex outside.
        let spare = AtomicU32::new((self.len as u32).wrapping_sub(1));
        let slot = select_unpredictable(is_inside, &self.places[vertex as usize], &spare);
        let place = slot.load(Relaxed).min(self.len as u32);
        slot.store(place, Relaxed);
        self.vertices[self.len] = vertex;
        self.len += usize::from(place as usize == self.len);
        place
    }
}
