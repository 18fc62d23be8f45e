//! Reads a sender's own object, or a row of a table, as the state and the fields of a row.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value;

use super::spelling::{is_alike, meaning};
use super::{Comparison, Condition, Dialect, Literal, Message, Payload, Place};
use crate::json::{DecodeError, Object};
use crate::shape::{FieldShape, ObjectPath, ObjectTest, PathStep, Shape, StateKind};
use crate::{OWN_FIELD, Stamp, Time};

/// What an object says of its row.
#[derive(Clone, Debug)]
pub struct SenderObject {
    /// The row's key.
    pub key: String,
    /// The stored names of the states that it may be in, the likeliest first.
    pub states: Vec<String>,
    /// The fields that it has. The machine has yet to check their values.
    pub data: Object,
    /// Its own time and version, if it tells them.
    pub stamp: Stamp,
    /// A time that it is at least as new as.
    pub since: Option<Time>,
}

/// Reads the objects of one machine.
pub struct ObjectReader {
    kind: Option<String>,
    key: Sought,
    status: Sought,
    /// Where any table has the state itself.
    state: [Place; 2],
    cases: Vec<(Vec<String>, Option<Condition>, Vec<String>)>,
    /// Each name of a state, with its stored one.
    states: Vec<(String, String)>,
    fields: Vec<Mapped>,
    at: Vec<Place>,
    version: Sought,
    since: Vec<Place>,
}

struct Mapped {
    name: String,
    ty: String,
    is_optional: bool,
    places: Sought,
    holds: Option<Condition>,
    /// Whether a member of this name is likely to be something else, though a column is not.
    is_only_a_column: bool,
}

/// Where a value is: in a column that is meant for it, if the record has that, and else at the first place with a value.
#[derive(Default)]
struct Sought {
    columns: Vec<Place>,
    places: Vec<Place>,
}

impl Sought {
    fn within(&self, message: &Message<'_>) -> &[Place] {
        let column = self.columns.iter().find(|column| message.is_textual && has(message, column));
        column.map_or(&self.places, core::slice::from_ref)
    }
}

/// Whether it is there, if only as null.
fn has(message: &Message<'_>, place: &Place) -> bool {
    message.descend(message.body, &place.path, message.is_textual).is_some()
}

fn member(name: &str) -> Place {
    Place::body().key(name)
}

fn place(path: &ObjectPath) -> Place {
    path.steps.iter().fold(Place::body(), |place, step| match step {
        PathStep::Key(name) => place.key(name),
        PathStep::Index(index) => place.index(*index),
        PathStep::Convert { places: Some(places), .. } => place.decimal(*places),
        PathStep::Convert { convert, .. } => match convert.as_str() {
            "millis" => place.millis(),
            "hex" => place.hex(),
            "jws" => place.jws(),
            "first" => place.first(),
            _ => place.json(),
        },
    })
}

fn condition(test: &ObjectTest) -> Condition {
    match test {
        ObjectTest::Compare { path, op, value } => {
            let comparison = match op.as_str() {
                "!=" => Comparison::Ne,
                "<" => Comparison::Lt,
                "<=" => Comparison::Le,
                ">" => Comparison::Gt,
                ">=" => Comparison::Ge,
                _ => Comparison::Eq,
            };
            let literal = match value {
                Value::Bool(value) => Literal::Bool(*value),
                Value::String(text) => Literal::String(text.clone()),
                Value::Number(number) if let Some(int) = number.as_i128() => Literal::Int(int),
                _ => value.as_f64().map_or(Literal::Null, Literal::Float),
            };
            Condition::Compare(place(path), comparison, literal)
        }
        ObjectTest::Not { not } => Condition::Not(Box::new(condition(not))),
        ObjectTest::All { all } => Condition::All(all.iter().map(condition).collect()),
        ObjectTest::Any { any } => Condition::Any(any.iter().map(condition).collect()),
    }
}

fn payload<'a>(message: &'a Message<'a>) -> Payload<'a> {
    Payload {
        message,
        dialect: Dialect::Json,
        is_textual: message.is_textual,
        is_by_name: false,
        data: &[],
        object: "",
    }
}

