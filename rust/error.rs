//! What can go wrong.

/// Why a call gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The data or a parameter is unusable. The message names the cause.
    #[error("{0}")]
    Invalid(String),
    /// An array that the call needs does not fit in memory.
    #[error("cannot allocate {}", size_in_words(*bytes))]
    OutOfMemory {
        /// The size of the array.
        bytes: u128,
    },
    /// What was read twice did not agree.
    #[error(
        "the data changed during the call: no other thread or process may write to it meanwhile"
    )]
    Changed,
    /// The operating system refused to start the worker threads.
    #[error("cannot start worker threads: {0}")]
    Threads(String),
    /// [`Run::cancel`](crate::runtime::Run::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

fn size_in_words(bytes: u128) -> String {
    match bytes as f64 {
        bytes @ 1e9.. => format!("{:.1} GB", bytes / 1e9),
        bytes => format!("{:.1} MB more", (bytes / 1e6).max(0.1)),
    }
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

/// Fails unless a parameter that counts something, if it is given, is at least 1.
pub(crate) fn require_count<T>(name: &str, count: Option<T>) -> Result<()>
where
    T: PartialOrd + From<u8> + std::fmt::Display,
{
    let Some(count) = count.filter(|count| *count < 1.into()) else { return Ok(()) };
    Err(Error::Invalid(format!("{name} is {count}, but must be at least 1")))
}
