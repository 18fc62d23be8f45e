//! Machines whose rows, events and effects have a JSON form, which is what a store keeps.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use serde::{Deserialize, Serialize};
pub use serde_json::Value;

pub use crate::shape::{self, Shape};
pub use crate::stored_row::{KeptEvent, KeptEvents, Object, Standing, StoredRow, Written};
use crate::{Delivery, Machine, Pid};

/// A [`Machine`] that can be fed and stored as JSON.
///
/// A `Time` is RFC 3339, a `Duration` is a number of seconds, and a `Pid` is its text.
pub trait JsonMachine: Machine {
    /// What the machine declares, as far as it bears on what is stored.
    fn shape(&self) -> Shape;

    /// Reads a raw webhook through the machine's envelope. Header names match in any letter case.
    ///
    /// # Errors
    /// If the body is malformed, lacks what the event needs, or holds several events.
    fn decode(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Decoded<Self::Event>, DecodeError>;

    /// The same for a request of any number of events, each with its own result. A batch of none is "not ours".
    ///
    /// # Errors
    /// If the body is malformed, or its batch cannot be found or is too long.
    fn decode_all(&self, headers: &[(&str, &str)], body: &[u8]) -> DecodedAll<Self::Event> {
        Ok(alloc::vec![self.decode(headers, body)])
    }

    /// For each element of a batch, the body as it would be with only that one. Anything else gives none.
    #[doc(hidden)]
    fn split(&self, _headers: &[(&str, &str)], _body: &[u8]) -> Result<Vec<String>, DecodeError> {
        Ok(Vec::new())
    }

    /// Builds an event from its declared, stored or wire name, and its payload by field name.
    ///
    /// # Errors
    /// If there is no such event, or a field is missing or mistyped.
    fn read_event(&self, name: &str, payload: &Object) -> Result<Self::Event, DecodeError>;

    /// An event's payload by field name. With [`Machine::event_name`], it is what `read_event` takes.
    ///
    /// # Errors
    /// If a user's type fails to serialise.
    fn write_event(&self, event: &Self::Event) -> Result<Object, DecodeError>;

    /// Opens a stored row. A field that it lacks starts at its default, and a name may be one of those after `was`.
    ///
    /// # Errors
    /// If its state is gone, a field is mistyped, or its format is newer than this release.
    fn read_row(&self, stored: &StoredRow) -> Result<Self::Row, DecodeError>;

    /// The stored form of a row.
    ///
    /// # Errors
    /// If a user's type fails to serialise.
    fn write_row(&self, row: &Self::Row) -> Result<StoredRow, DecodeError>;

    /// Builds the sender's record from a state's declared or stored name, and the fields that it sets.
    ///
    /// # Errors
    /// If there is no such state or field, or a field is mistyped.
    fn read_record(&self, state: &str, data: &Object) -> Result<Self::Record, DecodeError>;

    /// The stored form of an effect.
    ///
    /// # Errors
    /// If a user's type fails to serialise.
    fn write_effect(&self, effect: &Self::Effect) -> Result<StoredEffect, DecodeError>;
}

/// The most events in one request.
pub const MAX_ELEMENTS: usize = 50_000;

/// With a header of this name, `envelope stripe` takes the test events of connected accounts too.
pub const TEST_EVENTS: &str = "fromset-test-events";

/// The events of a request, in its order. One that is at fault does not stop the others.
pub type DecodedAll<E> = Result<Vec<Result<Decoded<E>, DecodeError>>, DecodeError>;

/// What a webhook turned out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decoded<E> {
    /// One of the machine's events.
    Event(Delivery<E>),
    /// A snapshot whose status is none of its targets, so its verdict is `reject`.
    UnknownStatus {
        /// Where it was addressed, with the snapshot's declared name as the event.
        delivery: Delivery<String>,
        /// The status that it carried.
        status: String,
    },
    /// An event type that the machine does not know.
    NotOurs {
        /// Its wire name.
        name: String,
    },
}

/// JSON that does not fit a machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// The body is not JSON, or not a form.
    Malformed {
        /// What the parser found, and where.
        cause: String,
    },
    /// A value that is needed is absent or null.
    Missing {
        /// Where it should be, such as `data.object.id`.
        path: String,
    },
    /// A value does not fit its type.
    Mistyped {
        /// Where it is.
        path: String,
        /// What was expected, and what was found.
        cause: String,
    },
    /// The request holds this many events, and was read as one.
    Batch(usize),
    /// A batch is past the limit of its length, or repeats too much around each element.
    BatchTooLarge,
    /// The machine has no event of this name.
    UnknownEvent(String),
    /// The machine has no state of this name.
    UnknownState(String),
    /// The machine has no field of this name.
    UnknownField(String),
    /// A row was stored in this format, by a newer release.
    NewerFormat(u32),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed { cause } => write!(f, "malformed body: {cause}"),
            Self::Missing { path } => write!(f, "`{path}` is missing"),
            Self::Mistyped { path, cause } => write!(f, "`{path}`: {cause}"),
            Self::Batch(count) => write!(f, "the request holds {count} events; read it with `decode_all`"),
            Self::BatchTooLarge => {
                write!(f, "the batch is past the limit of {} events, or of 64 MiB around them", MAX_ELEMENTS)
            }
            Self::UnknownEvent(name) => write!(f, "there is no event {name:?}"),
            Self::UnknownState(name) => write!(f, "there is no state {name:?}"),
            Self::UnknownField(name) => write!(f, "there is no field {name:?}"),
            Self::NewerFormat(format) => {
                write!(f, "the row has format {format}, and this release reads up to {}", StoredRow::FORMAT)
            }
        }
    }
}

impl core::error::Error for DecodeError {}

/// An effect as it is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoredEffect {
    /// The declared name.
    pub name: String,
    /// The arguments by name. For a process statement, the payload of the event that it carries.
    #[serde(default)]
    pub args: Object,
    /// The event to deliver if the effect runs out of attempts, or its outcome is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails: Option<String>,
    /// What to do, if the effect stands for a process statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<ProcessRequest>,
}

impl StoredEffect {
    /// An effect for a provider.
    #[must_use]
    pub fn new(name: String, args: Object) -> Self {
        Self { name, args, ..Self::default() }
    }
}

/// What a process statement does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProcessVerb {
    /// Starts a child, whose result comes back as an event.
    Delegate,
    /// Delivers an event to a process, and gets its outcome back.
    Call,
    /// Delivers an event to a process.
    Send,
    /// Starts a process of its own.
    Spawn,
    /// Ends a process.
    Kill,
}

/// One `delegate`, `call`, `send`, `spawn` or `kill`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProcessRequest {
    /// What to do.
    pub verb: ProcessVerb,
    /// To whom. Only a `kill` of an empty `Option<Pid>` has none, and it does nothing.
    pub pid: Option<Pid>,
    /// The declared name of the event to deliver there.
    pub event: Option<String>,
    /// A new process's label.
    pub label: Option<String>,
    /// A `delegate`'s `check_after`, or a `call`'s `timeout`.
    pub wait: Option<Duration>,
    /// The caller's event for a result.
    pub done: Option<String>,
    /// The caller's event for a failure, a kill or a timeout.
    pub failed: Option<String>,
    /// The caller's event for a checkpoint.
    pub check: Option<String>,
}

impl ProcessRequest {
    /// A request that carries no event and wants no reply.
    #[must_use]
    pub fn new(verb: ProcessVerb, pid: Option<Pid>) -> Self {
        Self { verb, pid, event: None, label: None, wait: None, done: None, failed: None, check: None }
    }
}
