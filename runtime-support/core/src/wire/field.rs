//! Converts what was found in a webhook to a payload's type.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use core::fmt;
use core::time::Duration;

use serde::de::DeserializeOwned;

use super::{MAX_VALUES, Payload, Place, has_too_many_values};
use crate::json::{DecodeError, Object};
use crate::{Pid, Time};

/// A value that is there, and is not null.
#[derive(Clone, Debug)]
pub struct Found<'a> {
    /// A string's contents, or any other value as JSON.
    pub(super) text: Cow<'a, str>,
    pub(super) is_string: bool,
    /// Whether it comes from where everything is a string.
    pub(super) is_textual: bool,
}

impl<'a> Found<'a> {
    pub(super) fn text(text: Cow<'a, str>) -> Self {
        Self { text, is_string: true, is_textual: true }
    }

    /// An empty cell or form field, which is how those spell null.
    #[inline]
    pub(super) fn is_blank(&self) -> bool {
        self.is_textual && self.text.trim().is_empty()
    }

    /// Its text, if it may be read as a number or a `bool`.
    pub(super) fn scalar(&self) -> Option<&str> {
        (!self.is_string || self.is_textual).then(|| self.text.trim())
    }

    fn string(&self) -> Result<&str, String> {
        if self.is_string || self.is_textual { Ok(&self.text) } else { Err(self.expected("a string")) }
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what}, found {self}")
    }
}

/// As an error message shows it: escaped, and cut short.
impl fmt::Display for Found<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self.text.char_indices().nth(60).map_or(self.text.len(), |(at, _)| at);
        let (shown, more) = (&self.text[..end], if end < self.text.len() { "…" } else { "" });
        match shown.as_bytes().first() {
            _ if self.is_string => write!(f, "the string {shown:?}{more}"),
            Some(b'{') => f.write_str("an object"),
            Some(b'[') => f.write_str("an array"),
            _ => write!(f, "{}{more}", shown.escape_debug()),
        }
    }
}

/// What is at one place of a webhook, if anything, and the place for an error to name.
pub struct Field<'a> {
    pub(super) found: Option<Found<'a>>,
    pub(super) path: FieldPath<'a>,
}

pub(super) enum FieldPath<'a> {
    Name(&'a str),
    /// In an object that is parsed already, such as a stored row.
    Parsed(&'a str),
    InData(&'a Payload<'a>, &'a str),
    At(&'a Payload<'a>, &'a Place),
}

impl<'a> Field<'a> {
    pub(super) fn named(name: &'a str, found: Option<Found<'a>>) -> Self {
        Self { found, path: FieldPath::Name(name) }
    }

    /// A member of an object that is parsed already.
    #[must_use]
    pub fn of(object: &'a Object, name: &'a str) -> Self {
        let found = object.get(name).filter(|value| !value.is_null()).map(|value| Found {
            text: value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed),
            is_string: value.is_string(),
            is_textual: false,
        });
        Self { found, path: FieldPath::Parsed(name) }
    }

    /// Whether it is absent, null or a blank cell.
    #[inline]
    #[must_use]
    pub fn is_absent(&self) -> bool {
        self.found.as_ref().is_none_or(Found::is_blank)
    }

    /// Its JSON text, if it is an object.
    #[must_use]
    pub fn object(&self) -> Option<&str> {
        self.found.as_ref().filter(|it| !it.is_string && it.text.starts_with('{')).map(|it| &*it.text)
    }

    /// Reads a type that the compiler understands.
    ///
    /// # Errors
    /// If it is missing or mistyped.
    #[inline]
    pub fn get<T: FromWire>(&self) -> Result<T, DecodeError> {
        match &self.found {
            Some(found) if !found.is_blank() => T::read(found).map_err(|cause| self.mistyped(cause)),
            blank => T::absent(blank.is_some()).ok_or_else(|| self.missing()),
        }
    }

    /// Reads any other type.
    ///
    /// # Errors
    /// If it is missing or mistyped.
    pub fn unread<T: DeserializeOwned>(&self) -> Result<T, DecodeError> {
        let Some(found) = self.found.as_ref().filter(|found| !found.is_blank()) else {
            return T::deserialize(serde_json::Value::Null).map_err(|_| self.missing());
        };
        let may_be_parsed = !matches!(self.path, FieldPath::Parsed(_)) && (!found.is_string || found.is_textual);
        if may_be_parsed && has_too_many_values(found.text.as_bytes()) {
            return Err(self.mistyped(format!("it holds more than the limit of {MAX_VALUES} values")));
        }
        // By way of a value, so that an error carries no position in a text that the user never sees.
        let parsed = || serde_json::from_str::<serde_json::Value>(&found.text).and_then(T::deserialize);
        let read = if found.is_string { T::deserialize(serde_json::Value::from(&*found.text)) } else { parsed() };
        read.or_else(|error| if found.is_string && found.is_textual { parsed().map_err(|_| error) } else { Err(error) })
            .map_err(|error| self.mistyped(error.to_string()))
    }

    /// Reads a name, a key or an id, which is a string or a number.
    ///
    /// # Errors
    /// If it is neither.
    #[inline(always)]
    pub fn label(self) -> Result<Option<Cow<'a, str>>, DecodeError> {
        match self.found {
            None => Ok(None),
            Some(Found { text, is_string: true, is_textual: false }) => Ok(Some(text)),
            Some(_) => self.other_label(),
        }
    }

    fn other_label(self) -> Result<Option<Cow<'a, str>>, DecodeError> {
        match self.found {
            None => Ok(None),
            Some(found) if found.is_blank() => Ok(None),
            Some(Found { text: Cow::Borrowed(text), is_textual: true, .. }) => Ok(Some(text.trim().into())),
            Some(found) if found.is_string || found.text.parse::<f64>().is_ok() => Ok(Some(found.text)),
            Some(ref found) => Err(self.mistyped(found.expected("a string or a number"))),
        }
    }

    /// The error that says that it should have been there.
    #[must_use]
    pub fn missing(&self) -> DecodeError {
        DecodeError::Missing { path: self.path() }
    }

    fn mistyped(&self, cause: String) -> DecodeError {
        DecodeError::Mistyped { path: self.path(), cause }
    }

    fn path(&self) -> String {
        match self.path {
            FieldPath::Name(name) | FieldPath::Parsed(name) => name.into(),
            FieldPath::InData(payload, name) => payload.describe(&Place::data().key(name)),
            FieldPath::At(payload, place) => payload.describe(place),
        }
    }
}

