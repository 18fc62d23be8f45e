//! What DOT, Mermaid and PlantUML share: boxes and arrows, whose meaning is in their words and in custom.

mod arrows;
mod forks;
mod label;
mod rivals;
mod sketch;
mod starts;
mod style;
mod text;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

pub use label::describe;
pub use sketch::{Arrow, Sketch};
pub use style::Slash;
pub use text::{answer, decode_entities};

use super::draft::{Draft, NodeId};
use super::fault::{Fatal, quoted, too_large};
use crate::limits;
use crate::model::StateKind;
use crate::source::Span;

/// Turns the arrows into initial states, final states and transitions.
pub fn finish(draft: &mut Draft, mut sketch: Sketch, slash: Option<Slash>) -> Result<(), Fatal> {
    // In DOT, many edges can share one label.
    if sketch.arrows.iter().map(|arrow| arrow.label.len()).sum::<usize>() > 2 * limits::SOURCE_BYTES {
        return Err(too_large(Span::default()));
    }
    settle_histories(draft, &mut sketch);
    forks::resolve(draft, &mut sketch)?;
    starts::settle(draft, &mut sketch)?;
    settle_ends(draft, &mut sketch)?;
    arrows::add_all(draft, &sketch, slash);
    rivals::settle(draft);
    Ok(())
}

/// A history state needs a parent with states to remember. Otherwise it stands for that parent, or is a plain state.
fn settle_histories(draft: &mut Draft, sketch: &mut Sketch) {
    let mut replaced = HashMap::new();
    for node in 0..draft.nodes.len() {
        let state = &draft.nodes[node];
        if state.is_history() && state.parent.is_none_or(|parent| draft.substates(parent).next().is_none()) {
            let (span, parent) = (state.span, state.parent);
            let outcome = parent.map_or("it is a plain state".to_owned(), |parent| {
                format!("it stands for {}", quoted(&draft.nodes[parent].hint))
            });
            draft.untranslated(span, "a history with no states to remember", &outcome);
            draft.note_on(parent.or(Some(node)));
            draft.nodes[node].kind = StateKind::Atomic;
            if let Some(parent) = parent {
                draft.remove(node);
                replaced.insert(node, parent);
            }
        }
    }
    for end in sketch.arrows.iter_mut().flat_map(|arrow| [&mut arrow.from, &mut arrow.to]).flatten() {
        *end = replaced.get(end).copied().unwrap_or(*end);
    }
}

/// A state whose one arrow leads to the end, without a label, is final. Other such arrows lead to a state for the end.
fn settle_ends(draft: &mut Draft, sketch: &mut Sketch) -> Result<(), Fatal> {
    let mut exits = vec![0; draft.nodes.len()];
    sketch.arrows.iter().filter_map(|arrow| arrow.from).for_each(|from| exits[from] += 1);
    let mut ends = HashMap::<Option<NodeId>, NodeId>::new();
    let mut finals = HashSet::new();
    for arrow in &mut sketch.arrows {
        let (Some(from), None) = (arrow.from, arrow.to) else { continue };
        let state = &mut draft.nodes[from];
        let is_plain = state.kind == StateKind::Atomic && !sketch.choices.contains_key(&from);
        if arrow.label.is_empty() && exits[from] == 1 && is_plain && state.parent == arrow.scope {
            state.kind = StateKind::Final;
            finals.insert(from);
            continue;
        }
        if let Entry::Vacant(free) = ends.entry(arrow.scope) {
            let hint = format!("{} end", arrow.scope.map_or("", |scope| &draft.nodes[scope].hint));
            let end = draft.add_inside(arrow.scope, hint.trim(), arrow.span)?;
            draft.nodes[end].kind = StateKind::Final;
            free.insert(end);
        }
        arrow.to = ends.get(&arrow.scope).copied();
    }
    sketch.arrows.retain(|arrow| arrow.from.is_some_and(|from| !finals.contains(&from)));
    Ok(())
}
