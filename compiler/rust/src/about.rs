//! What the generated docs say of a machine: its matrix, and what leads to and from each state and event.

use std::collections::HashSet;

use fromset_ir::sorting::Arrange;

use crate::Compiled;
use crate::docs::{LISTED, listed, listed_with};
use crate::model::{Event, EventId, Field, Machine, Rule, State, StateId, StateKind, Trigger};

/// Past this many pairs, nobody reads the matrix as a table.
const TABLED_PAIRS: usize = 2048;

/// The matrix in Markdown, with a row for each event.
pub(crate) fn matrix_table(compiled: &Compiled) -> String {
    let machine = &compiled.machine;
    let is_small = |positions: usize| (1..=TABLED_PAIRS).contains(&(positions * machine.events.len()));
    let Some(matrix) = compiled.matrix.as_ref().filter(|matrix| is_small(matrix.positions().len())) else {
        let too_large = "Its matrix is too large for this page: `fromset matrix` prints it.";
        return if machine.events.is_empty() { "It has no events." } else { too_large }.to_owned();
    };
    let mut rows = vec![vec!["event".to_owned()]];
    rows[0].extend(matrix.positions().map(|at| format!("`{}`", matrix[at].name)));
    let mut has_choices = false;
    for event in &machine.events {
        let mut row = vec![format!("`{}`", event.name)];
        for at in matrix.positions() {
            let mut answers = Vec::new();
            for case in matrix.cases(event.id, at) {
                let answer = match case.answer.to {
                    Some(to) => format!("→ `{}`", matrix[to].name),
                    None => case.answer.verdict().to_string(),
                };
                answers.extend((!answers.contains(&answer)).then_some(answer));
            }
            has_choices |= answers.len() > 1;
            row.push(answers.join(" or "));
        }
        rows.push(row);
    }
    rows.insert(1, vec!["---".to_owned(); rows[0].len()]);
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let mut table = String::new();
    for row in &rows {
        table.extend(row.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} ")));
        table.push_str("|\n");
    }
    table.push_str("\nAn arrow is the verdict `apply`, and points to the next state.");
    table += if has_choices { " Among several answers, the step decides." } else { "" };
    table + &machine.out_of_turn().map(|rule| format!(" For every pair, {rule}.")).unwrap_or_default()
}

