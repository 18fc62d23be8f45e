//! One interface to generated and interpreted machines, so that each driver is written once.

use alloc::borrow::Cow;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::answers::Answers;
use crate::{Failed, Order, Outcome, Pid, Reason, ResyncError, Stamp, Time};

/// An event, addressed to a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery<E> {
    /// The row's key.
    pub key: String,
    /// The sender's id for the event. Without one, duplicates cannot be told apart.
    pub id: Option<String>,
    /// The event's time and version.
    pub stamp: Stamp,
    /// The event.
    pub event: E,
}

/// A row of another machine, whose state a `needs` reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Need {
    /// The other machine's declared name.
    pub machine: String,
    /// The row's key.
    pub key: String,
}

/// What a driver lends a machine for one step.
pub trait Context<Effect> {
    /// Takes an effect. Called only once the step is sure to succeed.
    fn emit(&mut self, effect: Effect);

    /// The stored name of the state of a row that [`Machine::needs`] listed, or `None` if the row does not exist.
    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>>;

    /// A pid, not used before, for a process of `machine` that this step starts.
    fn new_pid(&mut self, machine: &str) -> Pid;

    /// The sender's id for the event. Under `replay`, it tells a repeat from an equal event of the same time.
    fn event_id(&self) -> Option<&str> {
        None
    }

    /// What the host has said to this event before.
    #[doc(hidden)]
    fn answers(&mut self) -> Option<&mut Answers> {
        None
    }
}

/// The result of [`Machine::step`].
pub type Stepped<M> =
    Result<Outcome<<M as Machine>::State, <M as Machine>::Event>, Failed<<M as Machine>::Error, <M as Machine>::Event>>;

/// A machine's definition: pure and synchronous, and apart from the rows that it steps.
///
/// Generated code and the interpreter implement it. Later releases may add provided methods.
pub trait Machine {
    /// One instance: its state, data and stamps.
    type Row;
    /// A state, or a statechart's set of active states.
    type State: Clone + PartialEq;
    /// An event with its payload.
    type Event;
    /// An effect with its arguments.
    type Effect;
    /// The sender's record, which answers a `lookup`.
    type Record;
    /// Why a step could not be decided, such as a missing stamp.
    type Error: core::error::Error;

    /// The declared name.
    fn name(&self) -> &str;

    /// The `delivery` mode.
    fn order(&self) -> Order;

    /// A row in the initial state. What entering that state emits goes to `context`.
    ///
    /// # Errors
    /// If an `enter` block or an `auto` rule of the initial state fails.
    fn start(&self, context: &mut dyn Context<Self::Effect>) -> Result<Self::Row, Self::Error>;

    /// The row's state.
    fn state(&self, row: &Self::Row) -> Self::State;

    /// A state's stored name. Several active leaves are joined with `+`.
    fn state_name(&self, state: &Self::State) -> Cow<'_, str>;

    /// Whether the state is a top-level final one.
    fn is_final(&self, state: &Self::State) -> bool;

    /// An event's declared name.
    fn event_name(&self, event: &Self::Event) -> &str;

    /// A reason as a sentence, or the name that a rule gave it after `reject`.
    fn explain(&self, reason: Reason) -> String {
        reason.to_string()
    }

    /// The highest stamp among the events that moved the row.
    fn as_of(&self, row: &Self::Row) -> Stamp;

    /// Under `replay`, how many events have had their final verdict, and have since been made to wait by an earlier one.
    fn displaced(&self, _row: &Self::Row) -> usize {
        0
    }

    /// The rows that a step with this event may ask [`Context::state_of`] about.
    fn needs(&self, _event: &Self::Event) -> Vec<Need> {
        Vec::new()
    }

    /// Delivers an event. Unless the verdict is `apply` or `ignore`, the row is unchanged and nothing is emitted.
    ///
    /// Under `replay` and `by sequence`, store the row whatever the verdict: it keeps the event, or its number.
    ///
    /// # Errors
    /// If the event cannot be decided. The row is unchanged.
    fn step(
        &self,
        row: &mut Self::Row,
        event: Self::Event,
        stamp: Stamp,
        context: &mut dyn Context<Self::Effect>,
    ) -> Stepped<Self>;

    /// Settles as late an event that a `resync` has answered: it records its fields, and loses every tie.
    ///
    /// # Errors
    /// As for [`Machine::step`].
    fn settle(
        &self,
        row: &mut Self::Row,
        event: Self::Event,
        stamp: Stamp,
        context: &mut dyn Context<Self::Effect>,
    ) -> Stepped<Self>;

    /// Takes the sender's record. The caller checks that no event landed since the read began.
    ///
    /// # Errors
    /// If the record is older than the row. The row is unchanged.
    fn resync(
        &self,
        row: &mut Self::Row,
        record: Self::Record,
        stamp: Stamp,
        context: &mut dyn Context<Self::Effect>,
    ) -> Result<(), ResyncError>;

    /// When [`Machine::tick`] is next worth calling.
    fn next_deadline(&self, _row: &Self::Row) -> Option<Time> {
        None
    }

    /// Fires the earliest timer that is due at `now`, if there is one. Call it until it gives `None`.
    ///
    /// A timer that started without a time, in [`Machine::start`] for one, counts from the first `now` that it sees.
    /// The verdict `lookup` means that the sender should be asked about the row.
    ///
    /// # Errors
    /// As for [`Machine::step`].
    fn tick(
        &self,
        _row: &mut Self::Row,
        _now: Time,
        _context: &mut dyn Context<Self::Effect>,
    ) -> Result<Option<Outcome<Self::State, ()>>, Self::Error> {
        Ok(None)
    }
}
