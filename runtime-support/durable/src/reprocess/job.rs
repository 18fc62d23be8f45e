//! One reprocessing, whose transactions a dry run rolls back.

use std::sync::Arc;

use super::outcome::Reprocess;
use crate::Result;
use crate::deployments::Deployments;
use crate::engine::Engine;
use crate::machine::Hosted;
use crate::tx::{Tx, Wants, Work};

pub(super) struct Job<'a> {
    pub engine: &'a Engine,
    pub how: &'a Reprocess,
    pub machines: Vec<&'a Hosted>,
    /// In a dry run, as they would be.
    pub deployments: Arc<Deployments>,
}

impl Job<'_> {
    pub async fn write<I, T>(&self, wants: Wants, input: I, work: Work<I, T>) -> Result<T>
    where
        I: Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        if !self.how.dry_run {
            return self.engine.write_politely(wants, input, work).await;
        }
        self.engine
            .politely(async {
                let mut transaction = self.engine.shared.database.begin().await?;
                let mut tx = Tx::new(transaction.conn(), &self.engine.shared);
                tx.assume(self.deployments.clone());
                tx.lock_and_read_ahead(&wants).await?;
                work(&mut tx, &input).await
            })
            .await
    }
}
