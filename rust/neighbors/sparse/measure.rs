//! Turns candidates' floors into keys, by whichever way is cheapest. All give the same bits.

use std::borrow::Cow;
use std::hint::black_box;
use std::sync::OnceLock;

use super::aligner::{Aligner, places};
use super::{InvertedIndex, Neighbor};
use crate::distance::SparseNorm;
use crate::distance::kernel::{Absolute, LANES, Squares};
use crate::neighbors::neighbor::keep_nearest;
use crate::points::SparseRow;
use crate::runtime::simd::vectorized;

/// Measuring one vertex alone costs about as much as this many in a pass over all the postings.
pub const PASSED_PER_MEASURED: usize = 4;

/// The [`Aligner`]'s table pays up to this many columns for each entry of the query and neighbour.
const MAX_TABLE: usize = 128;

/// Walking along about this many entries costs less than to align them and choose among them.
const FEW_ENTRIES: usize = 200;

/// The number of walks that take their steps side by side.
const WALKS: usize = 4;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub row: SparseRow<'a>,
    /// Its vertex, if it is one.
    pub itself: Option<u32>,
}

pub struct Measurer<'a> {
    index: &'a InvertedIndex<'a>,
    /// The neighbours of the vertices that were searched so far, if they are kept.
    kept: &'a [OnceLock<Vec<Neighbor>>],
    aligner: Aligner,
}

impl<'a> Measurer<'a> {
    pub fn new(index: &'a InvertedIndex<'a>, kept: &'a [OnceLock<Vec<Neighbor>>]) -> Self {
        Self { index, kept, aligner: Aligner::new() }
    }

    /// Keeps the `k` nearest of `found` to the `query`. With none found, every vertex that is not
    /// `excluded` is a candidate.
    pub fn confirm(&mut self, query: Query, k: usize, excluded: &[u32], found: &mut Vec<Neighbor>) {
        let Query { row, itself } = query;
        let are_few = (1..self.index.ranks.len() / PASSED_PER_MEASURED).contains(&found.len());
        match self.index.rows.norm {
            SparseNorm::Jaccard => {}
            _ if are_few => self.measure_few(query, k, found),
            SparseNorm::Absolute => *found = self.measure_all(row, k, excluded, f64::abs),
            SparseNorm::Squares => *found = self.measure_all(row, k, excluded, |gap| gap * gap),
        }
        keep_nearest(found, k);
        if let Some(kept) = itself.and_then(|vertex| self.kept.get(vertex as usize)) {
            kept.get_or_init(|| found.clone());
        }
    }

    /// Measures the `k` of least floor, and then the others that could beat one of them.
    fn measure_few(&mut self, query: Query, k: usize, found: &mut Vec<Neighbor>) {
        let (index, entries) = (self.index, query.row.entries().len());
        if found.len() * entries <= FEW_ENTRIES {
            return self.measure(query, &[], found);
        }
        let columns = index.rows.matrix.columns();
        let own_places: Cow<[u16]> = match query.itself {
            _ if columns > MAX_TABLE * entries * k => Cow::default(),
            Some(vertex) => Cow::from(&index.places[vertex as usize]),
            None => Cow::from(places(query.row)),
        };
        if !own_places.is_empty() {
            self.aligner.set_query(query.row, columns);
        }
        found.select_nth_unstable_by(k - 1, |a, b| a.key.total_cmp(&b.key));
        self.measure(query, &own_places, &mut found[..k]);
        let reach = found[..k].iter().fold(0.0, |reach, nearest| nearest.key.max(reach));
        found.retain(|candidate| candidate.key <= reach);
        self.measure(query, &own_places, &mut found[k..]);
    }

