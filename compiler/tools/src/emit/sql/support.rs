//! Names what a machine does that SQL cannot.

use super::options::Options;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::matrix::{Decision, Matrix, Position, Test};
use crate::model::{Expr, ExprKind, Machine, Merge, Rule, StateId, Statement, Trigger, Type, Value};
use crate::reach::out_of_reach;
use crate::source::Span;

const ELSEWHERE: &str = "step the machine in Rust, or in the durable runtime";

pub fn check(machine: &Machine, matrix: &Matrix, options: &Options, report: &mut Report) {
    if let Some(span) = machine.replay_span {
        let error =
            unsupported(span, "SQL cannot do `replay`: a statement cannot fold a row's events again".to_owned());
        report.push(error.help(format!("{ELSEWHERE}; or write `by sequence`, if the sender numbers its events")));
    }
    rules(machine, report);
    own_rust(machine, report);
    storage(machine, options, report);
    if machine.is_chart {
        chart_blocks(machine, matrix, report);
        chart_pairs(machine, matrix, report);
    }
}

fn unsupported(span: Span, message: String) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, message).at(span)
}

/// Rust in an effect's argument is no obstacle, since that argument is left to the caller.
fn own_rust(machine: &Machine, report: &mut Report) {
    let statements = machine.blocks().flatten().filter(|it| it.field().is_some() || !it.is_straight());
    let guards = machine.rules.iter().filter_map(|rule| rule.guard.as_deref());
    let exprs =
        statements.flat_map(Statement::exprs).chain(guards).chain(machine.fields.iter().flat_map(|it| &it.made_by));
    report.extend(exprs.filter_map(|expr| out_of_reach(machine, expr, "SQL")));
    if let Some(state) = machine.holder() {
        let message = format!("SQL has no column for the data of `{}`", state.name);
        report.push(unsupported(state.span, message).help(format!("declare it with `data`; or {ELSEWHERE}")));
    }
    report.extend(machine.clock.map(|clock| unsupported(clock.span, "SQL cannot keep a `clock`".to_owned())));
}

fn rules(machine: &Machine, report: &mut Report) {
    let mut check_guards = |expr: &Expr| {
        expr.walk(&mut |part| {
            if let ExprKind::Guard(guard, _) = part.kind
                && part.ty == Type::Bool
            {
                let message = format!("SQL cannot ask the host guard `{}`", machine[guard].name);
                report.push(unsupported(part.span, message).help("pass its answer as a `bool` field of the event"));
            }
        });
    };
    machine.rules.iter().filter_map(|rule| rule.guard.as_deref()).for_each(&mut check_guards);
    machine.blocks().flatten().filter(|it| it.field().is_some()).flat_map(Statement::exprs).for_each(check_guards);

    for rule in &machine.rules {
        if let Some(needs) = &rule.needs {
            let message = format!("SQL cannot check `needs {}`: a statement locks only its own row", needs.machine);
            report.push(unsupported(needs.span, message).help(ELSEWHERE));
        }
        if let Trigger::After(_) | Trigger::Every(_) = rule.trigger {
            let timer = if matches!(rule.trigger, Trigger::After(_)) { "after" } else { "every" };
            let message = format!("SQL cannot fire the timer of an `{timer}` rule");
            report.push(unsupported(rule.span, message).help("make it a `command`, and run that on a schedule"));
        }
    }
    for statement in machine.blocks().flatten() {
        if let Some(process) = statement.effect().and_then(|effect| machine[effect].process.as_ref()) {
            let error = unsupported(statement.span(), format!("SQL cannot carry out `{}`", process.verb.name()));
            report.push(error.help("processes need the durable runtime"));
        }
    }
}

