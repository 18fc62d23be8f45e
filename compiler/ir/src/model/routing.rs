//! Works out a machine's envelopes, and the names that its events go by.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use fromset_core::Order;

use super::{Condition, EnvelopeParts, Event, EventId, ExprKind, Machine, Place, Preset, Segment, Snapshot, WireName};
use crate::sorting::Arrange;

/// What `fromset_core::wire::Decoder` is made from, by the interpreter and by generated code.
pub struct Routing<'a> {
    pub preset: Option<Preset>,
    /// Where the elements of a batch are.
    pub each: Option<Place>,
    /// The first is the machine's own.
    pub envelopes: Vec<Parts>,
    /// The most specific comes first.
    pub routes: Vec<Route<'a>>,
}

/// An envelope, with its preset and its overrides applied.
#[derive(Clone, Default, PartialEq)]
pub struct Parts {
    pub event: Vec<Spot>,
    pub id: Vec<Spot>,
    pub key: Vec<Spot>,
    pub at: Vec<Spot>,
    pub version: Vec<Spot>,
    pub data: Vec<Spot>,
    pub needs_key: bool,
    /// Whether neither a preset nor a block has said where the id is.
    is_id_assumed: bool,
}

/// A place, or one of those that only a preset can name.
#[derive(Clone, PartialEq)]
pub enum Spot {
    Place(Place),
    /// The object that a GitHub event is about, or a member of it.
    GithubObject(Option<&'static str>),
    CloudAttribute(&'static str),
}

pub struct Route<'a> {
    pub pattern: &'a str,
    /// `None` for a declared or stored name.
    pub written: Option<&'a WireName>,
    pub event: &'a Event,
    pub envelope: usize,
    /// For a snapshot, each status with the event that it picks.
    pub statuses: Vec<(&'a str, EventId)>,
    pub needs_at: bool,
    pub needs_version: bool,
    /// Whether it takes the events that the machine does not know.
    pub is_stranger: bool,
}

impl<'a> Route<'a> {
    pub fn when(&self) -> Option<&'a Condition> {
        self.written?.when.as_ref()
    }

    /// The snapshot whose status picks the event, unless this name stands for one event.
    pub fn snapshot(&self) -> Option<&'a Snapshot> {
        self.event.snapshot.as_ref().filter(|_| !self.statuses.is_empty())
    }

    /// A command starts here, so a sender can issue one only under a wire name that the author gave it.
    pub fn is_local(&self) -> bool {
        self.event.is_command && self.written.is_none()
    }
}

impl<'a> Routing<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let preset = machine.envelope.as_ref().and_then(|envelope| envelope.preset);
        let own = machine.envelope.as_ref().map_or_else(|| Parts::of(None), |it| Parts::of(preset).with(&it.parts));
        let mut envelopes = vec![own];
        let mut routes = routes(machine);
        for route in routes.iter_mut().filter(|route| route.event.envelope != EnvelopeParts::default()) {
            let parts = envelopes[0].with(&route.event.envelope);
            route.envelope = envelopes.iter().position(|other| *other == parts).unwrap_or_else(|| {
                envelopes.push(parts);
                envelopes.len() - 1
            });
        }
        let each = machine.envelope.as_ref().and_then(|it| it.parts.each.first().cloned()).or_else(|| match preset? {
            Preset::Sendgrid => Some(Place::Body(vec![Segment::Each])),
            Preset::Whatsapp => Some(Place::Body(path("entry.*.changes.*.value.statuses.*"))),
            _ => None,
        });
        Self { preset, each, envelopes, routes }
    }

    /// The same names, in the default envelope.
    pub fn plain(machine: &'a Machine) -> Self {
        Self { preset: None, each: None, envelopes: vec![Parts::of(None)], routes: routes(machine) }
    }
}

fn path(text: &str) -> Vec<Segment> {
    text.split_terminator('.').map(|key| if key == "*" { Segment::Each } else { Segment::Key(key.into()) }).collect()
}

