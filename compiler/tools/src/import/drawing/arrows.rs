//! An arrow between two states, as transitions: `input, input [guard] / output, output`.

use std::collections::HashMap;
use std::time::Duration;

use super::label;
use super::sketch::{Arrow, Sketch};
use super::style::{Slash, Style, plain_output};
use super::text::{answer, divide, lines, list, without_guard};
use crate::import::code::Expr;
use crate::import::draft::{Draft, NodeId, Transition, Trigger};
use crate::import::fault::quoted;
use crate::source::Span;

pub fn add_all(draft: &mut Draft, sketch: &Sketch, slash: Option<Slash>) {
    let style = Style::of(draft, sketch, slash);
    let ids = draft.nodes.iter().enumerate().filter(|(_, state)| !state.is_removed);
    let ids = ids.filter_map(|(node, state)| Some((state.id.clone()?, node))).collect();
    let mut askers = HashMap::new();
    for arrow in sketch.arrows.iter().filter(|arrow| arrow.from.is_some_and(|it| sketch.choices.contains_key(&it))) {
        askers
            .entry(&*arrow.label)
            .and_modify(|only: &mut Option<_>| *only = only.filter(|_| *only == arrow.from))
            .or_insert(arrow.from);
    }
    let mut reader = Reader { draft, sketch, style, ids, askers, has_named_an_event: false };
    if sketch.is_own {
        reader.declare_raised();
    }
    for arrow in &sketch.arrows {
        let (Some(from), Some(to)) = (arrow.from, arrow.to) else { continue };
        if reader.draft.nodes[from].is_history() {
            reader.history_default(from, to, arrow);
        } else if sketch.choices.contains_key(&from) {
            reader.branch(from, to, arrow);
        } else {
            for text in reader.style.transitions(reader.draft, &arrow.label, arrow.span) {
                reader.transition(from, to, &text, arrow.span);
            }
        }
    }
}

struct Reader<'a> {
    draft: &'a mut Draft,
    sketch: &'a Sketch,
    style: Style<'a>,
    ids: HashMap<String, NodeId>,
    /// The choice that has a branch with this label, or `None` if several have.
    askers: HashMap<&'a str, Option<NodeId>>,
    has_named_an_event: bool,
}

