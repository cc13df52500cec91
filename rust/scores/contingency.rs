//! How many rows each pair of clusters shares. Only the pairs that share any are kept.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::Result;
use crate::runtime::Run;

/// How many rows are numbered between two looks at the cancellation flag.
const CHUNK: usize = 1 << 16;

/// The rows that a cluster of the first side shares with one of the second.
#[derive(Debug, Clone, Copy)]
pub struct Overlap {
    pub second: u32,
    pub count: u32,
}

/// A sparse contingency table, whose first side is the labelling with fewer clusters.
pub struct Contingency {
    pub cells: Vec<Overlap>,
    /// Where the cells of each cluster of the first side start, and where the last one's end.
    starts: Vec<usize>,
    /// The cluster sizes of each side.
    pub sizes: [Vec<u32>; 2],
}

impl Contingency {
    pub fn new<L: Copy + Into<i64>>(a: &[L], b: &[L], run: &Run) -> Result<Self> {
        let mut sides = [numbered(a, run)?, numbered(b, run)?];
        sides.sort_by_key(|(_, sizes)| sizes.len());
        let [(first, first_sizes), (second, second_sizes)] = sides;

        let pack = |(&first, &second): (&u32, &u32)| u64::from(first) << 32 | u64::from(second);
        let mut pairs: Vec<u64> = first.iter().zip(&second).map(pack).collect();
        pairs.par_sort_unstable();
        let (mut cells, mut starts) = (Vec::new(), vec![0]);
        for cluster in pairs.chunk_by(|a, b| a >> 32 == b >> 32) {
            let shared = cluster.chunk_by(|a, b| a == b);
            cells.extend(
                shared.map(|rows| Overlap { second: rows[0] as u32, count: rows.len() as u32 }),
            );
            starts.push(cells.len());
        }
        Ok(Self { cells, starts, sizes: [first_sizes, second_sizes] })
    }

    /// The cells of one cluster of the first side.
    pub fn of(&self, first: usize) -> &[Overlap] {
        &self.cells[self.starts[first]..self.starts[first + 1]]
    }
}

/// Each row's cluster, numbered by first appearance, and each cluster's size.
fn numbered<L: Copy + Into<i64>>(labels: &[L], run: &Run) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut numbers = HashMap::new();
    let (mut clusters, mut sizes) = (Vec::with_capacity(labels.len()), Vec::new());
    for chunk in labels.chunks(CHUNK) {
        run.check()?;
        clusters.extend(chunk.iter().map(|&label| {
            let cluster = *numbers.entry(label.into()).or_insert_with(|| {
                sizes.push(0);
                sizes.len() - 1
            });
            sizes[cluster] += 1;
            cluster as u32
        }));
    }
    Ok((clusters, sizes))
}
