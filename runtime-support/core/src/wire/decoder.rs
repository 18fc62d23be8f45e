//! Picks the event that a message is, and reads its envelope.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::batch;
use super::message::Within;
use super::place::{Root, Segment, spell};
use super::trail::Trail;
use super::{Dialect, Message, Payload, Place, Route, body_as_json, first_only};
use crate::json::{DecodeError, Decoded, DecodedAll, MAX_ELEMENTS, Object, TEST_EVENTS};
use crate::{Delivery, Stamp};

/// The header that says where an element stood, in a request that was cut down to it.
pub const ELEMENT: &str = "fromset-element";
/// What follows the name of an event that is passed over as a test.
pub const TEST_EVENT: &str = " in a connected account's test mode";
/// The most bytes in a batch's requests of one element each, beyond four times its own.
const SPLIT_BYTES: usize = 64 << 20;

/// Where the parts of an event are. Of each part's places, the first with a value counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the parts of the language's `envelope`")]
pub struct Envelope {
    pub event: Vec<Place>,
    pub id: Vec<Place>,
    pub key: Vec<Place>,
    pub at: Vec<Place>,
    pub version: Vec<Place>,
    pub data: Vec<Place>,
    /// Whether a sender's event without a key is an error. Otherwise such events share one row.
    pub needs_key: bool,
}

/// A machine's envelopes and routes.
#[derive(Clone, Debug)]
pub struct Decoder {
    dialect: Dialect,
    envelopes: Vec<Envelope>,
    routes: Vec<Route>,
    namings: Vec<Naming>,
    /// The way to the elements of a batch.
    each: Option<Vec<Segment>>,
    /// Whether a request that is an array is a batch.
    splits_arrays: bool,
    /// The arrays of which only `[0]` is read: on the way to an event's name, and by each envelope.
    first_only: (Vec<Place>, Vec<Vec<Place>>),
}

impl Envelope {
    fn places(&self) -> Vec<&Place> {
        [&self.event, &self.id, &self.key, &self.at, &self.version, &self.data].into_iter().flatten().collect()
    }
}

/// The routes whose names are found in one place.
#[derive(Clone, Debug, Default)]
struct Naming {
    envelope: usize,
    /// Sorted by length first, which spares most comparisons of their text.
    exact: Vec<(String, Vec<usize>)>,
    patterns: Vec<usize>,
}

impl Naming {
    fn search(&self, name: &str) -> Result<usize, usize> {
        self.exact.binary_search_by(|(other, _)| other.len().cmp(&name.len()).then_with(|| other.as_str().cmp(name)))
    }
}

impl Decoder {
    /// The first envelope is the machine's own. Of several routes that match, the first wins.
    ///
    /// # Panics
    /// If a route names an envelope that is not there.
    #[must_use]
    pub fn new(dialect: Dialect, envelopes: Vec<Envelope>, routes: Vec<Route>) -> Self {
        let mut namings = alloc::vec![Naming::default()];
        for (number, route) in routes.iter().enumerate() {
            let is_alike = |naming: &Naming| envelopes[naming.envelope].event == envelopes[route.envelope].event;
            let at = namings.iter().position(is_alike).unwrap_or_else(|| {
                namings.push(Naming { envelope: route.envelope, ..Naming::default() });
                namings.len() - 1
            });
            let naming = &mut namings[at];
            match naming.search(&route.pattern) {
                _ if route.pattern.contains('*') => naming.patterns.push(number),
                Ok(at) => naming.exact[at].1.push(number),
                Err(at) => naming.exact.insert(at, (route.pattern.clone(), alloc::vec![number])),
            }
        }
        let all: Vec<&Place> = envelopes.iter().flat_map(Envelope::places).collect();
        let of_names = first_only::arrays(envelopes.iter().flat_map(|envelope| &envelope.event), &all);
        let of_each =
            envelopes.iter().map(|envelope| first_only::arrays(envelope.places().into_iter(), &all)).collect();
        let splits_arrays = !all.into_iter().any(first_only::indexes_request);
        Self { dialect, envelopes, routes, namings, each: None, splits_arrays, first_only: (of_names, of_each) }
    }

    /// Makes an event of each element at this place.
    #[must_use]
    pub fn each(mut self, place: Place) -> Self {
        for arrays in self.first_only.1.iter_mut().chain([&mut self.first_only.0]) {
            arrays.retain(|array| !first_only::is_walked(array, &place.path));
        }
        Self { each: Some(place.path), ..self }
    }

