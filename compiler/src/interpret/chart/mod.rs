//! Steps a statechart.

use fromset_core::{Context, Outcome, Reason, Stamp, Time};

use super::{Effect, Event, Halt, Interpreter, Record, Row, State, StepError};

/// What a row remembers beyond its active states.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Memory {}

pub(super) fn start(_: &Interpreter, _: &mut dyn Context<Effect>) -> Result<Row, Halt> {
    Err(Reason::NoRule.into())
}

pub(super) fn step(
    _: &Interpreter,
    _: &mut Row,
    _: &Event,
    _: Stamp,
    _: &mut dyn Context<Effect>,
) -> Result<Reason, Halt> {
    Err(Reason::NoRule.into())
}

pub(super) fn resync(
    _: &Interpreter,
    _: &mut Row,
    _: &Record,
    _: Stamp,
    _: &mut dyn Context<Effect>,
) -> Result<(), Halt> {
    Err(Reason::NoRule.into())
}

pub(super) fn next_deadline(_: &Interpreter, _: &Row) -> Option<Time> {
    None
}

pub(super) fn tick(
    _: &Interpreter,
    _: &mut Row,
    _: Time,
    _: &mut dyn Context<Effect>,
) -> Result<Option<Outcome<State, ()>>, StepError> {
    Ok(None)
}

/// The state that these names stand for, if they make a configuration.
#[cfg(feature = "json")]
pub(super) fn state_of(_: &Interpreter, named: &[crate::model::StateId]) -> Option<State> {
    Some(State::of(named))
}

/// Writes the history and the timers.
#[cfg(feature = "json")]
pub(super) fn store(_: &Interpreter, _: &Row, _: &mut fromset_core::json::StoredRow) {}

/// Reads the history and the timers into a row that has its state and fields.
#[cfg(feature = "json")]
pub(super) fn load(
    _: &Interpreter,
    _: &mut Row,
    _: &fromset_core::json::StoredRow,
) -> Result<(), fromset_core::json::DecodeError> {
    Ok(())
}
