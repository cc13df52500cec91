//! Prim's algorithm (1957). It reads each distance once and needs no index, so it suits small
//! inputs and given distances.

use rayon::prelude::*;

use super::Edge;
use crate::Result;
use crate::distance::{Space, Targets};
use crate::points::{Distinct, Rank};
use crate::runtime::Run;
use crate::runtime::simd::vectorized;

/// Objects outside the tree are updated this many at a time, while their keys are in the cache.
const CHUNK: usize = 1024;

/// A step with fewer operations than this is over before a second thread would wake.
const PARALLEL_WORK: usize = 1 << 15;

pub fn span(space: &Space, distinct: &Distinct, run: &Run) -> Result<Vec<Edge>> {
    let n = distinct.len();
    run.phase("spanning tree", n * n / 2);
    // For each object outside the tree: its rank, and its least key into the tree and to whom.
    let mut outside = Targets::new(space, distinct.first_rows())?;
    let mut ranks: Vec<u32> = (0..n as u32).collect();
    let (mut keys, mut partners) = (vec![f64::INFINITY; n], vec![0; n]);
    let new_buffers = || (vec![0.0; CHUNK], vec![0.0; space.width()]);
    let mut buffers = new_buffers();

    let mut edges = Vec::with_capacity(n - 1);
    let mut place = 0;
    while ranks.len() > 1 {
        let newest = ranks.swap_remove(place);
        outside.swap_remove(place);
        keys.swap_remove(place);
        partners.swap_remove(place);

        let step =
            |(fresh, scratch): &mut (Vec<f64>, Vec<f64>),
             (chunk, (keys, partners)): (usize, (&mut [f64], &mut [u32]))| {
                let (first, fresh) = (chunk * CHUNK, &mut fresh[..keys.len()]);
                outside.keys((space, distinct.first_row(Rank(newest))), first, [fresh], scratch);
                let (edge, offset) = vectorized!(_ => {
                    let least = relax(keys, partners, fresh, newest);
                    first_edge_at(least, keys, partners, &ranks[first..])
                });
                (edge, first + offset)
            };
        let by_edge = |(edge, _): &(Edge, usize)| edge.order();
        let shortest = if ranks.len() * space.width() < PARALLEL_WORK {
            let chunks = keys.chunks_mut(CHUNK).zip(partners.chunks_mut(CHUNK)).enumerate();
            chunks.map(|chunk| step(&mut buffers, chunk)).min_by_key(by_edge)
        } else {
            let chunks = keys.par_chunks_mut(CHUNK).zip(partners.par_chunks_mut(CHUNK)).enumerate();
            chunks.map_init(new_buffers, step).min_by_key(by_edge)
        };
        let (edge, next) = shortest.expect("an object is still outside");
        edges.push(edge);
        place = next;
        run.advance(ranks.len());
        run.check()?;
    }
    Ok(edges)
}

/// Takes each of the `fresh` keys to `newest` that is better, and returns the least key of all.
#[inline(always)]
fn relax(keys: &mut [f64], partners: &mut [u32], fresh: &[f64], newest: u32) -> f64 {
    // Keys are not negative, so their bits order as they do, and an integer minimum vectorises.
    let mut least = u64::MAX;
    for ((key, partner), &fresh) in keys.iter_mut().zip(partners).zip(fresh) {
        let is_better = (fresh < *key) | ((fresh == *key) & (newest < *partner));
        *partner = std::hint::select_unpredictable(is_better, newest, *partner);
        *key = std::hint::select_unpredictable(is_better, fresh, *key);
        least = least.min(key.to_bits());
    }
    f64::from_bits(least)
}

/// Of the edges whose key is `least`, the first by rank, and its place.
#[inline(always)]
fn first_edge_at(least: f64, keys: &[f64], partners: &[u32], ranks: &[u32]) -> (Edge, usize) {
    const STRIDE: usize = 32;
    let mut first = (Edge::new(least, u32::MAX, u32::MAX), 0);
    for (start, stride) in (0..).step_by(STRIDE).zip(keys.chunks(STRIDE)) {
        if stride.iter().fold(false, |any, &key| any | (key == least)) {
            for place in (start..start + stride.len()).filter(|&place| keys[place] == least) {
                let edge = Edge::new(least, partners[place], ranks[place]);
                if edge.ends < first.0.ends {
                    first = (edge, place);
                }
            }
        }
    }
    first
}
