//! The three published phases against brute force, on points with ties and duplicates.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::bisector::Bisector;
use super::partition::partition;
use super::reference::{Merge, Reference, Set};
use super::subclusters::Subclusters;
use super::weights;
use crate::chameleon::{Fit, Params, Rule, cluster};
use crate::distance::{Metric, Objects};
use crate::graph::{Graph, Groups, Multilevel};
use crate::neighbors::{self, Search};
use crate::points::Matrix;
use crate::runtime::{Random, Run};

#[derive(Debug, Clone)]
struct Case {
    /// Whole numbers, two to a row.
    values: Vec<f64>,
    k: usize,
    fraction: f64,
}

/// The fewer places there are on the grid, the more ties and duplicates.
fn cases() -> impl Strategy<Value = Case> {
    let side = prop::sample::select(vec![6, 14, 40, 1_000_000]);
    (1..160usize, side, 1..12usize, 0.01..0.3, any::<u64>()).prop_map(
        |(rows, side, k, fraction, seed)| {
            let mut random = Random::new(seed);
            Case { values: (0..2 * rows).map(|_| random.below(side) as f64).collect(), k, fraction }
        },
    )
}

/// What the first two phases give, with everything numbered by rank.
struct Phases<'a> {
    weights: Vec<Vec<f64>>,
    copies: Vec<usize>,
    pieces: Vec<Set>,
    parts: Vec<Set>,
    halve: &'a dyn Fn(&Set) -> Set,
}

impl Case {
    fn objects(&self) -> Objects<'_> {
        let matrix = Matrix::new(self.values.as_slice(), 2).unwrap();
        Objects::points(matrix, Metric::Euclidean, &Run::default()).unwrap()
    }

    fn params(&self, rule: Rule) -> Params {
        let params = Params::new(rule).with_n_neighbors(Some(self.k)).unwrap();
        params.with_max_part_fraction(Some(self.fraction)).unwrap()
    }

    fn fit(&self, rule: Rule) -> Fit {
        cluster(&self.objects(), &self.params(rule), &Run::default()).unwrap()
    }

    fn with_phases(&self, check: impl FnOnce(Phases)) {
        let (objects, run) = (self.objects(), Run::default());
        let lists = neighbors::all(&objects, self.k, Search::Exact, &run).unwrap();
        let (len, ranks) = (lists.len(), lists.ranks());
        let graph = weights::inverse_distances(&lists, &run).unwrap();
        let levels = Multilevel::new(&graph, &run).unwrap();
        let largest = self.params(Rule::default()).published_part_size(len);
        let pieces = partition(&levels, largest, &run).unwrap();
        let parts = Subclusters::connected(&graph, &pieces, ranks, &run).unwrap().groups;
        let bisector = Bisector::new(&levels, &parts);
        let halve = |cluster: &Set| {
            let is_inside =
                |&part: &u32| cluster.contains(&ranks[parts.members(part as usize)[0] as usize]);
            let inside: Vec<u32> = (0..parts.len() as u32).filter(is_inside).collect();
            let (vertices, cut) = bisector.halve(inside, &run).unwrap();
            let side = vertices.iter().zip(cut.sides).filter(|(_, side)| *side);
            side.map(|(&vertex, _)| ranks[vertex as usize]).collect()
        };
        check(Phases {
            weights: dense(&graph, ranks),
            copies: objects
                .distinct()
                .each_rank()
                .map(|rank| objects.distinct().count(rank))
                .collect(),
            pieces: sets(&pieces, ranks),
            parts: sets(&parts, ranks),
            halve: &halve,
        });
    }

    /// The graph as the paper defines it, in units of the median edge's weight.
    fn brute_force_weights(&self) -> Vec<Vec<f64>> {
        let mut points = self.values.as_chunks::<2>().0.to_vec();
        points.sort_by(|a, b| a.partial_cmp(b).unwrap());
        points.dedup();
        let distance = |a: usize, b: usize| {
            ((points[a][0] - points[b][0]).powi(2) + (points[a][1] - points[b][1]).powi(2)).sqrt()
        };
        let mut edges = std::collections::BTreeSet::new();
        for a in 0..points.len() {
            let mut others: Vec<usize> = (0..points.len()).filter(|&b| b != a).collect();
            others.sort_by(|&b, &c| distance(a, b).total_cmp(&distance(a, c)));
            edges.extend(others.iter().take(self.k).map(|&b| (a.min(b), a.max(b))));
        }
        let mut lengths: Vec<f64> = edges.iter().map(|&(a, b)| distance(a, b)).collect();
        lengths.sort_by(f64::total_cmp);
        let mut weights = vec![vec![0.0; points.len()]; points.len()];
        for (a, b) in edges {
            let median = lengths[lengths.len() / 2];
            let weight = f64::from((median / distance(a, b).max(0.001 * median)) as f32);
            (weights[a][b], weights[b][a]) = (weight, weight);
        }
        weights
    }
}

