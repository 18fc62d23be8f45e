//! What goes into a step, and what comes out.

use fromset::json::{JsonMachine, Object};
use fromset::{Delivery, Pid, Stamp, Time, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hook::KeptHook;
use super::identity::Route;
use crate::Result;

/// An event for one row.
///
/// ```
/// # use fromset::Pid;
/// # use fromset_durable::Command;
/// let lock = Command::new(Pid::new("Door", "front"), "Lock").field("code", 1234).id("request-81");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Command {
    pub(crate) pid: Pid,
    pub(crate) event: String,
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub(crate) data: Object,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<String>,
    #[serde(default, skip_serializing_if = "Stamp::is_none")]
    pub(crate) stamp: Stamp,
    pub(crate) origin: Origin,
    #[serde(skip)]
    pub(crate) early: Early,
    /// Whether a rejection is a dead letter, because nobody is told of it.
    #[serde(default)]
    pub(crate) keep_rejected: bool,
    /// The account that must be allowed to use the row, and that owns it if it is new.
    #[serde(skip)]
    pub(crate) account: Option<String>,
    #[serde(default, skip_serializing_if = "Route::is_empty")]
    pub(crate) route: Route,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) call: Option<Call>,
    /// The webhook that it was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) hook: Option<KeptHook>,
    /// For a message, what the keys of its effects are made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<u64>,
    /// Whether its effects are left out, whenever it lands.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) quiet: bool,
}

/// A `call` that waits for the outcome of its event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    /// The id of its timeout in the outbox. Whoever removes that gives the one reply.
    pub id: String,
    pub caller: Pid,
    pub deadline: Time,
    pub done: Option<String>,
    pub failed: Option<String>,
}

impl Command {
    /// The event of this declared, stored or wire name, for the row `pid`.
    pub fn new(pid: Pid, event: impl Into<String>) -> Self {
        let (origin, early) = (Origin::Caller, Early::Park);
        Self {
            pid,
            event: event.into(),
            data: Object::new(),
            id: None,
            stamp: Stamp::NONE,
            origin,
            early,
            keep_rejected: false,
            account: None,
            route: Route::default(),
            call: None,
            hook: None,
            cause: None,
            quiet: false,
        }
    }

    /// A generated machine's typed event.
    ///
    /// # Errors
    /// If a type in its payload fails to serialise.
    pub fn typed<M: JsonMachine>(machine: &M, delivery: Delivery<M::Event>) -> Result<Self> {
        let Delivery { key, id, stamp, event } = delivery;
        let command = Self::new(Pid::new(machine.name(), &key), machine.event_name(&event));
        Ok(Self { id, stamp, ..command.data(machine.write_event(&event)?) })
    }

    /// Sets the id that makes it safe to repeat. Ids are compared within one row.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Sets the whole payload.
    pub fn data(self, data: Object) -> Self {
        Self { data, ..self }
    }

    /// Sets one field of the payload.
    pub fn field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.data.insert(name.into(), value.into());
        self
    }

    /// Sets the event's time, version or both. Without a time, it has that of its arrival.
    pub fn stamp(self, stamp: impl Into<Stamp>) -> Self {
        Self { stamp: stamp.into(), ..self }
    }

    /// Sets what happens if it is early.
    pub fn early(self, early: Early) -> Self {
        Self { early, ..self }
    }

    pub(crate) fn origin(self, origin: Origin) -> Self {
        Self { keep_rejected: origin != Origin::Caller, origin, ..self }
    }

    pub(crate) fn route(self, route: Route) -> Self {
        Self { route, ..self }
    }
}

/// What becomes of an event whose verdict is `retry`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Early {
    /// The store holds it, and applies it once it fits.
    #[default]
    Park,
    /// Its sender must deliver it again.
    Refuse,
}

/// Where an event came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// A person or a program that waits for the receipt.
    Caller,
    /// A webhook.
    Hook,
    /// The provider of the run with this key.
    Provider(String),
    /// Another process.
    Process(Pid),
    /// The schedule with this id.
    Schedule(String),
    /// The store itself, such as the event of a `fails` clause.
    Runtime,
}

/// The outcome of a [`Command`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The event's declared name.
    pub event: String,
    /// The verdict.
    pub verdict: Verdict,
    /// Why, as a sentence.
    pub reason: String,
    /// The stored name of the state before.
    pub from: String,
    /// The stored name of the state after this event, and before any that were parked.
    pub to: String,
    /// The row's version after this event, which is the number of its log entry.
    pub version: u64,
    /// Whether the store holds the event, to deliver it again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub parked: bool,
    /// Whether the id was seen before, so that this is the first outcome again.
    #[serde(skip)]
    pub repeated: bool,
}

/// The sender's own record of a row, which answers a `lookup`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Record {
    pub(crate) state: String,
    pub(crate) data: Object,
    pub(crate) stamp: Stamp,
}

impl Record {
    /// A record in the state of this declared or stored name, which sets these fields.
    pub fn new(state: impl Into<String>, data: Object) -> Self {
        Self { state: state.into(), data, stamp: Stamp::NONE }
    }

    /// Sets its time or version. Without one, it has that of the newest event that it answers.
    pub fn stamp(self, stamp: impl Into<Stamp>) -> Self {
        Self { stamp: stamp.into(), ..self }
    }
}

/// An event or a record as JSON, from an HTTP caller or a provider.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Posted {
    pub event: Option<String>,
    pub resync: Option<String>,
    pub id: Option<String>,
    pub key: Option<String>,
    pub data: Option<Object>,
    pub at: Option<Time>,
    pub version: Option<u64>,
}

impl Posted {
    pub fn stamp(&self) -> Stamp {
        Stamp { at: self.at, version: self.version }
    }
}
