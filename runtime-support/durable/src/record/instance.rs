//! What the store keeps for one row.

use std::collections::BTreeMap;

use fromset::json::StoredRow;
use fromset::{Pid, Stamp, Time, Verdict};
use serde::{Deserialize, Serialize};

use super::command::{Command, Receipt};
use super::identity::Identity;
use crate::digest::Fingerprint;

/// The `body` of `fromset_instance`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Instance {
    pub row: StoredRow,
    /// When it was made, with which the keys of its log entries and receipts begin. It has a column of its own.
    #[serde(skip)]
    pub born: i64,
    /// The number of its last log entry.
    pub version: u64,
    /// How many events were applied or ignored. A `resync` compares and sets on it.
    pub landed: u64,
    /// How many entries it has put in the outbox, which gives each its place.
    #[serde(skip_serializing_if = "is_default")]
    pub sent: u64,
    /// Sums up the causes of its effects so far. It tells apart those whose own cause has no id.
    #[serde(skip_serializing_if = "is_default")]
    pub causes: u64,
    /// By timer, what the keys of its next firing's effects are made from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub armed_by: BTreeMap<String, u64>,
    /// The log entry that last held the whole row, or 0 if the next one must.
    #[serde(skip_serializing_if = "is_default")]
    pub base: u64,
    /// How many more bytes the entries that build on that one may take.
    #[serde(skip_serializing_if = "is_default")]
    pub allowance: usize,
    /// The bytes that its parked events take.
    #[serde(skip_serializing_if = "is_default")]
    pub waiting_bytes: usize,
    /// How many events are parked.
    #[serde(skip_serializing_if = "is_default")]
    pub waiting: usize,
    /// Whether it will never move again.
    #[serde(skip_serializing_if = "is_default")]
    pub ended: bool,
    /// Its earliest timer.
    #[serde(skip_serializing_if = "is_default")]
    pub deadline: Option<Time>,
    /// When its wake-up in the outbox is due.
    #[serde(skip_serializing_if = "is_default")]
    pub alarm: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub process: Identity,
    /// Whether a schedule was ever bound to it.
    #[serde(skip_serializing_if = "is_default")]
    pub scheduled: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub loaded: Option<Loaded>,
}

/// What a row remembers of the export that it was loaded from, to judge the events from before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Loaded {
    /// `None` if the export only filled some fields.
    pub state: Option<String>,
    /// The object's, as far as it is known.
    #[serde(default, skip_serializing_if = "Stamp::is_none")]
    pub stamp: Stamp,
    /// An event of this time or later is newer than the export.
    pub before: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overtaken: Option<Box<Overtaken>>,
}

/// The row as it would be without the export. A webhook that was on its way still emits what it would have there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Overtaken {
    pub row: StoredRow,
    /// If that row was itself loaded, the time from which events are news to it.
    pub since: Option<Time>,
}

impl Instance {
    /// The timers that are due first.
    pub fn next_timers(&self) -> impl Iterator<Item = &String> {
        let first = self.row.timers.values().min();
        self.row.timers.iter().filter(move |(_, due)| Some(*due) == first).map(|(timer, _)| timer)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// An event that is held until it fits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parked {
    pub command: Command,
    /// Its verdict is that of the last delivery, and its version is the log entry that parked it.
    pub receipt: Receipt,
    pub expires: Time,
    /// Whether it has expired once, and was passed to a lookup.
    pub overdue: bool,
    /// Whether that lookup was answered, and the event still did not fit.
    #[serde(default)]
    pub looked_up: bool,
    /// The source under which it was read.
    #[serde(default)]
    pub source: String,
    /// The size of its payload.
    #[serde(default)]
    pub bytes: usize,
}

impl Parked {
    pub fn seq(&self) -> u64 {
        self.receipt.version
    }

    pub fn wants_lookup(&self) -> bool {
        self.overdue && !self.looked_up || self.receipt.verdict == Verdict::Lookup
    }
}

/// The `body` of `fromset_receipt`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub fingerprint: Fingerprint,
    pub receipt: Receipt,
    /// The digest of the webhook's body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
}

impl Kept {
    pub fn of(command: &Command, receipt: Receipt) -> Self {
        let hook = command.hook.as_ref().map(|hook| hook.digest.clone());
        Self { fingerprint: Fingerprint::of(&command.event, &command.data), receipt, hook }
    }
}

/// A row as it stood before its sender's record was read. Get one from
/// [`Store::begin_resync`](crate::Store::begin_resync).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub(crate) pid: Pid,
    pub(crate) version: u64,
    pub(crate) landed: u64,
}

impl Ticket {
    pub(crate) fn new(pid: &Pid, instance: Option<&Instance>) -> Self {
        let (version, landed) = instance.map_or((0, 0), |it| (it.version, it.landed));
        Self { pid: pid.clone(), version, landed }
    }
}
