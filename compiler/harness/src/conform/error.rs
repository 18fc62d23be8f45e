//! Why a run cannot start or go on.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use fromset::webhook::VerifyError;
use fromset_core::json::DecodeError;

use crate::choice::ChoiceError;

/// Bytes in one answer.
pub const ANSWER_BYTES: usize = 1 << 20;
/// The variable that holds the secret with which requests are signed.
pub const SECRET: &str = "FROMSET_HOOK_SECRET";

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    #[error("--data for `{0}`: {1}")]
    Data(String, DecodeError),
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error(transparent)]
    Http(#[from] HttpError),
}

/// A handler that broke the protocol, so that the run could not go on.
#[derive(Debug, thiserror::Error)]
#[error("{during}: {breach}")]
pub struct Broken {
    /// The pair being tested, or the delivery that was under way.
    pub(super) during: String,
    pub(super) breach: Breach,
}

#[derive(Debug, thiserror::Error)]
pub enum Breach {
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(r#"expected a line of JSON such as {{"state":"Open","status":200}}, got {0:?}; log to stderr"#)]
    Junk(String),
    #[error("the answer needs `{0}`, and is {1:?}")]
    Lacks(&'static str, String),
    #[error("the handler says that the row is then in {0:?}")]
    NotReset(String),
    #[error("no event can be delivered: a sender has no name for any of them")]
    Untestable,
}

#[derive(Debug, thiserror::Error)]
pub enum ChildError {
    #[error("cannot start {0:?}: {1}")]
    Start(OsString, io::Error),
    #[error("timeout: no answer within {0:?}; flush stdout after each line, or raise --timeout")]
    Timeout(Duration),
    #[error("the command exited without an answer ({0})")]
    Exited(ExitStatus),
    #[error("the command closed its stdout without an answer")]
    Closed,
    #[error("the answer is longer than the limit of {} MiB", ANSWER_BYTES >> 20)]
    TooLong,
}

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("expected an address such as http://127.0.0.1:8080/hooks, or one with https")]
    Url,
    #[error("cannot read the certificate {}: {}", .0.display(), .1)]
    Certificate(std::path::PathBuf, io::Error),
    #[error("expected a name, `:` and a value")]
    Header,
    #[error("--sign needs the secret in {SECRET}: {0}")]
    Secret(VerifyError),
    #[error("timeout: {0} gave no answer within {1:?}")]
    Timeout(String, Duration),
    #[error("cannot post to {}: {}", .0, root_cause(.1))]
    Post(String, reqwest::Error),
    #[error("cannot read the row: {0}")]
    Read(ChildError),
    #[error("the command that reads the row should print one state, and printed {0:?}")]
    Junk(String),
}

/// The start of what a program printed, for an error to quote.
pub fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().chars().take(120).collect()
}

/// The client wraps "connection refused" in several errors that say less.
fn root_cause(error: &dyn std::error::Error) -> &dyn std::error::Error {
    error.source().map_or(error, |source| root_cause(source))
}
