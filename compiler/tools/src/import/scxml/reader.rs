//! What is known of a document while it is read.

use std::collections::{HashMap, HashSet};

use roxmltree::Node as Element;

use crate::import::descriptor::ANY;
use crate::import::draft::{Draft, NodeId, Trigger};
use crate::import::script::{Scope, Translator, Variables};
use crate::source::Span;

pub(super) struct Reader<'a, 'd> {
    pub draft: &'d mut Draft,
    pub variables: &'d mut Variables,
    /// Each node's element.
    pub elements: Vec<Element<'a, 'a>>,
    pub ids: HashMap<&'a str, NodeId>,
    /// The descriptors of all transitions.
    pub awaited: HashSet<&'a str>,
    /// The events that are time-outs, each with its trigger in the states that send it.
    pub timers: HashMap<&'a str, HashMap<NodeId, Trigger>>,
    /// The elements that only serve those.
    pub timer_parts: HashSet<roxmltree::NodeId>,
    /// Whether anything uses the internal queue.
    pub raises: bool,
    /// Whether `fromset export` wrote it.
    pub is_own: bool,
    /// The events that run what is being read. There are none if anything else can.
    pub events: Vec<usize>,
}

impl Reader<'_, '_> {
    pub fn translate<T>(&mut self, span: Span, translate: impl FnOnce(&mut Translator<'_>) -> T) -> T {
        let ids = &self.ids;
        translate(&mut Translator {
            draft: self.draft,
            variables: self.variables,
            state: &|id| ids.get(id).copied(),
            scope: Scope { data: Some(String::new()), event: Some("_event.data.".to_owned()) },
            events: &self.events,
            has_event_time: self.is_own,
            span,
            found: Vec::new(),
        })
    }

    /// Whether a descriptor matches the event that is not its name.
    pub fn has_wider_descriptor(&self, event: &str) -> bool {
        let mut shorter = event.match_indices('.').map(|(dot, _)| &event[..dot]).chain([ANY]);
        shorter.any(|descriptor| self.awaited.contains(descriptor))
    }
}
