//! Separates two rings with CHAMELEON: `cargo run --release --example rings`.

use graftwood::chameleon::{self, Params};
use graftwood::{Matrix, Metric, Objects, Run};

fn main() -> graftwood::Result<()> {
    let mut values = Vec::new();
    for (inner_radius, rows) in [(1.0, 2000), (2.0, 3000)] {
        // Turning by the golden angle spreads the points evenly, as in a sunflower.
        for row in (0..rows).map(f64::from) {
            let (angle, radius) = (2.399_963 * row, inner_radius + 0.3 * row / f64::from(rows));
            values.extend([radius * angle.cos(), radius * angle.sin()]);
        }
    }

    let run = Run::default();
    let objects = Objects::points(Matrix::new(values, 2)?, Metric::Euclidean, &run)?;
    let fit = chameleon::cluster(&objects, &Params::default(), &run)?;
    let labels = fit.labels()?;
    println!("clusters found: {}", fit.n_clusters);
    println!("the first row is in cluster {}, and the last in {}", labels[0], labels[4999]);

    let new_rows = Matrix::new(vec![0.0, 1.1, 2.2, 0.0], 2)?;
    println!("two new rows go to {:?}", fit.predict(&objects, new_rows, &run)?);
    Ok(())
}