impl ObjectReader {
    /// With `is_own_table`, no time is read.
    #[must_use]
    pub fn new(shape: &Shape, is_own_table: bool) -> Self {
        let object = &shape.object;
        let column = |role: &str| object.columns.iter().find(|it| it.0 == role).map(|it| member(&it.1));
        let places = |role: &str, paths: &[ObjectPath], usual: &[&str]| {
            let columns = Vec::from_iter(column(role));
            let places =
                paths.iter().map(place).chain(columns.clone()).chain(usual.iter().copied().map(member)).collect();
            Sought { columns, places }
        };
        let mut key = places("key", &object.key, &["key", "id"]);
        // Stripe's dashboard lists payments by their charges' ids, with a column `PaymentIntent ID`.
        key.columns
            .extend(object.kind.iter().filter_map(|kind| Some(member(&format!("{}_id", kind.rsplit('.').next()?)))));
        let mapped = |field: &FieldShape| {
            let declared = object.fields.iter().find(|it| it.name == field.name);
            let mut places = places(&field.name, declared.map_or(&[], |it| &it.paths), &[&field.name]);
            // As `fromset rows` prints it.
            places.places.push(member("data").key(&field.name));
            let inner = field.ty.strip_prefix("Option<");
            Mapped {
                name: field.name.clone(),
                ty: inner.map_or(&*field.ty, |it| it.strip_suffix('>').unwrap_or(it)).into(),
                is_optional: inner.is_some(),
                places,
                holds: declared.and_then(|it| it.holds.as_ref()).map(condition),
                is_only_a_column: declared.is_none() && object.status.is_some(),
            }
        };
        let named = shape.states.iter().filter(|state| state.kind != StateKind::History);
        let names =
            named.flat_map(|state| state.was.iter().chain([&state.name]).map(|it| (it.clone(), state.name.clone())));
        let mut states: Vec<_> = names.chain(shape.moves.iter().map(|it| (it.0.clone(), it.0.clone()))).collect();
        states.sort_by_key(|(name, stored)| name != stored);
        // A table's times say when it was written, and not what the sender knew then.
        let of_sender = |paths: &'_ [ObjectPath]| paths.iter().filter(|_| !is_own_table).map(place).collect();
        Self {
            kind: object.kind.clone(),
            key,
            state: ["status", "state"].map(member),
            status: places("state", object.status.as_slice(), &["status", "state"]),
            cases: object
                .cases
                .iter()
                .map(|it| (it.statuses.clone(), it.when.as_ref().map(condition), it.states.clone()))
                .collect(),
            states,
            fields: shape.fields.iter().filter(|it| !it.name.starts_with(OWN_FIELD)).map(mapped).collect(),
            at: of_sender(&object.at),
            version: match shape.delivery.keep(Stamp::from(0)).version {
                Some(_) => places("as_of", &object.version, &["version"]),
                None => Sought::default(),
            },
            since: of_sender(&object.since),
        }
    }

    /// The object's key, if it has one.
    #[must_use]
    pub fn key(&self, message: &Message<'_>) -> Option<String> {
        payload(message).name("id", self.key.within(message)).label().ok().flatten().map(String::from)
    }

    /// Whether it has something in the place of a status.
    #[must_use]
    pub fn has_status(&self, message: &Message<'_>) -> bool {
        !payload(message).part("status", self.status.within(message)).is_absent()
    }

    /// Reads one.
    ///
    /// # Errors
    /// If it lacks a key or a status, its status is none of the machine's, or it is another kind of Stripe's objects.
    pub fn read(&self, message: &Message<'_>) -> Result<SenderObject, DecodeError> {
        let payload = payload(message);
        self.check_kind(message)?;
        let key = self.key(message).ok_or_else(|| DecodeError::Missing { path: self.key_path(&payload) })?;
        let mut data = Object::new();
        for field in self.fields.iter().filter(|it| message.is_textual || !it.is_only_a_column) {
            data.extend(field.read(&payload)?.map(|value| (field.name.clone(), value)));
        }
        let time = |places| payload.part("at", places).get::<Option<Time>>();
        let version = payload.part("version", self.version.within(message));
        // A table that guarded SQL took over has -1 where it knows none.
        let version = if version.get() == Ok(-1) { None } else { version.get()? };
        // It is only a hint, so one that cannot be read is passed over.
        let since = self.since.chunks(1).filter_map(|one| time(one).ok().flatten()).max();
        Ok(SenderObject {
            key,
            states: self.states(&payload)?,
            data,
            stamp: Stamp { at: time(&self.at)?, version },
            since,
        })
    }

