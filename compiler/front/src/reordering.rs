//! What `by sequence` adds to a machine, and what cannot go with it or with `replay`.

use fromset_ir::Compiled;
use fromset_ir::program::{Program, schedule};

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::model::{
    Ending, EnvelopeParts, Event, EventId, Machine, Rank, Reordering, Rule, RuleId, StateKind, Trigger, Type, WireName,
};
use fromset_core::Verdict;

/// An event that the machine does not know has to take its number, so it is made one that every state ignores.
pub(crate) fn add_unknown_event(machine: &mut Machine) {
    let takes_all = |event: &Event| event.wire_names.iter().any(|name| name.pattern == "*" && name.when.is_none());
    let (Some(first), false) = (machine.first_number(), machine.events.iter().any(takes_all)) else { return };
    let mut name = "Unknown".to_owned();
    while machine.events.iter().any(|event| event.ident.eq_ignore_ascii_case(&name)) {
        name += "Event";
    }
    let (id, span) = (EventId::new(machine.events.len()), machine.delivery_span.unwrap_or(machine.span));
    machine.events.push(Event {
        id,
        was: Vec::new(),
        ident: name.clone(),
        stored: name.clone(),
        name,
        span,
        docs: vec![" Stands for an event that the machine does not know, and only takes its number.".to_owned()],
        is_command: false,
        skips: false,
        payload: Vec::new(),
        wire_names: vec![WireName { pattern: "*".to_owned(), span, when: None }],
        envelope: EnvelopeParts::default(),
        snapshot: None,
    });
    let leaves = machine.states.iter().filter(|state| matches!(state.kind, StateKind::Atomic | StateKind::Final));
    machine.rules.push(Rule {
        id: RuleId::new(machine.rules.len()),
        span,
        trigger: Trigger::Event(id),
        from: leaves.map(|state| state.id).collect(),
        rank: Rank::Named,
        ending: Ending::Verdict(Verdict::Ignore),
        needs: None,
        guard: None,
        otherwise: None,
        rejections: [None; 2],
        block: Vec::new(),
    });
    machine.reordering = Some(Reordering::Sequence { first, unknown: Some(id) });
}

/// Whether all of the machine can go with its way of delivery.
pub(crate) fn check(compiled: &Compiled, report: &mut Report) -> bool {
    let machine = &compiled.machine;
    let Some(span) = machine.replay_span.or(machine.delivery_span).filter(|_| machine.reordering.is_some()) else {
        return true;
    };
    let (what, cause) = match obstacle_to_replay(compiled).filter(|_| machine.replay().is_some()) {
        _ if machine.typestate => ("`typestate`", "where an event leads is known only once its turn has come"),
        Some(obstacle) => obstacle,
        None => return true,
    };
    let (mode, help) = match machine.typestate {
        true if machine.replay().is_none() => ("by sequence", "remove one of them"),
        true => ("replay", "remove one of them"),
        false => {
            ("replay", "`delivery unordered by sequence;` allows it, if the sender numbers its events with no gap")
        }
    };
    let error = Diagnostic::error(Code::Unsupported, format!("`{mode}` cannot go with {what}"));
    report.push(error.at(span).with("note", cause).help(help));
    false
}

/// What it is, and why.
fn obstacle_to_replay(compiled: &Compiled) -> Option<(&'static str, &'static str)> {
    let machine = &compiled.machine;
    let lists = machine.events.iter().map(|it| &it.payload).chain(machine.effects.iter().map(|it| &it.params));
    let mut types: Vec<&Type> = lists.flatten().map(|param| &param.ty).collect();
    types.extend(machine.fields.iter().map(|field| &field.ty));
    types.extend(machine.states.iter().flat_map(|state| &state.holds).map(|datum| &datum.ty));
    let borrows = |ty: &&Type| matches!(ty.innermost(), Type::Opaque(text) if text.replace("&'static", "").replace("'static", "").contains(['&', '\'']));
    let mut asked = machine.guards.iter().flat_map(|guard| &guard.params);
    let has_start_values = |start: &Program| matches!(start, Program::End(ops, _) if schedule::of(machine, ops, true).is_ok_and(|it| !it.params.is_empty()));
    let crosses = machine.states.iter().flat_map(|it| it.enter.iter().chain(&it.exit)).any(|it| it.effect().is_some());
    let unrolled = compiled.unrolled.as_ref();
    Some(match () {
        () if !machine.generics.is_empty()
            || types.iter().any(borrows)
            || asked.any(|it| it.ty.is_mutable_reference()) =>
        {
            ("a generic or borrowed value", "the row keeps copies of its events, and of itself as it was")
        }
        () if machine.guards.iter().any(|guard| guard.returns.as_ref().is_some_and(|ty| !ty.is_understood())) => {
            ("a `fn` that gives a type of your own", "the row stores the host's answers, so as not to ask again")
        }
        () if unrolled.is_some_and(|it| machine.holder().is_some() && has_start_values(&it.start)) => {
            ("an initial state whose data has no `= value`", "a row starts with the first event that arrives")
        }
        () if crosses && unrolled.is_some_and(|it| !it.can_resync) => (
            "both a state's data and an effect in `enter` or `exit`",
            "those blocks follow the row's net change, which gives a state no values",
        ),
        () => return None,
    })
}
