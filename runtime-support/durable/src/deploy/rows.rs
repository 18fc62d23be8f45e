//! Carries each row of a machine over to today's source, or counts it as unable to follow.

use fromset::json::shape::{Change, FieldShape, Part};
use fromset::json::{DecodeError, Object, StoredRow};
use fromset::{Order, Pid};
use serde_json::Value;

use super::findings::Findings;
use super::merges::note_writes;
use super::pages::Pages;
use super::plan::Plan;
use super::renames::rename;
use super::unrecorded::{name_timers, was_moved};
use crate::db::statements::rows;
use crate::machine::Input;
use crate::obstacle::Cause;
use crate::step::advance::set_alarm;
use crate::step::decide::decide;
use crate::step::take::take;
use crate::tx::Tx;
use crate::{Happened, Result};

pub(super) async fn carry_rows(tx: &mut Tx<'_>, plan: &mut Plan<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let mut pages = Pages::new(rows::PIDS_AFTER, plan.name());
    while let Some(pid) = pages.next(tx).await? {
        let mut row = tx.instance(&pid)?.row.clone();
        rename(&mut row, plan);
        for state in name_timers(tx, &pid, &mut row, plan).await? {
            findings.add(plan.name(), Cause::Timers(state), 1);
        }
        follow_pids(tx, &mut row, plan);
        check_removed_fields(&row, plan, findings);
        carry_stamps(tx, &pid, &mut row, plan, findings).await?;
        carry_window(&mut row, plan, findings);
        if opens(&row, plan, findings) && findings.is_clear() {
            note_writes(tx, &pid, &mut row, plan).await?;
            store(tx, &pid, row).await?;
        }
    }
    Ok(())
}

/// Writes the row if it has changed, or if what follows from it has: whether it has ended, and when it is next due.
async fn store(tx: &mut Tx<'_>, pid: &Pid, row: StoredRow) -> Result<()> {
    let is_carried = row != tx.instance(pid)?.row;
    if is_carried {
        tx.set_row(pid, row)?;
    }
    let decision = decide(tx, pid, Input::Open, None).await?;
    let instance = tx.instance(pid)?;
    // Views and indexes read what is stored, so a value that is now spelt otherwise is stored anew.
    let is_respelt = instance.row.data.iter().any(|(field, old)| decision.row.data.get(field) != Some(old));
    let is_changed = is_carried || is_respelt || decision.row.state != instance.row.state;
    let is_live = !instance.process.killed;
    if is_changed || is_live && (decision.is_final, decision.deadline) != (instance.ended, instance.deadline) {
        take(tx, pid, decision, Some(Happened::Deployed)).await?;
        set_alarm(tx, pid)?;
    }
    Ok(())
}

pub(super) fn holds_pids(plan: &Plan<'_>) -> bool {
    plan.machine.shape.fields.iter().any(is_pid)
}

fn is_pid(field: &FieldShape) -> bool {
    matches!(field.ty.as_str(), "Pid" | "Option<Pid>")
}

/// A pid holds the name of a machine, which may have been renamed.
fn follow_pids(tx: &Tx<'_>, row: &mut StoredRow, plan: &Plan<'_>) {
    for field in plan.machine.shape.fields.iter().filter(|field| is_pid(field)) {
        if let Some(value) = row.data.get_mut(&field.name)
            && let Some(pid) = value.as_str().and_then(Pid::parse).filter(|pid| !pid.machine().is_empty())
        {
            *value = tx.deployments.pid_today(&pid).as_str().into();
        }
    }
}

/// No value is ever erased. But one that nothing reads any more is probably a rename that lacks its `was`.
fn check_removed_fields(row: &StoredRow, plan: &mut Plan<'_>, findings: &mut Findings<'_>) {
    for (name, value) in &row.data {
        if name.starts_with(fromset::__private::OWN_FIELD)
            || plan.machine.shape.fields.iter().any(|field| field.name == *name)
        {
            continue;
        }
        let removed = Change::Removed { part: Part::Field, name: name.clone() };
        let holds_a_value = match &plan.before {
            Some(before) => {
                plan.changes.contains(&removed) && (before.defaults.get(name) != Some(value) || !is_blank(value))
            }
            None => !is_blank(value),
        };
        // Going back past two renames, a name that this field had may have passed to another.
        let has_lost_its_name = || {
            let mut former =
                plan.after.set_aside.iter().filter(|field| field.name == *name).flat_map(|field| &field.was);
            former.any(|former| plan.machine.shape.fields.iter().any(|field| field.name == *former))
        };
        if holds_a_value && (!plan.is_rollback || has_lost_its_name()) {
            findings.add(plan.name(), Cause::Change(removed), 1);
        }
        if plan.after.set_aside.iter().all(|field| field.name != *name) {
            let mut field = FieldShape::default();
            field.name.clone_from(name);
            plan.after.set_aside.push(field);
        }
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0)
}