fn storage(machine: &Machine, options: &Options, report: &mut Report) {
    let dialect = options.dialect;
    for field in &machine.fields {
        let of_default = || dialect.objection_to_value(field.default.as_ref()?);
        if let Some(objection) = dialect.objection_to_type(&field.ty).or_else(of_default) {
            let message = format!("{} cannot store `{}: {}`: {objection}", dialect.name(), field.name, field.ty);
            report.push(unsupported(field.span, message));
        }

        if field.merge == Some(Merge::Sum) && !options.unique_ids && machine.is_sent(field.id) {
            let message = format!("SQL cannot keep the `sum` `{}` without ids: a repeat would count twice", field.name);
            let help =
                "drop repeated ids in the statement's own transaction, and say so with `fromset sql --unique-ids`";
            report.push(unsupported(field.span, message).help(help));
        }
    }
    for state in &machine.states {
        let mut names = [&state.stored].into_iter().chain(&state.was);
        if let Some(objection) = names.find_map(|it| dialect.objection_to_value(&Value::String(it.as_str().into()))) {
            report.push(unsupported(state.span, format!("SQL cannot store the name of `{}`: {objection}", state.name)));
        }
    }
}

/// The matrix names one rule for a step of a statechart, so nothing else in that step may change or reject it.
fn chart_blocks(machine: &Machine, matrix: &Matrix, report: &mut Report) {
    let matters = |statement: &&Statement| statement.field().is_some() || statement.exprs().iter().any(Expr::can_fail);
    let mut refuse = |span, place| {
        let message = format!("in a statechart, SQL cannot assign or do arithmetic {place}");
        report.push(unsupported(span, message).help(ELSEWHERE));
    };
    let of_states = machine.states.iter().flat_map(|state| [&state.enter, &state.exit, &state.initial.block]);
    for statement in of_states.chain([&machine.initial.block]).flatten().filter(matters) {
        refuse(statement.span(), "on entering or leaving a state");
    }
    for rule in &machine.rules {
        let guard = rule.guard.as_ref().filter(|guard| guard.can_fail()).map(|guard| guard.span);
        if let Some(span) = guard.or_else(|| rule.block.iter().find(matters).map(Statement::span))
            && let Some(place) = obstacle(machine, matrix, rule)
        {
            refuse(span, place);
        }
    }
}

fn is_active(machine: &Machine, position: &Position, state: StateId) -> bool {
    position.leaves.iter().flat_map(|&leaf| machine.lineage(leaf)).any(|node| node == state)
}

/// Why the matrix may not name this rule in a step that runs it.
fn obstacle(machine: &Machine, matrix: &Matrix, rule: &Rule) -> Option<&'static str> {
    let Some(event) = rule.event() else { return Some("in a rule that no event triggers") };
    if machine.blocks().flatten().any(|it| matches!(it, Statement::Raise { event: raised, .. } if *raised == event)) {
        return Some("for an event that is raised");
    }
    let of_event = machine.rules.iter().filter(|other| other.event() == Some(event));
    let sources: Vec<StateId> = of_event.flat_map(|other| other.from.iter().copied()).collect();
    let is_shared = matrix.written.positions.iter().filter(|position| position.leaves.len() > 1).any(|position| {
        let mut active = sources.iter().filter(|&&source| is_active(machine, position, source));
        active.next().is_some_and(|first| active.any(|other| other != first))
    });
    is_shared.then_some("for an event that several regions take at once")
}

fn chart_pairs(machine: &Machine, matrix: &Matrix, report: &mut Report) {
    for event in &machine.events {
        let unsettled = matrix.positions().find_map(|at| {
            let mut found = None;
            matrix.cell(event.id, at).decision.walk(&mut |decision| {
                if let Decision::If { test: Test::Chart(words), .. } = decision {
                    found = found.or(Some((at, words)));
                }
            });
            found
        });
        if let Some((at, words)) = unsettled {
            let message = format!("SQL cannot decide `{}` in `{}`: it depends on {words}", event.name, matrix[at].name);
            let note = "a row holds its configuration alone: no history, and no guards past the first step";
            report.push(unsupported(event.span, message).with("note", note).help(ELSEWHERE));
        }
    }
}
