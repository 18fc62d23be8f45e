//! The two sides of a test, and what is played to them.

use std::borrow::Cow;
use std::hash::Hash;
use std::string::String;
use std::vec::Vec;

use crate::pairs::World;
use fromset_core::{Order, Reason, Stamp};

/// The machine that says what is right. Events and guards go by their place in the source.
pub trait Model {
    /// A state, or a statechart's configuration.
    type State: Clone + Eq + Hash;
    /// One instance.
    type Row;

    /// The `delivery` mode.
    fn order(&self) -> Order;

    /// Under `by sequence`, the number of a row's first event.
    fn first_number(&self) -> Option<u64>;

    /// Whether the machine has `replay`.
    fn replays(&self) -> bool;

    /// The columns of the matrix.
    fn states(&self) -> &[Self::State];

    /// Where a new row is.
    fn initial(&self) -> Self::State;

    /// What a report calls a state.
    fn state_name(&self, state: &Self::State) -> Cow<'_, str>;

    /// How many events there are.
    fn events(&self) -> usize;

    /// What a report calls an event with one of its payloads.
    fn event_name(&self, event: usize, sample: usize) -> Cow<'_, str>;

    /// How many payloads an event has to try. With none, it is never delivered.
    fn samples(&self, event: usize) -> usize;

    /// Whether an event starts at the handler, and so is never early, late or repeated.
    fn is_command(&self, event: usize) -> bool;

    /// How the handler answers a host guard. With `None`, either answer is right each time.
    fn guard(&self, guard: usize) -> Option<bool>;

    /// The state of the handler's rows of another machine, which a `needs` reads. With `None` there are none.
    fn needed(&self, machine: &str) -> Option<&str>;

    /// A row in this state, with default fields and no stamp.
    fn row(&self, state: &Self::State) -> Self::Row;

    /// Takes the sender's record, which has this state.
    fn resync(&self, row: &mut Self::Row, state: &Self::State, stamp: Stamp);

    /// Delivers an event, and gives the state after it. `None` if the step cannot be decided.
    fn step(&self, row: &mut Self::Row, step: Sending, world: World<'_>) -> Option<(Reason, Self::State)>;
}

/// What is being tested.
#[allow(async_fn_in_trait, reason = "a test runs on the thread that starts it")]
pub trait Handler<State> {
    /// Why testing cannot go on.
    type Error;

    /// Puts a row, whose key is new, in a state.
    async fn reset(&mut self, key: &str, state: &State) -> Result<(), Self::Error>;

    /// Delivers an event, and reads the row.
    async fn deliver(&mut self, to: Situation<'_, State>, step: Sending) -> Result<Answer<State>, Self::Error>;

    /// Waits a while and reads the row again, unless that has been tried often enough.
    async fn read_again(&mut self, _key: &str, _attempt: u32) -> Result<Option<Result<State, String>>, Self::Error> {
        Ok(None)
    }
}

/// The row that an event is delivered to.
pub struct Situation<'a, State> {
    /// Its key.
    pub key: &'a str,
    /// The event's id.
    pub id: &'a str,
    /// The state that it is in.
    pub from: &'a State,
    /// Where the sender is, if the verdict is `lookup`.
    pub record: Option<&'a State>,
}

/// What a handler did with one delivery.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<State> {
    /// It gave an HTTP status.
    Status {
        /// A 202 says that the handler keeps the event.
        status: u16,
        /// The row's state afterwards, or the name of one that the machine does not have.
        state: Result<State, String>,
        /// The start of its body.
        body: String,
    },
    /// It panicked, with this message.
    Panicked(String),
}

/// One delivery. A repeat is an equal one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sending {
    /// The event.
    pub event: usize,
    /// Its payload.
    pub sample: usize,
    /// Its place among the events of its script, in the sender's order. Its id is made from this.
    pub number: u32,
    /// When it happened. Under `by time`, events may share a tick.
    pub tick: u32,
}

impl Sending {
    /// Its time and its version.
    #[must_use]
    pub const fn stamp(self) -> Stamp {
        crate::pairs::stamp_at(self.tick)
    }
}

/// Deliveries to one new row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script<State> {
    /// Where the row starts.
    pub start: State,
    /// In the order of delivery.
    pub steps: Vec<Sending>,
}

/// The status of a handler that keeps an event, to decide it later.
pub(super) const PARKED: u16 = 202;
/// What a web framework answers when its handler throws.
pub(super) const CRASHED: u16 = 500;
