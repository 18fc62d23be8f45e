//! Runs jobs in transactions, and reads rows and logs. Providers, schedules and the store itself are built on it.

use std::sync::Arc;
use std::time::Duration;

use fromset::Pid;

use crate::check::check_name;
use crate::db::statements::{outbox, rows};
use crate::db::{args, unless_stuck};
use crate::record::instance::Instance;
use crate::shared::Shared;
use crate::tx::{Wants, Work, Writer, history};
use crate::{LogEntry, Result};

#[derive(Clone)]
pub(crate) struct Engine {
    pub shared: Arc<Shared>,
    writer: Arc<Writer>,
}

impl Engine {
    pub fn start(shared: Arc<Shared>) -> Self {
        Self { writer: Arc::new(Writer::start(shared.clone())), shared }
    }

    /// Runs `work` in a transaction, which it may share with other jobs.
    pub async fn write<I, T>(&self, wants: Wants, input: I, work: Work<I, T>) -> Result<T>
    where
        I: Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        self.writer.write(wants, input, work).await
    }

    /// The same, for a result that must not be lost: it tries again for as long as the database fails.
    pub async fn write_until_done<I, T>(&self, wants: Wants, input: I, work: Work<Arc<I>, T>) -> Result<T>
    where
        I: Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let (input, mut pause) = (Arc::new(input), Duration::from_millis(10));
        loop {
            match self.write(wants.clone(), input.clone(), work).await {
                Err(error) if error.is_passing() => {
                    self.shared.signals.metrics.count_commit_retry();
                    tracing::warn!(%error, "a result cannot be stored yet");
                }
                done => return done,
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(2));
        }
    }

    /// The same, for one page of a long job.
    pub async fn write_politely<I, T>(&self, wants: Wants, input: I, work: Work<I, T>) -> Result<T>
    where
        I: Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        self.politely(self.write(wants, input, work)).await
    }

    /// SQLite's lock has no queue, so a pause after each transaction lets other programs have it.
    pub async fn politely<T>(&self, transaction: impl Future<Output = T>) -> T {
        let began = tokio::time::Instant::now();
        let written = transaction.await;
        if !self.shared.database.has_many_writers() {
            tokio::time::sleep(began.elapsed() / 6).await;
        }
        written
    }

    pub async fn instance(&self, pid: &Pid) -> Result<Option<Instance>> {
        check_name("key", pid.key())?;
        let found = self.shared.database.read(rows::ONE, args![pid.as_str()]).await?;
        found.first().map(|row| Ok(Instance { born: row.int(1)?, ..row.json(0)? })).transpose()
    }

    pub async fn log(&self, pid: &Pid, after: u64, limit: u64) -> Result<Vec<LogEntry>> {
        check_name("key", pid.key())?;
        unless_stuck(async { history::page(&mut self.shared.database.reader().await?.conn(), pid, after, limit).await })
            .await
    }

    /// How many entries each topic has.
    pub async fn outbox_sizes(&self) -> Result<Vec<(String, u64)>> {
        let rows = self.shared.database.read(outbox::SIZES, &[]).await?;
        rows.iter().map(|row| Ok((row.text(0)?.to_owned(), row.count(1)?))).collect()
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("machines", &self.shared.machines.keys()).finish_non_exhaustive()
    }
}
