//! Assignments, scripts that hold nothing else, and events that are raised with values.

use super::parse::{Js, Kind, is_name_char, parse};
use super::translator::Translator;
use super::variables::{Kept, convert};
use crate::import::code::{Action, Argument, Plain, Type};
use crate::import::fault::quoted;

impl Translator<'_> {
    /// `value` is `None` where it could not be parsed, and `code` is what the model says.
    pub fn assign(&mut self, name: &str, value: Option<&Js<'_>>, code: &str) -> Action {
        if let Some(action) = value.and_then(|value| self.attempt(|it| it.assignment(name, value))) {
            return action;
        }
        let kept = match (self.variables.kept(name), value) {
            (Kept::ByHost, _) | (_, None) => Kept::ByHost,
            // What this round has learnt is tried in the next.
            (kept @ Kept::Field(ty), _) if self.variables.field(name).is_none_or(|(_, tried)| tried != ty) => kept,
            (Kept::Untyped, Some(value)) => {
                self.type_of(value).map_or(Kept::Untyped, |ty| Kept::Field(Type { is_optional: true, ..ty }))
            }
            (Kept::Field(ty), Some(value)) => {
                self.wider(ty, value).or_else(|| self.variables.zero(name, ty)).map_or(Kept::ByHost, Kept::Field)
            }
        };
        self.variables.set(name, kept);
        // In `list[0] = x`, it is the list that changes.
        if !name.chars().all(is_name_char) {
            self.variables.give_up(name.split(|c| !is_name_char(c)).next().unwrap_or_default());
        }
        self.host_effect(&format!("set {name}"), code)
    }

    fn assignment(&mut self, name: &str, value: &Js<'_>) -> Option<Action> {
        let (field, ty) = self.variables.field(name)?;
        match (self.value_as(value, ty), &value.kind) {
            (Some(value), _) => Some(Action::Assign(field, value)),
            (None, Kind::Choice(parts)) => {
                let [test, then, otherwise] = &**parts;
                let test = self.value_as(test, Plain::Bool.into())?;
                let (then, otherwise) = (self.assignment(name, then)?, self.assignment(name, otherwise)?);
                Some(Action::If(vec![(Some(test), vec![then]), (None, vec![otherwise])]))
            }
            _ => None,
        }
    }

    fn type_of(&mut self, value: &Js<'_>) -> Option<Type> {
        let mut ty = None;
        self.attempt(|translator| {
            ty = translator.value(value, None).map(|(_, ty)| ty);
            None::<()>
        });
        ty
    }

    /// A type that holds both a variable's values so far and this one.
    fn wider(&mut self, ty: Type, value: &Js<'_>) -> Option<Type> {
        let other = if let Kind::Null = value.kind { Type { is_optional: true, ..ty } } else { self.type_of(value)? };
        let plain = match (ty.plain, other.plain) {
            (Plain::Int, Plain::Float) => Plain::Float,
            (own, other) => (own == other).then_some(own)?,
        };
        Some(Type { plain, is_optional: ty.is_optional || other.is_optional }).filter(|wider| *wider != ty)
    }

    /// A script of simple assignments is translated, and any other is one effect.
    pub fn script(&mut self, code: &str, name: &str) -> Vec<Action> {
        let statements = code.split([';', '\n']).map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("//"));
        let is_simple =
            |(name, value): &(&str, String)| self.variables.kept(name) != Kept::ByHost && parse(value).is_some();
        match statements.map(|it| Some((it, simple(it).filter(is_simple)?))).collect::<Option<Vec<_>>>() {
            Some(simple) => simple
                .into_iter()
                .map(|(code, (name, value))| self.assign(name, parse(&value).as_ref(), code))
                .collect(),
            None => {
                self.variables.give_up(code);
                vec![self.host_effect(name, code)]
            }
        }
    }

    /// The arguments that can be translated. In place of another, the host gets the fields that it names.
    pub fn arguments(&mut self, given: &[(&str, &str)]) -> Vec<Argument> {
        let mut arguments = Vec::new();
        let mut left_out = String::new();
        for &(name, code) in given {
            match parse(code).and_then(|js| self.argument(&js)) {
                Some((value, ty)) => arguments.push((name.to_owned(), value, ty)),
                None => {
                    self.left_out(name, code);
                    left_out.extend([code, " "]);
                }
            }
        }
        let mut fields = self.variables.read_by(&left_out);
        fields.retain(|(_, field, _)| arguments.iter().all(|(_, value, _)| value != field));
        arguments.into_iter().chain(fields).collect()
    }

    pub fn left_out(&mut self, name: &str, code: &str) {
        let written = if name == code { name.to_owned() } else { format!("{name}: {code}") };
        let what = format!("the argument {}", quoted(&written));
        self.draft.untranslated(self.span, &what, "it is left out");
    }

    pub fn raise(&mut self, event: usize, given: &[(&str, &str)]) -> Action {
        let mut values = Vec::new();
        for &(name, code) in given {
            let known = self.payload_type(&[event], name, None);
            let typed = parse(code).and_then(|js| self.attempt(|translator| translator.value(&js, known)));
            let value = typed.and_then(|(value, from)| {
                let ty = self.payload_type(&[event], name, Some(from))?;
                Some((convert(value, from, ty)?, ty))
            });
            match value {
                Some((value, ty)) => {
                    self.declare_payload(event, name, ty);
                    values.push((name.to_owned(), value));
                }
                None => self.left_out(name, code),
            }
        }
        Action::Raise(event, values)
    }
}

/// The variable and the new value of `x = …`, `x += …`, `x++` or the like.
fn simple(statement: &str) -> Option<(&str, String)> {
    for (step, op) in [("++", '+'), ("--", '-')] {
        if let Some(name) = statement.strip_suffix(step).or(statement.strip_prefix(step)) {
            return Some((name.trim(), format!("{name} {op} 1")));
        }
    }
    let (head, value) = statement.split_once('=')?;
    let name = head.trim_end_matches(['+', '-', '*', '/', '%']);
    let op = &head[name.len()..];
    Some((name.trim(), if op.is_empty() { value.to_owned() } else { format!("{name} {op} ({value})") }))
}
