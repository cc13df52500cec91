//! Chooses how to search, from the work that each way would take on this data.

use super::cost::Cost;
use super::descent::{Descent, RecallSample};
use super::given::Given;
use super::kd_tree::KdTree;
use super::neighbor::{Neighbor, Sink};
use super::outsiders::Components;
use super::scan::Scan;
use super::sparse::InvertedIndex;
use super::tiles::Tiles;
use crate::Result;
use crate::distance::{Points, Space};
use crate::points::Distinct;
use crate::runtime::Run;

/// Up to this many columns, a k-d tree always wins.
const TREE_COLUMNS: usize = 5;

/// A tree is built on trial if the next best search costs this many times as much as that.
const TREE_TRIAL: usize = 10;

/// Otherwise it must first do well on one in this many of the points, and no fewer than the second.
const TREE_SAMPLE: (usize, usize) = (32, 512);

/// A tree copies the points, so it may hold this many values for each, or else this many in all.
const TREE_VALUES: (usize, usize) = (24, 1 << 23);

/// With more columns than this, the error of the tiles' screen would let every pair through.
const MAX_TILE_COLUMNS: usize = 1 << 20;

/// Whether a search may miss neighbours to save time. Reported distances are always exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Search {
    /// Every neighbour is found.
    #[default]
    Exact,
    /// Approximate unless the input is small or narrow, with at least 95% of the neighbours found.
    Approximate,
    /// Whichever of the two should be faster on this data.
    Auto,
}

impl Search {
    /// Whether to go approximate, if exact search costs `exact`.
    fn prefers_descent(self, exact: usize, cost: Cost) -> bool {
        match self {
            Self::Exact => false,
            Self::Approximate => exact > cost.descent(),
            // A near tie goes to the exact answer.
            Self::Auto => exact > cost.descent() + cost.descent() / 8,
        }
    }
}

