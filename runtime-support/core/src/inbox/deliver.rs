//! The inbox, and the way of one event into it.

use alloc::borrow::Cow;
use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::fingerprint::Fingerprint;
use super::ids::Ids;
use super::others::{Lent, Others};
use super::receipt::Receipt;
use super::slot::{Held, Key, Slot, Slots};
use crate::{Context, Delivery, Failed, Machine, Need, Outcome, Reason, Time, hold};

/// The rows of one machine, behind a door that drops duplicate ids and holds early events until they fit.
///
/// **It lives in memory, and does not survive a crash.** A held event is therefore answered `retry`, so that the sender
/// keeps its own copy. For a sender that never tries again, or to act exactly once, use `fromset-durable`.
///
/// An id is a duplicate if the same row has settled it. Held events are delivered again, lowest stamp first, whenever
/// their row may have changed, until none lands.
pub struct Inbox<M: Machine> {
    pub(super) machine: M,
    pub(super) slots: Slots<M>,
    pub(super) seen: Ids,
    /// Each row that a held event needs, with the key of the row that holds the event.
    pub(super) watching: BTreeSet<(Need, String)>,
    pub(super) deadlines: BTreeSet<(Time, String)>,
    /// Counts steps, so that a ticket can tell what came after it.
    pub(super) clock: u64,
    pub(super) pids: u64,
    /// The name of the held event that is being delivered again, which is copied only if it lands.
    pub(super) replaying: String,
    pub(super) held: usize,
    pub(super) max_held: usize,
    pub(super) max_held_per_key: usize,
}

impl<M: Machine> Inbox<M> {
    /// An empty inbox. It holds up to 256 events for one key and 65,536 in all, and remembers the last million ids.
    pub fn new(machine: M) -> Self {
        Self {
            machine,
            slots: Slots::default(),
            seen: Ids::new(1_000_000),
            watching: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            clock: 0,
            pids: 0,
            replaying: String::new(),
            held: 0,
            max_held: 65_536,
            max_held_per_key: 256,
        }
    }

    /// How many events one row may hold. Past it, an early event is handed back with [`Reason::Full`].
    #[must_use]
    pub fn max_waiting(self, events: usize) -> Self {
        Self { max_held_per_key: events, ..self }
    }

    /// How many events all rows may hold together.
    #[must_use]
    pub fn max_waiting_in_all(self, events: usize) -> Self {
        Self { max_held: events, ..self }
    }

    /// How many of the latest ids it is sure to remember. It keeps up to twice as many, and each row's first eight.
    #[must_use]
    pub fn max_ids(mut self, ids: usize) -> Self {
        self.seen.limit = ids;
        self
    }

    /// The machine that it steps.
    pub fn machine(&self) -> &M {
        &self.machine
    }

    /// Delivers an event, and then whatever it frees. A `needs` on another machine finds that its row does not exist.
    ///
    /// # Errors
    /// If the machine cannot decide the event. Nothing has changed.
    pub fn deliver(&mut self, delivery: Delivery<M::Event>) -> Result<Receipt<M>, Failed<M::Error, M::Event>> {
        self.deliver_with(delivery, &())
    }

    /// As [`Inbox::deliver`], with the rows that a `needs` reads. When one of those changes, call [`Inbox::wake`].
    ///
    /// # Errors
    /// If the machine cannot decide the event. Nothing has changed.
    pub fn deliver_with(
        &mut self,
        delivery: Delivery<M::Event>,
        others: &dyn Others,
    ) -> Result<Receipt<M>, Failed<M::Error, M::Event>> {
        let Delivery { key, id, stamp, event } = delivery;
        let key = self.slots.key(&key);
        let fingerprint = id.as_deref().map(|id| self.seen.fingerprint(key.fingerprint, id));
        let mut effects = Vec::new();
        let (at, is_new) = match self.slot_for(key, &mut effects) {
            Ok(found) => found,
            Err(error) => return Err(Failed { error, event }),
        };
        if let Some(reason) = fingerprint.and_then(|id| self.repeats(at, id)) {
            let state = self.machine.state(&self.slots[at].row);
            return Ok(Receipt::new(Outcome::new(reason, state.clone(), state), effects));
        }

        let before = (!self.slots[at].held.is_empty()).then(|| self.standing(at));
        let needs = self.machine.needs(&event);
        let stepped = self.with_context(at, (id.as_deref(), &needs), others, &mut effects, |machine, row, context| {
            machine.step(row, event, stamp, context)
        });
        let outcome = stepped.inspect_err(|_| drop(is_new.then(|| self.remove(key.text))))?;
        let (reason, from, to) = (outcome.reason(), outcome.from(), outcome.to());
        let mut receipt = Receipt::new(Outcome::new(reason, from, to), effects);
        match outcome.into_event().filter(|_| !reason.verdict().is_final()) {
            Some(event) if self.held >= self.max_held || self.slots[at].held.len() >= self.max_held_per_key => {
                receipt.outcome = Outcome::unchanged(Reason::Full, receipt.outcome.from(), event);
            }
            Some(event) => {
                let id = id.map(String::into_boxed_str).zip(fingerprint);
                self.hold(at, Held { id, stamp, event, needs: needs.into(), reason, since: self.clock });
            }
            None => {
                self.settled(at, fingerprint, reason);
                if hold::frees(reason) {
                    self.follow_up(at, before, others, &mut receipt.sequels);
                }
            }
        }
        Ok(receipt)
    }

