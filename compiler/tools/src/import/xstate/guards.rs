//! Guards: named ones, inline ones, and `not`, `and`, `or` and `stateIn`.

use super::json::{Json, Value};
use super::reader::{Parent, Reader};
use crate::import::code::Expr;
use crate::import::script::{Scope, parse};

impl<'a> Reader<'a, '_> {
    /// What a transition's `guard`, `cond` and `in` ask together.
    pub(super) fn guards(&mut self, transition: &'a Json) -> Option<Expr> {
        // The recipe writes `null` for what is undefined. Elsewhere it is the hole that a function has left.
        let is_given = |json: &Json| !self.is_whole || !matches!(json.value, Value::Null);
        let given =
            transition.members().iter().find(|(key, json)| matches!(key.as_str(), "guard" | "cond") && is_given(json));
        let guard = given.map(|(_, json)| self.guard(json, true));
        let within = transition.get("in").map(|value| self.state_in(value));
        guard.into_iter().chain(within).reduce(|first, second| first.and(Some(second)))
    }

    /// `expands` is false inside a named guard, which could otherwise be made of itself.
    fn guard(&mut self, json: &'a Json, expands: bool) -> Expr {
        let kind = json.text("function").or(json.text("type")).map(|kind| kind.trim_start_matches("xstate."));
        let parts = json.get("guards").map(Json::items).unwrap_or_default();
        match (kind, parts, json.get("stateValue")) {
            (Some("not"), [inner], _) => self.guard(inner, expands).negated(),
            (Some("and"), [_, ..], _) => Expr::All(parts.iter().map(|part| self.guard(part, expands)).collect()),
            (Some("or"), [_, ..], _) => Expr::Any(parts.iter().map(|part| self.guard(part, expands)).collect()),
            (_, _, Some(value)) => self.state_in(value),
            _ => match json.as_str().or(json.text("name").filter(|_| kind == Some("guard"))).or(json.text("type")) {
                Some(name) if !name.starts_with("xstate.") => self.named_guard(name, json, expands),
                _ => self.inline_guard(json),
            },
        }
    }

    fn named_guard(&mut self, name: &'a str, json: &'a Json, expands: bool) -> Expr {
        let implementation = self.implementation("guards", name);
        if let Some(composed) =
            implementation.filter(|it| it.get("guards").or(it.get("stateValue")).is_some() && expands)
        {
            return self.guard(composed, false);
        }
        let (scope, code) = implementation.map(|it| self.code(it)).unwrap_or_default();
        // One that reads neither the context nor the event is a question for the host, whatever it answers today.
        let reads = [&scope.data, &scope.event].into_iter().flatten().any(|prefix| code.contains(prefix));
        let js = parse(&code).filter(|_| reads);
        js.and_then(|js| self.translate(scope, json.span, |translator| translator.whole_condition(&js))).unwrap_or_else(
            || {
                let arguments = self.params(json, &code);
                self.draft.ask(name, arguments, None)
            },
        )
    }

    pub(super) fn inline_guard(&mut self, json: &Json) -> Expr {
        let (scope, code) = self.code(json);
        if json.source().is_some() && parse(&code).is_some() {
            return self.translate(scope, json.span, |translator| translator.condition(&code));
        }
        let (name, original) = self.describe_function(json, "guard");
        self.translate(Scope::default(), json.span, |translator| translator.host_guard(&name, &original))
    }

    fn state_in(&mut self, value: &Json) -> Expr {
        // In version 4, a path starts at the grandparent.
        let above = self.draft.ancestors(self.node).skip(1).take(1).map(Some).filter(|_| self.version == Some(4));
        let places: Vec<_> = above.chain([None]).collect();
        places.into_iter().find_map(|place| self.active(value, place)).unwrap_or_else(|| {
            self.translate(Scope::default(), value.span, |it| {
                it.host_guard(&format!("in {value}"), &format!("stateIn({value})"))
            })
        })
    }

    /// Whether the states that a state value names below a place are active.
    fn active(&self, value: &Json, place: Parent) -> Option<Expr> {
        if let Some(path) = value.as_str() {
            return self.find(path, place, place).map(Expr::In);
        }
        let parts = value.members().iter().map(|(key, inner)| {
            let child = *self.children.get(&(place, key.as_str()))?;
            if inner.is_empty() { Some(Expr::In(child)) } else { self.active(inner, Some(child)) }
        });
        parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()).map(Expr::All)
    }
}
