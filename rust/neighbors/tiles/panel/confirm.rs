//! Measures the pairs that pass the screen in `f64`, and offers them to the goal.

use fearless_simd::prelude::*;

use super::thin::ThinRow;
use super::{Candidate, Pairing, Panel};
use crate::distance::kernel::{Squares, pair_key};
use crate::neighbors::tiles::rounding::WIDTH;
use crate::runtime::simd::ones;

impl Panel<'_> {
    /// Notes the pairs of one candidate and the queries of a group whose bit is set in `lanes`.
    #[inline(always)]
    pub(super) fn pass<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        group: usize,
        mut lanes: u16,
        pairing: Pairing,
    ) {
        let Candidate { rank: candidate, label, .. } = self.batch[place];
        lanes &= !self.groups[group].has_label(simd, label).to_bitmask() as u16;
        if pairing == Pairing::Mutual {
            self.goal.prefetch(candidate);
        }
        for query in ones(lanes.into()).map(|lane| group * WIDTH + lane) {
            let Some(&rank) = self.members.get(query) else { break };
            self.goal.prefetch(rank);
            self.passed.push([query as u32, candidate]);
        }
    }

    /// Measures the pairs that have passed, and offers them.
    #[inline(always)]
    pub(super) fn confirm<S: Simd>(&mut self, simd: S, pairing: Pairing) {
        let [for_query, for_candidate] = &mut self.scratch;
        let mut thin_candidates: Vec<(u32, ThinRow)> = Vec::new();
        for (next, &[place, candidate]) in self.passed.iter().enumerate() {
            let (place, query) = (place as usize, self.members[place as usize]);
            let key = if let Some(thin_queries) = &self.thin_queries {
                let known = thin_candidates.iter().rposition(|&(rank, _)| rank == candidate);
                if known.is_none() {
                    let row = ThinRow::new(self.points.row(candidate, for_candidate));
                    thin_candidates.push((candidate, row));
                }
                let (_, row) = &thin_candidates[known.unwrap_or(thin_candidates.len() - 1)];
                thin_queries[place].key(simd, row)
            } else {
                if let Some(&[ahead, _]) = self.passed.get(next + 2) {
                    self.queries.prefetch(self.members[ahead as usize]);
                }
                let row = self.queries.row(query, for_query);
                pair_key::<S, Squares>(simd, row, self.points.row(candidate, for_candidate))
            };
            if key <= self.goal.bound(query) {
                self.goal.offer(query, candidate, key);
            }
            let limit = &mut self.groups[place / WIDTH].half_limits[place % WIDTH];
            *limit = limit.min(self.rounder.half_limit(self.goal.bound(query)));
            if pairing == Pairing::Mutual && key <= self.goal.bound(candidate) {
                self.goal.offer(candidate, query, key);
            }
        }
        self.passed.clear();
    }
}
