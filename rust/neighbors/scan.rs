//! Neighbours by looking at every distance: for given distances, Jaccard, and very long lists.

use rayon::prelude::*;

use super::neighbor::{Neighbor, Sink, keep_nearest};
use crate::Result;
use crate::distance::{Space, Targets, as_distance};
use crate::points::{Distinct, Rank};
use crate::runtime::Run;

/// An index with no structure. Its vertices are the ranks.
pub struct Scan<'a> {
    space: &'a Space<'a>,
    distinct: &'a Distinct,
    targets: Targets<'a>,
    pub ranks: Vec<u32>,
}

impl<'a> Scan<'a> {
    pub fn new(space: &'a Space<'a>, distinct: &'a Distinct) -> Result<Self> {
        let ranks = (0..distinct.len() as u32).collect();
        Ok(Self { space, distinct, targets: Targets::new(space, distinct.first_rows())?, ranks })
    }

    /// The `k` nearest objects to each row of `queries` or, without them, to each vertex.
    pub fn search(&self, queries: Option<&Space>, k: usize, sink: Sink, run: &Run) -> Result<()> {
        let n = self.ranks.len();
        (0..queries.map_or(n, Space::len)).into_par_iter().try_for_each_init(
            || (vec![0.0; n], self.targets.scratch(), Vec::new()),
            |(keys, scratch, found), query| {
                match queries {
                    Some(queries) => self.targets.keys((queries, query), 0, [keys], scratch),
                    None => {
                        let row = self.distinct.first_row(Rank(query as u32));
                        self.targets.keys((self.space, row), 0, [keys], scratch);
                        keys[query] = f64::INFINITY;
                    }
                }
                least(keys, k, found);
                sink(query, found);
                run.advance(1);
                run.check()
            },
        )
    }
}

/// Finds the `k` least of `keys`, ranked by their places.
pub fn least(keys: &[f64], k: usize, found: &mut Vec<Neighbor>) {
    found.clear();
    let mut bound = f64::INFINITY;
    for (rank, &key) in keys.iter().enumerate() {
        if key < bound {
            found.push(Neighbor::ranked(as_distance(key), rank as u32));
            if found.len() > 2 * k + 16 {
                keep_nearest(found, k);
                bound = found[k - 1].key;
            }
        }
    }
    keep_nearest(found, k);
}
