//! Works out where a row's parts are in its sender's object.

use super::routing::{Routing, Spot};
use super::{ExprKind, Machine, MappedCase, MappedValue, Mapping, Place, Preset, Segment, Statement};

fn member(name: &str) -> Place {
    Place::Data(vec![Segment::Key(name.to_owned())])
}

/// What the machine declares, and for the rest what its snapshots and its envelope say.
pub fn of(machine: &Machine) -> Mapping {
    let routing = Routing::new(machine);
    let envelope = &routing.envelopes[0];
    let in_object = |place: &Place| match place {
        Place::Data(_) => Some(place.clone()),
        Place::Body(path) | Place::Request(path) => envelope.data.iter().find_map(|data| match data {
            Spot::Place(data) => Some(Place::Data(path.strip_prefix(data.path())?.to_vec())),
            _ => None,
        }),
        Place::Header(..) | Place::Joined(_) => None,
    };
    let or_envelope = |own: &mut Vec<Place>, spots: &[Spot]| {
        let places =
            spots.iter().filter_map(|spot| if let Spot::Place(place) = spot { in_object(place) } else { None });
        own.extend(if own.is_empty() { places.collect() } else { Vec::new() });
    };
    let mut mapping = machine.object.clone().unwrap_or_default();
    or_envelope(&mut mapping.key, &envelope.key);
    or_envelope(&mut mapping.version, &envelope.version);
    match routing.preset {
        Some(Preset::Github | Preset::Shopify | Preset::Paddle) if mapping.at.is_empty() => {
            mapping.at.push(member("updated_at"))
        }
        Some(Preset::Stripe) if mapping.since.is_empty() => mapping.since.push(member("created")),
        _ => or_envelope(&mut mapping.at, &envelope.at),
    }
    for snapshot in machine.events.iter().filter_map(|event| event.snapshot.as_ref()) {
        let by = in_object(&snapshot.by);
        if mapping.status.is_none() {
            mapping.status.clone_from(&by);
        }
        if by == mapping.status {
            mapping.cases.push(MappedCase {
                statuses: snapshot.statuses.clone(),
                when: None,
                states: vec![snapshot.target],
            });
        }
    }
    for rule in &machine.rules {
        let Some(event) = rule.event().map(|event| &machine[event]).filter(|it| it.snapshot.is_some()) else {
            continue;
        };
        for statement in &rule.block {
            let Statement::Assign { field, op: None, value, .. } = statement else { continue };
            let value = if let ExprKind::Some(inner) = &value.kind { inner } else { value };
            if let ExprKind::Payload(index) = value.kind
                && mapping.fields.iter().all(|it| it.0 != *field)
                && let param = &event.payload[index]
                && let Some(place) = param.place.as_ref().map_or_else(|| Some(member(&param.name)), in_object)
            {
                mapping.fields.push((*field, MappedValue::At(vec![place])));
            }
        }
    }
    mapping
}
