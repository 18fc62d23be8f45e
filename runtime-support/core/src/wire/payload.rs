//! Finds places in a message.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};

use super::field::{FieldPath, Found};
use super::place::{Path, Root, Segment};
use super::{Dialect, Field, Message, Place};

/// A message, seen through one event's envelope.
#[derive(Clone, Copy)]
pub struct Payload<'a> {
    pub(super) source: &'a dyn Source,
    pub(super) dialect: Dialect,
    pub(super) is_textual: bool,
    pub(super) is_recorded: bool,
    /// Whether payload fields stand under their names, wherever a sender would put them.
    pub(super) is_by_name: bool,
    /// The places of the envelope's `data`.
    pub(super) data: &'a [Place],
    /// The name of the body's member that a GitHub event is about.
    pub(super) object: &'a str,
}

/// A [`Message`] with its lifetime erased, which its cache makes invariant.
pub(super) trait Source {
    fn header(&self, name: &str) -> Option<&str>;

    /// The JSON text of a member of the body, which is where most places are.
    fn in_body(&self, name: &str, any_spelling: bool) -> Option<&str>;

    /// The JSON text at the end of `first`, then `paths`, from the body.
    fn json(&self, first: Option<&str>, paths: [&[Segment]; 2], last: Option<&str>, any_spelling: bool)
    -> Option<&str>;
}

impl Source for Message<'_> {
    fn header(&self, name: &str) -> Option<&str> {
        Message::header(self, name)
    }

    fn in_body(&self, name: &str, any_spelling: bool) -> Option<&str> {
        self.member(self.body, name, any_spelling)
    }

    fn json(
        &self,
        first: Option<&str>,
        paths: [&[Segment]; 2],
        last: Option<&str>,
        any_spelling: bool,
    ) -> Option<&str> {
        let member = |json, name: Option<&str>| name.map_or(Some(json), |name| self.member(json, name, any_spelling));
        let start = member(self.body, first)?;
        member(paths.into_iter().try_fold(start, |json, path| self.descend(json, path, any_spelling))?, last)
    }
}

impl<'a> Payload<'a> {
    /// The payload field of this name, in the envelope's `data`.
    #[must_use]
    pub fn field(&'a self, name: &'a str) -> Field<'a> {
        Field { found: self.in_data(&[], Some(name)), path: FieldPath::InData(self, name) }
    }

    /// A payload field that has a place of its own. A file of events may give it by name instead.
    #[must_use]
    pub fn field_at(&'a self, name: &'a str, place: &'a Place) -> Field<'a> {
        if self.is_by_name {
            return self.field(name);
        }
        let by_name = || self.is_recorded.then(|| self.in_data(&[], Some(name)))?;
        Field { found: self.find(place).or_else(by_name), path: FieldPath::At(self, place) }
    }

    /// A part of the envelope: the first of its places that has a value.
    pub(super) fn part(&'a self, name: &'a str, places: &'a [Place]) -> Field<'a> {
        let found = places.iter().find_map(|place| Some((place, self.find(place).filter(|it| !it.is_blank())?)));
        let place = found.as_ref().map(|it| it.0).or(places.first());
        Field { found: found.map(|it| it.1), path: place.map_or(FieldPath::Name(name), |it| FieldPath::At(self, it)) }
    }

    pub(super) fn find(&self, place: &Place) -> Option<Found<'a>> {
        match &place.root {
            Root::Body if let [Segment::Key(name)] = &place.path[..] => {
                Found::json(self.source.in_body(name, self.is_textual)?, self.is_textual)
            }
            Root::Header(name) => self.source.header(name).map(|value| Found::text(value.into())),
            Root::CloudAttribute(name) if name != "data" && self.is_binary_cloud_event() => {
                self.source.header(&format!("ce-{name}")).map(|value| Found::text(attribute_value(value)))
            }
            Root::Data => self.in_data(&place.path, None),
            _ => self.under(place, &[], None),
        }
    }

    fn in_data(&self, path: &[Segment], last: Option<&str>) -> Option<Found<'a>> {
        // GitHub's `action` stands beside the object, and a CSV's columns beside each other.
        let beside = self.dialect == Dialect::Github || self.is_textual && self.is_recorded;
        let data = self.data.iter().find(|data| self.json(data, &[], None).is_some_and(|json| json != "null"));
        let json = data.and_then(|data| self.json(data, path, last));
        Found::json(json.or_else(|| beside.then(|| self.json(&Place::body(), path, last))?)?, self.is_textual)
    }

    fn under(&self, place: &Place, path: &[Segment], last: Option<&str>) -> Option<Found<'a>> {
        Found::json(self.json(place, path, last)?, self.is_textual)
    }

    fn json(&self, place: &Place, path: &[Segment], last: Option<&str>) -> Option<&'a str> {
        let first = Some(self.start(place)?).filter(|name| !name.is_empty());
        self.source.json(first, [&place.path, path], last, self.is_textual)
    }

    /// The body's member from which a place starts. It is empty for the body itself.
    fn start<'p>(&'p self, place: &'p Place) -> Option<&'p str> {
        match &place.root {
            Root::Body => Some(""),
            Root::GithubObject => Some(self.object).filter(|name| !name.is_empty()),
            Root::CloudAttribute(name) => Some(if self.is_binary_cloud_event() { "" } else { name }),
            Root::Header(_) | Root::Data => None,
        }
    }

    /// A structured event may repeat its attributes as headers, so the media type has the last word.
    fn is_binary_cloud_event(&self) -> bool {
        const STRUCTURED: &str = "application/cloudevents";
        let is_structured =
            |kind: &str| kind.get(..STRUCTURED.len()).is_some_and(|it| it.eq_ignore_ascii_case(STRUCTURED));
        self.source.header("ce-type").is_some() && !self.source.header("content-type").is_some_and(is_structured)
    }

    /// A place as an error names it: by its whole path from the body.
    pub(super) fn describe(&self, place: &Place) -> String {
        let start = match &place.root {
            Root::Header(name) => return format!("header({name:?})"),
            Root::CloudAttribute(name) if name != "data" && self.is_binary_cloud_event() => {
                return format!("header(\"ce-{name}\")");
            }
            Root::Data => self.data.first().map(|data| self.describe(data)).unwrap_or_default(),
            _ => self.start(place).unwrap_or_default().into(),
        };
        Path(&start, &place.path).to_string()
    }
}

/// A `ce-` header's value, which may be quoted as well as percent-encoded.
fn attribute_value(header: &str) -> Cow<'_, str> {
    if !header.contains('"') {
        return percent_decode(header);
    }
    let (mut text, mut letters, mut is_quoted) = (String::new(), header.chars(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => text.extend(letters.next()),
            _ => text.push(letter),
        }
    }
    Cow::Owned(percent_decode(&text).into_owned())
}

fn percent_decode(value: &str) -> Cow<'_, str> {
    if !value.contains('%') {
        return value.into();
    }
    let as_form = value.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(as_form.as_bytes()).map(|(name, _)| name.into_owned()).collect::<String>().into()
}
