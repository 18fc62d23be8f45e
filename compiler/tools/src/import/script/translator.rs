//! Where a script stands, and what it has been found to read of its event.

use super::function::Scope;
use super::variables::Variables;
use crate::import::code::{Action, Expr, Params, Type};
use crate::import::draft::{Draft, NodeId};
use crate::import::fault::quoted;
use crate::source::Span;

pub struct Translator<'t> {
    pub draft: &'t mut Draft,
    pub variables: &'t mut Variables,
    /// The states that `In` can name.
    pub state: &'t dyn Fn(&str) -> Option<NodeId>,
    pub scope: Scope,
    /// The events that run the script. There are none if anything else can run it too.
    pub events: &'t [usize],
    /// Whether `at` in an event is its time, as in an exported machine.
    pub has_event_time: bool,
    pub span: Span,
    /// The payload fields that the present attempt has found.
    pub found: Params,
}

impl Translator<'_> {
    pub const MOST_PAYLOAD_FIELDS: usize = 64;

    /// Whether the name can be a payload field's place.
    pub fn is_payload_name(name: &str) -> bool {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    }
    /// Runs a translation. One that fails leaves no guard and no payload field behind.
    pub(super) fn attempt<T>(&mut self, translate: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let guards = self.draft.guards.list.len();
        let translated = translate(self);
        let found = std::mem::take(&mut self.found);
        if translated.is_none() {
            self.draft.guards.truncate(guards);
            return None;
        }
        for (name, ty) in found {
            for &event in self.events {
                self.declare_payload(event, &name, ty);
            }
        }
        translated
    }

    pub(super) fn declare_payload(&mut self, event: usize, name: &str, ty: Type) {
        let payload = self.draft.payloads.entry(event).or_default();
        if payload.iter().all(|(known, _)| known != name) {
            payload.push((name.to_owned(), ty));
            let event = quoted(&self.draft.events.list[event]);
            self.draft.guess(self.span, format!("every {event} is taken to carry `{name}`, of the type `{ty}`"));
        }
    }

    /// The type of a payload field: the one that it has in these events already, or else `expected`.
    pub(super) fn payload_type(&self, events: &[usize], name: &str, expected: Option<Type>) -> Option<Type> {
        let bare = |name: &str| name.replace('_', "").to_lowercase();

        let payloads = events.iter().filter_map(|event| self.draft.payloads.get(event)).chain([&self.found]);
        let has_room = payloads.clone().all(|it| it.len() < Self::MOST_PAYLOAD_FIELDS);
        (Self::is_payload_name(name) && !events.is_empty() && has_room).then_some(())?;
        let mut alike = payloads.flatten().filter(|(known, _)| bare(known) == bare(name)).peekable();
        let ty = alike.peek().map(|(_, ty)| *ty).or(expected)?;
        alike.all(|(known, known_type)| known == name && *known_type == ty).then_some(ty)
    }

    /// A host guard in place of a condition. It gets the fields that the condition names.
    pub fn host_guard(&mut self, name: &str, code: &str) -> Expr {
        self.draft.untranslated(self.span, &format!("the condition {}", quoted(code)), "the host answers it");
        if code.contains("++") || code.contains("--") {
            self.variables.give_up(code);
        }
        self.draft.ask(&self.short(name), self.variables.read_by(code), Some(code))
    }

    /// An effect in place of code. It gets the fields that the code names.
    pub fn host_effect(&mut self, name: &str, code: &str) -> Action {
        self.draft.untranslated(self.span, &quoted(code), "it is an effect");
        self.draft.emit(&self.short(name), self.variables.read_by(code), Some(code))
    }

    /// The start of some code, to make a name of.
    fn short(&self, code: &str) -> String {
        const LONGEST: usize = 40;
        let code = code.trim();
        let prefixes = [&self.scope.event, &self.scope.data].into_iter().flatten().filter(|it| !it.is_empty());
        let start = code[..code.floor_char_boundary(4 * LONGEST)].to_owned();
        let mut name = prefixes.fold(start, |name, prefix| name.replace(prefix, ""));
        if name.len() > LONGEST {
            let head = &name[..name.floor_char_boundary(LONGEST)];
            name.truncate(head.rfind(|c: char| !c.is_alphanumeric()).unwrap_or(head.len()));
        }
        name
    }
}
