//! The handle through which a caller watches and stops a long call.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

type PhaseObserver = Box<dyn Fn(&'static str) + Send + Sync>;

/// Cancellation and progress of one call. `Run::default()` suits a caller who needs neither.
#[derive(Default)]
pub struct Run {
    cancelled: AtomicBool,
    done: AtomicUsize,
    total: AtomicUsize,
    observer: Option<PhaseObserver>,
}

impl Run {
    /// A run that calls `observer` with the name of each phase as it starts.
    pub fn observed(observer: impl Fn(&'static str) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..Self::default() }
    }

    /// Makes the call return [`Error::Cancelled`] soon. Any thread may call this.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the run is cancelled. Long loops call this every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Starts a phase of `total` steps.
    pub fn phase(&self, name: &'static str, total: usize) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
        if let Some(observer) = &self.observer {
            observer(name);
        }
    }

    /// Counts `steps` of the current phase as done.
    pub fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    /// How much of the current phase is done, from 0 to 1.
    pub fn fraction_done(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }
}