/// States, under what they have in common, in the order in which that first came up.
#[derive(Clone, Default)]
struct Groups<'a> {
    /// Only as many as a sentence lists.
    first: Vec<(Label<'a>, Vec<StateId>)>,
    others: HashSet<Label<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Label<'a> {
    Event(EventId),
    Words(&'static str),
    Targets(&'a [StateId]),
}

impl<'a> Groups<'a> {
    fn add(&mut self, label: Label<'a>, states: &[StateId]) {
        match self.first.iter().position(|group| group.0 == label) {
            Some(place) => self.first[place].1.extend_from_slice(states),
            None if self.first.len() < LISTED => self.first.push((label, states.to_vec())),
            None => _ = self.others.insert(label),
        }
    }

    /// `opening`, and what `phrase` makes of each label and its states. Without any, there is no sentence.
    fn sentence(self, machine: &Machine, opening: &str, phrase: fn(&str, &str) -> String) -> Option<String> {
        let mut phrases = Vec::new();
        for (label, mut states) in self.first {
            states.arrange();
            states.dedup();
            let label = match label {
                Label::Event(event) => format!("`{}`", machine[event].name),
                Label::Words(words) => words.to_owned(),
                Label::Targets(targets) => state_list(machine, targets, "and"),
            };
            phrases.push(phrase(&label, &state_list(machine, &states, "or")));
        }
        (!phrases.is_empty()).then(|| format!("{opening} {}.", listed_with(phrases, self.others.len(), "and")))
    }
}

pub(crate) fn state_list(machine: &Machine, states: &[StateId], joint: &str) -> String {
    listed(&mut states.iter().map(|&state| format!("`{}`", machine[state].name)), joint)
}

fn trigger(rule: &Rule) -> Label<'_> {
    match &rule.trigger {
        Trigger::Event(event) => Label::Event(*event),
        Trigger::Auto => Label::Words("an `auto` rule"),
        Trigger::Done(_) => Label::Words("a `done` rule"),
        Trigger::After(_) | Trigger::Every(_) => Label::Words("a timer"),
    }
}

/// For each state, what leads to it and from it.
pub(crate) fn states(machine: &Machine) -> Vec<String> {
    let mut arrivals = vec![Groups::default(); machine.states.len()];
    let mut departures = arrivals.clone();
    for rule in &machine.rules {
        let trigger = trigger(rule);
        for &to in rule.targets() {
            for &from in rule.from.iter().filter(|&&from| from != to) {
                arrivals[to.index()].add(trigger, &[from]);
                departures[from.index()].add(trigger, &[to]);
            }
        }
    }
    let sentences = machine.states.iter().zip(arrivals).zip(departures).map(|((state, arrivals), departures)| {
        let entered = arrivals.sentence(machine, "Entered by", |trigger, sources| format!("{trigger} from {sources}"));
        let left = departures.sentence(machine, "Left by", |trigger, targets| format!("{trigger} to {targets}"));
        let left = left.or_else(|| {
            let is_stuck = state.parent.is_none() && state.kind != StateKind::Final;
            is_stuck.then(|| "No rule leaves it.".to_owned())
        });
        let end = (state.kind == StateKind::Final).then(|| "It is final.".to_owned());
        [place(machine, state), entered, left, end].into_iter().flatten().collect::<Vec<_>>().join(" ")
    });
    sentences.collect()
}

/// How a state is entered without a rule of its own.
fn place(machine: &Machine, state: &State) -> Option<String> {
    let is_initial = machine.initial.targets.contains(&state.id);
    let Some(parent) = state.parent.map(|parent| &machine[parent]) else {
        return is_initial.then(|| "The initial state.".to_owned());
    };
    let role = match state.kind {
        StateKind::History { .. } => "The history",
        _ if parent.kind == StateKind::Parallel => "A region",
        _ if is_initial || parent.initial.targets.contains(&state.id) => "The initial state",
        _ => "A part",
    };
    Some(format!("{role} of `{}`.", parent.name))
}

/// For each event, where it leads from and to.
pub(crate) fn events(machine: &Machine) -> Vec<String> {
    let mut moves = vec![Groups::default(); machine.events.len()];
    let mut stays = moves.clone();
    for rule in machine.rules.iter().filter(|rule| rule.applies()) {
        let Some(event) = rule.event() else { continue };
        let groups = if rule.targets().is_empty() { &mut stays } else { &mut moves };
        groups[event.index()].add(Label::Targets(rule.targets()), &rule.from);
    }
    let sentences = moves.into_iter().zip(stays).map(|(moves, stays)| {
        let moves = moves.sentence(machine, "Leads", |targets, sources| format!("from {sources} to {targets}"));
        let stays = stays.sentence(machine, "Applies without a move in", |_, sources| sources.to_owned());
        let sentences: Vec<String> = moves.into_iter().chain(stays).collect();
        if sentences.is_empty() { "No rule applies it.".to_owned() } else { sentences.join(" ") }
    });
    sentences.collect()
}

/// For each field, which events write it, and which write wins.
pub(crate) fn fields(machine: &Machine) -> Vec<String> {
    let mut writers: Vec<Vec<&Event>> = vec![Vec::new(); machine.fields.len()];
    for rule in &machine.rules {
        for field in rule.block.iter().filter_map(|statement| statement.field()) {
            writers[field.index()].extend(rule.event().map(|event| &machine[event]));
        }
    }
    let sentence = |(field, mut events): (&Field, Vec<&Event>)| {
        events.arrange_by_key(|event| event.id);
        events.dedup_by_key(|event| event.id);
        let merged = field.merge.map(|merge| format!(", and merged by `{}`", merge.name())).unwrap_or_default();
        match listed(&mut events.iter().map(|event| format!("`{}`", event.name)), "and") {
            nobody if nobody.is_empty() => "No event's own rule writes it.".to_owned(),
            events => format!("Written by {events}{merged}."),
        }
    };
    machine.fields.iter().zip(writers).map(sentence).collect()
}
