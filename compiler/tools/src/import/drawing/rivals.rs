//! Arrows that compete for one input. A drawing has no order, so guarded ones go first, and the host decides the rest.

use std::collections::{HashMap, HashSet};

use crate::import::code::Expr;
use crate::import::draft::{Draft, NodeId, Transition, Trigger};
use crate::import::fault::quoted;

pub fn settle(draft: &mut Draft) {
    for node in 0..draft.nodes.len() {
        let mut transitions = std::mem::take(&mut draft.nodes[node].transitions);
        transitions.sort_by_key(|transition| transition.guard.is_none());
        let mut seen = HashSet::new();
        let mut said = HashSet::new();
        // For each input and guard: how many outcomes it has, and how many of them have been written.
        let mut outcomes = HashMap::<_, (usize, usize)>::new();
        for Transition { triggers, targets, guard, actions, .. } in &mut transitions {
            triggers.retain(|&trigger| seen.insert((trigger, guard.clone(), targets.clone(), actions.clone())));
            triggers.iter().for_each(|&trigger| outcomes.entry((trigger, guard.clone())).or_default().0 += 1);
        }
        for mut transition in transitions {
            // A repeated arrow is dropped, and only what is new in its comments stays.
            let is_repeat = transition.triggers.is_empty();
            let new = transition.docs.iter().filter(|&note| said.insert(note.clone()) && is_repeat);
            draft.nodes[node].notes.extend(new.cloned());
            for trigger in std::mem::take(&mut transition.triggers) {
                let (count, written) = outcomes.entry((trigger, transition.guard.clone())).or_default();
                *written += 1;
                // Without an event to reject, the machine would stall if the host took none.
                if *count == 1 || (written == count && !matches!(trigger, Trigger::Event(_))) {
                    transition.triggers.push(trigger);
                    continue;
                }
                let asked = outcome_guard(draft, node, trigger, &transition, *written);
                let mut rival = Transition { triggers: vec![trigger], ..transition.clone() };
                rival.guard = rival.guard.map(|own| own.and(Some(asked.clone()))).or(Some(asked));
                rival.docs.extend(draft.take_notes());
                draft.nodes[node].transitions.push(rival);
            }
            if !transition.triggers.is_empty() {
                draft.nodes[node].transitions.push(transition);
            }
        }
    }
}

fn outcome_guard(draft: &mut Draft, from: NodeId, trigger: Trigger, transition: &Transition, number: usize) -> Expr {
    let source = &draft.nodes[from].hint;
    let target = &draft.nodes[transition.targets.first().copied().unwrap_or(from)].hint;
    let (input, rivalry) = match trigger {
        Trigger::Event(event) => {
            let input = &draft.events.list[event];
            (input, format!("{} in {}", quoted(input), quoted(source)))
        }
        _ => (source, quoted(source)),
    };
    let name = format!("{input} leads to {target}");
    let meaning = format!("Whether {rivalry} has its outcome {number}, which leads to {}.", quoted(target));
    draft.untranslated(
        transition.span,
        &format!("the choice among several outcomes of {rivalry}"),
        "the host makes it",
    );
    draft.ask(&name, Vec::new(), Some(&meaning))
}
