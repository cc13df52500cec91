//! The local join: measures the pairs in small circles of vertices, and offers each to both ends.

use bytemuck::Zeroable;
use fearless_simd::{f32x16, i16x16, i32x8, i32x16, prelude::*, u32x16};
use rayon::prelude::*;

use super::lists::{Entry, LINE, Line, Lists, insert};
use super::sketch::{Sketch, Wide};
use crate::Result;
use crate::runtime::simd::{ones, vectorized};
use crate::runtime::{Run, memory};

/// The most members of a circle, as vectors and in all.
const VECTORS: usize = 4;
pub const MAX_CIRCLE: usize = 16 * VECTORS;

/// Products are taken in squares of this many rows by as many.
const TILE: usize = 4;

/// Circles per task.
const TASK: usize = 32;

/// The fewest and the most circles between two updates of the lists. Meanwhile the lists stand
/// still, so they need no locks, but the offers take memory.
const BATCH: (usize, usize) = (192, 2048);

/// Distinct vertices. Two old ones have met before.
#[derive(Clone, Copy)]
pub struct Circle<'a> {
    pub new: &'a [u32],
    pub old: &'a [u32],
}

/// Joins the circles numbered below `count`, and returns how many pairs that measured.
pub fn join_all<'a>(
    sketch: &Sketch,
    lists: &mut Lists,
    count: usize,
    circle: impl Fn(usize) -> Circle<'a> + Sync,
    run: &Run,
) -> Result<usize> {
    let batch = (count / 128).clamp(BATCH.0, BATCH.1);
    for start in (0..count).step_by(batch) {
        let end = count.min(start + batch);
        let tasks = (start..end).into_par_iter().step_by(TASK);
        let offers = tasks.map_init(
            || LocalJoin::new(sketch, lists),
            |join, first| {
                let mut offers = Vec::new();
                vectorized!(simd => for number in first..end.min(first + TASK) {
                    let next = circle((number + 1).min(count - 1));
                    join.run(simd, circle(number), next, &mut offers);
                });
                run.check().map(|()| offers)
            },
        );
        let offers: Vec<_> = offers.collect::<Result<_>>()?;
        accept(lists, &offers);
        run.advance(end - start);
    }
    let pairs =
        (0..count).map(circle).map(|Circle { new, old }| new.len() * (new.len() / 2 + old.len()));
    Ok(pairs.sum())
}

/// Each thread takes the offers that are for its own lists.
fn accept(lists: &mut Lists, offers: &[Vec<(u32, Entry)>]) {
    /// Nearby circles make offers to nearby vertices, so the threads take turns in runs this short.
    const RUN: usize = 64;
    let (len, threads) = (lists.len / LINE, rayon::current_num_threads());
    let mut owned: Vec<Vec<&mut [Line]>> = (0..threads).map(|_| Vec::new()).collect();
    for (number, run) in lists.lines.chunks_mut(RUN * len).enumerate() {
        owned[number % threads].push(run);
    }
    owned.into_par_iter().enumerate().for_each(|(thread, mut runs)| {
        let (threads, mut own) = (threads as u32, Vec::new());
        for offers in offers {
            // Writing always and counting sometimes needs no branch.
            own.resize(offers.len(), (0, 0, Entry::zeroed()));
            let mut count = 0;
            for &(vertex, entry) in offers {
                let run = vertex / RUN as u32;
                own[count] = (run / threads, vertex % RUN as u32, entry);
                count += usize::from(run % threads == thread as u32);
            }
            let span = |place: u32| place as usize * len..(place as usize + 1) * len;
            let own = &own[..count];
            vectorized!(simd => for (next, &(run, place, entry)) in own.iter().enumerate() {
                if let Some(&(run, place, _)) = own.get(next + 16) {
                    memory::prefetch(&runs[run as usize][span(place)]);
                }
                insert(simd, &mut runs[run as usize][span(place)], entry);
            });
        }
    });
}

/// The working space for one circle after another. Its members are the new ones, then the old.
struct LocalJoin<'a> {
    sketch: &'a Sketch,
    lists: &'a Lists,
    rows: Vec<Wide>,
    members: [[u32; 16]; VECTORS],
    units: [[f32; 16]; VECTORS],
    half_norms: [[f32; 16]; VECTORS],
    products: Box<[[i32; MAX_CIRCLE]; MAX_CIRCLE]>,
}

impl<'a> LocalJoin<'a> {
    fn new(sketch: &'a Sketch, lists: &'a Lists) -> Self {
        Self {
            sketch,
            lists,
            rows: vec![Wide::zeroed(); MAX_CIRCLE * sketch.row_len],
            members: Default::default(),
            units: Default::default(),
            half_norms: Default::default(),
            products: bytemuck::zeroed_box(),
        }
    }

