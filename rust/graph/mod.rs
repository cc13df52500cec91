//! Sparse weighted graphs: their components, their coarser copies and their least bisections.

mod bisect;
mod coarsen;
mod forest;
mod groups;
mod sparse;
mod symmetric;
#[cfg(test)]
mod tests;

pub use bisect::{Balance, Bisection, Ladder};
pub use coarsen::{Coarser, coarsen, contract};
pub use forest::{Branch, heaviest_forest};
pub use groups::Groups;
pub use sparse::{Graph, HalfEdge};
pub use symmetric::Pair;

/// Vertices in one parallel task: about a tenth of a millisecond, well above the cost of a steal.
const TASK_VERTICES: usize = 1 << 11;
