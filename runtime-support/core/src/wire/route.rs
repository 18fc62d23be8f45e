//! The names that events go by.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::spelling::meaning;
use super::{Condition, Payload, Place};
use crate::json::DecodeError;

/// One name that an event goes by.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub(super) pattern: String,
    event: usize,
    pub(super) envelope: usize,
    pub(super) when: Option<Condition>,
    pub(super) snapshot: Option<Snapshot>,
    pub(super) needs_at: bool,
    pub(super) needs_version: bool,
    pub(super) is_local: bool,
    pub(super) is_stranger: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Snapshot {
    pub(super) name: String,
    by: Place,
    events: Vec<(String, usize)>,
}

impl Route {
    /// Makes `pattern`, in which `*` stands for any text, a name of the event of this number.
    #[must_use]
    pub fn new(pattern: &str, event: usize) -> Self {
        let pattern = pattern.into();
        let when = None;
        let snapshot = None;
        Self {
            pattern,
            event,
            envelope: 0,
            when,
            snapshot,
            needs_at: false,
            needs_version: false,
            is_local: false,
            is_stranger: false,
        }
    }

    /// Reads it through the envelope of this number, not the first.
    #[must_use]
    pub fn envelope(self, envelope: usize) -> Self {
        Self { envelope, ..self }
    }

    /// Takes only the messages for which the condition holds.
    #[must_use]
    pub fn when(self, condition: Condition) -> Self {
        Self { when: Some(condition), ..self }
    }

    /// Lets the status at `by` pick the event.
    #[must_use]
    pub fn snapshot(self, name: &str, by: Place, events: &[(&str, usize)]) -> Self {
        let events = events.iter().map(|&(status, event)| (status.into(), event)).collect();
        Self { snapshot: Some(Snapshot { name: name.into(), by, events }), ..self }
    }

    /// Makes a missing time an error.
    #[must_use]
    pub fn needs_at(self) -> Self {
        Self { needs_at: true, ..self }
    }

    /// Makes a missing version an error.
    #[must_use]
    pub fn needs_version(self) -> Self {
        Self { needs_version: true, ..self }
    }

    /// Keeps it from senders: only a file of events may use it.
    #[must_use]
    pub fn local(self) -> Self {
        Self { is_local: true, ..self }
    }

    /// Makes it the way of the events that the machine does not know. One without a key or a number is not ours.
    #[must_use]
    pub fn stranger(self) -> Self {
        Self { is_stranger: true, ..self }
    }

    /// Whether a name fits the pattern, which has at least one `*`.
    pub(super) fn fits(&self, name: &str) -> bool {
        let mut pieces = self.pattern.split('*');
        let first = pieces.next().unwrap_or_default();
        let last = pieces.next_back().unwrap_or_default();
        let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        middle.and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
    }

    /// The number of the event, or else a snapshot's status that is none of its targets.
    pub(super) fn pick<'a>(&'a self, payload: &'a Payload<'a>) -> Result<Result<usize, Cow<'a, str>>, DecodeError> {
        let Some(snapshot) = &self.snapshot else { return Ok(Ok(self.event)) };
        let by = || payload.part("status", core::slice::from_ref(&snapshot.by));
        let status = by().label()?.ok_or_else(|| by().missing())?;
        Ok(meaning(&snapshot.events, &status).copied().ok_or(status))
    }
}
