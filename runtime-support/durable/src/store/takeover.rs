//! Taking over a running business: backfill, reconciling and reprocessing.

use super::handle::Store;
use crate::reprocess::reprocess;
use crate::takeover::{Feed, backfill, reconcile};
use crate::{Backfilled, Export, Finding, Note, Reconcile, Reconciled, Redone, Reprocess, Reprocessed, Result};

impl Store {
    /// Loads a sender's objects as rows, and emits no effect. It never moves a row back, so it is safe to repeat and to
    /// run beside live webhooks. `tell` hears of each broken object, and of each row that differs and stays.
    ///
    /// # Errors
    /// If the export cannot be read on, or the database fails. What was loaded until then stays.
    pub async fn backfill(&self, machine: &str, export: Export, tell: impl FnMut(Note<Finding>)) -> Result<Backfilled> {
        backfill(&self.engine, machine, self.feed(machine, export).await?, tell).await
    }

    /// Tells of each row that differs from an export.
    ///
    /// # Errors
    /// As for [`Store::backfill`].
    pub async fn reconcile(
        &self,
        machine: &str,
        export: Export,
        how: &Reconcile,
        tell: impl FnMut(Note<Finding>),
    ) -> Result<Reconciled> {
        reconcile(&self.engine, machine, self.feed(machine, export).await?, how, tell).await
    }

    /// Reads the kept webhooks under today's source: it applies those whose types were unknown then, and fills the fields
    /// that were added since.
    ///
    /// # Errors
    /// If the database is run by another source, or fails. What was done until then stays.
    pub async fn reprocess(&self, how: &Reprocess, tell: impl FnMut(Note<Redone>)) -> Result<Reprocessed> {
        reprocess(&self.engine, how, tell).await
    }

    async fn feed(&self, machine: &str, export: Export) -> Result<Feed> {
        self.shared.read_deployments().await?.check(machine)?;
        Feed::start(&self.shared, machine, self.apis.get(machine), export)
    }
}
