//! The rows, events and effects that the evaluator works on.

use std::borrow::Cow;
use std::sync::Arc;

use fromset_core::Stamp;
use fromset_core::chart::Deadline;

use crate::chart::{Chart, Place};
use crate::matrix::DebtId;
use crate::model::{EffectId, EventId, FieldId, Machine, StateId, Value};

/// The active leaves, in source order. A flat machine has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State(Leaves);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Leaves {
    One(StateId),
    Several(Arc<[StateId]>),
}

impl State {
    pub fn of(leaves: &[StateId]) -> Self {
        match leaves {
            &[only] => only.into(),
            several => Self(Leaves::Several(several.into())),
        }
    }

    pub fn leaves(&self) -> &[StateId] {
        match &self.0 {
            Leaves::One(only) => std::slice::from_ref(only),
            Leaves::Several(several) => several,
        }
    }

    /// The stored names of its leaves, joined with `+`.
    pub fn stored_name<'m>(&self, machine: &'m Machine) -> Cow<'m, str> {
        let stored = |leaf: &StateId| machine[*leaf].stored.as_str();
        match self.leaves() {
            [only] => stored(only).into(),
            leaves => leaves.iter().map(stored).collect::<Vec<_>>().join("+").into(),
        }
    }

    pub fn is_final(&self, machine: &Machine) -> bool {
        self.leaves().iter().any(|&leaf| machine[leaf].is_top_level_final())
    }
}

impl From<StateId> for State {
    fn from(state: StateId) -> Self {
        Self(Leaves::One(state))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub state: State,
    pub data: Data,
    /// Only the part that the machine's order counts.
    pub as_of: Stamp,
    /// Kept only under `by time`, where it breaks ties.
    pub moved_by: Option<EventId>,
    /// The rules that a resync may have passed, whose events have yet to emit. Sorted.
    pub owed: Box<[DebtId]>,
    /// A statechart's history and timers, and the data of states.
    memory: Option<Box<Memory>>,
}

/// What a row remembers beyond its active states. Each part is empty where it is as in a row that was only given a
/// state, and a row with all empty has none, so that equal rows compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Memory {
    history: Box<[u64]>,
    deadlines: Box<[Deadline]>,
    held: Vec<(StateId, Vec<Value>)>,
}

impl Row {
    pub fn new(state: State, data: Data) -> Self {
        Self { state, data, as_of: Stamp::NONE, moved_by: None, owed: Box::default(), memory: None }
    }

    /// Where it stands in a statechart. States that make no configuration give a place where no rule applies.
    pub fn place(&self, chart: &Chart) -> Place {
        let mut place = chart.place_of(self.state.leaves()).unwrap_or_else(|| chart.nowhere());
        if let Some(Memory { history, deadlines, .. }) = self.memory.as_deref() {
            place.memory[..history.len()].copy_from_slice(history);
            place.deadlines[..deadlines.len()].copy_from_slice(deadlines);
        }
        place
    }

    /// The data of its active states, sorted.
    pub fn held(&self) -> &[(StateId, Vec<Value>)] {
        self.memory.as_ref().map_or(&[], |memory| &memory.held)
    }

    pub fn hold(&mut self, held: Vec<(StateId, Vec<Value>)>) {
        let memory = self.memory.take().unwrap_or_default();
        self.remember(Memory { held, ..*memory });
    }

    fn remember(&mut self, memory: Memory) {
        self.memory = (memory != Memory::default()).then(|| Box::new(memory));
    }

    /// A record with its state and all its fields.
    pub fn record(&self) -> Record {
        Record { state: self.state.clone(), fields: (0..).map(FieldId::new).zip(self.data.values.to_vec()).collect() }
    }

    /// Drops all that it has beyond its state, fields and stamps.
    pub fn forget(&mut self) {
        self.memory = None;
    }

    pub fn stand(&mut self, chart: &Chart, place: Place) {
        self.state = State::of(&chart.leaves(&place.active));
        let memory = Memory {
            held: self.memory.take().map(|memory| memory.held).unwrap_or_default(),
            history: if place.memory.iter().all(|&word| word == 0) { Box::default() } else { place.memory.into() },
            deadlines: if place.deadlines.iter().all(Option::is_none) {
                Box::default()
            } else {
                place.deadlines.into()
            },
        };
        self.remember(memory);
    }
}

/// A row's fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Data {
    /// In the order of `Machine::fields`.
    pub values: Box<[Value]>,
    /// The `latest`, `earliest`, `max` and `min` fields that have been written, sorted.
    pub written: Vec<(FieldId, Written)>,
}

/// Who wrote a merged field. It is empty for `max` and `min`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Written {
    pub stamp: Stamp,
    /// The events tied at that stamp, sorted. There are none after a `resync`.
    pub tied: Vec<EventId>,
    /// Whether a `resync` fixed an `earliest` field for good.
    pub frozen: bool,
}

impl Data {
    /// Every field at its default.
    pub fn new(machine: &Machine) -> Self {
        let fields = machine.fields.iter();
        let values = fields.map(|field| field.default.clone().unwrap_or_else(|| Value::default_of(&field.ty)));
        Self { values: values.collect(), written: Vec::new() }
    }

    pub fn written(&self, field: FieldId) -> Option<&Written> {
        self.written.binary_search_by_key(&field, |entry| entry.0).ok().map(|index| &self.written[index].1)
    }

    pub fn written_mut(&mut self, field: FieldId) -> &mut Written {
        let index = self.written.binary_search_by_key(&field, |entry| entry.0).unwrap_or_else(|index| {
            self.written.reserve_exact(1);
            self.written.insert(index, (field, Written::default()));
            index
        });
        &mut self.written[index].1
    }
}

impl std::ops::Index<FieldId> for Data {
    type Output = Value;

    fn index(&self, field: FieldId) -> &Value {
        &self.values[field.index()]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub kind: EventId,
    /// In the order of the event's declaration.
    pub payload: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Effect {
    pub kind: EffectId,
    /// In the order of the effect's parameters.
    pub args: Vec<Value>,
}

/// The sender's record, which answers a `lookup`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub state: State,
    /// The fields that it sets.
    pub fields: Vec<(FieldId, Value)>,
}

/// A string or an integer as a row's key. `None` names no row.
pub fn key_text(key: &Value) -> Option<String> {
    match key {
        Value::None => None,
        Value::Some(inner) => key_text(inner),
        Value::String(text) => Some(text.to_string()),
        number => Some(number.to_string()),
    }
}
