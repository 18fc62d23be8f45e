//! Deletes what has outlived its limit, a little at a time, so that steps never wait long.

use std::time::Duration;

use fromset::{Pid, Time};

use crate::clock::millis;
use crate::db::{args, json};
use crate::tx::{Tx, Wants};
use crate::{Result, Store};

const RECEIPTS: &str = "
    DELETE FROM fromset_receipt WHERE (born, pid, id) IN (
        SELECT born, pid, id FROM fromset_receipt WHERE at < $1 ORDER BY at LIMIT 1000 FOR UPDATE SKIP LOCKED)
    RETURNING at";
const ENDED: &str = "
    SELECT pid FROM fromset_instance AS i
    WHERE ended_at < $1 AND NOT EXISTS (SELECT 1 FROM fromset_outbox WHERE lane = i.pid)
        AND NOT EXISTS (SELECT 1 FROM fromset_parked WHERE pid = i.pid)
    ORDER BY ended_at LIMIT 100";
const PURGE_INSTANCES: &str =
    "DELETE FROM fromset_instance WHERE pid IN {SELECT value FROM LIST($1)} AND ended_at < $2 RETURNING pid, born";
const PURGE_THE_REST: [&str; 4] = [
    "DELETE FROM fromset_child WHERE parent IN {SELECT value->>0 FROM ROWS($1)}",
    "DELETE FROM fromset_question WHERE pid IN {SELECT value->>0 FROM ROWS($1)}",
    "DELETE FROM fromset_log
    WHERE born IN {SELECT CAST(value->>1 AS BIGINT) FROM ROWS($1)} AND pid IN {SELECT value->>0 FROM ROWS($1)}",
    "DELETE FROM fromset_receipt
    WHERE born IN {SELECT CAST(value->>1 AS BIGINT) FROM ROWS($1)} AND pid IN {SELECT value->>0 FROM ROWS($1)}",
];

impl Store {
    /// Deletes the receipts and the ended rows that are past their [`Limits`](crate::Limits). A running worker does
    /// this every few minutes.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn sweep(&self) -> Result<()> {
        let (database, limits) = (&self.shared.database, &self.shared.limits);
        let ago = |age: Duration| millis(self.now().checked_sub(age).unwrap_or(Time::MIN));
        while !database.write(RECEIPTS, args![ago(limits.keep_receipts)]).await?.is_empty() {}
        let Some(before) = limits.keep_ended.map(ago) else { return Ok(()) };
        loop {
            let ended = database.read(ENDED, args![before]).await?;
            let ended = ended.iter().map(|row| row.pid(0)).collect::<Result<Vec<_>>>()?;
            if ended.is_empty() {
                return Ok(());
            }
            let wants = ended.iter().fold(Wants::default(), Wants::row);
            self.write(wants, (ended, before), |tx, (ended, before)| Box::pin(tx.purge(ended, *before))).await?;
        }
    }
}

impl Tx<'_> {
    async fn purge(&mut self, ended: &[Pid], before: i64) -> Result<()> {
        let mut conn = self.sql().await?;
        let purged = conn.fetch(PURGE_INSTANCES, args![&json(ended), before]).await?;
        let purged = purged.iter().map(|row| Ok((row.pid(0)?, row.int(1)?))).collect::<Result<Vec<_>>>()?;
        conn.execute_together(&PURGE_THE_REST.map(|sql| (sql, json(&purged)))).await?;
        purged.iter().for_each(|(pid, _)| self.forget(pid));
        Ok(())
    }
}
