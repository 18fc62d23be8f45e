//! A machine and its declarations.

use std::sync::Arc;
use std::time::Duration;

use fromset_core::{Order, Reason};

use super::{
    Addition, Block, Clock, ConstId, Docs, EffectId, Enumeration, Envelope, EnvelopeParts, EventId, Expr, FieldId,
    Generic, GuardId, Mapping, Merge, Place, Rule, RuleId, StateId, Trigger, Type, Value, Verb, Verbatim, WireName,
};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;

/// Makes an id index its list.
macro_rules! lists {
    ($($id:ident: $list:ident of $item:ident,)*) => {$(
        impl std::ops::Index<$id> for Machine {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }
    )*};
}

lists! {
    StateId: states of State,
    EventId: events of Event,
    FieldId: fields of Field,
    ConstId: consts of Const,
    GuardId: guards of Guard,
    EffectId: effects of Effect,
    RuleId: rules of Rule,
}

/// One machine. Every list is in source order, and each item's `span` is that of its name.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub name: String,
    /// Former names, from `was`.
    pub was: Vec<String>,
    /// Of its whole file, but for white space. By it a store sees that the rules may have changed.
    pub source_hash: u64,
    pub span: Span,
    pub docs: Docs,
    /// The order for which the rules are decided. With a `reordering`, that is `Ordered`.
    pub order: Order,
    pub reordering: Option<Reordering>,
    /// Of the whole settings, where they are written.
    pub delivery_span: Option<Span>,
    pub replay_span: Option<Span>,
    /// Paths as written, such as `Ord` or `serde::Serialize`.
    pub derives: Vec<String>,
    pub additions: Vec<Addition>,
    pub generics: Vec<Generic>,
    /// Of its module. `None` stands for `pub`.
    pub visibility: Option<Verbatim>,
    /// Whether `async local;` drops the `Send` bounds.
    pub is_async_local: bool,
    /// Once the proof is over, for a machine whose snapshots name the status that they came from.
    pub links: Option<Links>,
    pub clock: Option<Clock>,
    /// The first place where each of `Duration`, `Time` and `Pid` is named without a path.
    pub bare_types: Vec<(Type, Span)>,
    /// Those of its file, and then its own.
    pub enums: Vec<Arc<Enumeration>>,
    /// The names after `reject`, which `Reason::Named` counts.
    pub rejections: Vec<String>,
    /// Whether `typestate;` asks for that API.
    pub typestate: bool,
    /// Every node, a parent before its children.
    pub states: Vec<State>,
    /// Where a new row starts. In a flat machine it has one target and no block.
    pub initial: Entry,
    pub events: Vec<Event>,
    pub fields: Vec<Field>,
    pub consts: Vec<Const>,
    pub guards: Vec<Guard>,
    pub effects: Vec<Effect>,
    pub rules: Vec<Rule>,
    /// `None` stands for the default envelope.
    pub envelope: Option<Envelope>,
    /// The lock file, from `pairs "path";`.
    pub pairs_path: Option<String>,
    pub table: Option<Table>,
    /// From `object by …`.
    pub object: Option<Mapping>,
    /// The fields after `index`.
    pub indexed: Vec<FieldId>,
    pub allows: Vec<Allow>,
    /// Whether it uses anything of a statechart: nesting, `auto`, `done`, `raise`, `in` or a timer.
    pub is_chart: bool,
}

#[derive(Clone, Debug)]
pub struct State {
    pub id: StateId,
    pub name: String,
    pub span: Span,
    pub docs: Docs,
    pub stored: String,
    /// Former names, from `was`, under which a stored row still opens.
    pub was: Vec<String>,
    pub kind: StateKind,
    /// The data that exists while it is active.
    pub holds: Vec<Datum>,
    pub parent: Option<StateId>,
    /// History states are among them.
    pub children: Vec<StateId>,
    /// A compound state's initial children, or a history state's default. Otherwise it has no targets.
    pub initial: Entry,
    pub enter: Block,
    pub exit: Block,
}

/// One value that a state owns.
#[derive(Clone, Debug)]
pub struct Datum {
    pub name: String,
    pub was: Vec<String>,
    pub span: Span,
    pub docs: Docs,
    pub ty: Type,
    /// Its value where the state is entered without any.
    pub default: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateKind {
    Atomic,
    Final,
    Compound,
    Parallel,
    History { deep: bool },
}

/// The states that are entered by default, and what runs on the way in.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub targets: Vec<StateId>,
    pub block: Block,
    pub span: Span,
}

