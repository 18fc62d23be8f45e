//! Locks and reads what a transaction works on.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fromset::{Pid, Time};

use super::history;
use super::wants::Wants;
use super::working_set::{Slot, Tx};
use crate::check::check_name;
use crate::db::statements::{hooks, outbox, parked, rows, shapes};
use crate::db::{Fetched, args, json};
use crate::deployments::Deployments;
use crate::limits::LARGE;
use crate::record::hook::{Hook, KeptHook};
use crate::record::instance::{Instance, Kept, Parked};
use crate::record::outbox::Entry;
use crate::{Error, Happened, LogEntry, Result};

const LOOK_BACK: usize = 32;

impl Tx<'_> {
    /// Locks and reads, waiting for any row that another transaction holds.
    pub async fn load(&mut self, wants: &Wants) -> Result<()> {
        self.lock_all_of(&[wants]).await?;
        self.read(&[wants], usize::MAX).await.map(drop)
    }

    /// The same, but a large row is read only once it is asked for.
    pub async fn lock_and_read_ahead(&mut self, wants: &Wants) -> Result<()> {
        self.lock_all_of(&[wants]).await?;
        self.read_ahead(&[wants]).await.map(drop)
    }

    pub(super) async fn lock_all_of(&mut self, wants: &[&Wants]) -> Result<()> {
        let rows = wants.iter().flat_map(|wants| &wants.rows);
        let unlocked: BTreeSet<_> = rows.map(|(pid, _)| pid).filter(|pid| !self.slots.contains_key(pid)).collect();
        if unlocked.is_empty() || self.is_alone { Ok(()) } else { self.conn.lock(unlocked).await }
    }

    /// Reads rows that are locked already, but not the large ones. Gives whether that was all.
    pub async fn read_ahead(&mut self, wants: &[&Wants]) -> Result<bool> {
        let is_all = self.read(wants, LARGE).await?;
        // They are bounded by their number.
        self.weight = 0;
        Ok(is_all)
    }

    pub(super) async fn read(&mut self, wants: &[&Wants], most_bytes: usize) -> Result<bool> {
        let is_new = |(pid, id): &&(Pid, Option<String>)| {
            !self.slots.contains_key(pid)
                || id.as_ref().is_some_and(|id| !self.receipts.contains_key(&(pid.clone(), id.clone())))
        };
        let rows: BTreeSet<_> = wants.iter().flat_map(|wants| &wants.rows).filter(is_new).collect();
        let is_all = rows.is_empty() || {
            // A row that is at hand need not be sent again for the sake of a receipt.
            let most_bytes = if rows.iter().all(|(pid, _)| self.slots.contains_key(pid)) { 0 } else { most_bytes };
            self.read_rows(&json(&rows), most_bytes).await?
        };
        self.read_entries(wants.iter().flat_map(|wants| &wants.entries).map(String::as_str).collect()).await?;
        Ok(is_all)
    }

    async fn read_rows(&mut self, wanted: &str, most_bytes: usize) -> Result<bool> {
        let found = self.conn.fetch(rows::LOAD, args![wanted, most_bytes as u64]).await?;
        if let Some(row) = found.first().filter(|_| !self.has_checked_deployments) {
            self.take_generation(row.maybe_int(6)?).await?;
        }
        let mut holding = Vec::new();
        let mut is_all = true;
        for row in found {
            let pid = row.pid(0)?;
            if let Some(id) = row.maybe_text(1)? {
                self.receipts.insert((pid.clone(), id.to_owned()), row.json(3)?);
            }
            if self.slots.contains_key(&pid) {
                continue;
            }
            let instance = match (row.maybe_int(5)?, row.json::<Option<Instance>>(2)?) {
                (None, _) => None,
                (Some(born), Some(instance)) if instance.waiting_bytes <= most_bytes => {
                    Some(Instance { born, ..instance })
                }
                (Some(_), _) => {
                    is_all = false;
                    continue;
                }
            };
            self.weight += row.maybe_text(2)?.map_or(0, str::len);
            holding.extend(instance.iter().filter(|it| it.waiting > 0).map(|_| pid.clone()));
            self.slots.insert(pid, Slot { instance, watched: row.maybe_text(4)?.is_some(), ..Slot::default() });
        }
        if !holding.is_empty() {
            for row in self.conn.fetch(parked::LOAD, args![&json(&holding)]).await? {
                let mut parked: Parked = row.json(1)?;
                // Its machine may have been renamed.
                parked.command.pid = row.pid(0)?;
                self.weight += row.text(1)?.len();
                self.slots.entry(row.pid(0)?).or_default().parked.push(parked);
            }
        }
        Ok(is_all)
    }

    /// Brings `deployments` up to date, for work that locks no row.
    pub async fn check_deployments(&mut self) -> Result<()> {
        if self.has_checked_deployments { Ok(()) } else { self.read_deployments().await }
    }

    /// The same, after this transaction has changed them.
    pub async fn read_deployments(&mut self) -> Result<()> {
        let found = self.conn.fetch(shapes::GENERATION, &[]).await?;
        self.take_generation(found.first().map(|row| row.maybe_int(0)).transpose()?.flatten()).await
    }

    async fn take_generation(&mut self, generation: Option<i64>) -> Result<()> {
        self.deployments = self.shared.deployments_at(generation, &mut self.conn).await?;
        self.has_checked_deployments = true;
        Ok(())
    }

    async fn read_entries(&mut self, mut ids: Vec<&str>) -> Result<()> {
        ids.retain(|id| !self.entries.contains_key(*id));
        if !ids.is_empty() {
            let found = self.conn.fetch(outbox::LOCK_THESE, args![&json(&ids)]).await?;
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
            self.load(&Wants::default().row(pid)).await?;
        }
        Ok(self.instance(pid).ok())
    }

    /// Locks a row unless another transaction holds it, and gives whether it is ours now.
    pub async fn try_lock(&mut self, pid: &Pid) -> Result<bool> {
        let is_ours = self.slots.contains_key(pid) || self.conn.try_lock(&[pid]).await?.is_empty();
        if is_ours {
            self.read(&[&Wants::default().row(pid)], usize::MAX).await?;
        }
        Ok(is_ours)
    }

    /// Whether nothing comes before an entry in its lane. A long queue may give a false no.
    pub async fn leads_its_lane(&mut self, entry: &Entry) -> Result<bool> {
        if self.entries.values().flatten().any(|other| other.lane == entry.lane && other.place < entry.place) {
            return Ok(false);
        }
        let earlier =
            self.conn.fetch(outbox::EARLIER, args![&entry.lane, &entry.topic, entry.place, LOOK_BACK as u64]).await?;
        let is_removed = |row: &Fetched| row.text(0).is_ok_and(|id| matches!(self.entries.get(id), Some(None)));
        Ok(earlier.len() < LOOK_BACK && earlier.iter().all(is_removed))
    }

    /// Locks some of the small entries that come next in a lane, to be done along with its first.
    pub async fn following(&mut self, first: &Entry) -> Result<Vec<Entry>> {
        let next = self.sql().await?.fetch(outbox::FOLLOWING, args![&first.lane, &first.topic, first.place]).await?;
        let small = next.iter().take_while(|row| row.size(1).is_ok_and(|bytes| bytes <= LARGE));
        let ids = small.map(|row| row.text(0)).collect::<Result<Vec<_>>>()?;
        self.read_entries(ids.clone()).await?;
        Ok(ids.iter().filter_map(|id| self.entries.get(*id)?.clone()).collect())
    }

    pub async fn receipt(&mut self, pid: &Pid, id: &str) -> Result<Option<&Kept>> {
        let key = (pid.clone(), id.to_owned());
        if !self.receipts.contains_key(&key) {
            check_name("id", id)?;
            self.load(&Wants::default().receipt(pid, Some(id))).await?;
        }
        Ok(self.receipts.get(&key).and_then(Option::as_ref))
    }

    /// Locks an entry of the outbox, and gives it if it exists. Lock its row first.
    pub async fn entry(&mut self, id: &str) -> Result<Option<Entry>> {
        self.read_entries(vec![id]).await?;
        Ok(self.entries.get(id).cloned().flatten())
    }

    /// The entry as it is now, if the claim that gave `claimed` still holds it.
    pub async fn held(&mut self, claimed: &Entry) -> Result<Entry> {
        let entry = self.entry(&claimed.id).await?;
        entry.filter(|entry| entry.attempt == claimed.attempt && entry.leases > 0).ok_or(Error::Fenced)
    }

    /// An event's webhook, unless it has been deleted.
    pub async fn hook(&mut self, kept: Option<&KeptHook>) -> Result<Option<Arc<Hook>>> {
        let Some(KeptHook { id, at_hand: None, .. }) = kept else { return Ok(kept.and_then(|it| it.at_hand.clone())) };
        if let Some(pending) = self.pending.hooks.iter().find(|hook| hook.id == *id) {
            return Ok(Some(pending.clone()));
        }
        let hook = self.hooks(&[id], u64::MAX).await?.pop();
        self.weight += hook.as_ref().map_or(0, |hook| hook.body.len());
        Ok(hook)
    }

    /// Those of them that are stored, and have at most so many bytes.
    pub async fn hooks(&mut self, ids: &[&str], bytes: u64) -> Result<Vec<Arc<Hook>>> {
        self.conn
            .fetch(hooks::THESE, args![&json(ids), bytes])
            .await?
            .iter()
            .map(|row| Hook::read(row).map(Arc::new))
            .collect()
    }

    /// A page of a row's log as it is stored, without what this transaction has yet to write.
    pub async fn stored_log(&mut self, pid: &Pid, after: u64, limit: u64) -> Result<Vec<LogEntry>> {
        history::page(&mut self.conn, pid, after, limit).await
    }

    /// The same for those of several rows whose logs are short.
    pub async fn short_logs(&mut self, pids: &[Pid], entries: u64, bytes: u64) -> Result<HashMap<Pid, Vec<LogEntry>>> {
        history::short(&mut self.conn, pids, entries, bytes).await
    }

    /// The time of a locked row's last log entry, unless that only loaded it.
    pub async fn changed_at(&mut self, pid: &Pid) -> Result<Option<Time>> {
        if self.pending.log.iter().any(|entry| entry.1 == *pid) {
            return Ok(Some(self.now));
        }
        let instance = self.instance(pid)?;
        let (born, is_loaded) = (instance.born, instance.loaded.as_ref().is_some_and(|it| it.state.is_some()));
        let last = history::last(&mut self.conn, pid, born).await?;
        Ok(last
            .filter(|entry| !(is_loaded && matches!(entry.happened, Happened::Backfill { .. })))
            .map(|entry| entry.at))
    }

    /// Goes on as if these were the database's. Such a transaction must be rolled back.
    pub fn assume(&mut self, deployments: Arc<Deployments>) {
        (self.deployments, self.has_checked_deployments) = (deployments, true);
    }
}
