//! Locks and reads what a transaction works on.

use std::collections::{BTreeSet, hash_map};

use fromset::Pid;

use super::{Instance, Kept, Slot, Tx};
use crate::Result;
use crate::db::{Fetched, args, json};
use crate::limits::check_name;
use crate::outbox::{Entry, entry_columns};

/// What a job expects to touch, so that it is locked in order and read along with the others. The job may still ask
/// for more, at the price of round trips.
#[derive(Clone, Default)]
pub(crate) struct Wants {
    /// Rows, each perhaps with the id of a receipt.
    pub(super) rows: Vec<(Pid, Option<String>)>,
    entries: Vec<String>,
}

impl Wants {
    /// A name that the database would refuse is left for the job to report, so that it cannot fail the others.
    pub fn receipt(mut self, pid: &Pid, id: Option<&str>) -> Self {
        if check_name("key", pid.key()).and(check_name("id", id.unwrap_or_default())).is_ok()
            && !pid.machine().contains('\0')
        {
            self.rows.push((pid.clone(), id.map(str::to_owned)));
        }
        self
    }

    pub fn row(self, pid: &Pid) -> Self {
        self.receipt(pid, None)
    }

    /// A claimed entry, and the row that it belongs to.
    pub fn entry(mut self, entry: &Entry) -> Self {
        self.entries.push(entry.id.clone());
        self.row(&entry.pid)
    }
}

const ROWS: &str = "
    SELECT w.value->>0, w.value->>1,
        (SELECT body FROM fromset_instance WHERE pid = w.value->>0),
        (SELECT body FROM fromset_receipt WHERE pid = w.value->>0 AND id = w.value->>1
            AND born = (SELECT born FROM fromset_instance WHERE pid = w.value->>0)),
        (SELECT waiter FROM fromset_watch WHERE needed = w.value->>0 LIMIT 1),
        (SELECT born FROM fromset_instance WHERE pid = w.value->>0)
    FROM ROWS($1) AS w";
const PARKED: &str = "SELECT pid, body FROM fromset_parked WHERE pid IN {SELECT value FROM LIST($1)}";
const ENTRIES: &str = concat!(
    "SELECT ",
    entry_columns!(),
    " FROM fromset_outbox WHERE id IN {SELECT value FROM LIST($1)} ORDER BY id FOR UPDATE"
);
const EARLIER: &str = "SELECT id FROM fromset_outbox WHERE lane = $1 AND place < $2 LIMIT $3";
const LOOK_BACK: usize = 32;

impl Tx<'_> {
    /// Locks and reads, waiting for any row that another transaction holds.
    pub async fn load(&mut self, wants: &[&Wants]) -> Result<()> {
        let rows = wants.iter().flat_map(|wants| &wants.rows);
        let unlocked: BTreeSet<_> = rows.map(|(pid, _)| pid).filter(|pid| !self.slots.contains_key(pid)).collect();
        if !unlocked.is_empty() {
            self.conn.lock(unlocked).await?;
        }
        self.read(wants).await
    }

    /// Reads rows that are locked already.
    pub(super) async fn read(&mut self, wants: &[&Wants]) -> Result<()> {
        let is_new = |(pid, id): &&(Pid, Option<String>)| match id {
            Some(id) => !self.receipts.contains_key(&(pid.clone(), id.clone())),
            None => !self.slots.contains_key(pid),
        };
        let rows: BTreeSet<_> = wants.iter().flat_map(|wants| &wants.rows).filter(is_new).collect();
        if !rows.is_empty() {
            self.read_rows(&json(&rows)).await?;
        }
        let entries: Vec<_> = wants.iter().flat_map(|wants| &wants.entries).map(String::as_str).collect();
        self.read_entries(entries).await
    }

    async fn read_rows(&mut self, rows: &str) -> Result<()> {
        let mut holding = Vec::new();
        for row in self.conn.fetch(ROWS, args![rows]).await? {
            let pid = row.pid(0)?;
            if let Some(id) = row.maybe_text(1)? {
                self.receipts.insert((pid.clone(), id.to_owned()), row.json(3)?);
            }
            if let hash_map::Entry::Vacant(slot) = self.slots.entry(pid) {
                let instance = row.json::<Option<Instance>>(2)?.zip(row.maybe_int(5)?);
                let instance = instance.map(|(instance, born)| Instance { born, ..instance });
                holding.extend(instance.iter().filter(|it| it.waiting > 0).map(|_| slot.key().clone()));
                slot.insert(Slot { instance, parked: Vec::new(), watched: row.maybe_text(4)?.is_some() });
            }
        }
        if !holding.is_empty() {
            for row in self.conn.fetch(PARKED, args![&json(&holding)]).await? {
                self.slots.entry(row.pid(0)?).or_default().parked.push(row.json(1)?);
            }
        }
        Ok(())
    }

    async fn read_entries(&mut self, mut ids: Vec<&str>) -> Result<()> {
        ids.retain(|id| !self.entries.contains_key(*id));
        if !ids.is_empty() {
            let found = self.conn.fetch(ENTRIES, args![&json(&ids)]).await?;
            self.entries.extend(ids.into_iter().map(|id| (id.to_owned(), None)));
            for row in found {
                let entry = Entry::read(&row)?;
                self.entries.insert(entry.id.clone(), Some(entry));
            }
        }
        Ok(())
    }

    /// Locks a row, and gives it if it exists.
    pub async fn lock(&mut self, pid: &Pid) -> Result<Option<&Instance>> {
        if !self.slots.contains_key(pid) {
            check_name("key", pid.key())?;
            self.load(&[&Wants::default().row(pid)]).await?;
        }
        Ok(self.instance(pid).ok())
    }

    /// Locks a row unless another transaction holds it, and gives whether it is ours now.
    pub async fn try_lock(&mut self, pid: &Pid) -> Result<bool> {
        let is_ours = self.slots.contains_key(pid) || self.conn.try_lock(&[pid]).await?.is_empty();
        if is_ours {
            self.read(&[&Wants::default().row(pid)]).await?;
        }
        Ok(is_ours)
    }

    /// Whether nothing comes before an entry in its lane. A long queue may give a false no.
    pub async fn leads_its_lane(&mut self, entry: &Entry) -> Result<bool> {
        if self.entries.values().flatten().any(|other| other.lane == entry.lane && other.place < entry.place) {
            return Ok(false);
        }
        let earlier = self.conn.fetch(EARLIER, args![&entry.lane, entry.place, LOOK_BACK as u64]).await?;
        let is_removed = |row: &Fetched| row.text(0).is_ok_and(|id| matches!(self.entries.get(id), Some(None)));
        Ok(earlier.len() < LOOK_BACK && earlier.iter().all(is_removed))
    }

    pub async fn receipt(&mut self, pid: &Pid, id: &str) -> Result<Option<&Kept>> {
        let key = (pid.clone(), id.to_owned());
        if !self.receipts.contains_key(&key) {
            check_name("id", id)?;
            self.load(&[&Wants::default().receipt(pid, Some(id))]).await?;
        }
        Ok(self.receipts.get(&key).and_then(Option::as_ref))
    }

    /// Locks an entry of the outbox, and gives it if it exists. Lock its row first.
    pub async fn entry(&mut self, id: &str) -> Result<Option<Entry>> {
        self.read_entries(vec![id]).await?;
        Ok(self.entries.get(id).cloned().flatten())
    }
}