/// One row of the matrix. A snapshot is one event for each of its targets.
#[derive(Clone, Debug)]
pub struct Event {
    pub id: EventId,
    /// The declared name, or `Saw(Active)` for a snapshot's.
    pub name: String,
    /// What it was called before a rename, declared or stored.
    pub was: Vec<String>,
    /// The name as an identifier: the declared name, or `SawActive`.
    pub ident: String,
    pub span: Span,
    pub docs: Docs,
    /// The declared name in the spelling of `names`. The events of one snapshot share it.
    pub stored: String,
    pub is_command: bool,
    /// Whether `early skip` covers it.
    pub skips: bool,
    pub payload: Vec<Param>,
    /// Empty without `as`.
    pub wire_names: Vec<WireName>,
    /// Where it differs from the machine's envelope.
    pub envelope: EnvelopeParts,
    pub snapshot: Option<Snapshot>,
}

/// What makes an event one of a snapshot's.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The declared name, such as `Saw`.
    pub name: String,
    pub was: Vec<String>,
    /// Where the status is. It picks this event when it is one of `statuses`.
    pub by: Place,
    /// Where the status before it is, if the sender says.
    pub from: Option<Place>,
    /// Those that the source gives to `target`, and then its own names.
    pub statuses: Vec<String>,
    pub target: StateId,
}

/// What orders snapshots of one time: the statuses that were left at the newest time, which two fields remember.
#[derive(Clone, Debug)]
pub struct Links {
    /// A set of bits.
    pub left: FieldId,
    pub left_at: FieldId,
    pub bits: Vec<(StateId, i64)>,
}

impl Links {
    /// The bit which says that a snapshot of that time has changed no status.
    pub const UNCHANGED: i64 = 1 << crate::limits::LINKED_STATUSES;
}

/// A payload field, or a parameter of a guard or an effect.
#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub span: Span,
    pub docs: Docs,
    pub ty: Type,
    /// For a payload field with `= path`. Otherwise it is found under its name in the envelope's `data`.
    pub place: Option<Place>,
    /// Whether the host is given the value itself, and not a view of it.
    pub is_moved: bool,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub id: FieldId,
    pub name: String,
    pub was: Vec<String>,
    pub span: Span,
    pub docs: Docs,
    pub ty: Type,
    /// `None` stands for the type's default.
    pub default: Option<Value>,
    /// Its `= value`, if only rustc reads that.
    pub made_by: Option<Expr>,
    pub merge: Option<Merge>,
}

impl Field {
    /// Whether a null in the sender's record is no write to it.
    pub fn ignores_null(&self) -> bool {
        matches!(self.merge, Some(Merge::Min | Merge::Max | Merge::Earliest))
    }
}

#[derive(Clone, Debug)]
pub struct Const {
    pub id: ConstId,
    pub name: String,
    pub span: Span,
    pub docs: Docs,
    pub ty: Type,
    pub value: Value,
    /// Its value, if only rustc reads that. Expressions then name it as Rust.
    pub made_by: Option<Expr>,
}

/// A `guard`, or a `fn`.
#[derive(Clone, Debug)]
pub struct Guard {
    pub id: GuardId,
    pub name: String,
    pub span: Span,
    pub docs: Docs,
    pub params: Vec<Param>,
    /// `None` for a `guard`, which gives a `bool`.
    pub returns: Option<Type>,
    /// Whether it promises to read only its arguments.
    pub is_pure: bool,
}

/// A declared effect, or the one that stands for a process statement.
#[derive(Clone, Debug)]
pub struct Effect {
    pub id: EffectId,
    pub name: String,
    pub was: Vec<String>,
    pub span: Span,
    pub docs: Docs,
    pub params: Vec<Param>,
    pub fails: Option<EventId>,
    pub process: Option<Process>,
}

/// A process statement. Its effect's first parameter says to whom, and the rest are the payload of `event`.
///
/// That first one is a new `Pid` for `delegate` and `spawn`, the row's key (a string or an integer) or a `Pid` for
/// `call` and `send`, and a `Pid` or an `Option<Pid>` for `kill`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub verb: Verb,
    /// The other machine's declared name. It is empty for `kill`.
    pub machine: String,
    /// The declared name of the other machine's event.
    pub event: Option<String>,
    pub label: Option<String>,
    /// `check_after` or `timeout`.
    pub wait: Option<Duration>,
    pub done: Option<EventId>,
    pub failed: Option<EventId>,
    pub check: Option<EventId>,
}