    /// Gives the `candidates` their keys. The query has `own_places` if it is set in the aligner.
    fn measure(&mut self, query: Query, own_places: &[u16], candidates: &mut [Neighbor]) {
        let Self { index, kept, aligner } = self;
        let room = |is_used: bool| if is_used { candidates.len() } else { 0 };
        let mut aligned = Vec::with_capacity(room(!own_places.is_empty()));
        let mut walked = Vec::with_capacity(room(own_places.is_empty()));
        // In short loops of their own, the waits for memory overlap.
        for Neighbor { key, vertex, .. } in candidates {
            let vertex = *vertex as usize;
            let (other, places) = (index.vertices[vertex], &index.places[vertex]);
            let mut theirs = kept.get(vertex).and_then(OnceLock::get).into_iter().flatten();
            match theirs.find(|theirs| Some(theirs.vertex) == query.itself) {
                Some(mutual) => *key = mutual.key,
                None if own_places.is_empty() || places.is_empty() => walked.push((key, other)),
                None => aligned.push((key, (other, places.as_slice()))),
            }
        }
        for (_, (other, places)) in &aligned {
            black_box((other.entries().next(), places[0]));
        }
        let (norm, own) = (index.rows.norm, (query.row, own_places));
        vectorized!(simd => for (key, other) in aligned {
            *key = match norm {
                SparseNorm::Absolute => aligner.key::<_, Absolute<false>>(simd, own, other),
                _ => aligner.key::<_, Squares>(simd, own, other),
            };
        });
        for some in walked.chunks_mut(WALKS) {
            let others = std::array::from_fn(|nth| some[nth.min(some.len() - 1)].1);
            let keys = norm.keys::<WALKS>(query.row, others);
            some.iter_mut().zip(keys).for_each(|((key, _), measured)| **key = measured);
        }
    }

    /// Adds up the keys to all the vertices, a column at a time, and returns the `k` nearest or more.
    ///
    /// Under the cosine metric, those that share no column with `row` tie but for rounding.
    fn measure_all(
        &self,
        row: SparseRow,
        k: usize,
        excluded: &[u32],
        term: impl Fn(f64) -> f64,
    ) -> Vec<Neighbor> {
        let mut keys = vec![0.0; self.index.ranks.len()];
        for (lane, to_zeros) in self.index.sums_to_zeros.iter().enumerate() {
            let own = Vec::from_iter(row.entries().filter(|own| own.0 as usize % LANES == lane));
            let sums = || self.partial_sums(lane, &own, &term);
            let sums = if own.is_empty() { to_zeros.get_or_init(sums) } else { &sums() };
            vectorized!(_ => keys.iter_mut().zip(sums).for_each(|(key, sum)| *key += sum));
        }
        excluded.iter().for_each(|&vertex| keys[vertex as usize] = f64::INFINITY);
        // The first few vertices rule out most of the others, and win any tie with them.
        let mut first = keys[..keys.len().min(32 * k)].to_vec();
        let reach = *first.select_nth_unstable_by(k - 1, f64::total_cmp).1;
        let near = (0..).zip(keys).filter(|&(at, key)| key < reach || (at as usize) < first.len());
        near.map(|(vertex, key)| Neighbor::ranked(key, vertex)).collect()
    }

    /// One partial sum of the key to each vertex, from a query with the entries `own` in that lane.
    fn partial_sums(&self, lane: usize, own: &[(u32, f64)], term: impl Fn(f64) -> f64) -> Vec<f64> {
        let postings = &self.index.postings;
        let (mut sums, mut shared) = (vec![0.0; self.index.ranks.len()], Vec::new());
        let mut columns = postings.columns().filter(|&c| c as usize % LANES == lane).peekable();
        let entries = |column| {
            let (vertices, values) = postings.of(postings.list(column));
            vertices.iter().map(|posting| posting.vertex as usize).zip(values)
        };
        for own in own.iter().map(Some).chain([None]) {
            while let Some(earlier) = columns.next_if(|&c| own.is_none_or(|own| c < own.0)) {
                entries(earlier).for_each(|(vertex, &value)| sums[vertex] += term(value));
            }
            let Some(&(column, own)) = own else { break };
            columns.next_if_eq(&column);
            shared.extend(entries(column).map(|(at, value)| (at, sums[at] + term(own - value))));
            sums.iter_mut().for_each(|sum| *sum += term(own));
            shared.drain(..).for_each(|(vertex, sum)| sums[vertex] = sum);
        }
        sums
    }
}
