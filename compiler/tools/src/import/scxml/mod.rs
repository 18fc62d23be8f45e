//! W3C SCXML 1.0.

mod content;
mod data;
mod events;
mod reader;
mod send;
mod timers;
mod xml;

use std::collections::{HashMap, HashSet};

use roxmltree::Node as Element;
use xml::{attribute_span, children, span};

use self::reader::Reader;
use super::code::Expr;
use super::descriptor::{self, Index};
use super::draft::{Draft, Initial, NodeId, Transition, Trigger};
use super::fault::{Fatal, error, quoted};

use crate::emit::scxml::TYPES_NAMESPACE;
use crate::model::StateKind;

pub fn read(text: &str, draft: &mut Draft) -> Result<(), Fatal> {
    let text = xml::declaration_first(text);
    let document = xml::parse(&text)?;
    let root = document.root_element();
    if !xml::is_scxml(root) || root.tag_name().name() != "scxml" {
        let message = format!("the root element is `<{}>`, not SCXML's `<scxml>`", root.tag_name().name());
        return Err(error(span(root), message).help(format!("its namespace is {}", xml::NAMESPACE)).into());
    }
    let elements = xml::own_elements(root);
    data::variables(root).settle(draft, |draft, variables| {
        draft.name = root.attribute("name").map(str::to_owned);
        let mut reader = Reader {
            draft,
            variables,
            elements: Vec::new(),
            ids: HashMap::new(),
            awaited: elements.iter().flat_map(|&element| events::descriptors(element)).map(descriptor::stem).collect(),
            timers: HashMap::new(),
            timer_parts: HashSet::new(),
            raises: false,
            is_own: root.lookup_prefix(TYPES_NAMESPACE).is_some(),
            events: Vec::new(),
        };
        let wrapper = reader.wrap(root)?;
        reader.declare_children(root, wrapper)?;
        reader.find_timers(&elements);
        let mut index = reader.declare_events(&elements);
        if wrapper.is_none() {
            reader.body(root, None, &mut index)?;
        }
        (0..reader.elements.len()).try_for_each(|node| reader.body(reader.elements[node], Some(node), &mut index))
    })
}

