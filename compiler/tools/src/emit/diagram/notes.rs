//! The lines under a state's name.

use std::collections::BTreeMap;

use fromset_core::Verdict;

use super::{Options, words};
use crate::Compiled;
use crate::matrix::{Decision, Matrix, Origin};
use crate::model::{Ending, Machine, StateId};

/// For each state: its doc comment, its data, what `enter` and `exit` do, and the events that it does not apply.
pub(super) fn of(compiled: &Compiled, options: &Options<'_>) -> Vec<Vec<String>> {
    let machine = &compiled.machine;
    let mut verdicts = written(machine);
    if let Some(matrix) = compiled.matrix.as_ref().filter(|_| options.verdicts) {
        add_derived(machine, matrix, &mut verdicts);
    }
    let notes = machine.states.iter().zip(verdicts).map(|(state, verdicts)| {
        let blocks = [("enter", &state.enter), ("exit", &state.exit)].into_iter().filter_map(|(name, block)| {
            let actions = words::actions(machine, block);
            (!actions.is_empty()).then(|| format!("{name}{actions}"))
        });
        let verdicts = verdicts
            .into_iter()
            .map(|(verdict, events)| format!("{}: {}", verdict.map_or("by stamp", Verdict::name), events.join(", ")));
        let data = state.holds.iter().map(|datum| format!("{}: {}", datum.name, datum.ty));
        summary(&state.docs).into_iter().chain(data).chain(blocks).chain(verdicts).collect()
    });
    notes.collect()
}

/// The first paragraph of a doc comment, on one line and without the backticks around its code.
pub(super) fn summary(docs: &[String]) -> Option<String> {
    let lines = docs.iter().map(|line| line.trim()).skip_while(|line| line.is_empty());
    let paragraph: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let text = Some(paragraph.join(" ")).filter(|text| !text.is_empty())?;
    Some(if text.matches('`').count().is_multiple_of(2) { text.replace('`', "") } else { text })
}

/// One state's events, by verdict. `None` holds those that their stamp decides.
type Verdicts = BTreeMap<Option<Verdict>, Vec<String>>;

fn written(machine: &Machine) -> Vec<Verdicts> {
    let mut verdicts = vec![Verdicts::new(); machine.states.len()];
    for rule in &machine.rules {
        let Ending::Verdict(verdict) = rule.ending else { continue };
        let mut text = format!("{}{}", words::trigger(machine, rule), words::tail(machine, rule));
        text.extend(rule.rejections[0].map(|_| format!(" ({})", machine.explain(rule.ending_reason(verdict)))));
        for from in rule.from.iter() {
            verdicts[from.index()].entry(Some(verdict)).or_default().push(text.clone());
        }
    }
    verdicts
}

/// A leaf of a statechart gets the verdicts on which all of its configurations agree.
fn add_derived(machine: &Machine, matrix: &Matrix, verdicts: &mut [Verdicts]) {
    for event in &machine.events {
        let mut agreed = BTreeMap::<StateId, Option<Option<Verdict>>>::new();
        for at in matrix.positions() {
            let cell = matrix.cell(event.id, at);
            let verdict = match &cell.decision {
                Decision::Refuse(reason) if cell.origin == Origin::Derived => Some(Some(reason.verdict())),
                Decision::Stamp(_) => Some(None),
                _ => None,
            };
            for &leaf in &matrix[at].leaves {
                agreed.entry(leaf).and_modify(|held| *held = held.filter(|_| *held == verdict)).or_insert(verdict);
            }
        }
        for (leaf, verdict) in agreed.into_iter().filter_map(|(leaf, verdict)| Some((leaf, verdict?))) {
            verdicts[leaf.index()].entry(verdict).or_default().push(event.name.clone());
        }
    }
}
