//! Writes a transaction's changes, with one statement for each table that they touch.

use std::sync::Arc;

use serde::Serialize;

use super::working_set::{Appended, Pending, Tx};
use crate::Result;
use crate::clock::millis;
use crate::db::statements::{dead, hooks, log, outbox, parked, receipts, rows};
use crate::db::{Conn, Write, args, json};
use crate::limits::LARGE;
use crate::record::hook::Hook;
use crate::record::outbox::Entry;
use crate::signals::News;

/// A log is trimmed at every so many entries, not at each.
const TRIM_EVERY: u64 = 32;

#[derive(Default)]
struct Writes(Vec<Write>);

impl Writes {
    fn add<T: Serialize>(&mut self, sql: &'static str, rows: impl IntoIterator<Item = T>) {
        let rows: Vec<_> = rows.into_iter().collect();
        if !rows.is_empty() {
            self.0.push(Write { sql, rows: json(&rows), texts: None });
        }
    }

    /// The bodies go beside the rows, since among them they would be escaped, and parsed again.
    fn add_hooks<'a>(&mut self, hooks: impl Iterator<Item = &'a Arc<Hook>>) {
        // SQLite takes an empty blob for NULL.
        let mut texts = vec![b' '];
        let mut rows = Vec::new();
        for hook in hooks {
            let Hook { id, at, machine, headers, is_hex, body, taken } = &**hook;
            rows.push((
                id,
                at,
                machine,
                json(headers),
                u8::from(*is_hex),
                texts.len() + 1,
                body.len(),
                taken.get().map(json),
            ));
            texts.extend_from_slice(body.as_bytes());
        }
        if !rows.is_empty() {
            self.0.push(Write { sql: hooks::PUT, rows: json(&rows), texts: Some(texts) });
        }
    }
}

impl Tx<'_> {
    /// Writes what is pending. The caller commits, and then announces the news.
    pub async fn finish(mut self) -> Result<News> {
        self.flush().await?;
        Ok(self.news)
    }

    /// The connection, for a statement of one's own. It sees all changes so far, and must leave locked rows alone.
    pub async fn sql(&mut self) -> Result<Conn<'_>> {
        self.flush().await?;
        self.entries.clear();
        self.receipts.clear();
        self.changes += 1;
        Ok(self.conn.reborrow())
    }

    /// Writes what is pending, and lets go of all that it holds, so that it can go through any number of rows.
    pub async fn release(&mut self) -> Result<()> {
        self.sql().await?;
        self.slots.clear();
        self.news.log.clear();
        self.news.messages.clear();
        self.weight = 0;
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        for pid in &pending.instances {
            // The next entry may be written by a transaction that does not know what has changed.
            if let Some(slot) = self.slots.get_mut(pid).filter(|slot| !slot.unlogged.is_empty()) {
                slot.instance.iter_mut().for_each(|instance| instance.base = 0);
            }
        }
        let mut writes = self.writes(&pending);
        let mut letters = Vec::new();
        for (id, letter) in &pending.dead {
            match (millis(letter.at), json(letter)) {
                (at, body) if body.len() <= LARGE => letters.push((id, at, letter.seq, body)),
                (at, body) => _ = self.conn.execute(dead::PUT_LARGE, args![id, at, letter.seq, &body]).await?,
            }
        }
        writes.add(dead::PUT, letters);
        writes.add_hooks(pending.hooks.iter().filter(|hook| hook.body.len() <= LARGE));
        for hook in pending.hooks.iter().filter(|hook| hook.body.len() > LARGE) {
            let Hook { id, at, machine, headers, is_hex, body, taken } = &**hook;
            let taken = taken.get().map(json).unwrap_or_default();
            let machine = machine.as_deref().unwrap_or_default();
            self.conn
                .execute(hooks::PUT_LARGE, args![id, *at, machine, &json(headers), i64::from(*is_hex), body, &taken])
                .await?;
        }
        self.conn.execute_together(&writes.0).await?;

        // These must see what the others wrote.
        if !pending.lanes.is_empty() {
            let woken = self.conn.fetch(outbox::WAKE_NEXT, args![&json(&pending.lanes), millis(self.now)]).await?;
            woken.iter().try_for_each(|row| row.text(0).map(|topic| _ = self.news.topics.insert(topic.to_owned())))?;
        }
        let Some(keep) = self.shared.limits.keep_log.map(u64::from) else { return Ok(()) };
        for Appended(born, pid, seq, ..) in pending.log.iter().filter(|it| it.2 % TRIM_EVERY == 0 && it.2 > keep) {
            self.conn.execute(log::TRIM, args![*born, pid.as_str(), seq - keep + 1]).await?;
        }
        Ok(())
    }

    fn writes(&self, pending: &Pending) -> Writes {
        let mut writes = Writes::default();
        let now = millis(self.now);
        let instances = pending.instances.iter().filter_map(|pid| Some((pid, self.instance(pid).ok()?)));
        let instances =
            instances.map(|(pid, it)| (pid, it.born, &it.row.state, it.version, it.ended.then_some(now), json(it)));
        writes.add(rows::PUT, instances);
        writes.add(log::APPEND, &pending.log);

        let receipts = pending.receipts.iter().filter_map(|(key @ (pid, id), lasts)| {
            let at = if *lasts { i64::MAX } else { now };
            Some((self.instance(pid).ok()?.born, pid, id, at, json(self.receipts.get(key)?.as_ref()?)))
        });
        writes.add(receipts::PUT, receipts);

        let held = pending.parked.iter().filter_map(|((pid, seq), it)| Some((pid, seq, it.as_ref()?)));
        writes.add(
            parked::PUT,
            held.map(|(pid, seq, it)| (pid, seq, it.command.hook.as_ref().map(|it| &it.id), json(it))),
        );
        writes.add(parked::REMOVE, pending.parked.iter().filter(|(_, it)| it.is_none()).map(|(key, _)| key));
        writes.add(parked::WATCH, &pending.watches);

        let entries = || pending.entries.iter().map(|id| (id, self.entries.get(id).and_then(Option::as_ref)));
        writes.add(outbox::PUT, entries().filter_map(|(_, it)| it).map(columns));
        writes.add(outbox::REMOVE, entries().filter(|(_, it)| it.is_none()).map(|(id, _)| id));
        writes.add(outbox::ADD, pending.runs.iter().filter(|run| !pending.entries.contains(&run.id)).map(columns));
        writes
    }
}

fn columns(it: &Entry) -> impl Serialize {
    (&it.id, &it.topic, &it.pid, &it.lane, it.place, it.due, it.attempt, it.leases, &it.body)
}
