//! One inbox for each machine, and the wake-ups between them.

use std::collections::VecDeque;
use std::io::{ErrorKind, Write};
use std::sync::Arc;

use fromset_core::inbox::{Cause, Inbox, Others, Sequel};
use fromset_core::json::Decoded;
use fromset_core::{Delivery, Machine, Outcome, Reason, Stamp, Time, Verdict};
use fromset_ir::{Compiled, model};
use fromset_tools::interpret::{Event, Record, State};

use super::effects::Keeping;
use super::error::{Problem, ReplayError};
use super::options::Options;
use super::print::{self, Format, RowLine, TraceLine};
use super::tally::Tally;

/// What one machine has read from a line.
pub struct Undelivered {
    pub line: usize,
    pub machine: usize,
    pub decoded: Decoded<Event>,
}

pub struct Fold<'a> {
    pub inboxes: Vec<Inbox<Keeping>>,
    /// The inboxes' machines, which can be read while an inbox is lent.
    models: Vec<&'a model::Machine>,
    /// Whether each machine is shown. The others run only because a `needs` reads them.
    shown: Vec<bool>,
    has_needs: bool,
    /// The rows that moved, and whose watchers have not been woken yet.
    moved: VecDeque<(usize, String)>,
    /// The events that have been read, and not delivered yet.
    pub batch: Vec<Undelivered>,
    /// Saves an allocation for each event.
    spare_key: String,
    pub options: &'a Options,
    out: &'a mut dyn Write,
    pub tally: Tally,
    /// Whether the record that is being read stands in an array.
    pub is_in_array: bool,
    /// The line of the event at hand, or 0 before the first.
    pub line: usize,
}

impl<'a> Fold<'a> {
    pub fn new(
        options: &'a Options,
        shown: &'a [Arc<Compiled>],
        all: &'a [Arc<Compiled>],
        out: &'a mut dyn Write,
    ) -> Self {
        let mut machines: Vec<_> = shown.iter().collect();
        let mut next = 0;
        let mut has_needs = false;
        while let Some(&compiled) = machines.get(next) {
            for needs in compiled.machine.rules.iter().filter_map(|rule| rule.needs.as_ref()) {
                has_needs = true;
                if !machines.iter().any(|other| other.machine.name == needs.machine) {
                    machines.extend(all.iter().find(|it| it.machine.name == needs.machine));
                }
            }
            next += 1;
        }
        let inbox = |compiled| {
            let inbox =
                Inbox::new(Keeping { interpreter: options.interpreter(compiled), keeps_effects: !options.trace })
                    .max_waiting(options.max_waiting);
            inbox.max_waiting_in_all(usize::MAX).max_ids(usize::MAX)
        };
        Self {
            inboxes: machines.iter().copied().map(inbox).collect(),
            models: machines.iter().map(|compiled| &compiled.machine).collect(),
            shown: (0..machines.len()).map(|index| index < shown.len()).collect(),
            has_needs,
            moved: VecDeque::new(),
            batch: Vec::new(),
            spare_key: String::new(),
            options,
            out,
            tally: Tally::default(),
            is_in_array: false,
            line: 0,
        }
    }

    /// Lends one inbox with all the others.
    fn with_inbox<T>(&mut self, index: usize, act: impl FnOnce(&mut Inbox<Keeping>, &dyn Others) -> T) -> T {
        let (before, rest) = self.inboxes.split_at_mut(index);
        let (inbox, after) = rest.split_at_mut(1);
        act(&mut inbox[0], &(&*before, &*after))
    }

    pub fn deliver(&mut self, index: usize, delivery: Delivery<Event>) -> Result<(), Problem> {
        let mut key = std::mem::take(&mut self.spare_key);
        let kind = delivery.event.kind;
        key.clone_from(&delivery.key);
        if let Some(now) = delivery.stamp.at.filter(|_| self.options.timers) {
            // A new row's timers count from its first event.
            self.open(index, &key)?;
            self.tick(now)?;
        }
        let receipt = self.with_inbox(index, |inbox, others| inbox.deliver_with(delivery, others));
        let receipt = receipt.map_err(|failed| Problem::step(self.inboxes[index].machine().name(), failed.error))?;
        if receipt.outcome.reason() == Reason::Full {
            return Err(Problem::Overflow { key, limit: self.options.max_waiting });
        }
        self.stepped(index, &key, Some(&self.models[index][kind].name), &receipt.outcome, false)?;
        self.spare_key = key;
        self.follow(index, receipt.sequels)
    }

    /// Rejects a snapshot whose status is none of its targets.
    pub fn reject_status(&mut self, index: usize, delivery: &Delivery<String>) -> Result<(), Problem> {
        let state = self.open(index, &delivery.key)?;
        let outcome = Outcome::<_, ()>::new(Reason::UnknownStatus, state.clone(), state);
        self.stepped(index, &delivery.key, Some(&delivery.event), &outcome, false)?;
        // Under `by sequence` it still takes its number.
        let Some(kind) = self.models[index].unknown_event() else { return Ok(()) };
        let Delivery { key, id, stamp, .. } = delivery.clone();
        self.deliver(index, Delivery { key, id, stamp, event: Event { kind, payload: Vec::new() } })
    }

