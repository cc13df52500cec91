//! The instruction set, chosen when the first kernel runs.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The best level that the processor has. `GRAFTWOOD_SIMD=avx2` or `baseline` caps it.
pub static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let best = Level::new();
    match std::env::var("GRAFTWOOD_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => best.as_avx2().map_or(best, Level::Avx2),
        _ => best,
    }
});

/// The instruction set in use: `"avx512"`, `"avx2"` or `"baseline"`.
pub fn instruction_set() -> &'static str {
    match *LEVEL {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        _ => "baseline",
    }
}

/// Compiles an expression once per instruction set, and runs the one in use.
///
/// Only what is inlined into the expression is compiled that way, so kernels are
/// `#[inline(always)]` and use loops where a closure might stay out of line.
macro_rules! vectorized {
    ($simd:pat => $kernel:expr) => {
        fearless_simd::dispatch!(*$crate::runtime::simd::LEVEL, $simd => $kernel)
    };
}
pub(crate) use vectorized;

/// The places of the bits that are set, as in a mask of lanes.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let place = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        place
    })
}
