//! A row with its recent events.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use crate::answers::Answers;
use crate::{Order, Reason, Stamp, Time, Verdict};

/// The most events that a row keeps. A timer's firing counts as one.
pub const KEPT_EVENTS: usize = 1000;

/// Among the effects that an event has emitted: one that the source no longer names, and that may have been any.
pub(super) const ANY_EFFECT: u16 = u16::MAX;

/// A row under `replay`. It derefs to the row as it stands, and two are equal if they stand alike.
#[derive(Clone)]
pub struct Window<R, E> {
    pub(super) now: R,
    pub(super) recent: Option<Box<Recent<R, E>>>,
}

#[derive(Clone)]
pub(super) struct Recent<R, E> {
    /// Lowest stamp first, and otherwise as they arrived. The first always has its `before`, which is the base row.
    pub entries: VecDeque<Entry<R, E>>,
    /// The highest stamp among the sender's events that have fitted.
    pub as_of: Stamp,
    /// The highest stamp that the base row covers.
    pub horizon: Stamp,
    /// Whether the base row is the sender's own record, so that no older event has anything to add.
    pub is_recorded: bool,
    /// Whether events of one time have legal orders that end differently.
    pub is_forked: bool,
    /// Counts what it has taken.
    pub arrivals: u64,
}

#[derive(Clone)]
pub(super) struct Entry<R, E> {
    /// Without one, it only says that the timers have fired up to its time.
    pub event: Option<E>,
    pub stamp: Stamp,
    /// A hash of the sender's id.
    pub id: Option<u64>,
    pub arrival: u64,
    /// Whether it is a command or a timer.
    pub is_local: bool,
    pub fit: Fit,
    /// Whether its sender has had a final verdict.
    pub is_settled: bool,
    /// Whether that was because it announced another entry's event again.
    pub is_twin: bool,
    pub notes: Option<Box<Notes>>,
    /// The row before it, where that is kept. It never is within a tie, or while a tie is open.
    pub before: Option<Box<R>>,
}

/// What most entries do without.
#[derive(Clone, Default)]
pub(super) struct Notes {
    /// The effects that its rules have emitted, by number.
    pub emitted: Vec<u16>,
    /// Those of the timers that fired just before it.
    pub timed: Vec<u16>,
    pub answers: Answers,
}

/// How an event fares where it sorts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    Applies,
    Ignored,
    Waits,
    LooksUp,
}

impl Fit {
    pub fn of(reason: Reason) -> Self {
        match reason.verdict() {
            Verdict::Apply => Self::Applies,
            Verdict::Ignore => Self::Ignored,
            Verdict::Lookup => Self::LooksUp,
            Verdict::Retry | Verdict::Reject => Self::Waits,
        }
    }

    /// What its sender is told.
    pub const fn reason(self) -> Reason {
        match self {
            Self::Applies => Reason::Applied,
            Self::Ignored => Reason::RuleIgnores,
            Self::Waits => Reason::Kept,
            Self::LooksUp => Reason::RuleLooksUp,
        }
    }
}

impl<R, E> Entry<R, E> {
    pub fn new(event: Option<E>, stamp: Stamp, is_local: bool) -> Self {
        Self {
            event,
            stamp,
            id: None,
            arrival: 0,
            is_local,
            fit: Fit::Applies,
            is_settled: is_local,
            is_twin: false,
            notes: None,
            before: None,
        }
    }

    pub fn notes(&mut self) -> &mut Notes {
        self.notes.get_or_insert_default()
    }

    pub fn is_waiting(&self) -> bool {
        !self.is_local && !self.is_twin && matches!(self.fit, Fit::Waits | Fit::LooksUp)
    }

    /// Whether it waits, though no driver holds it.
    pub fn is_displaced(&self) -> bool {
        self.is_settled && self.is_waiting()
    }

    /// Notes what its sender is told.
    pub fn tell(&mut self, reason: Reason) {
        self.is_settled = reason.verdict().is_final();
        self.is_twin = reason == Reason::Late;
    }

    /// Whether it may have happened before `earlier`, though it sorts after. Many senders round their times down to a
    /// second, and a command's time is exact.
    pub fn ties_with(&self, earlier: &Self, order: Order) -> bool {
        let second = |stamp: Stamp| stamp.at.map(|at| Time::from_unix(at.unix()));
        let is_command = self.is_local && self.event.is_some();
        order.compare(self.stamp, earlier.stamp).is_eq()
            || is_command && order == Order::ByTime && second(self.stamp) == earlier.stamp.at
    }

    /// A copy to fold again.
    pub fn reopened(&self) -> Self
    where
        E: Clone,
    {
        Self { event: self.event.clone(), notes: self.notes.clone(), before: None, ..*self }
    }
}

impl<R, E> Default for Recent<R, E> {
    fn default() -> Self {
        let entries = VecDeque::new();
        Self { entries, as_of: Stamp::NONE, horizon: Stamp::NONE, is_recorded: false, is_forked: false, arrivals: 0 }
    }
}

impl<R, E> Window<R, E> {
    /// A row that has kept nothing. An event that is not newer than `as_of` cannot be placed, and is `lookup`.
    pub fn new(row: R, as_of: Stamp) -> Self {
        let recent = (!as_of.is_none()).then(|| Box::new(Recent { as_of, horizon: as_of, ..Recent::default() }));
        Self { now: row, recent }
    }

    /// The row as it stands.
    pub fn into_row(self) -> R {
        self.now
    }

    /// The highest stamp among the sender's events that have fitted.
    pub fn as_of(&self) -> Stamp {
        self.recent.as_ref().map_or(Stamp::NONE, |recent| recent.as_of)
    }

    /// Rises with every event that is kept, and every record that is taken.
    pub fn revision(&self) -> u64 {
        self.recent.as_ref().map_or(0, |recent| recent.arrivals)
    }

    /// The events that do not fit where they sort, lowest stamp first.
    pub fn waiting(&self) -> impl Iterator<Item = &E> {
        self.entries().filter(|entry| entry.is_waiting()).filter_map(|entry| entry.event.as_ref())
    }

    /// How many events it keeps.
    pub fn kept(&self) -> usize {
        self.recent.as_ref().map_or(0, |recent| recent.entries.len())
    }

    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry<R, E>> {
        self.recent.iter().flat_map(|recent| &recent.entries)
    }
}

impl<R, E> Deref for Window<R, E> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.now
    }
}

impl<R: PartialEq, E> PartialEq for Window<R, E> {
    fn eq(&self, other: &Self) -> bool {
        self.now == other.now
    }
}

impl<R: fmt::Debug, E> fmt::Debug for Window<R, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waiting = self.waiting().count();
        f.debug_struct("Window").field("now", &self.now).field("kept", &self.kept()).field("waiting", &waiting).finish()
    }
}
