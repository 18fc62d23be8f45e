//! Writes a transaction's changes, with one statement for each table that they touch.

use serde::Serialize;

use super::{Pending, Tx};
use crate::Result;
use crate::clock::millis;
use crate::db::{args, json};
use crate::log::LogEntry;

// `WHERE true` tells SQLite that `ON CONFLICT` is not part of a join.
const PUT_INSTANCES: &str = "
    INSERT INTO fromset_instance (pid, born, state, version, ended_at, body)
    SELECT value->>0, CAST(value->>1 AS BIGINT), value->>2, CAST(value->>3 AS BIGINT), CAST(value->>4 AS BIGINT),
        value->>5 FROM ROWS($1) WHERE true
    ON CONFLICT (pid) DO UPDATE
    SET state = excluded.state, version = excluded.version, ended_at = excluded.ended_at, body = excluded.body";
// Its key also stops a caller whose snapshot is stale, under REPEATABLE READ, from undoing a step.
const APPEND_LOG: &str = "
    INSERT INTO fromset_log (born, pid, seq, effects, body)
    SELECT CAST(value->>0 AS BIGINT), value->>1, CAST(value->>2 AS BIGINT), value->>3, value->>4 FROM ROWS($1)";
const TRIM_LOG: &str = "
    DELETE FROM fromset_log
    WHERE born IN {SELECT CAST(value->>0 AS BIGINT) FROM ROWS($1)} AND pid IN {SELECT value->>1 FROM ROWS($1)}
        AND seq <= (SELECT MAX(CAST(value->>2 AS BIGINT)) FROM ROWS($1) WHERE value->>1 = pid)";
const PUT_RECEIPTS: &str = "
    INSERT INTO fromset_receipt (born, pid, id, at, body)
    SELECT CAST(value->>0 AS BIGINT), value->>1, value->>2, CAST(value->>3 AS BIGINT), value->>4 FROM ROWS($1)";
const PUT_PARKED: &str = "
    INSERT INTO fromset_parked (pid, seq, body)
    SELECT value->>0, CAST(value->>1 AS BIGINT), value->>2 FROM ROWS($1) WHERE true
    ON CONFLICT (pid, seq) DO UPDATE SET body = excluded.body";
const REMOVE_PARKED: &str = "
    DELETE FROM fromset_parked WHERE pid IN {SELECT value->>0 FROM ROWS($1)}
        AND seq || pid IN (SELECT (value->>1) || (value->>0) FROM ROWS($1))";
const PUT_WATCHES: &str = "
    INSERT INTO fromset_watch (needed, waiter) SELECT value->>0, value->>1 FROM ROWS($1) WHERE true
    ON CONFLICT DO NOTHING";
const PUT_ENTRIES: &str = "
    INSERT INTO fromset_outbox (id, topic, pid, lane, place, due, attempt, leases, body)
    SELECT value->>0, value->>1, value->>2, value->>3, CAST(value->>4 AS BIGINT), CAST(value->>5 AS BIGINT),
        CAST(value->>6 AS BIGINT), CAST(value->>7 AS BIGINT), value->>8 FROM ROWS($1) WHERE true
    ON CONFLICT (id) DO UPDATE
    SET due = excluded.due, attempt = excluded.attempt, leases = excluded.leases, body = excluded.body";
const REMOVE_ENTRIES: &str = "DELETE FROM fromset_outbox WHERE id IN {SELECT value FROM LIST($1)}";
const PUT_DEAD: &str = "
    INSERT INTO fromset_dead (id, at, body)
    SELECT value->>0, CAST(value->>1 AS BIGINT), value->>2 FROM ROWS($1) WHERE true
    ON CONFLICT (id) DO UPDATE SET body = excluded.body";
const PUT_LARGE_DEAD: &str =
    "INSERT INTO fromset_dead (id, at, body) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET body = excluded.body";

/// A dead letter of more bytes is written by itself, since among other rows it would be escaped and copied many times.
const LARGE: usize = 256 << 10;
/// A log is trimmed at every so many entries, not at each.
const TRIM_EVERY: u64 = 32;

#[derive(Default)]
struct Writes(Vec<(&'static str, String)>);

impl Writes {
    fn add<T: Serialize>(&mut self, sql: &'static str, rows: impl IntoIterator<Item = T>) {
        let rows: Vec<_> = rows.into_iter().collect();
        if !rows.is_empty() {
            self.0.push((sql, json(&rows)));
        }
    }
}

impl Tx<'_> {
    pub(super) async fn flush(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let (mut writes, mut dead, now) = (self.writes(&pending), Vec::new(), millis(self.now));
        for (id, letter) in &pending.dead {
            match letter.stored() {
                body if body.len() > LARGE => _ = self.conn.execute(PUT_LARGE_DEAD, args![id, now, &body]).await?,
                body => dead.push((id, now, body)),
            }
        }
        writes.add(PUT_DEAD, dead);
        self.conn.execute_together(&writes.0).await?;
        self.news.log.extend(pending.log);
        Ok(())
    }

    fn writes(&self, pending: &Pending) -> Writes {
        let (mut writes, now) = (Writes::default(), millis(self.now));
        let instances = pending.instances.iter().filter_map(|pid| Some((pid, self.instance(pid).ok()?)));
        let instances =
            instances.map(|(pid, it)| (pid, it.born, &it.row.state, it.version, it.ended.then_some(now), json(it)));
        writes.add(PUT_INSTANCES, instances);

        let born = |pid| self.instance(pid).ok().map(|it| it.born);
        writes
            .add(APPEND_LOG, pending.log.iter().map(|(pid, it)| (born(pid), pid, it.seq, effect_names(it), json(it))));
        if let Some(keep) = self.shared.limits.keep_log {
            let due = pending.log.iter().filter(|(_, it)| it.seq % TRIM_EVERY == 0 && it.seq > keep.get());
            writes.add(TRIM_LOG, due.map(|(pid, it)| (born(pid), pid, it.seq - keep.get())));
        }

        let receipts = pending.receipts.iter().filter_map(|key| Some((key, self.receipts.get(key)?.as_ref()?)));
        writes.add(PUT_RECEIPTS, receipts.map(|((pid, id), kept)| (born(pid), pid, id, now, json(kept))));

        let parked = || pending.parked.iter();
        writes.add(PUT_PARKED, parked().filter_map(|((pid, seq), it)| Some((pid, seq, json(it.as_ref()?)))));
        writes.add(REMOVE_PARKED, parked().filter(|(_, it)| it.is_none()).map(|(key, _)| key));
        writes.add(PUT_WATCHES, &pending.watches);

        let entries = || pending.entries.iter().map(|id| (id, self.entries.get(id).and_then(Option::as_ref)));
        let put = entries().filter_map(|(_, it)| it);
        let put =
            put.map(|it| (&it.id, &it.topic, &it.pid, &it.lane, it.place, it.due, it.attempt, it.leases, &it.body));
        writes.add(PUT_ENTRIES, put);
        writes.add(REMOVE_ENTRIES, entries().filter(|(_, it)| it.is_none()).map(|(id, _)| id));
        writes
    }
}

fn effect_names(entry: &LogEntry) -> Option<String> {
    let names: Vec<_> = entry.effects.iter().map(|emitted| &emitted.effect.name).collect();
    (!names.is_empty()).then(|| json(&names))
}