fn routes(machine: &Machine) -> Vec<Route<'_>> {
    let reading_at = reading(machine, &ExprKind::At);
    let reading_version = reading(machine, &ExprKind::Version);
    let mut snapshots: HashMap<&str, Vec<(&str, EventId)>> = HashMap::new();
    for event in &machine.events {
        if let Some(snapshot) = &event.snapshot {
            snapshots
                .entry(&snapshot.name)
                .or_default()
                .extend(snapshot.statuses.iter().map(|status| (status.as_str(), event.id)));
        }
    }
    let route = |pattern, written, event: &'_ Event, statuses: &[(&'_ str, EventId)]| {
        let needs = |orders: &[Order], readers: &HashSet<EventId>| {
            let mut events = statuses.iter().map(|status| status.1).chain([event.id]);
            orders.contains(&machine.delivery()) && !event.is_command || events.any(|event| readers.contains(&event))
        };
        let needs_at = needs(&[Order::ByTime], &reading_at);
        let needs_version = needs(&[Order::ByVersion, Order::BySequence], &reading_version);
        Route {
            pattern,
            written,
            event: &machine[event.id],
            envelope: 0,
            statuses: Vec::new(),
            needs_at,
            needs_version,
            is_stranger: machine.unknown_event() == Some(event.id) && pattern == "*",
        }
    };

    let mut routes = Vec::new();
    let mut declared = Vec::new();
    let mut stored = Vec::new();
    for event in &machine.events {
        let statuses = event.snapshot.as_ref().map_or(&[][..], |snapshot| &snapshots[snapshot.name.as_str()]);
        declared.push(route(event.name.as_str(), None, event, &[]));
        for name in &event.was {
            stored.push(route(name.as_str(), None, event, &[]));
        }
        if statuses.first().is_some_and(|first| first.1 != event.id) {
            continue;
        }
        let by_status =
            |pattern, written| Route { statuses: statuses.to_vec(), ..route(pattern, written, event, statuses) };
        routes.extend(event.wire_names.iter().map(|name| by_status(name.pattern.as_str(), Some(name))));
        declared.extend(event.snapshot.as_ref().map(|snapshot| by_status(snapshot.name.as_str(), None)));
        stored.push(by_status(event.stored.as_str(), None));
        for name in event.snapshot.as_ref().map_or(&[][..], |snapshot| &snapshot.was) {
            stored.push(by_status(name.as_str(), None));
        }
    }
    let mut taken: HashSet<&str> = routes.iter().map(|route| route.pattern).collect();
    routes.extend(declared.into_iter().chain(stored).filter(|route| taken.insert(route.pattern)));
    routes.arrange_by_key(|route| {
        let fixed = route.pattern.chars().filter(|&letter| letter != '*').count();
        (route.pattern.contains('*'), route.written.is_none(), Reverse(fixed), route.when().is_none())
    });
    routes
}

/// The sender's events that read this part of their stamp. In an ordered machine, only the step can tell.
fn reading(machine: &Machine, part: &ExprKind) -> HashSet<EventId> {
    let rules = machine.rules.iter().filter(|rule| {
        let mut exprs = rule.guard.as_deref().into_iter().chain(rule.block.iter().flat_map(|it| it.exprs()));
        machine.delivery() != Order::Ordered && exprs.any(|expr| expr.find(|kind| kind == part).is_some())
    });
    rules.filter_map(|rule| rule.event()).collect()
}

impl Parts {
    /// `event`, `id`, `key`, `at`, `version` and `data`.
    pub fn each(&self) -> [&[Spot]; 6] {
        [&self.event, &self.id, &self.key, &self.at, &self.version, &self.data]
    }

