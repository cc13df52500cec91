//! Runs a call without the GIL, while the calling thread watches for Ctrl-C and reports progress.

use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::pool::{Pool, adopt_this_thread};
use crate::runtime::Run;
use crate::{Error, Result};

/// A call that reads and writes fewer numbers than this is over before a thread would wake.
const SMALL_CALL: usize = 1 << 13;

/// How often signals are checked and progress is reported.
const POLL: Duration = Duration::from_millis(50);

/// The number of threads, and a callback for progress.
#[derive(Default, FromPyObject)]
pub struct Control(Option<NonZeroUsize>, Option<Py<PyAny>>);

impl Control {
    /// Runs `work`, which reads and writes about `size` numbers.
    pub fn execute<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        work: impl FnOnce(&Run) -> Result<T> + Send,
    ) -> PyResult<T> {
        let is_small = size < SMALL_CALL && self.1.is_none();
        if is_small && adopt_this_thread() {
            return Ok(py.detach(|| without_panics(|| work(&Run::default())))?);
        }
        let (sender, events) = mpsc::channel();
        let on_end = Announce(sender.clone());
        let run = match self.1 {
            // The watcher is gone only after an error, when no one wants to hear of phases.
            Some(_) => Run::observed(move |phase| _ = sender.send(Some(phase))),
            None => Run::default(),
        };
        let pool = Pool::borrow(if is_small { Some(NonZeroUsize::MIN) } else { self.0 })?;
        let run = run.guarded(pool.threads().current_num_threads())?;
        let (mut result, run) = (Err(Error::Cancelled), &run);
        py.detach(|| {
            pool.threads().in_place_scope(|scope| {
                scope.spawn(|_| {
                    let _on_end = on_end;
                    result = without_panics(|| work(run));
                });
                self.watch(events, run).inspect_err(|_| run.cancel())
            })
        })?;

        Ok(result?)
    }

    /// Waits for the work to end. An event is the start of a phase or, if `None`, that end.
    fn watch(&self, events: Receiver<Option<&'static str>>, run: &Run) -> PyResult<()> {
        let mut phase = None;
        loop {
            let (fraction, is_over) = match events.recv_timeout(POLL) {
                Ok(Some(name)) => {
                    phase = Some(name);
                    (0.0, false)
                }
                Err(RecvTimeoutError::Timeout) => (run.fraction_done(), false),
                _ if phase.is_none() => return Ok(()),
                _ => (1.0, true),
            };
            Python::attach(|py| {
                if let (Some(callback), Some(phase)) = (&self.1, phase) {
                    callback.call1(py, (phase, fraction))?;
                }
                py.check_signals()
            })?;
            if is_over {
                return Ok(());
            }
        }
    }
}

/// The input is read in place, and without the GIL. A write to it after its values were checked can
/// break any invariant, and the price of ruling that out would be a copy of every input.
fn without_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::Invalid(format!(
            "{}. If none did, this is a bug in graftwood, which RUST_BACKTRACE=1 locates: {cause}",
            Error::Changed
        )))
    })
}

/// Panics become exceptions, so they are printed only for someone who asks for backtraces.
pub fn quieten_panics() {
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| ()));
    }
}

/// Tells the watcher that the work has ended.
struct Announce(mpsc::Sender<Option<&'static str>>);

impl Drop for Announce {
    fn drop(&mut self) {
        _ = self.0.send(None);
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) | Error::Changed => PyValueError::new_err(message),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Threads(_) => PyRuntimeError::new_err(message),
            Error::Cancelled => PyKeyboardInterrupt::new_err(message),
        }
    }
}