/// A type that the compiler understands, as senders write it.
pub trait FromWire: Sized {
    /// Converts a value.
    ///
    /// # Errors
    /// With what was expected and what was found.
    fn read(found: &Found<'_>) -> Result<Self, String>;

    /// What an absent value, or a blank cell, stands for.
    #[must_use]
    fn absent(_is_blank: bool) -> Option<Self> {
        None
    }
}

impl<T: FromWire> FromWire for Option<T> {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        T::read(found).map(Some)
    }

    fn absent(_: bool) -> Option<Self> {
        Some(None)
    }
}

impl FromWire for String {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        found.string().map(Self::from)
    }

    fn absent(is_blank: bool) -> Option<Self> {
        is_blank.then(Self::new)
    }
}

impl FromWire for Arc<str> {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        found.string().map(Self::from)
    }

    fn absent(is_blank: bool) -> Option<Self> {
        is_blank.then(Self::default)
    }
}

impl FromWire for bool {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        let is = |word: &str, digit: &str| {
            found.scalar().is_some_and(|text| text.eq_ignore_ascii_case(word) || found.is_textual && text == digit)
        };
        (is("true", "1") || is("false", "0")).then(|| is("true", "1")).ok_or_else(|| found.expected("true or false"))
    }
}

macro_rules! integers {
    ($($int:ident)*) => {$(
        impl FromWire for $int {
            fn read(found: &Found<'_>) -> Result<Self, String> {
                // JSON libraries cannot write a number past 64 bits, so those may come as strings.
                let text = if Self::BITS > 64 { Some(&*found.text) } else { found.scalar() };
                // Not three zeros, which may be a thousand.
                let whole = |text: &str| text.strip_suffix(".0").or(text.strip_suffix(".00")).unwrap_or(text).parse().ok();
                text.and_then(whole).ok_or_else(|| found.expected(concat!("an integer that fits ", stringify!($int))))
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl FromWire for f64 {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        let with_comma = |text: &str| {
            let (whole, fraction) = text.split_once(',')?;
            let may_be_thousands = fraction.len() == 3 && !whole.trim_start_matches('-').starts_with('0');
            (!may_be_thousands).then(|| format!("{whole}.{fraction}").parse().ok())?
        };
        let number = found.scalar().and_then(|text| text.parse::<Self>().ok().or_else(|| with_comma(text)));
        number.filter(|number| number.is_finite()).ok_or_else(|| found.expected("a number"))
    }
}

impl FromWire for Time {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        found.text.parse().or_else(|error| {
            // Such as 1.7e9.
            let number = found.scalar().filter(|_| !found.is_string).and_then(|it| serde_json::from_str(it).ok());
            number.ok_or_else(|| format!("{error} (found {found})"))
        })
    }
}

impl FromWire for Duration {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        let fraction = || Self::try_from_secs_f64(f64::read(found).ok()?).ok();
        u64::read(found)
            .ok()
            .map(Self::from_secs)
            .or_else(fraction)
            .ok_or_else(|| found.expected("a number of seconds"))
    }
}

impl FromWire for Pid {
    fn read(found: &Found<'_>) -> Result<Self, String> {
        let pid = if found.text.is_empty() { Some(Self::default()) } else { Self::parse(&found.text) };
        pid.filter(|_| found.is_string).ok_or_else(|| found.expected("a pid, such as \"Order/7\""))
    }
}