/// A row that lacks the stamp by which its machine now orders would take any late event for a new one.
async fn carry_stamps(
    tx: &mut Tx<'_>,
    pid: &Pid,
    row: &mut StoredRow,
    plan: &Plan<'_>,
    findings: &mut Findings<'_>,
) -> Result<()> {
    let to = plan.machine.shape.delivery;
    let from = match &plan.before {
        Some(before) => before.shape.delivery,
        None if row.as_of.version.is_some() => Order::ByVersion,
        None if row.as_of.at.is_some() => Order::ByTime,
        None if to.has_stamps() && was_moved(tx, pid, plan).await? => Order::Unordered,
        None => to,
    };
    // A number in a sequence is a version too.
    if from == to || (from, to) == (Order::BySequence, Order::ByVersion) {
        return Ok(());
    }
    if tx.instance(pid)?.landed > 0 && to.has_stamps() {
        findings.add(plan.name(), Cause::Change(Change::Delivery { from, to }), 1);
    }
    row.as_of = to.keep(row.as_of);
    row.moved_by = None;
    row.written.values_mut().for_each(|written| written.stamp = to.keep(written.stamp));
    Ok(())
}

/// A row that begins to keep events can place none before the last that wrote to it. One that stops forgets them.
fn carry_window(row: &mut StoredRow, plan: &Plan<'_>, findings: &mut Findings<'_>) {
    let order = plan.machine.shape.delivery;
    if plan.changes.contains(&Change::Replay { is_on: true }) {
        let stamps = row.written.values().map(|written| written.stamp).filter(|stamp| !stamp.is_none());
        row.as_of = stamps.fold(row.as_of, |last, stamp| if order.compare(stamp, last).is_gt() { stamp } else { last });
    }
    if !plan.machine.shape.replay && row.recent.take().is_some_and(|recent| recent.displaced > 0) {
        findings.add(plan.name(), Cause::Change(Change::Replay { is_on: false }), 1);
    }
}

/// Whether today's source opens the row, with the value of each retyped field as it was.
fn opens(row: &StoredRow, plan: &Plan<'_>, findings: &mut Findings<'_>) -> bool {
    let mut fits = true;
    for change in &plan.changes {
        let Change::Retyped { field, to, .. } = change else { continue };
        let Some(value) = value_of(row, field) else { continue };
        let mut alone = StoredRow::new(row.state.clone(), Object::from_iter([(field.clone(), value.clone())]));
        alone.held.clone_from(&row.held);
        // An enum, whose type lists its names, reads a former name and writes today's.
        let is_enum = to.ends_with('}');
        let is_kept = match plan.machine.rules.reopen(&alone) {
            Ok(read) => value_of(&read, field).is_some_and(|read| is_enum || is_same(value, read)),
            Err(cause) => matches!(cause, DecodeError::UnknownState(_)),
        };
        if !is_kept {
            findings.add(plan.name(), Cause::Change(change.clone()), 1);
            fits = false;
        }
    }
    fits && plan.machine.rules.reopen(row).map_err(|cause| findings.strand(plan.name(), &row.state, cause)).is_ok()
}

/// A field, or for `State.datum` a state's datum.
fn value_of<'r>(row: &'r StoredRow, name: &str) -> Option<&'r Value> {
    let held = || name.rsplit_once('.').and_then(|(state, datum)| row.held.get(state)?.get(datum));
    held().or_else(|| row.data.get(name))
}

/// `5` is `5.0`, but a large integer is not the float next to it.
fn is_same(a: &Value, b: &Value) -> bool {
    let whole = |value: &Value| {
        let number = value.as_number()?;
        number.as_i128().or_else(|| number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i128))
    };
    a == b || whole(a).is_some() && whole(a) == whole(b)
}
