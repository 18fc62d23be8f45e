//! What happened to a row, entry by entry.

use fromset::json::{Object, StoredEffect, StoredRow};
use fromset::{Pid, Stamp, Time, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::Origin;

/// One entry of a row's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LogEntry {
    /// Its number. A row's entries count from 1, with no gap.
    pub seq: u64,
    /// When it was written.
    pub at: Time,
    /// What happened.
    #[serde(flatten)]
    pub happened: Happened,
    /// The effects that it emitted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Emitted>,
    /// The whole row after it, so that the log can rebuild the row whatever becomes of the source.
    pub row: StoredRow,
}

/// An effect, with the key of the run that carries it out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Emitted {
    /// The idempotency key, which is the same in every attempt, and after a restore and a resend.
    pub run: String,
    /// The effect.
    #[serde(flatten)]
    pub effect: StoredEffect,
}

/// The kinds of log entry. States have their stored names, and `run` is a run's key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of `Receipt` and `Command`")]
pub enum Happened {
    /// The row was made, and entering its initial state emitted effects.
    Started,
    /// An event was decided. It is `replayed` if it was parked before.
    #[non_exhaustive]
    Event {
        event: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        #[serde(default, skip_serializing_if = "Object::is_empty")]
        data: Object,
        #[serde(default, skip_serializing_if = "Stamp::is_none")]
        stamp: Stamp,
        origin: Origin,
        verdict: Verdict,
        from: String,
        to: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        replayed: bool,
        /// The id of its webhook, which is kept for `keep_hooks`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hook: Option<String>,
    },
    /// A timer fired.
    #[non_exhaustive]
    Timer { verdict: Verdict, from: String, to: String },
    /// The sender's record was taken.
    #[non_exhaustive]
    Resync { from: String, to: String },
    /// The row was loaded from an export.
    #[non_exhaustive]
    Backfill { from: String, to: String },
    /// These fields were filled from the row's earlier events.
    #[non_exhaustive]
    Reprocessed { fields: Vec<String> },
    /// A parked event waited too long or can no longer land, and is a dead letter now.
    #[non_exhaustive]
    Expired { event: String, id: Option<String> },
    /// A run of the effect `name` reached a status.
    #[non_exhaustive]
    Run {
        run: String,
        name: String,
        status: RunStatus,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
    /// A run asked a question.
    #[non_exhaustive]
    Asked { run: String, question: String, prompt: Value },
    /// The command `by` settled a question.
    #[non_exhaustive]
    Answered { question: String, by: String, answer: Value },
    /// News of another process came: of a child, or the reply to a call. It is `dropped` if no event is made of it,
    /// because the call had timed out or this row was killed.
    #[non_exhaustive]
    Reply {
        from: Pid,
        reply: ReplyKind,
        state: Option<String>,
        data: Object,
        reason: Option<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        dropped: bool,
    },
    /// The process was killed.
    #[non_exhaustive]
    Killed { reason: String },
    /// The row was carried over to a changed source.
    Deployed,
    /// A kind that only a newer release knows.
    #[serde(other)]
    Other,
}

/// What news of another process says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReplyKind {
    /// A child has reached a final state, or a call's event was applied or ignored.
    Done,
    /// A child has failed or was killed, or a call's event was refused.
    Failed,
    /// A child is still running at a checkpoint.
    Check,
    /// A call had no reply in time.
    Timeout,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunStatus {
    /// Its start is committed.
    Started,
    /// An attempt failed, and another will follow.
    Retrying,
    /// It is fenced off, and its provider is being stopped.
    Interrupting,
    /// A phase of its clean-up failed, and will be tried again.
    CleanupFailed,
    /// It succeeded, and is cleaned up.
    Succeeded,
    /// It failed for good.
    Failed,
    /// It was interrupted, and is cleaned up.
    Interrupted,
    /// It is to run at most once, and nobody knows whether it did.
    Unknown,
    /// Its provider panicked, or said something that it must not.
    ProviderContractViolation,
    /// Its provider emitted more events before its start than can be staged.
    StagingOverflow,
}

impl RunStatus {
    /// Its name in JSON, such as `provider_contract_violation`.
    #[must_use]
    pub fn name(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Retrying => "retrying",
            Self::Interrupting => "interrupting",
            Self::CleanupFailed => "cleanup_failed",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
            Self::Unknown => "unknown",
            Self::ProviderContractViolation => "provider_contract_violation",
            Self::StagingOverflow => "staging_overflow",
        }
    }
}
