//! Fields, guards and effects.

use std::collections::HashMap;

use fromset_core::Order;

use super::scope::{Declared, Reporter};
use super::{constants, former, wire};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Effect, EffectId, EventId, Field, FieldId, Guard, GuardId, Merge, Param, Type};
use crate::source::Span;
use crate::syntax::tree::{self, Word};

pub(super) fn declare(declared: &mut Declared<'_>, text: &str, reporter: &mut Reporter<'_>) {
    let syntax = declared.syntax;
    let mut defaults = Vec::new();
    let mut owners = former::Owners::of(syntax.fields.iter().map(|field| field.name));
    for field in &syntax.fields {
        owners.claim(&field.was, reporter);
        let id = FieldId::new(declared.machine.fields.len());
        let span = field.name.span;
        if let Some(constant) = declared.names.consts.get(field.name.text) {
            reporter.repeated(
                format!("`{}` is both a field and a const", field.name.text),
                span,
                declared.machine[constant].span,
            );
        }
        if declared.names.fields.declare(field.name, id, reporter) {
            let ty = declared.type_of(field.ty, span, reporter);
            let merge =
                field.merge.inspect(|&(merge, at)| check_merge(declared.machine.delivery(), merge, &ty, at, reporter));
            let name = field.name.text.to_owned();
            let docs = field.docs.clone();
            // In the sender's order the last write wins, and a `+=` adds once.
            let is_needed =
                |it: &Merge| declared.machine.reordering.is_none() || !matches!(it, Merge::Latest | Merge::Sum);
            let merge = merge.map(|(merge, _)| merge).filter(is_needed);
            let was = former::plain(&field.was);
            declared.machine.fields.push(Field { id, name, was, span, docs, ty, default: None, made_by: None, merge });
            defaults.extend(field.default.as_ref().map(|expr| (id, expr)));
        }
    }
    for guard in &syntax.guards {
        let id = GuardId::new(declared.machine.guards.len());
        if let Some(event) = guard.fails {
            reporter.misplaced(event.span, "a guard has no `fails`", "only an effect can fail with an event");
        }
        if let Some(former) = guard.was.first() {
            reporter.misplaced(former.name.span, "a guard has no `was`", "nothing is stored under a guard's name");
        }
        if declared.names.guards.declare(guard.name, id, reporter) {
            let name = guard.name.text.to_owned();
            let docs = guard.docs.clone();
            let params = plain_params(declared, guard, reporter);
            refuse_moves(&guard.params, reporter);
            let returns = guard.returns.map(|ty| declared.type_of(ty, guard.name.span, reporter));
            declared.machine.guards.push(Guard {
                id,
                name,
                span: guard.name.span,
                docs,
                params,
                returns,
                is_pure: guard.is_pure,
            });
        }
    }
    let mut owners = former::Owners::of(syntax.effects.iter().map(|effect| effect.name));
    for effect in &syntax.effects {
        owners.claim(&effect.was, reporter);
        let id = EffectId::new(declared.machine.effects.len());
        if declared.names.effects.declare(effect.name, id, reporter) {
            let name = effect.name.text.to_owned();
            let docs = effect.docs.clone();
            let params = plain_params(declared, effect, reporter);
            let offered: Vec<_> = params.iter().map(|param| (param.name.as_str(), &param.ty)).collect();
            let fails = effect.fails.and_then(|event| declared.reply(event, &offered, true, reporter));
            declared.machine.effects.push(Effect {
                id,
                name,
                was: former::plain(&effect.was),
                span: effect.name.span,
                docs,
                params,
                fails,
                process: None,
            });
        }
    }
    for (id, expr) in defaults {
        let field = &declared.machine[id];
        match constants::value(declared, expr, field.span, &field.ty, text, reporter) {
            Some(Ok(value)) => declared.machine.fields[id.index()].default = Some(value),
            Some(Err(rust)) => declared.machine.fields[id.index()].made_by = Some(rust),
            None => {}
        }
    }
}

