//! The graph kernels and the published rules, on one thread: `cargo bench --bench graph`.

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
    let values: Vec<f64> = (0..ROWS * columns).map(|_| random.unit()).collect();
    let objects =
        Objects::points(Matrix::new(values.as_slice(), columns)?, Metric::Euclidean, run)?;
    let lists = neighbors::all(&objects, N_NEIGHBORS, Search::Exact, run)?;
    let onward = |vertex: u32| {
        let (others, distances) = lists.of(vertex as usize);
        let edges =
            others.iter().zip(distances).map(move |(&to, d)| (vertex, to, d.recip() as f32));
        edges.filter(|&(from, to, _)| from < to || !lists.of(to as usize).0.contains(&from))
    };
    let graph = Graph::from_edges(ROWS, &Vec::from_iter((0..ROWS as u32).flat_map(onward)), run)?;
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
