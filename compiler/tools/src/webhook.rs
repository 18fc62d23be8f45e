//! Writes an event as its sender would, for `conform` to deliver.

use fromset_core::Stamp;
use fromset_core::Time;
use fromset_core::json::{Object, Value as Json};
use fromset_core::wire::{as_jws, github_object, is_alike, shifted};
use heck::ToSnakeCase;

use crate::interpret::{Event, value_to_json};
use crate::model::routing::{Route, Routing, Spot};
use crate::model::{
    BinaryOp, Condition, Conversion, EventId, Literal, Machine, Place, Preset, Segment, Snapshot, Value,
};

/// A request, before its body is serialised.
#[derive(Clone, Debug, Default)]
pub struct Webhook {
    pub headers: Vec<(String, String)>,
    /// Under `envelope twilio`, the fields of a form.
    pub body: Json,
}

/// One way to write an event. Whether the machine reads it back as that event is for its decoder to say.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    route: usize,
    /// Whether the values that a `when` tests are overwritten to fit it.
    is_forced: bool,
}

/// What the envelope says of one delivery.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub key: &'a str,
    pub id: &'a str,
    pub stamp: Stamp,
}

pub struct Sender<'a> {
    machine: &'a Machine,
    routing: Routing<'a>,
}

impl<'a> Sender<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, routing: Routing::new(machine) }
    }

    pub fn preset(&self) -> Option<Preset> {
        self.routing.preset
    }

    /// For each of an event's wire names, or else for its declared name, the spellings to try in turn.
    pub fn spellings(&self, event: EventId) -> impl Iterator<Item = [Spelling; 2]> {
        let declared = &self.machine[event];
        let name = declared.snapshot.as_ref().map_or(&declared.name, |snapshot| &snapshot.name);
        let fits = move |route: &Route| {
            let is_its = route.event.id == event || route.statuses.iter().any(|status| status.1 == event);
            is_its && (route.written.is_some() || declared.wire_names.is_empty() && route.pattern == name)
        };
        let routes = self.routing.routes.iter().enumerate().filter(move |(_, route)| fits(route));
        routes.map(|(route, _)| [false, true].map(|is_forced| Spelling { route, is_forced }))
    }

    /// The name that a spelling sends.
    pub fn wire_name(&self, spelling: Spelling) -> String {
        self.routing.routes[spelling.route].pattern.replace('*', "updated")
    }

    /// A status as the sender spells it. Those with a preset write snake case, whatever the table has.
    pub fn status(&self, snapshot: &Snapshot) -> String {
        let state = &self.machine[snapshot.target];
        let first = snapshot.statuses.first().unwrap_or(&state.stored);
        let snake = state.name.to_snake_case();
        let is_snake =
            matches!(self.preset(), Some(Preset::Stripe | Preset::Paddle | Preset::Shopify | Preset::Github));
        if is_snake && *first == state.stored && is_alike(first, &snake) { snake } else { first.clone() }
    }

    /// A payload's value as the sender writes it.
    pub fn spelt(&self, value: &Value) -> Json {
        match (value, self.preset()) {
            (Value::Some(inner), _) => self.spelt(inner),
            (Value::Time(time), Some(Preset::Stripe | Preset::Sendgrid)) => time.unix().into(),
            (Value::Time(time), Some(Preset::Whatsapp)) => time.unix().to_string().into(),
            _ => value_to_json(value),
        }
    }

    /// `extra` holds further members of the envelope's `data`.
    pub fn write(&self, spelling: Spelling, event: &Event, extra: &Object, address: Address) -> Webhook {
        let route = &self.routing.routes[spelling.route];
        let parts = &self.routing.envelopes[route.envelope];
        let name = self.wire_name(spelling);
        let preset = self.preset();
        let (name, action) = match name.split_once('.') {
            Some((name, action)) if preset == Some(Preset::Github) => (name, Some(action)),
            _ => (name.as_str(), None),
        };
        let each = self.routing.each.as_ref().map_or(&[][..], Place::path);
        let is_listed = each.is_empty() || each.last() == Some(&Segment::Each);
        let element = [each, if is_listed { &[] } else { &[Segment::Each] }].concat();
        let is_bare = !each.is_empty()
            && self.machine.envelope.as_ref().is_some_and(|it| it.preset.is_none() && it.parts.data.is_empty());
        let bare = Spot::Place(Place::Body(Vec::new()));
        let data =
            if is_bare && declared_data(self.machine, event).is_none() { Some(&bare) } else { parts.data.first() };
        let mut draft = Draft { webhook: Webhook::default(), data, object: github_object(name), element };
        draft.webhook.body = match preset {
            Some(Preset::Stripe) => serde_json::json!({ "object": "event", "livemode": false }),
            Some(Preset::CloudEvents) => serde_json::json!({ "specversion": "1.0", "source": "fromset" }),
            _ => action.map_or_else(|| serde_json::json!({}), |action| serde_json::json!({ "action": action })),
        };
        if !matches!(draft.data, Some(Spot::Place(Place::Body(path) | Place::Request(path))) if path.is_empty()) {
            draft.put(&Place::Data(Vec::new()), Object::new().into());
        }
        // The parts of a joined id may be places that the rest fills with values of its own.
        let joined_id = parts.id.first().filter(|spot| matches!(spot, Spot::Place(Place::Joined(_))));
        joined_id.into_iter().for_each(|spot| draft.put_at(spot, &[], address.id.into()));
        extra.iter().for_each(|(name, value)| draft.put(&Place::Data(vec![Segment::Key(name.clone())]), value.clone()));

        let declared = &self.machine[event.kind];
        for (param, value) in declared.payload.iter().zip(&event.payload) {
            let by_name = Place::Data(vec![Segment::Key(param.name.clone())]);
            draft.put(param.place.as_ref().unwrap_or(&by_name), self.spelt(value));
        }
        if let Some(when) = route.when().filter(|_| spelling.is_forced) {
            draft.force(when, true);
        }
        if let Some(snapshot) = &declared.snapshot {
            draft.put(&snapshot.by, self.status(snapshot).into());
        }

        let Address { key, id, stamp } = address;
        let key = key
            .parse::<u64>()
            .ok()
            .filter(|_| matches!(preset, Some(Preset::Github | Preset::Shopify)))
            .map_or(key.into(), Json::from);
        let (at, version) = match preset {
            Some(Preset::Whatsapp) => (stamp.at.map(|at| at.unix().to_string()).into(), Json::Null),
            Some(Preset::Github | Preset::CloudEvents | Preset::Shopify | Preset::Paddle | Preset::Standard) => {
                (stamp.at.map(|at| at.to_string()).into(), stamp.version.map(|it| format!("{it:08}")).into())
            }
            _ => (stamp.at.map(|at| at.unix()).into(), stamp.version.into()),
        };
        let values = [(&parts.version, version), (&parts.at, at), (&parts.id, id.into()), (&parts.key, key)];
        for (spots, value) in values.into_iter().chain([(&parts.event, name.into())]) {
            spots
                .first()
                .filter(|&spot| Some(spot) != joined_id)
                .into_iter()
                .for_each(|spot| draft.put_at(spot, &[], value.clone()));
        }
        seal(&mut draft.webhook.body);
        draft.webhook
    }
}

