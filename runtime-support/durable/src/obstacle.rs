//! What stops a changed machine from starting.

use std::fmt;

use fromset::json::shape::{Change, Part};

/// A change that stored things cannot follow. Its text gives their count, and the way forward.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub(crate) machine: String,
    pub(crate) cause: Cause,
    pub(crate) count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Change(Change),
    /// A new machine is much like this one, which has rows and is not hosted.
    Resembles(String),
    /// It has rows under this former name and under its own.
    TwoNames(String),
    /// Rows of format 1 hold timers for this state that are not those which it has now.
    Timers(String),
}

impl Obstacle {
    /// The name with which [`Builder::accept`](crate::Builder::accept) lets the start go on, if one does.
    #[must_use]
    pub fn acceptance(&self) -> Option<String> {
        let machine = &self.machine;
        match &self.cause {
            Cause::Change(Change::Removed { name, .. }) => Some(format!("{machine}.{name}")),
            Cause::Change(Change::Delivery { .. } | Change::Replay { .. }) => Some(format!("{machine}.delivery")),
            Cause::Change(_) => None,
            Cause::Resembles(_) | Cause::TwoNames(_) => Some(machine.clone()),
            Cause::Timers(_) => Some(format!("{machine}.timers")),
        }
    }

    /// How many rows, events or runs it concerns.
    #[must_use]
    pub fn count(&self) -> u64 {
        self.count
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { machine, cause, count } = self;
        let accept = format!("--accept {}", self.acceptance().unwrap_or_default());
        write!(f, "`{machine}`: ")?;
        match cause {
            Cause::Change(change @ Change::Removed { part, name }) => {
                let (things, fate) = match part {
                    Part::Field => ("row(s) have a value in it", "set the values aside, unread"),
                    Part::Event => ("such event(s) are parked", "make them dead letters"),
                    _ => ("run(s) of it are waiting", "make them dead letters"),
                };
                write!(f, "{change}, and {count} {things}. If it was renamed, put `was {name}` after its new name; ")?;
                write!(f, "otherwise start once with `{accept}`, to {fate}")
            }
            Cause::Change(change @ Change::Delivery { .. }) => write!(
                f,
                "{change}, and {count} row(s) have no such stamp, so that a late event could move them back. Keep the \
                 old `delivery`; or start once with `{accept}`, and resync those rows"
            ),
            Cause::Change(change @ Change::Replay { .. }) => write!(
                f,
                "{change}, and {count} row(s) keep an event that was acknowledged and still waits. Keep `replay`; or \
                 start once with `{accept}`, and resync those rows"
            ),
            Cause::Change(change) => write!(
                f,
                "{change}, and the values of {count} row(s) do not fit that. Keep the type, or declare a field of \
                 another name"
            ),
            Cause::Resembles(former) => write!(
                f,
                "it is new, and much like `{former}`, which has {count} row(s). If it was renamed, write \
                 `machine {machine} was {former}`; otherwise start once with `{accept}`"
            ),
            Cause::TwoNames(former) => write!(
                f,
                "it has rows of its own, and {count} more as `{former}`, which cannot be joined with them. Leave out \
                 `was {former}`, or start once with `{accept}`, to leave those where they are"
            ),
            Cause::Timers(state) => write!(
                f,
                "{count} row(s) hold the timers of `{state}` by position, and its timers have changed. Start once with \
                 the source that wrote them; or with `{accept}`, to have those timers begin afresh"
            ),
        }
    }
}
