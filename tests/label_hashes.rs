//! Every platform gives the labels whose hashes are in `fixtures/label-hashes.txt`.
//!
//! `test_label_hashes.py` makes the same points, checks the same file, and can write it afresh.

use graftwood::chameleon::{self, Params, Rule};
use graftwood::distance::Objects;
use graftwood::neighbors::Search;
use graftwood::points::{Matrix, SparseMatrix};
use graftwood::priority::{self, Alpha};
use graftwood::{Result, runtime::Run};

const GROUPS: usize = 6;
const RANK: usize = 8;
const LEVELS: [usize; 3] = [2, 20, 200];

/// A whole number from -100 to 100, by SplitMix64's mixing of its position.
fn draw(stream: u64, position: usize) -> i64 {
    let mut bits = position as u64 + (stream << 32);
    for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)] {
        bits = (bits ^ (bits >> shift)).wrapping_mul(factor);
    }
    (bits >> 32) as i64 % 201 - 100
}

/// Overlapping groups. Integer arithmetic and one division give the same bits everywhere.
fn points(form: &str, rows: usize, columns: usize) -> Vec<f64> {
    let value = |row: usize, column: usize| {
        let term = |axis: usize| {
            let (centre, own) = (2 * draw(1, row % GROUPS * RANK + axis), row * RANK + axis);
            (centre + draw(2, own) + draw(3, own)) * draw(4, axis * columns + column)
        };
        let whole: i64 = (0..RANK).map(term).sum();
        match form {
            "whole" => whole.div_euclid(8000) as f64,
            "positive" => (whole - 9000).max(0) as f64 / 300_007.0,
            _ => whole as f64 / 300_007.0,
        }
    };
    (0..rows * columns).map(|at| value(at / columns, at % columns)).collect()
}

fn sparse(values: &[f64], columns: usize) -> Result<SparseMatrix> {
    let (mut offsets, mut indices) = (vec![0], Vec::new());
    for row in values.chunks(columns) {
        indices.extend((0..columns as i64).filter(|&column| row[column as usize] != 0.0));
        offsets.push(indices.len() as i64);
    }
    let non_zeros = Vec::from_iter(values.iter().copied().filter(|&value| value != 0.0));
    SparseMatrix::new(&offsets, &indices, non_zeros, columns)
}

/// FNV-1a over the labels of several levels, and the bits of the outlier scores.
fn hash_of([search, method, metric, form, rows, columns]: [&str; 6]) -> Result<String> {
    let (run, metric, columns) = (Run::default(), metric.parse()?, columns.parse().unwrap());
    let values = points(form, rows.parse().unwrap(), columns);
    let objects = if search == "sparse" {
        Objects::points(sparse(&values, columns)?, metric, &run)?
    } else if form == "float32" {
        let singles = Vec::from_iter(values.iter().map(|&value| value as f32));
        Objects::points(Matrix::new(singles, columns)?, metric, &run)?
    } else {
        Objects::points(Matrix::new(values, columns)?, metric, &run)?
    };

    let mut words = Vec::new();
    let tree = if method == "priority" {
        priority::cluster(&objects, Alpha::default(), &run)?
    } else {
        let rule = match method {
            "product" => Rule::product(2.0)?,
            "thresholds" => Rule::thresholds(0.5, 0.5)?,
            _ => Rule::default(),
        };
        let search = if search == "approximate" { Search::Approximate } else { Search::Exact };
        let fit = chameleon::cluster(&objects, &Params::new(rule).with_search(search), &run)?;
        assert_eq!(fit.exact, search == Search::Exact);
        words.extend(fit.tree.cut(fit.n_clusters)?.labels.iter().map(|&label| label as u64));
        words.extend(fit.outlier_scores.iter().map(|score| score.to_bits()));
        fit.tree
    };
    for level in LEVELS {
        words.extend(tree.cut(level)?.labels.iter().map(|&label| label as u64));
    }
    let step = |state: u64, word: u64| (state ^ word).wrapping_mul(0x100_0000_01b3);
    Ok(format!("{:016x}", words.into_iter().fold(0xcbf2_9ce4_8422_2325, step)))
}

#[test]
fn labels_are_those_of_every_other_platform() -> Result<()> {
    let mut wrong = Vec::new();
    for line in include_str!("fixtures/label-hashes.txt").lines().skip(1) {
        let (case, expected) = line.rsplit_once(' ').unwrap();
        if hash_of(Vec::from_iter(case.split(' ')).try_into().unwrap())? != expected {
            wrong.push(case);
        }
    }
    assert!(wrong.is_empty(), "these give other labels: {wrong:#?}");
    Ok(())
}
