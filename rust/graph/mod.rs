//! Sparse weighted graphs: their coarser copies and their least bisections.

mod bisect;
mod coarsen;
mod groups;
mod sparse;
#[cfg(test)]
mod tests;

pub use bisect::{Balance, Bisection, Multilevel};
pub(crate) use coarsen::{Coarser, coarsen, contract};
pub(crate) use groups::Groups;
pub use sparse::{Graph, HalfEdge};

/// Vertices in one parallel task: about a tenth of a millisecond, well above the cost of a steal.
const TASK_VERTICES: usize = 1 << 11;
