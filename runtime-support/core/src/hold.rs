//! The one policy for events that wait. `Inbox` and the durable store only keep them, and both ask here what to do.
//!
//! A row's held events stand lowest stamp first, and otherwise as they arrived. Whenever the row may have changed they
//! are delivered again in that order, and each one that may change it again starts the round afresh.

use crate::{Order, Reason, Stamp, Verdict};

/// Where an event goes among those that are held already.
pub fn place(order: Order, stamp: Stamp, held: impl DoubleEndedIterator<Item = Stamp> + ExactSizeIterator) -> usize {
    let count = held.len();
    count - held.rev().take_while(|other| order.compare(*other, stamp).is_gt()).count()
}

/// Whether a step may have changed its row, so that the held events are worth another try. A guard can read any
/// field, a late event records its fields and a rejected one takes its number, so the state alone does not tell.
#[must_use]
pub fn frees(reason: Reason) -> bool {
    reason.verdict().is_final() && reason != Reason::Duplicate
}

/// Whether a round passes over a held event. One that tied has asked for the sender's record, and waits for that unless
/// the row's state or stamp has moved.
#[must_use]
pub fn passes_over(held_for: Reason, has_moved: bool) -> bool {
    held_for == Reason::Tie && !has_moved
}

/// Whether a step makes a sender's record stale that was read before it.
#[must_use]
pub fn overtakes(reason: Reason) -> bool {
    matches!(reason.verdict(), Verdict::Apply | Verdict::Ignore)
}

/// The stamp with which a sender's record is taken. If it lacks the part that the machine orders by, it is as new as
/// the row and the events that it answers.
pub fn record_stamp(order: Order, given: Stamp, as_of: Stamp, answered: impl Iterator<Item = Stamp>) -> Stamp {
    let newest =
        answered.fold(as_of, |newest, stamp| if order.compare(stamp, newest).is_gt() { stamp } else { newest });
    let newest = order.keep(newest);
    Stamp { at: given.at.or(newest.at), version: given.version.or(newest.version) }
}

/// One round over a row's held events, until none lands.
#[derive(Debug, Default)]
pub struct Round {
    next: usize,
}

impl Round {
    /// Which of so many held events to deliver next, if any.
    #[must_use]
    pub fn next(&self, held: usize) -> Option<usize> {
        (self.next < held).then_some(self.next)
    }

    /// That event keeps its place.
    pub fn stays(&mut self) {
        self.next += 1;
    }

    /// That event got a final verdict, and has left its place.
    pub fn landed(&mut self, reason: Reason) {
        if frees(reason) {
            self.next = 0;
        }
    }
}
