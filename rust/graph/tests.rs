//! The graph routines against brute force.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::{Balance, Bisection, Graph, Groups, Multilevel};
use crate::Error;
use crate::runtime::{Random, Run};

type Edges = Vec<(u32, u32, f32)>;

const BALANCES: [Balance; 2] = [Balance::Quarter, Balance::Halves];

/// Random edges with few different weights, so that there are ties and sums are exact.
fn random_edges(len: u32, density: f64, seed: u64) -> Edges {
    let mut random = Random::new(seed);
    let pairs = (0..len).flat_map(|b| (0..b).map(move |a| (a, b)));
    let chosen: Vec<_> = pairs.filter(|_| random.unit() < density).collect();
    chosen.into_iter().map(|(a, b)| (a, b, (1 + random.below(4)) as f32)).collect()
}

fn grid(width: u32, height: u32) -> Edges {
    let right = (0..width * height).filter(|v| (v + 1) % width != 0).map(|v| (v, v + 1, 1.0));
    right.chain((0..width * (height - 1)).map(|v| (v, v + width, 1.0))).collect()
}

fn graph_of(len: usize, edges: &Edges) -> Graph {
    Graph::from_edges(len, edges, &Run::default()).unwrap()
}

fn edges_of(graph: &Graph) -> BTreeMap<(u32, u32), f32> {
    let row = |v: usize| graph.edges(v).iter().map(move |e| ((v as u32, e.target), e.weight));
    let edges: BTreeMap<_, _> = (0..graph.len()).flat_map(row).collect();
    assert_eq!(edges.len(), (0..graph.len()).flat_map(row).count(), "an edge is listed twice");
    edges
}

fn crossing(edges: &Edges, side: impl Fn(u32) -> bool) -> (f64, usize) {
    let cut = edges.iter().filter(|edge| side(edge.0) != side(edge.1));
    cut.fold((0.0, 0), |(weight, count), edge| (weight + f64::from(edge.2), count + 1))
}

fn is_balanced(balance: Balance, side: usize, len: usize) -> bool {
    let (smaller, larger) = (side.min(len - side), side.max(len - side));
    match balance {
        Balance::Quarter => 4 * smaller >= len,
        Balance::Halves => 200 * larger <= 103 * len || larger - smaller <= 1,
    }
}

/// Bisects, and checks the balance and what the result says of itself.
fn checked_cut(levels: &Multilevel, edges: &Edges, balance: Balance) -> Bisection {
    let cut = levels.bisect(balance, &Run::default()).unwrap();
    let side = cut.sides.iter().filter(|&&side| side).count();
    assert!(is_balanced(balance, side, cut.sides.len()), "{side} of {}", cut.sides.len());
    let (weight, n_edges) = crossing(edges, |vertex| cut.sides[vertex as usize]);
    assert_eq!(cut.n_edges, n_edges);
    assert!((cut.weight - weight).abs() <= 1e-12 * weight);
    cut
}

fn cut_weight(len: u32, edges: &Edges, balance: Balance) -> f64 {
    let graph = graph_of(len as usize, edges);
    let levels = Multilevel::new(&graph, &Run::default()).unwrap();
    checked_cut(&levels, edges, balance).weight
}

