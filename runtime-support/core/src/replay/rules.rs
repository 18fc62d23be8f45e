//! What `replay` asks of a machine that takes its events in order.

use core::time::Duration;

use crate::codegen::StepError;
use crate::{Machine, Order};

/// What `delivery` and `replay` say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// `ByTime` or `ByVersion`.
    pub order: Order,
    /// How much older than the newest an event may be, and still be kept.
    pub window: Duration,
}

/// Which blocks emit an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are named as in the language")]
pub struct Emitter<'a> {
    pub name: &'a str,
    pub by_rule: bool,
    pub by_enter: bool,
    pub by_exit: bool,
}

/// An ordered machine.
pub trait Rules:
    Machine<Row: Clone + PartialEq, Event: Clone + PartialEq, Record: Clone, Error: From<StepError>>
{
    /// With `None` nothing is kept, and every call goes straight to the machine.
    fn policy(&self) -> Option<Policy>;

    /// Whether the event starts here.
    fn is_command(&self, event: &Self::Event) -> bool;

    /// Whether a sender may announce the event twice, under two names.
    fn has_twins(&self, event: &Self::Event) -> bool;

    /// For a snapshot with `from`: the stored name of the status before it, or `None` for no change.
    fn came_from<'e>(&self, _event: &'e Self::Event) -> Option<Option<&'e str>> {
        None
    }

    /// Whether an event's time makes the timers fire that are due by then.
    fn keeps_time(&self) -> bool {
        true
    }

    /// A record with the row's state and all its fields.
    fn record_of(&self, row: &Self::Row) -> Self::Record;

    /// The effect of this number, if there are so many.
    fn emitter(&self, number: u16) -> Option<Emitter<'_>>;

    /// An effect's place in the source.
    fn effect_number(&self, effect: &Self::Effect) -> u16;
}
