//! A machine with its types erased to JSON, so that the store is compiled once.

use std::borrow::Cow;

use fromset::__private::wire::{ObjectReader, SenderObject};
use fromset::json::{DecodeError, Decoded, JsonMachine, Object, Shape, StoredEffect, StoredRow};
use fromset::{Context, Delivery, Need, Outcome, Pid, Reason, Stamp, Time};

use crate::digest::short_digest;
use crate::states::{Graph, active};
use crate::{Error, Record, Result};

/// An event under its declared name, with the payload that the machine reads.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub name: String,
    pub data: Object,
    pub needs: Vec<Pid>,
}

/// What a row is given.
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    /// Nothing. The row is only opened, or started if there is none.
    Open,
    Step(&'a Event, Stamp),
    Settle(&'a Event, Stamp),
    Resync(&'a Record, Stamp),
    Tick,
}

/// What the store knows, as a machine takes one input.
pub(crate) struct Scene<'a> {
    pub pid: &'a Pid,
    pub row: Option<&'a StoredRow>,
    /// What the keys of its new children are made from.
    pub cause: u64,
    pub now: Time,
    /// The id of the event, if the input is one.
    pub event_id: Option<&'a str>,
    /// The stored states of the needed rows that exist.
    pub needed: &'a [(Pid, String)],
}

/// What a machine made of an input. Nothing is stored yet.
pub(crate) struct Decision {
    /// `None` for an input that has no verdict, and for a tick when no timer is due.
    pub reason: Option<Reason>,
    /// The reason in words.
    pub explanation: String,
    /// The scene's, from which the keys of its effects are made.
    pub cause: u64,
    pub from: String,
    pub row: StoredRow,
    pub effects: Vec<StoredEffect>,
    pub is_final: bool,
    pub deadline: Option<Time>,
    /// What the event makes of the row that an export has overtaken.
    pub overtaken: Option<Box<StoredRow>>,
}

/// A machine that a store hosts.
pub(crate) struct Hosted {
    pub shape: Shape,
    /// The digest of its shape, which changes with any edit.
    pub source: String,
    pub rules: Box<dyn Rules>,
    pub objects: ObjectReader,
    pub graph: Graph,
}

impl Hosted {
    pub fn new(machine: impl JsonMachine + Send + Sync + 'static) -> Self {
        let shape = machine.shape();
        Self {
            source: short_digest(&shape, 16),
            objects: ObjectReader::new(&shape, false),
            graph: Graph::new(&shape),
            shape,
            rules: Box::new(Erased(machine)),
        }
    }

    /// The state that an object gives a row: the one that it stands in, if the object allows for that.
    pub fn state_for(&self, object: &SenderObject, stands_in: Option<&str>) -> String {
        let is_allowed = |stored: &&str| active(&self.shape, stored).iter().any(|it| object.states.contains(&it.name));
        stands_in.filter(is_allowed).or(object.states.first().map(String::as_str)).unwrap_or_default().to_owned()
    }

    pub fn name(&self) -> &str {
        &self.shape.name
    }
}

pub(crate) trait Rules: Send + Sync {
    fn decode(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Decoded<Event>, DecodeError>;
    fn split(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Vec<String>, DecodeError>;
    /// Takes a declared, stored or wire name.
    fn event(&self, name: &str, data: &Object) -> Result<Event, DecodeError>;
    /// The row as today's source has it: with new fields, and under its state's new name.
    fn reopen(&self, row: &StoredRow) -> Result<StoredRow, DecodeError>;
    fn decide(&self, scene: &Scene<'_>, input: Input<'_>) -> Result<Decision>;
}

struct Erased<M>(M);

impl<M: JsonMachine> Erased<M> {
    fn erase(&self, event: &M::Event) -> Result<Event, DecodeError> {
        let needs = self.0.needs(event).iter().map(|Need { machine, key }| Pid::new(machine, key)).collect();
        Ok(Event { name: self.0.event_name(event).to_owned(), data: self.0.write_event(event)?, needs })
    }
}

impl<M: JsonMachine + Send + Sync> Rules for Erased<M> {
    fn decode(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Decoded<Event>, DecodeError> {
        Ok(match self.0.decode(headers, body)? {
            Decoded::Event(Delivery { key, id, stamp, event }) => {
                Decoded::Event(Delivery { key, id, stamp, event: self.erase(&event)? })
            }
            Decoded::UnknownStatus { delivery, status } => Decoded::UnknownStatus { delivery, status },
            Decoded::NotOurs { name } => Decoded::NotOurs { name },
        })
    }

    fn split(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Vec<String>, DecodeError> {
        self.0.split(headers, body)
    }

    fn event(&self, name: &str, data: &Object) -> Result<Event, DecodeError> {
        self.erase(&self.0.read_event(name, data)?)
    }

    fn reopen(&self, row: &StoredRow) -> Result<StoredRow, DecodeError> {
        self.0.write_row(&self.0.read_row(row)?)
    }

    fn decide(&self, scene: &Scene<'_>, input: Input<'_>) -> Result<Decision> {
        let machine = &self.0;
        let undecided = |error: M::Error| Error::Undecided(error.to_string());
        let mut lent = Lent { scene, effects: Vec::new(), pids: 0 };
        let mut row = match scene.row {
            Some(row) => machine.read_row(row).map_err(|cause| Error::Unreadable { pid: scene.pid.clone(), cause })?,
            None => machine.start(&mut lent).map_err(undecided)?,
        };
        let from = machine.state_name(&machine.state(&row)).into_owned();
        let reason = match input {
            Input::Open => None,
            Input::Step(event, stamp) | Input::Settle(event, stamp) => {
                let take = if matches!(input, Input::Step(..)) { M::step } else { M::settle };
                let stepped = take(machine, &mut row, machine.read_event(&event.name, &event.data)?, stamp, &mut lent);
                Some(stepped.map_err(|failed| undecided(failed.error))?.reason())
            }
            Input::Resync(record, stamp) => {
                machine.resync(&mut row, machine.read_record(&record.state, &record.data)?, stamp, &mut lent)?;
                None
            }
            Input::Tick => {
                machine.tick(&mut row, scene.now, &mut lent).map_err(undecided)?.as_ref().map(Outcome::reason)
            }
        };
        Ok(Decision {
            reason,
            explanation: reason.map(|reason| machine.explain(reason)).unwrap_or_default(),
            cause: scene.cause,
            from,
            effects: lent.effects.iter().map(|effect| machine.write_effect(effect)).collect::<Result<_, _>>()?,
            is_final: machine.is_final(&machine.state(&row)),
            deadline: machine.next_deadline(&row),
            row: machine.write_row(&row)?,
            overtaken: None,
        })
    }
}

struct Lent<'a, Effect> {
    scene: &'a Scene<'a>,
    effects: Vec<Effect>,
    pids: u32,
}

impl<Effect> Context<Effect> for Lent<'_, Effect> {
    fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        let found = self.scene.needed.iter().find(|(pid, _)| pid.machine() == machine && pid.key() == key);
        found.map(|(_, state)| Cow::Borrowed(state.as_str()))
    }

    fn event_id(&self) -> Option<&str> {
        self.scene.event_id
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        self.pids += 1;
        Pid::new(machine, &short_digest(&("process", self.scene.cause, self.pids), 32))
    }
}