    /// Makes sure that a row exists, and gives what starting it emitted.
    ///
    /// # Errors
    /// If the initial state cannot be entered.
    pub fn open(&mut self, key: &str) -> Result<Vec<M::Effect>, M::Error> {
        let mut effects = Vec::new();
        self.slot_for(self.slots.key(key), &mut effects).map(|_| effects)
    }

    /// Puts in a row from elsewhere, such as a database, and gives back the one that it replaces.
    pub fn insert(&mut self, key: &str, row: M::Row) -> Option<M::Row> {
        let (at, replaced) = match self.slots.find(key) {
            Some(at) => (at, Some(core::mem::replace(&mut self.slots[at].row, row))),
            None => (self.slots.add(self.slots.key(key), row), None),
        };
        self.settled(at, None, Reason::Applied);
        replaced
    }

    /// Takes a row out, with the events that it was holding. Its ids are still remembered.
    /// Its first eight now count among the latest, for [`Inbox::max_ids`].
    #[allow(clippy::type_complexity, reason = "a name would hide what the pair holds")]
    pub fn remove(&mut self, key: &str) -> Option<(M::Row, Vec<Delivery<M::Event>>)> {
        let Slot { row, ids, held, deadline, .. } = self.slots.remove(key)?;
        self.seen.adopt(ids);
        self.held -= held.len();
        if let Some(deadline) = deadline {
            self.deadlines.remove(&(deadline, key.into()));
        }
        let deliveries = held.into_iter().map(|Held { id, stamp, event, needs, .. }| {
            needs.into_iter().for_each(|need| _ = self.watching.remove(&(need, key.into())));
            Delivery { key: key.into(), id: id.map(|(id, _)| id.into()), stamp, event }
        });
        Some((row, deliveries.collect()))
    }

    /// The row of this key, if an event was addressed to it.
    pub fn row(&self, key: &str) -> Option<&M::Row> {
        self.slots.find(key).map(|at| &self.slots[at].row)
    }

    /// Every row with its key, in no set order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&str, &M::Row)> {
        self.slots.iter().map(|slot| (&*slot.key, &slot.row))
    }

    /// The events that a row is holding, lowest stamp first, each with the reason why it waits.
    pub fn waiting(&self, key: &str) -> impl Iterator<Item = (&M::Event, Reason)> {
        let held =
            (self.held > 0).then(|| self.slots.find(key)).flatten().into_iter().flat_map(|at| &self.slots[at].held);
        held.map(|held| (&held.event, held.reason))
    }

    /// The place of a row, and whether it had to be started.
    pub(super) fn slot_for(&mut self, key: Key<'_>, effects: &mut Vec<M::Effect>) -> Result<(usize, bool), M::Error> {
        if let Some(at) = self.slots.place_of(key) {
            return Ok((at, false));
        }
        let mut context = Lent {
            effects,
            states: Vec::new(),
            owner: (self.machine.name(), key.text),
            pids: &mut self.pids,
            id: None,
        };
        let at = self.slots.add(key, self.machine.start(&mut context)?);
        self.track_deadline(at);
        Ok((at, true))
    }

    /// The answer to an id that the row has settled or is holding.
    pub(super) fn repeats(&self, at: usize, id: Fingerprint) -> Option<Reason> {
        let has_it = |held: &&Held<_>| held.id.as_ref().is_some_and(|(_, other)| *other == id);
        let held = || self.slots[at].held.iter().find(has_it).map(|held| held.reason);
        self.seen.contains(&self.slots[at].ids, id).then_some(Reason::Duplicate).or_else(held)
    }
}

impl<M: Machine> fmt::Debug for Inbox<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut inbox = f.debug_struct("Inbox");
        inbox.field("machine", &self.machine.name()).field("rows", &self.rows().len()).field("waiting", &self.held);
        inbox.finish_non_exhaustive()
    }
}

impl<M: Machine> Others for Inbox<M> {
    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        let row = (machine == self.machine.name()).then(|| self.row(key))??;
        Some(self.machine.state_name(&self.machine.state(row)))
    }
}

impl<M: Machine> Inbox<M> {
    /// Runs one step of the row at a place, with the id and the needs of its event.
    pub(super) fn with_context<T>(
        &mut self,
        at: usize,
        (id, needs): (Option<&str>, &[Need]),
        others: &dyn Others,
        effects: &mut Vec<M::Effect>,
        step: impl FnOnce(&M, &mut M::Row, &mut dyn Context<M::Effect>) -> T,
    ) -> T {
        let (all, mut states) = ((&*self, others), Vec::new());
        for need in needs {
            states.extend(all.state_of(&need.machine, &need.key).map(|state| (need, state.into_owned())));
        }
        self.clock += 1;
        let slot = &mut self.slots[at];
        let mut context = Lent { effects, states, owner: (self.machine.name(), &slot.key), pids: &mut self.pids, id };
        step(&self.machine, &mut slot.row, &mut context)
    }
}
