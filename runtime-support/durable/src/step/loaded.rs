//! Events that may be older than the export which their row was loaded from, and steps that emit nothing.

use fromset::json::StoredRow;
use fromset::json::shape::MergeRule;
use fromset::{Order, Reason, Stamp, Time, Verdict};

use crate::machine::{Decision, Event, Hosted, Input, Scene};
use crate::record::instance::{Loaded, Overtaken};

/// Takes away a step's effects. Its timers count from now, or a step long past would fire them at once.
pub(crate) fn hush(decision: &mut Decision, old: Option<&StoredRow>, now: Time) {
    decision.effects.clear();
    for (timer, due) in decision.row.timers.iter_mut().filter(|_| decision.row.recent.is_none()) {
        if old.is_none_or(|old| old.timers.get(timer) != Some(due)) {
            (*due, decision.deadline) = (None, Some(now));
        }
    }
}

/// Corrects the decision on an event whose row came from an export.
pub(super) fn judge(machine: &Hosted, loaded: &Loaded, scene: &Scene<'_>, input: Input<'_>, decision: &mut Decision) {
    let (Some(old), Input::Step(event, stamp) | Input::Settle(event, stamp)) = (scene.row, input) else { return };
    let by_version = stamp.version.zip(loaded.stamp.version).map(|(event, object)| event > object);
    if by_version.unwrap_or(stamp.at >= Some(loaded.before))
        || machine.shape.events.iter().any(|it| it.command && it.name == event.name)
    {
        return;
    }
    if matches!(input, Input::Step(..)) && is_unplaced(machine, loaded, old, stamp, decision) {
        hold_or_pass(machine, old, decision);
    }
    let is_news = |it: &&Overtaken| it.since.is_none_or(|since| stamp.at >= Some(since));
    let is_late = decision.from == decision.row.state && decision.reason.is_some_and(|it| it.verdict().is_final());
    if let Some(overtaken) = loaded.overtaken.as_deref().filter(is_news).filter(|_| is_late) {
        let tried = machine.rules.decide(&Scene { row: Some(&overtaken.row), ..*scene }, Input::Step(event, stamp));
        if let Some(tried) = tried.ok().filter(|it| it.reason.is_some_and(|it| it.verdict().is_final())) {
            (decision.effects, decision.overtaken) = (tried.effects, Some(Box::new(tried.row)));
        }
    } else if !decision.effects.is_empty() && is_covered(machine, loaded, scene, (event, stamp), decision) {
        decision.effects.clear();
    }
}

/// Whether neither the stamps nor the graph tell if the event came before the export.
fn is_unplaced(machine: &Hosted, loaded: &Loaded, old: &StoredRow, stamp: Stamp, decision: &Decision) -> bool {
    let order = machine.shape.delivery;
    let follows_a_newer_one = match order {
        Order::ByTime => old.moved_by.is_some() && stamp.at >= old.as_of.at,
        _ => old.as_of.version.is_some(),
    };
    order.has_stamps()
        && order.keep(loaded.stamp).is_none()
        && !follows_a_newer_one
        && !machine.graph.is_ahead(&decision.row.state, &decision.from)
}

/// An event that disputes the export needs a lookup. One that agrees leaves the row's stamps as unsure as they were.
fn hold_or_pass(machine: &Hosted, old: &StoredRow, decision: &mut Decision) {
    let (shape, new) = (&machine.shape, &mut decision.row);
    let is_exported = |name: &String| old.written.get(name).is_some_and(|written| written.tied.is_empty());
    let contested =
        shape.fields.iter().filter(|it| shape.replay || it.merge == Some(MergeRule::Latest) && is_exported(&it.name));
    let is_final = decision.reason.is_none_or(|reason| reason.verdict().is_final());
    let is_changed = |name: &String| old.data.get(name).is_some_and(|old| Some(old) != new.data.get(name));
    if decision.from != new.state || contested.clone().any(|it| is_changed(&it.name)) || shape.replay && !is_final {
        *new = old.clone();
        decision.effects.clear();
        decision.reason = Some(Reason::Tie);
        "the row is from an export of an unknown time, which may or may not have this event in it"
            .clone_into(&mut decision.explanation);
    } else if !shape.replay {
        (new.as_of, new.moved_by) = (old.as_of, old.moved_by.clone());
        new.written.extend(contested.filter_map(|it| Some((it.name.clone(), old.written.get(&it.name)?.clone()))));
    }
}

/// Whether the export had the event in it already, so that its effects were for whoever ran the business then.
fn is_covered(
    machine: &Hosted,
    loaded: &Loaded,
    scene: &Scene<'_>,
    (event, stamp): (&Event, Stamp),
    decision: &Decision,
) -> bool {
    let (Some(state), Some(old), true) = (&loaded.state, scene.row, decision.from == decision.row.state) else {
        return false;
    };
    match (stamp.version.zip(loaded.stamp.version), stamp.at.zip(loaded.stamp.at)) {
        (Some((event, object)), _) => event <= object,
        (_, Some((event, object))) => event <= object,
        _ if stamp.at.is_none() && decision.reason.is_some_and(|reason| reason.verdict() != Verdict::Ignore) => false,
        _ => {
            let as_loaded = StoredRow::new(state.clone(), old.data.clone());
            let tried = machine.rules.decide(&Scene { row: Some(&as_loaded), ..*scene }, Input::Step(event, stamp));
            let is_ahead =
                |it: Decision| it.from != it.row.state || it.reason.is_some_and(|it| it.verdict() == Verdict::Retry);
            !tried.is_ok_and(is_ahead)
        }
    }
}
