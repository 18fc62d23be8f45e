//! Holds events, and delivers them again.

use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::vec::Vec;

use super::fingerprint::Fingerprint;
use super::slot::Held;
use super::{Cause, Inbox, Others, Sequel};
use crate::hold::{self, Round};
use crate::{Context, Failed, Machine, Need, Outcome, Reason, Stamp, Stepped};

/// [`Machine::step`] or [`Machine::settle`].
type Deliver<M> = fn(
    &M,
    &mut <M as Machine>::Row,
    <M as Machine>::Event,
    Stamp,
    &mut dyn Context<<M as Machine>::Effect>,
) -> Stepped<M>;

/// A row's state and stamp. Where those from before a change are not given, it counts as a move.
type Standing<M> = (<M as Machine>::State, Stamp);

impl<M: Machine> Inbox<M> {
    /// Delivers again the events that need the row `key` of `machine`. Call it when that row has changed.
    #[must_use = "their effects have not been carried out"]
    pub fn wake(&mut self, machine: &str, key: &str, others: &dyn Others) -> Vec<Sequel<M>> {
        let mut sequels = Vec::new();
        for at in self.watchers(machine, key) {
            if self.replay(at, None, others, &mut sequels) {
                self.follow_up(at, None, others, &mut sequels);
            }
        }
        sequels
    }

    pub(super) fn hold(&mut self, at: usize, held: Held<M::Event>) {
        let (order, slot) = (self.machine.order(), &mut self.slots[at]);
        self.watching.extend(held.needs.iter().map(|need| (need.clone(), String::from(&*slot.key))));
        // Most rows hold one or two.
        slot.held.reserve_exact(2_usize.saturating_sub(slot.held.len()));
        slot.held.insert(hold::place(order, held.stamp, slot.held.iter().map(|other| other.stamp)), held);
        self.held += 1;
        self.track_deadline(at);
    }

    /// Notes a final verdict.
    pub(super) fn settled(&mut self, at: usize, id: Option<Fingerprint>, reason: Reason) {
        if let Some(id) = id {
            self.seen.insert(&mut self.slots[at].ids, id);
        }
        if hold::overtakes(reason) {
            self.clock += 1;
            self.slots[at].landed = self.clock;
            self.track_deadline(at);
        }
    }

    pub(super) fn standing(&self, at: usize) -> Standing<M> {
        let row = &self.slots[at].row;
        (self.machine.state(row), self.machine.as_of(row))
    }

    /// After a row has changed: replays it, and the rows of this inbox that need it, and so on.
    pub(super) fn follow_up(
        &mut self,
        at: usize,
        before: Option<Standing<M>>,
        others: &dyn Others,
        sequels: &mut Vec<Sequel<M>>,
    ) {
        self.replay(at, before, others, sequels);
        if self.watching.is_empty() {
            return;
        }
        let (mut changed, mut next) = (VecDeque::new(), Some(at));
        while let Some(at) = next {
            for watcher in self.watchers(self.machine.name(), &self.slots[at].key) {
                if self.replay(watcher, None, others, sequels) {
                    changed.push_back(watcher);
                }
            }
            next = changed.pop_front();
        }
    }

    fn watchers(&self, machine: &str, key: &str) -> Vec<usize> {
        if self.watching.is_empty() {
            return Vec::new();
        }
        let first = (Need { machine: machine.into(), key: key.into() }, String::new());
        let watching = self.watching.range(&first..).take_while(|(need, _)| *need == first.0);
        watching.filter_map(|(_, key)| self.slots.find(key)).collect()
    }

    /// Delivers a row's held events until none lands, and says whether any did.
    fn replay(
        &mut self,
        at: usize,
        before: Option<Standing<M>>,
        others: &dyn Others,
        sequels: &mut Vec<Sequel<M>>,
    ) -> bool {
        let mut round = Round::default();
        let mut landed = false;
        while let Some(index) = round.next(self.slots[at].held.len()) {
            let has_moved = before.as_ref().is_none_or(|before| *before != self.standing(at));
            if hold::passes_over(self.slots[at].held[index].reason, has_moved) {
                round.stays();
                continue;
            }
            match self.redeliver(at, index, M::step, others, sequels) {
                Some(reason) => {
                    landed = true;
                    round.landed(reason);
                }
                None => round.stays(),
            }
        }
        landed
    }

    /// Delivers one held event, and gives its reason if it landed. If not, it keeps its place.
    pub(super) fn redeliver(
        &mut self,
        at: usize,
        index: usize,
        deliver: Deliver<M>,
        others: &dyn Others,
        sequels: &mut Vec<Sequel<M>>,
    ) -> Option<Reason> {
        let Held { mut id, stamp, event, needs, mut reason, mut since } = self.slots[at].held.remove(index)?;
        self.replaying.clear();
        self.replaying.push_str(self.machine.event_name(&event));
        let mut effects = Vec::new();
        let stepped = self.with_context(
            at,
            (id.as_ref().map(|id| &*id.0), &needs),
            others,
            &mut effects,
            |machine, row, context| deliver(machine, row, event, stamp, context),
        );
        let (outcome, unsettled) = match stepped {
            Ok(outcome) => {
                if outcome.verdict() != reason.verdict() {
                    since = self.clock;
                }
                reason = outcome.reason();
                let told = Outcome::new(reason, outcome.from(), outcome.to());
                (Ok(told), outcome.into_event().filter(|_| !reason.verdict().is_final()))
            }
            Err(Failed { error, event }) => (Err(error), Some(event)),
        };
        let (slot, fingerprint) = (&mut self.slots[at], id.as_ref().map(|id| id.1));
        if unsettled.is_none() || outcome.is_err() {
            let id = if unsettled.is_none() { id.take() } else { id.clone() };
            let cause = Cause::Held { event: self.replaying.clone(), id: id.map(|(id, _)| id.into()) };
            sequels.push(Sequel { key: String::from(&*slot.key), cause, outcome, effects });
        }
        if let Some(event) = unsettled {
            slot.held.insert(index, Held { id, stamp, event, needs, reason, since });
            return None;
        }

        for need in needs.into_iter().filter(|need| !slot.held.iter().any(|held| held.needs.contains(need))) {
            self.watching.remove(&(need, String::from(&*slot.key)));
        }
        if slot.held.is_empty() {
            slot.held = VecDeque::new();
        }
        self.held -= 1;
        self.settled(at, fingerprint, reason);
        Some(reason)
    }
}