impl Phases<'_> {
    fn reference(&self) -> Reference<'_> {
        let clusters = self.parts.iter().map(|part| (part.clone(), None)).collect();
        let Self { weights, copies, halve, .. } = self;
        let mut reference = Reference { weights, copies, halve, clusters, merges: Vec::new() };
        reference.absorb_lone_objects();
        reference
    }

    /// Checks the merges from the parts up, and that the rest join clusters with no edge between.
    fn assert_merges(&self, fit: &Fit, expected: &[Merge]) {
        let merges = &fit.tree.merges()[self.weights.len() - self.parts.len()..];
        let pairs: Vec<[u32; 2]> = expected.iter().map(|merge| merge.0).collect();
        assert_eq!(merges[..pairs.len()], pairs);

        let mut measures: Vec<[f64; 2]> = expected.iter().filter_map(|merge| merge.1).collect();
        measures.extend(vec![[0.0; 2]; merges.len() - pairs.len()]);
        assert_eq!(fit.verdicts.len(), measures.len());
        for (verdict, [ri, rc]) in fit.verdicts.iter().zip(measures) {
            assert!((verdict.interconnectivity - ri).abs() <= 1e-12 * ri, "{verdict:?}, {ri}");
            assert!((verdict.closeness - rc).abs() <= 1e-12 * rc, "{verdict:?}, {rc}");
        }
    }
}

fn dense(graph: &Graph, ranks: &[u32]) -> Vec<Vec<f64>> {
    let mut weights = vec![vec![0.0; graph.len()]; graph.len()];
    for (vertex, &rank) in ranks.iter().enumerate() {
        for edge in graph.edges(vertex) {
            weights[rank as usize][ranks[edge.target as usize] as usize] += f64::from(edge.weight);
        }
    }
    weights
}

