//! All threading policy.
//!
//! The algorithms use plain rayon calls, so they run in whichever pool the caller installed.
//! Rayon's global pool hangs in a forked child, so each call borrows a [`Pool`] instead.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::runtime::reserve::Claim;
use crate::{Error, Result};

/// Pools that no call is using, each with the id of the process that started its threads.
static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// More idle pools than this are shut down, oldest first.
const MAX_IDLE: usize = 4;

const CORES_KEPT_FOR: Duration = Duration::from_millis(20);

/// Through these, joblib's workers, Slurm and others tell libraries how many threads to start.
const THREAD_LIMITS: [&str; 2] = ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"];

/// A thread's stack, and what the system allocates for it as it starts.
const THREAD_BYTES: usize = 3 << 20;

/// Rayon never frees the 8 kB that adopting a thread takes, so only this many are adopted.
const MAX_ADOPTED: usize = 32;

/// Worker threads lent to one call, so that no call waits behind another's tasks.
///
/// Borrowing and dropping take a lock for a moment. Don't let another thread fork meanwhile: the
/// bindings hold the GIL for both.
pub struct Pool(Option<ThreadPool>);

impl Pool {
    /// Borrows `threads` threads, but no more than there are [`cores`]. The default is one for each,
    /// unless `OMP_NUM_THREADS` or `RAYON_NUM_THREADS` allows fewer.
    pub fn borrow(threads: Option<NonZeroUsize>) -> Result<Self> {
        let asked = threads.or_else(|| THREAD_LIMITS.into_iter().filter_map(count_in).min());
        let threads = cores().min(asked.unwrap_or(NonZeroUsize::MAX)).get();
        let mut idle = idle_pools();
        let pool = match idle.iter().position(|(_, pool)| pool.current_num_threads() == threads) {
            Some(found) => idle.remove(found).1,
            None => start(threads)?,
        };
        Ok(Self(Some(pool)))
    }

    /// The threads, to `install` or spawn work in.
    pub fn threads(&self) -> &ThreadPool {
        self.0.as_ref().expect("the pool is only taken on drop")
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let mut idle = idle_pools();
        idle.extend(self.0.take().map(|pool| (std::process::id(), pool)));
        if idle.len() > MAX_IDLE {
            idle.remove(0);
        }
    }
}

fn start(threads: usize) -> Result<ThreadPool> {
    let is_limited = Claim::new(threads * THREAD_BYTES)?.is_some();
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    let pool = builder.thread_name(|index| format!("graftwood-{index}")).build();
    let pool = pool.map_err(|error| Error::Threads(error.to_string()))?;
    if is_limited {
        // A thread that starts after the memory is gone aborts the process.
        pool.broadcast(|_| ());
    }
    Ok(pool)
}

/// The positive number in an environment variable. OpenMP allows a list, with the outermost first.
fn count_in(variable: &str) -> Option<NonZeroUsize> {
    std::env::var(variable).ok()?.split(',').next()?.trim().parse().ok()
}

/// How many cores the affinity mask and a container's CPU quota allow, or `GRAFTWOOD_CORES` says.
///
/// Reading the quota takes longer than a small call, so an answer is kept for a moment.
pub fn cores() -> NonZeroUsize {
    static LAST: Mutex<Option<(Instant, NonZeroUsize)>> = Mutex::new(None);
    if let Some(given) = count_in("GRAFTWOOD_CORES") {
        return given;
    }
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    last.take_if(|(asked, _)| asked.elapsed() > CORES_KEPT_FOR);
    let ask =
        || (Instant::now(), std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
    last.get_or_insert_with(ask).1
}

fn idle_pools() -> MutexGuard<'static, Vec<(u32, ThreadPool)>> {
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // A pool inherited through fork has no threads, and even dropping it could wait on their locks.
    let process = std::process::id();
    idle.extract_if(.., |(owner, _)| *owner != process).for_each(std::mem::forget);
    idle
}

/// Makes the calling thread a rayon pool of one for the rest of its life, for calls that take less
/// time than waking another. Returns whether it is in a pool now.
pub fn adopt_this_thread() -> bool {
    static ADOPTED: AtomicUsize = AtomicUsize::new(0);
    let adopt = || ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
    rayon::current_thread_index().is_some()
        || (ADOPTED.fetch_add(1, Relaxed) < MAX_ADOPTED && adopt().map(std::mem::forget).is_ok())
}