    pub fn resync(&mut self, index: usize, key: &str, record: Record, stamp: Stamp) -> Result<(), Problem> {
        self.open(index, key)?;
        let ticket = self.inboxes[index].begin_resync(key);
        let Ok(receipt) = self.with_inbox(index, |inbox, others| inbox.resync_with(ticket, record, stamp, others))
        else {
            self.tally.refused_records.add(self.line);
            return Ok(());
        };
        self.moved.push_back((index, key.to_owned()));
        self.follow(index, receipt.sequels)
    }

    pub fn tick(&mut self, now: Time) -> Result<(), Problem> {
        (0..self.inboxes.len()).try_for_each(|index| {
            let sequels = self.with_inbox(index, |inbox, others| inbox.tick_with(now, others));
            self.follow(index, sequels)
        })
    }

    fn open(&mut self, index: usize, key: &str) -> Result<State, Problem> {
        let inbox = &mut self.inboxes[index];
        inbox.open(key).map_err(|error| Problem::step(inbox.machine().name(), error))?;
        Ok(self.inboxes[index].row(key).expect("the row was opened").row.state.clone())
    }

    /// Takes what an inbox did on its own, and wakes the rows that need one that moved.
    fn follow(&mut self, index: usize, sequels: Vec<Sequel<Keeping>>) -> Result<(), Problem> {
        self.take(index, sequels)?;
        while let Some((moved, key)) = self.moved.pop_front() {
            let machine = self.inboxes[moved].machine().name().to_owned();
            for watcher in (0..self.inboxes.len()).filter(|&watcher| watcher != moved) {
                let sequels = self.with_inbox(watcher, |inbox, others| inbox.wake(&machine, &key, others));
                self.take(watcher, sequels)?;
            }
        }
        Ok(())
    }

    fn take(&mut self, index: usize, sequels: Vec<Sequel<Keeping>>) -> Result<(), Problem> {
        for Sequel { key, cause, outcome, .. } in sequels {
            let outcome = outcome.map_err(|error| Problem::step(self.inboxes[index].machine().name(), error))?;
            let event = if let Cause::Held { event, .. } = &cause { Some(event.as_str()) } else { None };
            self.stepped(index, &key, event, &outcome, event.is_some())?;
        }
        Ok(())
    }

    fn stepped<E>(
        &mut self,
        index: usize,
        key: &str,
        event: Option<&str>,
        outcome: &Outcome<State, E>,
        replayed: bool,
    ) -> Result<(), Problem> {
        if self.has_needs && outcome.from() != outcome.to() {
            self.moved.push_back((index, key.to_owned()));
        }
        if !self.shown[index] {
            return Ok(());
        }
        if outcome.reason() == Reason::Duplicate {
            self.tally.duplicates.add(self.line);
        } else if outcome.verdict() == Verdict::Reject && event.is_some() {
            self.tally.reject(outcome.reason(), self.line);
        }
        if self.options.trace {
            let mut line = TraceLine::new(&self.inboxes[index].machine().interpreter, key, event, outcome);
            line.replayed = replayed;
            line.print(self.out, self.options.format.unwrap_or(Format::Json))?;
        }
        Ok(())
    }

    /// Prints the rows, unless a trace was printed.
    pub fn finish(&mut self) -> Result<Tally, ReplayError> {
        let shown = self.shown.iter().filter(|&&shown| shown).count();
        if self.line == 0 {
            (0..shown).try_for_each(|index| self.open(index, "").map(drop))?;
        }
        for inbox in &self.inboxes[..shown] {
            self.tally.waiting += inbox.rows().map(|(_, kept)| inbox.machine().displaced(kept)).sum::<usize>();
            for (_, reason) in inbox.rows().flat_map(|(key, _)| inbox.waiting(key)) {
                self.tally.waiting += 1;
                self.tally.in_lookup += usize::from(reason.verdict() == Verdict::Lookup);
            }
        }
        if !self.options.trace {
            let mut rows = Vec::with_capacity(self.inboxes.iter().map(|inbox| inbox.rows().len()).sum());
            for (index, inbox) in self.inboxes[..shown].iter().enumerate() {
                rows.extend(inbox.rows().map(|(key, kept)| (leading_bytes(key), key, index, kept)));
            }
            rows.sort_unstable_by_key(|&(leading, key, index, _)| (leading, key, index));
            let lines = rows.iter().map(|&(_, key, index, kept)| {
                let inbox = &self.inboxes[index];
                let waiting = inbox.waiting(key).count() + inbox.machine().displaced(kept);
                RowLine { machine: &inbox.machine().interpreter, key, kept, waiting }
            });
            match print::rows(self.out, lines, self.options.format.unwrap_or(Format::Table)) {
                Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
                _ => {}
            }
        }
        Ok(std::mem::take(&mut self.tally))
    }
}

/// Orders most keys without following their pointers.
fn leading_bytes(key: &str) -> u128 {
    let mut bytes = [0; 16];
    bytes.iter_mut().zip(key.bytes()).for_each(|(to, byte)| *to = byte);
    u128::from_be_bytes(bytes)
}
