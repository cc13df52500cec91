//! Phase 2: bisect until every piece is small.
//!
//! The paper always takes the largest piece next. No cut depends on another piece, so cutting all
//! the large ones at once gives the same result.

use std::borrow::Borrow;

use crate::Result;
use crate::graph::{Balance, Groups, Multilevel};
use crate::runtime::Run;
use crate::runtime::tasks::gather;

/// Cuts the graph into groups of at most `largest` vertices.
pub fn partition(levels: &Multilevel, largest: usize, run: &Run) -> Result<Groups> {
    let len = levels.graph().len();
    run.phase("partition", len * ((len / largest).max(1).ilog2() as usize + 2));
    let everything = (0..len as u32).collect();
    let pieces = divide((len > largest).then_some(levels), everything, largest, run)?;
    let mut labels = vec![0; len];
    for (piece, label) in pieces.iter().zip(0..) {
        piece.iter().for_each(|&vertex| labels[vertex as usize] = label);
    }
    Ok(Groups::new(labels, pieces.len()))
}

/// The final pieces of `vertices`, which come with their graph if they are to be cut. Each side
/// keeps a quarter, so the depth is logarithmic.
fn divide<'a>(
    levels: Option<impl Borrow<Multilevel<'a>>>,
    vertices: Vec<u32>,
    largest: usize,
    run: &Run,
) -> Result<Vec<Vec<u32>>> {
    let Some(owner) = levels else { return Ok(vec![vertices]) };
    let levels: &Multilevel = owner.borrow();
    let sides = levels.bisect(Balance::Quarter, run)?.sides;
    let halves = Groups::new(sides.into_iter().map(u32::from).collect(), 2);
    // The top bit is the side. Flipping it for side 1 leaves the other side out of range.
    let mut places = halves.places();
    places.iter_mut().zip(halves.labels()).for_each(|(place, side)| *place |= side << 31);
    let take = |side: u32| {
        let members = halves.members(side as usize);
        let place = |vertex: u32| places[vertex as usize] ^ side << 31;
        let levels = (members.len() > largest).then(|| levels.among(members, place, run));
        run.check().and(levels.transpose()).map(|levels| (levels, gather(&vertices, members)))
    };
    let (first, second) = rayon::join(|| take(0), || take(1));
    let (first, second) = (first?, second?);
    run.advance(vertices.len());
    drop((owner, vertices, halves, places));

    let finish = |(levels, half)| divide(levels, half, largest, run);
    let (first, second) = rayon::join(|| finish(first), || finish(second));
    Ok(first?.into_iter().chain(second?).collect())
}
