//! All threading policy.
//!
//! The algorithms use plain rayon calls, so they run in whichever pool the caller installed.
//! Rayon's global pool hangs in a forked child, so the Python package borrows a [`Pool`] instead.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// Pools that no call is using, each with the id of the process that started its threads.
static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// More idle pools than this are shut down, oldest first.
const MAX_IDLE: usize = 4;

const CORES_KEPT_FOR: Duration = Duration::from_millis(20);

/// Worker threads lent to one call, so that no call waits behind another's tasks.
///
/// Borrowing and dropping take a lock for a moment. Don't let another thread fork meanwhile: the
/// bindings hold the GIL for both.
pub struct Pool(Option<ThreadPool>);

impl Pool {
    /// Borrows `threads` threads, at most and by default one per core that the process may use.
    pub fn borrow(threads: Option<NonZeroUsize>) -> Result<Self> {
        let cores = cores();
        let threads = threads.map_or(cores, |asked| asked.min(cores)).get();
        let mut idle = idle_pools();
        let pool = match idle.iter().position(|(_, pool)| pool.current_num_threads() == threads) {
            Some(found) => idle.remove(found).1,
            None => ThreadPoolBuilder::new()
                .num_threads(threads)
                .thread_name(|index| format!("graftwood-{index}"))
                .build()
                .map_err(|error| Error::Threads(error.to_string()))?,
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

/// How many cores the affinity mask and a container's CPU quota allow.
///
/// Reading the quota takes longer than a small call, so an answer is kept for a moment.
fn cores() -> NonZeroUsize {
    static LAST: Mutex<Option<(Instant, NonZeroUsize)>> = Mutex::new(None);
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

/// Runs `work` with no other thread, for calls that take less time than waking one.
///
/// The calling thread becomes a rayon pool of one for the rest of its life.
pub fn on_this_thread<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    if rayon::current_thread_index().is_none() {
        let pool = ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
        std::mem::forget(pool.map_err(|error| Error::Threads(error.to_string()))?);
    }
    work()
}
