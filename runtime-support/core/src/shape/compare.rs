//! Follows each declaration of an old shape to the new one.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use super::change::{Change, Part};
use super::parts::{EffectShape, EventShape, FieldShape, Shape, StateKind, StateShape};
use super::timers::compare_timers;

/// What changes for stored rows when `new` takes over from `old`. A new state, field, event or effect is no change.
#[must_use]
pub fn compare(old: &Shape, new: &Shape) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.name != new.name {
        changes.push(Change::Renamed { part: Part::Machine, from: old.name.clone(), to: new.name.clone() });
    }
    if old.delivery != new.delivery {
        changes.push(Change::Delivery { from: old.delivery, to: new.delivery });
    }
    if old.replay != new.replay {
        changes.push(Change::Replay { is_on: new.replay });
    }
    compare_states(old, new, &mut changes);
    for (old, new) in follow(&old.fields, &new.fields, &mut changes) {
        if old.ty != new.ty {
            changes.push(Change::Retyped { field: new.name.clone(), from: old.ty.clone(), to: new.ty.clone() });
        }
        if old.merge != new.merge {
            changes.push(Change::MergeRule { field: new.name.clone(), from: old.merge, to: new.merge });
        }
    }
    for (old, new) in follow(&old.events, &new.events, &mut changes) {
        if old.payload.iter().collect::<BTreeSet<_>>() != new.payload.iter().collect() {
            changes.push(Change::Payload { event: new.name.clone() });
        }
        if new.counted && !old.counted {
            changes.push(Change::Counted { event: new.name.clone() });
        }
    }
    follow(&old.effects, &new.effects, &mut changes);
    changes
}

fn compare_states(old: &Shape, new: &Shape, changes: &mut Vec<Change>) {
    let followed = follow(&old.states, &new.states, changes);
    let names: BTreeMap<&String, &String> = followed.iter().map(|(old, new)| (&old.name, &new.name)).collect();
    let kept: BTreeSet<&String> = names.values().copied().collect();
    for (old, new) in followed {
        let state = new.name.clone();
        let is_final = new.kind == StateKind::Final;
        let is_leaf = |kind| matches!(kind, StateKind::Atomic | StateKind::Final);
        let parent = old.parent.as_ref().map(|parent| names.get(parent).copied().unwrap_or(parent));
        if is_final != (old.kind == StateKind::Final) {
            changes.push(Change::Final { state: state.clone(), is_final });
        }
        if parent != new.parent.as_ref() || old.kind != new.kind && !(is_leaf(old.kind) && is_leaf(new.kind)) {
            changes.push(Change::Nesting { state });
        }
        compare_timers(old, new, changes);
        compare_data(old, new, changes);
    }
    // Rows enter a new region without an event.
    for parallel in new.states.iter().filter(|state| state.kind == StateKind::Parallel && kept.contains(&state.name)) {
        let regions = new.states.iter().filter(|state| state.parent.as_ref() == Some(&parallel.name));
        let added = regions.filter(|region| !kept.contains(&region.name));
        changes.extend(added.map(|region| Change::Nesting { state: region.name.clone() }));
    }
}

fn compare_data(old: &StateShape, new: &StateShape, changes: &mut Vec<Change>) {
    let qualified = |data: &[FieldShape]| -> Vec<FieldShape> {
        let full = |name: &String| alloc::format!("{}.{name}", new.name);
        data.iter()
            .map(|it| FieldShape { name: full(&it.name), was: it.was.iter().map(full).collect(), ..it.clone() })
            .collect()
    };
    let (before, after) = (qualified(&old.holds), qualified(&new.holds));
    let count = changes.len();
    for (old, new) in follow(&before, &after, changes) {
        if old.ty != new.ty {
            changes.push(Change::Retyped { field: new.name.clone(), from: old.ty.clone(), to: new.ty.clone() });
        }
    }
    if changes.len() > count || before.len() != after.len() {
        changes.push(Change::StateData { state: new.name.clone() });
    }
}

/// A declaration that may be renamed.
trait Named {
    const PART: Part;

    fn name(&self) -> &String;
    fn was(&self) -> &[String];

    /// Names that it keeps through a rename, and so is known by even without `was`.
    fn marks(&self) -> &[String] {
        &[]
    }
}

macro_rules! named {
    ($shape:ident, $part:ident $(, $marks:ident)?) => {
        impl Named for $shape {
            const PART: Part = Part::$part;

            fn name(&self) -> &String {
                &self.name
            }

            fn was(&self) -> &[String] {
                &self.was
            }

            $(fn marks(&self) -> &[String] {
                &self.$marks
            })?
        }
    };
}

named!(StateShape, State);
named!(FieldShape, Field);
named!(EventShape, Event, wire);
named!(EffectShape, Effect);

/// Pairs each old declaration with its successor, and notes the renames and the removals. Going back to a former name,
/// as a rollback does, is a rename too.
fn follow<'a, T: Named>(old: &'a [T], new: &'a [T], changes: &mut Vec<Change>) -> Vec<(&'a T, &'a T)> {
    let index = |keys: fn(&T) -> &[String]| -> BTreeMap<&String, &T> {
        new.iter().flat_map(|it| keys(it).iter().map(move |key| (key, it))).collect()
    };
    let by_name = index(|it| core::slice::from_ref(it.name()));
    let by_former_name = index(T::was);
    let by_mark = index(T::marks);
    let mut taken: BTreeSet<&String> = old.iter().map(T::name).filter(|name| by_name.contains_key(name)).collect();
    let mut pairs = Vec::new();
    for it in old {
        let is_free = |successor: &&&T| !taken.contains(successor.name());
        // Two states can become one, but two values cannot.
        let named = by_former_name.get(it.name()).filter(|successor| T::PART != Part::Field || is_free(successor));
        let restored = || it.was().iter().filter_map(|former| by_name.get(former)).find(is_free);
        let marked = || it.marks().iter().filter_map(|mark| by_mark.get(mark)).find(is_free);
        let Some(&successor) = by_name.get(it.name()).or(named).or_else(restored).or_else(marked) else {
            changes.push(Change::Removed { part: T::PART, name: it.name().clone() });
            continue;
        };
        if successor.name() != it.name() {
            taken.insert(successor.name());
            changes.push(Change::Renamed { part: T::PART, from: it.name().clone(), to: successor.name().clone() });
        }
        pairs.push((it, successor));
    }
    pairs
}
