//! Holds the engine to brute force, through the crate's public interface.
//!
//! Coordinates are small integers, so ties and copies abound and every sum of squares is exact.

use graftwood::chameleon::{self, Params};
use graftwood::distance::{self, Metric, Objects};
use graftwood::neighbors::{self, Search};
use graftwood::points::Matrix;
use graftwood::priority::{Alpha, Rounds};
use graftwood::runtime::{Random, Run};
use graftwood::spanning::{self, Algorithm};
use graftwood::{Error, hierarchy::MergeTree};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn matrix(rows: &[Vec<f64>]) -> Matrix<'static> {
    Matrix::new(rows.concat(), rows[0].len()).unwrap()
}

fn objects(rows: &[Vec<f64>]) -> Objects<'static> {
    Objects::points(matrix(rows), Metric::Euclidean, &Run::default()).unwrap()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

/// Clumps on a grid, a long way apart and a long way from the origin.
fn clumps() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let columns = prop::sample::select(vec![1, 2, 3, 7, 12, 33, 70]);
    (2..900usize, columns, 2..9usize, any::<u64>()).prop_map(|(len, columns, side, seed)| {
        let mut random = Random::new(seed);
        let mut row = || {
            let corner = 1e9 + 4000.0 * random.below(3) as f64;
            (0..columns).map(|_| corner + random.below(side) as f64).collect()
        };
        (0..len).map(|_| row()).collect()
    })
}

fn spanning_weights(rows: &[Vec<f64>]) -> Vec<f64> {
    let mut outside: Vec<(f64, &Vec<f64>)> =
        rows[1..].iter().map(|r| (distance(r, &rows[0]), r)).collect();
    let mut weights = Vec::new();
    while let Some(next) = (0..outside.len()).min_by(|&a, &b| outside[a].0.total_cmp(&outside[b].0))
    {
        let (weight, newest) = outside.swap_remove(next);
        outside.iter_mut().for_each(|(best, row)| *best = best.min(distance(row, newest)));
        weights.push(weight);
    }
    weights.sort_by(f64::total_cmp);
    weights
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_matrix_holds_every_distance(rows in clumps()) {
        let found = distance::square_distances(matrix(&rows), Metric::Euclidean, &Run::default())?;
        let expected = rows.iter().flat_map(|a| rows.iter().map(|b| distance(a, b)));
        prop_assert!(found.into_iter().eq(expected));
    }

    #[test]
    fn one_distance_is_asked_for_by_row(rows in clumps()) {
        let objects = objects(&rows);
        for (row, values) in rows.iter().enumerate() {
            prop_assert_eq!(objects.distance(row, 1), Some(distance(values, &rows[1])));
        }
        prop_assert_eq!(objects.distance(0, rows.len()), None);
    }

    #[test]
    fn neighbours_go_by_distance_then_rank_then_row(rows in clumps(), k in 1..25usize) {
        let k = k.min(rows.len() - 1);
        let found = neighbors::knn(&objects(&rows), k, Search::Exact, &Run::default())?;
        for (row, listed) in found.indices.chunks(k).enumerate().step_by(7) {
            let others = (0..rows.len()).filter(|&other| other != row);
            let mut others: Vec<_> = others.map(|o| (distance(&rows[row], &rows[o]), &rows[o], o as i64)).collect();
            others.sort_by(|a, b| a.partial_cmp(b).unwrap());
            prop_assert_eq!(listed, others[..k].iter().map(|other| other.2).collect::<Vec<_>>());
        }
    }

    #[test]
    fn prim_and_boruvka_find_the_same_least_tree(rows in clumps()) {
        let span = |algorithm| spanning::mst(&objects(&rows), algorithm, &Run::default());
        let tree = span(Algorithm::Boruvka)?;
        prop_assert_eq!(&tree.weights, &spanning_weights(&rows));
        prop_assert_eq!(tree, span(Algorithm::Prim)?);
    }

    #[test]
    fn a_new_row_gets_the_label_of_the_nearest_row(rows in clumps()) {
        let (fitted, run) = (objects(&rows), Run::default());
        let fit = chameleon::cluster(&fitted, &Params::default(), &run)?;
        let labels = fit.labels()?;
        prop_assert_eq!(&fit.predict(&fitted, matrix(&rows), &run)?, &labels);
        // No other point of the grid is as near to these as the one that they were moved from.
        let mut moved = rows.clone();
        moved.iter_mut().for_each(|row| row[0] += 0.25);
        prop_assert_eq!(fit.predict(&fitted, matrix(&moved), &run)?, labels);
        prop_assert!(fit.predict(&objects(&rows[1..]), matrix(&rows), &run).is_err());
    }

    /// In many columns later rounds patch the lists of earlier ones, which must not show.
    #[test]
    fn every_round_has_the_tree_of_its_own_nodes(rows in clumps()) {
        let run = Run::default();
        let mut rounds = Rounds::new(&objects(&rows), 1, Alpha::default())?;
        while let Some(round) = rounds.advance(&run)? {
            let nodes = Objects::points(Matrix::new(round.nodes, rows[0].len())?, Metric::Euclidean, &run)?;
            prop_assert_eq!(round.tree.weights, spanning::mst(&nodes, Algorithm::Prim, &run)?.weights);
        }
    }
}

#[test]
fn a_cancelled_run_gives_no_result() {
    let (objects, run) = (objects(&[vec![0.0], vec![1.0], vec![3.0]]), Run::default());
    run.cancel();
    assert_eq!(neighbors::knn(&objects, 1, Search::Exact, &run), Err(Error::Cancelled));
    assert_eq!(spanning::mst(&objects, Algorithm::Auto, &run), Err(Error::Cancelled));
}

#[test]
fn arrays_that_are_no_tree_are_refused() {
    let tree = |leaves: [u32; 3], parents: [u32; 3], steps: [u32; 3]| {
        MergeTree::from_arrays(leaves.into(), parents.into(), steps.into())
    };
    assert_eq!(tree([2, 0, 1], [0, 0, 1], [2, 1, 0]).unwrap().cut(2).unwrap().labels, [0, 1, 0]);
    assert!(tree([0, 0, 1], [0, 0, 1], [2, 1, 0]).is_err(), "a leaf has no row");
    assert!(tree([0, 1, 2], [0, 2, 1], [2, 1, 0]).is_err(), "a cycle");
    assert!(tree([0, 1, 2], [0, 0, 1], [2, 0, 1]).is_err(), "a parent merges first");
    assert!(tree([0, 1, 2], [0, 0, 0], [2, 0, 0]).is_err(), "a step is used twice");
}
