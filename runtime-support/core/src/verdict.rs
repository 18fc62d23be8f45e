//! What a machine says to an event, and why.

use core::fmt;

/// The answer to one delivery of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Verdict {
    /// The event takes effect.
    Apply,
    /// The event is late or repeated: the row is already past it.
    Ignore,
    /// The event is early: its prerequisite has not landed.
    Retry,
    /// Only the sender's own record can tell.
    Lookup,
    /// No legal history holds the event here.
    Reject,
}

impl Verdict {
    /// Every verdict.
    pub const ALL: [Self; 5] = [Self::Apply, Self::Ignore, Self::Retry, Self::Lookup, Self::Reject];

    /// The verdict as the language spells it.
    #[must_use]
    pub const fn name(self) -> &'static str {
        match self {
            Self::Apply => "apply",
            Self::Ignore => "ignore",
            Self::Retry => "retry",
            Self::Lookup => "lookup",
            Self::Reject => "reject",
        }
    }

    /// The status that tells a sender what to do next.
    #[must_use]
    pub const fn http_status(self) -> u16 {
        match self {
            Self::Apply | Self::Ignore => 200,
            Self::Retry | Self::Lookup => 503,
            Self::Reject => 409,
        }
    }

    /// Whether the event is settled. After `retry` or `lookup` it must be delivered again.
    #[must_use]
    pub const fn is_final(self) -> bool {
        !matches!(self, Self::Retry | Self::Lookup)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Why an event got its verdict. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Reason {
    /// A rule covers the event in this state.
    Applied,
    /// The event was early, and `early skip` let it jump.
    Jumped,
    /// The row is already past the event.
    Late,
    /// The event's id was seen before.
    Duplicate,
    /// A rule says `ignore`.
    RuleIgnores,
    /// The row has not reached the event's FROM set yet.
    Early,
    /// The row that a `needs` names has not reached its state yet.
    NeedPending,
    /// There is no room to hold another early event.
    Full,
    /// A rule says `retry`.
    RuleRetries,
    /// Neither the stamps nor the graph can order two events.
    Tie,
    /// A rule says `lookup`.
    RuleLooksUp,
    /// No rule covers the event in this state.
    NoRule,
    /// No legal history holds the event together with this state.
    Impossible,
    /// Every rule's guard was false.
    GuardFailed,
    /// The row that a `needs` names can no longer reach its state.
    NeedImpossible,
    /// A snapshot's status is none of its targets.
    UnknownStatus,
    /// Arithmetic overflowed.
    Overflow,
    /// A division or remainder by zero.
    DivisionByZero,
    /// A loop of `auto` or `raise` was cut off.
    Runaway,
    /// A rule says `reject`.
    RuleRejects,
    /// A rule says `reject` with a name, which [`Outcome::rejection`](crate::Outcome::rejection) gives.
    Named(u8),
    /// Timers are due at the event's time, and have yet to fire.
    Behind,
    /// Under `replay`, the event does not fit where it sorts. The row keeps it until it does.
    Kept,
    /// Under `replay`, events of one time have legal orders that end differently, or too many to try.
    Unsorted,
    /// Under `replay`, the event is not newer than one that the row no longer keeps.
    BeforeWindow,
}

impl Reason {
    /// The verdict that this reason gives.
    #[inline]
    #[must_use]
    pub const fn verdict(self) -> Verdict {
        match self {
            Self::Applied | Self::Jumped => Verdict::Apply,
            Self::Late | Self::Duplicate | Self::RuleIgnores => Verdict::Ignore,
            Self::Early | Self::NeedPending | Self::Full | Self::RuleRetries | Self::Behind | Self::Kept => {
                Verdict::Retry
            }
            Self::Tie | Self::RuleLooksUp | Self::Unsorted | Self::BeforeWindow => Verdict::Lookup,
            Self::NoRule
            | Self::Impossible
            | Self::GuardFailed
            | Self::NeedImpossible
            | Self::UnknownStatus
            | Self::Overflow
            | Self::DivisionByZero
            | Self::Runaway
            | Self::RuleRejects
            | Self::Named(_) => Verdict::Reject,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Applied => "a rule covers the event in this state",
            Self::Jumped => "the event is early, and may skip ahead",
            Self::Late => "the row is already past the event",
            Self::Duplicate => "the event's id was seen before",
            Self::RuleIgnores => "a rule ignores the event here",
            Self::Early => "the event is early: what comes before it has not arrived",
            Self::NeedPending => "the row that the event needs has not got there yet",
            Self::Full => "there is no room to hold another early event",
            Self::RuleRetries => "a rule defers the event here",
            Self::Tie => "the event ties with another, and only the sender knows which came last",
            Self::RuleLooksUp => "a rule asks the sender here",
            Self::NoRule => "no rule covers the event in this state",
            Self::Impossible => "no legal history holds both the event and this state",
            Self::GuardFailed => "every rule's guard was false",
            Self::NeedImpossible => "the row that the event needs can no longer get there",
            Self::UnknownStatus => "the snapshot's status is not one of its targets",
            Self::Overflow => "arithmetic overflowed",
            Self::DivisionByZero => "a value was divided by zero",
            Self::Runaway => "a loop of `auto` or `raise` did not end",
            Self::RuleRejects | Self::Named(_) => "a rule rejects the event here",
            Self::Behind => "timers that are due before the event have yet to fire",
            Self::Kept => "the event does not fit where it sorts, so the row keeps it until it does",
            Self::Unsorted => "events of one time can end in several ways, and only the sender knows which",
            Self::BeforeWindow => "the event is from before those that the row keeps",
        })
    }
}
