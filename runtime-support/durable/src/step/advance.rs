//! Brings a row up to now: its timers and its parked events, each in its turn.
//!
//! The row holds its deadlines, and the outbox only an alarm for the earliest, so a stale alarm does nothing.

use fromset::__private::hold::{self, Round};
use fromset::json::StoredRow;
use fromset::{Pid, Reason, Stamp};

use super::decide::decide;
use super::land::verdict;
use super::lookup::request_lookup;
use super::parked::{expire, held, redeliver, try_again};
use super::reread::is_for_a_newer_source;
use super::take::{create, take};
use super::timers::{CatchUp, is_due};
use crate::clock::{deadline_millis, millis};
use crate::machine::Input;
use crate::record::identity::Identity;
use crate::record::outbox::{Entry, topic};
use crate::tx::Tx;
use crate::{Error, Result};

/// What has happened to a row since its parked events were last tried.
#[derive(PartialEq)]
pub(crate) enum Since {
    Unchanged,
    /// An event landed on it in this state and at this stamp.
    Landed(String, Stamp),
    Moved,
}

impl Since {
    pub fn landed_on(row: &StoredRow) -> Self {
        Self::Landed(row.state.clone(), row.as_of)
    }
}

fn alarm_id(pid: &Pid) -> String {
    format!("alarm:{pid}")
}

/// Locks a row, makes it if it is new, and fires the timers that are due. Call [`rest`] when done with it.
pub(super) async fn open(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    match tx.lock(pid).await? {
        None => create(tx, pid, Identity::default()).await?,
        Some(instance) if instance.process.killed => return Err(Error::Killed(pid.clone())),
        Some(_) => {}
    }
    advance(tx, pid, Since::Unchanged).await
}

/// Fires every timer that is due. Whenever the row may have changed, its parked events get another try first.
pub(crate) async fn advance(tx: &mut Tx<'_>, pid: &Pid, mut since: Since) -> Result<()> {
    let mut catch_up = CatchUp::default();
    loop {
        if since != Since::Unchanged && !tx.parked(pid).is_empty() {
            replay(tx, pid, &since, &mut catch_up).await?;
        }
        let Some(reason) = catch_up.fire_next(tx, pid, tx.now).await? else { break };
        since = if hold::frees(reason) { Since::Moved } else { Since::Unchanged };
    }
    catch_up.report(pid);
    Ok(())
}

/// Delivers the parked events again, until none lands. One that would land lets a timer go first that was due before it.
async fn replay(tx: &mut Tx<'_>, pid: &Pid, since: &Since, catch_up: &mut CatchUp) -> Result<()> {
    let mut held = held(tx, pid).await?;
    let mut round = Round::default();
    while let Some(index) = round.next(held.len()) {
        let parked = &mut held[index];
        let has_moved = *since != Since::landed_on(&tx.instance(pid)?.row);
        if parked.receipt.reason == Reason::Tie.to_string() && hold::passes_over(Reason::Tie, has_moved) {
            round.stays();
            continue;
        }
        let at = parked.command.stamp.at.map_or(tx.now, |at| at.min(tx.now));
        let tried = try_again(tx, parked, false).await?;
        if is_due(tx, pid, at) && tried.as_ref().is_ok_and(|(decision, _)| verdict(decision).is_final()) {
            catch_up.fire_next(tx, pid, at).await?.into_iter().for_each(|reason| round.landed(reason));
            continue;
        }
        match redeliver(tx, parked, tried).await? {
            Some(reason) => {
                held.remove(index);
                round.landed(reason);
            }
            None => round.stays(),
        }
    }
    Ok(())
}

/// Ends a step: asks for the lookup that parked events wait for, and sets the row's alarm.
pub(crate) async fn rest(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    advance(tx, pid, Since::Unchanged).await?;
    if tx.parked(pid).iter().any(|parked| parked.wants_lookup()) {
        request_lookup(tx, pid).await?;
    }
    if let Some(behind) = tx.deployments.behind(pid.machine())
        && (behind.lacks_timers || !tx.parked(pid).is_empty())
    {
        ask_to_revisit(tx, pid, &behind.source.clone());
    }
    set_alarm(tx, pid)
}

pub(crate) fn set_alarm(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    let instance = tx.instance(pid)?;
    let own = tx.parked(pid).iter().filter(|parked| !is_for_a_newer_source(tx, parked));
    let alarm = own.map(|parked| parked.expires).chain(instance.deadline).min().map(deadline_millis);
    if alarm != instance.alarm {
        tx.instance_mut(pid)?.alarm = alarm;
        match alarm {
            Some(due) => tx.put_entry(Entry::new(alarm_id(pid), topic::wake(pid.machine()), pid, due, &())),
            None => tx.remove_entry(&alarm_id(pid)),
        }
    }
    Ok(())
}

/// Has a worker with this source look at the row.
pub(crate) fn ask_to_revisit(tx: &mut Tx<'_>, pid: &Pid, source: &str) {
    tx.put_entry(Entry::new(format!("revisit:{pid}"), topic::revisit(pid.machine(), source), pid, millis(tx.now), &()));
}

/// Answers an alarm, a wake-up or a call to revisit. It does only what is due, so it needs no fence.
pub(crate) async fn wake(tx: &mut Tx<'_>, entry: &Entry) -> Result<()> {
    let pid = &entry.pid;
    let exists = tx.lock(pid).await?.is_some();
    tx.deployments.check(pid.machine())?;
    tx.remove_entry(&entry.id);
    if !exists {
        return Ok(());
    }
    if entry.id == alarm_id(pid) {
        tx.instance_mut(pid)?.alarm = None;
    }
    // An older source may have stored the row, without the deadlines of this one.
    let decision = decide(tx, pid, Input::Open, None).await?;
    take(tx, pid, decision, None).await?;
    advance(tx, pid, Since::Moved).await?;
    expire(tx, pid).await?;
    rest(tx, pid).await
}
