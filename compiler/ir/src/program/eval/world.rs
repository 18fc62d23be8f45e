//! What a step asks of its caller, and how it can stop short.

use std::fmt;

use fromset_core::{Reason, codegen};

use crate::model::{Expr, FieldId, Needs, RuleId, StateId, Value};
use crate::program::forms::{Merging, Op, Target};
use crate::program::row::{Data, Effect, Event};

/// Everything outside the row. The interpreter answers from its host. The proof may answer anything, and step again
/// with the other answers.
pub trait World {
    /// What a `guard`, a `fn` or Rust gives. Rust comes without arguments. `None` fails the step.
    fn ask(&mut self, call: &Expr, args: &[Value]) -> Option<Value>;

    /// How the row of this key stands.
    fn need(&mut self, needs: &Needs, key: &str) -> Need;

    fn new_pid(&mut self, machine: &str) -> Value;

    /// Takes an effect, once the step is sure to succeed.
    fn emit(&mut self, effect: Effect);

    /// Answers a rule's whole guard. `None` has it worked out.
    fn holds(&mut self, _rule: RuleId, _reading: Reading<'_>) -> Option<bool> {
        None
    }

    /// Stands in for a whole key, delay, argument or written value. `None` has it worked out.
    fn value(&mut self, _expr: &Expr, _reading: Reading<'_>) -> Option<Value> {
        None
    }

    /// Whether timers get deadlines.
    fn keeps_time(&self) -> bool {
        true
    }

    /// Sees each write, and says how it is merged. `None` leaves it out.
    fn merging<'t>(&mut self, target: &'t Target, _value: &Value) -> Option<&'t Merging> {
        Some(&target.merging)
    }

    /// Whether two writes that nothing orders have one value. It is asked only when the verdict hangs on it.
    fn same(&mut self, _field: FieldId, offered: &Value, standing: &Value) -> bool {
        offered == standing
    }

    /// Sees each operation before it runs, and may have it left out.
    fn skips(&mut self, _op: &Op) -> bool {
        false
    }
}

/// What an expression can read, at its place in the step.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub event: Option<&'a Event>,
    pub data: &'a Data,
    pub is_in: &'a dyn Fn(StateId) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Met,
    Pending,
    Impossible,
}

impl Need {
    /// From the stored name of the other row's state, if there is such a row.
    pub fn of(needs: &Needs, state: Option<&str>) -> Self {
        let state = state.unwrap_or(&needs.initial);
        let is_among = |states: &[String]| states.binary_search_by(|other| other.as_str().cmp(state)).is_ok();
        match () {
            () if is_among(&needs.met_in) => Self::Met,
            () if is_among(&needs.pending_in) => Self::Pending,
            () => Self::Impossible,
        }
    }
}

/// Why a step stopped short. The row is as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The event has this verdict.
    Refused(Reason),
    /// The event could not be decided.
    Failed(StepError),
}

impl From<Reason> for Halt {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason)
    }
}

impl From<StepError> for Halt {
    fn from(error: StepError) -> Self {
        Self::Failed(error)
    }
}

/// Why a step could not be decided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepError {
    /// The machine orders events by time or reads `event.at`, and the event has no time.
    MissingTime,
    /// Likewise for a version.
    MissingVersion,
    /// Nobody answers the host guard of this name.
    UnansweredGuard(String),
    /// Only generated code can run the author's Rust, or be handed the data of an initial state.
    NeedsRust,
    /// What runs on entering the initial state, or on a timer, was rejected.
    Rejected(Reason),
}

impl fmt::Display for StepError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingTime => codegen::StepError::MissingTime.fmt(f),
            Self::MissingVersion => codegen::StepError::MissingVersion.fmt(f),
            Self::UnansweredGuard(name) => write!(f, "nothing answers the host guard `{name}`"),
            Self::NeedsRust => f.write_str("only generated Rust can take this step"),
            Self::Rejected(reason) => reason.fmt(f),
        }
    }
}

impl std::error::Error for StepError {}

impl From<codegen::StepError> for StepError {
    fn from(error: codegen::StepError) -> Self {
        match error {
            codegen::StepError::MissingTime => Self::MissingTime,
            codegen::StepError::Rejected(reason) => Self::Rejected(reason),
            _ => Self::MissingVersion,
        }
    }
}