    fn of(preset: Option<Preset>) -> Self {
        let body = |paths: &[&str]| paths.iter().map(|text| Spot::Place(Place::Body(path(text)))).collect();
        let named = |name: &str| Place::Header(name.into(), Vec::new());
        let header = |name: &str| vec![Spot::Place(named(name))];
        let object = |members: &[&'static str]| members.iter().map(|&name| Spot::GithubObject(Some(name))).collect();
        let attribute = |names: &[&'static str]| names.iter().map(|&name| Spot::CloudAttribute(name)).collect();
        let [event, id, key, at, version, data]: [Vec<Spot>; 6] = match preset {
            None => ["event", "id", "key", "at", "version", "data"].map(|name| body(&[name])),
            Some(Preset::Stripe) => {
                [&["type"][..], &["id"], &["data.object.id"], &["created"], &[], &["data.object"]].map(body)
            }
            Some(Preset::Github) => [
                header("X-GitHub-Event"),
                header("X-GitHub-Delivery"),
                object(&["id", "node_id", "ghsa_id"]),
                object(&["updated_at", "completed_at", "started_at", "submitted_at", "created_at"]),
                Vec::new(),
                vec![Spot::GithubObject(None)],
            ],
            Some(Preset::Twilio) => [
                body(&["MessageStatus", "SmsStatus", "CallStatus"]),
                header("I-Twilio-Idempotency-Token"),
                body(&["MessageSid", "SmsSid", "CallSid"]),
                Vec::new(),
                body(&["SequenceNumber"]),
                body(&[""]),
            ],
            Some(Preset::CloudEvents) => {
                [&["type"][..], &["id"], &["subject", "source"], &["time"], &["sequence"], &["data"]].map(attribute)
            }
            Some(Preset::Shopify) => {
                // One action of the merchant's has one event id, under every topic that it sets off.
                let of_event = Spot::Place(Place::Joined(["X-Shopify-Topic", "X-Shopify-Event-Id"].map(named).into()));
                [
                    header("X-Shopify-Topic"),
                    [vec![of_event], header("X-Shopify-Webhook-Id")].concat(),
                    body(&["id"]),
                    [header("X-Shopify-Triggered-At"), body(&["updated_at"])].concat(),
                    Vec::new(),
                    body(&[""]),
                ]
            }
            Some(Preset::Paddle) => {
                [&["event_type"][..], &["event_id"], &["data.id"], &["occurred_at"], &[], &["data"]].map(body)
            }
            Some(Preset::Sendgrid) => {
                [&["event"][..], &["sg_event_id"], &["sg_message_id"], &["timestamp"], &[], &[""]].map(body)
            }
            Some(Preset::Whatsapp) => [&["status"][..], &[], &["id"], &["timestamp"], &[], &[""]].map(body),
            Some(Preset::Standard) => [
                body(&["type"]),
                [header("webhook-id"), header("svix-id")].concat(),
                body(&["data.id"]),
                body(&["timestamp"]),
                Vec::new(),
                body(&["data"]),
            ],
        };
        Self { event, id, key, at, version, data, needs_key: preset.is_some(), is_id_assumed: preset.is_none() }
    }

    fn with(&self, overrides: &EnvelopeParts) -> Self {
        let pick = |own: &[Spot], places: &[Place]| {
            if places.is_empty() { own.to_vec() } else { places.iter().cloned().map(Spot::Place).collect() }
        };
        let is_id_assumed = self.is_id_assumed && overrides.id.is_empty();
        // With `key = id`, every event of a row would pass for a repeat of its first.
        let mut keys = overrides.key.iter().flat_map(Place::parts);
        let names_row =
            is_id_assumed && keys.any(|key| matches!(key, Place::Body(it) | Place::Request(it) if *it == path("id")));
        Self {
            is_id_assumed,
            event: pick(&self.event, &overrides.event),
            id: if names_row { Vec::new() } else { pick(&self.id, &overrides.id) },
            key: pick(&self.key, &overrides.key),
            at: pick(&self.at, &overrides.at),
            version: pick(&self.version, &overrides.version),
            data: pick(&self.data, &overrides.data),
            needs_key: self.needs_key || !overrides.key.is_empty(),
        }
    }
}
