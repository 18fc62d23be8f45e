//! A model as it was read, still under its own names.

use std::collections::{HashMap, HashSet};

use super::code::{Action, Argument, Calls, Expr, Field, Params};
use super::fault::{Fatal, too_deep};
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::limits;
use crate::model::StateKind;
use crate::source::Span;

/// An index into `Draft::nodes`.
pub type NodeId = usize;

#[derive(Default)]
pub struct Draft {
    pub name: Option<String>,
    pub docs: Vec<String>,
    pub nodes: Vec<Node>,
    pub initial: Initial,
    pub events: Names,
    pub payloads: HashMap<usize, Params>,
    pub fields: Vec<Field>,
    pub guards: Calls,
    pub effects: Calls,
    pub delays: Vec<Expr>,
    delay_numbers: HashMap<Expr, usize>,
    /// The wire names of the events that have other ones than their own name.
    pub wire_names: HashMap<usize, Vec<String>>,
    pub errors: Report,
    pub warnings: Report,
    /// What `--strict` says in place of some of the warnings.
    pub refusals: Report,
    /// The warnings that belong to no state and no rule, as comments.
    pub notes: Vec<String>,
    /// The comments that have no place yet.
    pub pending: Vec<String>,
}

pub struct Node {
    /// What the model calls it, which becomes its stored name.
    pub id: Option<String>,
    /// What its declared name is made from.
    pub hint: String,
    pub span: Span,
    pub docs: Vec<String>,
    pub notes: Vec<String>,
    pub kind: StateKind,
    /// Whether it was only a mark in a drawing, and is no state after all.
    pub is_removed: bool,
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    /// A parent's initial states, or a history state's default.
    pub initial: Initial,
    pub enter: Vec<Action>,
    pub exit: Vec<Action>,
    /// In the order in which they are tried.
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Default)]
pub struct Initial {
    pub targets: Vec<NodeId>,
    pub actions: Vec<Action>,
}

#[derive(Clone, Default)]
pub struct Transition {
    pub span: Span,
    pub docs: Vec<String>,
    pub triggers: Vec<Trigger>,
    /// With none, it stays.
    pub targets: Vec<NodeId>,
    pub internal: bool,
    pub guard: Option<Expr>,
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trigger {
    Event(usize),
    Auto,
    Done(NodeId),
    /// With an index into `Draft::delays`.
    After(usize),
    Every(usize),
}

/// Names, numbered in the order in which they were first seen.
#[derive(Default)]
pub struct Names {
    pub list: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn add(&mut self, name: &str) -> usize {
        self.get(name).unwrap_or_else(|| {
            self.numbers.insert(name.to_owned(), self.list.len());
            self.list.push(name.to_owned());
            self.list.len() - 1
        })
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }
}

impl Trigger {
    /// The events among the triggers, or none if there is anything else, since that has no payload.
    pub fn events(triggers: &[Self]) -> Vec<usize> {
        let events = triggers.iter().map(|trigger| if let Self::Event(event) = trigger { Some(*event) } else { None });
        events.collect::<Option<_>>().unwrap_or_default()
    }
}

impl Node {
    pub fn is_history(&self) -> bool {
        matches!(self.kind, StateKind::History { .. })
    }
}

impl Draft {
    pub fn add_node(&mut self, id: Option<&str>, hint: &str, span: Span) -> Result<NodeId, Fatal> {
        if self.nodes.len() == limits::NAMES {
            let message = format!("the model has more states than the limit of {}", limits::NAMES);
            return Err(Box::new(Diagnostic::error(Code::Limit, message).at(span)));
        }
        self.nodes.push(Node {
            id: id.map(str::to_owned),
            hint: hint.to_owned(),
            span,
            docs: Vec::new(),
            notes: Vec::new(),
            kind: StateKind::Atomic,
            is_removed: false,
            parent: None,
            children: Vec::new(),
            initial: Initial::default(),
            enter: Vec::new(),
            exit: Vec::new(),
            transitions: Vec::new(),
        });
        Ok(self.nodes.len() - 1)
    }

    /// Puts a top-level node inside another.
    pub fn adopt(&mut self, parent: NodeId, child: NodeId) -> Result<(), Fatal> {
        if self.ancestors(parent).count() + 2 >= limits::NESTING {
            return Err(too_deep(self.nodes[child].span));
        }
        self.nodes[child].parent = Some(parent);
        let parent = &mut self.nodes[parent];
        parent.children.push(child);
        if parent.kind == StateKind::Atomic {
            parent.kind = StateKind::Compound;
        }
        Ok(())
    }

