//! A drawing whose states are in the draft, and whose arrows have not been read yet.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::import::draft::NodeId;
use crate::source::Span;

#[derive(Default)]
pub struct Sketch {
    pub arrows: Vec<Arrow>,
    /// The states that are left at once, each with the question that it asks.
    pub choices: HashMap<NodeId, String>,
    /// Forks and joins, which people often draw for one another.
    pub bars: BTreeSet<NodeId>,
    /// Whether `fromset diagram` drew it.
    pub is_own: bool,
    /// Whether it marks its start as tools for learned machines do.
    pub is_learned: bool,
}

/// An end that is `None` is the start or the end of the scope.
#[derive(Clone)]
pub struct Arrow {
    pub from: Option<NodeId>,
    pub to: Option<NodeId>,
    /// As it is drawn, with a newline for each break.
    pub label: Rc<str>,
    pub span: Span,
    /// The state or the region in which it is written.
    pub scope: Option<NodeId>,
}
