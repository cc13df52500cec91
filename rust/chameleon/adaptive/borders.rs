//! Redrawing the borders of the top joins, which are as ragged as the parts that they run between.
//!
//! It goes from the root down. A vertex that changes sides takes a place in the tree beside one on
//! its new side, its *host*. So cuts stay nested, and none depends on the number of clusters.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use rayon::prelude::*;

use super::Least;
use super::band::{Band, OUTSIDE};
use super::graph::RankGraph;
use super::score::Join;
use crate::Result;
use crate::chameleon::tuning::Tuning;
use crate::graph::Groups;
use crate::points::DisjointSets;
use crate::runtime::Run;

/// Two sides touch where a vertex has one of this many nearest neighbours on the other.
const TOUCHING_NEIGHBORS: usize = 3;

/// Where the vertices have got to.
pub struct Redrawn {
    /// For each vertex, the one beside which it goes in the tree: itself, unless it changed sides.
    pub hosts: Vec<u32>,
    /// The *cells*: the clusters that the judged joins start from. Some may have lost all vertices.
    pub cells: Groups,
    pub cell_of_part: Vec<u32>,
}

pub fn redraw(
    graph: &RankGraph,
    parts: &Groups,
    joins: &[Join],
    least: Least,
    tuning: &Tuning,
    run: &Run,
) -> Result<Redrawn> {
    let (small, judged) = joins.split_at(joins.partition_point(|join| join.judged.is_none()));
    let mut sets = DisjointSets::new(parts.len());
    small.iter().for_each(|join| _ = sets.join(join.sides[0], join.sides[1]));
    let (cell_of_part, n_cells) = sets.into_labels();
    let pairs = judged.iter().map(|join| join.sides.map(|part| cell_of_part[part as usize]));
    let n_top =
        (4 * graph.len()).isqrt().min((tuning.redrawn_splits * graph.density.dimension) as usize);
    let (cell_at, waves) = lay_out(&pairs.collect::<Vec<_>>(), n_cells, n_top);

    let mut position_of_cell = vec![0; n_cells];
    (0..).zip(&cell_at).for_each(|(position, &cell)| position_of_cell[cell as usize] = position);
    let position = |&part: &u32| position_of_cell[cell_of_part[part as usize] as usize];
    let mut state =
        State::new(graph, parts.labels().iter().map(position).collect(), n_cells, least);

    run.phase("borders", judged.len().min(n_top));
    let places: Vec<AtomicU32> = (0..graph.len()).map(|_| AtomicU32::new(OUTSIDE)).collect();
    for wave in waves {
        let crossings = wave.par_iter().map(|split| state.crossings(split, &places, tuning, run));
        for (split, crossing) in wave.iter().zip(crossings.collect::<Result<Vec<_>>>()?) {
            state.settle(crossing, split);
        }
        run.advance(wave.len());
    }
    let cells = state.positions.iter().map(|&position| cell_at[position as usize]).collect();
    Ok(Redrawn { hosts: state.hosts, cells: Groups::new(cells, n_cells), cell_of_part })
}

/// The positions of the cells on each side of a join.
struct Split([Range<u32>; 2]);

/// Orders the cells so that every cluster is a range. Returns that order, and the last `n_top`
/// joins by their depth in the tree: those of one depth share no vertex.
fn lay_out(joins: &[[u32; 2]], n_cells: usize, n_top: usize) -> (Vec<u32>, Vec<Vec<Split>>) {
    let mut sizes = vec![1; n_cells];
    let mut is_root = vec![true; n_cells];
    for &[kept, gone] in joins {
        sizes[kept as usize] += sizes[gone as usize];
        is_root[gone as usize] = false;
    }
    let (mut starts, mut depths, mut end) = (vec![0; n_cells], vec![0; n_cells], 0);
    for root in (0..n_cells).filter(|&cell| is_root[cell]) {
        starts[root] = end;
        end += sizes[root];
    }
    let mut waves: Vec<Vec<Split>> = Vec::new();
    for (nth, join) in joins.iter().rev().enumerate() {
        let [kept, gone] = join.map(|cell| cell as usize);
        sizes[kept] -= sizes[gone];
        starts[gone] = starts[kept] + sizes[kept];
        let depth = depths[kept];
        (depths[kept], depths[gone]) = (depth + 1, depth + 1);
        if nth < n_top {
            waves.resize_with(waves.len().max(depth + 1), Vec::new);
            waves[depth]
                .push(Split([kept, gone].map(|cell| starts[cell]..starts[cell] + sizes[cell])));
        }
    }
    let mut cell_at = vec![0; n_cells];
    (0..).zip(starts).for_each(|(cell, start)| cell_at[start as usize] = cell);
    (cell_at, waves)
}

