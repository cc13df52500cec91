//! Every constant of the default rule, each with its reason.

// The graph.

/// Enough neighbours to measure a density to about a quarter. More blur narrow gaps, and cost time.
pub const N_NEIGHBORS: usize = 15;

/// An edge that only one end lists counts for this much. Such edges run from a fringe into a core,
/// or to a hub, and say little about belonging together.
pub const ONE_WAY: f32 = 0.3;

/// The grain of the data is the mean distance to this many neighbours. So few stay on a thin curve.
pub const GRAIN_NEIGHBORS: usize = 4;

/// An edge's pull falls off like a bell curve of this many grains. That spans a few neighbours on a
/// curve, most in a plane and all in many dimensions: in effect, k follows the dimension.
pub const PULL_WIDTH: f32 = 1.7;

// The parts.

/// The largest part, over the cube root of the number of vertices. Larger inputs get both more
/// parts, for more clusters, and larger ones, for steadier densities.
pub const PART_SIZE: f64 = 1.9;

/// Each round makes only this share of the joins on offer, the strongest, so that weak ones wait.
pub const EAGERNESS: f64 = 0.6;

/// Denser neighbours appeal more, by this power of their spacing, so that parts end in valleys.
pub const CLIMB: f32 = 0.5;

/// Groups tied by less pull than about one good edge are left for the score to judge.
pub const LEAST_PULL: f32 = 0.5;

/// Groups this many times smaller than a part join in fours, not pairs. That halves the work.
pub const HASTY_RATIO: f64 = 10.0;

// The score. These are exponents, fitted together on generated and public data and then rounded.

/// Of the larger size over the smaller: a fringe joins its core before two cores join.
pub const IMBALANCE: f64 = 0.25;

/// Of a border that is longer than its pull would have it: a real gap, not a chance one.
pub const GAP: f64 = 3.0;

/// A border has a gap if its mean pull is below this; inside a cluster it is several times more.
pub const GAP_PULL: f64 = 0.08;

/// A short border may lack near pairs by chance, so each is given the pull of this many.
pub const CHANCE_PULL: f64 = 1.5;

/// Of a border that is sparser than the sparser cluster.
pub const VALLEY: f64 = 5.0;
pub const RISE: f64 = 1.0;

/// Of a border whose best crossing lies below both clusters' peaks.
pub const PASS: f64 = 1.5;

/// Of the border's density itself: other things being equal, clusters part where rows are few.
pub const BORDER_DENSITY: f64 = 0.25;

/// Of the ratio of two clusters' densities, if they are of like size. A fringe is exempt.
pub const CONTRAST: f64 = 0.8;

/// Spacing to the power of the dimension is a density only up to here. Beyond, it mostly tells hubs.
pub const MOST_DIMENSIONS: f64 = 7.0;

// Choosing a level.

/// Sides with no valley between them look distinct if their border is shorter than this many times
/// the smaller one's surface. A cut through the middle of a cluster is about four times as long.
pub const USUAL_BORDER: f64 = 2.0;

/// How quickly a split's vote nears its limit as the evidence grows.
pub const CERTAINTY: f64 = 1.3;

// Small groups, when the caller sets no `min_cluster_size`.

/// One or two stray rows are never a cluster.
pub const FEWEST_ROWS: usize = 3;

/// Nor is a group that takes less room than this many typical rows, times the root of their number.
pub const LEAST_ROOM: f64 = 0.35;

/// However tightly it is packed, a row takes this much room, so large groups always count.
pub const ROW_ROOM: f32 = 0.25;

/// A group that is this many spacings from all others is a cluster, however little room it takes.
pub const FAR: f32 = 4.0;

// Redrawing borders.

/// A border is redrawn only where a vertex has one of this many nearest neighbours across it.
pub const TOUCHING_NEIGHBORS: usize = 2;

/// How many edges deep a border may move.
pub const BAND_DEPTH: usize = 3;

/// Rounds of averaging: a random walk needs about the square of the band's depth to cross it.
pub const SMOOTHING_ROUNDS: usize = 12;
