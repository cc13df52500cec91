//! Redrawing the borders of the top joins, which are as ragged as the parts that they run between.
//!
//! A move between the two sides of a join leaves the sides of every later join as they were. So all
//! borders can be smoothed at once, and their moves then made from the earliest join to the last.

use rayon::prelude::*;

use super::band::{Band, Crossing};
use super::constants::{BAND_DEPTH, LEAST_SEPARATION, TOUCHING_NEIGHBORS};
use super::graph::PullGraph;
use super::score::Join;
use crate::Result;
use crate::chameleon::density::vertices;
use crate::graph::Groups;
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
    let rounds = Band::rounds(graph.density.dimension);
    run.phase("borders", top.len());

    let smooth = |places: &mut Vec<u32>, (step, touching): (usize, Vec<u32>)| {
        let sides = cells.sides(step);
        let side = |vertex: u32| sides[cells.of_vertex[vertex as usize] as usize];
        let band = Band::around(touching, side, top[step].peaks, graph, places);
        run.advance(1);
        Ok((step, band.smooth(rounds, run)?))
    };
    let is_distinct = |join: &Join| join.judged.and_then(|j| j.separation) > Some(LEAST_SEPARATION);
    let mut tasks: Vec<_> = cells.touching(graph).into_iter().enumerate().collect();
    tasks.retain(|(step, touching)| rounds > 0 && !touching.is_empty() && is_distinct(&top[*step]));
    let places = || vec![0; graph.len()];
    let crossings: Vec<_> =
        tasks.into_par_iter().map_init(places, smooth).collect::<Result<_>>()?;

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
