//! Reads that take no lock.

use fromset::json::{Object, StoredRow};
use fromset::{Pid, Stamp};
use serde::Serialize;

use super::handle::Store;
use crate::db::statements::{dead, log, outbox, parked};
use crate::db::{Arg, args};
use crate::metrics::Gauges;
use crate::record::instance::Instance;
use crate::record::outbox::topic;
use crate::{Error, LogEntry, Result, Subscription};

/// A row. Its JSON is what `fromset run` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The machine's name.
    pub machine: String,
    /// The key.
    pub key: String,
    /// The state's stored name. Several active leaves are joined with `+`.
    pub state: String,
    /// The active leaves.
    pub active: Vec<String>,
    /// The fields, and the data of its states as `state.datum`.
    pub data: Object,
    /// How many events wait.
    pub waiting: usize,
    /// The names of the effects that its log holds, in the order in which they were emitted.
    pub effects: Vec<String>,
    /// The highest stamp among the events that moved it.
    #[serde(skip)]
    pub as_of: Stamp,
    /// The number of its last log entry.
    #[serde(skip)]
    pub version: u64,
    /// Whether it will never move again.
    #[serde(skip)]
    pub ended: bool,
}

impl Row {
    /// Without its effects. `row` is the instance's, as today's source reads it.
    pub(super) fn new(pid: &Pid, row: StoredRow, instance: &Instance) -> Self {
        Self {
            machine: pid.machine().to_owned(),
            key: pid.key().to_owned(),
            active: row.state.split('+').map(str::to_owned).collect(),
            data: row.values(),
            waiting: instance.waiting + row.recent.as_ref().map_or(0, |recent| recent.displaced),
            state: row.state,
            as_of: row.as_of,
            effects: Vec::new(),
            version: instance.version,
            ended: instance.ended,
        }
    }
}

impl Store {
    /// A row, unless no event was ever addressed to it.
    ///
    /// # Errors
    /// If the machine is unknown, the row no longer fits it, or the database fails.
    pub async fn row(&self, pid: &Pid) -> Result<Option<Row>> {
        let machine = self.shared.machine(pid.machine())?;
        let deployments = self.shared.read_deployments().await?;
        deployments.check(machine.name())?;
        let Some(instance) = self.engine.instance(pid).await? else { return Ok(None) };
        let unreadable = |cause| deployments.excuse(machine.name(), Error::Unreadable { pid: pid.clone(), cause });
        let row = Row::new(pid, machine.rules.reopen(&instance.row).map_err(unreadable)?, &instance);
        self.with_effects(row, pid, instance.born).await.map(Some)
    }

    pub(super) async fn with_effects(&self, mut row: Row, pid: &Pid, born: i64) -> Result<Row> {
        for entry in self.shared.database.read(log::EFFECTS, args![born, pid.as_str(), row.version]).await? {
            row.effects.extend(entry.json::<Vec<String>>(0)?);
        }
        Ok(row)
    }

    /// Up to `limit` entries of a row's log, from the first that it still holds after the entry `after`. They are fewer
    /// if they would take more than 8 MiB, so the log ends only with an empty page.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn log(&self, pid: &Pid, after: u64, limit: u64) -> Result<Vec<LogEntry>> {
        self.engine.log(pid, after, limit).await
    }

    /// Follows a row's log from the entry after `after`, so 0 gives all of it. The row need not exist yet.
    #[must_use]
    pub fn subscribe(&self, pid: &Pid, after: u64) -> Subscription {
        Subscription::new(&self.engine, pid, after)
    }

    /// The effects that have no provider here, as `Machine.Effect`, each with how many wait in the outbox. A machine
    /// that can need a lookup and has no provider for it is there as `Machine.lookup`.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn unprovided(&self) -> Result<Vec<(String, u64)>> {
        let outbox = self.engine.outbox_sizes().await?;
        let waiting = |topic: &str| outbox.iter().find(|(it, _)| it == topic).map_or(0, |(_, count)| *count);
        let mut unprovided = Vec::new();
        for (name, machine) in &self.shared.machines {
            let effects = machine.shape.effects.iter().map(|it| (it.name.as_str(), topic::effect(name, &it.name)));
            let lookup =
                Some(("lookup", topic::lookup(name))).filter(|(_, it)| machine.shape.looks_up || waiting(it) > 0);
            for (effect, topic) in effects.chain(lookup).filter(|(_, topic)| !self.shared.serves(topic)) {
                unprovided.push((format!("{name}.{effect}"), waiting(&topic)));
            }
        }
        Ok(unprovided)
    }

    /// How many lines and firings of crontabs wait because this store runs no such commands.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn unrun_crontab_lines(&self) -> Result<u64> {
        let mut count = 0;
        for topic in [topic::CRONTAB_LINE, topic::CRONTAB].into_iter().filter(|_| self.crontab_shell.is_none()) {
            count += self.count(outbox::COUNT_OF_TOPIC, args![topic]).await?;
        }
        Ok(count)
    }

    /// This process's counters and the database's gauges, in Prometheus's text format. While the database is down,
    /// its gauges are left out.
    pub async fn metrics(&self) -> String {
        let signals = &self.shared.signals;
        let mut gauges = Gauges { subscribed_rows: Some(signals.subscribers.rows() as u64), ..Gauges::default() };
        let read = async {
            gauges.outbox = self.engine.outbox_sizes().await?;
            gauges.parked = Some(self.count(parked::COUNT, &[]).await?);
            gauges.dead = Some(self.count(dead::COUNT, &[]).await?);
            Result::<_>::Ok(())
        };
        if let Err(error) = read.await {
            tracing::warn!(%error, "the gauges cannot be read");
        }
        signals.metrics.text(&gauges)
    }

    async fn count(&self, sql: &'static str, args: &[Arg<'_>]) -> Result<u64> {
        self.shared.database.read(sql, args).await?.first().map_or(Ok(0), |row| row.count(0))
    }
}
