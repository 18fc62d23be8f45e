//! `serde(with)` for a row's `as_of`.

#![allow(missing_docs, reason = "these are the signatures that serde asks for")]

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::StoredStamp;
use crate::{Stamp, Time};

/// The part of a stamp that a machine's order counts.
pub trait Part: Copy + Into<Stamp> {
    fn of(stamp: Stamp) -> Option<Self>;
}

impl Part for Time {
    fn of(stamp: Stamp) -> Option<Self> {
        stamp.at
    }
}

impl Part for u64 {
    fn of(stamp: Stamp) -> Option<Self> {
        stamp.version
    }
}

pub fn serialize<T: Part, S: Serializer>(as_of: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
    StoredStamp(as_of.map_or(Stamp::NONE, T::into)).serialize(serializer)
}

pub fn deserialize<'de, T: Part, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    StoredStamp::deserialize(deserializer).map(|stamp| T::of(stamp.0))
}
