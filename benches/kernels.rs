//! The distance matrix, the searches, the spanning tree and priority merging, with no Python.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use graftwood::distance::{self, Metric, Objects};
use graftwood::neighbors::{self, Search};
use graftwood::points::Matrix;
use graftwood::priority::{self, Alpha};
use graftwood::runtime::{Random, Run};
use graftwood::spanning::{self, Algorithm};

/// Times `call` on a uniform cube of each shape. Checking the input is part of the time.
fn time<T>(
    criterion: &mut Criterion,
    name: &str,
    shapes: &[(usize, usize)],
    call: impl Fn(Matrix, &Run) -> graftwood::Result<T>,
) {
    let mut group = criterion.benchmark_group(name);
    for &(rows, columns) in shapes {
        let mut random = Random::new(0);
        let values: Vec<f64> = (0..rows * columns).map(|_| random.unit()).collect();
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(format!("{rows}x{columns}"), |bencher| {
            bencher.iter(|| {
                call(Matrix::new(values.as_slice(), columns).unwrap(), &Run::default()).unwrap()
            });
        });
    }
}

fn objects<'a>(matrix: Matrix<'a>, run: &Run) -> graftwood::Result<Objects<'a>> {
    Objects::points(matrix, Metric::Euclidean, run)
}

fn kernels(criterion: &mut Criterion) {
    time(criterion, "ranks", &[(1_000_000, 2)], |x, run| objects(x, run).map(drop));
    time(criterion, "distance_matrix", &[(4000, 2), (4000, 128)], |x, run| {
        distance::condensed_distances(x, Metric::Euclidean, run)
    });
    time(criterion, "knn", &[(1_000_000, 2), (50_000, 8), (20_000, 128)], |x, run| {
        neighbors::knn(&objects(x, run)?, 10, Search::Exact, run)
    });
    time(criterion, "approximate_knn", &[(100_000, 16)], |x, run| {
        neighbors::knn(&objects(x, run)?, 15, Search::Approximate, run)
    });
    time(criterion, "prim", &[(500, 2), (10_000, 2)], |x, run| {
        spanning::mst(&objects(x, run)?, Algorithm::Prim, run)
    });
    time(criterion, "boruvka", &[(1_000_000, 2), (20_000, 128)], |x, run| {
        spanning::mst(&objects(x, run)?, Algorithm::Boruvka, run)
    });
    time(criterion, "priority_mst", &[(100_000, 2), (5000, 128)], |x, run| {
        priority::cluster(&objects(x, run)?, Alpha::default(), run)?.cut(20)
    });
}

/// The yardstick for the tiles: multiply-adds on every thread, with nothing to load.
fn float32_peak(criterion: &mut Criterion) {
    const STEPS: usize = 1 << 22;

    #[inline(always)]
    fn spin<S: Simd, const SUMS: usize>(simd: S) -> f32 {
        let mut sums: [f32x16<S>; SUMS] = black_box([f32x16::splat(simd, 1.0); SUMS]);
        let half = f32x16::splat(simd, black_box(0.5));
        for _ in 0..STEPS / SUMS {
            for sum in &mut sums {
                *sum = sum.mul_add(half, half);
            }
        }
        black_box(sums)[0][0]
    }

    let flops = 2 * 16 * STEPS * rayon::current_num_threads();
    let mut group = criterion.benchmark_group("float32_peak");
    group.throughput(Throughput::Elements(flops as u64));
    group.bench_function("flops", |bencher| {
        // As many independent sums as the registers hold.
        bencher.iter(|| {
            rayon::broadcast(|_| {
                dispatch!(Level::new(), simd => match graftwood::runtime::instruction_set() {
                    "avx512" => spin::<_, 16>(simd),
                    _ => spin::<_, 6>(simd),
                })
            })
        });
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = kernels, float32_peak
}
criterion_main!(benches);
