//! Answers a `lookup` with the sender's record.

use alloc::string::String;
use alloc::vec::Vec;

use super::slot::Held;
use super::{Inbox, Others, Receipt};
use crate::{Machine, Outcome, Reason, ResyncError, Stamp, Verdict, hold};

/// Marks when a read of the sender's record began.
#[derive(Debug)]
#[must_use = "hand it to `Inbox::resync` with the record"]
pub struct Ticket {
    key: String,
    began: u64,
}

impl Ticket {
    /// The key of the row to read.
    #[must_use]
    pub fn key(&self) -> &str {
        &self.key
    }

    fn answers<E>(&self, held: &Held<E>) -> bool {
        held.reason.verdict() == Verdict::Lookup && held.since <= self.began
    }
}

impl<M: Machine> Inbox<M> {
    /// The keys of the rows that are waiting for the sender's record, in no set order.
    pub fn lookups(&self) -> impl Iterator<Item = &str> {
        let asks = |held: &Held<M::Event>| held.reason.verdict() == Verdict::Lookup;
        self.slots.iter().filter(move |slot| slot.held.iter().any(asks)).map(|slot| &*slot.key)
    }

    /// Call this before reading the sender's record.
    pub fn begin_resync(&self, key: &str) -> Ticket {
        Ticket { key: key.into(), began: self.clock }
    }

    /// Takes the sender's record, and settles as late the lookups that were waiting when the ticket was drawn.
    /// With [`Stamp::NONE`], the record has the newest stamp among them and the row.
    ///
    /// # Errors
    /// If the record is older than the row, or an event landed after the ticket was drawn. Nothing has changed: draw a
    /// new ticket, and read again.
    pub fn resync(&mut self, ticket: Ticket, record: M::Record, stamp: Stamp) -> Result<Receipt<M>, ResyncError> {
        self.resync_with(ticket, record, stamp, &())
    }

    /// As [`Inbox::resync`], with the rows that a `needs` reads.
    ///
    /// # Errors
    /// As for [`Inbox::resync`].
    pub fn resync_with(
        &mut self,
        ticket: Ticket,
        record: M::Record,
        stamp: Stamp,
        others: &dyn Others,
    ) -> Result<Receipt<M>, ResyncError> {
        let mut effects = Vec::new();
        let started = self.slot_for(self.slots.key(&ticket.key), &mut effects);
        let (at, is_new) = started.map_err(|_| ResyncError::Rejected(Reason::GuardFailed))?;
        if self.slots[at].landed > ticket.began {
            return Err(ResyncError::Overtaken);
        }
        let slot = &self.slots[at];
        let from = self.machine.state(&slot.row);
        let answered = slot.held.iter().filter(|held| ticket.answers(held)).map(|held| held.stamp);
        let stamp = hold::record_stamp(self.machine.order(), stamp, self.machine.as_of(&slot.row), answered);
        self.with_context(at, (None, &[]), others, &mut effects, |machine, row, lent| {
            machine.resync(row, record, stamp, lent)
        })
        .inspect_err(|_| drop(is_new.then(|| self.remove(&ticket.key))))?;
        self.settled(at, None, Reason::Applied);

        let to = self.machine.state(&self.slots[at].row);
        let mut receipt = Receipt::new(Outcome::new(Reason::Applied, from, to), effects);
        let mut index = 0;
        while let Some(held) = self.slots[at].held.get(index) {
            if !ticket.answers(held) || self.redeliver(at, index, M::settle, others, &mut receipt.sequels).is_none() {
                index += 1;
            }
        }
        self.follow_up(at, None, others, &mut receipt.sequels);
        Ok(receipt)
    }
}