    /// Takes children out of their parent, to the top level.
    pub fn release(&mut self, parent: Option<NodeId>, children: &HashSet<NodeId>) {
        children.iter().for_each(|&child| self.nodes[child].parent = None);
        if let Some(parent) = parent.map(|parent| &mut self.nodes[parent]) {
            parent.children.retain(|child| !children.contains(child));
            if parent.children.is_empty() && parent.kind == StateKind::Compound {
                parent.kind = StateKind::Atomic;
            }
        }
    }

    pub fn remove(&mut self, node: NodeId) {
        self.release(self.nodes[node].parent, &HashSet::from([node]));
        self.nodes[node].is_removed = true;
        self.notes.append(&mut self.nodes[node].notes);
    }

    /// A state that the model has no name for.
    pub fn add_inside(&mut self, parent: Option<NodeId>, hint: &str, span: Span) -> Result<NodeId, Fatal> {
        let node = self.add_node(None, hint, span)?;
        parent.map_or(Ok(()), |parent| self.adopt(parent, node)).map(|()| node)
    }

    /// The node itself, and then its ancestors.
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::once(node).chain(self.ancestors(node))
    }

    /// Its parent first.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.nodes[node].parent, |&node| self.nodes[node].parent)
    }

    /// Whether `inner` lies strictly inside `outer`.
    pub fn holds(&self, outer: NodeId, inner: NodeId) -> bool {
        self.ancestors(inner).any(|ancestor| ancestor == outer)
    }

    pub fn roots(&self) -> Vec<NodeId> {
        (0..self.nodes.len())
            .filter(|&node| self.nodes[node].parent.is_none() && !self.nodes[node].is_removed)
            .collect()
    }

    /// The initial entry of a parent, or of the machine.
    pub fn initial_of(&mut self, parent: Option<NodeId>) -> &mut Initial {
        match parent {
            Some(parent) => &mut self.nodes[parent].initial,
            None => &mut self.initial,
        }
    }

    /// Its children, but for history states.
    pub fn substates(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.nodes[node].children.iter().copied().filter(|&child| !self.nodes[child].is_history())
    }

    /// Whether it can ever be done.
    pub fn can_finish(&self, node: NodeId) -> bool {
        match self.nodes[node].kind {
            StateKind::Compound => self.substates(node).any(|child| self.nodes[child].kind == StateKind::Final),
            StateKind::Parallel => {
                self.substates(node).next().is_some() && self.substates(node).all(|child| self.can_finish(child))
            }
            _ => false,
        }
    }

    pub fn delay(&mut self, delay: Expr) -> usize {
        *self.delay_numbers.entry(delay).or_insert_with_key(|delay| {
            self.delays.push(delay.clone());
            self.delays.len() - 1
        })
    }

    /// A call of a host guard.
    pub fn ask(&mut self, name: &str, arguments: Vec<Argument>, original: Option<&str>) -> Expr {
        let (guard, values) = self.guards.call(name, arguments, original);
        Expr::Host(guard, values)
    }

    pub fn emit(&mut self, name: &str, arguments: Vec<Argument>, original: Option<&str>) -> Action {
        let (effect, values) = self.effects.call(name, arguments, original);
        Action::Emit(effect, values)
    }

    /// Where the model is silent, a parent starts in its first child, and a history state where its parent does.
    pub fn settle_defaults(&mut self) {
        if self.initial.targets.is_empty() {
            self.initial.targets.extend(self.roots().first());
        }
        for node in 0..self.nodes.len() {
            let first = self.substates(node).next();
            let node = &mut self.nodes[node];
            match node.kind {
                StateKind::Parallel if node.children.is_empty() => node.kind = StateKind::Atomic,
                StateKind::Compound if node.initial.targets.is_empty() => node.initial.targets.extend(first),
                _ => {}
            }
        }
        for history in 0..self.nodes.len() {
            let node = &self.nodes[history];
            if let Some(parent) = node.parent.filter(|_| node.is_history() && node.initial.targets.is_empty()) {
                let initial = &self.nodes[parent].initial.targets;
                self.nodes[history].initial.targets = match self.nodes[parent].kind {
                    StateKind::Parallel => self.substates(parent).collect(),
                    _ if initial.iter().any(|&it| self.nodes[it].is_history()) => {
                        self.substates(parent).take(1).collect()
                    }
                    _ => initial.clone(),
                };
            }
        }
    }
}
