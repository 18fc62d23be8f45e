//! A transaction's working set. Rows are locked and read once, changed in memory, and written together, so the
//! number of round trips does not grow with the number of steps.

mod flush;
mod instance;
mod load;
mod writer;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fromset::{Pid, Time};

pub(crate) use self::instance::{Instance, Kept, Parked, Slot};
pub(crate) use self::load::Wants;
pub(crate) use self::writer::{Work, Writer};
use crate::clock::millis;
use crate::db::Conn;
use crate::log::{Emitted, Happened, LogEntry};
use crate::outbox::Entry;
use crate::store::Shared;
use crate::worker::POLL;
use crate::{DeadLetter, Error, Result};

pub(crate) struct Tx<'c> {
    conn: Conn<'c>,
    pub shared: &'c Shared,
    pub now: Time,
    slots: HashMap<Pid, Slot>,
    receipts: HashMap<(Pid, String), Option<Kept>>,
    entries: HashMap<String, Option<Entry>>,
    pending: Pending,
    /// Rises with every change, which tells whether a job that failed has left a trace.
    changes: u64,
    news: News,
}

/// What is still to be written. A `None` is a deletion.
#[derive(Default)]
struct Pending {
    instances: BTreeSet<Pid>,
    log: Vec<(Pid, LogEntry)>,
    receipts: BTreeSet<(Pid, String)>,
    parked: BTreeMap<(Pid, u64), Option<Parked>>,
    watches: BTreeSet<(Pid, Pid)>,
    entries: BTreeSet<String>,
    dead: BTreeMap<String, DeadLetter>,
}

/// What to announce in this process once the transaction has committed.
#[derive(Default)]
pub(crate) struct News {
    pub log: Vec<(Pid, LogEntry)>,
    /// The topics that got an entry, or whose entry changed.
    pub topics: BTreeSet<String>,
    /// The messages that are due at once. Their topics are not listed.
    pub messages: Vec<Entry>,
}

impl<'c> Tx<'c> {
    pub fn new(conn: Conn<'c>, shared: &'c Shared) -> Self {
        Self {
            conn,
            shared,
            now: shared.clock.now(),
            slots: HashMap::new(),
            receipts: HashMap::new(),
            entries: HashMap::new(),
            pending: Pending::default(),
            changes: 0,
            news: News::default(),
        }
    }

    /// Writes what is pending. The caller commits, and then announces the news.
    pub async fn finish(mut self) -> Result<News> {
        self.flush().await?;
        Ok(self.news)
    }

    /// The connection, for a statement of one's own. It sees all changes so far, and must leave locked rows alone.
    pub async fn sql(&mut self) -> Result<Conn<'_>> {
        self.flush().await?;
        self.entries.clear();
        self.receipts.clear();
        self.changes += 1;
        Ok(self.conn.reborrow())
    }

    /// A row that has been locked and started.
    pub fn instance(&self, pid: &Pid) -> Result<&Instance> {
        self.slots.get(pid).and_then(|slot| slot.instance.as_ref()).ok_or_else(|| Error::not_found("row", pid))
    }

    /// The same, to change it.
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

    /// Notes that a statement has deleted a locked row.
    pub fn forget(&mut self, pid: &Pid) {
        self.slots.entry(pid.clone()).or_default().instance = None;
    }

    /// Appends to a row's log, and gives the entry's number.
    pub fn log(&mut self, pid: &Pid, happened: Happened, effects: Vec<Emitted>) -> Result<u64> {
        let at = self.now;
        let instance = self.instance_mut(pid)?;
        instance.version += 1;
        let (seq, row) = (instance.version, instance.row.clone());
        self.pending.log.push((pid.clone(), LogEntry { seq, at, happened, effects, row }));
        Ok(seq)
    }

    pub fn put_receipt(&mut self, pid: &Pid, id: &str, kept: Kept) {
        let key = (pid.clone(), id.to_owned());
        self.changes += 1;
        self.pending.receipts.insert(key.clone());
        self.receipts.insert(key, Some(kept));
    }

    pub fn parked(&self, pid: &Pid) -> &[Parked] {
        self.slots.get(pid).map_or(&[], |slot| &slot.parked)
    }

    /// Adds or replaces the event that the entry `seq` parked, or with `None` removes it.
    pub fn set_parked(&mut self, pid: &Pid, seq: u64, parked: Option<Parked>) -> Result<()> {
        let held = &mut self.slots.entry(pid.clone()).or_default().parked;
        held.retain(|it| it.seq() != seq);
        held.extend(parked.clone());
        let waiting = held.len();
        self.instance_mut(pid)?.waiting = waiting;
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

    /// The latest message that this transaction has posted and not yet delivered.
    pub fn last_message(&self) -> Option<&Entry> {
        self.news.messages.last()
    }

    /// Has the latest message go unannounced, since this transaction delivers it.
    pub fn keep_last_message(&mut self) {
        self.news.messages.pop();
    }

    pub fn remove_entry(&mut self, id: &str) {
        self.set_entry(id.to_owned(), None);
    }

    fn set_entry(&mut self, id: String, entry: Option<Entry>) {
        self.changes += 1;
        self.pending.entries.insert(id.clone());
        self.entries.insert(id, entry);
    }

    /// The entry as it is now, if the claim that gave `claimed` still holds it.
    pub async fn held(&mut self, claimed: &Entry) -> Result<Entry> {
        let entry = self.entry(&claimed.id).await?;
        entry.filter(|entry| entry.attempt == claimed.attempt && entry.leases > 0).ok_or(Error::Fenced)
    }

    pub fn bury(&mut self, letter: DeadLetter) {
        self.changes += 1;
        self.pending.dead.insert(letter.id.clone(), letter);
    }
}
