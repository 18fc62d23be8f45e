//! Gives a stored row the names of today's source.

use fromset::Time;
use fromset::json::StoredRow;
use fromset::json::shape::{Change, Part};

use super::plan::Plan;

pub(super) fn rename(row: &mut StoredRow, plan: &Plan<'_>) {
    for field in &plan.after.shape.fields {
        // A field that was set aside may have this name, and then it is the recorded one that was renamed.
        let is_former = |name: &&String| plan.before.is_none() || plan.renamed(Part::Field, name) == field.name;
        for former in field.was.iter().filter(is_former) {
            if !row.data.contains_key(&field.name) {
                row.rename_field(former, &field.name);
            }
        }
    }
    let state = |name: &str| plan.renamed(Part::State, name).to_owned();
    row.state = match state(&row.state) {
        same if same == row.state => row.state.split('+').map(state).collect::<Vec<_>>().join("+"),
        renamed => renamed,
    };
    carry_held(row, plan);
    let history = std::mem::take(&mut row.history).into_iter();
    row.history = history.map(|(name, states)| (state(&name), states.iter().map(|it| state(it)).collect())).collect();
    let events = row.written.values_mut().flat_map(|written| &mut written.tied).chain(&mut row.moved_by);
    events.for_each(|event| *event = plan.renamed(Part::Event, event).to_owned());
    row.owed.iter_mut().for_each(|debt| rename_debt(debt, plan));
    let timers = std::mem::take(&mut row.timers).into_iter();
    row.timers = timers.filter_map(|(key, due)| carry_timer(&key, due, plan)).collect();
    if let Some(recent) = &mut row.recent {
        recent.base.iter_mut().for_each(|base| rename(base, plan));
        for kept in &mut recent.events {
            kept.event.iter_mut().for_each(|event| *event = plan.renamed(Part::Event, event).to_owned());
            let effects = kept.emitted.iter_mut().chain(&mut kept.timed);
            effects.for_each(|effect| *effect = plan.renamed(Part::Effect, effect).to_owned());
        }
    }
}

/// A datum that its state no longer has is set aside as the field `State.datum`, so that no value is erased.
fn carry_held(row: &mut StoredRow, plan: &Plan<'_>) {
    for (state, data) in std::mem::take(&mut row.held) {
        let state = plan.renamed(Part::State, &state);
        let holds = plan.after.shape.states.iter().find(|it| it.name == state).map_or(&[][..], |it| &it.holds);
        for (name, value) in data {
            let datum =
                holds.iter().find(|it| it.name == name).or_else(|| holds.iter().find(|it| it.was.contains(&name)));
            match datum {
                Some(datum) => row.held.entry(state.to_owned()).or_default().insert(datum.name.clone(), value),
                None => row.data.insert(format!("{state}.{name}"), value),
            };
        }
    }
}

/// A debt is spelt `Event:Effect+Effect`, and then `#2` if an earlier one has that name.
fn rename_debt(debt: &mut String, plan: &Plan<'_>) {
    let (name, number) = debt.split_at(debt.find('#').unwrap_or(debt.len()));
    if let Some((event, effects)) = name.split_once(':') {
        let effects: Vec<_> = effects.split('+').map(|effect| plan.renamed(Part::Effect, effect)).collect();
        *debt = format!("{}:{}{number}", plan.renamed(Part::Event, event), effects.join("+"));
    }
}

/// A timer whose delay has changed is due that much earlier or later.
fn carry_timer(key: &str, due: Option<Time>, plan: &Plan<'_>) -> Option<(String, Option<Time>)> {
    let (former_state, name) = key.rsplit_once('#')?;
    let own_state = plan.renamed(Part::State, former_state);
    for change in &plan.changes {
        match change {
            Change::TimerRemoved { state, timer } if state == own_state && timer == name => return None,
            Change::TimerChanged { state, from, to, later_by } if state == own_state && from == name => {
                let shift = |due: Time| Time::from_unix_nanos(due.unix_nanos() + later_by).filter(|_| due != Time::MAX);
                return Some((format!("{state}#{to}"), due.map(|due| shift(due).unwrap_or(due))));
            }
            _ => {}
        }
    }
    Some((format!("{own_state}#{name}"), due))
}
