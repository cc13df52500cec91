//! Approximate neighbours of new rows, by beam search of the graph that NN-descent found.
//!
//! A search starts from the nearest of some *entrances*, which lie within two links of every
//! vertex. So it reaches a small group that nothing links to the rest.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::circles::Links;
use super::doubts::{STRANGE, is_within_noise};
use super::lists::{Entry, LINE, Line, Lists, insert};
use super::marks::Marks;
use super::sketch::{Scale, Wide};
use super::{Descent, sample};
use crate::Result;
use crate::distance::Points;
use crate::distance::kernel::{Squares, pair_key};
use crate::neighbors::neighbor::{Neighbor, Sink, keep_nearest};
use crate::neighbors::vertex_of_rank;
use crate::runtime::Run;
use crate::runtime::simd::vectorized;
use crate::runtime::tasks::select_below;

/// A search ends when it has followed the links of the nearest this many vertices that it has seen.
const BEAM: usize = 64;

pub struct Navigator<'a> {
    descent: Descent<'a>,
    vertex_of_rank: Vec<u32>,
    lists: Lists,
    links: Links,
    entrances: Vec<u32>,
}

impl<'a> Navigator<'a> {
    /// The neighbours of each vertex in the graph.
    pub const DEGREE: usize = 15;

    /// The most neighbours that a search can be asked for.
    pub const MAX_K: usize = BEAM / 2;

    /// `None` if the data does not suit approximate search.
    pub fn build(descent: Descent<'a>, run: &Run) -> Result<Option<Self>> {
        let vertex_of_rank = vertex_of_rank(&descent.ranks);
        let Some(lists) = descent.descend(Self::DEGREE, &vertex_of_rank, run)? else {
            return Ok(None);
        };
        let links = Links::new(&lists, run)?;
        let entrances = entrances(&lists, vertex_of_rank.len());
        Ok(Some(Self { descent, vertex_of_rank, lists, links, entrances }))
    }

    /// Gives `sink` the `k` nearest points to most `queries`, known only by rank. Returns the
    /// others, which need exact search.
    pub fn search(&self, queries: Points, k: usize, sink: Sink, run: &Run) -> Result<Vec<u32>> {
        let numbers = (0..queries.len()).into_par_iter().with_min_len(16);
        let answered = numbers.map_init(
            || (queries.rows.scratch(), Beam::new(self)),
            |(scratch, beam), query| {
                let found = vectorized!(simd => {
                    beam.search(simd, queries.row(query as u32, scratch), k)
                });
                found.as_ref().inspect(|found| sink(query, found));
                run.check().map(|()| found.is_some())
            },
        );
        let is_answered: Vec<bool> = answered.collect::<Result<_>>()?;
        Ok(select_below(queries.len(), |query| !is_answered[query as usize]))
    }

    /// The vertex that equals `row`. Ranks follow the lexicographic order.
    fn copy_of(&self, row: &[f64], scratch: &mut [f64]) -> Option<u32> {
        let points = self.descent.vertices();
        let order = |&vertex: &u32| {
            points.row(vertex, scratch).partial_cmp(row).unwrap_or(std::cmp::Ordering::Less)
        };
        self.vertex_of_rank.binary_search_by(order).ok().map(|rank| self.vertex_of_rank[rank])
    }
}

/// Each vertex is an entrance, or lists one, or lists a vertex that does.
fn entrances(lists: &Lists, len: usize) -> Vec<u32> {
    let mut is_entrance = vec![false; len];
    for vertex in 0..len as u32 {
        let lists_one = |via: u32| lists.of(via).any(|other| is_entrance[other as usize]);
        is_entrance[vertex as usize] = !(lists_one(vertex) || lists.of(vertex).any(lists_one));
    }
    select_below(len, |vertex| is_entrance[vertex as usize])
}

/// The working space for one search after another.
struct Beam<'a> {
    navigator: &'a Navigator<'a>,
    query: (Scale, Vec<Wide>),
    /// The nearest vertices so far. Those whose links were not yet followed are new.
    nearest: [Line; BEAM / LINE],
    seen: Marks,
    fresh: Vec<u32>,
    scratch: Vec<f64>,
}

impl<'a> Beam<'a> {
    fn new(navigator: &'a Navigator<'a>) -> Self {
        let descent = &navigator.descent;
        Self {
            navigator,
            query: (Scale::default(), vec![Wide::zeroed(); descent.sketch.row_len]),
            nearest: [Line::EMPTY; BEAM / LINE],
            seen: Marks::new(descent.ranks.len()),
            fresh: Vec::new(),
            scratch: descent.points.rows.scratch(),
        }
    }

    /// The `k` nearest points to `row`, unless they are in doubt.
    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, row: &[f64], k: usize) -> Option<Vec<Neighbor>> {
        let Navigator { descent, lists, links, entrances, .. } = self.navigator;
        self.query.0 = descent.sketch.round_new(simd, row, &mut self.query.1);
        self.nearest.fill(Line::EMPTY);
        self.seen.clear();
        let copy = self.navigator.copy_of(row, &mut self.scratch);
        self.visit(simd, entrances.iter().copied().chain(copy));
        while let Some(entry) = self.entries().iter_mut().find(|entry| entry.is_new()) {
            entry.retire();
            let via = entry.vertex();
            self.visit(simd, links.of(lists, via));
        }

        let (own, points) = (self.query.0, descent.vertices());
        let best = &bytemuck::cast_slice::<_, Entry>(&self.nearest)[..sample::measured(k)];
        if best[best.len() - 1].is_empty()
            || is_within_noise(&descent.sketch, own, &best[..sample::measured(1)])
            || best[0].key() > STRANGE * lists.bound(best[0].vertex())
        {
            return None;
        }
        best.iter().for_each(|entry| points.prefetch(entry.vertex()));
        let mut found = Vec::with_capacity(best.len());
        for vertex in best.iter().map(|entry| entry.vertex()) {
            let key = pair_key::<S, Squares>(simd, row, points.row(vertex, &mut self.scratch));
            found.push(Neighbor::ranked(key, descent.ranks[vertex as usize]));
        }
        keep_nearest(&mut found, k);
        (copy.is_none() || found[0].key == 0.0).then_some(found)
    }

    #[inline(always)]
    fn entries(&mut self) -> &mut [Entry] {
        bytemuck::cast_slice_mut(&mut self.nearest)
    }

    /// Measures those of `vertices` that were not seen before.
    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, vertices: impl Iterator<Item = u32>) {
        const AHEAD: usize = 8;
        let sketch = &self.navigator.descent.sketch;
        self.fresh.clear();
        self.fresh.extend(vertices.filter(|&vertex| self.seen.insert(vertex)));
        self.fresh.iter().take(AHEAD).for_each(|&vertex| sketch.prefetch(vertex));
        for place in 0..self.fresh.len() {
            self.fresh.get(place + AHEAD).inspect(|&&ahead| sketch.prefetch(ahead));
            let vertex = self.fresh[place];
            let entry = Entry::new(sketch.key(simd, (self.query.0, &self.query.1), vertex), vertex);
            if entry < self.entries()[BEAM - 1] {
                insert(simd, &mut self.nearest, entry);
            }
        }
    }
}
