//! A shape and its parts. The compiler writes their JSON, and a store keeps it.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

use crate::Order;

/// A machine's declarations. Everywhere, `was` lists the other names under which a thing may be stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the rest are named as in the language")]
pub struct Shape {
    pub name: String,
    pub was: Vec<String>,
    pub delivery: Order,
    pub replay: bool,
    /// Under `by sequence`, the event that stands for those that it does not know.
    pub unknown: Option<String>,
    /// A hash of its source, which changes with any rule.
    pub source: String,
    /// Whether some event or timer can get the verdict `lookup`.
    pub looks_up: bool,
    /// The preset of its envelope, if it has one.
    pub preset: String,
    /// The headers that it reads, in lower case.
    pub headers: Vec<String>,
    #[doc(hidden)]
    pub object: super::ObjectShape,
    /// Each stored state, with the places in this list of those that it can move to. It is empty for a very large machine.
    pub moves: Vec<(String, Vec<usize>)>,
    pub states: Vec<StateShape>,
    pub fields: Vec<FieldShape>,
    pub events: Vec<EventShape>,
    /// Those that a provider carries out.
    pub effects: Vec<EffectShape>,
}

/// A state, under its stored name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the rest are named as in the language")]
pub struct StateShape {
    pub name: String,
    pub was: Vec<String>,
    pub kind: StateKind,
    pub parent: Option<String>,
    /// Its data.
    pub holds: Vec<FieldShape>,
    pub timers: Vec<TimerShape>,
    /// The effects of its `enter` block.
    pub enter: Vec<String>,
    /// The effects of its `exit` block.
    pub exit: Vec<String>,
    /// Whether one step may leave it and enter it again, which starts its timers afresh.
    pub reentered: bool,
}

/// What a state is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are named as in the manual")]
pub enum StateKind {
    #[default]
    Atomic,
    Final,
    Compound,
    Parallel,
    History,
}

/// A timer of a state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TimerShape {
    /// What it is stored as, such as `after 60s`.
    pub name: String,
    /// Its targets, effects and fields.
    pub does: String,
    /// Its delay, unless that reads a field.
    pub nanoseconds: Option<i128>,
}

/// A field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the rest are named as in the language")]
pub struct FieldShape {
    pub name: String,
    pub was: Vec<String>,
    #[serde(rename = "type")]
    pub ty: String,
    pub merge: Option<MergeRule>,
    pub indexed: bool,
    /// The events that write it.
    pub writers: Vec<String>,
}

/// Which write to a field wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are named as in the language")]
pub enum MergeRule {
    Latest,
    Earliest,
    Max,
    Min,
    Sum,
}

/// An event, under the name that the matrix gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the rest are named as in the language")]
pub struct EventShape {
    pub name: String,
    pub was: Vec<String>,
    /// The wire names that are its alone.
    pub wire: Vec<String>,
    /// The name and the type of each field.
    pub payload: Vec<(String, String)>,
    /// Whether a `sum` or an `always emit` rests on its id.
    pub counted: bool,
    pub command: bool,
    /// Whether a sender reports it under several names and ids, though a row takes it only once.
    pub twinned: bool,
}

/// An effect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the rest are named as in the language")]
pub struct EffectShape {
    pub name: String,
    pub was: Vec<String>,
    /// Whether a rule emits it, and not only `enter` and `exit` blocks.
    pub by_rule: bool,
}

impl fmt::Display for MergeRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["latest", "earliest", "max", "min", "sum"][*self as usize])
    }
}
