//! What the database remembers of the source that a machine last started with.

use std::collections::BTreeMap;

use fromset::json::shape::{EventShape, FieldShape};
use fromset::json::{Object, Shape};
use serde::{Deserialize, Serialize};

use crate::states::find;

/// The `body` of `fromset_shape`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Deployed {
    /// Its `was` lists hold every earlier name, whether or not the source still does.
    pub shape: Shape,
    /// The digest of that source.
    pub source: String,
    /// Those of all that it has started with, by their first start.
    pub sources: Vec<String>,
    /// After a rollback, the newer source, if it has events that this one lacks.
    pub rolled_back_from: Option<String>,
    /// The machine's first name, from which keys are made.
    pub first_name: String,
    /// The same for each effect that was renamed.
    pub first_names: BTreeMap<String, String>,
    /// The fields of a new row.
    pub defaults: Object,
    /// Fields that are gone from the source. Rows keep their values, for the day that they come back.
    pub set_aside: Vec<FieldShape>,
}

impl Deployed {
    /// Whether the source `a` was first started after `b`. One that never was is newer than all, and none is older.
    pub fn is_newer(&self, a: &str, b: &str) -> bool {
        let age = |source: &str| match self.sources.iter().position(|it| it == source) {
            Some(place) => place + 1,
            None if source.is_empty() => 0,
            None => usize::MAX,
        };
        age(a) > age(b)
    }

    /// The event that has this name, or had it.
    pub fn event(&self, name: &str) -> Option<&EventShape> {
        find(&self.shape.events, name, |it| (&it.name, &it.was))
    }

    /// The name that an effect has now.
    pub fn effect<'a>(&'a self, name: &'a str) -> &'a str {
        find(&self.shape.effects, name, |it| (&it.name, &it.was)).map_or(name, |effect| &effect.name)
    }
}
