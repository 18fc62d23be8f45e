//! Where XState's parallel states differ from SCXML's, which fromset follows.

use std::collections::HashMap;

use crate::import::code::Expr;
use crate::import::draft::{Draft, NodeId, Transition, Trigger};
use crate::import::fault::quoted;
use crate::model::StateKind;

pub fn reconcile(draft: &mut Draft) {
    for source in 0..draft.nodes.len() {
        for index in 0..draft.nodes[source].transitions.len() {
            leave_parallel(draft, source, index);
        }
    }
    yield_to_regions(draft);
}

fn is_parallel(draft: &Draft, node: NodeId) -> bool {
    draft.nodes[node].kind == StateKind::Parallel
}

/// XState can restart regions without leaving their parallel state. Here it is left and entered again, which is the
/// same unless something would notice.
fn leave_parallel(draft: &mut Draft, source: NodeId, index: usize) {
    let Transition { span, targets, internal, .. } = &draft.nodes[source].transitions[index];
    let holds_targets = |&node: &NodeId| targets.iter().all(|&target| draft.holds(node, target));
    let kept = match targets.contains(&source) || holds_targets(&source) {
        true if *internal => Some(source),
        _ => draft.ancestors(source).find(holds_targets),
    };
    let Some(kept) = kept.filter(|&kept| !targets.is_empty() && is_parallel(draft, kept)) else { return };
    let state = &draft.nodes[kept];
    let has_timers = state.transitions.iter().flat_map(|it| &it.triggers).any(|it| matches!(it, Trigger::After(_)));
    let is_region = state.parent.is_some_and(|parent| is_parallel(draft, parent));
    if has_timers || is_region || !state.enter.is_empty() || !state.exit.is_empty() {
        let what = format!("a transition that restarts the regions of {} without leaving it", quoted(&state.hint));
        draft.untranslated(*span, &what, "it leaves that state and enters it again");
        let notes = draft.take_notes();
        draft.nodes[source].transitions[index].docs.extend(notes);
    }
    draft.nodes[source].transitions[index].internal = false;
}

/// A state inside a region that handles an event: the condition under which it does, and whether it moves.
type Handler = (Expr, bool);

/// XState offers an event to a parent only if no region has taken it. SCXML takes both transitions unless both move,
/// so in the other cases the parent's gets a guard.
fn yield_to_regions(draft: &mut Draft) {
    let mut handlers = HashMap::<(NodeId, Trigger), Vec<Handler>>::new();
    for (node, state) in draft.nodes.iter().enumerate() {
        let above: Vec<_> = draft.ancestors(node).skip_while(|&ancestor| !is_parallel(draft, ancestor)).collect();
        for transition in state.transitions.iter().filter(|_| !above.is_empty()) {
            let handler = (Expr::In(node).and(transition.guard.clone()), !transition.targets.is_empty());
            for &trigger in transition.triggers.iter().filter(|trigger| matches!(trigger, Trigger::Event(_))) {
                above
                    .iter()
                    .for_each(|&ancestor| handlers.entry((ancestor, trigger)).or_default().push(handler.clone()));
            }
        }
    }
    for (node, state) in draft.nodes.iter_mut().enumerate() {
        for mut transition in std::mem::take(&mut state.transitions) {
            for trigger in std::mem::take(&mut transition.triggers) {
                let rivals = handlers.get(&(node, trigger)).into_iter().flatten();
                let rivals = rivals.filter(|(_, moves)| !moves || transition.targets.is_empty());
                let mut conditions: Vec<_> = rivals.map(|(takes_it, _)| takes_it.clone().negated()).collect();
                conditions.dedup();
                if conditions.is_empty() {
                    transition.triggers.push(trigger);
                } else {
                    let guard = Some(Expr::All(conditions).and(transition.guard.clone()));
                    state.transitions.push(Transition { triggers: vec![trigger], guard, ..transition.clone() });
                }
            }
            state.transitions.extend(Some(transition).filter(|transition| !transition.triggers.is_empty()));
        }
    }
}
