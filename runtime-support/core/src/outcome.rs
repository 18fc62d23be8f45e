//! The result of one step.

use core::fmt;

use crate::{Reason, Verdict};

/// What one step did: the verdict, its reason, and the states before and after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "an event that was not applied may have to be delivered again"]
pub struct Outcome<S, E> {
    reason: Reason,
    from: S,
    to: S,
    event: Option<E>,
}

impl<S, E> Outcome<S, E> {
    /// A step that consumed its event.
    #[inline]
    pub const fn new(reason: Reason, from: S, to: S) -> Self {
        Self { reason, from, to, event: None }
    }

    /// A step that left the row alone. The event is kept if it must be delivered again.
    #[inline]
    pub fn unchanged(reason: Reason, state: S, event: E) -> Self
    where
        S: Clone,
    {
        let event = (!reason.verdict().is_final()).then_some(event);
        Self { reason, from: state.clone(), to: state, event }
    }

    /// The verdict.
    #[inline]
    #[must_use]
    pub const fn verdict(&self) -> Verdict {
        self.reason.verdict()
    }

    /// Why the event got its verdict.
    #[inline]
    #[must_use]
    pub const fn reason(&self) -> Reason {
        self.reason
    }

    /// The state before the step.
    #[inline]
    #[must_use]
    pub fn from(&self) -> S
    where
        S: Clone,
    {
        self.from.clone()
    }

    /// The state after the step.
    #[inline]
    #[must_use]
    pub fn to(&self) -> S
    where
        S: Clone,
    {
        self.to.clone()
    }

    /// The status to answer a webhook with.
    #[inline]
    #[must_use]
    pub const fn http_status(&self) -> u16 {
        self.verdict().http_status()
    }

    /// Hands the event back after `retry` or `lookup`.
    #[inline]
    #[must_use]
    pub fn into_event(self) -> Option<E> {
        self.event
    }
}

impl<S: fmt::Display, E> fmt::Display for Outcome<S, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verdict() {
            Verdict::Apply => write!(f, "apply: {} -> {}", self.from, self.to),
            verdict => write!(f, "{verdict} in {}: {}", self.from, self.reason),
        }
    }
}

/// A step that could not be decided or carried out. The machine is as it was.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Failed<X, E> {
    /// What went wrong.
    pub error: X,
    /// The event, to deliver again.
    pub event: E,
}

// By hand, so that `?` and `unwrap` work with payloads that are not `Debug`.
impl<X: fmt::Debug, E> fmt::Debug for Failed<X, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failed").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<X: fmt::Display, E> fmt::Display for Failed<X, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<X: core::error::Error, E> core::error::Error for Failed<X, E> {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.error.source()
    }
}
