//! Machines whose rows put their events back in order.
//!
//! Under `by sequence` the rules meet the sender's own history, so the row and the effects are the sender's. Under
//! `replay` they meet every history with some events left out, and in the end the whole. So the row is the sender's, but
//! an effect that was emitted on the way stays emitted. `gaps` rules that out where it can, and `search` looks for it.

mod gaps;
mod rules;
mod search;

use fromset_core::Order;
use fromset_core::replay::KEPT_EVENTS;
use fromset_ir::matrix::Matrix;
use fromset_ir::{Assurance, Compiled, Proof};

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::model::{Event, Expr, ExprKind, Machine, Statement, Trigger};

pub fn assure(compiled: &Compiled, report: &mut Report) -> Assurance {
    let machine = &compiled.machine;
    let mut assurance = Assurance {
        effects: Proof::Proved,
        wrong_effects: Vec::new(),
        lookups: compiled.can_look_up(),
        needs_ids: false,
        needs_short_waits: false,
        provisos: provisos(compiled),
    };
    if machine.replay().is_none() {
        return assurance;
    }
    if let Some(note) = open_tie(compiled) {
        assurance.lookups = true;
        report.push(note);
    }
    let counts = crate::sender::counted_effects(machine);
    if !counts.contains(&true) || compiled.matrix.as_ref().is_some_and(|it| gaps::are_harmless(machine, it, &counts)) {
        return assurance;
    }
    let (faults, depth) = search::run(compiled, &counts);
    assurance.wrong_effects = faults.iter().filter_map(|fault| fault.subject.clone()).collect();
    assurance.wrong_effects.dedup();
    assurance.effects = match unsampled(machine) {
        _ if !faults.is_empty() => Proof::Failed,
        Some(expr) => {
            let message = format!("the effects of `{}` are not proved: they depend on `{}`", machine.name, expr.text);
            let help = "an effect is safe if it reads only its event, in every rule of that event alike";
            report.push(Diagnostic::note(Code::Unproven, message).at(expr.span).about(&machine.name).help(help));
            Proof::Unproven(expr.text.clone())
        }
        None => Proof::Bounded(depth),
    };
    report.extend(faults);
    assurance
}

fn provisos(compiled: &Compiled) -> Vec<String> {
    let machine = &compiled.machine;
    let mut provisos = vec![match machine.replay() {
        Some(policy) => format!("none is more than {} or {KEPT_EVENTS} events late", spelt(policy.window.as_secs())),
        None => "each row's events are numbered with no gap".to_owned(),
    }];
    let repeats = |event: &Event| compiled.matrix.as_ref().is_none_or(|matrix| can_follow(matrix, event, event));
    if machine.delivery() == Order::ByTime && sent(machine).any(repeats) {
        provisos.push("equal events of one time have ids".to_owned());
    }
    let acts_outside = |kind: &ExprKind| match kind {
        ExprKind::Guard(guard, _) => !machine[*guard].is_pure,
        ExprKind::Rust(rust, _) => rust.is_active,
        _ => false,
    };
    if machine.exprs().iter().any(|expr| expr.find(acts_outside).is_some()) {
        provisos.push("the host's answers do not depend on when it is asked".to_owned());
    }
    if machine.events.iter().any(|event| event.is_command) {
        provisos.push("no command gets ahead of an event that came before it".to_owned());
    }
    if machine.replay().is_none() && delay(machine).is_some() {
        provisos.push("no timer gets ahead of an event that came before it".to_owned());
    }
    provisos
}

fn spelt(seconds: u64) -> String {
    let (size, unit) = [(86_400, "d"), (3_600, "h"), (60, "m")]
        .into_iter()
        .find(|it| seconds.is_multiple_of(it.0))
        .unwrap_or((1, "s"));
    format!("{}{unit}", seconds / size)
}

fn sent(machine: &Machine) -> impl Iterator<Item = &Event> + Clone {
    machine.events.iter().filter(|event| !event.is_command)
}

fn can_follow(matrix: &Matrix, later: &Event, earlier: &Event) -> bool {
    let behind = matrix.graph.reachable_from(&matrix.row(earlier.id).results);
    matrix.row(later.id).from.iter().any(|&from| behind.contains(from))
}

/// A tie has one legal order unless two of its events can both come next, and one history can hold both.
fn open_tie(compiled: &Compiled) -> Option<Diagnostic> {
    let machine = &compiled.machine;
    let can_swap = |first: &Event, second: &Event| {
        compiled.matrix.as_ref().is_none_or(|matrix| {
            let [these, those] = [first, second].map(|event| &matrix.row(event.id).from);
            (first.id != second.id || !first.payload.is_empty())
                && these.iter().any(|from| those.binary_search(from).is_ok())
                && can_follow(matrix, second, first)
        })
    };
    let events = sent(machine).filter(|_| machine.delivery() == Order::ByTime);
    let (first, second) =
        events.clone().find_map(|first| Some((first, events.clone().find(|it| can_swap(first, it))?)))?;
    let pair = match first.id == second.id {
        true => format!("two `{}` events", first.name),
        false => format!("`{}` and `{}`", first.name, second.name),
    };
    let message = format!("{pair} of one time may need the sender's record, if their orders end differently");
    let help = "write `by version` if the sender numbers its events. Otherwise, answer lookups with `resync` and write \
                `allow needs_lookup;`";
    Some(Diagnostic::note(Code::NeedsLookup, message).at(first.span).about(&machine.name).help(help))
}

fn delay(machine: &Machine) -> Option<&Expr> {
    machine.rules.iter().find_map(|rule| match &rule.trigger {
        Trigger::After(delay) | Trigger::Every(delay) => Some(&**delay),
        _ => None,
    })
}

/// What the search's few payloads and times cannot stand for.
fn unsampled(machine: &Machine) -> Option<&Expr> {
    let deciding = machine.blocks().flatten().filter(|it| it.field().is_none()).flat_map(Statement::exprs);
    let mut exprs = machine.rules.iter().filter_map(|rule| rule.guard.as_deref()).chain(deciding);
    exprs.find(|expr| expr.reads_beyond_event(machine).is_some() || expr.rust().is_some()).or_else(|| delay(machine))
}
