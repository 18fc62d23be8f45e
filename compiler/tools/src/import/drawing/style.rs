//! How a drawing writes its labels, which only all of them together can tell.

use std::collections::{HashMap, HashSet};

use super::sketch::Sketch;
use super::text::{cut, divide, is_spaced, lines, list, separators, without_guard};
use crate::import::draft::Draft;
use crate::import::fault::quoted;
use crate::source::Span;

/// What a slash in a label means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slash {
    Output,
    Or,
    Name,
}

pub struct Style<'a> {
    /// What was said, or is beyond doubt.
    slash: Option<Slash>,
    /// Why a lone slash probably starts an output.
    evidence: Option<&'static str>,
    /// Whether that also holds for the first of several.
    is_table: bool,
    is_own: bool,
    /// The labels of one line.
    whole: HashSet<&'a str>,
}

impl<'a> Style<'a> {
    pub fn of(draft: &Draft, sketch: &'a Sketch, slash: Option<Slash>) -> Self {
        let moves = sketch.arrows.iter().filter(|arrow| arrow.from.is_some_and(|it| !sketch.choices.contains_key(&it)));
        let labelled = moves.map(|arrow| (arrow.from, arrow.label.trim())).filter(|(_, label)| !label.is_empty());
        let labels: HashSet<_> = labelled.clone().map(|(_, label)| label).collect();
        let mut sources = HashMap::new();
        let (mut repeats, mut has_one_slash, mut has_plain_inputs) = (false, true, true);
        let all_divide = labelled.into_iter().all(|(from, label)| {
            let mut lines = lines(label);
            if lines.iter().any(|line| divide(line).is_none()) {
                lines = vec![lines.join(" ")];
            }
            lines.iter().all(|line| {
                let Some((input, _, is_only)) = divide(line) else { return false };
                repeats |= *sources.entry(input.to_owned()).or_insert(from) != from;
                has_one_slash &= is_only;
                has_plain_inputs &= line.contains(" / ") || (!line.contains(" /") && separators(input, ' ').is_empty());
                true
            })
        }) && !labels.is_empty();
        // A Mealy machine answers the same inputs in many states.
        let is_table = all_divide && has_plain_inputs && (sketch.is_learned || (repeats && labels.len() > 2));
        let is_mealy = is_table || (all_divide && has_one_slash);
        let is_uml = draft.nodes.iter().any(|state| !state.enter.is_empty() || !state.exit.is_empty())
            || sketch.arrows.iter().any(|arrow| plain_output(&arrow.label.replace('\n', " ")).is_some());
        let is_sure = sketch.is_own || (is_table && (has_one_slash || sketch.is_learned));
        let evidence = is_mealy.then_some("every label has one").or(is_uml.then_some("the diagram has other actions"));
        let whole = labels.into_iter().filter(|label| !label.contains('\n')).collect();
        Self { slash: slash.or(is_sure.then_some(Slash::Output)), evidence, is_table, is_own: sketch.is_own, whole }
    }

    /// One text for each transition that an arrow stands for.
    pub fn transitions(&self, draft: &mut Draft, label: &str, span: Span) -> Vec<String> {
        let lines = lines(label);
        let each_has_output = lines.iter().all(|line| divide(line).is_some_and(|it| it.2 || self.is_table));
        if lines.len() == 1 || (self.is_own && !lines.is_empty()) {
            return lines;
        } else if lines.is_empty() {
            return vec![String::new()];
        } else if each_has_output && self.slash == Some(Slash::Output) {
            return lines;
        } else if lines.iter().all(|line| self.whole.contains(line.as_str()))
            || (each_has_output && self.slash.is_none() && self.evidence.is_some())
        {
            draft.guess(span, format!("each line of {} is read as a label of its own", quoted(label)));
            return lines;
        }
        let is_name = |line: &String| separators(without_guard(line).0, ' ').is_empty();
        if lines.iter().all(is_name) || each_has_output || lines.iter().any(|line| self.whole.contains(line.as_str())) {
            let advice = "for several events, put commas between them";
            draft.guess(span, format!("the lines of {} are read as one label; {advice}", quoted(label)));
        }
        vec![lines.join(" ")]
    }

    /// What stands before the outputs, and those.
    pub fn outputs<'t>(&self, draft: &mut Draft, text: &'t str, span: Span) -> (&'t str, &'t str) {
        let Some((head, tail, is_only)) = divide(text) else { return (text, "") };
        match (self.slash, plain_output(text)) {
            (Some(Slash::Name), _) | (Some(Slash::Or), None) => (text, ""),
            (_, Some(parts)) => parts,
            (Some(Slash::Output), _) => (head, tail),
            (None, _) => {
                let is_code = |text: &str| text.contains("++") || text.contains('=') || text.ends_with("()");
                let by_look = (is_code(tail) && !is_code(head)).then_some("it looks like code");
                let Some(why) = self.evidence.or(by_look).filter(|_| is_only || self.is_table) else {
                    return (text, "");
                };
                let advice = "--slash can say otherwise";
                draft.guess(
                    span,
                    format!("{} after the slash is read as an output, since {why}; {advice}", quoted(tail)),
                );
                (head, tail)
            }
        }
    }

    /// The events that the inputs name.
    pub fn events<'t>(&self, draft: &mut Draft, inputs: &'t str, span: Span) -> Vec<&'t str> {
        let slashes = separators(inputs, '/');
        let mut between: Vec<_> = slashes.iter().copied().filter(|&at| is_spaced(inputs, at)).collect();
        // `cancel/remove`, but not `I/O`, `TCP/IP`, `/start` or `on/off switch`.
        let is_word = |word: &&str| word.len() > 2 && word.chars().all(|c| c.is_alphanumeric() || "_-()".contains(c));
        if self.slash == Some(Slash::Or) || cut(inputs, &slashes).iter().all(is_word) {
            between.clone_from(&slashes);
        }
        if matches!(self.slash, Some(Slash::Name | Slash::Output)) || cut(inputs, &between).contains(&"") {
            between.clear();
        }
        if self.slash.is_none() && !slashes.is_empty() {
            let reading = if between.is_empty() { "part of one name" } else { "\"or\"" };
            draft.guess(
                span,
                format!("the slash in {} is read as {reading}; --slash can say otherwise", quoted(inputs)),
            );
        }
        let mut events = Vec::new();
        for part in cut(inputs, &between) {
            let bars: Vec<_> = separators(part, '|').into_iter().filter(|&at| is_spaced(part, at)).collect();
            let names = cut(part, &bars).into_iter().filter(|name| !name.is_empty()).flat_map(list);
            let names: Vec<_> = names.collect();
            let are_symbols = names.iter().all(|name| name.chars().count() == 1);
            if names.len() > 1 && !are_symbols && !self.is_own {
                draft.guess(span, format!("{} is read as {} events", quoted(part), names.len()));
            }
            events.extend(names);
        }
        events
    }
}

/// Where a slash can only start an output: after a guard, or with nothing before it.
pub fn plain_output(text: &str) -> Option<(&str, &str)> {
    let (head, tail, _) = divide(text)?;
    let follows_guard = head.ends_with(']') && without_guard(head).1.is_some() && without_guard(tail).1.is_none();
    text.trim_start().strip_prefix("/ ").map(|tail| ("", tail)).or(follows_guard.then_some((head, tail)))
}
