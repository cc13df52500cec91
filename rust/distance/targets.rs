//! Keys from one row to many: the inner loop of the distance matrix, of Prim and of a full scan.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::Space;
use super::kernel::{self, LANES, Lanes, Norm, with_norm};
use super::sets::jaccard;
use crate::Result;
use crate::runtime::memory;
use crate::runtime::simd::vectorized;

/// This many groups of eight targets are summed at once, to hide the latency of addition.
const GROUPS: usize = 2;

/// About how many columns of a batch one task lays out.
const TASK: usize = 1024;

/// Measuring from this many rows at once reads the targets that much less often.
pub const SOURCES: usize = 4;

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

    pub fn new(space: &'a Space<'a>, members: Vec<u32>) -> Result<Self> {
        let Space::Rows(rows, _) = space else {
            return Ok(Self { space, members, lanes: Vec::new(), columns: 0 });
        };
        let columns = rows.columns();
        let len = members.len().div_ceil(Self::BATCH) * columns;
        let mut lanes = memory::filled(len, <[Lanes; GROUPS]>::default())?;
        let batches = lanes.par_chunks_mut(columns).zip(members.par_chunks(Self::BATCH));
        batches.with_min_len((TASK / columns).max(1)).for_each_init(
            || rows.scratch(),
            |scratch, (batch, members)| {
                for (target, &member) in members.iter().enumerate() {
                    for (column, &value) in rows.row(member as usize, scratch).iter().enumerate() {
                        batch[place_of(column, columns)][target / LANES].0[target % LANES] = value;
                    }
                }
            },
        );
        Ok(Self { space, members, lanes, columns })
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// A buffer for [`Self::keys`].
    pub fn scratch(&self) -> Vec<f64> {
        vec![0.0; SOURCES * self.columns]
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

    /// Fills line `i` of `keys` for the targets from `first` on, measured from source row `row + i`.
    ///
    /// There is one line, or there are [`SOURCES`] of equal length.
    pub fn keys<const LINES: usize>(
        &self,
        (sources, row): (&Space, usize),
        first: usize,
        keys: [&mut [f64]; LINES],
        scratch: &mut [f64],
    ) {
        let members = &self.members[first..];
        match (self.space, sources) {
            (Space::Rows(_, metric), Space::Rows(sources, _)) => {
                let lanes = &self.lanes[first / Self::BATCH * self.columns..];
                with_norm!(*metric, self.columns, N => vectorized!(simd => {
                    let mut rows: [&[f64]; LINES] = [&[]; LINES];
                    for (line, scratch) in scratch.chunks_mut(self.columns).take(LINES).enumerate() {
                        rows[line] = sources.row(row + line, scratch);
                    }
                    keys_to_lanes::<_, N, LINES>(simd, rows, lanes, first % Self::BATCH, keys);
                }));
            }
            (Space::Sets(sets), Space::Sets(sources)) => vectorized!(_ => {
                for (row, keys) in (row..).zip(keys) {
                    for (key, &member) in keys.iter_mut().zip(members) {
                        *key = jaccard(sources.row(row), sets.row(member as usize));
                    }
                }
            }),
            (Space::Sparse(rows), Space::Sparse(sources)) => {
                for (row, keys) in (row..).zip(keys) {
                    for (key, &member) in keys.iter_mut().zip(members) {
                        *key = rows.key(sources.matrix.row(row), member as usize);
                    }
                }
            }
            (Space::Table(table), _) => {
                for (row, keys) in (row..).zip(keys) {
                    for (key, &member) in keys.iter_mut().zip(members) {
                        *key = table.get(row, member as usize);
                    }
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
fn keys_to_lanes<S: Simd, N: Norm, const LINES: usize>(
    simd: S,
    mut sources: [&[f64]; LINES],
    lanes: &[[Lanes; GROUPS]],
    mut skipped: usize,
    mut keys: [&mut [f64]; LINES],
) {
    let columns = N::columns(sources[0].len());
    sources.iter_mut().for_each(|source| *source = &source[..columns]);
    let one = std::hint::black_box(1.0);
    let (mut filled, len) = (0, keys[0].len());
    for batch in lanes.chunks_exact(columns).take((skipped + len).div_ceil(Targets::BATCH)) {
        // With fewer lines the spare vectors repeat others, and the compiler drops them.
        let found = kernel::keys::<S, N, { SOURCES * GROUPS }>(
            simd,
            columns,
            #[inline(always)]
            |vector, column| {
                let targets = batch[place_of(column, columns)][vector % GROUPS].load(simd);
                let source = sources[vector / GROUPS % LINES][column];
                // Some processors multiply and add in separate units. Subtracting with the
                // multiplier half the time keeps both busy, and gives the same bits.
                let has_fused = S::f64s::LEN > 2;
                if has_fused && vector % 2 == 0 {
                    targets.mul_sub(one, source)
                } else {
                    targets - source
                }
            },
        );
        let count = (len - filled).min(Targets::BATCH - skipped);
        for (line, keys) in keys.iter_mut().enumerate() {
            let mut whole = [[0.0; LANES]; GROUPS];
            for (group, whole) in whole.iter_mut().enumerate() {
                found[line * GROUPS + group].store_array(whole);
            }
            // The first branch has a fixed length, so it compiles to plain stores.
            if count == Targets::BATCH {
                keys[filled..][..Targets::BATCH].copy_from_slice(whole.as_flattened());
            } else {
                keys[filled..][..count].copy_from_slice(&whole.as_flattened()[skipped..][..count]);
            }
        }
        (filled, skipped) = (filled + count, 0);
    }
}