struct State<'a> {
    graph: &'a RankGraph<'a>,
    hosts: Vec<u32>,
    /// The position of each vertex's cell.
    positions: Vec<u32>,
    /// At each position, the vertices that are there or once were.
    visitors: Vec<Vec<u32>>,
    /// At each position, the mass now and at first.
    masses: Vec<[f64; 2]>,
    least: Least,
}

impl<'a> State<'a> {
    fn new(graph: &'a RankGraph, positions: Vec<u32>, len: usize, least: Least) -> Self {
        let (mut visitors, mut masses) = (vec![Vec::new(); len], vec![[0.0; 2]; len]);
        for (vertex, &position) in positions.iter().enumerate() {
            visitors[position as usize].push(vertex as u32);
            let mass = masses[position as usize][0] + f64::from(graph.density.mass(vertex));
            masses[position as usize] = [mass; 2];
        }
        Self { graph, hosts: (0..graph.len() as u32).collect(), positions, visitors, masses, least }
    }

    /// `true` on the first side of a split, `false` on the second, and else `None`.
    #[inline(always)]
    fn side(&self, vertex: u32, Split([first, second]): &Split) -> Option<bool> {
        let position = self.positions[vertex as usize];
        (first.start..second.end).contains(&position).then_some(position < first.end)
    }

    fn members(&self, position: u32) -> impl Iterator<Item = u32> {
        let visitors = self.visitors[position as usize].iter().copied();
        visitors.filter(move |&vertex| self.positions[vertex as usize] == position)
    }

    /// The vertices that belong on the other side of a split.
    fn crossings(
        &self,
        split: &Split,
        places: &[AtomicU32],
        tuning: &Tuning,
        run: &Run,
    ) -> Result<Vec<u32>> {
        let mass = |side: &Range<u32>| side.clone().map(|at| self.masses[at as usize][0]).sum();
        let masses: [f64; 2] = split.0.each_ref().map(mass);
        // Looking only from the lighter side keeps a lopsided tree from taking quadratic time.
        let is_first = masses[0] <= masses[1];
        let mut touching = Vec::new();
        for vertex in split.0[usize::from(!is_first)].clone().flat_map(|at| self.members(at)) {
            for &other in self.graph.lists.nearest(vertex as usize, TOUCHING_NEIGHBORS).0 {
                if self.side(other, split) == Some(!is_first) {
                    touching.extend([vertex, other]);
                }
            }
        }
        let band = Band::around(&touching, |v| self.side(v, split), self.graph, places, tuning);
        band.crossings(masses, self.graph, tuning, run)
    }

    /// Puts each vertex beside its nearest neighbour on the other side, working inwards from there.
    fn settle(&mut self, crossing: Vec<u32>, split: &Split) {
        let mut waiting: Vec<_> = crossing.iter().map(|&v| (v, self.side(v, split))).collect();
        // A vertex that is about to leave is no host.
        let mut is_leaving: std::collections::HashSet<u32> = crossing.into_iter().collect();
        loop {
            let host = |&(vertex, from): &(u32, Option<bool>)| {
                let mut listed = self.graph.arcs(vertex as usize).map(|arc| arc.target);
                let to = from.map(|side| !side);
                listed.find(|&other| self.side(other, split) == to && !is_leaving.contains(&other))
            };
            let mut found = waiting.iter().map(host).collect::<Vec<_>>().into_iter();
            let before = waiting.len();
            waiting.retain(|&(vertex, from)| {
                let Some(neighbor) = found.next().flatten() else { return true };
                if self.side(vertex, split) == from && self.side(neighbor, split) != from {
                    self.leave(vertex, neighbor);
                }
                is_leaving.remove(&vertex);
                false
            });
            if waiting.len() == before {
                return;
            }
        }
    }

    /// Moves a vertex beside another. No cell may be left too small to be a cluster: if it has lost
    /// most of its mass the rest follows, and else the vertex stays.
    fn leave(&mut self, vertex: u32, neighbor: u32) {
        let from = self.positions[vertex as usize];
        let [now, at_first] = self.masses[from as usize];
        let left = now - f64::from(self.graph.density.mass(vertex as usize));
        if left >= self.least.mass {
            self.relocate(vertex, neighbor);
        } else if 2.0 * left < at_first {
            let members: Vec<u32> = self.members(from).collect();
            members.into_iter().for_each(|member| self.relocate(member, neighbor));
        }
    }

    fn relocate(&mut self, vertex: u32, neighbor: u32) {
        let (own, other) = (vertex as usize, neighbor as usize);
        let (from, to) = (self.positions[own] as usize, self.positions[other] as usize);
        let mass = f64::from(self.graph.density.mass(own));
        self.masses[from][0] -= mass;
        self.masses[to][0] += mass;
        self.visitors[to].push(vertex);
        (self.positions[own], self.hosts[own]) = (self.positions[other], self.hosts[other]);
    }
}
