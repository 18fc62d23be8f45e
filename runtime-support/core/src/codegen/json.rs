//! The pieces of a generated `JsonMachine`.

use alloc::string::ToString;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stored::Format;
use super::stored::seconds::{InSeconds, Seconds};
use crate::json::{DecodeError, Object, Shape, StoredEffect, StoredRow};
use crate::wire::{Field, FromWire};

const _: () = assert!(Format::CURRENT == StoredRow::FORMAT);

fn mistyped(path: &str, error: &serde_json::Error) -> DecodeError {
    DecodeError::Mistyped { path: path.into(), cause: error.to_string() }
}

/// The field `name`, if the object has it.
///
/// # Errors
/// If it does not fit its type.
pub fn read<T: FromWire>(object: &Object, name: &str) -> Result<Option<T>, DecodeError> {
    object.contains_key(name).then(|| Field::of(object, name).get()).transpose()
}

/// [`read`], for a type that the compiler does not read.
///
/// # Errors
/// If it does not fit its type.
pub fn read_unread<T: DeserializeOwned>(object: &Object, name: &str) -> Result<Option<T>, DecodeError> {
    object.contains_key(name).then(|| Field::of(object, name).unread()).transpose()
}

/// A state's data under today's names. Each list has today's name first, and then the former ones.
#[must_use]
pub fn held(row: &StoredRow, state: &[&str], data: &[&[&str]]) -> Object {
    let stored = state.iter().find_map(|name| row.held.get(*name));
    let value = |names: &[&str]| names.iter().find_map(|name| stored?.get(*name)).cloned();
    data.iter().filter_map(|names| Some((names[0].into(), value(names)?))).collect()
}

/// The error for a datum that a row lacks, and that has no default.
#[must_use]
pub fn lacks(state: &str, datum: &str) -> DecodeError {
    DecodeError::Missing { path: alloc::format!("held.{state}.{datum}") }
}

/// Overwrites a field with what a row has stored for it, if anything.
pub fn set<T>(field: &mut T, stored: Option<T>) {
    if let Some(value) = stored {
        *field = value;
    }
}

/// A name and its value, unless a user's type failed to serialise.
pub type Member = (&'static str, serde_json::Result<serde_json::Value>);

/// A member of an [`object`].
pub fn member(name: &'static str, value: &impl Serialize) -> Member {
    (name, serde_json::to_value(value))
}

/// [`member`], for a `Duration` under any number of `Option`s.
pub fn seconds<T: Seconds>(name: &'static str, value: &T) -> Member {
    member(name, &InSeconds(*value))
}

/// The object with these members.
///
/// # Errors
/// If one has no value.
pub fn object<const N: usize>(members: [Member; N]) -> Result<Object, DecodeError> {
    let mut object = Object::new();
    for (name, value) in members {
        object.insert(name.into(), value.map_err(|error| mistyped(name, &error))?);
    }
    Ok(object)
}

/// The effect of this name, with these arguments.
///
/// # Errors
/// If one has no value.
pub fn effect<const N: usize>(name: &str, arguments: [Member; N]) -> Result<StoredEffect, DecodeError> {
    Ok(StoredEffect::new(name.into(), object(arguments)?))
}

/// The error for a number that is no event's.
#[must_use]
pub fn unknown_event(number: usize) -> DecodeError {
    DecodeError::UnknownEvent(number.to_string())
}

/// The state of this name.
///
/// # Errors
/// If there is none.
pub fn state<S: core::str::FromStr>(name: &str) -> Result<S, DecodeError> {
    name.parse().map_err(|_| DecodeError::UnknownState(name.into()))
}

/// Checks that this release can read a row.
///
/// # Errors
/// If a newer one wrote it.
pub fn check_format(row: &StoredRow) -> Result<(), DecodeError> {
    if row.format > StoredRow::FORMAT { Err(DecodeError::NewerFormat(row.format)) } else { Ok(()) }
}

/// Checks that a record sets only fields that the machine has.
///
/// # Errors
/// If it sets another.
pub fn check_fields(data: &Object, fields: &[&str]) -> Result<(), DecodeError> {
    let unknown = data.keys().find(|name| !fields.contains(&name.as_str()));
    unknown.map_or(Ok(()), |name| Err(DecodeError::UnknownField(name.clone())))
}

/// Turns a generated `Written` or `Owed` into its part of a stored row, or back.
///
/// # Errors
/// Never for those two, which have one serde form.
pub fn convert<T: DeserializeOwned>(written: &impl Serialize) -> Result<T, DecodeError> {
    serde_json::to_value(written).and_then(T::deserialize).map_err(|error| mistyped("written", &error))
}

/// Reads what the compiler wrote of a machine.
///
/// # Panics
/// If the compiler is of another release, which the crates' exact versions rule out.
#[must_use]
pub fn shape(json: &str) -> Shape {
    serde_json::from_str(json).expect("the compiler writes a shape")
}

/// The row, with each field that has a former name under today's.
#[must_use]
pub fn renamed(row: &StoredRow, names: &[(&str, &str)]) -> StoredRow {
    let mut row = row.clone();
    for (former, name) in names {
        if !row.data.contains_key(*name) {
            row.rename_field(former, name);
        }
    }
    row
}

/// Writes a stored row. A format that does not describe itself gets its JSON.
///
/// # Errors
/// If there is no row, or the serializer fails.
pub fn serialize_row<S: serde::Serializer>(row: Result<StoredRow, DecodeError>, to: S) -> Result<S::Ok, S::Error> {
    use serde::ser::Error;
    let row = row.map_err(S::Error::custom)?;
    match to.is_human_readable() {
        true => row.serialize(to),
        false => to.serialize_str(&serde_json::to_string(&row).map_err(S::Error::custom)?),
    }
}

/// Reads what [`serialize_row`] wrote.
///
/// # Errors
/// If it is something else.
pub fn deserialize_row<'de, D: serde::Deserializer<'de>>(from: D) -> Result<StoredRow, D::Error> {
    use serde::Deserialize;
    match from.is_human_readable() {
        true => StoredRow::deserialize(from),
        false => serde_json::from_str(&alloc::string::String::deserialize(from)?).map_err(serde::de::Error::custom),
    }
}

/// What `JsonMachine::split` gives, for a crate that may be `no_std`.
pub type Bodies = alloc::vec::Vec<alloc::string::String>;

/// A module's `decode` and `decode_all`, from their parameters, the type of its events and their bounds.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_decoders {
    ([$($declared:tt)*] $event:ty $(where $($bounds:tt)*)?) => {
        /// Reads a raw webhook of one event through the machine's envelope. Header names match in any letter case.
        ///
        /// # Errors
        /// If the body is malformed, lacks what its event needs, or holds several events.
        pub fn decode<$($declared)*>(
            headers: &[(&str, &str)],
            body: &[u8],
        ) -> Result<$crate::json::Decoded<$event>, DecodeError> $(where $($bounds)*)? {
            decoder().decode(headers, body, read_payload)
        }

        /// Reads a raw webhook of any number of events, each with its own result. A batch of none is "not ours".
        ///
        /// # Errors
        /// If the body is malformed, or its batch cannot be found or is too long.
        pub fn decode_all<$($declared)*>(
            headers: &[(&str, &str)],
            body: &[u8],
        ) -> $crate::json::DecodedAll<$event> $(where $($bounds)*)? {
            decoder().decode_all(headers, body, read_payload)
        }
    };
}
