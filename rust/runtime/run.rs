//! The handle through which a caller watches and stops a long call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::reserve::Claim;
use crate::{Error, Result};

/// What a call may allocate between two checks: this much for each thread, and for each row.
const THREAD_RESERVE: usize = 4 << 20;
const ROW_RESERVE: usize = 96;

type PhaseObserver = Box<dyn Fn(&'static str) + Send + Sync>;

/// Cancellation and progress of one call. `Run::default()` suits a caller who needs neither.
///
/// ```
/// # use graftwood::*;
/// let run = Run::observed(|phase| eprintln!("{phase}"));
/// run.cancel();
/// assert_eq!(scores::compare(&[0, 1], &[1, 0], &run), Err(Error::Cancelled));
/// # Ok::<(), Error>(())
/// ```
#[derive(Default)]
pub struct Run {
    cancelled: Arc<AtomicBool>,
    done: AtomicUsize,
    total: AtomicUsize,
    observer: Option<PhaseObserver>,
    claim: Option<Claim>,
}

impl Run {
    /// A run that calls `observer` with the name of each phase as it starts.
    pub fn observed(observer: impl Fn(&'static str) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..Self::default() }
    }

    /// Under a limit on the process's memory, makes the call return [`Error::OutOfMemory`] where it
    /// would abort. That takes the allocator of the bindings.
    pub(crate) fn guarded(self, threads: usize) -> Result<Self> {
        Ok(Self { claim: Claim::new((threads + 1) * THREAD_RESERVE)?, ..self })
    }

    /// A run for a minor step, which stops with this one but reports no progress.
    pub(crate) fn unwatched(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), ..Self::default() }
    }

    /// Says that up to `bytes` more may be allocated between two checks.
    pub(crate) fn reserve(&self, bytes: usize) -> Result<()> {
        self.claim.as_ref().map_or(Ok(()), |claim| claim.grow(bytes))
    }

    /// Like [`Self::reserve`], for the few arrays with an item for each row that any step makes.
    pub(crate) fn reserve_for_rows(&self, rows: usize) -> Result<()> {
        self.reserve(rows * ROW_RESERVE)
    }

    /// Makes the call return [`Error::Cancelled`] soon. Any thread may call this.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the run is cancelled, or out of memory. Long loops call this every few milliseconds.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        self.claim.as_ref().map_or(Ok(()), Claim::check)
    }

    /// Starts a phase of `total` steps.
    pub(crate) fn phase(&self, name: &'static str, total: usize) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
        if let Some(observer) = &self.observer {
            observer(name);
        }
    }

    /// Counts `steps` of the current phase as done.
    pub(crate) fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    /// How much of the current phase is done, from 0 to 1.
    pub fn fraction_done(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }
}