fn declared_data<'m>(machine: &'m Machine, event: &Event) -> Option<&'m Place> {
    machine[event.kind].envelope.data.first()
}

struct Draft<'a> {
    webhook: Webhook,
    data: Option<&'a Spot>,
    /// The member that a GitHub event is about.
    object: &'a str,
    /// The way to the one element of its batch.
    element: Vec<Segment>,
}

impl Draft<'_> {
    fn put(&mut self, place: &Place, value: Json) {
        match (place, self.data) {
            (Place::Data(path), Some(data)) => self.put_at(data, path, value),
            _ => self.put_at(&Spot::Place(place.clone()), &[], value),
        }
    }

    fn put_at(&mut self, spot: &Spot, below: &[Segment], value: Json) {
        let key = |name: &str| Segment::Key(name.to_owned());
        let path = match spot {
            Spot::Place(Place::Joined(parts)) => {
                let pieces: Vec<_> = value.as_str().unwrap_or_default().split('/').collect();
                let piece =
                    |index: usize| if pieces.len() == parts.len() { pieces[index].into() } else { value.clone() };
                return parts
                    .iter()
                    .enumerate()
                    .for_each(|(index, part)| self.put_at(&Spot::Place(part.clone()), &[], piece(index)));
            }
            Spot::Place(Place::Header(name, path)) => {
                let mut converted = Json::Null;
                set(&mut converted, path, value);
                seal(&mut converted);
                let value = converted;
                self.webhook.headers.retain(|(other, _)| other != name);
                self.webhook.headers.extend(text(&value).map(|text| (name.clone(), text)));
                return;
            }
            Spot::Place(Place::Request(path)) if self.element.first() != Some(&Segment::Each) => path.clone(),
            Spot::Place(place) => [&self.element, place.path()].concat(),
            Spot::GithubObject(member) => [self.object].into_iter().chain(*member).map(key).collect(),
            Spot::CloudAttribute(name) => vec![key(name)],
        };
        set(&mut self.webhook.body, &[&path, below].concat(), value);
    }

    /// Makes a condition hold, or fail.
    fn force(&mut self, condition: &Condition, holds: bool) {
        match (condition, holds) {
            (Condition::Not(inner), _) => self.force(inner, !holds),
            (Condition::All(each), true) | (Condition::Any(each), false) => {
                each.iter().for_each(|inner| self.force(inner, holds));
            }
            (Condition::All(one) | Condition::Any(one), _) => one.iter().take(1).for_each(|it| self.force(it, holds)),
            (Condition::Compare(place, op, literal), _) => {
                let offset = match (op, holds) {
                    (BinaryOp::Lt, true) | (BinaryOp::Ge, false) => -1,
                    (BinaryOp::Gt | BinaryOp::Ne, true) | (BinaryOp::Le | BinaryOp::Eq, false) => 1,
                    _ => 0,
                };
                self.put(place, beside(literal, offset));
            }
        }
    }
}