impl Reader<'_> {
    fn declare_raised(&mut self) {
        for arrow in &self.sketch.arrows {
            let text = arrow.label.replace('\n', " ");
            for rest in text.split(" raise ").skip(1) {
                self.draft.events.add(rest.split([' ', ',']).next().unwrap_or_default());
            }
        }
    }

    fn add(&mut self, from: NodeId, mut transition: Transition, outputs: &str) {
        transition.actions = label::actions(self.draft, outputs);
        transition.docs = self.draft.take_notes();
        self.draft.nodes[from].transitions.push(transition);
    }

    fn guard(&mut self, text: &str) -> Option<Expr> {
        label::guard(self.draft, text, &|id| self.ids.get(id).copied())
    }

    fn answered(&mut self, question: &str, answer: bool) -> Expr {
        let asked = self.draft.ask(question, Vec::new(), None);
        if answer { asked } else { asked.negated() }
    }

    fn history_default(&mut self, history: NodeId, to: NodeId, arrow: &Arrow) {
        let draft = &mut *self.draft;
        let state = &draft.nodes[history];
        let is_inside = state.parent.is_some_and(|parent| draft.holds(parent, to)) && !draft.nodes[to].is_history();
        let (words, outputs) = plain_output(&arrow.label).unwrap_or((&arrow.label, ""));
        if !is_inside || !(state.initial.targets.is_empty() || self.sketch.is_own) {
            draft.untranslated(arrow.span, "this arrow from a history state", "it is left out");
        } else {
            if !words.is_empty() {
                draft.guess(arrow.span, format!("{} is read as the history's default, and as no event", quoted(words)));
            }
            draft.nodes[history].initial.targets.push(to);
            draft.nodes[history].initial.actions = label::actions(draft, outputs);
        }
        draft.note_on(Some(history));
    }

    /// A branch of a choice needs no event, and its label is a guard.
    fn branch(&mut self, choice: NodeId, to: NodeId, arrow: &Arrow) {
        let text = lines(&arrow.label).join(" ");
        let (mut condition, mut outputs) = self.style.outputs(self.draft, &text, arrow.span);
        if let Some((head, tail, true)) =
            divide(condition).filter(|it| answer(it.0).is_some() && answer(it.1).is_none())
        {
            self.draft.guess(arrow.span, format!("{} after the slash is read as an output", quoted(tail)));
            (condition, outputs) = (head, tail);
        }
        let question = &self.sketch.choices[&choice];
        let condition = condition.strip_prefix("if ").unwrap_or(condition);
        // `No, try again` is a no, and `no cookie` is a condition.
        let opening = condition.split([',', '(', ':']).next().filter(|opening| opening.trim().len() > 1);
        let guard = match (answer(condition).or(opening.and_then(answer)), without_guard(condition)) {
            (Some(answer), _) => Some(self.answered(question, answer)),
            (_, ("", Some(bracketed))) => self.guard(bracketed),
            // `ok` at one choice is another question than `ok` at the next.
            _ if self.askers[&*arrow.label].is_none()
                && !matches!(&*condition.to_lowercase(), "" | "else" | "otherwise") =>
            {
                Some(self.draft.ask(&format!("{question} {condition}"), Vec::new(), None))
            }
            _ => self.guard(condition),
        };
        let triggers = vec![Trigger::Auto];
        self.add(
            choice,
            Transition { span: arrow.span, triggers, targets: vec![to], guard, ..Transition::default() },
            outputs,
        );
    }

    fn transition(&mut self, from: NodeId, to: NodeId, text: &str, span: Span) {
        let staying = text.strip_suffix(" (stay)").filter(|_| from == to);
        let (head, outputs) = self.style.outputs(self.draft, staying.unwrap_or(text), span);
        let (inputs, guard) = without_guard(head.trim());
        let guard = guard.and_then(|text| match answer(text) {
            Some(answer) => {
                let question = format!("{} {inputs}", self.draft.nodes[from].hint);
                let message = format!("{} is read as the answer of a guard named after its state", quoted(text));
                self.draft.guess(span, message);
                Some(self.answered(question.trim(), answer))
            }
            None => self.guard(text),
        });
        let triggers = match inputs {
            "" if self.draft.can_finish(from) => vec![Trigger::Done(from)],
            "" => vec![self.unnamed(to, span)],
            _ if self.sketch.is_own => {
                let words = if inputs.contains(", ") { inputs.split(", ").collect() } else { list(inputs) };
                words.into_iter().map(|word| self.own_trigger(from, word, span)).collect()
            }
            _ => self.style.events(self.draft, inputs, span).into_iter().map(|name| self.event(name, span)).collect(),
        };
        let targets = if staying.is_some() { Vec::new() } else { vec![to] };
        self.add(from, Transition { span, triggers, targets, guard, ..Transition::default() }, outputs);
    }

    fn unnamed(&mut self, to: NodeId, span: Span) -> Trigger {
        if !std::mem::replace(&mut self.has_named_an_event, true) {
            let message = "an arrow without an input, such as this one, waits for an event named after its target";
            self.draft.guess(span, message.to_owned());
        }
        let name = format!("to {}", self.draft.nodes[to].hint);
        let is_new = self.draft.events.get(&name).is_none();
        let event = self.draft.events.add(&name);
        if is_new {
            self.draft.wire_names.insert(event, Vec::new());
        }
        Trigger::Event(event)
    }

    fn event(&mut self, name: &str, span: Span) -> Trigger {
        if name.contains('*') {
            self.draft
                .guess(span, format!("the `*` in {} matches only names that no other label spells", quoted(name)));
        } else if matches!(name, "ε" | "ϵ" | "λ" | "&epsilon;" | "epsilon") {
            self.draft
                .guess(span, format!("{} is read as an event; for a move that needs none, write `auto`", quoted(name)));
        }
        let event = self.draft.events.add(name);
        self.draft.wire_names.remove(&event);
        Trigger::Event(event)
    }

    /// A trigger as `fromset diagram` writes it.
    fn own_trigger(&mut self, from: NodeId, text: &str, span: Span) -> Trigger {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let awaited = if rest.is_empty() { Some(from) } else { self.ids.get(rest).copied() };
        match (word, duration(rest), awaited.filter(|&it| !self.draft.nodes[it].children.is_empty())) {
            ("auto", ..) if rest.is_empty() => Trigger::Auto,
            ("done", _, Some(awaited)) => Trigger::Done(awaited),
            ("after", Some(delay), _) => Trigger::After(self.draft.delay(Expr::duration(delay))),
            ("every", Some(delay), _) => Trigger::Every(self.draft.delay(Expr::duration(delay))),
            _ => {
                if !rest.is_empty() {
                    self.draft.guess(span, format!("{} is read as the name of an event", quoted(text)));
                }
                self.event(text, span)
            }
        }
    }
}

/// Such as `30m`.
fn duration(text: &str) -> Option<Duration> {
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000), ("w", 604_800_000)];
    let (_, millis) = units.into_iter().find(|(name, _)| *name == unit)?;
    Duration::from_millis(millis).checked_mul(count.parse().ok()?)
}
