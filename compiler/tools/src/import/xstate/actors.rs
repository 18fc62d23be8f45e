//! `invoke`, as an effect on entry with an event for each way in which the actor answers.

use super::json::Json;
use super::reader::Reader;
use crate::import::code::Action;
use crate::import::draft::NodeId;
use crate::import::fault::quoted;

/// The key of each answer, the word for its event, and how versions 5 and 4 start that event's name.
const ANSWERS: [(&str, &str, &[&str]); 3] = [
    ("onDone", "done", &["xstate.done.actor.", "done.invoke."]),
    ("onError", "error", &["xstate.error.actor.", "error.platform."]),
    ("onSnapshot", "snapshot", &["xstate.snapshot."]),
];

pub fn invocations(config: &Json) -> &[Json] {
    config.get("invoke").map(Json::items).unwrap_or_default()
}

/// The name of what is invoked, if it has one.
pub fn source_name(invocation: &Json) -> Option<&str> {
    let source = invocation.get("src")?;
    source.as_str().or(source.text("type").filter(|_| source.get("states").is_none()))
}

impl<'a> Reader<'a, '_> {
    /// What tells this invocation's answers from those of any other.
    fn actor_id(&self, node: NodeId, index: usize) -> String {
        let invocations = invocations(self.configs[node]);
        let state = &self.draft.nodes[node].hint;
        let place = if invocations.len() > 1 { format!("{state}.{index}") } else { state.clone() };
        match (invocations[index].text("id"), source_name(&invocations[index])) {
            (Some(id), _) => id.to_owned(),
            (_, Some(source)) if self.invokers[source] == 1 => source.to_owned(),
            (_, Some(source)) => format!("{place}.{source}"),
            _ => place,
        }
    }

    fn answer_event(&mut self, id: &str, word: &str, prefixes: &[&str]) -> usize {
        let event = self.draft.events.add(&format!("{id} {word}"));
        self.draft.wire_names.insert(event, prefixes.iter().map(|prefix| format!("{prefix}{id}")).collect());
        event
    }

    /// The event for a key of `on`, which may spell out an actor's answer.
    pub(super) fn event_named(&mut self, name: &str) -> usize {
        let answer = ANSWERS.iter().find_map(|(_, word, prefixes)| {
            Some((prefixes.iter().find_map(|prefix| name.strip_prefix(prefix))?, word, prefixes))
        });
        match answer.filter(|(id, ..)| !id.contains('*')) {
            Some((id, word, prefixes)) => self.answer_event(id, word, prefixes),
            None => self.draft.events.add(name),
        }
    }

    /// The events that a state's actors answer with, each with its transitions.
    pub(super) fn answers(&mut self, node: NodeId) -> Vec<(usize, &'a Json)> {
        let mut answers = Vec::new();
        for (index, invocation) in invocations(self.configs[node]).iter().enumerate() {
            for (key, word, prefixes) in ANSWERS {
                if let Some(transitions) = invocation.get(key) {
                    answers.push((self.answer_event(&self.actor_id(node, index), word, prefixes), transitions));
                }
            }
        }
        answers
    }

    /// The effects that start a state's actors.
    pub(super) fn invoke(&mut self, node: NodeId) -> Vec<Action> {
        let mut actions = Vec::new();
        for (index, invocation) in invocations(self.configs[node]).iter().enumerate() {
            let input = invocation.get("input").or(invocation.get("data"));
            let arguments = input.map(|input| self.arguments(input, "input")).unwrap_or_default();
            if ["autoForward", "forward"].iter().any(|key| invocation.flag(key) == Some(true)) {
                self.draft.untranslated(
                    invocation.span,
                    "the forwarding of events to an actor",
                    "that is up to the host",
                );
            }
            let start = match source_name(invocation) {
                Some(name) => self.draft.emit(name, arguments, None),
                None => {
                    let id = self.actor_id(node, index);
                    let source = invocation.get("src").map(|source| source.get("config").unwrap_or(source));
                    let original =
                        source.and_then(Json::source).map_or_else(|| format!("the inline actor {id}"), str::to_owned);
                    self.draft.untranslated(
                        invocation.span,
                        &format!("the inline actor of {}", quoted(&id)),
                        "an effect starts it",
                    );
                    self.draft.emit(&format!("invoke {id}"), arguments, Some(&original))
                }
            };
            actions.extend(self.draft.noted([start]));
        }
        actions
    }

    /// Version 4's activities, as the effects that start and stop them.
    pub(super) fn activities(&mut self, node: NodeId) {
        for activity in self.configs[node].get("activities").map(Json::items).unwrap_or_default() {
            let name = activity.as_str().or(activity.text("type")).unwrap_or("activity");
            self.draft.untranslated(
                activity.span,
                &format!("the activity {}", quoted(name)),
                "two effects start and stop it",
            );
            let [start, stop] =
                ["start", "stop"].map(|verb| self.draft.emit(&format!("{verb} {name}"), Vec::new(), None));
            let start = self.draft.noted([start]);
            self.draft.nodes[node].enter.extend(start);
            self.draft.nodes[node].exit.push(stop);
        }
    }
}
