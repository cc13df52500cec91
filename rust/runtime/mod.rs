//! Cancellation, progress, memory and the choice of instruction set.

mod capacity;
pub(crate) mod memory;
mod pages;
mod random;
pub(crate) mod reserve;
mod run;
pub(crate) mod simd;
pub(crate) mod sort;
pub(crate) mod tasks;

pub(crate) use capacity::memory_capacity;
pub use pages::HugePages;
#[doc(hidden)]
pub use random::Random;
pub use run::Run;
#[doc(hidden)]
pub use simd::instruction_set;
