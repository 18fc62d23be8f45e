//! Actions: named ones, inline ones, and those that XState has built in.

use std::collections::HashSet;

use super::json::{Json, Value};
use super::reader::Reader;
use crate::import::code::{Action, Argument};
use crate::import::fault::quoted;
use crate::import::script::{Kept, Kind, Scope, parse};
use crate::source::Span;

/// Where a built-in action keeps its settings.
fn settings(action: &Json) -> &Json {
    action.get("params").unwrap_or(action)
}

fn event_type(action: &Json) -> Option<&str> {
    let event = settings(action).get("event").filter(|event| event.source().is_none())?;
    event.as_str().or(event.text("type"))
}

/// The event that an action gives its own machine at once.
fn raised(action: &Json) -> Option<&str> {
    let is_later_or_elsewhere = ["delay", "to"].iter().any(|key| settings(action).get(key).is_some());
    event_type(action)
        .filter(|_| matches!(action.text("type"), Some("xstate.raise" | "xstate.send")) && !is_later_or_elsewhere)
}

/// Whether it is one of the actions that a machine's definition adds for an `after`.
fn runs_a_timer(action: &Json) -> bool {
    let is_bare = action.members().len() == 1 && matches!(action.text("type"), Some("xstate.raise" | "xstate.cancel"));
    is_bare || ["id", "sendId"].iter().any(|key| action.text(key).is_some_and(|id| id.starts_with("xstate.after")))
}

/// Finds the events that a state's own actions raise.
pub fn collect_raised<'a>(json: &'a Json, names: &mut Vec<&'a str>) {
    names.extend(raised(json));
    if let Value::Array(items) = &json.value {
        items.iter().for_each(|item| collect_raised(item, names));
    }
    json.members().iter().filter(|(key, _)| key != "states").for_each(|(_, value)| collect_raised(value, names));
}

/// Each member's name and text, but for `type`.
fn values(object: &Json) -> Vec<(&str, String)> {
    let members = object.members().iter().filter(|(key, value)| key != "type" && !matches!(value.value, Value::Null));
    members.map(|(key, value)| (key.as_str(), value.to_string())).collect()
}

fn borrowed<'v>(values: &'v [(&str, String)]) -> Vec<(&'v str, &'v str)> {
    values.iter().map(|(name, code)| (*name, code.as_str())).collect()
}