fn check_merge(order: Order, merge: Merge, ty: &Type, span: Span, reporter: &mut Reporter<'_>) {
    let name = merge.name();
    let wanted = match merge {
        _ if order == Order::Ordered => {
            let help = "in order, the last write wins; remove the rule, or add `delivery unordered;`";
            return reporter.misplaced(span, format!("`{name}` needs unordered delivery"), help);
        }
        Merge::Sum if !ty.is_number() && *ty != Type::Duration => "a number or a `Duration`",
        Merge::Max | Merge::Min if !ty.is_understood() => "a type that the compiler can compare",
        _ => return,
    };
    reporter.push(Diagnostic::error(Code::TypeMismatch, format!("`{name}` needs {wanted}, not `{ty}`")).at(span));
}

pub(super) fn refuse_moves(params: &[tree::Param<'_>], reporter: &mut Reporter<'_>) {
    for span in params.iter().filter_map(|param| param.moved) {
        let help = "an event owns its payload already, and a question only borrows, since the step may yet be refused";
        reporter.misplaced(span, "only an effect's parameter has `move`", help);
    }
}

fn plain_params(
    declared: &mut Declared<'_>,
    signature: &tree::Signature<'_>,
    reporter: &mut Reporter<'_>,
) -> Vec<Param> {
    for place in signature.params.iter().filter_map(|param| param.place.as_ref()) {
        reporter.misplaced(place.span, "only an event's field has a path", "the rule that uses it passes the value");
    }
    params(declared, &signature.params, reporter)
}

pub(super) fn params(
    declared: &mut Declared<'_>,
    written: &[tree::Param<'_>],
    reporter: &mut Reporter<'_>,
) -> Vec<Param> {
    let mut seen = HashMap::new();
    let lower = |param: &tree::Param<'_>| {
        let span = param.name.span;
        if let Some(first) = seen.insert(param.name.text.to_owned(), span) {
            reporter.repeated(format!("`{}` is declared twice in this list", param.name.text), span, first);
        }
        let ty = declared.type_of(param.ty, span, reporter);
        let place = param.place.as_ref().map(wire::payload_place);
        Param {
            name: param.name.text.to_owned(),
            span,
            docs: param.docs.clone(),
            ty,
            place,
            is_moved: param.moved.is_some(),
        }
    };
    written.iter().map(lower).collect()
}

impl Declared<'_> {
    /// An event that the runtime delivers as an answer. Its payload is filled by name from `offered`, and from the
    /// answer's own `pid` and, after a failure, `reason`.
    pub fn reply(
        &self,
        name: Word<'_>,
        offered: &[(&str, &Type)],
        is_failure: bool,
        reporter: &mut Reporter<'_>,
    ) -> Option<EventId> {
        let event = &self.machine[self.single_event(name, reporter)?];
        let own = [("pid", &Type::Pid), ("reason", &Type::String)];
        let sources = || offered.iter().chain(&own[..if is_failure { 2 } else { 1 }]);
        for param in &event.payload {
            let problem = match sources().find(|(source, _)| *source == param.name) {
                Some((_, ty)) if param.ty == **ty || param.ty == Type::option((*ty).clone()) => continue,
                Some((_, ty)) => format!(
                    "`{}` of `{}` is a `{}`, and would be filled with a `{ty}`",
                    param.name, event.name, param.ty
                ),
                None if matches!(param.ty, Type::Option(_)) => continue,
                None => format!("nothing fills `{}` of `{}`", param.name, event.name),
            };
            let names = crate::diagnostic::listing(sources().map(|(name, _)| name), "and");
            let diagnostic =
                Diagnostic::error(Code::TypeMismatch, problem).at(name.span).related(param.span, "declared here");
            reporter.push(diagnostic.help(format!("this answer's fields are filled by name, from {names}")));
        }
        Some(event.id)
    }
}
