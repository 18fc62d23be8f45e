//! `serde(with)` for a `Duration`, under any number of `Option`s, as a number of seconds.

#![allow(missing_docs, reason = "these are the signatures that serde asks for")]

use core::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub trait Seconds: Copy {
    fn write<S: Serializer>(self, serializer: S) -> Result<S::Ok, S::Error>;
    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

/// A value with this form as its own.
pub struct InSeconds<T>(pub T);

impl<T: Seconds> Serialize for InSeconds<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

impl<'de, T: Seconds> Deserialize<'de> for InSeconds<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::read(deserializer).map(Self)
    }
}

impl Seconds for Duration {
    fn write<S: Serializer>(self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.subsec_nanos() {
            _ if !serializer.is_human_readable() => self.serialize(serializer),
            0 => serializer.serialize_u64(self.as_secs()),
            _ => serializer.serialize_f64(self.as_secs_f64()),
        }
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Number)
        } else {
            Self::deserialize(deserializer)
        }
    }
}

struct Number;

impl de::Visitor<'_> for Number {
    type Value = Duration;

    fn expecting(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("a number of seconds")
    }

    fn visit_u64<E: de::Error>(self, seconds: u64) -> Result<Duration, E> {
        Ok(Duration::from_secs(seconds))
    }

    fn visit_i64<E: de::Error>(self, seconds: i64) -> Result<Duration, E> {
        u64::try_from(seconds)
            .map(Duration::from_secs)
            .map_err(|_| E::invalid_value(de::Unexpected::Signed(seconds), &self))
    }

    fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<Duration, E> {
        Duration::try_from_secs_f64(seconds).map_err(E::custom)
    }
}

impl<T: Seconds> Seconds for Option<T> {
    fn write<S: Serializer>(self, serializer: S) -> Result<S::Ok, S::Error> {
        self.map(InSeconds).serialize(serializer)
    }

    fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::<InSeconds<T>>::deserialize(deserializer)?.map(|inner| inner.0))
    }
}

pub fn serialize<T: Seconds, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    value.write(serializer)
}

pub fn deserialize<'de, T: Seconds, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::read(deserializer)
}
