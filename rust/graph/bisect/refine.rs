//! Improving a cut by moving single vertices (Fiduccia and Mattheyses, 1982).
//!
//! A pass moves the vertex of greatest gain again and again, even at a loss, and then goes back to
//! the best cut that it saw. Only vertices near the cut are ever looked at.

use std::collections::BinaryHeap;

use super::{Bisection, ordered};
use crate::Result;
use crate::graph::{Graph, Groups};
use crate::runtime::Run;

/// Passes end sooner when one takes less than [`LEAST_PROGRESS`] of the weight off the cut.
const MOST_PASSES: usize = 8;
const LEAST_PROGRESS: f64 = 0.02;

/// A pass gives up after this many moves in a row that find no better cut.
const PATIENCE: usize = 20;

/// Moves between two looks at whether the run is cancelled.
const MOVES_PER_CHECK: usize = 1 << 10;

/// What is known of one vertex.
#[derive(Clone, Copy, Default)]
struct Vertex {
    /// What moving it would take off the cut.
    gain: f32,
    /// How many of its edges are cut.
    crossing: u32,
    side: bool,
    /// Whether `gain` has been worked out. If not, no edge of the vertex is cut.
    known: bool,
    /// Whether it has moved in this pass.
    locked: bool,
}

/// A cut that is being improved.
pub struct Refinement<'a> {
    graph: &'a Graph,
    sizes: &'a [u32],
    least_side: u32,
    vertices: Vec<Vertex>,
    /// The vertices whose gain is known, which include the ends of every cut edge.
    known: Vec<u32>,
    totals: [u32; 2],
    weight: f64,
}

impl<'a> Refinement<'a> {
    /// The cut between `sides`, each of which should hold at least `least_side` in size.
    pub fn new(graph: &'a Graph, sizes: &'a [u32], least_side: u32, sides: &[bool]) -> Self {
        let mut totals = [0; 2];
        sides.iter().zip(sizes).for_each(|(&side, size)| totals[usize::from(side)] += size);
        let vertices = sides.iter().map(|&side| Vertex { side, ..Vertex::default() }).collect();
        Self { graph, sizes, least_side, vertices, known: Vec::new(), totals, weight: 0.0 }
            .examined(0..graph.len() as u32)
    }

    /// The same cut in the finer graph whose `groups` are this one's vertices.
    pub fn project(
        &self,
        groups: &Groups,
        graph: &'a Graph,
        sizes: &'a [u32],
        least_side: u32,
    ) -> Self {
        let sides = groups.labels().iter().map(|&group| self.vertices[group as usize].side);
        let vertices = sides.map(|side| Vertex { side, ..Vertex::default() }).collect();
        let near = self.border().flat_map(|group| groups.members(group as usize)).copied();
        let known = Vec::with_capacity(4 * self.known.len());
        Self { graph, sizes, least_side, vertices, known, totals: self.totals, weight: 0.0 }
            .examined(near)
    }

    /// Lower is better: first how much size the smaller side lacks, then the weight.
    pub fn cost(&self) -> (u32, f64) {
        (self.least_side.saturating_sub(self.totals[0].min(self.totals[1])), self.weight)
    }

    /// Improves the cut.
    pub fn refine(&mut self, run: &Run) -> Result<()> {
        for _ in 0..MOST_PASSES {
            let (shortfall, weight) = self.cost();
            if (shortfall, weight) <= (0, 0.0) {
                break;
            }
            self.pass(run)?;
            if self.cost() >= (shortfall, weight * (1.0 - LEAST_PROGRESS)) {
                break;
            }
        }
        Ok(())
    }

    /// The result, added up afresh: the running weight has gathered rounding errors.
    pub fn finish(&self) -> Bisection {
        let sides: Vec<bool> = self.vertices.iter().map(|vertex| vertex.side).collect();
        let (mut weight, mut n_edges) = (0.0, 0);
        for vertex in self.border().filter(|&vertex| sides[vertex as usize]) {
            for edge in self.graph.edges(vertex as usize) {
                if !sides[edge.target as usize] {
                    weight += f64::from(edge.weight);
                    n_edges += 1;
                }
            }
        }
        Bisection { sides, weight, n_edges }
    }

    fn border(&self) -> impl Iterator<Item = u32> {
        self.known.iter().copied().filter(|&vertex| self.vertices[vertex as usize].crossing > 0)
    }

    /// Works out the gains of `near`, which holds both ends of every cut edge, and the weight.
    fn examined(mut self, near: impl Iterator<Item = u32>) -> Self {
        self.weight = near.map(|vertex| f64::from(self.examine(vertex))).sum::<f64>() / 2.0;
        self
    }

    /// Works out a vertex's gain, and returns the weight of its cut edges.
    #[inline]
    fn examine(&mut self, vertex: u32) -> f32 {
        let side = self.vertices[vertex as usize].side;
        let (mut all, mut cut, mut crossing) = (0.0, 0.0, 0);
        for edge in self.graph.edges(vertex as usize) {
            let crosses = u32::from(self.vertices[edge.target as usize].side != side);
            all += edge.weight;
            cut += f32::from_bits(edge.weight.to_bits() * crosses);
            crossing += crosses;
        }
        let gain = 2.0 * cut - all;
        self.vertices[vertex as usize] =
            Vertex { gain, crossing, side, known: true, locked: false };
        self.known.push(vertex);
        cut
    }

