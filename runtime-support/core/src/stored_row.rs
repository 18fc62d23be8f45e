//! The stored form of a row.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{Stamp, Time};

/// Fields by name.
pub type Object = serde_json::Map<String, serde_json::Value>;

/// A row as it is stored. Generated and interpreted machines read each other's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoredRow {
    /// The version of this format.
    pub format: u32,
    /// The state's stored name. Several active leaves are joined with `+`.
    pub state: String,
    /// The fields.
    #[serde(default)]
    pub data: Object,
    /// The data of each active state that has any, under its stored name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub held: BTreeMap<String, Object>,
    /// The highest stamp among the events that moved the row.
    #[serde(default, skip_serializing_if = "Stamp::is_none")]
    pub as_of: Stamp,
    /// The declared name of the event that last moved the row, under `by time`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_by: Option<String>,
    /// For each `latest`, `earliest`, `max` or `min` field that has been written, who wrote it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub written: BTreeMap<String, Written>,
    /// For each history state that has a memory, the stored names of the states in it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub history: BTreeMap<String, Vec<String>>,
    /// The deadline of each running timer, under a key such as `Open#after 60s`, or null while it waits for a time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub timers: BTreeMap<String, Option<Time>>,
    /// The blocks that a `resync` has passed over, and whose effects are still to come.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owed: Vec<String>,
    /// Under `replay`, the events that it keeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recent: Option<Box<KeptEvents>>,
}

impl StoredRow {
    /// The format that this release writes.
    pub const FORMAT: u32 = 2;

    /// A row in the current format, with no stamps.
    #[must_use]
    pub fn new(state: String, data: Object) -> Self {
        Self { format: Self::FORMAT, state, data, ..Self::default() }
    }

    /// The row with only some of its fields, and without its recent events.
    #[doc(hidden)]
    #[must_use]
    pub fn only(&self, is_kept: impl Fn(&String) -> bool) -> Self {
        let Self { format, state, data, held, as_of, moved_by, written, history, timers, owed, recent: _ } = self;
        Self {
            format: *format,
            state: state.clone(),
            data: data
                .iter()
                .filter(|(field, _)| is_kept(field))
                .map(|(field, it)| (field.clone(), it.clone()))
                .collect(),
            held: held.clone(),
            as_of: *as_of,
            moved_by: moved_by.clone(),
            written: written
                .iter()
                .filter(|(field, _)| is_kept(field))
                .map(|(field, it)| (field.clone(), it.clone()))
                .collect(),
            history: history.clone(),
            timers: timers.clone(),
            owed: owed.clone(),
            recent: None,
        }
    }

    /// Takes from an earlier row the fields that this one lacks.
    #[doc(hidden)]
    pub fn fill_from(&mut self, earlier: Self) {
        let changed = core::mem::replace(&mut self.data, earlier.data);
        self.data.extend(changed);
        let changed = core::mem::replace(&mut self.written, earlier.written);
        self.written.extend(changed);
    }

    /// Its fields, and the data of its states as `state.datum`.
    #[must_use]
    pub fn values(&self) -> Object {
        let mut values = self.data.clone();
        values.retain(|name, _| !name.starts_with(crate::OWN_FIELD));
        for (state, data) in &self.held {
            values.extend(data.iter().map(|(name, value)| (alloc::format!("{state}.{name}"), value.clone())));
        }
        values
    }

    /// Moves a field's value, and the note of who wrote it, to another name.
    pub fn rename_field(&mut self, from: &str, to: &str) {
        if let Some(value) = self.data.remove(from) {
            self.data.insert(to.into(), value);
        }
        if let Some(written) = self.written.remove(from) {
            self.written.insert(to.into(), written);
        }
    }
}

/// Who wrote a merged field. It is empty for `max` and `min`, which only need to know that someone did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Written {
    /// The winning write's stamp.
    #[serde(default, skip_serializing_if = "Stamp::is_none")]
    pub stamp: Stamp,
    /// The declared names of the events tied at that stamp.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tied: Vec<String>,
    /// Whether a `resync` fixed an `earliest` field for good.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub frozen: bool,
}

/// What a row keeps under `replay`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct KeptEvents {
    /// The row before the first of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<StoredRow>,
    /// The highest stamp that the base row covers.
    #[serde(skip_serializing_if = "Stamp::is_none")]
    pub horizon: Stamp,
    /// Whether the base row is the sender's own record.
    #[serde(skip_serializing_if = "is_default")]
    pub recorded: bool,
    /// Whether events of one time have legal orders that end differently.
    #[serde(skip_serializing_if = "is_default")]
    pub forked: bool,
    /// Counts what the row has taken.
    pub arrivals: u64,
    /// How many have had their final verdict, and wait now.
    #[serde(skip_serializing_if = "is_default")]
    pub displaced: usize,
    /// Lowest stamp first.
    pub events: Vec<KeptEvent>,
}

/// One event that a row keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct KeptEvent {
    /// Its declared name. Without one, it says that the timers have fired up to its time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// Its payload.
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub data: Object,
    /// Its time and version.
    pub stamp: Stamp,
    /// A hash of its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// Its place in the order of arrival.
    pub arrival: u64,
    /// How it fares where it sorts.
    #[serde(skip_serializing_if = "is_default")]
    pub standing: Standing,
    /// Whether its sender is yet to get a final verdict.
    #[serde(skip_serializing_if = "is_default")]
    pub unsettled: bool,
    /// Whether it announces another's event again.
    #[serde(skip_serializing_if = "is_default")]
    pub twin: bool,
    /// The effects that its rules have emitted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub emitted: Vec<String>,
    /// Those of the timers that fired just before it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timed: Vec<String>,
    /// Its questions to the host, with the answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<(String, String)>,
}

/// How a kept event fares where it sorts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "they follow the verdicts")]
pub enum Standing {
    #[default]
    Applies,
    Ignored,
    Waits,
    LooksUp,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
