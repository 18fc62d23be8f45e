//! Puts a row back together from its log.

use fromset::Pid;

use crate::db::args;
use crate::limits::check_name;
use crate::tx::{Instance, Tx, Wants};
use crate::{Error, LogEntry, Result, Store};

const BORN: &str = "
    SELECT coalesce((SELECT born FROM fromset_instance WHERE pid = $1), (SELECT MAX(born) FROM fromset_log WHERE pid = $1))";
const LAST_ENTRY: &str = "SELECT body FROM fromset_log WHERE born = $1 AND pid = $2 ORDER BY seq DESC LIMIT 1";

impl Store {
    /// Sets a row's state and data back to what its log says, as after a mistaken edit by hand. To find the log of a
    /// row that was deleted, it reads through those of all rows.
    ///
    /// # Errors
    /// If the row has no log, or the database fails.
    pub async fn rebuild(&self, pid: &Pid) -> Result<()> {
        check_name("key", pid.key())?;
        let found = self.shared.database.scan(BORN, args![pid.as_str()]).await?;
        let born = found.first().map(|row| row.maybe_int(0)).transpose()?.flatten();
        let input = (pid.clone(), born.ok_or_else(|| Error::not_found("row", pid))?);
        self.write(Wants::default().row(pid), input, |tx, (pid, born)| Box::pin(tx.rebuild(pid, *born))).await
    }
}

impl Tx<'_> {
    async fn rebuild(&mut self, pid: &Pid, born: i64) -> Result<()> {
        let before = self.lock(pid).await?.cloned().unwrap_or_default();
        let last = self.sql().await?.fetch(LAST_ENTRY, args![born, pid.as_str()]).await?;
        let LogEntry { seq: version, row, .. } = last.first().ok_or_else(|| Error::not_found("row", pid))?.json(0)?;
        // Its other counts may be lost with it, and only have to stay clear of those used before.
        let (landed, sent) = (before.landed.max(version) + 1, before.sent.max(version << 16));
        self.put_instance(pid, Instance { born, version, landed, sent, row, ..before });
        self.refresh(pid).await
    }
}
