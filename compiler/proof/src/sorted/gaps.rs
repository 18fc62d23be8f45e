//! Walks the sender's row and a row that misses any of its events side by side, through all histories.
//!
//! The effects are the sender's if, wherever the second row takes an event that emits, it emits the same as the first, and
//! has missed no effect that would then come late.

use std::collections::HashSet;

use fromset_core::Verdict;
use fromset_ir::matrix::{Alternative, Matrix, PositionId, Test, fire_together};

use crate::model::{EventId, Machine, Rule, Statement};

/// The pairs of alternatives that are compared, past which nothing is claimed.
const BUDGET: usize = 2_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    sender: PositionId,
    row: PositionId,
    missed: Missed,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Missed {
    Nothing,
    Event,
    Effect,
}

pub fn are_harmless(machine: &Machine, matrix: &Matrix, counts: &[bool]) -> bool {
    if !matrix_names_every_emitter(machine, counts) {
        return false;
    }
    let mut emissions = machine.rules.iter().flat_map(|rule| &rule.block).filter(|it| it.effect().is_some());
    let has_order = emissions.next().is_some_and(|first| !first.exprs().is_empty() || emissions.any(|it| it != first));
    let start = Pair { sender: matrix.initial(), row: matrix.initial(), missed: Missed::Nothing };
    let (mut seen, mut pending, mut budget) = (HashSet::from([start]), vec![start], 0..BUDGET);
    while let Some(pair @ Pair { sender, row, missed }) = pending.pop() {
        let mut reach = |next: Pair| pending.extend(seen.insert(next).then_some(next));
        for &(from, to) in &matrix.written.timed {
            let missed = missed.max(Missed::Event);
            [(from == sender, Pair { sender: to, row, missed }), (from == row, Pair { sender, row: to, missed })]
                .into_iter()
                .filter(|it| it.0)
                .for_each(|it| reach(it.1));
        }
        for event in (0..machine.events.len()).map(EventId::new) {
            let [theirs, ours] = [sender, row].map(|at| matrix.alternatives(event, at));
            for (index, sent) in
                theirs.iter().enumerate().filter(|it| matches!(it.1.answer, Ok(_) | Err(Verdict::Ignore)))
            {
                let sender = sent.answer.map_or(sender, |motion| motion.target(sender));
                let owed = emitting(&machine[sent.rule]);
                reach(Pair {
                    sender,
                    row,
                    missed: missed.max(if owed.is_empty() { Missed::Event } else { Missed::Effect }),
                });
                if missed == Missed::Nothing {
                    reach(Pair { sender, row: sender, missed });
                    continue;
                }
                for (place, taken) in ours.iter().enumerate() {
                    let (Ok(motion), false) = (taken.answer, contradict(machine, &theirs[..=index], &ours[..=place]))
                    else {
                        continue;
                    };
                    let emitted = emitting(&machine[taken.rule]);
                    let reads_row =
                        emitted.iter().flat_map(|it| it.exprs()).any(|it| it.reads_beyond_event(machine).is_some());
                    let is_wrong = emitted != owed || reads_row || has_order && missed == Missed::Effect;
                    if !emitted.is_empty() && is_wrong || budget.next().is_none() {
                        return false;
                    }
                    let missed = if emitted == owed { missed } else { Missed::Effect };
                    reach(Pair { sender, row: motion.target(pair.row), missed });
                }
            }
        }
    }
    true
}

/// It names one rule for each step, which has to be the only block in it with an effect that counts.
fn matrix_names_every_emitter(machine: &Machine, counts: &[bool]) -> bool {
    let of_states = machine.states.iter().flat_map(|state| [&state.enter, &state.exit, &state.initial.block]);
    let raised = fromset_ir::chart::raised_events(machine);
    let stands_alone = |rule: &Rule| {
        let mut others = machine.rules.iter().filter(|other| other.id != rule.id && other.event() == rule.event());
        let has_regions = || machine.states.iter().any(|state| state.kind == crate::model::StateKind::Parallel);
        rule.event().is_some_and(|event| !raised.contains(&event))
            && !(has_regions() && (rule.from.len() > 1 || others.any(|other| fire_together(machine, rule, other))))
    };
    !of_states.flatten().filter_map(Statement::effect).any(|effect| counts[effect.index()])
        && machine.rules.iter().filter(|rule| !emitting(rule).is_empty()).all(stands_alone)
}

/// The statements that say what a rule emits.
fn emitting(rule: &Rule) -> Vec<&Statement> {
    let emits = rule.block.iter().any(|it| it.effect().is_some());
    rule.block.iter().filter(|it| emits && !matches!(it, Statement::Assign { .. })).collect()
}

/// Whether no event can get to the last alternative of both chains, since one of its own guards would have two answers.
fn contradict(machine: &Machine, one: &[Alternative], other: &[Alternative]) -> bool {
    let guard = |alternative: &Alternative| match alternative.test {
        Some(Test::Guard(rule)) => machine[rule].guard.as_deref().filter(|it| it.reads_beyond_event(machine).is_none()),
        _ => None,
    };
    [(one, other), (other, one)].into_iter().any(|(holding, failing)| {
        let held = holding.last().and_then(guard);
        held.is_some() && failing[..failing.len() - 1].iter().any(|earlier| guard(earlier) == held)
    })
}
