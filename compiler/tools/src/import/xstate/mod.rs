//! XState's machine configs, of version 5 or 4, as JSON.

mod actions;
mod actors;
mod context;
mod delays;
mod guards;
mod json;
mod reader;
mod regions;
mod transitions;

use std::collections::{HashMap, HashSet};

use json::{Json, Value};

use self::reader::{Parent, Reader};
use super::descriptor::{self, ANY, Index};
use super::draft::{Draft, NodeId};
use super::fault::{Fatal, error, quoted, too_large};

use crate::limits;
use crate::model::StateKind;
use crate::source::Span;

/// What only a state can have here.
const OWN_KEYS: [&str; 9] = ["on", "always", "after", "entry", "onEntry", "exit", "onExit", "invoke", "activities"];

pub fn read(text: &str, draft: &mut Draft) -> Result<(), Fatal> {
    let root = json::parse(text)?;
    let has = |key: &&str| root.get(key).is_some_and(|value| !value.is_empty());
    if root.get("states").is_none_or(|states| states.members().is_empty()) && !OWN_KEYS.iter().any(has) {
        return Err(
            error(root.span, "an XState machine is an object with `states` or `on`, and this has neither").into()
        );
    }
    let (variables, opaque_context) = context::variables(&root);
    let implementations = root.get("implementations").map(Json::members).unwrap_or_default().iter();
    let implementations = implementations
        .flat_map(|(kind, all)| all.members().iter().map(|(name, it)| ((kind.as_str(), name.as_str()), it)));
    let stated = root.get("xstate").and_then(Json::scalar).and_then(|version| version.parse().ok());
    let version = stated.or_else(|| version(&root));
    variables.settle(draft, |draft, variables| {
        draft.name = root.text("id").or(root.text("key")).filter(|id| *id != "(machine)").map(str::to_owned);
        draft.docs.extend(root.text("description").map(str::to_owned));
        if let Some(context) = opaque_context {
            draft.untranslated(
                context.span,
                &format!("the context {}", quoted(&context.to_string())),
                "the host keeps it",
            );
        }
        let mut reader = Reader {
            draft,
            variables,
            configs: Vec::new(),
            children: HashMap::new(),
            ids: HashMap::from([(root.text("id").or(root.text("key")).unwrap_or("(machine)"), None)]),
            wrapper: None,
            version,
            is_whole: stated.is_some(),
            implementations: implementations.clone().collect(),
            expanded: 0,
            invokers: HashMap::new(),
            named_delays: HashMap::new(),
            node: 0,
            events: Vec::new(),
            holes: 0,
        };
        reader.machine(&root, OWN_KEYS.iter().any(has))?;
        if reader.expanded > limits::SOURCE_BYTES {
            return Err(too_large(root.span));
        }
        regions::reconcile(draft);
        Ok(())
    })
}

/// Version 4 re-enters a state that targets itself, and version 5 does not. Only their keys tell them apart.
fn version(json: &Json) -> Option<u8> {
    match &json.value {
        Value::Array(items) => items.iter().filter_map(version).min(),
        Value::Object(members) => (members.iter())
            .filter_map(|(key, value)| match key.as_str() {
                "cond"
                | "internal"
                | "predictableActionArguments"
                | "preserveActionOrder"
                | "onEntry"
                | "onExit"
                | "activities"
                | "tsTypes"
                | "schema" => Some(4),
                "guard" | "reenter" | "types" | "input" | "output" | "params" => Some(5),
                "context" | "meta" => None,
                "states" | "on" => value.members().iter().filter_map(|(_, value)| version(value)).min(),
                _ => version(value),
            })
            .min(),
        _ => None,
    }
}

