//! What can go wrong.

/// Why a call gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The data or a parameter is unusable. The message names the cause.
    #[error("{0}")]
    Invalid(String),
    /// An array that the call needs does not fit in memory.
    #[error("cannot allocate {:.1} GB", *bytes as f64 / 1e9)]
    OutOfMemory {
        /// The size of the array.
        bytes: u128,
    },
    /// The operating system refused to start the worker threads.
    #[error("cannot start worker threads: {0}")]
    Threads(String),
    /// [`Run::cancel`](crate::runtime::Run::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

/// The result of any call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
