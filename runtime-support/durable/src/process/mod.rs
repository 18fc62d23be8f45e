//! Processes: rows that start other rows, send them events and wait for their results.
//!
//! One row never writes another. Each verb is a message in the outbox, and so is each reply.

mod account;
mod end;
mod list;
mod message;
mod receive;
mod statements;
mod verbs;

use std::time::Duration;

use fromset::Pid;
use serde::{Deserialize, Serialize};

pub(crate) use self::account::DEFAULT_ACCOUNT;
pub use self::account::{Account, Caller, Route};
pub use self::list::{Process, ProcessStatus};
pub(crate) use self::message::Call;
pub use self::verbs::{Called, Replies, Start};

/// What a row is as a process. One that no process started has the defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Identity {
    /// `None` is the default account.
    account: Option<String>,
    label: Option<String>,
    parent: Option<Pid>,
    /// Whether it dies with its parent.
    delegated: bool,
    /// How many ancestors it has.
    depth: u32,
    non_interactive: bool,
    pub killed: bool,
    /// What its parent is still owed. Its result takes this away, so there is only one.
    owed: Option<Owed>,
    pub route: Route,
}

/// The parent's events for a delegated child's news. News without an event goes to the parent's log alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Owed {
    done: Option<String>,
    failed: Option<String>,
    check: Option<String>,
    check_after: Option<Duration>,
}

impl Identity {
    pub fn of_account(account: Option<&str>) -> Self {
        Self { account: account.filter(|name| *name != DEFAULT_ACCOUNT).map(str::to_owned), ..Self::default() }
    }

    pub fn account(&self) -> &str {
        self.account.as_deref().unwrap_or(DEFAULT_ACCOUNT)
    }
}
