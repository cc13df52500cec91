//! Turns running out of memory into an error, under a limit such as `ulimit -d` or `ulimit -v`.
//!
//! Rust aborts when an ordinary allocation fails. So under a limit, each call sets aside untouched
//! pages in proportion to its input. When the system refuses an allocation, the allocator gives
//! those back and tries again, and the calls fail at their next check. With no limit this does nothing.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

/// The pages of all claims. Nothing is allocated under this lock, so the allocator may take it.
static RESERVE: Mutex<Reserve> = Mutex::new(Reserve { start: 0, mapped: 0, claimed: 0 });

/// How often the reserve was spent, and the size of the allocation that last took it.
static SHORTAGES: AtomicUsize = AtomicUsize::new(0);
static REFUSED: AtomicUsize = AtomicUsize::new(0);

/// Set while calls are still winding up on the spent reserve.
static IS_SPENT: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether this thread's allocation may simply fail.
    static IS_FALLIBLE: Cell<bool> = const { Cell::new(false) };
}

/// One call's share of the reserve.
pub struct Claim {
    bytes: AtomicUsize,
    shortages: usize,
}

impl Claim {
    /// A claim to `bytes`, or `None` if the process has no limit.
    pub fn new(bytes: usize) -> Result<Option<Self>> {
        if !system::is_limited() {
            return Ok(None);
        }
        let claim = Self { bytes: 0.into(), shortages: SHORTAGES.load(Relaxed) };
        claim.grow(bytes).map(|()| Some(claim))
    }

    pub fn grow(&self, bytes: usize) -> Result<()> {
        let mut reserve = reserve();
        self.check()?;
        let claimed = reserve.claimed.saturating_add(bytes);
        if !reserve.resize(claimed) {
            return Err(Error::OutOfMemory { bytes: bytes as u128 });
        }
        reserve.claimed = claimed;
        self.bytes.fetch_add(bytes, Relaxed);
        IS_SPENT.store(false, Relaxed);
        Ok(())
    }

    /// Fails once the reserve was spent.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if SHORTAGES.load(Relaxed) == self.shortages {
            return Ok(());
        }
        Err(Error::OutOfMemory { bytes: REFUSED.load(Relaxed) as u128 })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut reserve = reserve();
        reserve.claimed -= *self.bytes.get_mut();
        let kept = reserve.claimed.min(reserve.mapped);
        reserve.resize(kept);
        if reserve.claimed == 0 {
            IS_SPENT.store(false, Relaxed);
        }
    }
}

/// Gives the reserve back because `bytes` were refused, and returns whether to ask for them again.
#[cold]
pub fn spend(bytes: usize) -> bool {
    let mut reserve = reserve();
    if reserve.claimed == 0 || IS_FALLIBLE.get() {
        return false;
    }
    REFUSED.store(bytes, Relaxed);
    SHORTAGES.fetch_add(1, Relaxed);
    IS_SPENT.store(true, Relaxed);
    reserve.resize(0)
}

/// Runs an allocation whose failure the caller handles, and which must leave the reserve alone.
pub fn fallibly<T>(allocate: impl FnOnce() -> Option<T>) -> Option<T> {
    IS_FALLIBLE.set(true);
    let allocated = if IS_SPENT.load(Relaxed) { None } else { allocate() };
    IS_FALLIBLE.set(false);
    allocated
}

struct Reserve {
    start: usize,
    mapped: usize,
    claimed: usize,
}

impl Reserve {
    /// Returns whether the system allowed it.
    fn resize(&mut self, len: usize) -> bool {
        // SAFETY: the pages are those of the last call, and nothing points into them.
        let start = unsafe { system::remap(self.start, self.mapped, len) };
        start.inspect(|&start| (self.start, self.mapped) = (start, len)).is_some()
    }
}

fn reserve() -> MutexGuard<'static, Reserve> {
    RESERVE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(target_os = "linux")]
mod system {
    pub fn is_limited() -> bool {
        [libc::RLIMIT_DATA, libc::RLIMIT_AS].into_iter().any(|resource| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
            // SAFETY: `limit` is valid for writing.
            unsafe { libc::getrlimit(resource, &mut limit) };
            limit.rlim_cur != libc::RLIM_INFINITY
        })
    }

    /// Turns `old` bytes at `start` into `new` ones, and returns their start. Either may be 0.
    ///
    /// # Safety
    ///
    /// The old bytes must come from this function, and be unused.
    pub unsafe fn remap(start: usize, old: usize, new: usize) -> Option<usize> {
        let (start, access) = (start as *mut libc::c_void, libc::PROT_READ | libc::PROT_WRITE);
        let private = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: only the old bytes are given up, as the caller allows.
        let start = unsafe {
            match (old, new) {
                (0, 0) => return Some(0),
                (_, 0) => return (libc::munmap(start, old) == 0).then_some(0),
                (0, _) => libc::mmap(std::ptr::null_mut(), new, access, private, -1, 0),
                _ => libc::mremap(start, old, new, libc::MREMAP_MAYMOVE),
            }
        };
        (start != libc::MAP_FAILED).then_some(start as usize)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn is_limited() -> bool {
        false
    }

    /// # Safety
    ///
    /// None is needed here.
    pub unsafe fn remap(_start: usize, _old: usize, _new: usize) -> Option<usize> {
        None
    }
}
