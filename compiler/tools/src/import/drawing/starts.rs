//! Where a drawing starts, and each state that holds others.

use std::collections::{BTreeMap, HashSet};

use super::label;
use super::sketch::{Arrow, Sketch};
use super::style::plain_output;
use crate::import::draft::{Draft, NodeId};
use crate::import::fault::{Fatal, error, quoted};
use crate::model::StateKind;

pub fn settle(draft: &mut Draft, sketch: &mut Sketch) -> Result<(), Fatal> {
    let mut by_scope = BTreeMap::<_, Vec<&mut Arrow>>::new();
    for arrow in sketch.arrows.iter_mut().filter(|arrow| arrow.from.is_none()) {
        by_scope.entry(arrow.scope).or_default().push(arrow);
    }
    for (scope, mut arrows) in by_scope {
        let span = arrows[0].span;
        let mut seen = HashSet::new();
        let targets: Vec<_> = arrows.iter().map(|arrow| arrow.to).filter(|&to| seen.insert(to)).collect();
        let is_inside = |to: &NodeId| scope.is_none_or(|scope| draft.holds(scope, *to));
        let inside = targets.iter().map(|to| to.filter(is_inside)).collect::<Option<Vec<_>>>();
        if targets == [None] {
            draft.errors.push(error(span, "an arrow from `[*]` to `[*]` holds no state"));
        } else if let Some(targets) = inside.filter(|targets| targets.len() == 1 || sketch.is_own) {
            arrows.iter().for_each(|arrow| label_of_start(draft, arrow, targets[0]));
            draft.initial_of(scope).targets = targets;
        } else {
            let hint = format!("{} start", scope.map_or("", |scope| &draft.nodes[scope].hint));
            let start = draft.add_inside(scope, hint.trim(), span)?;
            let message = "no one state is marked as the start here, so a new state waits for the arrow that is taken";
            draft.guess(arrows.get(1).map_or(span, |second| second.span), message.to_owned());
            draft.note_on(Some(start));
            draft.initial_of(scope).targets = vec![start];
            arrows.iter_mut().for_each(|arrow| arrow.from = Some(start));
        }
    }
    guess_the_rest(draft, sketch);
    Ok(())
}

fn label_of_start(draft: &mut Draft, arrow: &Arrow, to: NodeId) {
    let text = arrow.label.replace('\n', " ");
    let (words, outputs) = plain_output(&text).unwrap_or((text.trim(), ""));
    if !words.is_empty() {
        draft.guess(
            arrow.span,
            format!("{} on the start arrow is read as a description, and as no event", quoted(words)),
        );
        draft.note_on(Some(to));
        draft.nodes[to].docs.push(words.to_owned());
    }
    if !outputs.is_empty() {
        draft.initial_of(arrow.scope).actions = label::actions(draft, outputs);
    }
}

/// Where nothing marks the start, it is the state that no arrow from its siblings enters.
fn guess_the_rest(draft: &mut Draft, sketch: &Sketch) {
    let mut is_entered = vec![false; draft.nodes.len()];
    let mut is_target = vec![false; draft.nodes.len()];
    let mut first_exit = vec![None; draft.nodes.len()];
    for (index, arrow) in sketch.arrows.iter().enumerate() {
        arrow.to.into_iter().for_each(|to| is_target[to] = true);
        let Some(from) = arrow.from else { continue };
        let downwards = |node| draft.lineage(node).collect::<Vec<_>>().into_iter().rev();
        let siblings = arrow.to.and_then(|to| downwards(from).zip(downwards(to)).find(|(from, to)| from != to));
        siblings.into_iter().for_each(|(_, to)| is_entered[to] = true);
        first_exit[siblings.map_or(from, |(from, _)| from)].get_or_insert(index);
    }
    // Each with whether it is ever entered by default.
    let mut scopes = vec![(None, true)];
    while let Some((scope, matters)) = scopes.pop() {
        let states: Vec<_> = scope.map_or_else(|| draft.roots(), |scope| draft.substates(scope).collect());
        let is_parallel = scope.is_some_and(|scope| draft.nodes[scope].kind == StateKind::Parallel);
        if let Some(&first) = states.first().filter(|_| !is_parallel && draft.initial_of(scope).targets.is_empty()) {
            let mut left: Vec<_> = states.iter().copied().filter(|&state| first_exit[state].is_some()).collect();
            left.sort_by_key(|&state| first_exit[state]);
            let unentered: Vec<_> = left.iter().copied().filter(|&state| !is_entered[state]).collect();
            let (initial, why) = match (&unentered[..], left.first()) {
                ([only], _) => (*only, "no arrow enters it"),
                ([first, ..], _) => (*first, "it is the first that no arrow enters"),
                (_, Some(&first)) => (first, "the first arrow leaves it"),
                _ => (first, "it stands first"),
            };
            draft.initial_of(scope).targets.push(initial);
            if matters && states.len() > 1 {
                let state = &draft.nodes[initial];
                let within = scope.map(|scope| format!(" in {}", quoted(&draft.nodes[scope].hint))).unwrap_or_default();
                draft.guess(state.span, format!("no start is marked{within}, so it is {}: {why}", quoted(&state.hint)));
                draft.note_on(Some(initial));
            }
        }
        let initial = draft.initial_of(scope).targets.clone();
        let has_history = scope.is_some_and(|scope| draft.nodes[scope].children.len() > states.len());
        scopes.extend(states.into_iter().map(|state| {
            let has_own_history = draft.nodes[state].children.iter().any(|&it| draft.nodes[it].is_history());
            (Some(state), is_parallel || has_history || has_own_history || is_target[state] || initial.contains(&state))
        }));
    }
}
