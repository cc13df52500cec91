//! Keys from one row to many: the inner loop of the distance matrix, of Prim and of a full scan.

use fearless_simd::prelude::*;

use super::Space;
use super::kernel::{self, LANES, Lanes, Norm, with_norm};
use super::sets::jaccard;
use crate::runtime::simd::vectorized;

/// This many groups of eight targets are summed at once, to hide the latency of addition.
const GROUPS: usize = 4;

/// Some rows of a space, laid out to be measured against one source row after another.
pub struct Targets<'a> {
    space: &'a Space<'a>,
    members: Vec<u32>,
    /// Coordinates, by batch, then column, then group. Empty if the space has none.
    lanes: Vec<[Lanes; GROUPS]>,
    columns: usize,
}

impl<'a> Targets<'a> {
    const BATCH: usize = GROUPS * LANES;

    pub fn new(space: &'a Space<'a>, members: Vec<u32>) -> Self {
        let Space::Rows(rows, _) = space else {
            return Self { space, members, lanes: Vec::new(), columns: 0 };
        };
        let columns = rows.columns();
        let lanes = vec![Default::default(); members.len().div_ceil(Self::BATCH) * columns];
        let mut targets = Self { space, members, lanes, columns };
        let mut scratch = rows.scratch();
        for target in 0..targets.len() {
            let row = rows.row(targets.members[target] as usize, &mut scratch);
            for (column, &value) in row.iter().enumerate() {
                *targets.cell(target, column) = value;
            }
        }
        targets
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// A buffer for [`Self::keys`].
    pub fn scratch(&self) -> Vec<f64> {
        vec![0.0; self.columns]
    }

    /// Removes a target, and puts the last in its place.
    pub fn swap_remove(&mut self, target: usize) {
        self.members.swap_remove(target);
        for column in 0..self.columns {
            *self.cell(target, column) = *self.cell(self.len(), column);
        }
    }

    fn cell(&mut self, target: usize, column: usize) -> &mut f64 {
        let groups =
            &mut self.lanes[target / Self::BATCH * self.columns + place_of(column, self.columns)];
        &mut groups[target / LANES % GROUPS].0[target % LANES]
    }

    /// Fills `keys` for the targets from `first` on, measured from one row of `sources`.
    pub fn keys(
        &self,
        (sources, row): (&Space, usize),
        first: usize,
        keys: &mut [f64],
        scratch: &mut [f64],
    ) {
        let members = &self.members[first..first + keys.len()];
        match (self.space, sources) {
            (Space::Rows(_, metric), Space::Rows(sources, _)) => {
                let lanes = &self.lanes[first / Self::BATCH * self.columns..];
                with_norm!(*metric, self.columns, N => vectorized!(simd => {
                    keys_to_lanes::<_, N>(simd, sources.row(row, scratch), lanes, first % Self::BATCH, keys);
                }));
            }
            (Space::Sets(sets), Space::Sets(sources)) => vectorized!(_ => {
                for (key, &member) in keys.iter_mut().zip(members) {
                    *key = jaccard(sources.row(row), sets.row(member as usize));
                }
            }),
            (Space::Table(table), _) => {
                for (key, &member) in keys.iter_mut().zip(members) {
                    *key = table.get(row, member as usize);
                }
            }
            _ => unreachable!("sources are prepared as the targets are, and a graph has no scan"),
        }
    }
}

/// Columns are stored in the order in which they are summed, so that memory is read in one sweep.
#[inline(always)]
fn place_of(column: usize, columns: usize) -> usize {
    let partial = column % LANES;
    partial * (columns / LANES) + partial.min(columns % LANES) + column / LANES
}

/// Fills `keys` from the batches in `lanes`, leaving out the first `skipped` targets.
#[inline(always)]
fn keys_to_lanes<S: Simd, N: Norm>(
    simd: S,
    source: &[f64],
    lanes: &[[Lanes; GROUPS]],
    mut skipped: usize,
    mut keys: &mut [f64],
) {
    let columns = N::columns(source.len());
    let source = &source[..columns];
    let mut batches = lanes.chunks_exact(columns);
    while let Some(batch) = batches.next().filter(|_| !keys.is_empty()) {
        let found = kernel::keys::<S, N, GROUPS>(
            simd,
            columns,
            #[inline(always)]
            |group, column| batch[place_of(column, columns)][group].load(simd) - source[column],
        );
        let mut whole = [[0.0; LANES]; GROUPS];
        for (group, found) in whole.iter_mut().zip(found) {
            found.store_array(group);
        }
        let whole = whole.as_flattened();
        // The first branch has a fixed length, so it compiles to plain stores.
        if skipped == 0 && keys.len() >= whole.len() {
            keys[..whole.len()].copy_from_slice(whole);
            keys = &mut keys[whole.len()..];
        } else {
            let len = keys.len().min(whole.len() - skipped);
            keys[..len].copy_from_slice(&whole[skipped..][..len]);
            (keys, skipped) = (&mut keys[len..], 0);
        }
    }
}
