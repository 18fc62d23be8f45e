//! What a state holds besides states: its transitions, and what it does on entry and exit.

use std::collections::HashSet;

use super::json::{Json, Value};
use super::reader::{Parent, Reader};
use crate::import::descriptor::{self, ANY, Index};
use crate::import::draft::{Initial, NodeId, Transition, Trigger};
use crate::import::fault::{Fatal, error, quoted};
use crate::import::script::Scope;
use crate::model::StateKind;

/// How both versions start the name of a timer's event, in a machine's definition.
pub const TIMER: &str = "xstate.after";

/// The descriptors of `on`, each with its transitions. Version 4 also writes them as a list.
pub fn handlers(config: &Json) -> Vec<(&str, &Json)> {
    match config.get("on").map(|on| &on.value) {
        Some(Value::Object(members)) => members.iter().map(|(name, value)| (name.as_str(), value)).collect(),
        Some(Value::Array(items)) => items.iter().map(|item| (item.text("event").unwrap_or_default(), item)).collect(),
        _ => Vec::new(),
    }
}

impl<'a> Reader<'a, '_> {
    pub(super) fn body(&mut self, node: NodeId, index: &mut Index<usize>) -> Result<(), Fatal> {
        let config = self.configs[node];
        self.node = node;
        if Some(node) != self.wrapper {
            self.check_keys(config);
            self.draft.note_on(Some(node));
            let kind = self.draft.nodes[node].kind;
            let parent = self.parent(node);
            self.draft.nodes[node].initial = match (kind, config.get("initial"), config.get("target")) {
                (StateKind::Compound, Some(initial), _) => self.initial(initial, Some(node)),
                (StateKind::History { .. }, _, Some(target)) => self.initial(target, parent),
                (StateKind::Compound, None, _) if self.draft.substates(node).nth(1).is_some() => {
                    let message = format!(
                        "{} has no `initial`, so it starts in its first state",
                        quoted(&self.draft.nodes[node].hint)
                    );
                    self.draft.guess(config.span, message);
                    self.draft.note_on(Some(node));
                    Initial::default()
                }
                _ => Initial::default(),
            };
        }
        self.entry_and_exit(node);
        for (event, list) in self.answers(node) {
            self.transitions(node, &[Trigger::Event(event)], list);
        }

        if let Some(on) = config.get("on").filter(|on| !matches!(on.value, Value::Object(_) | Value::Array(_))) {
            self.draft.errors.push(error(on.span, "`on` is an object, with a key for each event"));
        }
        // A name is tried before the patterns that match it, and a longer pattern before a shorter one.
        let is_pattern = |name: &str| name == ANY || name.ends_with(".*");
        let mut handlers = handlers(config);
        handlers.sort_by_key(|&(name, _)| is_pattern(name).then_some(std::cmp::Reverse(name.len())));
        let mut taken = HashSet::new();
        for (name, list) in handlers {
            let mut triggers = match name {
                "" => vec![Trigger::Auto],
                _ if is_pattern(name) => {
                    index.matching(descriptor::stem(name), list.span)?.into_iter().map(Trigger::Event).collect()
                }
                _ if name.starts_with(TIMER) => {
                    vec![Trigger::After(self.own_delay(list.items().first().unwrap_or(list)))]
                }
                _ => vec![self.finished(name).map_or_else(|| Trigger::Event(self.event_named(name)), Trigger::Done)],
            };
            triggers.retain(|trigger| !taken.contains(trigger));
            self.transitions(node, &triggers, list);
            if self.draft.nodes[node]
                .transitions
                .last()
                .is_some_and(|last| last.guard.is_none() && last.triggers == triggers)
            {
                taken.extend(triggers);
            }
        }
        for (key, trigger) in [("always", Trigger::Auto), ("onDone", Trigger::Done(node))] {
            let can_fire = key == "always" || self.draft.substates(node).next().is_some();
            match config.get(key).filter(|list| !list.is_empty()) {
                Some(list) if can_fire => self.transitions(node, &[trigger], list),
                Some(list) => {
                    self.draft.untranslated(list.span, "`onDone` on a state without states", "it is left out")
                }
                None => {}
            }
        }
        match config.get("after").map(|after| (after, &after.value)) {
            Some((_, Value::Object(members))) => members.iter().for_each(|(delay, list)| {
                let delay = self.delay(delay, list.span);
                self.transitions(node, &[Trigger::After(delay)], list);
            }),
            Some((_, Value::Array(items))) => items.iter().for_each(|item| {
                let delay = self.own_delay(item);
                self.transitions(node, &[Trigger::After(delay)], item);
            }),
            Some((after, _)) => {
                self.draft.errors.push(error(after.span, "`after` is an object, with a key for each delay"))
            }
            None => {}
        }
        self.draft.note_on(Some(node));
        Ok(())
    }

    fn entry_and_exit(&mut self, node: NodeId) {
        let config = self.configs[node];
        let mut enter = self.actions(config.get("entry").or(config.get("onEntry")));
        enter.extend(self.invoke(node));
        if let Some(output) = config.get("output").or(config.get("data")).filter(|_| Some(node) != self.wrapper) {
            let name = format!("{} output", self.draft.nodes[node].hint);
            let effect =
                self.translate(Scope::default(), output.span, |it| it.host_effect(&name, &format!("output: {output}")));
            enter.extend(self.draft.noted([effect]));
        }
        self.draft.nodes[node].enter = enter;
        self.draft.nodes[node].exit = self.actions(config.get("exit").or(config.get("onExit")));
        self.activities(node);
    }

    /// The state whose completion an event's name spells out.
    pub(super) fn finished(&self, name: &str) -> Option<NodeId> {
        let id = name.trim_start_matches("xstate.").strip_prefix("done.state.")?;
        self.find(&format!("#{id}"), None, None).filter(|&node| self.draft.substates(node).next().is_some())
    }

    /// An `initial`, or the `target` of a history state, among the children of `place`.
    pub(super) fn initial(&mut self, json: &'a Json, place: Parent) -> Initial {
        let targets = json.get("target").unwrap_or(json).items().iter();
        let targets = targets.filter_map(|target| self.resolve(target, place, place)).collect();
        Initial { targets, actions: self.actions(json.get("actions")) }
    }

    fn transitions(&mut self, source: NodeId, triggers: &[Trigger], list: &'a Json) {
        const KEYS: &[&str] = &[
            "target",
            "guard",
            "cond",
            "in",
            "actions",
            "reenter",
            "internal",
            "description",
            "meta",
            "event",
            "id",
            "delay",
            "source",
        ];
        self.events = Trigger::events(triggers);
        for (position, config) in list.items().iter().enumerate() {
            for (key, value) in config.members() {
                self.draft.check_spelling(value.span, "key", key, KEYS);
            }
            let named = match config.value {
                Value::Object(_) | Value::Null => config.get("target").map(Json::items).unwrap_or_default(),
                _ => config.items(),
            };
            let own = Some(source).filter(|_| Some(source) != self.wrapper);
            let beside = self.parent(source);
            let targets =
                named.iter().filter(|it| it.as_str() != Some("")).filter_map(|it| self.resolve(it, own, beside));
            let mut transition = Transition { span: config.span, targets: targets.collect(), ..Transition::default() };
            transition.triggers = triggers.to_vec();
            transition.docs.extend(config.text("description").map(str::to_owned));
            transition.guard = self.guards(config);
            // Nobody writes a transition that can never be tried.
            if transition.guard.is_none() && position + 1 < list.items().len() && !self.is_whole {
                transition.guard = Some(self.inline_guard(&Json { span: config.span, value: Value::Null }));
            }
            let names_a_child = named.iter().any(|target| target.as_str().is_some_and(|it| it.starts_with('.')));
            let stays_inside = config.flag("internal").or(config.flag("reenter").map(|reenter| !reenter));
            if stays_inside.unwrap_or(self.version != Some(4) || names_a_child)
                && self.keep_inside(source, &mut transition)
                && (self.version, stays_inside, names_a_child) == (None, None, false)
                && ["entry", "exit", "after", "invoke"].iter().any(|key| self.configs[source].get(key).is_some())
            {
                let message =
                    "this is read as XState 5, which does not leave the state; version 4 would enter it again";
                self.draft.guess(config.span, message.to_owned());
            }
            transition.docs.extend(self.draft.take_notes());
            transition.actions = self.actions(config.get("actions"));
            self.draft.nodes[source].transitions.push(transition);
        }
        self.events.clear();
    }

    /// A transition to its own source, or into it, does not leave the source. Says whether this is one.
    fn keep_inside(&mut self, source: NodeId, transition: &mut Transition) -> bool {
        let targets = &mut transition.targets;
        if targets.is_empty() || !targets.iter().all(|&target| target == source || self.draft.holds(source, target)) {
            return false;
        }
        let state = &self.draft.nodes[source];
        match state.kind {
            StateKind::Compound => {
                if targets.contains(&source) {
                    let initial = state.initial.targets.iter().copied();
                    *targets = initial.chain(self.draft.substates(source)).take(1).collect();
                }
                transition.internal = true;
            }
            StateKind::Parallel => transition.internal = true,
            _ => targets.clear(),
        }
        true
    }
}
