//! Measures an approximate search against the exact neighbours of a sample.

use super::blocks::{Blocks, Shape};
use super::shortlists::Shortlists;
use super::{Goal, Tiles};
use crate::Result;
use crate::distance::Points;
use crate::points::Distinct;
use crate::runtime::{Random, Run};

/// The share of the true neighbours that a search must find.
const RECALL: f64 = 0.95;

/// The sample's recall must clear that by this many standard errors.
const CONFIDENCE: f64 = 3.0;

const SAMPLE_LEN: usize = 1024;

pub struct Sample {
    k: usize,
    /// Some ranks, each with the key of its true `k`-th neighbour.
    truth: Vec<(u32, f64)>,
}

impl Sample {
    pub fn search(tiles: &Tiles, k: usize, run: &Run) -> Result<Self> {
        let (points, mut random) = (tiles.points, Random::new(0));
        let ranks: Vec<usize> = (0..SAMPLE_LEN).map(|_| random.below(points.len())).collect();
        let rows = ranks.iter().map(|&rank| points.distinct.first_row(rank) as u32);
        let queries = Points { distinct: &Distinct::listing(rows.collect()), ..points };
        // As a query, a point finds itself too.
        let lists = Shortlists::new(SAMPLE_LEN, k + 1)?;
        let blocks = Blocks::of_all(queries, Shape::exact(points), run)?;
        tiles.search_from(queries, &blocks, &lists, run)?;
        let truth = (0..).zip(ranks).map(|(query, rank)| (rank as u32, lists.bound(query)));
        Ok(Self { k, truth: truth.collect() })
    }

    /// A neighbour that ties with the true `k`-th counts as found.
    pub fn shows_enough_recall(&self, lists: &Shortlists) -> bool {
        let recalls = self.truth.iter().map(|&(rank, kth)| {
            let found = lists.of(rank).take(self.k).filter(|neighbor| neighbor.key <= kth);
            found.count() as f64 / self.k as f64
        });
        let len = self.truth.len() as f64;
        let mean = recalls.clone().sum::<f64>() / len;
        let variance = recalls.map(|recall| (recall - mean) * (recall - mean)).sum::<f64>() / len;
        mean - CONFIDENCE * (variance / len).sqrt() >= RECALL
    }
}
