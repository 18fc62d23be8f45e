//! One way in which two shapes differ.

use alloc::string::String;
use core::fmt;

use serde::Serialize;

use super::parts::MergeRule;
use crate::Order;

/// A kind of declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are named as in the language")]
pub enum Part {
    Machine,
    State,
    Field,
    Event,
    Effect,
}

/// A change that bears on what is stored. Names are the new ones, but for `from` and for what was removed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the sentences below say what each is")]
pub enum Change {
    Renamed {
        part: Part,
        from: String,
        to: String,
    },
    Removed {
        part: Part,
        name: String,
    },
    Retyped {
        field: String,
        from: String,
        to: String,
    },
    MergeRule {
        field: String,
        from: Option<MergeRule>,
        to: Option<MergeRule>,
    },
    Delivery {
        from: Order,
        to: Order,
    },
    Replay {
        is_on: bool,
    },
    Final {
        state: String,
        is_final: bool,
    },
    Nesting {
        state: String,
    },
    /// A datum that was removed or retyped is also a change of the field `State.datum`.
    StateData {
        state: String,
    },
    TimerAdded {
        state: String,
        timer: String,
    },
    TimerRemoved {
        state: String,
        timer: String,
    },
    /// `later_by` is in nanoseconds.
    TimerChanged {
        state: String,
        from: String,
        to: String,
        later_by: i128,
    },
    Payload {
        event: String,
    },
    Counted {
        event: String,
    },
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["machine", "state", "field", "event", "effect"][*self as usize])
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Renamed { part, from, to } => write!(f, "the {part} `{from}` is now `{to}`"),
            Self::Removed { part, name } => write!(f, "the {part} `{name}` is gone"),
            Self::Retyped { field, from, to } => write!(f, "the field `{field}` was `{from}`, and is now `{to}`"),
            Self::MergeRule { field, from, to } => {
                write!(f, "the field `{field}` had {}, and now has {}", merge_rule(*from), merge_rule(*to))
            }
            Self::Delivery { from, to } => {
                write!(f, "`delivery` was `{}`, and is now `{}`", from.spelling(), to.spelling())
            }
            Self::Replay { is_on: true } => f.write_str("it now has `replay`"),
            Self::Replay { is_on: false } => f.write_str("it no longer has `replay`"),
            Self::Final { state, is_final: true } => write!(f, "the state `{state}` is now final"),
            Self::Final { state, is_final: false } => write!(f, "the state `{state}` is no longer final"),
            Self::Nesting { state } => write!(f, "the state `{state}` has another place in the chart"),
            Self::StateData { state } => write!(f, "the state `{state}` has other data"),
            Self::TimerAdded { state, timer } => write!(f, "the state `{state}` has the new timer `{timer}`"),
            Self::TimerRemoved { state, timer } => write!(f, "the state `{state}` has lost the timer `{timer}`"),
            Self::TimerChanged { state, from, to, .. } => write!(f, "the timer `{from}` of `{state}` is now `{to}`"),
            Self::Payload { event } => write!(f, "the event `{event}` has another payload"),
            Self::Counted { event } => write!(f, "a `sum` or an `always emit` now rests on the ids of `{event}`"),
        }
    }
}

fn merge_rule(rule: Option<MergeRule>) -> impl fmt::Display {
    fmt::from_fn(move |f| match rule {
        Some(rule) => write!(f, "the merge rule `{rule}`"),
        None => f.write_str("no merge rule"),
    })
}
