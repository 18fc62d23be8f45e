//! What can go wrong.

use fromset::json::DecodeError;
use fromset::json::shape::Change;
use fromset::{Pid, ResyncError};

use crate::limits::{MAX_DEPTH, MAX_NAME_BYTES};
use crate::obstacle::Obstacle;

/// The result of a call on the store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the store did not do what it was asked. No part of the call took effect, with one exception: when the
/// connection is lost during a commit, all of it may have. Repeat it with the same id to find out.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// The database failed, or cannot be reached.
    #[error("the database failed: {0}")]
    Database(#[source] std::sync::Arc<sqlx::Error>),
    /// Too many writes are waiting.
    #[error("too many writes are waiting; try again")]
    Overloaded,
    /// The store was closed.
    #[error("the store is closed")]
    Closed,
    /// The database's address is not one that the store can use.
    #[error("the database must be the path of an SQLite file, or a postgres:// URL")]
    BadUrl,
    /// A PostgreSQL setting asks for something that the store cannot make sure of. Its value is left out.
    #[error("the PostgreSQL setting `{name}` {problem}")]
    #[non_exhaustive]
    Setting { name: String, problem: &'static str },
    /// A newer release has migrated the database.
    #[error("the database has schema version {found}, and this release knows up to {known}; upgrade fromset")]
    NewerSchema { found: i64, known: i64 },
    /// Stored rows do not fit the machine's source any more.
    #[error("{count} stored row(s) of `{machine}` in the state {state:?} cannot be opened: {cause}{}", mend(cause))]
    #[non_exhaustive]
    Stranded { machine: String, state: String, count: u64, cause: DecodeError },
    /// The machines have changed in ways that what is stored cannot follow. Nothing was changed.
    #[error("the stored rows cannot follow the source:{}", .0.iter().map(|it| format!("\n  {it}")).collect::<String>())]
    Changed(Vec<Obstacle>),
    /// Another program has since started with another source, whose rows this one would damage.
    #[error("the database is now run by another version of `{machine}`{}; restart with that source, or serve this one",
        change.as_ref().map(|change| format!(", in which {change}")).unwrap_or_default())]
    #[non_exhaustive]
    Outdated { machine: String, change: Option<Box<Change>> },
    /// One stored row does not fit the machine's source.
    #[error("the stored row {:?} cannot be opened: {cause}", pid.as_str())]
    #[non_exhaustive]
    Unreadable { pid: Pid, cause: DecodeError },
    /// Something that the store wrote cannot be read back.
    #[error("a stored record is damaged: {0}")]
    Damaged(#[source] std::sync::Arc<serde_json::Error>),
    /// Two machines have one name.
    #[error("two machines are called `{0}`")]
    RepeatedMachine(String),
    /// There is no machine, row, run, question or dead letter of this name.
    #[error("there is no {kind} {name:?}{}", meant.as_ref().map(|meant| format!("; did you mean {meant:?}?")).unwrap_or_default())]
    #[non_exhaustive]
    NotFound { kind: &'static str, name: String, meant: Option<String> },
    /// An account may not use another account, or a destination.
    #[error("the account {account:?} may not use the {kind} {name:?}")]
    #[non_exhaustive]
    NotAllowed { account: String, kind: &'static str, name: String },
    /// A person tried to delegate.
    #[error(
        "only a process can delegate, as the result comes back to it as an event; use `spawn` to start a process of its own"
    )]
    NoCallingProcess,
    /// A person sent an event to a process that takes none from them.
    #[error("{:?} is non-interactive: it takes events only from processes, providers and schedules", .0.as_str())]
    NotInteractive(Pid),
    /// The process was killed.
    #[error("{:?} was killed", .0.as_str())]
    Killed(Pid),
    /// A new process's first event was rejected, so it was not started.
    #[error("{event} cannot be the first event, in {state}: {reason}")]
    #[non_exhaustive]
    FirstEventRejected { event: String, state: String, reason: String },
    /// A chain of processes, each started by the last, is past [`Limits::max_depth`](crate::Limits::max_depth).
    #[error("a chain of processes may not pass the depth {0}")]
    TooManyAncestors(u32),
    /// A call's event has not landed in time.
    #[error("the call timed out after {0:?}; its event may still land")]
    TimedOut(std::time::Duration),
    /// An event or a record does not fit the machine.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// A key or an id is too long, or holds a NUL.
    #[error("the {0} must have at most {MAX_NAME_BYTES} bytes, and no NUL")]
    BadName(&'static str),
    /// JSON is nested too deeply.
    #[error("the JSON is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    /// The machine could not decide, as when an event lacks its stamp.
    #[error("the event cannot be decided: {0}")]
    Undecided(String),
    /// The id was used before, for another event or payload.
    #[error("the id {0:?} was used before, with another payload")]
    CommandIdConflict(String),
    /// Another command answered the question first.
    #[error("the question was already settled, by the command {by:?}")]
    AlreadySettled { by: String },
    /// The sender's record was refused whole.
    #[error(transparent)]
    Resync(#[from] ResyncError),
    /// The run was interrupted, has ended, or has passed to another worker.
    #[error("the run was interrupted, has ended, or has passed to another worker")]
    Fenced,
    /// The log no longer holds the entries that were asked for.
    #[error("the log has been trimmed; resume after entry {resume_after}")]
    Trimmed { resume_after: u64 },
    /// An export, or the rest of it, cannot be read. What was taken from it before stays.
    #[error(transparent)]
    Export(#[from] ExportError),
    /// A user's code panicked inside a step.
    #[error("the step panicked")]
    Panicked,
}

/// Why the objects of an export or of a sender's API cannot be had.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum ExportError {
    /// Reading failed.
    #[error("cannot read {name}: {source}")]
    #[non_exhaustive]
    Read { name: String, source: std::sync::Arc<dyn std::error::Error + Send + Sync> },
    /// From this line on, nothing can be told apart.
    #[error("{name}, line {line}: {cause}")]
    #[non_exhaustive]
    Line { name: String, line: usize, cause: String },
    /// No columns for a key and a status were found.
    #[error("{0} is neither JSON nor CSV with a header for a key and a status, such as `id` and `status`")]
    NoHeader(String),
    /// The time that it was given is yet to come.
    #[error("the export cannot be as of {0}, which is in the future")]
    Future(fromset::Time),
    /// The machine has no list to page through.
    #[error("nothing lists the objects of `{0}`: give a file, or add [lookups.{0}] with `list_url` to fromset.toml")]
    NoList(String),
    /// The machine names no table.
    #[error("`{0}` has no `table` block, so give the table's name")]
    NoTable(String),
    /// The settings of a lookup cannot be used.
    #[error("the lookup `{name}` {problem}")]
    #[non_exhaustive]
    Settings { name: String, problem: &'static str },
    /// The sender did not answer.
    #[error("the sender cannot be reached: {0}")]
    Unreachable(String),
    /// The sender refused.
    #[error("the sender answered {status}{}", if matches!(status, 401 | 403) { "; is its token right, and may it read these objects?" } else { "" })]
    #[non_exhaustive]
    Status { status: u16, wait: Option<std::time::Duration> },
    /// What the sender answered cannot be used.
    #[error("the sender's answer {0}")]
    Answer(&'static str),
}

fn mend(cause: &DecodeError) -> &'static str {
    match cause {
        DecodeError::UnknownState(_) => "; declare the state again, or rename it with `state New was Old;`",
        _ => "",
    }
}

impl Error {
    /// A name for the kind of error that never changes, such as `command_id_conflict`.
    #[must_use]
    pub fn code(&self) -> &'static str {
        match self {
            Self::Database(_) | Self::Closed => "unavailable",
            Self::Overloaded => "overloaded",
            Self::BadUrl | Self::Setting { .. } => "bad_url",
            Self::Changed(_) => "changed",
            Self::Outdated { .. } => "outdated",
            Self::NewerSchema { .. } => "newer_schema",
            Self::Stranded { .. } | Self::Unreadable { .. } => "unreadable_row",
            Self::Damaged(_) => "damaged",
            Self::RepeatedMachine(_) => "repeated_machine",
            Self::NotFound { .. } => "not_found",
            Self::Decode(DecodeError::Malformed { .. }) => "malformed",
            Self::Decode(DecodeError::BatchTooLarge) => "too_large",
            Self::Decode(_) | Self::BadName(_) => "undecodable",
            Self::TooDeep => "too_deep",
            Self::Undecided(_) => "undecided",
            Self::CommandIdConflict(_) => "command_id_conflict",
            Self::AlreadySettled { .. } => "already_settled",
            Self::Resync(_) => "resync_refused",
            Self::Fenced => "fenced",
            Self::NotAllowed { .. } => "not_allowed",
            Self::NoCallingProcess => "no_calling_process",
            Self::NotInteractive(_) => "not_interactive",
            Self::Killed(_) => "killed",
            Self::FirstEventRejected { .. } => "rejected",
            Self::TooManyAncestors(_) => "too_many_ancestors",
            Self::TimedOut(_) => "timed_out",
            Self::Trimmed { .. } => "trimmed",
            Self::Panicked => "panicked",
            Self::Export(_) => "export",
        }
    }

    /// Whether the same call may succeed later, unchanged, here or on another server.
    #[must_use]
    pub fn is_retryable(&self) -> bool {
        self.is_passing() || matches!(self, Self::Outdated { .. })
    }

    /// Whether it is worth waiting for the same call to succeed here.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, Self::Database(_) | Self::Overloaded | Self::Closed)
    }

    /// Whether the fault is in the event itself, so that no later attempt can take it.
    pub(crate) fn blames_event(&self) -> bool {
        matches!(self, Self::Decode(_) | Self::BadName(_) | Self::TooDeep | Self::Undecided(_) | Self::Killed(_))
    }

    pub(crate) fn not_found(kind: &'static str, name: impl ToString) -> Self {
        Self::NotFound { kind, name: name.to_string(), meant: None }
    }

    /// The same, with the known name that was probably meant.
    pub(crate) fn unknown<'a>(kind: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        // Long keys are often alike without being misspelt.
        const MAX_EDITS: usize = 4;
        let meant = fromset::__private::suggest::closest(name, known, MAX_EDITS, strsim::osa_distance);
        Self::NotFound { kind, name: name.to_owned(), meant: meant.map(str::to_owned) }
    }

    pub(crate) fn not_allowed(account: &str, kind: &'static str, name: &str) -> Self {
        Self::NotAllowed { account: account.to_owned(), kind, name: name.to_owned() }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.into())
    }
}
