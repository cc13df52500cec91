//! The points of a tree, laid out so that one query is measured against many at once.

use fearless_simd::{f64x8, prelude::*};
use rayon::prelude::*;

use super::{BUCKET, LEAF};
use crate::Result;
use crate::distance::kernel::{self, LANES, Lanes, Norm};
use crate::runtime::memory;

pub struct Leaves {
    columns: usize,
    /// For each eight vertices, each column.
    coordinates: Vec<Lanes>,
    /// For each bucket, with a lane for each leaf: the lowest value in each column, the highest,
    /// and the lowest rank.
    boxes: Vec<Lanes>,
}

impl Leaves {
    /// Transposes `rows` into `coordinates`, which must be long enough for whole leaves.
    pub fn new(rows: &[f64], ranks: &[u32], mut coordinates: Vec<Lanes>) -> Result<Self> {
        let (columns, buckets) = (rows.len() / ranks.len(), ranks.len().div_ceil(BUCKET));
        let mut boxes = memory::filled(buckets * (2 * columns + 1), Lanes([f64::INFINITY; LANES]))?;
        let given = rows.par_chunks(BUCKET * columns).zip(ranks.par_chunks(BUCKET));
        let stored = coordinates.par_chunks_mut(BUCKET / LANES * columns);
        let stored = stored.zip(boxes.par_chunks_mut(2 * columns + 1));
        given.zip(stored).with_min_len(LANES).for_each(|((rows, ranks), (coordinates, boxes))| {
            for (leaf, ranks) in ranks.chunks(LEAF).enumerate() {
                for column in 0..columns {
                    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
                    for point in leaf * LEAF..leaf * LEAF + ranks.len() {
                        let value = rows[point * columns + column];
                        coordinates[point / LANES * columns + column].0[point % LANES] = value;
                        (low, high) = (lesser(low, value), greater(high, value));
                    }
                    (boxes[column].0[leaf], boxes[columns + column].0[leaf]) = (low, high);
                }
                boxes[2 * columns].0[leaf] = ranks.iter().copied().fold(u32::MAX, u32::min).into();
            }
        });
        Ok(Self { columns, coordinates, boxes })
    }

    #[inline(always)]
    pub fn row(&self, vertex: usize) -> impl Iterator<Item = f64> {
        let columns = &self.coordinates[vertex / LANES * self.columns..][..self.columns];
        columns.iter().map(move |lanes| lanes.0[vertex % LANES])
    }

    /// The keys from all eight `queries` to each of the four points from vertex `first` on.
    #[inline(always)]
    pub fn keys_to_four<S: Simd, N: Norm>(
        &self,
        simd: S,
        queries: &[Lanes],
        first: usize,
    ) -> [f64x8<S>; 4] {
        let columns = N::columns(self.columns);
        let (queries, points) =
            (&queries[..columns], &self.coordinates[first / LANES * columns..][..columns]);
        kernel::keys::<S, N, 4>(
            simd,
            columns,
            #[inline(always)]
            |point, column| queries[column].load(simd) - points[column].0[(first & 4) + point],
        )
    }

    /// The keys from a lane of `queries` to the boxes of a bucket's leaves, and their lowest ranks.
    #[inline(always)]
    pub fn keys_to_boxes<S: Simd, N: Norm>(
        &self,
        simd: S,
        (queries, lane): (&[Lanes], usize),
        bucket: usize,
    ) -> [f64x8<S>; 2] {
        let columns = N::columns(self.columns);
        let (queries, boxes) = (&queries[..columns], &self.boxes[bucket * (2 * columns + 1)..]);
        let (lowest, highest) = (&boxes[..columns], &boxes[columns..][..columns]);
        let [keys] = kernel::keys::<S, N, 1>(
            simd,
            columns,
            #[inline(always)]
            |_, column| {
                let query = f64x8::splat(simd, queries[column].0[lane]);
                query - query.max(lowest[column].load(simd)).min(highest[column].load(simd))
            },
        );
        [keys, boxes[2 * columns].load(simd)]
    }

    /// The keys from a lane of `queries` to the points of a leaf.
    #[inline(always)]
    pub fn keys_to_points<S: Simd, N: Norm>(
        &self,
        simd: S,
        (queries, lane): (&[Lanes], usize),
        leaf: usize,
    ) -> [f64x8<S>; 2] {
        let columns = N::columns(self.columns);
        let (queries, points) = (&queries[..columns], &self.coordinates[2 * leaf * columns..]);
        let halves = [&points[..columns], &points[columns..][..columns]];
        kernel::keys::<S, N, 2>(
            simd,
            columns,
            #[inline(always)]
            |half, column| halves[half][column].load(simd) - queries[column].0[lane],
        )
    }
}

/// One instruction, where `f64::min` takes several to allow for NaN.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
