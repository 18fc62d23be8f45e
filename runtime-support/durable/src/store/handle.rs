//! What a store is made of.

use std::collections::BTreeMap;
use std::sync::Arc;

use fromset::Time;

use crate::Result;
use crate::api::Api;
use crate::engine::Engine;
use crate::provider::Registered;
use crate::schedule::Schedules;
use crate::schedule::shell::Shell;
use crate::shared::Shared;

/// Machines and the database that holds their rows. Clones share everything.
///
/// A call that returns `Ok` is on disk. Effects, timers and wake-ups need a [`Worker`](crate::Worker).
#[derive(Clone)]
pub struct Store {
    pub(crate) shared: Arc<Shared>,
    pub(crate) engine: Engine,
    /// By topic.
    pub(crate) providers: Arc<BTreeMap<String, Registered>>,
    /// By machine.
    pub(crate) apis: Arc<BTreeMap<String, Api>>,
    /// Where crontab commands run, if this store runs them.
    pub(crate) crontab_shell: Option<Arc<Shell>>,
}

impl Store {
    /// The schedules of an account.
    ///
    /// # Errors
    /// If there is no such account.
    pub fn schedules(&self, account: &str) -> Result<Schedules> {
        Schedules::new(&self.engine, account)
    }

    /// The time by the store's clock.
    #[must_use]
    pub fn now(&self) -> Time {
        self.shared.clock.now()
    }

    /// Closes the connections, once they are idle. Later calls fail.
    pub async fn close(&self) {
        self.shared.database.close().await;
    }

    /// Runs SQL on the connection that writes, so that tests can make it fail.
    #[doc(hidden)]
    pub async fn execute(&self, sql: &str) -> Result<()> {
        let mut transaction = self.shared.database.begin().await?;
        transaction.conn().define(sql).await?;
        transaction.commit().await
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").field("machines", &self.shared.machines.keys()).finish_non_exhaustive()
    }
}
