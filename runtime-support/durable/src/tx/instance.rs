//! What the store keeps for one row.

use fromset::json::StoredRow;
use fromset::{Time, Verdict};
use serde::{Deserialize, Serialize};

use crate::digest::Fingerprint;
use crate::process::Identity;
use crate::{Command, Receipt};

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
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A locked row.
#[derive(Default)]
pub(crate) struct Slot {
    /// `None` until the row is started.
    pub instance: Option<Instance>,
    pub parked: Vec<Parked>,
    /// Whether another row holds an event that needs this one.
    pub watched: bool,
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
}

impl Parked {
    pub fn seq(&self) -> u64 {
        self.receipt.version
    }

    pub fn wants_lookup(&self) -> bool {
        self.overdue || self.receipt.verdict == Verdict::Lookup
    }
}

/// The `body` of `fromset_receipt`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub fingerprint: Fingerprint,
    pub receipt: Receipt,
}
