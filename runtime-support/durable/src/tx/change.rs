//! Changes to the working set. None of them touches the database.

use std::sync::Arc;

use fromset::Pid;
use fromset::json::StoredRow;

use super::working_set::{Appended, Tx};
use crate::clock::millis;
use crate::db::json;
use crate::limits::POLL;
use crate::record::hook::Hook;
use crate::record::instance::{Instance, Kept, Parked};
use crate::record::outbox::Entry;
use crate::signals::Death;
use crate::{DeadLetter, Emitted, Error, Happened, LogEntry, Result};

/// A log entry of fewer bytes always holds the whole row, so that most are read by themselves.
const SMALL_ENTRY: usize = 768;
/// The entries that hold only changes may take this many times the bytes of the whole one before them. So the log grows
/// with what changed, and reading an entry costs a few rows at most.
const CHANGES_PER_WHOLE: usize = 8;

impl Tx<'_> {
    /// A row that has been locked and started, to change it. Its `row` is for [`Tx::set_row`] to change.
    pub fn instance_mut(&mut self, pid: &Pid) -> Result<&mut Instance> {
        let instance = self.slots.get_mut(pid).and_then(|slot| slot.instance.as_mut());
        let instance = instance.ok_or_else(|| Error::not_found("row", pid))?;
        self.changes += 1;
        if !self.pending.instances.contains(pid) {
            self.pending.instances.insert(pid.clone());
        }
        Ok(instance)
    }

    /// Sets a locked row.
    pub fn put_instance(&mut self, pid: &Pid, instance: Instance) {
        self.changes += 1;
        self.pending.instances.insert(pid.clone());
        self.slots.entry(pid.clone()).or_default().instance = Some(instance);
    }

    pub fn set_row(&mut self, pid: &Pid, row: StoredRow) -> Result<()> {
        let instance = self.instance_mut(pid)?;
        let old = std::mem::replace(&mut instance.row, row);
        let new = &instance.row;
        let differs = |field: &&String| {
            old.data.get(*field) != new.data.get(*field) || old.written.get(*field) != new.written.get(*field)
        };
        let changed: Vec<_> = new.data.keys().filter(differs).cloned().collect();
        // An entry cannot say that something is gone, but by holding all that is left.
        if old.data.keys().any(|it| !new.data.contains_key(it))
            || old.written.keys().any(|it| !new.written.contains_key(it))
        {
            instance.base = 0;
        }
        self.slots.entry(pid.clone()).or_default().unlogged.extend(changed);
        Ok(())
    }

    /// Notes that a statement has deleted a locked row.
    pub fn forget(&mut self, pid: &Pid) {
        self.slots.entry(pid.clone()).or_default().instance = None;
    }

    /// Appends to a row's log, and gives the entry's number.
    pub fn log(&mut self, pid: &Pid, happened: Happened, effects: Vec<Emitted>) -> Result<u64> {
        let at = self.now;
        let changed = self.slots.get_mut(pid).map(|slot| std::mem::take(&mut slot.unlogged)).unwrap_or_default();
        let instance = self.instance_mut(pid)?;
        instance.version += 1;
        let seq = instance.version;
        let base = Some(instance.base).filter(|base| *base > 0 && instance.allowance > 0);
        let row = match base {
            Some(_) => instance.row.only(|field| changed.contains(field)),
            None => instance.row.only(|_| true),
        };
        let entry = LogEntry { seq, at, happened, effects, row };
        let body = json(&entry);
        if base.is_some() {
            instance.allowance = instance.allowance.saturating_sub(body.len());
        } else if body.len() > SMALL_ENTRY {
            instance.base = seq;
            instance.allowance = json(&entry.row).len() * CHANGES_PER_WHOLE;
        } else {
            instance.base = 0;
        }
        let born = instance.born;
        let names: Vec<_> = entry.effects.iter().map(|emitted| &emitted.effect.name).collect();
        let names = (!names.is_empty()).then(|| json(&names));
        self.weight += body.len();
        self.pending.log.push(Appended(born, pid.clone(), seq, names, base, body));
        self.news.log.push((pid.clone(), entry));
        Ok(seq)
    }

    pub fn put_receipt(&mut self, pid: &Pid, id: &str, kept: Kept, lasts: bool) {
        let key = (pid.clone(), id.to_owned());
        self.changes += 1;
        self.pending.receipts.insert(key.clone(), lasts);
        self.receipts.insert(key, Some(kept));
    }

    /// Adds or replaces the event that the entry `seq` parked, or with `None` removes it.
    pub fn set_parked(&mut self, pid: &Pid, seq: u64, parked: Option<Parked>) -> Result<()> {
        let held = &mut self.slots.entry(pid.clone()).or_default().parked;
        let place = held.partition_point(|it| it.seq() < seq);
        held.splice(place..held.partition_point(|it| it.seq() <= seq), parked.clone());
        let waiting = held.len();
        let bytes = held.iter().map(|it| it.bytes).sum();
        let instance = self.instance_mut(pid)?;
        instance.waiting = waiting;
        instance.waiting_bytes = bytes;
        self.pending.parked.insert((pid.clone(), seq), parked);
        Ok(())
    }

    /// Has the next move of the locked row `needed` wake `waiter`.
    pub fn watch(&mut self, needed: &Pid, waiter: &Pid) {
        self.changes += 1;
        self.slots.entry(needed.clone()).or_default().watched = true;
        self.pending.watches.insert((needed.clone(), waiter.clone()));
    }

    /// Whether the row was watched, which it is no longer.
    pub fn unwatch(&mut self, needed: &Pid) -> bool {
        self.slots.get_mut(needed).is_some_and(|slot| std::mem::take(&mut slot.watched))
    }

    /// Adds an entry to the outbox, or replaces the one with its id.
    pub fn put_entry(&mut self, entry: Entry) {
        self.news.topics.insert(entry.topic.clone());
        self.set_entry(entry.id.clone(), Some(entry));
    }

    /// Adds a run to the outbox, unless one with its key is there still.
    pub fn add_run(&mut self, run: Entry) {
        self.changes += 1;
        self.weight += run.body.len();
        self.news.topics.insert(run.topic.clone());
        self.pending.runs.push(run);
    }

    /// Adds a message to the outbox.
    pub fn put_message(&mut self, message: Entry) {
        match message.due.saturating_sub(millis(self.now)) {
            ..=0 => self.news.messages.push(message.clone()),
            ahead if ahead <= POLL.as_millis() as i64 => _ = self.news.topics.insert(message.topic.clone()),
            // Such as a call's timeout, which no worker need be woken for.
            _ => {}
        }
        self.set_entry(message.id.clone(), Some(message));
    }

    /// Has the latest message go unannounced, since this transaction delivers it.
    pub fn keep_last_message(&mut self) {
        self.news.messages.pop();
    }

    /// Removes an entry that has a lane to itself.
    pub fn remove_entry(&mut self, id: &str) {
        self.set_entry(id.to_owned(), None);
    }

    /// Removes an entry, and lets the next in its lane have its turn. Lock its row first.
    pub fn retire(&mut self, entry: &Entry) {
        self.pending.lanes.extend(Some(entry.lane.clone()).filter(|lane| *lane != entry.id));
        self.remove_entry(&entry.id);
    }

    fn set_entry(&mut self, id: String, entry: Option<Entry>) {
        self.changes += 1;
        self.pending.entries.insert(id.clone());
        self.entries.insert(id, entry);
    }

    pub fn keep_hook(&mut self, hook: &Arc<Hook>) {
        self.changes += 1;
        self.weight += hook.body.len();
        self.pending.hooks.push(hook.clone());
    }

    pub fn bury(&mut self, letter: DeadLetter) {
        let DeadLetter { id, machine, key, name, code, .. } = letter.clone();
        self.changes += 1;
        let seq = if letter.seq == 0 { self.shared.next_death(self.now) } else { letter.seq };
        let at = if letter.seq == 0 { self.now } else { letter.at };
        self.pending.dead.insert(id.clone(), DeadLetter { at, seq, ..letter });
        self.news.deaths.push(Death { id, machine, key, name, code });
    }
}
