//! Every constant of the default rule, each with its reason.

// The graph.

/// Enough neighbours to measure a density to about a quarter. More blur narrow gaps, and cost time.
pub const N_NEIGHBORS: usize = 15;

/// An edge that only one end lists counts for this much. Such edges run from a fringe into a core,
/// or to a hub, and say little about belonging together.
pub const ONE_WAY: f32 = 0.2;

/// The grain of the data is the mean distance to this many neighbours. So few stay on a thin curve.
pub const GRAIN_NEIGHBORS: usize = 4;

/// An edge's pull falls off like a bell curve of this many grains. That spans a few neighbours on a
/// curve, most in a plane and all in many dimensions: in effect, k follows the dimension.
pub const PULL_WIDTH: f32 = 1.6;

// The parts.

/// The largest part, over the cube root of the number of vertices. Larger inputs get both more
/// parts, for more clusters, and larger ones, for steadier densities.
pub const PART_SIZE: f64 = 1.5;

/// Parts may grow this many times larger still, to keep the borders between them few.
pub const PART_LEEWAY: f64 = 8.0;

/// Each round makes only this share of the joins on offer, the strongest, so that weak ones wait.
pub const EAGERNESS: f64 = 0.5;

/// Denser neighbours appeal more, by this power of their spacing, so that parts end in valleys.
pub const CLIMB: f32 = 1.3;

/// Groups tied by less pull than this over the dimension are left for the score to judge. In a
/// plane that is about one good edge. In many dimensions most edges are one-way, and weak.
pub const LEAST_PULL: f32 = 1.0;

/// While groups are this many times smaller than a part, their shapes hardly matter. So a larger
/// share of them joins, and in larger sets than pairs, which halves the work.
pub const HASTY_RATIO: f64 = 15.0;
pub const HASTY_EAGERNESS: f64 = 0.9;
pub const HASTY_MEMBERS: u8 = 6;

// The score. Its exponents were fitted together, on generated and public data, and rounded.

/// The exponent of the larger size over the smaller: a fringe joins its core before two cores join.
pub const IMBALANCE: f64 = 0.35;

/// Small groups come loose more easily with each dimension beyond two, and their size counts more.
pub const SPLINTER: f64 = 0.05;

/// A border runs along a gap if its pull for its length is below this, a third of the usual.
pub const GAP_PULL: f64 = 0.12;

/// A short border may lack near pairs by chance, so every border is credited with this much pull.
pub const CHANCE_PULL: f64 = 2.0;

/// The exponent of the pull that a gap lacks. Being above 1, it makes a long gap count against.
pub const GAP: f64 = 3.0;

/// The exponent of a border's spacing over the sparser cluster's, where that is above 1.
pub const VALLEY: f64 = 5.0;

/// Likewise of the easiest crossing over the lower peak. Unlike a mean, noise can't dilute it.
pub const PASS: f64 = 0.7;

/// Even on a line, spacing is only about 3 grains. More shows a group of fewer than k rows.
pub const LOG_SPACING_TO_GRAIN: f64 = 1.2;

/// The exponent of the border's own density: all else being equal, clusters part where rows are few.
pub const BORDER_DENSITY: f64 = 0.3;

/// The exponent of the ratio of two clusters' densities, if they are of one size. A fringe is exempt.
pub const CONTRAST: f64 = 0.8;

/// Spacing measures density up to this many dimensions. Beyond, it more and more just tells hubs.
pub const MOST_DIMENSIONS: f64 = 6.0;

// Choosing a level.

/// Sides with no valley between them look distinct if their border is shorter than this many times
/// the smaller one's surface. A cut through the middle of a cluster is about four times as long.
pub const USUAL_BORDER: f64 = 2.0;

/// In many dimensions a piece of one cluster touches many others, each only a little. So a border
/// counts as at least the smaller side's whole outline over this, the faces that it has in a plane.
pub const MOST_FACES: f64 = 4.0;

/// A neck is under this share of the longest border inside its thinner side. Along a plain band,
/// chance alone makes some borders half as long as others.
pub const NECK_SHARE: f64 = 0.25;

/// The lack of a neck counts against a split by no more than this, so a valley can outweigh it.
pub const MOST_NECK_DOUBT: f64 = 0.7;

/// Only below this many dimensions does one border between parts span a cluster's whole girth.
pub const THIN_DIMENSIONS: f64 = 2.5;

/// How quickly a split's vote nears its limit as the evidence grows.
pub const CERTAINTY: f64 = 1.3;

// Small groups, when the caller sets no `min_cluster_size`.

/// One or two stray rows are never a cluster.
pub const FEWEST_ROWS: usize = 3;

/// Nor is a group that takes less room than this many typical rows, times the root of their number.
pub const LEAST_ROOM: f64 = 0.3;

/// However tightly it is packed, a row takes this much room, so large groups always count.
pub const ROW_ROOM: f32 = 0.25;

/// A group that is this many spacings from all others is a cluster, however little room it takes.
pub const FAR: f32 = 4.0;

// Redrawing borders.

/// A border is redrawn only where a vertex has one of this many nearest neighbours across it.
pub const TOUCHING_NEIGHBORS: usize = 3;

/// How many edges deep a border may move.
pub const BAND_DEPTH: usize = 4;

/// Rounds of averaging, times the dimension. The more dimensions, the sooner a walk along the edges
/// forgets where it began, and then a large cluster would swallow a small one.
pub const SMOOTHING: f64 = 24.0;

/// Each round carries on by this share of the last one's change, which saves half the rounds.
pub const MOMENTUM: f32 = 0.5;

/// All edges with this much pull count alike, so that chance gaps don't hold a border.
pub const FULL_PULL: f32 = 0.15;

/// Vertices no more than this much sparser than their cluster's peak keep their side.
pub const SUMMIT: f32 = 0.25;

/// A join whose separation is below this runs through a cluster, where no border is the right one.
pub const LEAST_SEPARATION: f64 = -1.0;
