//! For a handler in another language: which webhook is which statement's, and where each value is in it.

use fromset_core::wire::github_object;
use fromset_ir::json_text::{condition, place};
use serde_json::{Value, json};

use super::target::Statement;
use crate::model::routing::{Parts, Route, Routing, Spot};
use crate::model::{Event, Machine, MappedCase, Place, Preset, Segment, mapping};

pub struct Wire<'a> {
    machine: &'a Machine,
    routing: Routing<'a>,
}

fn body(names: &[&str]) -> Place {
    Place::Body(names.iter().map(|&name| Segment::Key(name.to_owned())).collect())
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).expect("the compiler writes valid JSON")
}

fn spelt(places: &[Place]) -> Value {
    places.iter().map(|it| parsed(&place(it))).collect()
}

/// One name's view of a webhook.
struct Finder<'a> {
    parts: &'a Parts,
    /// The member that a GitHub event is about.
    object: &'a str,
}

impl Finder<'_> {
    fn at(&self, spots: &[Spot]) -> Vec<Place> {
        let places = spots.iter().flat_map(|spot| match spot {
            Spot::Place(place) => vec![place.clone()],
            Spot::GithubObject(None) => vec![body(&[self.object]), body(&[])],
            Spot::GithubObject(Some(member)) => vec![body(&[self.object, member])],
            Spot::CloudAttribute("data") => vec![body(&["data"]), body(&[])],
            Spot::CloudAttribute(name) => vec![Place::Header(format!("ce-{name}"), Vec::new()), body(&[name])],
        });
        places.collect()
    }

    /// From the body, where it was written from the envelope's `data`.
    fn rooted(&self, place: &Place) -> Vec<Place> {
        match place {
            Place::Data(path) => self.at(&self.parts.data).into_iter().map(|data| data.and(path)).collect(),
            other => vec![other.clone()],
        }
    }
}

impl<'a> Wire<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, routing: Routing::new(machine) }
    }

    fn finder<'s>(&'s self, route: &'s Route<'_>) -> Finder<'s> {
        Finder {
            parts: &self.routing.envelopes[route.envelope],
            object: github_object(route.pattern.split('.').next().unwrap_or_default()),
        }
    }

    fn routes_to(&self, event: &Event) -> impl Iterator<Item = &Route<'a>> {
        self.routing
            .routes
            .iter()
            .filter(|route| route.event.id == event.id || route.statuses.iter().any(|it| it.1 == event.id))
    }

    /// Every name, the most specific first.
    pub fn routes(&self) -> Value {
        let routes = self.routing.routes.iter().filter(|route| !route.is_local()).map(|route| {
            let finder = self.finder(route);
            let mut json = json!({ "name": route.pattern, "name_paths": spelt(&finder.at(&finder.parts.event)) });
            if self.routing.preset == Some(Preset::Github) {
                json["action_paths"] = spelt(&[body(&["action"])]);
            }
            if let Some(when) = route.when() {
                json["when"] = parsed(&condition(when, &|place| spelt(&finder.rooted(place)).to_string()));
            }
            match route.snapshot() {
                Some(snapshot) => {
                    json["status_paths"] = spelt(&finder.rooted(&snapshot.by));
                    json["events"] = route
                        .statuses
                        .iter()
                        .map(|&(status, event)| (status, self.machine[event].name.as_str()))
                        .collect();
                }
                None => json["event"] = route.event.name.as_str().into(),
            }
            json
        });
        routes.collect()
    }

    /// Where the elements of a batch are.
    pub fn each(&self) -> Option<Value> {
        self.routing.each.as_ref().map(|each| parsed(&place(each)))
    }

    /// The names after `as`, or else the one that it is stored under.
    pub fn names(&self, event: &Event) -> Vec<String> {
        let written: Vec<_> = event.wire_names.iter().map(|name| name.pattern.clone()).collect();
        if written.is_empty() && !event.is_command { vec![event.stored.clone()] } else { written }
    }

    pub fn id_paths(&self, event: &Event) -> Value {
        self.routes_to(event)
            .next()
            .map(|route| self.finder(route))
            .map_or(json!([]), |finder| spelt(&finder.at(&finder.parts.id)))
    }

    /// For each of a statement's values, the places of which the first with a value counts.
    pub fn paths(&self, statement: &Statement) -> Value {
        let event = &self.machine[statement.event];
        let Some(route) = self.routes_to(event).min_by_key(|route| route.written.is_none()) else { return json!({}) };
        let finder = self.finder(route);
        let paths = statement.params.iter().map(|name| {
            let field = name.strip_prefix("data.").unwrap_or(name);
            let declared = event.payload.iter().find(|param| param.name == field).and_then(|param| param.place.clone());
            let places = match name.as_str() {
                "key" => finder.at(&finder.parts.key),
                "at" => finder.at(&finder.parts.at),
                "version" => finder.at(&finder.parts.version),
                _ => finder.rooted(&declared.unwrap_or_else(|| Place::Data(vec![Segment::Key(field.to_owned())]))),
            };
            (name.clone(), spelt(&places))
        });
        Value::Object(paths.collect())
    }

    /// Where the record that settles a lookup is in the sender's object, if the machine says.
    pub fn object(&self) -> Option<Value> {
        let mut mapping = mapping::of(self.machine);
        mapping.status.as_ref()?;
        // A store takes a state's name in any spelling, which a handler cannot.
        for state in self.machine.states.iter().filter(|state| state.children.is_empty()) {
            let mut statuses = vec![state.stored.clone(), heck::AsSnakeCase(&state.name).to_string()];
            statuses.dedup();
            statuses.retain(|status| !mapping.cases.iter().any(|it| it.when.is_none() && it.statuses.contains(status)));
            mapping.cases.extend((!statuses.is_empty()).then(|| MappedCase {
                statuses,
                when: None,
                states: vec![state.id],
            }));
        }
        Some(parsed(&fromset_ir::object_shape::json(self.machine, &mapping)))
    }
}
