//! Rows of schema 1, which recorded no shape. Their logs tell what their source was like.

use std::collections::{BTreeMap, HashMap};

use fromset::json::StoredRow;
use fromset::json::shape::TimerShape;
use fromset::{Pid, Time, Verdict};

use super::plan::Plan;
use crate::db::statements::outbox;
use crate::db::{args, json};
use crate::record::outbox::Entry;
use crate::record::progress::Progress;
use crate::states::active;
use crate::tx::{Tx, history};
use crate::{Happened, Result};

/// A timer that is stored by its position.
struct Numbered {
    due: Option<Time>,
    /// In nanoseconds, by each of the times from which it may have been counted. It is empty if the log does not tell.
    delays: Vec<i128>,
}

impl Numbered {
    fn may_be(&self, timer: &TimerShape) -> bool {
        timer.nanoseconds.is_none_or(|delay| self.delays.is_empty() || self.delays.contains(&delay))
    }
}

/// Names the timers that are stored by position. Gives the states whose timers cannot be told, and drops those.
pub(super) async fn name_timers(
    tx: &mut Tx<'_>,
    pid: &Pid,
    row: &mut StoredRow,
    plan: &Plan<'_>,
) -> Result<Vec<String>> {
    let position =
        |key: &str| key.rsplit_once('#').and_then(|(state, n)| Some((state.to_owned(), n.parse::<u32>().ok()?)));
    if !row.timers.keys().any(|key| position(key).is_some()) {
        return Ok(Vec::new());
    }
    let mut delays = logged_delays(tx, pid).await?;
    let mut numbered = BTreeMap::<String, BTreeMap<u32, Numbered>>::new();
    for (key, due) in row.timers.extract_if(.., |key, _| position(key).is_some()) {
        let timer = Numbered { due, delays: delays.remove(&key).unwrap_or_default() };
        if let Some((state, n)) = position(&key) {
            numbered.entry(state).or_default().insert(n, timer);
        }
    }
    let mut unclear = Vec::new();
    for (stored, timers) in numbered {
        let Some(state) = active(&plan.after.shape, &stored).first().copied().filter(|it| !it.timers.is_empty()) else {
            continue;
        };
        match pair(&timers.into_values().collect::<Vec<_>>(), &state.timers) {
            Some(named) => {
                row.timers.extend(named.into_iter().map(|(name, due)| (format!("{}#{name}", state.name), due)))
            }
            None => unclear.push(state.name.clone()),
        }
    }
    Ok(unclear)
}

/// By position where that fits, and otherwise by delay, if that leaves no doubt.
fn pair<'a>(old: &[Numbered], new: &'a [TimerShape]) -> Option<Vec<(&'a String, Option<Time>)>> {
    if old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.may_be(new)) {
        return Some(new.iter().zip(old).map(|(new, old)| (&new.name, old.due)).collect());
    }
    let mut named = Vec::new();
    for timer in old {
        match new.iter().filter(|new| timer.may_be(new)).collect::<Vec<_>>()[..] {
            [] => {}
            [only] if named.iter().all(|(name, _)| *name != &only.name) => named.push((&only.name, timer.due)),
            _ => return None,
        }
    }
    // One that is gone while another is new may have been given another delay.
    Some(named).filter(|named| named.len() == old.len().min(new.len()))
}

/// The delay of each timer, as of the last move by an event that started it.
async fn logged_delays(tx: &mut Tx<'_>, pid: &Pid) -> Result<HashMap<String, Vec<i128>>> {
    let mut delays = HashMap::new();
    let mut before: Option<StoredRow> = None;
    history::each(&mut tx.sql().await?, pid, |entry| {
        if let Happened::Event { stamp, from, to, .. } = &entry.happened
            && from != to
            && (before.is_some() || entry.seq == 1)
        {
            let starts = [stamp.at, entry.row.as_of.at, Some(entry.at)];
            let is_new = |key: &String| before.as_ref().is_none_or(|before| !before.timers.contains_key(key));
            for (key, due) in entry.row.timers.iter().filter(|(key, _)| is_new(key)) {
                let since =
                    |start: Option<Time>| Some(due.filter(|due| *due != Time::MAX)?.unix_nanos() - start?.unix_nanos());
                delays.insert(key.clone(), starts.into_iter().filter_map(since).collect());
            }
        }
        before = Some(entry.row);
    })
    .await?;
    Ok(delays)
}

/// Whether a sender's event has moved the row. One that has no stamp then was not ordered by stamps.
pub(super) async fn was_moved(tx: &mut Tx<'_>, pid: &Pid, plan: &Plan<'_>) -> Result<bool> {
    let mut was_moved = false;
    history::each(&mut tx.sql().await?, pid, |entry| {
        if let Happened::Event { event, verdict: Verdict::Apply, from, to, .. } = &entry.happened {
            was_moved |= from != to && plan.after.event(event).is_some_and(|event| !event.command);
        }
    })
    .await?;
    Ok(was_moved)
}

/// Gives each waiting run the state and the version that its row had when it was emitted.
pub(super) async fn date_runs(tx: &mut Tx<'_>, plan: &Plan<'_>) -> Result<()> {
    for row in tx.sql().await?.fetch(outbox::ROWS_WITH_EFFECTS, args![plan.name()]).await? {
        let pid = row.pid(0)?;
        let mut emitted = HashMap::new();
        history::each(&mut tx.sql().await?, &pid, |entry| {
            emitted.extend(entry.effects.into_iter().map(|it| (it.run, (entry.row.state.clone(), entry.seq))));
        })
        .await?;
        for run in tx.sql().await?.fetch(outbox::WHOLE_LANE, args![pid.as_str()]).await? {
            let run = Entry::read(&run)?;
            if let Some((state, version)) = emitted.remove(&run.id) {
                let progress = Progress { state: Some(state), version: Some(version), ..run.body()? };
                tx.put_entry(Entry { body: json(&progress), ..run });
            }
        }
    }
    Ok(())
}
