//! Turns candidates' floors into keys, by whichever way is cheapest. All give the same bits.

use std::borrow::Cow;
use std::hint::black_box;
use std::sync::OnceLock;

use super::aligner::Aligner;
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

/// Measuring about this many entries costs less than choosing among the candidates.
const FEW_ENTRIES: usize = 200;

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

    /// Keeps the `k` nearest of `found` to `row`, which is query `number`. With none found, every
    /// vertex that is not `excluded` is a candidate.
    pub fn confirm(
        &mut self,
        (number, row): (usize, SparseRow),
        k: usize,
        excluded: &[u32],
        found: &mut Vec<Neighbor>,
    ) {
        let are_few = (1..self.index.ranks.len() / PASSED_PER_MEASURED).contains(&found.len());
        match self.index.rows.norm {
            SparseNorm::Jaccard => {}
            _ if are_few => self.measure_few(number, row, k, found),
            SparseNorm::Absolute => *found = self.measure_all(row, k, excluded, f64::abs),
            SparseNorm::Squares => *found = self.measure_all(row, k, excluded, |gap| gap * gap),
        }
        keep_nearest(found, k);
        if let Some(kept) = self.kept.get(number) {
            kept.get_or_init(|| found.clone());
        }
    }

    /// Measures the `k` of least floor, and then the others that could beat one of them.
    fn measure_few(&mut self, number: usize, row: SparseRow, k: usize, found: &mut Vec<Neighbor>) {
        let Self { index, kept, aligner, .. } = self;
        let (norm, columns) = (index.rows.norm, index.rows.matrix.columns());
        let is_set =
            columns <= MAX_TABLE * row.entries().len() * k && aligner.set_query(row, columns);
        let mut measure = |candidates: &mut [Neighbor]| {
            // In short loops of their own, the waits for memory overlap.
            let mut unknown = Vec::with_capacity(candidates.len());
            for Neighbor { key, vertex, .. } in candidates {
                let vertex = *vertex as usize;
                let mut theirs = kept.get(vertex).and_then(OnceLock::get).into_iter().flatten();
                match theirs.find(|theirs| theirs.vertex as usize == number) {
                    Some(mutual) => *key = mutual.key,
                    None => unknown.push((key, index.vertices[vertex], &*index.places[vertex])),
                }
            }
            for (_, other, places) in &unknown {
                black_box((other.entries().next(), places.first().copied()));
            }
            vectorized!(simd => for (key, other, places) in unknown {
                *key = match norm {
                    _ if !is_set || places.is_empty() => norm.keys(row, [other])[0],
                    SparseNorm::Absolute => aligner.key::<_, Absolute<false>>(simd, other, places),
                    _ => aligner.key::<_, Squares>(simd, other, places),
                };
            })
        };
        if found.len() * row.entries().len() <= FEW_ENTRIES {
            return measure(found);
        }
        found.select_nth_unstable_by(k - 1, |a, b| a.key.total_cmp(&b.key));
        measure(&mut found[..k]);
        let reach = found[..k].iter().fold(0.0, |reach, nearest| nearest.key.max(reach));
        found.retain(|candidate| candidate.key <= reach);
        measure(&mut found[k..]);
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
        let sums: [Cow<[f64]>; LANES] = std::array::from_fn(|lane| {
            let own = Vec::from_iter(row.entries().filter(|own| own.0 as usize % LANES == lane));
            let sums = || self.partial_sums(lane, &own, &term);
            if own.is_empty() {
                self.index.sums_to_zeros[lane].get_or_init(sums).into()
            } else {
                sums().into()
            }
        });
        let len = self.index.ranks.len();
        let sums = sums.each_ref().map(|sums| &sums[..len]);
        let mut keys = vec![0.0; len];
        vectorized!(_ => for (at, key) in keys[..len].iter_mut().enumerate() {
            *key = sums.iter().fold(0.0, |key, sums| key + sums[at]);
        });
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
