//! A wrong answer, and how a report tells of it.

use std::fmt::Write;
use std::format;
use std::string::String;
use std::vec::Vec;

use super::{Answer, Model, Script, Sending};
use fromset_core::{Order, Reason, Verdict};

/// A script whose last delivery got a wrong answer.
#[derive(Clone, Debug)]
pub struct Failure<State> {
    /// Everything that was delivered.
    pub script: Script<State>,
    /// What the machine did with each delivery.
    pub(super) expected: Vec<(Reason, State)>,
    pub(super) answer: Answer<State>,
    /// Where the sender is, if that is where a `lookup` should have led.
    pub(super) record: Option<State>,
    /// Whether the handler had parked an event.
    pub(super) has_parked: bool,
}

impl<State: PartialEq> Failure<State> {
    /// The wrong answer, beside the right one.
    pub fn summary(&self, model: &impl Model<State = State>) -> String {
        let Some((reason, state)) = self.expected.last() else { return String::new() };
        let status = if matches!(reason.verdict(), Verdict::Apply | Verdict::Ignore) { "2xx" } else { "not 2xx" };
        let got = match &self.answer {
            Answer::Status { status, state: Ok(state), .. } => format!("{} and {status}", model.state_name(state)),
            Answer::Status { status, state: Err(name), .. } => format!("the unknown state {name:?} and {status}"),
            Answer::Panicked(message) => format!("a panic: {message}"),
        };
        let body = match &self.answer {
            Answer::Status { body, .. } if !body.is_empty() => format!(", with the body {body:?}"),
            _ => String::new(),
        };
        match &self.record {
            Some(record) => format!("expected a lookup that ends in {}, got {got}{body}", model.state_name(record)),
            None => {
                format!("expected {} ({} and {status}), got {got}{body}", reason.verdict(), model.state_name(state))
            }
        }
    }

    /// Each delivery on a line of its own, and then what the wrong answer does to a real row.
    pub fn story(&self, model: &impl Model<State = State>) -> String {
        let steps = &self.script.steps;
        let label = |(index, step): (usize, &Sending)| {
            let name = model.event_name(step.event, step.sample);
            let again = if steps[..index].contains(step) { " again" } else { "" };
            match model.order() {
                Order::ByTime => format!("{name} at t{}{again}", step.tick),
                Order::ByVersion | Order::BySequence => format!("{name} v{}{again}", step.tick),
                _ => format!("{name}{again}"),
            }
        };
        let labels: Vec<_> = steps.iter().enumerate().map(label).collect();
        let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let mut story = format!("    start in {}\n", model.state_name(&self.script.start));
        for (index, (label, (reason, state))) in labels.iter().zip(&self.expected).enumerate() {
            let _ = match reason.verdict() {
                _ if index + 1 == steps.len() => writeln!(story, "    {label:width$}  {}", self.summary(model)),
                Verdict::Apply => writeln!(story, "    {label:width$}  apply -> {}", model.state_name(state)),
                verdict => writeln!(story, "    {label:width$}  {verdict}"),
            };
        }
        if let Some((reason, expected)) = self.expected.last() {
            let _ = writeln!(story, "    why: {reason}{}", self.harm(*reason, expected));
        }
        story
    }

    fn harm(&self, reason: Reason, expected: &State) -> &'static str {
        let Answer::Status { status, state: Ok(state), .. } = &self.answer else { return "" };
        match (reason.verdict(), (200..300).contains(status), state == expected) {
            (Verdict::Lookup, false, _) if *status == super::script::CRASHED => {
                "; read the sender's record, and do not fail"
            }
            (Verdict::Lookup, false, true) => "; the sender's retries never settle it, so read its record",
            (Verdict::Lookup, true, true) if *status == super::script::PARKED => "; it was parked, and never settled",
            (Verdict::Apply, _, false) if self.has_parked => "; an event that got a 202 has to land once it can",
            (Verdict::Retry | Verdict::Lookup, true, true) => "; after a 2xx the sender never sends it again",
            (Verdict::Ignore, _, false) => "; applying it undoes what came after",
            (Verdict::Apply | Verdict::Ignore, false, true) => "; without a 2xx the sender keeps sending it",
            _ => "",
        }
    }
}
