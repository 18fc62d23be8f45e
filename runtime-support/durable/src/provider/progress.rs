//! What the outbox remembers about a run, so that any worker can take it further.

use fromset::json::StoredEffect;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Route, RunStatus};

/// The body of an effect's or a lookup's entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    pub effect: StoredEffect,
    #[serde(skip_serializing_if = "Route::is_empty")]
    pub route: Route,
    /// The entry's attempt number before the first attempt that counts.
    pub(super) attempts_before: u64,
    /// What the provider gave when the present attempt started.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(super) handle: Value,
    /// The fence: nothing more that the provider says is taken.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) interrupted: bool,
    /// How the last attempt ended, while its clean-up is not done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ending: Option<Ending>,
    /// The phases of that clean-up which are left.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) left: Vec<Phase>,
}

impl Progress {
    pub fn new(effect: StoredEffect) -> Self {
        Self { effect, ..Self::default() }
    }

    /// Gives the run all its attempts again.
    pub fn counting_from(self, attempts_before: u64) -> Self {
        Self { attempts_before, ..self }
    }
}

/// How an attempt ended. `Retrying` and `Unknown` ask for another, which the policy may refuse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ending {
    pub status: RunStatus,
    pub detail: Option<String>,
}

impl From<RunStatus> for Ending {
    fn from(status: RunStatus) -> Self {
        Self { status, detail: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Phase {
    Close,
    Dispose,
    Release,
}

impl Phase {
    pub const ALL: [Self; 3] = [Self::Close, Self::Dispose, Self::Release];

    pub fn name(self) -> &'static str {
        ["close", "dispose", "release"][self as usize]
    }
}
