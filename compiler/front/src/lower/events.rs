//! Events, commands and snapshots.

use std::collections::HashMap;

use fromset_core::Order;
use fromset_ir::sorting::Arrange;

use super::scope::{Declared, EventName, Reporter};
use super::settings::Spelling;
use super::{data, former, wire};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::links::PREVIOUS;
use crate::model::{Event, EventId, Snapshot, State, StateId};
use crate::syntax::tree::{self, Setting, Word};

pub(super) fn declare(declared: &mut Declared<'_>, spelling: Spelling, reporter: &mut Reporter<'_>) {
    let syntax = declared.syntax;
    let mut targets = snapshot_targets(declared);
    let mut owners = former::Owners::of(syntax.events.iter().map(|event| event.name));
    for (declaration, written) in syntax.events.iter().enumerate() {
        owners.claim(&written.was, reporter);
        let first = declared.machine.events.len();
        let targets = targets.remove(written.name.text).unwrap_or_default();
        let count = if written.by.is_some() { targets.len() } else { 1 };
        if !declared.names.events.declare(written.name, EventName { declaration, ids: first..first + count }, reporter)
        {
            continue;
        }
        if written.by.is_some() && first + count > limits::NAMES {
            let message = "with this snapshot's targets, there are more events than the limit of 65,535";
            return reporter.push(Diagnostic::error(Code::Limit, message).at(written.name.span));
        }
        let name = written.name.text;
        let payload = data::params(declared, &written.payload, reporter);
        data::refuse_moves(&written.payload, reporter);
        let event = Event {
            id: EventId::new(first),
            name: name.to_owned(),
            was: former::spelt(&written.was, spelling),
            ident: name.to_owned(),
            span: written.name.span,
            docs: written.docs.clone(),
            stored: spelling(name),
            is_command: written.is_command,
            skips: false,
            wire_names: wire::names(declared, &written.wire_groups, &payload, reporter),
            envelope: wire::overrides(&written.overrides, reporter),
            payload,
            snapshot: None,
        };
        let Some(by) = &written.by else {
            declared.machine.events.push(event);
            continue;
        };
        if targets.is_empty() && syntax.skipped.is_empty() {
            let unused = Diagnostic::warning(Code::Unused, format!("no rule gives the snapshot `{name}` a target"))
                .at(event.span);
            reporter
                .push(unused.about(name).help(format!("list its states: `on {name} from First -> Second | Third;`")));
        }
        let by = wire::read_place(by, &event.payload);
        let from = written.from.as_ref().filter(|from| can_link(declared, written, from, targets.len(), reporter));
        let from = from.map(wire::payload_place);
        let given = given_statuses(declared, written, &targets, reporter);
        for (offset, target) in targets.into_iter().enumerate() {
            let state = &declared.machine[target];
            let mut statuses: Vec<String> =
                given.iter().filter(|it| it.1 == target).map(|it| it.0.to_owned()).collect();
            for own in [&state.stored, &state.name].into_iter().chain(&state.was) {
                let is_taken = |other: &State| other.id != target && other.stored == *own;
                let is_free = given.iter().all(|it| it.0 != own)
                    && (*own == state.stored || !declared.machine.states.iter().any(is_taken));
                // Another case or separator is understood anyway.
                let bare = |name: &str| name.replace(['_', '-'], "").to_lowercase();
                if is_free && statuses.iter().all(|known| bare(known) != bare(own)) {
                    statuses.push(own.clone());
                }
            }
            let snapshot = Snapshot {
                name: name.to_owned(),
                was: event.was.clone(),
                by: by.clone(),
                from: from.clone(),
                statuses,
                target,
            };
            declared.machine.events.push(Event {
                id: EventId::new(first + offset),
                name: format!("{name}({})", state.name),
                was: former_names(&snapshot, state),
                ident: format!("{name}{}", state.name),
                snapshot: Some(snapshot),
                ..event.clone()
            });
        }
    }
    mark_early_skip(declared, reporter);
}

fn can_link(
    declared: &Declared<'_>,
    written: &tree::Event<'_>,
    from: &tree::Place,
    statuses: usize,
    reporter: &mut Reporter<'_>,
) -> bool {
    let (span, message, help) = match written.payload.iter().find(|param| param.name.text == PREVIOUS) {
        _ if declared.machine.delivery() == Order::BySequence => return false,
        _ if declared.machine.delivery() != Order::ByTime => (
            from.span,
            "`from` orders the snapshots of one time".to_owned(),
            "write `delivery unordered by time;`, or remove it",
        ),
        _ if statuses > limits::LINKED_STATUSES => (
            from.span,
            format!("with `from`, a snapshot has at most {} statuses", limits::LINKED_STATUSES),
            "remove it",
        ),
        Some(param) => {
            (param.name.span, format!("`from` gives the event a field `{PREVIOUS}`"), "give this one another name")
        }
        None => return true,
    };
    reporter.misplaced(span, message, help);
    false
}