/// `table "name" { key = …; state = …; field = …; }`: a table that exists already.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    pub span: Span,
    pub columns: Vec<Column>,
}

/// One line of a `table` block.
#[derive(Clone, Debug)]
pub struct Column {
    /// `key`, `state`, `as_of`, `moved_by`, or a field's name.
    pub role: String,
    pub span: Span,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Allow {
    pub code: Code,
    /// Empty for the whole machine.
    pub subjects: Vec<String>,
}

impl Machine {
    /// The event of this name, as the matrix spells it.
    pub fn event_named(&self, name: &str) -> Option<&Event> {
        self.events.iter().find(|event| event.name == name)
    }

    /// `Invoice` gives `invoice`: the name of its module and of its files.
    pub fn snake_name(&self) -> String {
        heck::ToSnakeCase::to_snake_case(self.name.as_str())
    }

    /// A state, its parent, and so on up.
    pub fn lineage(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |&state| self[state].parent)
    }

    /// Whether a rule of a sender's event writes the field.
    pub fn is_sent(&self, field: FieldId) -> bool {
        let mut of_sender = self.rules.iter().filter(|rule| rule.event().is_some_and(|event| !self[event].is_command));
        of_sender.any(|rule| rule.block.iter().any(|statement| statement.field() == Some(field)))
    }

    /// Every block: those of rules, of `enter` and `exit`, and of default entries.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let of_states = self.states.iter().flat_map(|state| [&state.enter, &state.exit, &state.initial.block]);
        self.rules.iter().map(|rule| &rule.block).chain(of_states).chain([&self.initial.block])
    }

    /// Every outermost expression of its rules and blocks.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs = Vec::new();
        for rule in &self.rules {
            if let Trigger::After(delay) | Trigger::Every(delay) = &rule.trigger {
                exprs.push(&**delay);
            }
            exprs.extend(rule.needs.as_ref().map(|needs| &needs.key));
            exprs.extend(rule.guard.as_deref());
        }
        for block in self.blocks() {
            for statement in block {
                exprs.extend(statement.exprs());
            }
        }
        exprs
    }

    /// The values of its constants, fields and states' data that stand in their declarations as expressions.
    pub fn declared_exprs(&self) -> Vec<&Expr> {
        let mut exprs = Vec::new();
        for constant in &self.consts {
            exprs.extend(&constant.made_by);
        }
        for field in &self.fields {
            exprs.extend(&field.made_by);
        }
        for state in &self.states {
            state.holds.iter().for_each(|datum| exprs.extend(&datum.default));
        }
        exprs
    }

    /// Whether a state has a place among the data of states: for its own, or to keep those of its regions apart.
    pub fn keeps_data(&self, state: StateId) -> bool {
        !self[state].holds.is_empty() || self[state].kind == StateKind::Parallel && self.has_data_within(state)
    }

    /// Whether the state or one of its descendants owns data.
    pub fn has_data_within(&self, state: StateId) -> bool {
        !self[state].holds.is_empty() || self[state].children.iter().any(|&child| self.has_data_within(child))
    }

    /// A reason as a sentence, or the name that a rule gave it after `reject`.
    pub fn explain(&self, reason: Reason) -> String {
        match reason {
            Reason::Named(index) if let Some(name) = self.rejections.get(usize::from(index)) => name.clone(),
            _ => reason.to_string(),
        }
    }

    /// The first state that owns data.
    pub fn holder(&self) -> Option<&State> {
        self.states.iter().find(|state| !state.holds.is_empty())
    }

    /// Whether an `allow` silences the diagnostic.
    pub fn allows(&self, diagnostic: &Diagnostic) -> bool {
        self.allows.iter().filter(|allow| allow.code == diagnostic.code).any(|allow| {
            allow.subjects.is_empty() || diagnostic.subject.as_ref().is_some_and(|name| allow.subjects.contains(name))
        })
    }
}

impl State {
    /// Whether reaching it ends the machine.
    pub fn is_top_level_final(&self) -> bool {
        self.kind == StateKind::Final && self.parent.is_none()
    }
}

/// In short, as in `delegate Shipment Start`.
impl std::fmt::Display for Process {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.verb.name())?;
        [&self.machine]
            .into_iter()
            .chain(&self.event)
            .filter(|word| !word.is_empty())
            .try_for_each(|word| write!(f, " {word}"))
    }
}

/// How a row puts its events back in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reordering {
    Sequence {
        first: u64,
        /// The event that stands for those which the machine does not know, so that they take their numbers.
        unknown: Option<EventId>,
    },
    Replay(fromset_core::replay::Policy),
}
