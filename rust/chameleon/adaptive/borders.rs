//! Redrawing the borders of the top joins, which are as ragged as the parts that they run between.
//!
//! It goes from the root down. A vertex that changes sides takes a place in the tree beside one on
//! its new side, its *anchor*. So cuts stay nested, and none depends on the number of clusters.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHashSet;

use super::Least;
use super::band::{Band, OUTSIDE};
use super::graph::RankGraph;
use super::score::Join;
use crate::Result;
use crate::chameleon::tuning::Tuning;
use crate::graph::Groups;
use crate::points::DisjointSets;
use crate::runtime::Run;
use crate::runtime::memory::{ahead, prefetch, shared_u32};
use crate::runtime::tasks::{gather, select};

/// Two sides touch where a vertex has one of this many nearest neighbours on the other.
const TOUCHING_NEIGHBORS: usize = 3;

/// Where the vertices have got to.
pub struct Redrawn {
    /// For each vertex, the one beside which it goes in the tree: itself, unless it changed sides.
    pub anchors: Vec<u32>,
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
    let n_top = (4 * graph.len()).isqrt().min(tuning.redrawn_splits as usize);
    let (cell_at, splits) = lay_out(&pairs.collect::<Vec<_>>(), n_cells, n_top);

    let mut position_of_cell = vec![0; n_cells];
    (0..).zip(&cell_at).for_each(|(position, &cell)| position_of_cell[cell as usize] = position);
    let position = |&part: &u32| position_of_cell[cell_of_part[part as usize] as usize];
    let mut positions: Vec<u32> = parts.labels().iter().map(position).collect();
    let mut cells = vec![Cell::default(); n_cells];
    for part in 0..parts.len() {
        let (members, cell) = (parts.members(part), &mut cells[position(&(part as u32)) as usize]);
        cell.visitors.extend(members);
        cell.mass +=
            members.iter().map(|&v| f64::from(graph.density.mass(v as usize))).sum::<f64>();
        cell.first_mass = cell.mass;
    }

    run.phase("borders", splits.len());
    let mut anchors: Vec<u32> = (0..graph.len() as u32).collect();
    let state = State {
        graph,
        anchors: shared_u32(&mut anchors),
        positions: shared_u32(&mut positions),
        places: (0..graph.len()).map(|_| AtomicU32::new(OUTSIDE)).collect(),
        least,
        tuning,
        run,
    };
    state.redraw(splits, Cells { first: 0, all: &mut cells })?;
    let cells = Groups::new(gather(&cell_at, &positions), n_cells);
    Ok(Redrawn { anchors, cells, cell_of_part })
}

/// The positions of the cells on each side of a join.
struct Split([Range<u32>; 2]);

/// Orders the cells so that every cluster is a range. Returns that order, and the last `n_top`
/// joins from the top down.
fn lay_out(joins: &[[u32; 2]], n_cells: usize, n_top: usize) -> (Vec<u32>, Vec<Split>) {
    let mut sizes = vec![1; n_cells];
    let mut is_root = vec![true; n_cells];
    for &[kept, gone] in joins {
        sizes[kept as usize] += sizes[gone as usize];
        is_root[gone as usize] = false;
    }
    let (mut starts, mut end) = (vec![0; n_cells], 0);
    for root in (0..n_cells).filter(|&cell| is_root[cell]) {
        starts[root] = end;
        end += sizes[root];
    }
    let mut splits = Vec::new();
    for join in joins.iter().rev() {
        let [kept, gone] = join.map(|cell| cell as usize);
        sizes[kept] -= sizes[gone];
        starts[gone] = starts[kept] + sizes[kept];
        splits.push(Split([kept, gone].map(|cell| starts[cell]..starts[cell] + sizes[cell])));
    }
    splits.truncate(n_top);
    let mut cell_at = vec![0; n_cells];
    (0..).zip(starts).for_each(|(cell, start)| cell_at[start as usize] = cell);
    (cell_at, splits)
}

#[derive(Clone, Default)]
struct Cell {
    /// The vertices that are in it or once were.
    visitors: Vec<u32>,
    mass: f64,
    first_mass: f64,
}

/// The cells from position `first` on.
struct Cells<'a> {
    first: u32,
    all: &'a mut [Cell],
}

impl Cells<'_> {
    fn at(&mut self, position: u32) -> &mut Cell {
        &mut self.all[(position - self.first) as usize]
    }
}

/// Splits that run at once share no vertex, and see of each other's only that they lie outside.
struct State<'a> {
    graph: &'a RankGraph<'a>,
    anchors: &'a [AtomicU32],
    /// The position of each vertex's cell.
    positions: &'a [AtomicU32],
    /// Working space for the bands.
    places: Vec<AtomicU32>,
    least: Least,
    tuning: &'a Tuning,
    run: &'a Run,
}

