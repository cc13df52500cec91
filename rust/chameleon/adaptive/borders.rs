//! Redrawing the borders of the top joins, which are as ragged as the parts that they run between.
//!
//! In a band along a border each vertex takes the mean side of its neighbours, again and again,
//! while the clusters' peaks hold still. That straightens the border, and since neighbour lists
//! lean towards higher density, it also slides it down into the valley.
//!
//! A move between the two sides of a join leaves the sides of every later join as they were. So all
//! borders can be smoothed at once, and their moves then made from the earliest join to the last.

use rayon::prelude::*;

use super::constants::{BAND_DEPTH, SMOOTHING_ROUNDS, TOUCHING_NEIGHBORS};
use super::graph::PullGraph;
use super::score::Join;
use crate::Result;
use crate::chameleon::density::vertices;
use crate::graph::{Edge, Groups};
use crate::points::DisjointSets;
use crate::runtime::Run;

/// For each vertex, the vertex beside which it goes in the tree: itself, unless it changed sides.
pub fn redraw(
    graph: &PullGraph,
    parts: &Groups,
    joins: &[Join],
    min_cluster_size: Option<usize>,
    run: &Run,
) -> Result<Vec<u32>> {
    let judged = joins.partition_point(|join| join.judged.is_none());
    let (lower, top) = joins.split_at(judged.max(joins.len().saturating_sub(graph.len().isqrt())));
    let cells = Cells::new(parts, lower, top);
    run.phase("borders", top.len());

    let smooth = |places: &mut Vec<u32>, (step, touching): (usize, Vec<u32>)| {
        let sides = cells.sides(step);
        let side = |vertex: u32| sides[cells.of_vertex[vertex as usize] as usize];
        let band = Band::around(touching, side, top[step].peaks, graph, places);
        run.advance(1);
        Ok((step, band.smooth(run)?))
    };
    let touching = cells.touching(graph).into_par_iter().enumerate();
    let tasks = touching.filter(|(_, touching)| !touching.is_empty());
    let crossings: Vec<_> =
        tasks.map_init(|| vec![0; graph.len()], smooth).collect::<Result<_>>()?;

    let mut hosts = Hosts::new(graph, parts, &joins[..judged], min_cluster_size);
    for (step, crossing) in crossings {
        let sides = cells.sides(step);
        hosts.settle(crossing, |host| sides[cells.of_vertex[host as usize] as usize]);
        run.check()?;
    }
    Ok(hosts.hosts)
}

/// The cluster of each part once `joins` are made, and the number of clusters.
fn clusters_after(joins: &[Join], n_parts: usize) -> (Vec<u32>, usize) {
    let mut sets = DisjointSets::new(n_parts);
    for &Join { sides: [a, b], .. } in joins {
        sets.join(a, b);
    }
    sets.into_labels()
}

/// The clusters that the top joins start from, and the tree of those joins.
struct Cells {
    of_vertex: Vec<u32>,
    /// The lowest cell of each side of each join.
    joins: Vec<[u32; 2]>,
    /// The join in which each cell is the higher of the two; past the last if there is none.
    steps: Vec<usize>,
}

impl Cells {
    fn new(parts: &Groups, lower: &[Join], top: &[Join]) -> Self {
        let (mut of_part, len) = clusters_after(lower, parts.len());
        // Cells that no top join touches become one, so there are at most two for each join.
        let mut numbers = vec![0; len];
        top.iter()
            .flat_map(|join| join.sides)
            .for_each(|p| numbers[of_part[p as usize] as usize] = 1);
        let mut count = 0;
        for number in numbers.iter_mut().filter(|number| **number == 1) {
            count += 1;
            *number = count;
        }
        of_part.iter_mut().for_each(|cell| *cell = numbers[*cell as usize]);

        let joins: Vec<_> =
            top.iter().map(|join| join.sides.map(|p| of_part[p as usize])).collect();
        let mut steps = vec![joins.len(); count as usize + 1];
        joins.iter().enumerate().for_each(|(step, &[_, gone])| steps[gone as usize] = step);
        let of_vertex = parts.labels().iter().map(|&part| of_part[part as usize]).collect();
        Self { of_vertex, joins, steps }
    }

