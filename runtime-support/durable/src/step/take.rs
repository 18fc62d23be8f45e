//! Stores a decision, with all that follows from a move or an end.

use fromset::Pid;
use fromset::json::StoredRow;

use super::decide::decide;
use super::effects::emit;
use super::post::report;
use crate::calendar::schedule::{self, Schedule};
use crate::clock::millis;
use crate::db::args;
use crate::db::statements::{outbox, parked};
use crate::digest::{number, timed_id};
use crate::machine::{Decision, Input};
use crate::record::identity::Identity;
use crate::record::instance::Instance;
use crate::record::outbox::{Entry, topic};
use crate::tx::Tx;
use crate::{Happened, Result};

/// Makes a locked row that does not exist.
pub(crate) async fn create(tx: &mut Tx<'_>, pid: &Pid, process: Identity) -> Result<()> {
    let decision = decide(tx, pid, Input::Open, None).await?;
    start(tx, pid, process, decision).await
}

/// The same, from the decision that starts it.
pub(super) async fn start(tx: &mut Tx<'_>, pid: &Pid, process: Identity, decision: Decision) -> Result<()> {
    tx.put_instance(pid, Instance { born: millis(tx.now), process, ..Instance::default() });
    let happened = (!decision.effects.is_empty()).then_some(Happened::Started);
    take(tx, pid, decision, happened).await.map(drop)
}

/// Stores a decision's row and effects, logs it, and gives the row's version.
pub(crate) async fn take(tx: &mut Tx<'_>, pid: &Pid, decision: Decision, happened: Option<Happened>) -> Result<u64> {
    let Decision { from, row, effects, is_final, deadline, cause, overtaken, .. } = decision;
    let moved = from != row.state;
    note_timers(tx.instance_mut(pid)?, &row, cause, matches!(happened, Some(Happened::Timer { .. })));
    tx.set_row(pid, row)?;
    let instance = tx.instance_mut(pid)?;
    if let Some(loaded) = &mut instance.loaded {
        // After a move, the effects of earlier events would come out of order.
        loaded.overtaken.take_if(|_| moved);
        loaded.overtaken.iter_mut().zip(overtaken).for_each(|(kept, row)| kept.row = *row);
    }
    let killed = instance.process.killed;
    let ends = is_final && !instance.ended;
    instance.deadline = deadline.filter(|_| !killed);
    instance.ended = is_final || killed;
    let emitted = emit(tx, pid, cause, effects).await?;
    if let Some(happened) = happened {
        tx.log(pid, happened, emitted)?;
    }
    if moved {
        wake_watchers(tx, pid).await?;
    }
    if ends {
        on_end(tx, pid, None).await?;
    }
    Ok(tx.instance(pid)?.version)
}

/// A timer takes its cause from the step that starts it. After a firing, any that may have been the one gets a new cause.
fn note_timers(instance: &mut Instance, new: &StoredRow, cause: u64, has_fired: bool) {
    let fired: Vec<_> = instance.next_timers().filter(|_| has_fired).cloned().collect();
    instance.armed_by.retain(|timer, _| new.timers.contains_key(timer));
    for (timer, due) in &new.timers {
        if instance.row.timers.get(timer) != Some(due) || fired.contains(timer) {
            instance.armed_by.insert(timer.clone(), number(&(cause, timer)));
        }
    }
}

/// Sends a wake-up to each row that holds an event which needs this one. It takes none of their locks.
async fn wake_watchers(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    if tx.unwatch(pid) {
        let version = tx.instance(pid)?.version;
        for waiter in tx.sql().await?.fetch(parked::TAKE_WAITERS, args![pid.as_str()]).await? {
            let waiter = waiter.pid(0)?;
            let id = timed_id(tx.now, &("wake", pid, version, &waiter));
            tx.put_entry(Entry::new(id, topic::wake(waiter.machine()), &waiter, millis(tx.now), &()));
        }
    }
    Ok(())
}

/// Runs in the transaction in which a row reaches a final state or, with the reason, is killed.
pub(crate) async fn on_end(tx: &mut Tx<'_>, pid: &Pid, killed: Option<&str>) -> Result<()> {
    report(tx, pid, killed.map(str::to_owned))?;
    if !tx.instance(pid)?.scheduled {
        return Ok(());
    }
    for row in tx.sql().await?.fetch(outbox::IN_LANE, args![&schedule::lane(pid)]).await? {
        if let Some(entry) = tx.entry(row.text(0)?).await? {
            let mut schedule = Schedule::read(&entry)?;
            schedule.disable(if killed.is_some() { "its process was killed" } else { "its process ended" });
            tx.put_entry(schedule.entry());
        }
    }
    Ok(())
}
