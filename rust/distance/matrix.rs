//! The distance matrix: condensed, square, or between two sets of rows.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::table::row_start;
use super::targets::SOURCES;
use super::{Metric, Space, Targets};
use crate::Result;
use crate::error::ensure;
use crate::points::Coordinates;
use crate::runtime::{Run, memory};

/// The output is filled in stripes of columns, whose coordinates number about this many, so that
/// they stay in the second-level cache.
const STRIPE_VALUES: usize = 1 << 16;

/// Lines per task.
const BAND: usize = 4 * SOURCES;

/// Narrower rows are cheaper to measure twice than to copy across the diagonal.
const MIRROR_WIDTH: usize = 24;

/// The distances between all pairs `i < j` of rows, by `i` and then `j`, as SciPy's `pdist` has them.
#[doc(hidden)]
pub fn condensed_distances<'a>(
    x: impl Into<Coordinates<'a>>,
    metric: Metric,
    run: &Run,
) -> Result<Vec<f64>> {
    let x = x.into();
    let n = x.rows();
    let mut distances = memory::zeros(if n == 0 { 0 } else { row_start(n, n - 1) }, 1)?;
    let space = metric.prepare(x, run)?;
    let mut rest = distances.as_mut_slice();
    let lines = (0..n).map_while(|row| rest.split_off_mut(..n - row - 1));
    fill(&space, &space, lines.collect(), run)?;
    Ok(distances)
}

/// The distances between all pairs of rows, row by row.
#[doc(hidden)]
pub fn square_distances<'a>(
    x: impl Into<Coordinates<'a>>,
    metric: Metric,
    run: &Run,
) -> Result<Vec<f64>> {
    let x = x.into();
    let n = x.rows();
    let mut distances = memory::zeros(n, n)?;
    let space = metric.prepare(x, run)?;
    let lines = distances.chunks_mut(n.max(1));
    if space.width() < MIRROR_WIDTH {
        fill(&space, &space, lines.collect(), run)?;
    } else {
        let upper = lines.enumerate().map(|(row, line)| &mut line[row + 1..]);
        fill(&space, &space, upper.collect(), run)?;
        mirror(&mut distances, n, run)?;
    }
    Ok(distances)
}

/// The distances from each row of `x` to each row of `y`, as SciPy's `cdist` has them.
#[doc(hidden)]
pub fn cross_distances<'a, C: Into<Coordinates<'a>>>(
    x: C,
    y: C,
    metric: Metric,
    run: &Run,
) -> Result<Vec<f64>> {
    let (x, y) = (x.into(), y.into());
    ensure!(x.is_sparse() == y.is_sparse(), "X and Y must both be sparse, or both dense");
    let (in_x, in_y) = (x.columns(), y.columns());
    ensure!(in_x == in_y, "X has {in_x} columns, but Y has {in_y}");
    let mut distances = memory::zeros(x.rows(), y.rows())?;
    let lines = distances.chunks_mut(y.rows().max(1)).collect();
    fill(&metric.prepare(x, run)?, &metric.prepare(y, run)?, lines, run)?;
    Ok(distances)
}

/// Fills line `i` with the distances from source `i` to as many of the last targets as it holds.
fn fill(sources: &Space, targets: &Space, mut lines: Vec<&mut [f64]>, run: &Run) -> Result<()> {
    run.phase("distances", lines.iter().map(|line| line.len()).sum());
    let n = targets.len();
    let stripe_len = (STRIPE_VALUES / targets.width()).next_multiple_of(64).max(64);
    for start in (0..n).step_by(stripe_len) {
        let end = n.min(start + stripe_len);
        let stripe = Targets::new(targets, (start as u32..end as u32).collect())?;
        let reaching = lines.partition_point(|line| n - line.len() < end);
        let bands = lines[..reaching].par_chunks_mut(BAND).enumerate();
        bands.try_for_each_init(
            || stripe.scratch(),
            |scratch, (band, lines)| {
                for (row, lines) in (band * BAND..).step_by(SOURCES).zip(lines.chunks_mut(SOURCES))
                {
                    let mut parts: [&mut [f64]; SOURCES] = Default::default();
                    for (part, line) in parts.iter_mut().zip(lines) {
                        let missing = n - line.len();
                        *part = &mut line[start.max(missing) - missing..end - missing];
                    }
                    measure(&stripe, (sources, row), &mut parts, scratch);
                    parts.iter_mut().for_each(|part| targets.to_distances(part));
                }
                run.advance(lines.iter().map(|line| end - start.max(n - line.len())).sum());
                run.check()
            },
        )?;
    }
    Ok(())
}

/// Fills each of `parts` with keys to the last targets: together as far back as the shortest goes.
fn measure(
    targets: &Targets,
    (sources, row): (&Space, usize),
    parts: &mut [&mut [f64]; SOURCES],
    scratch: &mut [f64],
) {
    let shared = parts[SOURCES - 1].len();
    for (row, part) in (row..).zip(parts.iter_mut()).filter(|(_, part)| part.len() > shared) {
        let (first, own) = (targets.len() - part.len(), part.len() - shared);
        targets.keys((sources, row), first, [&mut part[..own]], scratch);
    }
    if shared > 0 {
        let tails = parts.each_mut().map(|part| {
            let own = part.len() - shared;
            &mut part[own..]
        });
        targets.keys((sources, row), targets.len() - shared, tails, scratch);
    }
}

/// Copies the upper triangle to the lower, a band of rows per task.
fn mirror(distances: &mut [f64], n: usize, run: &Run) -> Result<()> {
    let cells = memory::shared_bits(distances);
    (0..n.div_ceil(BAND)).into_par_iter().try_for_each(|band| {
        let rows = band * BAND..n.min((band + 1) * BAND);
        for first in (0..rows.end).step_by(BAND) {
            for row in rows.clone() {
                for column in first..row.min(first + BAND) {
                    cells[row * n + column].store(cells[column * n + row].load(Relaxed), Relaxed);
                }
            }
        }
        run.check()
    })
}
