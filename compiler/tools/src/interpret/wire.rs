//! A machine's envelopes and routes, as the decoders that generated code builds too.

use fromset_core::wire::{self, Comparison, Decoder, Dialect};

use crate::model::routing::{Parts, Route, Routing, Spot};
use crate::model::{BinaryOp, Condition, Conversion, Literal, Machine, Place, Preset, Segment};

pub(super) struct Wire {
    pub own: Decoder,
    /// For a file that holds a machine's events in the default envelope, whatever its sender uses.
    pub plain: Decoder,
    /// The place of each payload field that has one, event by event.
    pub places: Vec<Vec<Option<wire::Place>>>,
}

impl Wire {
    pub fn new(machine: &Machine) -> Self {
        let payloads = machine.events.iter().map(|event| event.payload.iter());
        let places = payloads.map(|params| params.map(|it| it.place.as_ref().map(place)).collect()).collect();
        Self { own: decoder(&Routing::new(machine)), plain: decoder(&Routing::plain(machine)), places }
    }
}

fn decoder(routing: &Routing<'_>) -> Decoder {
    let dialect = match routing.preset {
        Some(Preset::Github) => Dialect::Github,
        Some(Preset::Twilio) => Dialect::Form,
        Some(Preset::Stripe) => Dialect::Stripe,
        _ => Dialect::Json,
    };
    let decoder = Decoder::new(
        dialect,
        routing.envelopes.iter().map(envelope).collect(),
        routing.routes.iter().map(route).collect(),
    );
    routing.each.iter().map(place).fold(decoder, Decoder::each)
}

fn envelope(parts: &Parts) -> wire::Envelope {
    let [event, id, key, at, version, data] = parts.each().map(|spots| spots.iter().map(spot).collect());
    wire::Envelope { event, id, key, at, version, data, needs_key: parts.needs_key }
}

fn route(route: &Route<'_>) -> wire::Route {
    let mut built = wire::Route::new(route.pattern, route.event.id.index()).envelope(route.envelope);
    if let Some(when) = route.when() {
        built = built.when(condition(when));
    }
    if let Some(snapshot) = route.snapshot() {
        let statuses: Vec<_> = route.statuses.iter().map(|&(status, event)| (status, event.index())).collect();
        built = built.snapshot(&snapshot.name, place(&snapshot.by), &statuses);
    }
    let switches: [(bool, fn(_) -> _); 4] = [
        (route.is_stranger, wire::Route::stranger),
        (route.needs_at, wire::Route::needs_at),
        (route.needs_version, wire::Route::needs_version),
        (route.is_local(), wire::Route::local),
    ];
    switches.into_iter().fold(built, |built, (is_on, switch)| if is_on { switch(built) } else { built })
}

fn spot(spot: &Spot) -> wire::Place {
    match spot {
        Spot::Place(written) => place(written),
        Spot::GithubObject(member) => member.iter().copied().fold(wire::Place::github_object(), wire::Place::key),
        Spot::CloudAttribute(name) => wire::Place::cloud_attribute(name),
    }
}

fn place(place: &Place) -> wire::Place {
    let root = match place {
        Place::Header(name, _) => wire::Place::header(name),
        Place::Body(_) => wire::Place::body(),
        Place::Request(_) => wire::Place::request(),
        Place::Data(_) => wire::Place::data(),
        Place::Joined(parts) => wire::Place::joined(parts.iter().map(self::place).collect()),
    };
    place.path().iter().fold(root, |place, segment| match segment {
        Segment::Each => place.each(),
        Segment::Convert(Conversion::Millis) => place.millis(),
        Segment::Convert(Conversion::Hex) => place.hex(),
        Segment::Convert(Conversion::Json) => place.json(),
        Segment::Convert(Conversion::Jws) => place.jws(),
        Segment::Convert(Conversion::First) => place.first(),
        Segment::Decimal(places) => place.decimal(*places),
        Segment::Status(names) => place.status(&names.iter().map(|it| (&*it.0, &*it.1)).collect::<Vec<_>>()),
        Segment::Key(name) => place.key(name),
        Segment::Index(index) => place.index(*index),
    })
}

fn condition(when: &Condition) -> wire::Condition {
    match when {
        Condition::Compare(at, op, literal) => {
            let comparison = match op {
                BinaryOp::Ne => Comparison::Ne,
                BinaryOp::Lt => Comparison::Lt,
                BinaryOp::Le => Comparison::Le,
                BinaryOp::Gt => Comparison::Gt,
                BinaryOp::Ge => Comparison::Ge,
                _ => Comparison::Eq,
            };
            let literal = match literal {
                Literal::Null => wire::Literal::Null,
                Literal::Bool(value) => wire::Literal::Bool(*value),
                Literal::Int(value) => wire::Literal::Int(*value),
                Literal::Float(value) => wire::Literal::Float(*value),
                Literal::String(text) => wire::Literal::String(text.clone()),
            };
            wire::Condition::Compare(place(at), comparison, literal)
        }
        Condition::Not(inner) => wire::Condition::Not(Box::new(condition(inner))),
        Condition::All(all) => wire::Condition::All(all.iter().map(condition).collect()),
        Condition::Any(any) => wire::Condition::Any(any.iter().map(condition).collect()),
    }
}