impl<'a> Reader<'a, '_> {
    pub(super) fn actions(&mut self, list: Option<&'a Json>) -> Vec<Action> {
        let mut all = Vec::new();
        for json in list.map(Json::items).unwrap_or_default() {
            let actions =
                match json.as_str().or(json.text("type")) {
                    Some(name) if name.starts_with("xstate.") && runs_a_timer(json) => Vec::new(),
                    Some(name) if name.starts_with("xstate.") => self.built_in(json, None, json.span),
                    Some(name) => self.named_action(name, json),
                    None if self.is_whole && json.is_empty() => Vec::new(),
                    None => {
                        let (name, original) = self.describe_function(json, "action");
                        self.give_up_if_mutated(&original);
                        vec![self.translate(Scope::default(), json.span, |translator| {
                            translator.host_effect(&name, &original)
                        })]
                    }
                };
            all.extend(self.draft.noted(actions));
        }
        all
    }

    fn named_action(&mut self, name: &'a str, json: &'a Json) -> Vec<Action> {
        match self.implementation("actions", name) {
            Some(built_in) if built_in.text("type").is_some_and(|it| it.starts_with("xstate.")) => {
                self.built_in(built_in, Some(name), json.span)
            }
            implementation => {
                let code = implementation.map(Json::to_string).unwrap_or_default();
                self.give_up_if_mutated(&code);
                let arguments = self.params(json, &code);
                vec![self.draft.emit(name, arguments, None)]
            }
        }
    }

    /// A plain function should not change the context, but it can.
    fn give_up_if_mutated(&mut self, code: &str) {
        let assigns =
            |rest: &str| rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').starts_with(" = ");
        if ["++", "--", "+=", "-="].iter().any(|it| code.contains(it)) || code.split('.').skip(1).any(assigns) {
            self.variables.give_up(code);
        }
    }

    /// The `params` of a named guard or action, and then the fields that its implementation names.
    pub(super) fn params(&mut self, json: &Json, implementation: &str) -> Vec<Argument> {
        let mut arguments = match json.get("params") {
            Some(params) => self.arguments(params, "params"),
            // Version 4 puts them beside `type`.
            None if json.text("type").is_some_and(|name| name != "xstate.guard") => self.arguments(json, "params"),
            None => Vec::new(),
        };
        let mut fields = self.variables.read_by(implementation);
        fields.retain(|(_, field, _)| arguments.iter().all(|(_, value, _)| value != field));
        arguments.append(&mut fields);
        arguments
    }

    /// The members of an object, or of the one that a function gives. Any other value is one argument with this name.
    pub(super) fn arguments(&mut self, json: &Json, name: &str) -> Vec<Argument> {
        let (scope, code) = self.code(json);
        let given = match (&json.value, parse(&code).map(|js| js.kind)) {
            (Value::Object(_), _) if json.source().is_none() => values(json),
            (_, Some(Kind::Object(members))) => members.iter().map(|(key, js)| (*key, js.text.to_owned())).collect(),
            _ => vec![(name, code.clone())],
        };
        self.translate(scope, json.span, |translator| translator.arguments(&borrowed(&given)))
    }

    fn built_in(&mut self, json: &'a Json, name: Option<&str>, span: Span) -> Vec<Action> {
        let kind = json.text("type").unwrap_or_default().trim_start_matches("xstate.");
        let settings = settings(json);
        let payload = settings.get("event").map(values).unwrap_or_default();
        if let Some(event) = raised(json) {
            if kind == "send" {
                let what = format!("the wait of {} in the external queue", quoted(event));
                self.draft.untranslated(span, &what, "it is raised, and may overtake internal events");
            }
            let event = self.draft.events.add(event);
            return vec![
                self.translate(Scope::default(), span, |translator| translator.raise(event, &borrowed(&payload))),
            ];
        }
        let code = json.to_string();
        let is_for_host =
            (kind == "emit" || settings.text("to") == Some("#_parent")) && settings.get("delay").is_none();
        match (kind, event_type(json)) {
            ("log", _) => {
                let parts = ["label", "value", "expr"].iter().filter_map(|key| settings.get(key).map(Json::to_string));
                return vec![Action::Comment(format!("log {}", parts.collect::<Vec<_>>().join(": ")))];
            }
            (_, Some(event)) if is_for_host => {
                let arguments =
                    self.translate(Scope::default(), span, |translator| translator.arguments(&borrowed(&payload)));
                return vec![self.draft.emit(event, arguments, None)];
            }
            ("assign", _) => {
                if let Some(actions) = settings.get("assignment").and_then(|it| self.assignments(it, name, span)) {
                    return actions;
                }
            }
            _ => {}
        }
        if matches!(kind, "assign" | "enqueueActions" | "pure" | "choose") {
            self.give_up_with_what_it_runs(&code);
        }
        let verb = if settings.get("delay").is_some() { "schedule" } else { kind };
        let own_name = format!("{verb} {}", event_type(json).unwrap_or(&self.draft.nodes[self.node].hint));
        let name = name.unwrap_or(&own_name);
        vec![self.translate(Scope::default(), span, |translator| translator.host_effect(name, &code))]
    }

    fn give_up_with_what_it_runs(&mut self, code: &str) {
        self.variables.give_up(code);
        let words: HashSet<_> = code.split(['"', '\'', '`']).collect();
        let run: Vec<_> =
            words.into_iter().filter_map(|word| self.implementations.get(&("actions", word)).copied()).collect();
        for action in run.into_iter().map(Json::to_string) {
            self.expanded += action.len();
            self.variables.give_up(&action);
        }
    }

    /// `None` if it cannot be told which keys are set, or they cannot be set one after another.
    fn assignments(&mut self, assignment: &Json, name: Option<&str>, span: Span) -> Option<Vec<Action>> {
        let (scope, code) = self.code(assignment);
        let mut writes: Vec<(&str, Scope, String)> = match parse(&code).map(|js| js.kind) {
            _ if assignment.source().is_none() => {
                let codes = assignment.members().iter().map(|(key, value)| (key.as_str(), self.code(value)));
                codes.map(|(key, (scope, code))| (key, scope, code)).collect()
            }
            Some(Kind::Object(members)) => {
                members.iter().map(|(key, js)| (*key, scope.clone(), js.text.to_owned())).collect()
            }
            _ => return None,
        };
        if !writes.is_empty() && writes.iter().all(|(key, ..)| self.variables.kept(key) == Kept::ByHost) {
            let own_name = format!("set {}", writes.iter().map(|(key, ..)| *key).collect::<Vec<_>>().join(" "));
            let (name, code) = (name.unwrap_or(&own_name), format!("assign({assignment})"));
            return Some(vec![
                self.translate(Scope::default(), span, |translator| translator.host_effect(name, &code)),
            ]);
        }
        // XState works every value out before it sets any.
        let reads_a_new_value = |writes: &[(&str, Scope, String)]| {
            let mut written = HashSet::new();
            writes.iter().any(|(key, scope, code)| {
                let read = scope.data.iter().flat_map(|prefix| code.split(prefix.as_str()).skip(1));
                let mut read = read.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
                let is_stale = read.any(|name| written.contains(name));
                written.insert(*key);
                is_stale
            })
        };
        if reads_a_new_value(&writes) {
            writes.reverse();
        }
        (!writes.is_empty() && !reads_a_new_value(&writes)).then_some(())?;
        if !self.is_whole {
            self.draft
                .guess(span, "this `assign` may set more keys, since `JSON.stringify` drops functions".to_owned());
        }
        let assign = |(key, scope, code): (&str, Scope, String)| {
            self.translate(scope, span, |translator| {
                translator.assign(key, parse(&code).as_ref(), &format!("{key}: {code}"))
            })
        };
        Some(writes.into_iter().map(assign).collect())
    }
}
