//! Wire names, their conditions, and places in a webhook.

use std::collections::HashMap;

use super::literal::{self, Number};
use super::scope::{Declared, Reporter};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{BinaryOp, Condition, EnvelopeParts, Literal, Param, Place, Segment, Value, WireName};
use crate::syntax::tree;

type Slot = fn(&mut EnvelopeParts) -> &mut Vec<Place>;

const SLOTS: &[(&str, Slot)] = &[
    ("each", |parts| &mut parts.each),
    ("event", |parts| &mut parts.event),
    ("id", |parts| &mut parts.id),
    ("key", |parts| &mut parts.key),
    ("at", |parts| &mut parts.at),
    ("version", |parts| &mut parts.version),
    ("data", |parts| &mut parts.data),
];

pub(super) fn envelope_parts(written: &[tree::EnvelopePart<'_>], reporter: &mut Reporter<'_>) -> EnvelopeParts {
    let mut parts = EnvelopeParts::default();
    let mut seen = HashMap::new();
    for part in written {
        if let Some(first) = seen.insert(part.name.text, part.name.span) {
            reporter.repeated(format!("`{}` is given twice", part.name.text), part.name.span, first);
        }
        if let Some(slot) = reporter.one_of("envelope part", part.name, SLOTS) {
            check_form(part, reporter);
            *slot(&mut parts) = part.places.iter().map(|written| from_element(&written.place)).collect();
        }
    }
    parts
}

fn check_form(part: &tree::EnvelopePart<'_>, reporter: &mut Reporter<'_>) {
    for (index, tree::Place { place, span }) in part.places.iter().enumerate() {
        match (part.name.text, place) {
            ("each", _) if index > 0 || !matches!(place, Place::Data(_)) => {
                reporter.misplaced(*span, "`each` is one path in the body", "for another list, write another machine");
            }
            ("at" | "version" | "data", Place::Joined(_)) => {
                reporter.misplaced(*span, "only `key`, `id` and `event` have several parts", "name one place");
            }
            _ => {}
        }
    }
}

/// An event's own block, which is read once its element has been found.
pub(super) fn overrides(written: &[tree::EnvelopePart<'_>], reporter: &mut Reporter<'_>) -> EnvelopeParts {
    for part in written.iter().filter(|part| part.name.text == "each") {
        reporter.misplaced(part.name.span, "`each` is the same for all events", "move it to the machine's `envelope`");
    }
    envelope_parts(written, reporter)
}

/// In an envelope, a path starts at the body or its element.
fn from_element(written: &Place) -> Place {
    match rooted(written) {
        Place::Data(path) => Place::Body(path),
        Place::Joined(parts) => Place::Joined(parts.iter().map(from_element).collect()),
        other => other,
    }
}

/// A path starts in the envelope's `data`, unless it starts with `body`.
pub(super) fn payload_place(written: &tree::Place) -> Place {
    rooted(&written.place)
}

fn rooted(written: &Place) -> Place {
    match (written, written.path()) {
        (Place::Data(_), [Segment::Key(first), rest @ ..]) if first == "body" => Place::Request(rest.to_vec()),
        _ => written.clone(),
    }
}

/// As `payload_place`, where a payload field's name stands for that field's own place.
pub(super) fn read_place(written: &tree::Place, payload: &[Param]) -> Place {
    let Place::Data(path) = &written.place else { return written.place.clone() };
    let Some((Segment::Key(first), rest)) = path.split_first() else { return written.place.clone() };
    match payload.iter().find(|param| param.name == *first).map(|param| &param.place) {
        None => payload_place(written),
        Some(None) => written.place.clone(),
        Some(Some(own)) if !rest.iter().any(|step| matches!(step, Segment::Convert(_) | Segment::Decimal(_))) => {
            own.clone().and(rest)
        }
        // A conversion is of what the sender wrote.
        Some(Some(_)) => payload_place(written),
    }
}

pub(super) fn names(
    declared: &Declared<'_>,
    groups: &[tree::WireGroup<'_>],
    payload: &[Param],
    reporter: &mut Reporter<'_>,
) -> Vec<WireName> {
    let mut names = Vec::new();
    for group in groups {
        let when = group.when.as_ref().and_then(|when| condition(declared, when, payload, reporter));
        names.extend(group.names.iter().map(|name| WireName {
            pattern: name.value.clone(),
            span: name.span,
            when: when.clone(),
        }));
    }
    names
}

pub(super) fn condition(
    declared: &Declared<'_>,
    written: &tree::Condition<'_>,
    payload: &[Param],
    reporter: &mut Reporter<'_>,
) -> Option<Condition> {
    let mut each = |all: &[tree::Condition<'_>]| {
        let lowered: Vec<_> = all.iter().map(|one| condition(declared, one, payload, reporter)).collect();
        lowered.into_iter().collect::<Option<Vec<_>>>()
    };
    Some(match written {
        tree::Condition::Place(place) => {
            Condition::Compare(read_place(place, payload), BinaryOp::Eq, Literal::Bool(true))
        }
        tree::Condition::All(all) => Condition::All(each(all)?),
        tree::Condition::Any(any) => Condition::Any(each(any)?),
        tree::Condition::Not(inner) => Condition::Not(Box::new(condition(declared, inner, payload, reporter)?)),
        tree::Condition::Compare(place, op, value) => {
            let Some(literal) = literal(declared, value) else {
                let diagnostic =
                    Diagnostic::error(Code::TypeMismatch, "`when` compares with a literal or a const").at(value.span);
                return reporter.fail(diagnostic.help("write a string in quotes, a number, `true`, `false` or `None`"));
            };
            check_against_field(place, payload, &literal, value, reporter);
            Condition::Compare(read_place(place, payload), *op, literal)
        }
    })
}

/// A comparison of a declared field with a literal of another kind could never hold.
fn check_against_field(
    place: &tree::Place,
    payload: &[Param],
    literal: &Literal,
    value: &tree::Expr<'_>,
    reporter: &mut Reporter<'_>,
) {
    use crate::model::Type;
    let Some(param) = payload.iter().find(|param| place.place == Place::Data(vec![Segment::Key(param.name.clone())]))
    else {
        return;
    };
    let fits = match (param.ty.innermost(), literal) {
        (_, Literal::Null) | (Type::Bool, Literal::Bool(_)) | (Type::String, Literal::String(_)) => true,
        (Type::Int(_) | Type::F64, literal) => matches!(literal, Literal::Int(_) | Literal::Float(_)),
        (Type::Enum(declared), literal) => matches!(literal, Literal::String(text) if declared.find(text).is_some()),
        (ty, _) => !matches!(ty, Type::Bool | Type::String),
    };
    if !fits {
        let diagnostic = Diagnostic::error(
            Code::TypeMismatch,
            format!("`{}` is a `{}`, and never equals this", param.name, param.ty),
        );
        reporter.push(diagnostic.at(value.span).related(param.span, "declared here"));
    }
}

fn literal(declared: &Declared<'_>, value: &tree::Expr<'_>) -> Option<Literal> {
    Some(match &value.kind {
        tree::ExprKind::String(text) => Literal::String(text.clone()),
        tree::ExprKind::Number(digits) => match literal::number(digits).ok()? {
            Number::Integer(magnitude, _) => Literal::Int(magnitude.try_into().ok()?),
            Number::Float(float) => Literal::Float(float),
            Number::Duration(_) => return None,
        },
        tree::ExprKind::Unary(_, inner) => match literal(declared, inner)? {
            Literal::Int(int) => Literal::Int(int.checked_neg()?),
            Literal::Float(float) => Literal::Float(-float),
            _ => return None,
        },
        tree::ExprKind::Name(name) => match name.text {
            "true" | "false" => Literal::Bool(name.text == "true"),
            "None" | "null" => Literal::Null,
            path if let Some((owner, name)) = declared.enum_of(path) => {
                Literal::String(owner.variants.iter().find(|variant| variant.name == name)?.stored.clone())
            }
            constant => match &Some(&declared.machine[declared.names.consts.get(constant)?])
                .filter(|it| it.made_by.is_none())?
                .value
            {
                Value::Variant(owner, index) => Literal::String(owner.variants[*index].stored.clone()),
                Value::Bool(value) => Literal::Bool(*value),
                Value::Int(value) => Literal::Int(*value),
                Value::UInt(value) => Literal::Int((*value).try_into().ok()?),
                Value::Float(value) => Literal::Float(*value),
                Value::String(text) => Literal::String(text.to_string()),
                _ => return None,
            },
        },
        _ => return None,
    })
}
