//! Every constant that shapes a result of the default rule, each with its reason.
//!
//! They are one value, so that `benches/tune.py` can try others with no rebuild.

macro_rules! tuning {
    ($($(#[$reason:meta])* $name:ident = $value:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub struct Tuning {
            $($(#[$reason])* pub $name: f64,)*
        }

        impl Tuning {
            pub const DEFAULT: Self = Self { $($name: $value,)* };

            /// Each constant with its name.
            #[cfg(feature = "python")]
            pub fn named(&mut self) -> impl Iterator<Item = (&'static str, &mut f64)> {
                [$((stringify!($name), &mut self.$name),)*].into_iter()
            }
        }
    };
}

tuning! {
    // The graph.

    /// Enough neighbours to measure a density to about a quarter. More blur gaps in a plane.
    fewest_neighbors = 15.0;
    /// With each dimension a list says less about the cluster around it, so it grows by this much.
    neighbors_per_dimension = 4.0;
    /// Longer lists gain nothing, and cost time.
    most_neighbors = 30.0;
    /// But in rows that are mostly zeros, a few shared columns make a neighbour, so each says less.
    sparse_neighbors = 100.0;
    /// Those are sparse rows with under this share of their cells filled.
    sparse_fill = 0.1;
    /// What an edge weighs if only one end lists it, as from a fringe into a core, or to a hub.
    one_way = 0.15;
    /// Weights fall as one over the rank from this dimension up, and more slowly below it.
    rank_dimension = 7.0;
    /// An edge's affinity falls like a bell curve, this many times as wide as the nearest few
    /// neighbours are far. That spans a few of them on a curve, and all in many dimensions.
    bandwidth = 1.7;

    // Near-copies.

    /// Two rows are near-copies if their next neighbour is this many times further away. Larger
    /// groups seldom arise by chance, so a group of m + 1 needs only the m-th root of that,
    pair_gap = 16.0;
    /// and never less than this.
    clump_gap = 1.7;
    /// If near-copies make up this share of the rows, the search is repeated among the clumps.
    clump_share = 0.25;
    /// A gap this many times a clump's width shows copies with rounding errors, and no group.
    copy_gap = 1000.0;

    // The parts.

    /// The largest part, over the cube root of the number of vertices.
    part_size = 1.7;
    /// Each round makes only this share of the joins on offer, so that weak ones wait.
    eagerness = 0.5;
    /// Denser neighbours appeal more, so that parts end in valleys: in a plane, by this power of
    /// their spacing.
    climb = 2.6;
    /// Groups with less affinity than this are left for the score to judge.
    least_affinity = 0.007;
    /// The weight of each row's links between whole parts, from `full_dimension` up.
    far_weight = 0.008;
    /// Those links fade in from a plane, where they would only bridge real gaps, to this dimension.
    full_dimension = 5.7;
    /// They fade out again past this many rows. A cut through a cluster scores less the larger it
    /// is, and links between small, distinct groups would come to outscore it.
    far_rows = 20000.0;
    /// Parts that are more than this many spacings apart have a valley between them.
    far_reach = 2.2;

    // The score.

    /// The exponent of the smaller mass. It is 1 in average linkage; more lets a fringe join first.
    smaller_mass = 1.35;
    /// The exponent of the larger mass.
    larger_mass = 0.76;
    /// A border runs along a gap if its affinity for its weight is below this.
    gap_affinity = 0.17;
    /// The exponent of the affinity that a gap lacks.
    gap = 3.0;
    /// A short border may lack near pairs by chance, so each is credited with this much affinity.
    gap_chance = 0.08;
    /// The exponent of a border's spacing over the sparser cluster's: clusters part in valleys.
    valley = 5.9;
    /// Likewise of the easiest crossing over the lower peak. Unlike a mean, noise can't dilute it.
    saddle = 0.81;
    /// The exponent of the border's own density: all else being equal, they part where rows are few.
    border_density = 0.36;
    /// The exponent of the ratio of two clusters' densities, if they are of one size.
    contrast = 0.73;
    /// Spacing measures density up to this many dimensions. Beyond, it more and more tells hubs.
    most_dimensions = 6.0;
    /// One or two stray rows are never a cluster.
    fewest_rows = 3.0;

    // Redrawing borders.

    /// Finer levels than this are seldom asked for, and hold most borders.
    redrawn_splits = 200.0;
    /// The steps of a random walk, times the dimension: in many, it soon forgets where it began.
    walk = 65.0;
    /// In many dimensions it still takes this many.
    steps = 9.0;
    /// But no more than one for this many rows of the lighter side, or it would forget that too.
    rows_per_step = 8.0;
    /// The rows that may change sides, for each one that touches the other side.
    band = 24.0;
    /// And no more than this many for each row of the lighter side, times the dimension.
    band_sides = 2.0;
    /// Those rows lie within this many edges of one that touches, since a part is no wider,
    band_hops = 2.0;
    /// unless they are this few. In many dimensions, whole small clusters gain by a second look.
    small_band = 2000.0;
    /// A walk avoids an edge only if its affinity is under this share of its weight, as over a gap.
    walk_affinity = 0.1;

    // Choosing a level.

    /// The resolution of modularity, which says how fine a level may be.
    resolution = 0.36;
    /// A cut through one cluster weighs at least this much for the surface of its smaller side.
    usual_cut = 0.25;
    /// A light border may be chance, so each is taken to weigh this much more.
    chance = 0.8;
    /// A border counts as lighter by this power of the fall in density at it.
    valley_votes = 0.9;
    /// Likewise by this power of the ratio of its sides' densities, if they are of one size.
    contrast_votes = 1.3;
    /// A neck is under this share of the heaviest border inside its thinner side.
    neck_share = 0.2;
    /// The lack of a neck counts against a split by no more than this, so a valley can outweigh it.
    most_neck_doubt = 0.45;
    /// Only below this many dimensions does one border between parts span a cluster's whole width.
    thin_dimensions = 3.3;
    /// No split has more votes than this, however sure it is.
    most_votes = 7.0;
    /// The votes that a level gains in a plane when the scores drop by a factor of e.
    votes_per_drop = 1.5;
    /// A larger drop says no more, and the drop to clusters with no edge between them is infinite.
    most_drop = 4.9;
    /// On a line one chance gap is a whole border, so drops count only this much.
    line_trust = 0.18;
    /// The votes for splitting only what no edge connects. Chance splits must not reach them.
    head_start = 3.2;
    /// The coarse and the fine suggestion take this many votes from each split, or add them.
    view_bias = 1.0;
    /// Suggestions differ in their numbers of clusters by at least this factor.
    view_ratio = 1.3;

    // Outliers.

    /// The rim of a dense cluster has half its neighbours missing. So a vertex is taken to be as
    /// dense as any neighbour that lies well within its own range: by this factor.
    rim = 1.65;
    /// The range of a few neighbours varies more by chance, and is discounted by this factor.
    near_tolerance = 1.55;
    /// A cluster's usual range is held to this many times its lower quartile, in case most of its
    /// rows are the noise around it.
    median_to_quartile = 1.25;
    /// A cluster in which more lists than this share end outside it may be just a patch of
    /// background. It gets only half the credit for being sparse.
    most_leak = 0.05;
    /// The interquartile range that chance alone gives the log densities in an even cluster.
    chance_spread = 0.36;
    /// Like Tukey's fence: noise begins this many times the rest of that range below the median.
    fence = 12.0;
    /// But no further down than where the last few percent of a Gaussian begin, on a line.
    gaussian_rim = 2.1;
    /// That limit rises by this power of the dimension, as more of a Gaussian lies far out.
    rim_growth = 0.15;
}
