//! A webhook's headers and body, parsed no deeper than they are read.

use alloc::borrow::Cow;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt;
use core::ops::Range;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::field::{Field, Found};
use super::place::Segment;
use crate::json::{DecodeError, Object};

/// Headers, and a body that is known to be JSON.
pub struct Message<'a> {
    headers: &'a [(&'a str, &'a str)],
    pub(super) body: &'a str,
    pub(super) is_textual: bool,
    pub(super) is_recorded: bool,
    index: RefCell<Index<'a>>,
}

/// The members of every object or array that was looked into. Values stay JSON text.
struct Index<'a> {
    members: Vec<(Cow<'a, str>, &'a str)>,
    /// The body's own members come first.
    in_body: usize,
    /// The address of each value's text, and its part of `members`.
    opened: Vec<(usize, Range<usize>)>,
}

impl<'a> Message<'a> {
    /// Checks that the body is JSON.
    ///
    /// # Errors
    /// If it is not.
    pub fn new(headers: &'a [(&'a str, &'a str)], body: &'a str) -> Result<Self, serde_json::Error> {
        let mut members = Vec::with_capacity(12);
        let trimmed = body.trim_ascii();
        if trimmed.starts_with(['{', '[']) {
            read_members(body, &mut members)?;
        } else {
            serde_json::from_str::<&RawValue>(body)?;
        }
        let index = RefCell::new(Index { in_body: members.len(), members, opened: Vec::new() });
        Ok(Self { headers, body: trimmed, is_textual: false, is_recorded: false, index })
    }

    /// For a form or a row of CSV: values are converted from strings, and names match in any case and spelling.
    #[must_use]
    pub fn textual(self, is_textual: bool) -> Self {
        Self { is_textual, ..self }
    }

    /// For a file of events, not a sender: it may hold commands, and may lack a key and headers.
    #[must_use]
    pub fn recorded(self) -> Self {
        Self { is_recorded: true, ..self }
    }

    /// A member of the body.
    #[must_use]
    pub fn field<'m>(&'m self, name: &'m str) -> Field<'m> {
        let json = self.member(self.body, name, self.is_textual);
        Field::named(name, json.and_then(|json| Found::json(json, self.is_textual)))
    }

    pub(super) fn header(&self, name: &str) -> Option<&'a str> {
        self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    /// The JSON text at a path from `json`, which is a part of the body.
    pub(super) fn descend(&self, json: &'a str, path: &[Segment], any_spelling: bool) -> Option<&'a str> {
        path.iter().try_fold(json, |json, segment| match segment {
            Segment::Key(name) => self.member(json, name, any_spelling),
            Segment::Index(at) if json.starts_with('[') => self.with_members(json, |all| Some(all.get(*at)?.1)),
            // A column `items.0.id` has become an object.
            Segment::Index(at) => any_spelling.then(|| self.member(json, &at.to_string(), false))?,
        })
    }

    pub(super) fn member(&self, json: &'a str, name: &str, any_spelling: bool) -> Option<&'a str> {
        if !json.starts_with('{') {
            return None;
        }
        self.with_members(json, |members| {
            // Most names differ in their first byte, which is quicker to compare than to call `memcmp`.
            let initial = name.bytes().next();
            let exact = members.iter().rfind(|(other, _)| other.bytes().next() == initial && other == name);
            let alike = || members.iter().rfind(|(other, _)| any_spelling && letters(other).eq(letters(name)));
            exact.or_else(alike).map(|member| member.1)
        })
    }

    /// The name of the body's first member that is an object.
    pub(super) fn first_object(&self) -> Option<Cow<'a, str>> {
        self.with_members(self.body, |all| all.iter().find(|(_, json)| json.starts_with('{')).map(|it| it.0.clone()))
    }

    #[inline]
    fn with_members<T>(&self, json: &'a str, read: impl FnOnce(&[(Cow<'a, str>, &'a str)]) -> Option<T>) -> Option<T> {
        let index = &mut *self.index.borrow_mut();
        let address = json.as_ptr().addr();
        let range = if address == self.body.as_ptr().addr() {
            0..index.in_body
        } else if let Some((_, range)) = index.opened.iter().find(|(other, _)| *other == address) {
            range.clone()
        } else {
            let start = index.members.len();
            read_members(json, &mut index.members).ok()?;
            index.opened.push((address, start..index.members.len()));
            start..index.members.len()
        };
        read(&index.members[range])
    }
}

/// What `error_code`, `ErrorCode` and `Error code` have in common.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
}

fn read_members<'a>(json: &'a str, into: &mut Vec<(Cow<'a, str>, &'a str)>) -> Result<(), serde_json::Error> {
    let before = into.len();
    if super::scan::members(json, into).is_some() {
        return Ok(());
    }
    into.truncate(before);
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.deserialize_any(Members(into))?;
    deserializer.end()
}

struct Members<'v, 'a>(&'v mut Vec<(Cow<'a, str>, &'a str)>);

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Members<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((Name(name), value)) = map.next_entry::<_, &RawValue>()? {
            self.0.push((name, value.get()));
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element::<&RawValue>()? {
            self.0.push(("".into(), element.get()));
        }
        Ok(())
    }
}

/// A raw body as JSON text, and whether it was a form, whose values are all strings.
///
/// # Errors
/// If it is not UTF-8.
pub fn body_as_json<'a>(
    headers: &[(&str, &str)],
    body: &'a [u8],
    expects_form: bool,
) -> Result<(Cow<'a, str>, bool), DecodeError> {
    let text = str::from_utf8(body).map_err(|error| DecodeError::Malformed { cause: error.to_string() })?;
    let text = text.trim_start_matches('\u{feff}');
    let has = |name: &str, value: &str| {
        headers.iter().any(|it| it.0.eq_ignore_ascii_case(name) && it.1.to_ascii_lowercase().starts_with(value))
    };
    // curl labels any body a form, so the body has the last word.
    if text.trim_start().starts_with(['{', '[']) {
        Ok((text.into(), false))
    } else if expects_form || has("content-type", "application/x-www-form-urlencoded") {
        let fields: Vec<_> = form_urlencoded::parse(text.trim().as_bytes()).collect();
        match fields.as_slice() {
            // GitHub's and Slack's way of sending JSON in a form.
            [(name, json)] if name == "payload" => Ok((String::from(&**json).into(), false)),
            _ => {
                let object: Object = fields.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
                Ok((serde_json::Value::Object(object).to_string().into(), true))
            }
        }
    } else if has("ce-specversion", "") && !has("content-type", "application/json") {
        // A binary CloudEvent may carry no data, or plain text.
        Ok((serde_json::Value::from(text).to_string().into(), false))
    } else {
        Ok((text.into(), false))
    }
}
