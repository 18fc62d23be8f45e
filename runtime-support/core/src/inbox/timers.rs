//! Fires the timers of all rows, earliest first.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Cause, Inbox, Others, Sequel};
use crate::{Machine, Time, hold};

impl<M: Machine> Inbox<M> {
    /// When [`Inbox::tick`] is next worth calling.
    pub fn next_deadline(&self) -> Option<Time> {
        self.deadlines.first().map(|(deadline, _)| *deadline)
    }

    /// Fires every timer that is due at `now`, and delivers whatever that frees.
    /// A timer whose verdict is `lookup` asks for a `resync` of its row.
    #[must_use = "their effects have not been carried out"]
    pub fn tick(&mut self, now: Time) -> Vec<Sequel<M>> {
        self.tick_with(now, &())
    }

    /// As [`Inbox::tick`], with the rows that a `needs` reads.
    #[must_use = "their effects have not been carried out"]
    pub fn tick_with(&mut self, now: Time, others: &dyn Others) -> Vec<Sequel<M>> {
        let (mut sequels, mut rested) = (Vec::new(), Vec::new());
        while self.next_deadline().is_some_and(|deadline| deadline <= now)
            && let Some((_, key)) = self.deadlines.pop_first()
            && let Some(at) = self.slots.find(&key)
        {
            self.slots[at].deadline = None;
            let mut effects = Vec::new();
            let fired = self
                .with_context(at, (None, &[]), others, &mut effects, |machine, row, lent| machine.tick(row, now, lent));
            match &fired {
                Ok(Some(outcome)) => {
                    self.settled(at, None, outcome.reason());
                    self.track_deadline(at);
                }
                // Tracked again only afterwards, so that a timer that keeps failing cannot keep this loop going.
                Ok(None) | Err(_) => rested.push(at),
            }
            let frees = matches!(&fired, Ok(Some(outcome)) if hold::frees(outcome.reason()));
            sequels.extend(fired.transpose().map(|outcome| Sequel { key, cause: Cause::Timer, outcome, effects }));
            if frees {
                self.follow_up(at, None, others, &mut sequels);
            }
        }
        rested.into_iter().for_each(|at| self.track_deadline(at));
        sequels
    }

    pub(super) fn track_deadline(&mut self, at: usize) {
        let slot = &mut self.slots[at];
        let next = self.machine.next_deadline(&slot.row);
        if next != slot.deadline {
            if let Some(old) = core::mem::replace(&mut slot.deadline, next) {
                self.deadlines.remove(&(old, String::from(&*slot.key)));
            }
            self.deadlines.extend(next.map(|next| (next, String::from(&*slot.key))));
        }
    }
}