/// The literal itself, or a value just below or above it.
fn beside(literal: &Literal, offset: i8) -> Json {
    match literal {
        Literal::Null => (offset != 0).then_some("test").into(),
        Literal::Bool(value) => (*value != (offset != 0)).into(),
        Literal::Int(value) => serde_json::Number::from_i128(value.saturating_add(offset.into())).into(),
        Literal::Float(value) => (value + f64::from(offset)).into(),
        Literal::String(_) if offset < 0 => "".into(),
        Literal::String(text) => format!("{text}{}", if offset > 0 { "x" } else { "" }).into(),
    }
}

/// A value as a header or a form has it. Null is left out.
pub fn text(value: &Json) -> Option<String> {
    (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// The members under which `set` keeps JSON that is to become a string.
const INNER_JSON: &str = "\0json";
const INNER_JWS: &str = "\0jws";

/// Turns what `set` has put behind `json` and `jws` into strings.
pub fn seal(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(seal),
        Json::Object(members) => {
            members.values_mut().for_each(seal);
            let json = members.get(INNER_JSON).map(Json::to_string);
            if let Some(text) = json.or_else(|| members.get(INNER_JWS).map(|it| as_jws(&it.to_string()))) {
                *value = text.into();
            }
        }
        _ => {}
    }
}

/// What a sender writes so that a conversion of a number gives this value.
fn unconverted(step: &Segment, value: &Json) -> Option<Json> {
    let text = text(value)?;
    Some(match step {
        Segment::Decimal(places) => {
            let number = shifted(&text, -i32::from(*places))?;
            let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
            format!("{whole}.{fraction:0<0$}", usize::from(*places)).trim_end_matches('.').into()
        }
        Segment::Convert(Conversion::Hex) => format!("{:#x}", text.parse::<u128>().ok()?).into(),
        _ => shifted(&text, 3)
            .and_then(|it| it.parse().ok())
            .or_else(|| Some(text.parse::<Time>().ok()?.unix_millis().into()))?,
    })
}

/// Puts a value at a path, and makes the objects and arrays on the way.
pub fn set(root: &mut Json, path: &[Segment], mut value: Json) {
    /// Past this index, an array is not padded out, and the event is one that cannot be sent.
    const LONGEST_ARRAY: usize = 1024;
    let mut at = root;
    for segment in path {
        let (key, index) = match segment {
            Segment::Key(key) => (Some(key.as_str()), 0),
            Segment::Convert(Conversion::Json) => (Some(INNER_JSON), 0),
            Segment::Convert(Conversion::Jws) => (Some(INNER_JWS), 0),
            Segment::Index(LONGEST_ARRAY..) => return,
            Segment::Index(index) => (None, *index),
            Segment::Each | Segment::Convert(Conversion::First) => (None, 0),
            Segment::Status(_) => continue,
            Segment::Convert(Conversion::Millis | Conversion::Hex) | Segment::Decimal(_) => {
                value = unconverted(segment, &value).unwrap_or(value);
                continue;
            }
        };
        at = if let Some(key) = key {
            if !at.is_object() {
                *at = Object::new().into();
            }
            &mut at[key]
        } else {
            let mut items = if let Json::Array(items) = at.take() { items } else { Vec::new() };
            items.resize(items.len().max(index + 1), Json::Null);
            *at = items.into();
            &mut at[index]
        };
    }
    *at = value;
}