/// Distinct objects arranged for searching. Their places in its order are the *vertices*.
pub enum Index<'a> {
    Tree(KdTree),
    Tiles(Tiles<'a>),
    Descent(Descent<'a>),
    Sparse(InvertedIndex<'a>),
    Scan(Scan<'a>),
    Given(Given<'a>),
}

impl<'a> Index<'a> {
    /// The index that finds `k` neighbours soonest.
    pub fn build(
        space: &'a Space<'a>,
        distinct: &'a Distinct,
        k: usize,
        search: Search,
        run: &Run,
    ) -> Result<Self> {
        run.phase("indexing", 1);
        if let Space::Graph(graph) = space {
            return Given::new(graph, distinct, run).map(Self::Given);
        }
        if let Space::Sparse(rows) = space {
            return InvertedIndex::build(rows, distinct, run).map(Self::Sparse);
        }
        // Keeping a list sorted costs about k * k, and a scan about n.
        let has_short_lists = k.saturating_mul(k) <= 4 * distinct.len() + 1024;
        match space.points(distinct).filter(|_| has_short_lists) {
            Some(points) => Self::over_points(points, k, search, run),
            None => Scan::new(space, distinct).map(Self::Scan),
        }
    }

    /// A tree or tiles or, where `search` allows it and it pays, NN-descent.
    pub fn over_points(points: Points<'a>, k: usize, search: Search, run: &Run) -> Result<Self> {
        let columns = points.columns();
        let suits_tiles = (TREE_COLUMNS + 1..=MAX_TILE_COLUMNS).contains(&columns);
        if !(suits_tiles && points.metric.sums_squares() && k > 0) {
            return KdTree::build(points, run).map(Self::Tree);
        }
        let cost = Cost { columns, k };
        // The cost of tiles, and the best exact index that has been built so far with its cost.
        let (mut of_tiles, mut built) = (cost.tiles(points.len() / 2), None);
        if is_worth_a_tree(points, cost, run)? {
            let tree = KdTree::build(points, run)?;
            let steps = tree.steps_per_walk(k);
            built =
                cost.favors_tree(steps, points.len()).then(|| (Self::Tree(tree), cost.tree(steps)));
        }
        let is_open = built.is_none() && search == Search::Auto;
        if is_open && search.prefers_descent(of_tiles, cost) && !thinned_is_dear(points, cost, run)?
        {
            let tiles = Tiles::build(points, run)?;
            of_tiles = cost.tiles(tiles.pairs_per_point(k)?);
            built = Some((Self::Tiles(tiles), of_tiles));
        }
        let exact = built.as_ref().map_or(of_tiles, |&(_, exact)| exact);
        if search.prefers_descent(exact, cost) {
            let sample = RecallSample::random(points, k, run)?;
            let discounted = (exact as f64 / cost.hardness(sample.dimension)) as usize;
            if search == Search::Approximate || search.prefers_descent(discounted, cost) {
                drop(built);
                let least_limit = if search == Search::Auto { 0 } else { 3 * cost.descent() };
                let limit = of_tiles.max(least_limit);
                return Descent::build(points, sample, limit, run).map(Self::Descent);
            }
        }
        built.map_or_else(|| Tiles::build(points, run).map(Self::Tiles), |(index, _)| Ok(index))
    }

    /// The rank of each vertex.
    pub fn ranks(&self) -> &[u32] {
        match self {
            Self::Tree(tree) => tree.ranks(),
            Self::Tiles(tiles) => tiles.ranks(),
            Self::Descent(descent) => &descent.ranks,
            Self::Sparse(index) => &index.ranks,
            Self::Scan(scan) => &scan.ranks,
            Self::Given(given) => &given.ranks,
        }
    }

    /// Gives `sink` each vertex's `k` nearest others, and returns whether the search was exact.
    ///
    /// `k` must be less than the number of vertices. Only a given graph may yield shorter lists.
    pub fn search_all(&self, k: usize, sink: Sink, run: &Run) -> Result<bool> {
        run.phase("neighbors", self.ranks().len());
        match self {
            _ if k == 0 => (0..self.ranks().len()).for_each(|vertex| sink(vertex, &[])),
            Self::Tree(tree) => tree.search(tree, k, sink, run)?,
            Self::Tiles(tiles) => tiles.search_all(k, sink, run)?,
            Self::Descent(descent) => return descent.search_all(k, sink, run),
            Self::Sparse(index) => index.search(None, k, sink, run)?,
            Self::Scan(scan) => scan.search(None, k, sink, run)?,
            Self::Given(given) => given.search(k, sink, run)?,
        }
        Ok(true)
    }

    /// Gives `sink` the `k` nearest vertices to each row of `queries`, exactly.
    pub fn search_queries(&self, queries: &Space, k: usize, sink: Sink, run: &Run) -> Result<()> {
        run.phase("neighbors", queries.len());
        let every_row = Distinct::identity(queries.len());
        match (self, queries.points(&every_row)) {
            _ if queries.len() == 0 => {}
            (Self::Tree(tree), Some(queries)) => {
                // A tree of their own puts nearby queries side by side.
                let queries = KdTree::build(queries, run)?;
                let by_row = |vertex: usize, found: &[Neighbor]| {
                    sink(queries.ranks()[vertex] as usize, found);
                };
                tree.search(&queries, k, &by_row, run)?;
            }
            (Self::Tiles(tiles), Some(queries)) => tiles.search_queries(queries, k, sink, run)?,
            (Self::Sparse(index), _) => index.search(queries.sparse(), k, sink, run)?,
            (Self::Scan(scan), _) => scan.search(Some(queries), k, sink, run)?,
            _ => unreachable!("queries are prepared as the objects are, and a graph takes none"),
        }
        Ok(())
    }

    /// Each seeker's nearest vertex in another component, which also tightens its own one's bound.
    ///
    /// A seeker whose nearest outsider lies beyond the final bound may get no neighbour, with a
    /// floor under that outsider's key in place of its own.
    pub fn nearest_outsiders(
        &self,
        seekers: &[u32],
        components: Components,
        run: &Run,
    ) -> Result<Vec<Neighbor>> {
        match self {
            Self::Tree(tree) => tree.nearest_outsiders(seekers, components, run),
            Self::Tiles(tiles) => tiles.nearest_outsiders(seekers, components, run),
            Self::Sparse(index) => index.nearest_outsiders(seekers, components, run),
            _ => unreachable!("Boruvka builds its index over points"),
        }
    }
}

/// Whether exact search is too dear for [`Search::Auto`] even on a small share of many points.
///
/// More points only make it dearer, so this spares building tiles just to find that out.
fn thinned_is_dear(points: Points, cost: Cost, run: &Run) -> Result<bool> {
    let step = cost.tiles(points.len() / 2) / (2 * cost.descent());
    if step < 2 {
        return Ok(false);
    }
    let distinct = thinned(points, step);
    let tiles = Tiles::build(Points { distinct: &distinct, ..points }, run)?;
    Ok(Search::Auto.prefers_descent(cost.tiles(tiles.pairs_per_point(cost.k)?), cost))
}

/// Whether to build a k-d tree and count its work: it is cheap, or it does well on a sample.
fn is_worth_a_tree(points: Points, cost: Cost, run: &Run) -> Result<bool> {
    let (n, (step, fewest)) = (points.len(), TREE_SAMPLE);
    if cost.columns > TREE_VALUES.0.max(TREE_VALUES.1 / n) {
        return Ok(false);
    }
    if TREE_TRIAL * cost.tree_building() <= cost.tiles(n / 2).min(cost.descent()) {
        return Ok(true);
    }
    if n < step * fewest || !cost.favors_tree(fewest, n) {
        return Ok(false);
    }
    let sample = KdTree::build(Points { distinct: &thinned(points, step), ..points }, run)?;
    // A walk among all the points is longer.
    Ok(cost.favors_tree(3 * sample.steps_per_walk(cost.k), n))
}

fn thinned(points: Points, step: usize) -> Distinct {
    points.distinct.only(&Vec::from_iter((0..points.len() as u32).step_by(step)))
}