    /// Reads a raw webhook of one event. `build` makes the event of a number from its payload.
    ///
    /// # Errors
    /// If the body is malformed, lacks what the event needs, or holds several.
    pub fn decode<E>(
        &self,
        headers: &[(&str, &str)],
        body: &[u8],
        build: impl Fn(usize, &Payload<'_>) -> Result<E, DecodeError>,
    ) -> Result<Decoded<E>, DecodeError> {
        match <[_; 1]>::try_from(self.decode_all(headers, body, build)?) {
            Ok([only]) => only,
            Err(several) => Err(DecodeError::Batch(several.len())),
        }
    }

    /// Reads a raw webhook of any number of events.
    ///
    /// # Errors
    /// If the body is malformed, or its batch cannot be found or is too long.
    pub fn decode_all<E>(
        &self,
        headers: &[(&str, &str)],
        body: &[u8],
        build: impl Fn(usize, &Payload<'_>) -> Result<E, DecodeError>,
    ) -> DecodedAll<E> {
        self.with_message(headers, body, |message| {
            let mut all = self.read_all(message, &build)?;
            if all.is_empty() {
                all.push(Ok(Decoded::NotOurs { name: String::new() }));
            }
            Ok(all)
        })
    }

    /// For each element of a batch, the request as it would be with only that one. Anything else gives none.
    ///
    /// # Errors
    /// As for [`Decoder::decode_all`].
    pub fn split(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Vec<String>, DecodeError> {
        let mut requests = Vec::new();
        if self.each.is_none()
            && !body_as_json(headers, body, self.dialect == Dialect::Form)?.0.trim_start().starts_with('[')
        {
            return Ok(requests);
        }
        let mut room = body.len().saturating_mul(4).saturating_add(SPLIT_BYTES);
        self.with_message(headers, body, |message| {
            self.for_each_element(message, &mut |json, trail, _| {
                let request = batch::alone(json, trail);
                room = room.checked_sub(request.len()).ok_or(DecodeError::BatchTooLarge)?;
                requests.push(request);
                Ok(())
            })
        })?;
        Ok(requests)
    }

    fn with_message<T>(
        &self,
        headers: &[(&str, &str)],
        body: &[u8],
        read: impl FnOnce(&Message<'_>) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let (json, is_form) = body_as_json(headers, body, self.dialect == Dialect::Form)?;
        let message = Message::new(headers, &json).map_err(|it| DecodeError::Malformed { cause: it.to_string() })?;
        read(&message.textual(is_form))
    }

    /// Whether the message's events are elements within it.
    #[inline]
    #[must_use]
    pub fn is_batch(&self, message: &Message<'_>) -> bool {
        self.each.is_some() || self.splits_arrays && message.body.starts_with('[')
    }

    #[expect(clippy::type_complexity, reason = "it is one closure")]
    fn for_each_element(
        &self,
        message: &Message<'_>,
        visit: &mut dyn FnMut(&str, Option<&Trail<'_>>, usize) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        let mut positions = 0..MAX_ELEMENTS;
        let mut counting = |json: &str, trail: Option<&Trail<'_>>| {
            visit(json, trail, positions.next().ok_or(DecodeError::BatchTooLarge)?)
        };
        match self.each.as_deref() {
            _ if !self.is_batch(message) => Ok(()),
            Some(path @ [Segment::Key(_), ..]) if message.body.starts_with('[') => {
                let cause = format!("expected an object with `{}`, found an array", spell("", path));
                Err(DecodeError::Mistyped { path: "body".into(), cause })
            }
            path => batch::walk(message, path.unwrap_or_default(), None, &mut counting),
        }
    }

    /// Each event of a message, of which a batch may have none.
    ///
    /// # Errors
    /// If its batch cannot be found, or is too long.
    pub fn read_all<E>(
        &self,
        message: &Message<'_>,
        build: &impl Fn(usize, &Payload<'_>) -> Result<E, DecodeError>,
    ) -> DecodedAll<E> {
        let read = |message: &Message<'_>| self.read(message, build)?.ok_or_else(|| self.missing_name(message));
        if !self.is_batch(message) {
            return Ok(alloc::vec![read(message)]);
        }
        let mut all = Vec::new();
        self.for_each_element(message, &mut |json, trail, position| {
            let element = Message::element(json, Within { request: message, trail, position });
            all.push(element.map_err(|it| DecodeError::Malformed { cause: it.to_string() }).and_then(|it| read(&it)));
            Ok(())
        })?;
        Ok(all)
    }

    /// Reads one event, or gives `None` if the message has no event name where the envelope says.
    ///
    /// # Errors
    /// If the message lacks what its event needs.
    pub fn read<E>(
        &self,
        message: &Message<'_>,
        build: impl FnOnce(usize, &Payload<'_>) -> Result<E, DecodeError>,
    ) -> Result<Option<Decoded<E>>, DecodeError> {
        let github_name = if self.dialect == Dialect::Github { self.github_name(message) } else { None };
        let base = self.payload(message, github_name.as_deref().map_or("", github_object));
        first_only::check(&self.first_only.0, &base)?;
        let (mut best, mut unknown): (Option<usize>, _) = (None, None);
        for naming in &self.namings {
            let name = base.part("event", &self.envelopes[naming.envelope].event).label()?;
            let Some(name) = name.or_else(|| github_name.clone()) else { continue };
            let action = (self.dialect == Dialect::Github).then(|| message.field("action").label().ok()?).flatten();
            let with_action = action.map(|action| format!("{name}.{action}"));
            best = earlier(best, self.first_route(naming, &name, &base)?);
            if let Some(name) = &with_action {
                best = earlier(best, self.first_route(naming, name, &base)?);
            }
            if best.is_some() && self.dialect == Dialect::Stripe && is_unwanted_test(message) {
                return Ok(Some(Decoded::NotOurs { name: format!("{name}{TEST_EVENT}") }));
            }
            if best.is_none_or(|route| self.routes[route].is_stranger) && unknown.is_none() {
                unknown = Some(with_action.map_or(name, Cow::Owned));
            }
        }
        let not_ours = || Ok(unknown.map(|name| Decoded::NotOurs { name: name.into_owned() }));
        let Some(route) = best.map(|route| &self.routes[route]) else { return not_ours() };
        match self.follow(route, base, build) {
            Err(_) if route.is_stranger => not_ours(),
            followed => followed.map(Some),
        }
    }

    /// Builds an event from any of its names, and its payload by field name. `declared` is the number of the event that
    /// the matrix calls `name`, if there is one.
    ///
    /// # Errors
    /// If there is no such event, or a field is missing or mistyped.
    pub fn read_named<E>(
        &self,
        declared: Option<usize>,
        name: &str,
        fields: &Object,
        build: impl FnOnce(usize, &Payload<'_>) -> Result<E, DecodeError>,
    ) -> Result<E, DecodeError> {
        let malformed = |error: serde_json::Error| DecodeError::Malformed { cause: error.to_string() };
        let json = serde_json::to_string(fields).map_err(malformed)?;
        let message = Message::new(&[], &json).map_err(malformed)?.recorded();
        let data = [Place::body()];
        let payload = Payload { is_by_name: true, is_textual: false, data: &data, ..self.payload(&message, "") };
        let routed = || {
            let route = self.namings.iter().filter_map(|naming| self.first_route(naming, name, &payload).ok()?).min();
            let route = &self.routes[route.ok_or_else(|| DecodeError::UnknownEvent(name.into()))?];
            route.pick(&payload)?.map_err(|status| DecodeError::UnknownState(status.into_owned()))
        };
        build(declared.map_or_else(routed, Ok)?, &payload)
    }

    /// The error for a message in which [`Decoder::read`] found no event name.
    #[must_use]
    pub fn missing_name(&self, message: &Message<'_>) -> DecodeError {
        self.payload(message, "").part("event", &self.envelopes[0].event).missing()
    }

    /// The name of a message's event, where the machine's own envelope has it.
    #[must_use]
    pub fn name_in(&self, message: &Message<'_>) -> Option<String> {
        self.payload(message, "").part("event", &self.envelopes[0].event).label().ok()?.map(Cow::into_owned)
    }

    fn payload<'a>(&'a self, message: &'a Message<'_>, object: &'a str) -> Payload<'a> {
        let is_textual = message.is_textual || self.dialect == Dialect::Form;
        Payload { message, dialect: self.dialect, is_textual, is_by_name: false, data: &self.envelopes[0].data, object }
    }

    /// GitHub names an event only in a header. In a file that lacks it, the object in the body stands in for it.
    fn github_name<'a>(&'a self, message: &'a Message<'_>) -> Option<Cow<'a, str>> {
        let header = message.header("X-GitHub-Event");
        if header.is_some() || !message.is_recorded {
            return header.map(Cow::Borrowed);
        }
        let mut known = self.routes.iter().filter_map(|route| route.pattern.split('.').next());
        let known = known.find(|name| message.field(github_object(name)).object().is_some());
        known.map(Cow::Borrowed).or_else(|| message.field("event").is_absent().then(|| message.first_object())?)
    }

    fn first_route(&self, naming: &Naming, name: &str, base: &Payload<'_>) -> Result<Option<usize>, DecodeError> {
        let takes = |&number: &usize| {
            let route = &self.routes[number];
            match &route.when {
                _ if route.is_local && !base.message.is_recorded || route.is_stranger && base.is_by_name => None,
                None => Some(Ok(number)),
                Some(when) => {
                    let data = if base.is_by_name { base.data } else { &self.envelopes[route.envelope].data };
                    when.holds(&Payload { data, ..*base }).map(|holds| holds.then_some(number)).transpose()
                }
            }
        };
        // A spreadsheet's user types `PAID` for `Paid`.
        let any_case = || naming.exact.iter().position(|(other, _)| other.eq_ignore_ascii_case(name));
        let exact =
            naming.search(name).ok().or_else(|| (base.is_textual && base.message.is_recorded).then(any_case)?);
        let by_pattern = || naming.patterns.iter().filter(|&&route| self.routes[route].fits(name)).find_map(takes);
        exact.and_then(|at| naming.exact[at].1.iter().find_map(takes)).or_else(by_pattern).transpose()
    }

    fn follow<E>(
        &self,
        route: &Route,
        base: Payload<'_>,
        build: impl FnOnce(usize, &Payload<'_>) -> Result<E, DecodeError>,
    ) -> Result<Decoded<E>, DecodeError> {
        let envelope = &self.envelopes[route.envelope];
        let payload = &Payload { data: &envelope.data, ..base };
        first_only::check(&self.first_only.1[route.envelope], payload)?;
        let key = payload.name("key", &envelope.key);
        if key.is_absent() && envelope.needs_key && !payload.message.is_recorded {
            return Err(key.missing());
        }
        let key = key.label()?.unwrap_or_default().into_owned();
        let id = read_id(envelope, payload)?;
        let stamp = read_stamp(route, envelope, payload)?;

        Ok(match route.pick(payload)? {
            Ok(event) => Decoded::Event(Delivery { key, id, stamp, event: build(event, payload)? }),
            Err(status) => {
                let event = route.snapshot.as_ref().map(|snapshot| snapshot.name.clone()).unwrap_or_default();
                Decoded::UnknownStatus { delivery: Delivery { key, id, stamp, event }, status: status.into_owned() }
            }
        })
    }
}

fn earlier(route: Option<usize>, other: Option<usize>) -> Option<usize> {
    route.zip(other).map(|(route, other)| route.min(other)).or(route).or(other)
}

/// Stripe sends the test events of connected accounts to a platform's live endpoint too.
fn is_unwanted_test(message: &Message<'_>) -> bool {
    !message.field("account").is_absent()
        && message.field("livemode").get() == Ok(false)
        && message.header(TEST_EVENTS).is_none()
        && !message.takes_tests
}

/// Without one in the envelope, it is that of Standard Webhooks. An id that is the whole batch's gets the element's place.
#[inline(always)]
fn read_id<'a>(envelope: &'a Envelope, payload: &'a Payload<'a>) -> Result<Option<String>, DecodeError> {
    let message = payload.message;
    let own = payload.name("id", &envelope.id).label()?;
    let is_own = own.is_some();
    let signed =
        || message.header("webhook-id").or(message.header("svix-id")).filter(|id| !id.is_empty()).map(Cow::from);
    let id = own.or_else(signed).map(Cow::into_owned);
    // Without its id, a repeat of it would apply again.
    let is_partial =
        |place: &Place| matches!(&place.root, Root::Joined(parts) if parts.iter().any(|it| payload.find(it).is_some()));
    if id.is_none() && envelope.id.last().is_some_and(is_partial) {
        return Err(payload.name("id", &envelope.id[envelope.id.len() - 1..]).missing());
    }
    let Some(Within { position, .. }) = message.within else { return Ok(id) };
    let position = message.header(ELEMENT).and_then(|it| it.parse().ok()).unwrap_or(0_usize).saturating_add(position);
    let is_shared = |part: &Place| matches!(part.root, Root::Header(_)) || payload.request(part).is_some();
    let place = envelope.id.iter().find(|place| is_own && payload.find(place).is_some());
    if !place.is_none_or(|place| place.parts().all(is_shared)) {
        return Ok(id);
    }
    let id = id.map(|id| id.replace('%', "%25").replace('#', "%23"));
    Ok(id.map(|id| if position > 0 { format!("{id}#{position}") } else { id }))
}

#[inline(always)]
fn read_stamp<'a>(route: &Route, envelope: &'a Envelope, payload: &'a Payload<'a>) -> Result<Stamp, DecodeError> {
    let at = payload.part("at", &envelope.at);
    let version = payload.part("version", &envelope.version);
    Ok(Stamp {
        at: if route.needs_at { Some(at.get()?) } else { at.get()? },
        // Where it is not needed, a `version` is as likely to be the schema's.
        version: if route.needs_version { Some(version.get()?) } else { version.get().unwrap_or(None) },
    })
}

/// The member of a GitHub payload that the event of this name is about.
#[must_use]
pub fn github_object(event: &str) -> &str {
    match event {
        "branch_protection_rule" => "rule",
        "deploy_key" => "key",
        "fork" => "forkee",
        "issues" => "issue",
        "sub_issues" => "sub_issue",
        "pull_request_review" => "review",
        "pull_request_review_thread" => "thread",
        _ if event.ends_with("_comment") => "comment",
        _ if event.ends_with("_alert") => "alert",
        _ => event,
    }
}