/// The statuses after `as`, each with its state.
fn given_statuses<'w>(
    declared: &Declared<'_>,
    written: &'w tree::Event<'_>,
    targets: &[StateId],
    reporter: &mut Reporter<'_>,
) -> Vec<(&'w str, StateId)> {
    let mut given = Vec::new();
    let mut seen = HashMap::new();
    for (statuses, name) in &written.statuses {
        let Some(state) = declared.names.states.resolve(*name, reporter) else { continue };
        if !targets.contains(&state) {
            reporter.misplaced(
                name.span,
                format!("no rule of `{}` leads to `{}`", written.name.text, name.text),
                "add one",
            );
        }
        for status in statuses {
            match seen.insert(&status.value, status.span) {
                Some(first) => reporter.repeated(format!("{:?} is given twice", status.value), status.span, first),
                None => given.push((status.value.as_str(), state)),
            }
        }
    }
    given
}

/// A snapshot's event is named after its target too, so a rename of either renames it.
fn former_names(snapshot: &Snapshot, target: &State) -> Vec<String> {
    let mut names = Vec::new();
    for own in [std::slice::from_ref(&snapshot.name), &snapshot.was].concat() {
        for state in [std::slice::from_ref(&target.name), &target.was].concat() {
            names.push(format!("{own}({state})"));
        }
    }
    names.split_off(1)
}

/// The states that the rules of each snapshot lead to, in their declared order.
fn snapshot_targets<'a>(declared: &Declared<'a>) -> HashMap<&'a str, Vec<StateId>> {
    let snapshots = declared.syntax.events.iter().filter(|event| event.by.is_some());
    let mut targets: HashMap<&str, Vec<StateId>> = snapshots.map(|event| (event.name.text, Vec::new())).collect();
    if targets.is_empty() {
        return targets;
    }
    for rule in &declared.syntax.rules {
        let tree::Trigger::Events(events) = &rule.trigger else { continue };
        let (tree::Ending::Move { targets: names, .. } | tree::Ending::OneOf(names)) = &rule.ending else { continue };
        for (event, _) in events {
            if let Some(of_event) = targets.get_mut(event.text) {
                of_event.extend(names.iter().filter_map(|name| declared.names.states.get(name.text)));
            }
        }
    }
    for of_event in targets.values_mut() {
        of_event.arrange();
        of_event.dedup();
    }
    targets
}

fn mark_early_skip(declared: &mut Declared<'_>, reporter: &mut Reporter<'_>) {
    let mut all = false;
    for (span, setting) in &declared.syntax.settings {
        let Setting::EarlySkip(names) = setting else { continue };
        if declared.machine.reordering.is_some() {
            let note = Diagnostic::note(Code::Unused, "no event skips ahead, since each is decided in its turn");
            reporter.push(note.at(*span).help("remove `early skip`").fix(*span, ""));
            continue;
        }
        if declared.machine.order == Order::Ordered {
            reporter.misplaced(
                *span,
                "`early skip` needs unordered delivery",
                "in order, no event is early; add `delivery unordered;`",
            );
        }
        all |= names.is_empty();
        for &name in names {
            let ids = declared.names.events.resolve(name, reporter).map_or(0..0, |event| event.ids);
            for event in declared.machine.events.get_mut(ids).unwrap_or_default() {
                if event.is_command {
                    reporter.misplaced(
                        name.span,
                        format!("`{}` is a command, so it is never early", name.text),
                        "take it off the list",
                    );
                }
                event.skips = !event.is_command;
            }
        }
    }
    for event in declared.machine.events.iter_mut().filter(|_| all) {
        event.skips = !event.is_command;
    }
}

impl Declared<'_> {
    /// The event of this name, where a snapshot will not do.
    pub fn single_event(&self, name: Word<'_>, reporter: &mut Reporter<'_>) -> Option<EventId> {
        let event = self.names.events.resolve_use(name, reporter)?;
        if self.syntax.events[event.declaration].by.is_some() {
            reporter.misplaced(
                name.span,
                format!("`{}` is a snapshot, which only its sender posts", name.text),
                "name an event or a command",
            );
            return None;
        }
        Some(EventId::new(event.ids.start))
    }
}
