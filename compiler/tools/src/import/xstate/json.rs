//! JSON that remembers the order of its keys and where each value stands.

use std::fmt;

use fromset_core::wire::deeper_than;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::import::fault::{Fatal, error, span_in, too_deep};
use crate::limits;
use crate::source::Span;

pub struct Json {
    /// Its key if it has one, or else its first character.
    pub span: Span,
    pub value: Value,
}

pub enum Value {
    Null,
    Bool(bool),
    /// As it is written.
    Number(String),
    String(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

pub fn parse(text: &str) -> Result<Json, Fatal> {
    let raw = decode::<&RawValue>(text, text)?.get();
    check_depth(text)?;
    tree(text, raw, None)
}

/// Each level of the tree is read once more than the one above it, so depth is limited first.
fn check_depth(text: &str) -> Result<(), Fatal> {
    // A state takes two levels of JSON, and its transitions a few more.
    const DEEPEST: usize = 2 * limits::NESTING + 8;
    deeper_than(text.as_bytes(), DEEPEST).map_or(Ok(()), |at| Err(too_deep(Span::new(at..at + 1))))
}

/// Reads `part` of `text`.
fn decode<'a, T: Deserialize<'a>>(text: &str, part: &'a str) -> Result<T, Fatal> {
    serde_json::from_str(part).map_err(|fault| {
        let line: usize = part.split_inclusive('\n').take(fault.line().saturating_sub(1)).map(str::len).sum();
        let at = text.floor_char_boundary(span_in(text, part).start as usize + line + fault.column().saturating_sub(1));
        let cause = fault.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        let help = "pass the machine's config as JSON; docs/import.md has a function that writes it";
        error(Span::new(at..at), format!("the JSON is malformed: {cause}")).help(help).into()
    })
}

fn tree(text: &str, raw: &str, key: Option<Span>) -> Result<Json, Fatal> {
    let span = key.unwrap_or_else(|| span_in(text, &raw[..1]));

    let value = match raw.as_bytes()[0] {
        b'n' => Value::Null,
        b't' | b'f' => Value::Bool(raw == "true"),
        b'"' => Value::String(decode(text, raw)?),
        b'[' => {
            let items = decode::<Vec<&RawValue>>(text, raw)?.into_iter();
            Value::Array(items.map(|item| tree(text, item.get(), None)).collect::<Result<_, _>>()?)
        }
        b'{' => {
            let mut seen = std::collections::HashMap::new();
            let members = decode::<Members<'_>>(text, raw)?.0.into_iter().map(|(key, value)| {
                let span = span_in(text, key.get());
                let key = decode::<String>(text, key.get())?;
                if let Some(first) = seen.insert(key.clone(), span) {
                    let repeated = error(span, format!("the key `{}` stands twice", key.escape_debug()));
                    return Err(repeated.related(first, "the first one").into());
                }
                Ok((key, tree(text, value.get(), Some(span))?))
            });
            Value::Object(members.collect::<Result<_, Fatal>>()?)
        }
        _ => Value::Number(raw.to_owned()),
    };
    Ok(Json { span, value })
}

struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// On one line, as JavaScript. A marked function is its source.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(source) = self.source() {
            return f.write_str(source);
        }
        match &self.value {
            Value::Null => f.write_str("null"),
            Value::Bool(value) => value.fmt(f),
            Value::Number(digits) => f.write_str(digits),
            Value::String(text) => serde_json::Value::from(text.as_str()).fmt(f),
            Value::Array(items) => write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            Value::Object(members) if members.is_empty() => f.write_str("{}"),
            Value::Object(members) => {
                // Of one of XState's own functions, only the settings that it was given tell anything.
                let is_marked = self.get("function").is_some();
                let is_noise = |key: &str, value: &Self| {
                    matches!(key, "function" | "source") || matches!(value.value, Value::Null)
                };
                let members = members.iter().filter(|(key, value)| !is_marked || !is_noise(key, value));
                write!(
                    f,
                    "{{ {} }}",
                    members.map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}

impl Json {
    /// The source of a function that the manual's recipe has marked, unless it is one of XState's own.
    pub fn source(&self) -> Option<&str> {
        let is_built_in = ["type", "guards", "stateValue"].iter().any(|key| self.get(key).is_some());
        self.text("function").and(self.text("source")).filter(|_| !is_built_in)
    }
    /// The members of an object.
    pub fn members(&self) -> &[(String, Self)] {
        match &self.value {
            Value::Object(members) => members,
            _ => &[],
        }
    }

    /// A member that is there and not null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, it)| it)
            .filter(|it| !matches!(it.value, Value::Null))
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// A string, or a number as it is written.
    pub fn scalar(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) | Value::Number(text) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|flag| matches!(flag.value, Value::Bool(true)))
    }

    /// The items of an array, or else the value itself.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::Array(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether it is null, `{}` or `[]`.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Null => true,
            Value::Array(items) => items.is_empty(),
            Value::Object(members) => members.is_empty(),
            _ => false,
        }
    }
}
