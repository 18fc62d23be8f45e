//! Claiming entries, keeping them, and handing them back.

use std::collections::HashMap;

use crate::clock::{after, millis};
use crate::db::{Database, args, json};
use crate::outbox::{Entry, entry_columns, topic};
use crate::tx::Tx;
use crate::{DeadLetter, Error, Policy, Result};

const NEXT_DUE: &str = "
    SELECT w.value, (SELECT due FROM fromset_outbox WHERE topic = w.value ORDER BY due LIMIT 1) FROM LIST($1) AS w";
const CLAIM: &str = concat!(
    "WITH picked AS MATERIALIZED (
        SELECT id FROM fromset_outbox AS o
        WHERE topic = $1 AND due <= $2 AND id NOT IN (SELECT value FROM LIST($3)) AND NOT EXISTS (
            SELECT 1 FROM fromset_outbox AS earlier
            WHERE earlier.lane = o.lane AND earlier.place < o.place
                AND earlier.topic || '' IN (SELECT value FROM LIST($4)))
        ORDER BY due LIMIT $5 FOR UPDATE SKIP LOCKED)
    UPDATE fromset_outbox SET due = $6, attempt = attempt + 1, leases = leases + 1
    WHERE id IN {SELECT id FROM picked} RETURNING ",
    entry_columns!()
);
const RENEW: &str = "
    WITH kept AS MATERIALIZED (
        SELECT id FROM fromset_outbox
        WHERE id IN {SELECT value->>0 FROM ROWS($1)} AND leases > 0
            AND attempt || id IN (SELECT (value->>1) || (value->>0) FROM ROWS($1))
        FOR UPDATE SKIP LOCKED)
    UPDATE fromset_outbox SET due = $2 WHERE id IN {SELECT id FROM kept}";
const CURRENT: &str =
    concat!("SELECT ", entry_columns!(), " FROM fromset_outbox WHERE id IN {SELECT value FROM LIST($1)}");

pub(super) struct Claim<'a> {
    pub topic: &'a str,
    pub now: i64,
    pub until: i64,
    pub count: usize,
    /// What this worker holds already, even if its lease has lapsed.
    pub held: &'a [&'a str],
    /// The topics whose earlier entries in a lane must go first.
    pub behind: &'a [&'a str],
}

impl Database {
    /// When the first entry of each topic is due. It reads one index entry for each.
    pub(super) async fn next_due(&self, topics: &[&str]) -> Result<HashMap<String, i64>> {
        let mut due = HashMap::new();
        for row in self.read(NEXT_DUE, args![&json(topics)]).await? {
            if let Some(at) = row.maybe_int(1)? {
                due.insert(row.text(0)?.to_owned(), at);
            }
        }
        Ok(due)
    }

    pub(super) async fn claim(&self, claim: Claim<'_>) -> Result<Vec<Entry>> {
        let Claim { topic, now, until, count, held, behind } = claim;
        let claimed = self.write(CLAIM, args![topic, now, &json(held), &json(behind), count as u64, until]).await?;
        claimed.iter().map(Entry::read).collect()
    }

    /// Moves the end of the leases that these ids and attempt numbers still hold.
    pub(super) async fn renew(&self, held: &[(&str, u64)], until: i64) -> Result<()> {
        self.write(RENEW, args![&json(held), until]).await.map(drop)
    }

    pub(super) async fn entries(&self, ids: &[&str]) -> Result<Vec<Entry>> {
        self.read(CURRENT, args![&json(ids)]).await?.iter().map(Entry::read).collect()
    }
}

impl Tx<'_> {
    /// Hands back an entry whose handler failed. A fault that is not the database's makes it dead in the end.
    pub(super) async fn hand_back(&mut self, claimed: &Entry, error: &Error) -> Result<()> {
        let (entry, policy) = (self.held(claimed).await?, Policy::default());
        if error.is_retryable() || entry.attempt < policy.attempts {
            let due = millis(after(self.now, policy.pause(if error.is_retryable() { 1 } else { entry.attempt })));
            // A run stays leased, as its effect may have happened: the next claim treats it like a crash.
            self.put_entry(if topic::is_run(&entry.topic) { Entry { due, ..entry } } else { entry.released(due) });
        } else {
            self.remove_entry(&entry.id);
            self.bury(DeadLetter::work(&entry, error, self.now));
        }
        Ok(())
    }
}
