//! The events of a document, which it never declares.

use std::collections::HashSet;

use roxmltree::Node as Element;

use super::data::noted_payload;
use super::reader::Reader;
use super::send::{Route, route};
use super::xml::attribute_span;
use crate::import::descriptor::{self, ANY, Index};
use crate::import::draft::{NodeId, Trigger};
use crate::import::fault::quoted;

/// A transition's descriptors as they are written. Another element has none.
pub fn descriptors<'a>(element: Element<'a, 'a>) -> impl Iterator<Item = &'a str> + Clone {
    let events = element.attribute("event").filter(|_| element.tag_name().name() == "transition");
    events.unwrap_or_default().split_whitespace()
}

impl<'a> Reader<'a, '_> {
    /// Declares an event for each name that the document spells, and indexes them with the `done.state` events.
    pub(super) fn declare_events(&mut self, elements: &[Element<'a, 'a>]) -> Index<Trigger> {
        let done_name = |node: NodeId| {
            let state = &self.draft.nodes[node];
            format!("done.state.{}", state.id.as_ref().unwrap_or(&state.hint))
        };
        // A wait for a parent that can never finish is still no event for a sender to deliver.
        let is_awaited = |node: NodeId| {
            self.draft.substates(node).next().is_some() && self.awaited.contains(done_name(node).as_str())
        };
        let finishing = (0..self.elements.len()).filter(|&node| self.draft.can_finish(node) || is_awaited(node));
        let done: Vec<_> = finishing.map(|node| (done_name(node), Trigger::Done(node))).collect();
        let done_names: HashSet<_> = done.iter().map(|(name, _)| name.as_str()).collect();
        self.raises =
            done.iter().any(|(name, _)| self.awaited.contains(name.as_str()) || self.has_wider_descriptor(name));

        for &element in elements {
            let stems = descriptors(element).map(descriptor::stem);
            for stem in stems.filter(|stem| !done_names.contains(stem) && !self.timers.contains_key(stem)) {
                if matches!(stem, "error.execution" | "error.communication") && self.draft.events.get(stem).is_none() {
                    let what = format!("the processor's own {}", quoted(stem));
                    self.draft.untranslated(attribute_span(element, "event"), &what, "only the host can deliver it");
                }
                let event = self.draft.events.add(stem);
                self.draft.payloads.extend(noted_payload(element).map(|payload| (event, payload)));
            }
            if let Some(name) = self.raised_by(element) {
                self.draft.events.add(name);
                self.raises |= route(element) == Route::Internal;
            }
        }
        self.draft.note_on(None);
        // A document that writes patterns expects names that it does not spell, and lets pass those that match none.
        if elements.iter().flat_map(|&element| descriptors(element)).any(|name| name.ends_with(".*")) {
            self.draft.events.add(ANY);
        }
        let events = self.draft.events.list.iter().enumerate();
        self.draft.wire_names.extend(events.clone().map(|(event, name)| (event, descriptor::wire_names(name))));
        Index::new(events.map(|(event, name)| (name.clone(), Trigger::Event(event))).chain(done.iter().cloned()))
    }
}
