//! Asks the machine. Nothing changes.

use fromset::Pid;
use fromset::json::{Shape, StoredRow};

use super::loaded::{hush, judge};
use crate::digest::number;
use crate::machine::{Decision, Event, Input, Scene};
use crate::record::deployed::Deployed;
use crate::record::instance::Instance;
use crate::states::active;
use crate::tx::Tx;
use crate::{Command, Error, Origin, Result};

/// Locks the row and those that the event needs. `command` is the event's, if the input is one.
pub(crate) async fn decide(
    tx: &mut Tx<'_>,
    pid: &Pid,
    input: Input<'_>,
    command: Option<&Command>,
) -> Result<Decision> {
    let needed = match input {
        Input::Step(event, _) | Input::Settle(event, _) => needed_by(tx, event).await?,
        _ => Vec::new(),
    };
    let machine = tx.shared.machine(pid.machine())?;
    tx.lock(pid).await?;
    let deployments = &tx.deployments;
    deployments.check(machine.name())?;
    let instance = tx.instance(pid).ok();
    let row = instance.map(|it| &it.row);
    let cause = cause(&deployments.first_pid(pid), &machine.shape, instance, input, command);
    let event_id = command.and_then(|command| command.id.as_deref());
    let scene = Scene { pid, row, cause, now: tx.now, event_id, needed: &needed };
    let mut decision =
        machine.rules.decide(&scene, input).map_err(|error| deployments.excuse(machine.name(), error))?;
    if let Some(loaded) = instance.and_then(|it| it.loaded.as_ref()) {
        judge(machine, loaded, &scene, input, &mut decision);
    }
    if command.is_some_and(|command| command.quiet) {
        hush(&mut decision, row, tx.now);
    }
    if let Some(old) = row {
        pass_on_fields(old, &mut decision.row);
        let base = old.recent.as_ref().and_then(|recent| recent.base.as_ref());
        if let Some((old, new)) = base.zip(decision.row.recent.as_mut().and_then(|recent| recent.base.as_mut())) {
            pass_on_fields(old, new);
        }
        if let Some(newest) = deployments.behind(machine.name()).and(deployments.record(machine.name())) {
            pass_on_the_rest(old, &machine.rules.reopen(old)?, &mut decision.row, newest);
        }
    }
    Ok(decision)
}

/// The states of the rows that an event needs, as far as they exist.
pub(crate) async fn needed_by(tx: &mut Tx<'_>, event: &Event) -> Result<Vec<(Pid, String)>> {
    let mut needed = Vec::new();
    for need in &event.needs {
        needed.extend(state_of(tx, need).await?.map(|state| (need.clone(), state)));
    }
    Ok(needed)
}

/// The state of a row under today's source, if the row exists.
async fn state_of(tx: &mut Tx<'_>, pid: &Pid) -> Result<Option<String>> {
    let machine = tx.shared.machine(pid.machine())?;
    let reopened = tx.lock(pid).await?.map(|instance| machine.rules.reopen(&instance.row)).transpose();
    tx.deployments.check(machine.name())?;
    let unreadable = |cause| tx.deployments.excuse(machine.name(), Error::Unreadable { pid: pid.clone(), cause });
    Ok(reopened.map_err(unreadable)?.map(|row| row.state))
}

/// What the keys of a step's effects are made from. It has nothing of the clock or of the log in it, so it is the same
/// when a backup is restored and the events come again. Where there is no id, the causes so far stand in for one.
fn cause(pid: &Pid, shape: &Shape, instance: Option<&Instance>, input: Input<'_>, command: Option<&Command>) -> u64 {
    let Some(instance) = instance else { return number(&(pid, "start")) };
    let causes = instance.causes;
    match (command, input) {
        (Some(Command { cause: Some(cause), .. }), _) => *cause,
        (Some(Command { id: Some(id), origin: Origin::Hook, event, .. }), _) => {
            // Whichever of its twins comes first, the effects are the same.
            let twinned = shape.events.iter().find(|it| it.twinned && it.name == *event);
            number(&(pid, "hook", twinned.and_then(|event| event.wire.iter().min()).unwrap_or(id)))
        }
        // A caller may use an id again once it is forgotten.
        (Some(Command { id: Some(id), data, .. }), _) => number(&(pid, "command", id, data)),
        (Some(Command { data, .. }), _) => number(&(pid, "event", causes, data)),
        (None, Input::Tick) => {
            let armed_by = instance.next_timers().map(|timer| *instance.armed_by.get(timer).unwrap_or(&causes));
            number(&(pid, "timer", armed_by.collect::<Vec<_>>()))
        }
        (None, _) => number(&(pid, "record", causes)),
    }
}

/// A field that the source lacks belongs to another version of it, and stays as it is.
fn pass_on_fields(old: &StoredRow, new: &mut StoredRow) {
    for (field, value) in &old.data {
        if !new.data.contains_key(field) {
            new.data.insert(field.clone(), value.clone());
            new.written.extend(old.written.get(field).map(|written| (field.clone(), written.clone())));
        }
    }
}

/// So does all else that a newer source wrote. `known` is as much of the old row as this one reads.
fn pass_on_the_rest(old: &StoredRow, known: &StoredRow, new: &mut StoredRow, newest: &Deployed) {
    if known.moved_by.is_none() && new.moved_by.is_none() {
        new.moved_by.clone_from(&old.moved_by);
    }
    for (field, written) in &old.written {
        if let Some(kept) = new.written.get_mut(field).filter(|kept| kept.stamp == written.stamp)
            && let Some(read) = known.written.get(field)
        {
            kept.tied.extend(written.tied.iter().filter(|event| !read.tied.contains(event)).cloned());
        }
    }
    for (history, states) in old.history.iter().filter(|(history, _)| !known.history.contains_key(*history)) {
        new.history.entry(history.clone()).or_insert_with(|| states.clone());
    }
    let active = active(&newest.shape, &new.state);
    let still_runs =
        |key: &str| key.rsplit_once('#').is_some_and(|(state, _)| active.iter().any(|it| it.name == state));
    let timers = old.timers.iter().filter(|(key, _)| !known.timers.contains_key(*key) && still_runs(key));
    new.timers.extend(timers.map(|(key, due)| (key.clone(), *due)));
    new.owed.extend(old.owed.iter().filter(|debt| !known.owed.contains(debt)).cloned());
}