    fn pass(&mut self, run: &Run) -> Result<()> {
        let mut queues = Queues::of(self.border(), &self.vertices);
        let mut moves = Vec::with_capacity(2 * PATIENCE);
        let (mut best, mut best_moves) = (self.cost(), 0);
        let mut risen = Vec::with_capacity(64);
        let mut unvisited = 0..self.graph.len() as u32;
        while moves.len() < best_moves + PATIENCE {
            if moves.len() % MOVES_PER_CHECK == 0 {
                run.check()?;
            }
            let Some(vertex) = self.choose(&mut queues, &mut unvisited) else { break };
            self.vertices[vertex as usize].locked = true;
            let queue = &mut queues.0[usize::from(self.vertices[vertex as usize].side)];
            let n_risen = self.flip(vertex, &mut risen);
            risen[..n_risen].iter().for_each(|&entry| queue.push(entry));
            moves.push(vertex);
            if self.cost() < best {
                (best, best_moves) = (self.cost(), moves.len());
            }
        }
        moves[best_moves..].iter().rev().for_each(|&vertex| _ = self.flip(vertex, &mut risen));
        moves.iter().for_each(|&vertex| self.vertices[vertex as usize].locked = false);
        self.weight = best.1;
        Ok(())
    }

    /// The next vertex to move. A side may fall one vertex short, which lets two trade places.
    fn choose(&mut self, queues: &mut Queues, unvisited: &mut std::ops::Range<u32>) -> Option<u32> {
        let larger = self.totals[1] > self.totals[0];
        if self.cost().0 == 0 {
            let [from_larger, from_smaller] =
                [larger, !larger].map(|side| queues.greatest_gain(side, &self.vertices));
            return queues.pop(if from_smaller > from_larger { !larger } else { larger });
        }
        if queues.greatest_gain(larger, &self.vertices).is_some() {
            return queues.pop(larger);
        }
        // The border is used up, so balance has to come from another component.
        let vertex = unvisited.find(|&vertex| {
            let state = self.vertices[vertex as usize];
            state.side == larger && !state.locked
        })?;
        if !self.vertices[vertex as usize].known {
            self.examine(vertex);
        }
        Some(vertex)
    }

    /// Moves a vertex across. The neighbours that it leaves behind, and that may still move, are
    /// put first in `risen`, and counted. Which they are is unpredictable, so nothing branches on it.
    #[inline]
    fn flip(&mut self, vertex: u32, risen: &mut Vec<u64>) -> usize {
        let edges = self.graph.edges(vertex as usize);
        let Vertex { side, gain, crossing, .. } = self.vertices[vertex as usize];
        risen.resize(risen.len().max(edges.len()), 0);
        let mut n_risen = 0;
        for edge in edges {
            if !self.vertices[edge.target as usize].known {
                self.examine(edge.target);
            }
            let neighbor = &mut self.vertices[edge.target as usize];
            let is_joined = u32::from(neighbor.side != side);
            neighbor.gain += f32::from_bits((2.0 * edge.weight).to_bits() | is_joined << 31);
            neighbor.crossing = neighbor.crossing + 1 - 2 * is_joined;
            risen[n_risen] = entry(edge.target, neighbor.gain);
            n_risen += usize::from((neighbor.side == side) & !neighbor.locked);
        }
        let moved = &mut self.vertices[vertex as usize];
        (moved.side, moved.gain, moved.crossing) = (!side, -gain, edges.len() as u32 - crossing);
        self.totals[usize::from(side)] -= self.sizes[vertex as usize];
        self.totals[usize::from(!side)] += self.sizes[vertex as usize];
        self.weight -= f64::from(gain);
        n_risen
    }
}

/// Each side's border by gain. A vertex is queued again when its gain rises; when it falls, the
/// old entry is put right only if it comes to the top.
struct Queues([BinaryHeap<u64>; 2]);

impl Queues {
    fn of(border: impl Iterator<Item = u32>, vertices: &[Vertex]) -> Self {
        let mut entries = [Vec::with_capacity(256), Vec::with_capacity(256)];
        for vertex in border {
            let state = vertices[vertex as usize];
            entries[usize::from(state.side)].push(entry(vertex, state.gain));
        }
        Self(entries.map(BinaryHeap::from))
    }

    /// Brings a side's best vertex to the top, and returns a number that orders as its gain.
    fn greatest_gain(&mut self, side: bool, vertices: &[Vertex]) -> Option<u64> {
        loop {
            let mut top = self.0[usize::from(side)].peek_mut()?;
            let state = vertices[*top as u32 as usize];
            let current = entry(*top as u32, state.gain);
            if state.locked || state.crossing == 0 {
                std::collections::binary_heap::PeekMut::pop(top);
            } else if *top == current {
                return Some(current >> 32);
            } else {
                *top = current;
            }
        }
    }

    fn pop(&mut self, side: bool) -> Option<u32> {
        self.0[usize::from(side)].pop().map(|entry| entry as u32)
    }
}

/// A vertex under a number that orders as its gain does.
#[inline]
fn entry(vertex: u32, gain: f32) -> u64 {
    u64::from(ordered(gain.to_bits()) as u32 ^ 1 << 31) << 32 | u64::from(vertex)
}