fn sets(groups: &Groups, ranks: &[u32]) -> Vec<Set> {
    let set = |group| groups.members(group).iter().map(|&vertex| ranks[vertex as usize]).collect();
    (0..groups.len()).map(set).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_graph_is_the_papers(case in cases()) {
        case.with_phases(|phases| assert_eq!(phases.weights, case.brute_force_weights()));
    }

    #[test]
    fn parts_are_the_components_of_small_pieces_and_hold_single_linkage(case in cases()) {
        let tree = case.fit(Rule::product(2.0).unwrap()).tree;
        case.with_phases(|Phases { weights, pieces, parts, .. }| {
            let len = weights.len();
            let largest = (case.fraction * len as f64).max(6.0);
            assert!(pieces.iter().all(|piece| piece.len() as f64 <= largest));
            // Each came from cutting one that was too large, and kept a quarter of it.
            assert!(pieces.len() == 1 || pieces.iter().all(|piece| 4.0 * piece.len() as f64 > largest));

            let inner: Vec<[usize; 2]> = pieces.iter()
                .flat_map(|piece| piece.iter().flat_map(|&a| piece.iter().map(move |&b| [a as usize, b as usize])))
                .filter(|&[a, b]| weights[a][b] > 0.0)
                .collect();
            let mut names: Vec<u32> = (0..len as u32).collect();
            for [kept, gone] in tree.merges().into_iter().take(len - parts.len()) {
                let open = inner.iter().filter(|&&[a, b]| names[a] != names[b]);
                let heaviest = open.clone().map(|&[a, b]| weights[a][b]).fold(0.0, f64::max);
                let mut best = open.filter(|&&[a, b]| weights[a][b] == heaviest);
                assert!(best.any(|&[a, b]| [names[a], names[b]] == [kept, gone]));
                names.iter_mut().filter(|name| **name == gone).for_each(|name| *name = kept);
            }
            assert!(inner.iter().all(|&[a, b]| names[a] == names[b]));
            assert!(parts.iter().all(|part| part.iter().all(|&a| Some(&names[a as usize]) == part.first())));
        });
    }

    #[test]
    fn product_merges_as_the_reference_does(case in cases(), alpha in 0.0..4.0) {
        let fit = case.fit(Rule::product(alpha).unwrap());
        case.with_phases(|phases| {
            let mut reference = phases.reference();
            reference.merge_by_product(alpha);
            phases.assert_merges(&fit, &reference.merges);
        });
        for verdict in fit.verdicts {
            let score = verdict.interconnectivity * verdict.closeness.powf(alpha);
            assert!((verdict.score() - score).abs() <= 1e-12 * score);
        }
    }

    #[test]
    fn thresholds_merge_as_the_reference_does(case in cases(), ri in 0.0..1.5, rc in 0.0..1.1) {
        let fit = case.fit(Rule::thresholds(ri, rc).unwrap());
        case.with_phases(|phases| {
            let mut reference = phases.reference();
            reference.merge_by_thresholds([ri, rc]);
            assert_eq!(fit.n_clusters, reference.clusters.len());
            reference.merge_by_product(2.0);
            phases.assert_merges(&fit, &reference.merges);
        });
    }
}

#[test]
fn an_edge_exists_if_either_end_lists_the_other() -> crate::Result<()> {
    // Several blocks, lists of every length up to 20, and distances on which the ends disagree.
    let (len, mut random, run) = (5000, Random::new(1), Run::default());
    let (mut offsets, mut indices, mut distances) = (vec![0], Vec::new(), Vec::new());
    let mut lengths = BTreeMap::new();
    for row in 0..len {
        let mut others = Vec::from_iter((1..=15).flat_map(|d| [row + d, row + len - d]));
        random.shuffle(&mut others);
        for other in others[..row % 21].iter().map(|other| other % len) {
            let distance = (1 + random.below(9)) as f64;
            indices.push(other as i64);
            distances.push(distance);
            for ends in [[row, other], [other, row]] {
                lengths.entry(ends).and_modify(|d| *d = distance.min(*d)).or_insert(distance);
            }
        }
        offsets.push(indices.len() as i64);
    }
    let mut sorted = Vec::from_iter(lengths.values().copied());
    sorted.sort_by(f64::total_cmp);
    let expected = lengths.iter().map(|(&ends, d)| (ends, (sorted[sorted.len() / 2] / d) as f32));

    let objects = Objects::graph(&offsets, &indices, &distances, &run)?;
    let lists = neighbors::all(&objects, 20, Search::Exact, &run)?;
    let graph = weights::inverse_distances(&lists, &run)?;
    let rows = objects.distinct().first_rows_of(lists.ranks());
    let mut found = Vec::new();
    for vertex in 0..len {
        let ends = |target: u32| [rows[vertex] as usize, rows[target as usize] as usize];
        found.extend(graph.edges(vertex).iter().map(|edge| (ends(edge.target), edge.weight)));
    }
    found.sort_by_key(|edge| edge.0);
    assert!(found.into_iter().eq(expected));
    Ok(())
}
