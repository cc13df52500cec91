//! The graph kernels and the published rules, on one thread: `cargo bench --bench graph`.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use graftwood::Result;
use graftwood::chameleon::{self, Params, Rule};
use graftwood::distance::{Metric, Objects};
use graftwood::graph::{Balance, Graph, Multilevel};
use graftwood::neighbors::{self, Search};
use graftwood::points::Matrix;
use graftwood::runtime::{Random, Run};

const ROWS: usize = 20_000;
const N_NEIGHBORS: usize = 10;

/// Times a call that returns a `Result`.
macro_rules! time {
    ($group:expr, $name:expr, $kernel:expr) => {
        $group.bench_function($name, |bencher| bencher.iter(|| black_box($kernel).unwrap()))
    };
}

/// A uniform cube. With few columns its cuts are thin, and with many most vertices lie on them.
fn cube(criterion: &mut Criterion, columns: usize) -> Result<()> {
    let (run, mut random) = (&Run::default(), Random::new(0));
    let mut rows = Vec::from_iter((0..ROWS).map(|_| vec![0.0; columns]));
    rows.iter_mut().flatten().for_each(|value| *value = random.unit());
    // In this order neighbours lie near each other, as they do in a fit's graph.
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let objects = Objects::points(Matrix::new(rows.concat(), columns)?, Metric::Euclidean, run)?;
    let found = neighbors::knn(&objects, N_NEIGHBORS, Search::Exact, run)?;
    let pairs = found.indices.iter().zip(found.distances).enumerate().map(|(at, (&to, d))| {
        let (from, to) = ((at / N_NEIGHBORS) as u32, to as u32);
        ((from.min(to), from.max(to)), d.recip() as f32)
    });
    let edges = BTreeMap::from_iter(pairs).into_iter().map(|((a, b), weight)| (a, b, weight));
    let graph = Graph::from_edges(ROWS, &Vec::from_iter(edges), run)?;
    let levels = Multilevel::new(&graph, run)?;
    let first_half: Vec<u32> = (0..ROWS as u32 / 2).collect();

    let mut group = criterion.benchmark_group(format!("graph/{ROWS}x{columns}"));
    group.throughput(Throughput::Elements(ROWS as u64));
    time!(group, "coarsen", Multilevel::new(&graph, run));
    time!(group, "inherit_half", levels.among(&first_half, |vertex| vertex, run));
    time!(group, "bisect_quarter", levels.bisect(Balance::Quarter, run));
    time!(group, "bisect_halves", levels.bisect(Balance::Halves, run));
    for (name, rule) in
        [("product", Rule::product(2.0)?), ("thresholds", Rule::thresholds(0.5, 0.5)?)]
    {
        time!(group, name, chameleon::cluster(&objects, &Params::new(rule), run));
    }
    group.finish();
    Ok(())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    [2, 8].into_iter().try_for_each(|columns| cube(&mut criterion, columns))?;
    criterion.final_summary();
    Ok(())
}