    /// For each cell: 1 on the first side of a join, -1 on the second, and else 0.
    fn sides(&self, step: usize) -> Vec<i8> {
        let mut sides = vec![0; self.steps.len()];
        let [first, second] = self.joins[step];
        (sides[first as usize], sides[second as usize]) = (1, -1);
        for &[kept, gone] in self.joins[..step].iter().rev() {
            sides[gone as usize] = sides[kept as usize];
        }
        sides
    }

    /// The join that brings two neighbouring cells together.
    fn meeting(&self, mut cells: [u32; 2]) -> usize {
        loop {
            let steps = cells.map(|cell| self.steps[cell as usize]);
            let sooner = usize::from(steps[1] < steps[0]);
            cells[sooner] = self.joins[steps[sooner]][0];
            if cells[0] == cells[1] {
                return steps[sooner];
            }
        }
    }

    /// For each join, the vertices at which its sides touch. Sides that a gap parts have none.
    fn touching(&self, graph: &PullGraph) -> Vec<Vec<u32>> {
        let across = |vertex: usize| {
            let nearest = graph.lists.of(vertex).0.iter().take(TOUCHING_NEIGHBORS);
            nearest.filter_map(move |&other| {
                let cells = [self.of_vertex[vertex], self.of_vertex[other as usize]];
                (cells[0] != cells[1]).then(|| (self.meeting(cells), [vertex as u32, other]))
            })
        };
        let mut touching = vec![Vec::new(); self.joins.len()];
        for (step, ends) in vertices(graph.lists).flat_map_iter(across).collect::<Vec<_>>() {
            touching[step].extend(ends);
        }
        touching
    }
}

/// The vertices near one border that are free to change sides.
struct Band {
    vertices: Vec<u32>,
    /// From 1 for the first side to -1 for the second: two that are fixed, then one for each vertex.
    leanings: Vec<f32>,
    /// `k` for each vertex, to places in `leanings`.
    edges: Vec<Edge>,
    /// For each vertex, one over the weight of its edges and itself.
    shares: Vec<f32>,
}

const FIXED: [f32; 2] = [1.0, -1.0];

impl Band {
    /// `places` has a zero for every vertex of the graph, and is left so.
    fn around(
        touching: Vec<u32>,
        side: impl Fn(u32) -> i8,
        peaks: [f32; 2],
        graph: &PullGraph,
        places: &mut [u32],
    ) -> Self {
        let mut vertices = Vec::new();
        let mut reach = |vertex: u32, vertices: &mut Vec<u32>| {
            if places[vertex as usize] == 0 && side(vertex) != 0 {
                places[vertex as usize] = 1;
                vertices.push(vertex);
            }
        };
        touching.into_iter().for_each(|vertex| reach(vertex, &mut vertices));
        let mut searched = 0;
        for _ in 0..BAND_DEPTH {
            for place in std::mem::replace(&mut searched, vertices.len())..vertices.len() {
                let neighbors = graph.lists.of(vertices[place] as usize).0;
                neighbors.iter().for_each(|&other| reach(other, &mut vertices));
            }
        }
        vertices.iter().for_each(|&vertex| places[vertex as usize] = 0);

        let home = |vertex: u32| usize::from(side(vertex) < 0);
        vertices.retain(|&vertex| graph.density.sparsity[vertex as usize] > peaks[home(vertex)]);
        vertices
            .iter()
            .zip(FIXED.len() as u32..)
            .for_each(|(&v, place)| places[v as usize] = place);
        let k = graph.lists.k();
        let mut edges = vec![Edge { target: 0, weight: 0.0 }; vertices.len() * k];
        let mut shares = Vec::with_capacity(vertices.len());
        for (row, &vertex) in edges.chunks_exact_mut(k).zip(&vertices) {
            let mut total = 1.0;
            for (local, Edge { target, weight }) in row.iter_mut().zip(graph.edges(vertex as usize))
            {
                let weight = weight * f32::from(side(target).abs());
                *local = Edge { target: places[target as usize].max(home(target) as u32), weight };
                total += weight;
            }
            shares.push(f32::recip(total));
        }
        vertices.iter().for_each(|&vertex| places[vertex as usize] = 0);
        let leanings = FIXED.into_iter().chain(vertices.iter().map(|&v| side(v).into())).collect();
        Self { vertices, leanings, edges, shares }
    }