impl<'a> Reader<'a, '_> {
    /// Some processors let the root have transitions. It then becomes a state around the others.
    fn wrap(&mut self, root: Element<'a, 'a>) -> Result<Option<NodeId>, Fatal> {
        let Some(transition) = children(root).find(|child| child.tag_name().name() == "transition") else {
            return Ok(None);
        };
        let message = "SCXML allows no `<transition>` in `<scxml>`, so it is read as that of a state around all others";
        self.draft.guess(span(transition), message.to_owned());
        self.elements.push(root);
        self.draft.add_node(None, "Root", span(root)).map(Some)
    }

    fn declare_children(&mut self, element: Element<'a, 'a>, parent: Option<NodeId>) -> Result<(), Fatal> {
        let states = children(element).filter(|&child| xml::is_state(child) && xml::may_hold(element, child));
        for (position, child) in states.enumerate() {
            let tag = child.tag_name().name();
            let id = child.attribute("id").map(str::trim).filter(|id| !id.is_empty());
            let above = parent.map_or("", |parent| &self.draft.nodes[parent].hint);
            let hint = id.map_or_else(|| format!("{above} {tag} {}", position + 1), str::to_owned);
            let node = self.draft.add_node(id, &hint, span(child))?;
            self.elements.push(child);
            self.draft.nodes[node].kind = match tag {
                "parallel" => StateKind::Parallel,
                "final" => StateKind::Final,
                "history" => StateKind::History { deep: self.choice(child, "type", ["shallow", "deep"]) },
                _ => StateKind::Atomic,
            };
            if let Some((id, first)) = id.and_then(|id| Some((id, self.ids.insert(id, node)?))) {
                let repeated = error(span(child), format!("two states have the id `{}`", id.escape_debug()));
                self.draft.errors.push(repeated.related(self.draft.nodes[first].span, "the first one"));
            }
            // A final state ends the machine only at the top level.
            if let Some(parent) = parent.filter(|_| tag != "final" || element.tag_name().name() != "scxml") {
                self.draft.adopt(parent, node)?;
            }
            self.declare_children(child, Some(node))?;
        }
        Ok(())
    }

    /// Reads what a state, or the root, holds besides states.
    fn body(
        &mut self,
        element: Element<'a, 'a>,
        node: Option<NodeId>,
        index: &mut Index<Trigger>,
    ) -> Result<(), Fatal> {
        self.check_attributes(
            element,
            &["id", "initial", "initialstate", "type", "name", "version", "datamodel", "binding"],
        );
        for include in element.children().filter(|child| child.tag_name().name() == "include" && !xml::is_scxml(*child))
        {
            self.draft.untranslated(span(include), &quoted(xml::markup(include)), "what it includes is missing");
        }
        self.draft.note_on(node);
        let is_history = node.is_some_and(|node| self.draft.nodes[node].is_history());
        if node.is_none_or(|node| self.draft.nodes[node].kind == StateKind::Compound) {
            // The drafts of SCXML had the longer name.
            let attribute = if element.has_attribute("initialstate") { "initialstate" } else { "initial" };
            self.draft.initial_of(node).targets = self.states_in(element, attribute);
        }
        let mut scripts = Vec::new();
        let mut last = Vec::new();
        for child in children(element) {
            match (child.tag_name().name(), node) {
                _ if self.timer_parts.contains(&child.id()) => {}
                (tag, _) if !xml::TAGS.contains(&tag) => {
                    self.draft.check_spelling(span(child), "element", tag, &xml::TAGS);
                    self.draft.untranslated(span(child), &quoted(xml::markup(child)), "it is passed over");
                    self.draft.note_on(node);
                }
                _ if !xml::may_hold(element, child) => self.misplaced(child),
                ("datamodel", Some(_)) if element.document().root_element().attribute("binding") == Some("late") => {
                    let message = "this data is read as having its first values from the start, despite late binding";
                    self.draft.guess(span(child), message.to_owned());
                    self.draft.note_on(node);
                }
                ("script", _) => scripts.extend(self.action(child)),
                ("invoke" | "donedata", _) => last.extend(self.action(child)),
                ("initial", _) => children(child).for_each(|transition| self.default_transition(transition, node)),
                ("transition", _) if is_history => self.default_transition(child, node),
                ("transition", Some(node)) => self.transition(child, node, index)?,
                ("onentry", Some(node)) => {
                    let actions = self.content(child);
                    self.draft.nodes[node].enter.extend(actions);
                }
                ("onexit", Some(node)) => {
                    let actions = self.content(child);
                    self.draft.nodes[node].exit.extend(actions);
                }
                _ => {}
            }
        }
        self.draft.initial_of(node).actions.splice(..0, scripts);
        node.into_iter().for_each(|node| self.draft.nodes[node].enter.append(&mut last));
        Ok(())
    }

    /// The transition of an `<initial>` or a `<history>`.
    fn default_transition(&mut self, element: Element<'a, 'a>, node: Option<NodeId>) {
        if element.tag_name().name() != "transition" {
            return self.misplaced(element);
        }
        let entry = Initial { targets: self.states_in(element, "target"), actions: self.content(element) };
        let problem = if element.has_attribute("event") || element.has_attribute("cond") {
            "a default transition can have no `event` and no `cond`"
        } else if !element.has_attribute("target") {
            "a default transition needs a `target`"
        } else if ![&[][..], &entry.targets].contains(&self.draft.initial_of(node).targets.as_slice()) {
            "the state has a default already"
        } else if node.is_some_and(|node| self.draft.nodes[node].kind == StateKind::Atomic) {
            "a state without children has no initial state"
        } else {
            return *self.draft.initial_of(node) = entry;
        };
        self.draft.errors.push(error(span(element), problem));
    }

    fn transition(
        &mut self,
        element: Element<'a, 'a>,
        source: NodeId,
        index: &mut Index<Trigger>,
    ) -> Result<(), Fatal> {
        self.check_attributes(element, &["event", "target", "cond", "type"]);
        let descriptors = element.attribute("event").unwrap_or_default();
        let mut triggers = Vec::new();
        for stem in descriptors.split_whitespace().map(descriptor::stem) {
            triggers.extend(self.timers.get(stem).and_then(|timers| timers.get(&source)));
            triggers.extend(index.matching(stem, span(element))?);
        }
        if descriptors.trim().is_empty() {
            triggers.push(Trigger::Auto);
        }
        let mut seen = HashSet::new();
        triggers.retain(|&trigger| seen.insert(trigger));
        self.events = Trigger::events(&triggers);

        let targets = self.states_in(element, "target");
        // Anywhere else, `internal` has no effect.
        let internal = self.choice(element, "type", ["external", "internal"])
            && self.draft.nodes[source].kind == StateKind::Compound
            && targets.iter().all(|&target| self.draft.holds(source, target));
        let guard = self.condition(element).filter(|guard| *guard != Expr::literal(true));
        let docs = self.draft.take_notes();
        let actions = self.content(element);
        self.events.clear();
        let transition = Transition { span: span(element), docs, triggers, targets, internal, guard, actions };
        self.draft.nodes[source].transitions.push(transition);
        Ok(())
    }

    fn check_attributes(&mut self, element: Element<'a, 'a>, known: &[&str]) {
        for attribute in element.attributes().filter(|it| it.namespace().is_none() && !known.contains(&it.name())) {
            let (name, span) = (attribute.name(), attribute_span(element, attribute.name()));
            if matches!(name, "src" | "targetexpr" | "final") {
                let what = format!("`{name}` with {}, which SCXML 1.0 does not have here,", quoted(attribute.value()));
                self.draft.untranslated(span, &what, "it is passed over");
            } else {
                self.draft.check_spelling(span, "attribute", name, known);
            }
        }
    }

    fn states_in(&mut self, element: Element<'a, 'a>, attribute: &str) -> Vec<NodeId> {
        let mut states = Vec::new();
        let mut seen = HashSet::new();
        for id in element.attribute(attribute).unwrap_or_default().split_whitespace().filter(|id| seen.insert(*id)) {
            match self.ids.get(id) {
                Some(&state) => states.push(state),
                None => self.draft.unknown_state(id, attribute_span(element, attribute)),
            }
        }
        states
    }

    /// Whether the attribute has the second of its two values. The first is its default.
    fn choice(&mut self, element: Element<'a, 'a>, attribute: &str, [first, second]: [&str; 2]) -> bool {
        let value = element.attribute(attribute).unwrap_or(first);
        if value != first && value != second {
            let message = format!("`{attribute}` is `{first}` or `{second}`, not `{}`", value.escape_debug());
            self.draft.errors.push(error(attribute_span(element, attribute), message));
        }
        value == second
    }
}