    /// Joins `circle`, and meanwhile fetches what `next` will need.
    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        circle: Circle,
        next: Circle,
        offers: &mut Vec<(u32, Entry)>,
    ) {
        if circle.new.is_empty() {
            return;
        }
        let (new, len) = (circle.new.len(), circle.new.len() + circle.old.len());
        self.members.as_flattened_mut()[..new].copy_from_slice(circle.new);
        self.members.as_flattened_mut()[new..len].copy_from_slice(circle.old);
        for (place, row) in self.rows.chunks_mut(self.sketch.row_len).take(len).enumerate() {
            let vertex = self.members.as_flattened()[place];
            memory::prefetch(self.lists.list(vertex));
            self.sketch.read(simd, vertex, row);
            let scale = self.sketch.scales[vertex as usize];
            self.units.as_flattened_mut()[place] = scale.unit;
            self.half_norms.as_flattened_mut()[place] = scale.half_norm;
        }
        let mut ahead = [next.new, if next.new.is_empty() { &[] } else { next.old }];
        for first in (0..new).step_by(TILE) {
            for second in (first..len).step_by(TILE) {
                for side in &mut ahead {
                    if let Some(&vertex) = side.split_off_first() {
                        self.sketch.prefetch(vertex);
                    }
                }
                self.multiply(simd, first, second);
            }
        }
        ahead.into_iter().flatten().for_each(|&vertex| self.sketch.prefetch(vertex));
        for place in 0..len {
            self.offer(simd, place, if place < new { len } else { new }, offers);
        }
    }

    #[inline(always)]
    fn tile(&self, first: usize) -> [&[Wide]; TILE] {
        let len = self.sketch.row_len;
        let mut rows = [&self.rows[..len]; TILE];
        for (offset, row) in rows.iter_mut().enumerate() {
            *row = &self.rows[(first + offset) * len..][..len];
        }
        rows
    }

    /// Fills one square of the products, and its mirror image.
    #[inline(always)]
    fn multiply<S: Simd>(&mut self, simd: S, first: usize, second: usize) {
        let (these, those) = (self.tile(first), self.tile(second));
        let totals = if S::f32s::LEN == 16 {
            products_at_once(simd, these, those)
        } else {
            let low = products_of_two(simd, [these[0], these[1]], those);
            low.combine(products_of_two(simd, [these[2], these[3]], those))
        };
        let totals = totals.to_array();
        for offset in 0..TILE {
            let column = [
                totals[offset],
                totals[offset + TILE],
                totals[offset + 2 * TILE],
                totals[offset + 3 * TILE],
            ];
            self.products[first + offset][second..][..TILE]
                .copy_from_slice(&totals[offset * TILE..][..TILE]);
            self.products[second + offset][first..][..TILE].copy_from_slice(&column);
        }
    }

    /// Offers a member those of the first `others` that would improve its list.
    #[inline(always)]
    fn offer<S: Simd>(&self, simd: S, place: usize, others: usize, offers: &mut Vec<(u32, Entry)>) {
        let vertex = self.members.as_flattened()[place];
        let (unit, half_norm) =
            (self.units.as_flattened()[place], self.half_norms.as_flattened()[place]);
        let list = self.lists.list(vertex);
        for (v, products) in
            self.products[place].as_chunks().0[..others.div_ceil(16)].iter().enumerate()
        {
            // Nothing is fused, and each step is symmetric, so a pair always has the same key.
            let units = f32x16::load_array_ref(simd, &self.units[v]) * unit;
            let half_norms = f32x16::load_array_ref(simd, &self.half_norms[v]) + half_norm;
            let products: f32x16<S> = i32x16::load_array_ref(simd, products).to_float();
            let keys = (half_norms - units * products).abs();
            let doubled = u32x16::load_array_ref(simd, &self.members[v]) << 1;
            // This stays above 1 in the lanes that match neither the member nor any entry.
            let mut unlike = doubled ^ (vertex << 1);
            for line in list.as_chunks::<LINE>().0 {
                for entry in line {
                    unlike = unlike.min(doubled ^ entry.doubled_vertex());
                }
            }
            let strangers = unlike.simd_gt(1) & keys.simd_le(list[list.len() - 1].key());
            let lanes = strangers.to_bitmask() & ((1 << (others - 16 * v).min(16)) - 1);
            for lane in ones(lanes).map(|lane| lane % 16) {
                offers.push((vertex, Entry::new(keys[lane], self.members[v][lane])));
            }
        }
    }
}

/// The products of four rows with four others. Only AVX-512 has the registers for that.
#[inline(always)]
fn products_at_once<S: Simd>(simd: S, these: [&[Wide]; TILE], those: [&[Wide]; TILE]) -> i32x16<S> {
    let mut sums = [[i32x16::splat(simd, 0); TILE]; TILE];
    for part in 0..these[0].len() {
        for a in 0..TILE {
            for b in 0..TILE {
                sums[a][b] +=
                    these[a][part].load(simd).pairwise_dot_product(those[b][part].load(simd));
            }
        }
    }
    let [a, b, c, d] = sums;
    fold([fold(a), fold(b), fold(c), fold(d)])
}

/// The products of two rows with four others, in vectors of half the width.
#[inline(always)]
fn products_of_two<S: Simd>(simd: S, these: [&[Wide]; 2], those: [&[Wide]; TILE]) -> i32x8<S> {
    let mut sums = [[i32x8::splat(simd, 0); TILE]; 2];
    for part in 0..these[0].len() {
        for half in 0..2 {
            for b in 0..TILE {
                let that = i16x16::load_array_ref(simd, those[b][part].half(half));
                for a in 0..2 {
                    let this = i16x16::load_array_ref(simd, these[a][part].half(half));
                    sums[a][b] += this.pairwise_dot_product(that);
                }
            }
        }
    }
    let [[a, b, c, d], [e, f, g, h]] = sums;
    add_pairs(
        add_pairs(add_pairs(a, b), add_pairs(c, d)),
        add_pairs(add_pairs(e, f), add_pairs(g, h)),
    )
}

#[inline(always)]
fn add_pairs<S: Simd>(low: i32x8<S>, high: i32x8<S>) -> i32x8<S> {
    let (even, odd) = low.deinterleave(high);
    even + odd
}

/// Adds each four neighbouring lanes, so that each vector shrinks to a quarter of the result.
#[inline(always)]
fn fold<S: Simd>([a, b, c, d]: [i32x16<S>; TILE]) -> i32x16<S> {
    let (low, high) = (a.deinterleave(b), c.deinterleave(d));
    let (even, odd) = (low.0 + low.1).deinterleave(high.0 + high.1);
    even + odd
}