impl State<'_> {
    /// Redraws the first of `splits`, and then those to either side of its border in parallel.
    fn redraw(&self, splits: Vec<Split>, mut cells: Cells) -> Result<()> {
        let Some(split) = splits.first() else { return Ok(()) };
        self.settle(self.crossings(split, &mut cells)?, split, &mut cells);
        self.run.advance(1);
        let border = split.0[1].start;
        let (low, high) = splits.into_iter().skip(1).partition(|split| split.0[0].start < border);
        let (below, above) = cells.all.split_at_mut((border - cells.first) as usize);
        let (low, high) = rayon::join(
            || self.redraw(low, Cells { first: cells.first, all: below }),
            || self.redraw(high, Cells { first: border, all: above }),
        );
        low.and(high)
    }

    #[inline(always)]
    fn position(&self, vertex: u32) -> u32 {
        self.positions[vertex as usize].load(Relaxed)
    }

    /// `true` on the first side of a split, `false` on the second, and else `None`.
    #[inline(always)]
    fn side(&self, vertex: u32, Split([first, second]): &Split) -> Option<bool> {
        let position = self.position(vertex);
        let is_inside = position.wrapping_sub(first.start) < second.end - first.start;
        is_inside.then_some(position < first.end)
    }

    fn members(&self, position: u32, cells: &mut Cells) -> Vec<u32> {
        select(cells.at(position).visitors.iter().copied(), |v| self.position(v) == position)
    }

    /// The vertices that belong on the other side of a split.
    fn crossings(&self, split: &Split, cells: &mut Cells) -> Result<Vec<u32>> {
        let masses: [f64; 2] = split.0.clone().map(|side| side.map(|at| cells.at(at).mass).sum());
        // Looking only from the lighter side keeps a lopsided tree from taking quadratic time.
        let is_first = masses[0] <= masses[1];
        let [lighter, heavier] = [!is_first, is_first].map(|side| &split.0[usize::from(side)]);
        let members: Vec<u32> = lighter.clone().flat_map(|at| self.members(at, cells)).collect();
        let nearest = |vertex: u32| {
            let listed = self.graph.lists.targets(vertex as usize);
            &listed[..listed.len().min(TOUCHING_NEIGHBORS)]
        };
        let mut touching = Vec::new();
        for (place, &vertex) in members.iter().enumerate() {
            prefetch(nearest(ahead(&members, place)));
            for &other in nearest(vertex).iter().filter(|&&other| other != u32::MAX) {
                if self.position(other).wrapping_sub(heavier.start) < heavier.end - heavier.start {
                    touching.extend([vertex, other]);
                }
            }
        }
        let Self { graph, places, tuning, run, .. } = self;
        Band::around((&touching, members.len()), |v| self.side(v, split), graph, places, tuning)
            .crossings(masses, graph, tuning, run)
    }

    /// Puts each vertex beside its nearest neighbour on the other side, working inwards from there.
    fn settle(&self, crossing: Vec<u32>, split: &Split, cells: &mut Cells) {
        let mut waiting: Vec<_> = crossing.iter().map(|&v| (v, self.side(v, split))).collect();
        // A vertex that is about to leave is no anchor.
        let mut is_leaving: FxHashSet<u32> = crossing.into_iter().collect();
        loop {
            let anchor = |&(vertex, from): &(u32, Option<bool>)| {
                let mut listed = self.graph.arcs(vertex as usize).map(|arc| arc.target);
                let to = from.map(|side| !side);
                listed.find(|&other| self.side(other, split) == to && !is_leaving.contains(&other))
            };
            let mut found = waiting.iter().map(anchor).collect::<Vec<_>>().into_iter();
            let before = waiting.len();
            waiting.retain(|&(vertex, from)| {
                let Some(neighbor) = found.next().flatten() else { return true };
                if self.side(vertex, split) == from && self.side(neighbor, split) != from {
                    self.leave(vertex, neighbor, cells);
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
    fn leave(&self, vertex: u32, neighbor: u32, cells: &mut Cells) {
        let from = self.position(vertex);
        let left = cells.at(from).mass - f64::from(self.graph.density.mass(vertex as usize));
        if left >= self.least.mass {
            self.relocate(vertex, neighbor, cells);
        } else if 2.0 * left < cells.at(from).first_mass {
            self.members(from, cells).into_iter().for_each(|v| self.relocate(v, neighbor, cells));
        }
    }

    fn relocate(&self, vertex: u32, neighbor: u32, cells: &mut Cells) {
        let mass = f64::from(self.graph.density.mass(vertex as usize));
        cells.at(self.position(vertex)).mass -= mass;
        let joined = cells.at(self.position(neighbor));
        joined.mass += mass;
        joined.visitors.push(vertex);
        for of_vertex in [self.positions, self.anchors] {
            of_vertex[vertex as usize].store(of_vertex[neighbor as usize].load(Relaxed), Relaxed);
        }
    }
}
