//! What an inbox did.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::{Machine, Outcome, Reason, Verdict};

/// What one delivery or `resync` did, and what followed from it.
#[must_use = "its effects have not been carried out"]
#[non_exhaustive]
pub struct Receipt<M: Machine> {
    /// The step itself. It hands the event back only if there was no room to hold it.
    pub outcome: Outcome<M::State, M::Event>,
    /// What the step emitted, after what starting a new row emitted.
    pub effects: Vec<M::Effect>,
    /// The held events that it freed, in the order in which they landed.
    pub sequels: Vec<Sequel<M>>,
}

/// A step that the inbox took on its own.
#[must_use = "its effects have not been carried out"]
#[non_exhaustive]
pub struct Sequel<M: Machine> {
    /// The row's key.
    pub key: String,
    /// What made the step.
    pub cause: Cause,
    /// What it did. After an error, a held event is still held, and a timer still due.
    pub outcome: Result<Outcome<M::State, ()>, M::Error>,
    /// What it emitted.
    pub effects: Vec<M::Effect>,
}

/// What made a [`Sequel`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A held event was delivered again.
    #[non_exhaustive]
    Held {
        /// Its declared name.
        event: String,
        /// The sender's id for it.
        id: Option<String>,
    },
    /// A timer fell due.
    Timer,
}

impl<M: Machine> Receipt<M> {
    pub(super) fn new(outcome: Outcome<M::State, M::Event>, effects: Vec<M::Effect>) -> Self {
        Self { outcome, effects, sequels: Vec::new() }
    }

    /// The verdict. A duplicate of a settled event is `ignore`.
    #[must_use]
    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict()
    }

    /// The status to answer the sender with. It is 503 for a held event, which a crash would lose.
    #[must_use]
    pub fn http_status(&self) -> u16 {
        self.outcome.http_status()
    }

    /// Whether the inbox is holding the event.
    #[must_use]
    pub fn is_held(&self) -> bool {
        !self.verdict().is_final() && self.outcome.reason() != Reason::Full
    }

    /// The effects of the step and of its sequels, in order.
    pub fn into_effects(self) -> impl Iterator<Item = M::Effect> {
        self.effects.into_iter().chain(self.sequels.into_iter().flat_map(|sequel| sequel.effects))
    }
}

// By hand, since a machine's payloads and effects need not be `Debug`.
impl<M: Machine> fmt::Debug for Receipt<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.outcome.reason();
        f.debug_struct("Receipt").field("reason", &reason).field("sequels", &self.sequels).finish_non_exhaustive()
    }
}

impl<M: Machine> fmt::Debug for Sequel<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.outcome.as_ref().map(Outcome::reason);
        let mut sequel = f.debug_struct("Sequel");
        sequel.field("key", &self.key).field("cause", &self.cause).field("reason", &reason).finish_non_exhaustive()
    }
}