    /// The vertices that end up on the other side.
    fn smooth(self, run: &Run) -> Result<Vec<Crossing>> {
        let k = (self.edges.len() / self.vertices.len().max(1)).max(1);
        let (mut now, mut next) = (self.leanings.clone(), self.leanings.clone());
        for _ in 0..SMOOTHING_ROUNDS {
            let rows = self.edges.chunks_exact(k).zip(&self.shares).zip(&now[FIXED.len()..]);
            for (leaning, ((row, share), own)) in next[FIXED.len()..].iter_mut().zip(rows) {
                let pulled: f32 =
                    row.iter().map(|edge| edge.weight * now[edge.target as usize]).sum();
                *leaning = (pulled + own) * share;
            }
            std::mem::swap(&mut now, &mut next);
            run.check()?;
        }
        let changes = self.leanings.iter().zip(&now).skip(FIXED.len()).zip(&self.vertices);
        let crossed = changes.filter(|((before, after), _)| *before * *after < 0.0);
        Ok(crossed.map(|((&from, _), &vertex)| Crossing { vertex, to: -from as i8 }).collect())
    }
}

/// A vertex that belongs on the other side of a border.
#[derive(Clone, Copy)]
struct Crossing {
    vertex: u32,
    to: i8,
}

/// Where each vertex has got to.
struct Hosts<'a> {
    graph: &'a PullGraph<'a>,
    parts: &'a Groups,
    hosts: Vec<u32>,
    /// For each part, its cluster at the lowest level that has no small ones.
    owners: Vec<u32>,
    /// How many rows each of those clusters can give up.
    spare_rows: Vec<usize>,
    is_crossing: Vec<bool>,
}

impl<'a> Hosts<'a> {
    fn new(graph: &'a PullGraph, parts: &'a Groups, small: &[Join], least: Option<usize>) -> Self {
        let (owners, len) = clusters_after(small, parts.len());
        let mut spare_rows = vec![0; len];
        for (vertex, &part) in parts.labels().iter().enumerate() {
            spare_rows[owners[part as usize] as usize] += graph.density.rows(vertex);
        }
        spare_rows.iter_mut().for_each(|rows| *rows = rows.saturating_sub(least.unwrap_or(0)));
        let hosts = (0..graph.len() as u32).collect();
        Self { graph, parts, hosts, owners, spare_rows, is_crossing: vec![false; graph.len()] }
    }

    /// Puts each vertex beside its nearest neighbour on its new side, working inwards from there.
    fn settle(&mut self, mut waiting: Vec<Crossing>, side: impl Fn(u32) -> i8) {
        waiting.iter().for_each(|crossing| self.is_crossing[crossing.vertex as usize] = true);
        for _ in 0..=2 * BAND_DEPTH {
            let host = |crossing: &Crossing| {
                let neighbors = self.graph.lists.of(crossing.vertex as usize).0.iter();
                let settled = neighbors.filter(|&&other| !self.is_crossing[other as usize]);
                settled
                    .map(|&other| self.hosts[other as usize])
                    .find(|&host| side(host) == crossing.to)
            };
            let mut found = waiting.iter().map(host).collect::<Vec<_>>().into_iter();
            waiting.retain(|crossing| {
                let host = found.next().flatten();
                host.inspect(|&host| self.relocate(crossing.vertex as usize, host)).is_none()
            });
        }
        waiting.iter().for_each(|crossing| self.is_crossing[crossing.vertex as usize] = false);
    }

    fn relocate(&mut self, vertex: usize, host: u32) {
        let owner = |host: u32| self.owners[self.parts.labels()[host as usize] as usize] as usize;
        let (from, to, rows) =
            (owner(self.hosts[vertex]), owner(host), self.graph.density.rows(vertex));
        if self.spare_rows[from] >= rows {
            self.spare_rows[from] -= rows;
            self.spare_rows[to] += rows;
            self.hosts[vertex] = host;
        }
        self.is_crossing[vertex] = false;
    }
}
