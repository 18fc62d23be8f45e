//! JSON, written without serde, which a macro user does not build.

use crate::model::{Condition, Literal, Place, Segment};

/// A place as `text` for people, and as `steps` from the body or from its `header`, or else as its `parts`.
pub fn place(place: &Place) -> String {
    let step = |segment: &Segment| match segment {
        Segment::Key(key) => quoted(key),
        Segment::Index(index) => index.to_string(),
        Segment::Each => Members::default().text("convert", "each").object(),
        Segment::Convert(conversion) => Members::default().text("convert", conversion.spelling()).object(),
        Segment::Decimal(places) => {
            Members::default().text("convert", "decimal").raw("places", &places.to_string()).object()
        }
        Segment::Status(names) => {
            let names: Vec<_> = names.iter().map(|(from, to)| format!("{}:{}", quoted(from), quoted(to))).collect();
            Members::default().text("convert", "status").raw("names", &format!("{{{}}}", names.join(","))).object()
        }
    };
    let members = Members::default().raw("text", &quoted(&place.to_string()));
    let members = match place {
        Place::Joined(parts) => return members.list("parts", &places(parts)).object(),
        Place::Header(name, _) => members.text("header", name),
        _ => members.flag("from_request", matches!(place, Place::Request(_))),
    };
    members.raw("steps", &format!("[{}]", place.path().iter().map(step).collect::<Vec<_>>().join(","))).object()
}

pub(crate) fn places(all: &[Place]) -> Vec<String> {
    all.iter().map(place).collect()
}

/// `spell` gives the JSON of each place.
pub fn condition(when: &Condition, spell: &dyn Fn(&Place) -> String) -> String {
    let each = |all: &[Condition]| all.iter().map(|it| condition(it, spell)).collect::<Vec<_>>();
    let members = Members::default();
    match when {
        Condition::Compare(at, op, literal) => {
            let value = match literal {
                Literal::Null => "null".to_owned(),
                Literal::Bool(value) => value.to_string(),
                Literal::Int(value) => value.to_string(),
                Literal::Float(value) => format!("{value:?}"),
                Literal::String(text) => quoted(text),
            };
            members.raw("path", &spell(at)).text("op", op.spelling()).raw("value", &value)
        }
        Condition::Not(inner) => members.raw("not", &condition(inner, spell)),
        Condition::All(all) => members.list("all", &each(all)),
        Condition::Any(any) => members.list("any", &each(any)),
    }
    .object()
}

/// The members of a JSON object, without those that are empty or false.
#[derive(Default)]
pub(crate) struct Members(pub String);

impl Members {
    pub fn named(name: &str, was: &[String]) -> Self {
        Self(format!("\"name\":{}", quoted(name))).texts("was", was)
    }

    pub fn raw(self, key: &str, json: &str) -> Self {
        if json.is_empty() {
            self
        } else {
            Self(format!("{}{}\"{key}\":{json}", self.0, if self.0.is_empty() { "" } else { "," }))
        }
    }

    pub fn flag(self, key: &str, holds: bool) -> Self {
        self.raw(key, if holds { "true" } else { "" })
    }

    pub fn text(self, key: &str, text: &str) -> Self {
        if text.is_empty() { self } else { self.raw(key, &quoted(text)) }
    }

    pub fn list(self, key: &str, items: &[String]) -> Self {
        if items.is_empty() { self } else { self.raw(key, &format!("[{}]", items.join(","))) }
    }

    pub fn texts(self, key: &str, texts: &[String]) -> Self {
        self.list(key, &texts.iter().map(|text| quoted(text)).collect::<Vec<_>>())
    }

    pub fn object(self) -> String {
        format!("{{{}}}", self.0)
    }
}

/// Only printable ASCII stands for itself, and `#` does not, so the whole also fits in a raw string of Rust.
pub(crate) fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') if !b"\"\\#".contains(&byte) => json.push(byte.into()),
            _ => json.push_str(&format!("\\u{unit:04x}")),
        }
    }
    json + "\""
}