impl<'a> Reader<'a, '_> {
    fn machine(&mut self, root: &'a Json, has_own: bool) -> Result<(), Fatal> {
        let states = root.get("states").unwrap_or(root);
        let is_parallel = root.text("type") == Some("parallel") || root.flag("parallel") == Some(true);
        if let Some(order) = root.get("order").filter(|_| root.get("transitions").is_some()) {
            let what = "all of a machine whose JSON is its definition, and not its config,";
            self.draft.untranslated(order.span, what, "`always` and inline functions may be missing");
        }
        // Only a state has rules, actions, regions and history, so a machine with any of its own becomes one.
        if has_own || is_parallel || states.members().iter().any(|(_, state)| state.text("type") == Some("history")) {
            self.wrapper = Some(self.add(root, None, "Root", states.span)?);
        }
        let outputs = ["output", "onDone"].into_iter().filter(|key| *key == "output" || self.wrapper.is_none());
        for (key, value) in outputs.filter_map(|key| Some((key, root.get(key).filter(|it| !it.is_empty())?))) {
            let what = format!("the machine's own {}", quoted(&format!("{key}: {value}")));
            self.draft.untranslated(value.span, &what, "that is up to the host, in a final state");
        }
        self.draft.note_on(None);
        self.declare_children(root, None)?;
        self.name_states();
        let mut index = self.declare_events(root);
        self.check_keys(root);
        match root.get("initial").filter(|_| !is_parallel) {
            Some(initial) => {
                let entry = self.initial(initial, None);
                let holder =
                    self.wrapper.filter(|&wrapper| entry.targets.iter().all(|&it| self.draft.holds(wrapper, it)));
                *self.draft.initial_of(holder) = entry;
            }
            None if !is_parallel && root.get("states").is_some_and(|states| states.members().len() > 1) => {
                self.draft
                    .guess(states.span, "the machine has no `initial`, so it starts in its first state".to_owned());
                self.draft.note_on(None);
            }
            None => {}
        }
        (0..self.configs.len()).try_for_each(|node| self.body(node, &mut index))
    }
    fn add(&mut self, config: &'a Json, id: Option<&str>, hint: &str, span: Span) -> Result<NodeId, Fatal> {
        let node = self.draft.add_node(id, hint, span)?;
        self.configs.push(config);
        let history = config.get("history").filter(|history| !matches!(history.value, Value::Bool(false)));
        self.draft.nodes[node].kind = match config.text("type").or(history.map(|_| "history")) {
            Some("parallel") => StateKind::Parallel,
            None if config.flag("parallel") == Some(true) => StateKind::Parallel,
            Some("final") => StateKind::Final,
            Some("history") => StateKind::History { deep: config.text("history") == Some("deep") },
            None | Some("atomic" | "compound") => StateKind::Atomic,
            Some(other) => {
                return Err(error(span, format!("XState has no state type `{}`", other.escape_debug())).into());
            }
        };
        Ok(node)
    }

    fn declare_children(&mut self, config: &'a Json, place: Parent) -> Result<(), Fatal> {
        for (key, child) in config.get("states").map(Json::members).unwrap_or_default() {
            if !matches!(child.value, Value::Object(_)) {
                self.draft.errors.push(error(child.span, "a state is an object"));
            }
            let node = self.add(child, Some(key), key, child.span)?;
            self.draft.nodes[node].docs.extend(child.text("description").map(str::to_owned));
            self.children.insert((place, key), node);
            if let Some(id) =
                child.text("id").filter(|id| self.ids.insert(id, Some(node)).is_some_and(|it| it.is_some()))
            {
                self.draft.errors.push(error(child.span, format!("two states have the id `{}`", id.escape_debug())));
            }
            // A final state ends the machine only at the top level.
            let wrapper = self.wrapper.filter(|_| self.draft.nodes[node].kind != StateKind::Final);
            if let Some(parent) = place.or(wrapper) {
                self.draft.adopt(parent, node)?;
            }
            self.declare_children(child, Some(node))?;
        }
        Ok(())
    }

    /// The machine or the state whose `states` hold this one.
    fn parent(&self, node: NodeId) -> Parent {
        self.draft.nodes[node].parent.filter(|&parent| Some(parent) != self.wrapper)
    }

    /// Keys are unique only among siblings. A nested state whose key is shared is stored under its path.
    fn name_states(&mut self) {
        let mut uses = HashMap::<&str, usize>::new();
        self.children.keys().for_each(|(_, key)| *uses.entry(key).or_default() += 1);
        let mut paths: Vec<String> = Vec::new();
        for node in 0..self.configs.len() {
            let key = self.draft.nodes[node].hint.clone();
            paths.push(self.parent(node).map_or_else(|| key.clone(), |parent| format!("{}.{key}", paths[parent])));
            if Some(node) != self.wrapper && uses[key.as_str()] > 1 {
                let state = &mut self.draft.nodes[node];
                (state.id, state.hint) = (Some(paths[node].clone()), paths[node].clone());
            }
        }
    }

    /// `a.*` becomes an event of its own, for the names under `a` that the machine does not spell.
    fn declare_events(&mut self, root: &'a Json) -> Index<usize> {
        let invocations = self.configs.iter().flat_map(|config| actors::invocations(config));
        for source in invocations.filter_map(actors::source_name) {
            *self.invokers.entry(source.to_owned()).or_default() += 1;
        }
        let mut raised = Vec::new();
        for node in 0..self.configs.len() {
            for (name, _) in transitions::handlers(self.configs[node]) {
                if !name.is_empty() && !name.starts_with(transitions::TIMER) && self.finished(name).is_none() {
                    self.event_named(name);
                }
            }
            self.answers(node);
            actions::collect_raised(self.configs[node], &mut raised);
        }
        root.get("implementations").into_iter().for_each(|all| actions::collect_raised(all, &mut raised));
        raised.into_iter().for_each(|name| _ = self.draft.events.add(name));
        let spelt: HashSet<_> = self.draft.events.list.iter().map(String::as_str).collect();
        let events = self.draft.events.list.iter().enumerate();
        for (event, name) in events.clone().filter(|(_, name)| name.ends_with(".*") && *name != ANY) {
            let mut wire_names = descriptor::wire_names(descriptor::stem(name));
            wire_names.retain(|wire_name| wire_name == name || !spelt.contains(wire_name.as_str()));
            self.draft.wire_names.insert(event, wire_names);
        }
        // An actor's answer goes by XState's own name for it.
        let spelling = |(event, name): (usize, &String)| match self.draft.wire_names.get(&event) {
            Some(wire_names) if !name.ends_with(".*") => {
                (wire_names[usize::from(self.version == Some(4)) % wire_names.len()].clone(), event)
            }
            _ => (name.clone(), event),
        };
        Index::new(events.map(spelling))
    }

    fn check_keys(&mut self, config: &Json) {
        const KEYS: &[&str] = &[
            "id",
            "key",
            "type",
            "initial",
            "states",
            "history",
            "target",
            "on",
            "always",
            "after",
            "onDone",
            "entry",
            "exit",
            "onEntry",
            "onExit",
            "description",
            "meta",
            "tags",
            "types",
            "context",
            "invoke",
            "output",
            "data",
            "xstate",
            "order",
        ];
        for (key, value) in config.members().iter().filter(|(_, value)| !value.is_empty()) {
            self.draft.check_spelling(value.span, "key", key, KEYS);
        }
    }

    /// Follows `a.b` down from a place. A key may hold dots itself.
    fn descend(&self, from: Parent, path: &str) -> Parent {
        if let Some(&node) = self.children.get(&(from, path)) {
            return Some(node);
        }
        let step = |(dot, _)| Some((*self.children.get(&(from, &path[..dot]))?, &path[dot + 1..]));
        path.match_indices('.').find_map(step).and_then(|(child, rest)| self.descend(Some(child), rest))
    }

    /// The state that `#id`, `#id.path`, `.child` or `sibling.path` names.
    fn find(&self, text: &str, own: Parent, beside: Parent) -> Parent {
        if let Some(path) = text.strip_prefix('#') {
            let inside = |(dot, _)| self.descend(*self.ids.get(&path[..dot])?, &path[dot + 1..]);
            let whole = self.ids.get(path).and_then(|place| place.or(self.wrapper));
            whole.or_else(|| path.match_indices('.').find_map(inside))
        } else if let Some(path) = text.strip_prefix('.') {
            self.descend(own, path)
        } else {
            self.descend(beside, text)
        }
    }

    fn resolve(&mut self, target: &Json, own: Parent, beside: Parent) -> Parent {
        let Some(text) = target.as_str() else {
            self.draft.errors.push(error(target.span, "a target is a string"));
            return None;
        };
        let found = self.find(text, own, beside);
        if found.is_none() {
            self.draft.unknown_state(text, target.span);
        }
        found
    }
}
