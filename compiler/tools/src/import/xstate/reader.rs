//! What is known of a config while it is read.

use std::collections::HashMap;

use super::json::Json;
use crate::import::draft::{Draft, NodeId};
use crate::import::script::{Scope, Translator, Variables, arrow_function};
use crate::source::Span;

/// A state, or with `None` the machine.
pub(super) type Parent = Option<NodeId>;

pub(super) struct Reader<'a, 'd> {
    pub draft: &'d mut Draft,
    pub variables: &'d mut Variables,
    /// Each node's config.
    pub configs: Vec<&'a Json>,
    pub children: HashMap<(Parent, &'a str), NodeId>,
    /// What `#id` names.
    pub ids: HashMap<&'a str, Parent>,
    /// The state that stands for the machine itself.
    pub wrapper: Option<NodeId>,
    /// `None` where nothing tells, which is read as 5.
    pub version: Option<u8>,
    /// Whether the manual's recipe wrote it, so that no function has been dropped.
    pub is_whole: bool,
    /// What the recipe found for the names of actions, guards and delays, by that word and the name.
    pub implementations: HashMap<(&'a str, &'a str), &'a Json>,
    /// How many bytes of those have been read, counting each use.
    pub expanded: usize,
    /// How many states invoke each actor.
    pub invokers: HashMap<String, usize>,
    pub named_delays: HashMap<String, usize>,
    /// The state that is being read, and the events that run what is. There are none if anything else can.
    pub node: NodeId,
    pub events: Vec<usize>,
    /// How many functions of which only a hole is left have been met.
    pub holes: usize,
}

impl<'a> Reader<'a, '_> {
    pub fn translate<T>(&mut self, scope: Scope, span: Span, translate: impl FnOnce(&mut Translator<'_>) -> T) -> T {
        translate(&mut Translator {
            draft: self.draft,
            variables: self.variables,
            state: &|_| None,
            scope,
            events: &self.events,
            has_event_time: false,
            span,
            found: Vec::new(),
        })
    }

    /// The scope and the text of a value, or of a function that only gives one.
    pub fn code(&self, json: &Json) -> (Scope, String) {
        match json.source().and_then(|source| arrow_function(source, self.version == Some(4))) {
            Some((scope, body)) => (scope, body.to_owned()),
            None => (Scope::default(), json.to_string()),
        }
    }

    /// Past what any source could hold, there is none, and the reader reports that.
    pub fn implementation(&mut self, kind: &'a str, name: &'a str) -> Option<&'a Json> {
        let found =
            *self.implementations.get(&(kind, name)).filter(|_| self.expanded <= crate::limits::SOURCE_BYTES)?;
        self.expanded += found.to_string().len();
        Some(found)
    }

    /// A name for a function, and what the model has of it. An inline one is only called after the key that holds it.
    pub fn describe_function(&mut self, json: &Json, kind: &str) -> (String, String) {
        let is_telling = |name: &&str| !matches!(*name, "" | "entry" | "exit" | "actions" | "guard" | "cond" | "src");
        let state = &self.draft.nodes[self.node].hint;
        let name = json.text("function").filter(is_telling).map_or_else(|| format!("{state} {kind}"), str::to_owned);
        if json.is_empty() {
            self.holes += 1;
            return (name, format!("inline {kind} {}, which the JSON has lost", self.holes));
        }
        (name, json.to_string())
    }
}
