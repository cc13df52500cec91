//! The graph kernels and the published rules, on one thread: `cargo bench --bench graph`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use graftwood::Result;
use graftwood::chameleon::{self, Params, Rule};
use graftwood::distance::{Metric, Objects};
use graftwood::graph::{Balance, Branch, Graph, Ladder, coarsen, heaviest_forest};
use graftwood::neighbors::{self, Search};
use graftwood::points::Matrix;
use graftwood::runtime::{Random, Run, adopt_this_thread};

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
    let build = || Graph::from_lists(ROWS, |v| lists.of(v), |pair| pair.distance.recip(), run);
    let (graph, sizes) = (build()?, vec![1; ROWS]);
    let ladder = Ladder::new(&graph, sizes.clone(), run)?;
    let first_half: Vec<u32> = (0..ROWS as u32 / 2).collect();
    let branches = |vertex: u32| {
        let onward = graph.edges(vertex as usize).iter().filter(move |edge| edge.target > vertex);
        onward.map(move |edge| Branch { ends: [vertex, edge.target], weight: edge.weight })
    };
    let branches: Vec<Branch> = (0..ROWS as u32).flat_map(branches).collect();

    let mut group = criterion.benchmark_group(format!("graph/{ROWS}x{columns}"));
    group.throughput(Throughput::Elements(ROWS as u64));
    time!(group, "from_lists", build());
    time!(group, "coarsen", coarsen(&graph, &sizes, u32::MAX, run));
    time!(group, "ladder", Ladder::new(&graph, sizes.clone(), run));
    time!(group, "inherit_half", ladder.among(&first_half, |vertex| vertex, run));
    time!(group, "bisect_quarter", ladder.bisect(Balance::Quarter, run));
    time!(group, "bisect_halves", ladder.bisect(Balance::Halves, run));
    time!(group, "heaviest_forest", heaviest_forest(ROWS, &branches, run));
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
    assert!(adopt_this_thread());
    [2, 8].into_iter().try_for_each(|columns| cube(&mut criterion, columns))?;
    criterion.final_summary();
    Ok(())
}
