//! `object` and `index`, which a store reads.

use std::collections::HashMap;

use super::scope::{Declared, Reporter};
use super::wire;
use crate::model::{Condition, MappedCase, MappedValue, Mapping, Place, StateKind, Type};
use crate::source::Span;
use crate::syntax::tree::{self, Setting};

const ROLES: [&str; 4] = ["key", "at", "version", "since"];

pub(super) fn declare(declared: &mut Declared<'_>, reporter: &mut Reporter<'_>) {
    for (_, setting) in &declared.syntax.settings {
        match setting {
            Setting::Object(object) => declared.machine.object = Some(mapping(declared, object, reporter)),
            Setting::Index(names) => {
                for &name in names {
                    declared.machine.indexed.extend(declared.names.fields.resolve_use(name, reporter));
                }
            }
            _ => {}
        }
    }
}

fn mapping(declared: &Declared<'_>, object: &tree::Object<'_>, reporter: &mut Reporter<'_>) -> Mapping {
    let mut mapping = Mapping { status: Some(own_place(&object.by, reporter)), ..Mapping::default() };
    for (group, names) in &object.cases {
        let mut states = Vec::new();
        for &name in names {
            let Some(state) = declared.names.states.resolve(name, reporter) else { continue };
            if matches!(declared.machine[state].kind, StateKind::History { .. }) {
                reporter.misplaced(name.span, "no row is in a history state", "name one of the states beside it");
            }
            states.push(state);
        }
        let when = group.when.as_ref().and_then(|when| own_condition(declared, when, group.names[0].span, reporter));
        mapping.cases.push(MappedCase {
            statuses: group.names.iter().map(|it| it.value.clone()).collect(),
            when,
            states,
        });
    }
    let mut seen = HashMap::new();
    for tree::ObjectLine { name, places, holds } in &object.lines {
        if let Some(first) = seen.insert(name.text, name.span) {
            reporter.repeated(format!("`{}` is given twice", name.text), name.span, first);
        }
        let places: Vec<Place> = places.iter().map(|place| own_place(place, reporter)).collect();
        let field = declared.names.fields.mention(name.text, reporter);
        match (name.text, field) {
            ("key", _) => mapping.key.clone_from(&places),
            ("version", _) => mapping.version.clone_from(&places),
            ("at", None) => mapping.at.clone_from(&places),
            ("since", None) => mapping.since.clone_from(&places),
            (_, None) => _ = reporter.unknown("field", *name, &mut declared.names.fields.names().chain(ROLES), None),
            (_, Some(_)) => {}
        }
        let value = match holds {
            None => Some(MappedValue::At(places)),
            Some(when) if field.is_some_and(|field| *declared.machine[field].ty.innermost() == Type::Bool) => {
                own_condition(declared, when, name.span, reporter).map(MappedValue::Holds)
            }
            Some(_) => {
                reporter.misplaced(name.span, "only a `bool` field takes a condition", "name a place in the object");
                None
            }
        };
        mapping.fields.extend(field.zip(value));
    }
    mapping
}

fn own_place(written: &tree::Place, reporter: &mut Reporter<'_>) -> Place {
    refuse_header(&written.place, written.span, reporter);
    written.place.clone()
}

fn own_condition(
    declared: &Declared<'_>,
    written: &tree::Condition<'_>,
    span: Span,
    reporter: &mut Reporter<'_>,
) -> Option<Condition> {
    let when = wire::condition(declared, written, &[], reporter)?;
    let mut parts = vec![&when];
    while let Some(part) = parts.pop() {
        match part {
            Condition::Compare(place, ..) => refuse_header(place, span, reporter),
            Condition::Not(inner) => parts.push(inner),
            Condition::All(all) | Condition::Any(all) => parts.extend(all),
        }
    }
    Some(when)
}

fn refuse_header(place: &Place, span: Span, reporter: &mut Reporter<'_>) {
    if !matches!(place, Place::Data(_)) {
        reporter.misplaced(span, "an object comes without a request around it", "start the path at one of its members");
    }
}
