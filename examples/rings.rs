//! Separates two rings with CHAMELEON: `cargo run --release --example rings`.

use std::f64::consts::TAU;

use graftwood::chameleon::{self, Params, Rule};
use graftwood::distance::{Metric, Objects};
use graftwood::points::Matrix;
use graftwood::runtime::{Random, Run};

fn main() -> graftwood::Result<()> {
    let mut random = Random::new(0);
    let mut values = Vec::new();
    for (radius, rows) in [(1.0, 2000), (2.0, 3000)] {
        for _ in 0..rows {
            let (angle, radius) = (TAU * random.unit(), radius + 0.3 * random.unit());
            values.extend([radius * angle.cos(), radius * angle.sin()]);
        }
    }

    let run = Run::default();
    let objects = Objects::points(Matrix::new(values, 2)?, Metric::Euclidean, &run)?;
    let fit = chameleon::cluster(&objects, &Params::new(Rule::adaptive(None)?), &run)?;
    println!("clusters found: {}", fit.n_clusters);
    println!("their sizes: {:?}", fit.tree.cut(fit.n_clusters)?.sizes);
    Ok(())
}
