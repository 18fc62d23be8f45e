//! Where an event stands in the sender's order.

use core::cmp::Ordering;
use core::fmt;

use crate::{Reason, Time};

/// A machine's `delivery` mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Order {
    /// Events arrive once each, in order.
    #[default]
    Ordered,
    /// Events arrive in any order, and only the graph can order them.
    Unordered,
    /// Events arrive in any order, with a time that others may share.
    ByTime,
    /// Events arrive in any order, with a version of their own.
    ByVersion,
    /// Events arrive in any order, and each row's are numbered with no gap. The number is the stamp's version.
    BySequence,
}

impl Order {
    /// Whether events carry a stamp that orders them.
    #[must_use]
    pub const fn has_stamps(self) -> bool {
        matches!(self, Self::ByTime | Self::ByVersion | Self::BySequence)
    }

    /// As it follows `delivery` in a source.
    #[must_use]
    pub const fn spelling(self) -> &'static str {
        match self {
            Self::Ordered => "ordered",
            Self::Unordered => "unordered",
            Self::ByTime => "unordered by time",
            Self::ByVersion => "unordered by version",
            Self::BySequence => "unordered by sequence",
        }
    }

    /// Compares the part of two stamps that counts in this mode. A missing one is the oldest.
    #[must_use]
    pub fn compare(self, a: Stamp, b: Stamp) -> Ordering {
        match self {
            Self::ByTime => a.at.cmp(&b.at),
            Self::ByVersion | Self::BySequence => a.version.cmp(&b.version),
            Self::Ordered | Self::Unordered => Ordering::Equal,
        }
    }

    /// The part of a stamp that counts in this mode, which is what a row stores.
    #[must_use]
    pub const fn keep(self, stamp: Stamp) -> Stamp {
        match self {
            Self::ByTime => Stamp { at: stamp.at, version: None },
            Self::ByVersion | Self::BySequence => Stamp { at: None, version: stamp.version },
            Self::Ordered | Self::Unordered => Stamp::NONE,
        }
    }
}

/// Under `by sequence`, the number that a row takes next.
#[inline]
#[must_use]
pub fn next_number(as_of: Option<u64>, first: u64) -> Option<u64> {
    as_of.map_or(Some(first), |last| last.checked_add(1))
}

/// The answer to any other number.
#[inline]
#[must_use]
pub fn out_of_turn(as_of: Option<u64>, first: u64, number: u64) -> Option<Reason> {
    match next_number(as_of, first).map_or(Ordering::Less, |next| number.cmp(&next)) {
        Ordering::Less => Some(Reason::Late),
        Ordering::Equal => None,
        Ordering::Greater => Some(Reason::Early),
    }
}

/// The time and the version that the sender gave an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stamp {
    /// When the sender created the event.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub at: Option<Time>,
    /// The version of the sender's record after the event.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub version: Option<u64>,
}

impl Stamp {
    /// No time and no version.
    pub const NONE: Self = Self { at: None, version: None };

    /// Whether it holds neither a time nor a version.
    #[must_use]
    pub const fn is_none(&self) -> bool {
        self.at.is_none() && self.version.is_none()
    }
}

impl From<Time> for Stamp {
    fn from(at: Time) -> Self {
        Self { at: Some(at), version: None }
    }
}

impl From<u64> for Stamp {
    fn from(version: u64) -> Self {
        Self { at: None, version: Some(version) }
    }
}

/// Why a `resync` was refused whole. Read the sender's record again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResyncError {
    /// The record's stamp is older than the row's.
    Stale,
    /// An event was applied or ignored since the read began.
    Overtaken,
    /// An `enter` or `exit` block failed, for this reason.
    Rejected(Reason),
}

impl ResyncError {
    /// From the reason with which a resync's program ends.
    #[doc(hidden)]
    #[inline]
    pub const fn unless_applied(reason: Reason) -> Result<(), Self> {
        match reason {
            Reason::Applied => Ok(()),
            Reason::Late => Err(Self::Stale),
            reason => Err(Self::Rejected(reason)),
        }
    }
}

impl fmt::Display for ResyncError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stale => f.write_str("the sender's record is older than the row"),
            Self::Overtaken => f.write_str("an event landed while the sender's record was being read"),
            Self::Rejected(reason) => write!(f, "the record could not be taken: {reason}"),
        }
    }
}

impl core::error::Error for ResyncError {}