    fn key_path(&self, payload: &Payload<'_>) -> String {
        match self.key.within(payload.message) {
            [_, _] => "id".into(),
            places => payload.describe(&places[0]),
        }
    }

    fn check_kind(&self, message: &Message<'_>) -> Result<(), DecodeError> {
        let Some((kind, own)) = self.kind.as_ref().zip(message.field("object").label().ok().flatten()) else {
            return Ok(());
        };
        // `customer.subscription` is about a `subscription`, and `issuing_card` about an `issuing.card`.
        let [ours, theirs] = [kind.as_str(), &own].map(|name| format!(".{}", name.replace('_', ".")));
        if ours.ends_with(&theirs) || theirs.ends_with(&ours) {
            return Ok(());
        }
        Err(DecodeError::Mistyped {
            path: "object".into(),
            cause: format!("it is {own:?}, and the machine is about `{kind}`"),
        })
    }

    fn states(&self, payload: &Payload<'_>) -> Result<Vec<String>, DecodeError> {
        let named = |status: &str| meaning(&self.states, status).map(|state| alloc::vec![state.clone()]);
        let places = self.status.within(payload.message);
        let status = || payload.part("status", places);
        let text = status().label()?.ok_or_else(|| status().missing())?;
        // A table has the state itself, which says more than the sender's status that is in another column.
        let own_column = payload.part("status", &self.state).label().ok().flatten();
        if let Some(states) =
            own_column.filter(|own| payload.is_textual && places.len() > 1 && *own != text).and_then(|own| named(&own))
        {
            return Ok(states);
        }
        let is_declared = places.len() > 1 && payload.find(&places[0]).is_some();
        for (statuses, when, states) in &self.cases {
            let fits = |it: &String| {
                *it == text || is_alike(it, &text) && it != "*" || it == "*" && (is_declared || named(&text).is_none())
            };
            if statuses.iter().any(fits) && when.as_ref().map_or(Ok(true), |when| when.holds(payload))? {
                return Ok(states.clone());
            }
        }
        named(&text)
            .ok_or_else(|| status().mistyped(format!("{text:?} is no state of the machine; map it after `object by`")))
    }
}

impl Mapped {
    /// `None` if the object says nothing of the field.
    fn read(&self, payload: &Payload<'_>) -> Result<Option<Value>, DecodeError> {
        let (message, places) = (payload.message, self.places.within(payload.message));
        let field = payload.part(&self.name, places);
        // PostgreSQL and MySQL copy a null out as `\N`.
        let Some(found) = field.found.as_ref().filter(|it| !it.is_textual || it.text != "\\N") else {
            let is_there = |place: &Place| has(message, place);
            if let Some(holds) = self.holds.as_ref().filter(|holds| holds.reads(&is_there)) {
                return Ok(Some(holds.holds(payload)?.into()));
            }
            return Ok((self.is_optional && places.iter().any(is_there)).then_some(Value::Null));
        };
        let is_text = self.ty == "String";
        // Senders may expand an id to its object.
        let id = (is_text && !found.is_string).then(|| Message::new(&[], &found.text).ok()).flatten();
        if let Some(id) = id.and_then(|object| object.field("id").label().ok().flatten().map(String::from)) {
            return Ok(Some(id.into()));
        }
        // As PostgreSQL copies a boolean out.
        let flag = ["f", "t"].iter().position(|it| found.is_textual && *it == found.text);
        let is_known = is_text || self.ty.ends_with('}');

        Ok(Some(match self.ty.as_str() {
            "bool" => flag.map_or_else(|| field.get::<bool>(), |flag| Ok(flag == 1))?.into(),
            "f64" => field.get::<f64>()?.into(),
            "Time" => field.get::<Time>()?.to_string().into(),
            // Events count cents where a report prints 20.00.
            ty if ty.starts_with(['i', 'u']) && ty[1..].parse::<u8>().is_ok() && found.text.trim().ends_with(".00") => {
                return Err(field.mistyped(found.expected("an integer, such as an amount in cents")));
            }
            _ if is_known => field.get::<String>()?.into(),
            _ => field.unread()?,
        }))
    }
}