fn least_weight(len: u32, edges: &Edges, balance: Balance) -> f64 {
    let sides = (1..1u32 << (len - 1))
        .filter(|side| is_balanced(balance, side.count_ones() as usize, len as usize));
    sides.map(|side| crossing(edges, |v| side >> v & 1 == 1).0).fold(f64::INFINITY, f64::min)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_dozen_vertices_are_cut_exactly(len in 2..=12u32, density in 0.0..1.0, seed: u64) {
        let edges = random_edges(len, density, seed);
        for balance in BALANCES {
            assert_eq!(cut_weight(len, &edges, balance), least_weight(len, &edges, balance));
        }
    }

    #[test]
    fn any_graph_is_cut_in_balance(len in 13..400u32, degree in 0.0..8.0, wild: bool, seed: u64) {
        let mut edges = random_edges(len, degree / f64::from(len), seed);
        let mut random = Random::new(seed);
        for edge in edges.iter_mut().filter(|_| wild) {
            edge.2 = 2f32.powi(random.below(200) as i32 - 126);
        }
        for balance in BALANCES {
            cut_weight(len, &edges, balance);
        }
    }

    #[test]
    fn contraction_adds_up_the_edges(len in 1..60u32, n_groups in 1..12usize, seed: u64) {
        let edges = random_edges(len, 0.3, seed);
        let mut random = Random::new(seed);
        let labels: Vec<u32> = (0..len).map(|_| random.below(n_groups) as u32).collect();
        let mut expected = BTreeMap::new();
        for &(a, b, weight) in &edges {
            let (a, b) = (labels[a as usize], labels[b as usize]);
            for ends in [(a, b), (b, a)].into_iter().filter(|_| a != b) {
                *expected.entry(ends).or_default() += weight;
            }
        }
        let graph = graph_of(len as usize, &edges);
        let coarse = graph.contract(&Groups::new(labels, n_groups), &Run::default()).unwrap();
        assert_eq!(edges_of(&coarse), expected);
    }
}

#[test]
fn graphs_just_past_the_exact_search_are_cut_nearly_as_well() {
    for balance in BALANCES {
        let graphs = (0..40).map(|seed| random_edges(15, 0.35, seed));
        let weights = graphs.map(|e| (cut_weight(15, &e, balance), least_weight(15, &e, balance)));
        let (found, least) = weights.fold((0.0, 0.0), |sum, w| (sum.0 + w.0, sum.1 + w.1));
        assert!((least..=1.01 * least).contains(&found), "{found} against {least}");
    }
}

#[test]
fn a_long_grid_is_cut_across() {
    for balance in BALANCES {
        assert!(cut_weight(300 * 20, &grid(300, 20), balance) <= 22.0);
    }
}

#[test]
fn a_weak_seam_is_found_only_where_the_balance_allows() {
    let mut edges = grid(100, 50);
    edges.iter_mut().filter(|e| e.0 % 100 == 29 && e.1 == e.0 + 1).for_each(|e| e.2 = 0.125);
    assert_eq!(cut_weight(5000, &edges, Balance::Quarter), 50.0 * 0.125);
    assert!(cut_weight(5000, &edges, Balance::Halves) > 40.0);
}

#[test]
fn stars_and_loose_vertices_coarsen_and_balance() {
    let star: Edges = (1..20_000).map(|leaf| (0, leaf, 1.0)).collect();
    assert_eq!(cut_weight(20_000, &star, Balance::Quarter), 5000.0);
    let pairs: Edges = (0..5000).map(|pair| (pair, pair + 5000, 1.0)).collect();
    assert_eq!(cut_weight(20_000, &pairs, Balance::Halves), 0.0);
}

#[test]
fn inherited_levels_cut_the_true_subgraph() {
    let (run, graph) = (Run::default(), graph_of(200 * 90, &grid(200, 90)));
    let whole = Multilevel::new(&graph, &run).unwrap();
    // The lowest 31 rows, whose upper border runs through groups on every level.
    let vertices: Vec<u32> = (0..200 * 31).collect();
    let strip = whole.among(&vertices, |vertex| vertex, &run).unwrap();
    let edges = grid(200, 31);
    assert_eq!(edges_of(strip.graph()), edges_of(&graph_of(200 * 31, &edges)));
    assert!(checked_cut(&strip, &edges, Balance::Halves).weight <= 1.15 * 31.0);
}

#[test]
fn unusable_graphs_are_refused() {
    for edge in [(0, 0, 1.0), (0, 2, 1.0), (0, 1, 0.0), (0, 1, f32::NAN), (0, 1, f32::MAX)] {
        assert!(
            matches!(Graph::from_edges(2, &[edge], &Run::default()), Err(Error::Invalid(_))),
            "{edge:?}"
        );
    }
    let (run, lone) = (Run::default(), graph_of(1, &Edges::new()));
    let levels = Multilevel::new(&lone, &run).unwrap();
    assert!(levels.bisect(Balance::Halves, &run).is_err());
}
