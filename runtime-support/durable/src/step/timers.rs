//! Fires a row's timers, and bounds how many it makes up for.

use std::cmp::Reverse;
use std::collections::HashMap;

use fromset::__private::hold;
use fromset::json::StoredRow;
use fromset::{Pid, Reason, Time, Verdict};

use super::decide::decide;
use super::lookup::request_lookup;
use super::take::take;
use crate::machine::{Input, Scene};
use crate::tx::Tx;
use crate::{Happened, Result};

/// After so many firings, a rehearsal shows how many are still to come.
const ROUND: u32 = 100;
/// Up to this many are all made up for. Of more, the timers that recur skip ahead, and another round follows.
const MOST_FIRINGS: u32 = 5000;
/// Timers that have not come to rest by now take no time, and are put off for a second.
const GIVE_UP: u32 = 3 * MOST_FIRINGS;
const SECOND: i128 = 1_000_000_000;

/// The firings of one row in one go. Its times are in nanoseconds.
#[derive(Default)]
pub(super) struct CatchUp {
    fired: u32,
    /// Whether a rehearsal has come to an end.
    is_finite: bool,
    seen: HashMap<String, Seen>,
    skipped: i128,
}

struct Seen {
    due: i128,
    /// How often that has changed, and by how much the last time.
    moves: u32,
    step: i128,
}

pub(super) fn is_due(tx: &Tx<'_>, pid: &Pid, by: Time) -> bool {
    tx.instance(pid).is_ok_and(|instance| instance.deadline.is_some_and(|deadline| deadline <= by))
}

fn running(row: &StoredRow) -> impl Iterator<Item = (&String, i128)> {
    row.timers.iter().filter_map(|(timer, due)| Some((timer, due.filter(|due| *due != Time::MAX)?.unix_nanos())))
}

fn postpone(row: &mut StoredRow, timer: &str, due: i128) {
    row.timers.insert(timer.to_owned(), Time::from_unix_nanos(due));
}

/// Whether the row's timers come to rest within the limit. Nothing is stored.
fn rehearse(tx: &Tx<'_>, pid: &Pid, firings: u32) -> Result<bool> {
    let rules = &tx.shared.machine(pid.machine())?.rules;
    let mut row = tx.instance(pid)?.row.clone();
    for _ in 0..firings {
        let decision = rules
            .decide(&Scene { pid, row: Some(&row), cause: 0, now: tx.now, event_id: None, needed: &[] }, Input::Tick)?;
        if decision.deadline.is_none_or(|deadline| deadline > tx.now) {
            return Ok(true);
        }
        row = decision.row;
    }
    Ok(false)
}

impl CatchUp {
    /// Fires the first timer that is due, and gives a time to those that have none yet.
    pub async fn fire_next(&mut self, tx: &mut Tx<'_>, pid: &Pid, by: Time) -> Result<Option<Reason>> {
        if !is_due(tx, pid, by) {
            return Ok(None);
        }
        self.observe(&tx.instance(pid)?.row);
        if self.fired > 0 && self.fired.is_multiple_of(ROUND) && !self.is_finite {
            self.bound(tx, pid, by.unix_nanos())?;
        }
        self.fired += 1;
        let decision = decide(tx, pid, Input::Tick, None).await?;
        let Some(reason) = decision.reason else { return take(tx, pid, decision, None).await.map(|_| None) };
        let verdict = reason.verdict();
        let happened = Happened::Timer { verdict, from: decision.from.clone(), to: decision.row.state.clone() };
        take(tx, pid, decision, Some(happened)).await?;
        tx.instance_mut(pid)?.landed += u64::from(hold::overtakes(reason));
        if verdict == Verdict::Lookup {
            request_lookup(tx, pid).await?;
        }
        Ok(Some(reason))
    }

    fn observe(&mut self, row: &StoredRow) {
        for (timer, due) in running(row) {
            let seen = self.seen.entry(timer.clone()).or_insert(Seen { due, moves: 0, step: 0 });
            if due > seen.due {
                *seen = Seen { due, moves: seen.moves + 1, step: due - seen.due };
            }
        }
    }

    fn bound(&mut self, tx: &mut Tx<'_>, pid: &Pid, by: i128) -> Result<()> {
        let old = &tx.instance(pid)?.row;
        let mut row = old.clone();
        if self.fired >= GIVE_UP {
            let later = tx.now.unix_nanos() + SECOND;
            running(old).filter(|(_, due)| *due < later).for_each(|(timer, _)| postpone(&mut row, timer, later));
        } else if self.fired < MOST_FIRINGS && rehearse(tx, pid, MOST_FIRINGS - self.fired)? {
            self.is_finite = true;
        } else {
            self.skip(old, &mut row, by);
        }
        tx.set_row(pid, row)
    }

    /// Moves the timers that recur on together, so that they keep their order, and by whole periods of the slowest.
    /// They stop short of `by`, and of any timer that does not recur in that time. So that one fires, and in its turn.
    fn skip(&mut self, old: &StoredRow, row: &mut StoredRow, by: i128) {
        let Some(first) = running(old).map(|(_, due)| due).min() else { return };
        let period = |timer| self.seen.get(timer).filter(|seen| seen.moves > 1).map_or(i128::MAX, |seen| seen.step);
        let mut timers: Vec<_> = running(old).map(|(timer, due)| (period(timer), timer, due)).collect();
        timers.sort_by_key(|(period, ..)| Reverse(*period));
        let mut gap = by - first;
        let mut rest = &timers[..];
        while let [(period, _, due), faster @ ..] = rest
            && *period > gap
        {
            gap = gap.min(due - first);
            rest = faster;
        }
        let Some(skipped) = rest.first().map(|(period, ..)| gap.max(0) / period * period) else { return };
        for (_, timer, due) in rest {
            postpone(row, timer, due + skipped);
            self.seen.entry((*timer).clone()).and_modify(|seen| seen.due += skipped);
        }
        self.skipped += skipped;
    }

    pub fn report(self, pid: &Pid) {
        if self.skipped > 0 {
            let seconds = u64::try_from(self.skipped / SECOND).unwrap_or(u64::MAX);
            tracing::warn!(pid = pid.as_str(), seconds, "timers were too far behind to make up for every firing");
        }
    }
}
