//! What changes for one machine, and what is to be recorded of it.

use fromset::json::Shape;
use fromset::json::shape::{Change, Part, compare};
use fromset::{Pid, Time};

use crate::machine::{Hosted, Input, Scene};
use crate::record::deployed::Deployed;

pub(super) struct Plan<'a> {
    pub machine: &'a Hosted,
    /// The name under which its rows are stored.
    pub stored_as: String,
    /// `None` the first time, when any rows are from a release that recorded nothing. Its shape holds the fields that
    /// were set aside too.
    pub before: Option<Deployed>,
    pub after: Deployed,
    pub changes: Vec<Change>,
    /// Whether the source is one from before the recorded one, so that what it lacks is no loss.
    pub is_rollback: bool,
}

impl<'a> Plan<'a> {
    pub fn new(machine: &'a Hosted, stored_as: String, mut before: Option<Deployed>) -> Self {
        let pid = Pid::new(machine.name(), "");
        let scene = Scene { pid: &pid, row: None, cause: 0, now: Time::EPOCH, event_id: None, needed: &[] };
        let mut after = Deployed {
            shape: machine.shape.clone(),
            source: machine.source.clone(),
            defaults: machine.rules.decide(&scene, Input::Open).map(|new| new.row.data).unwrap_or_default(),
            ..before.clone().unwrap_or_else(|| Deployed { first_name: stored_as.clone(), ..Deployed::default() })
        };
        let is_rollback = before.as_ref().is_some_and(|it| it.is_newer(&it.source, &machine.source));
        if !after.sources.contains(&machine.source) {
            after.sources.push(machine.source.clone());
        }
        let mut changes = Vec::new();
        if let Some(before) = &mut before {
            before.shape.fields.extend(before.set_aside.clone());
            changes = compare(&before.shape, &machine.shape);
            let lacks_events = changes.iter().any(|it| matches!(it, Change::Removed { part: Part::Event, .. }));
            let newer = before.rolled_back_from.clone().or_else(|| lacks_events.then(|| before.source.clone()));
            after.rolled_back_from = newer.filter(|_| is_rollback);
            remember_names(&before.shape, &changes, &mut after);
            let is_gone = |name: &String| changes.contains(&Change::Removed { part: Part::Field, name: name.clone() });
            after.set_aside = before.shape.fields.iter().filter(|field| is_gone(&field.name)).cloned().collect();
            let was_gone = |name: &String| before.set_aside.iter().any(|field| field.name == *name);
            changes.retain(|change| !matches!(change, Change::Removed { part: Part::Field, name } if was_gone(name)));
        }
        Self { machine, stored_as, before, after, changes, is_rollback }
    }

    pub fn name(&self) -> &'a str {
        self.machine.name()
    }

    /// The name that a part of the recorded source has now.
    pub fn renamed<'n>(&'n self, kind: Part, name: &'n str) -> &'n str {
        renamed(&self.changes, kind, name)
    }

    /// Whether any row may have to change, or may not be able to.
    pub fn concerns_rows(&self) -> bool {
        let leaves_rows_alone = |change: &Change| {
            matches!(
                change,
                Change::Payload { .. }
                    | Change::Counted { .. }
                    | Change::Removed { part: Part::Event | Part::Effect, .. }
                    | Change::Renamed { part: Part::Machine, .. }
            )
        };
        self.before.is_none() || !self.changes.iter().all(leaves_rows_alone)
    }
}

fn renamed<'n>(changes: &'n [Change], kind: Part, name: &'n str) -> &'n str {
    let new_name = changes.iter().find_map(|change| match change {
        Change::Renamed { part, from, to } if *part == kind && from == name => Some(to.as_str()),
        _ => None,
    });
    new_name.unwrap_or(name)
}

/// Adds every earlier name to the `was` lists, so that the source need not keep them.
fn remember_names(old: &Shape, changes: &[Change], after: &mut Deployed) {
    let inherit = |name: &String, was: &mut Vec<String>, old_name: &String, old_was: &[String]| {
        for former in old_was.iter().chain([old_name]) {
            if former != name && !was.contains(former) {
                was.push(former.clone());
            }
        }
    };
    let new = &mut after.shape;
    inherit(&new.name, &mut new.was, &old.name, &old.was);
    macro_rules! inherit_all {
        ($($list:ident: $part:ident),*) => {$(
            for old in &old.$list {
                let name = renamed(changes, Part::$part, &old.name);
                if let Some(new) = new.$list.iter_mut().find(|new| new.name == name) {
                    inherit(&new.name, &mut new.was, &old.name, &old.was);
                }
            }
        )*};
    }
    inherit_all!(states: State, fields: Field, events: Event, effects: Effect);
    for change in changes {
        if let Change::Renamed { part: Part::Effect, from, to } = change {
            let first = after.first_names.remove(from).unwrap_or_else(|| from.clone());
            after.first_names.insert(to.clone(), first);
        }
    }
}
