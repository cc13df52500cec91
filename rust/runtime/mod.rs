//! Threads, cancellation, progress, memory and the choice of instruction set.

pub(crate) mod memory;
mod pages;
mod pool;
mod random;
mod run;
pub(crate) mod simd;
pub(crate) mod sort;
pub(crate) mod tasks;

pub use pages::HugePages;
pub use pool::{Pool, on_this_thread};
pub use random::Random;
pub use run::Run;
pub use simd::instruction_set;
