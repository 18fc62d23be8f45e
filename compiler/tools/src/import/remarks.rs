//! What an import says about a model: its guesses, what it could not translate, and slips of the pen.

use std::collections::HashSet;

use super::code::Action;
use super::draft::{Draft, NodeId, Trigger};
use super::fault::{error, quoted};
use crate::diagnostic::{Code, Diagnostic, closest, is_slip};
use crate::limits;
use crate::source::Span;

impl Draft {
    /// Says how something was read that could mean something else.
    pub fn guess(&mut self, span: Span, message: String) {
        let warning = Diagnostic::warning(Code::Import, &message).at(span);
        // Many more than are shown would only take memory.
        if self.warnings.len() < 8 * limits::DIAGNOSTICS && self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
        self.pending.push(format!("warning: {message}"));
    }

    /// Says what has no translation, and what stands in its place.
    pub fn untranslated(&mut self, span: Span, what: &str, outcome: &str) {
        let refusal = format!("{what} cannot be carried over");
        self.guess(span, format!("{refusal}, so {outcome}"));
        if self.refusals.len() < limits::DIAGNOSTICS {
            self.refusals.push(error(span, refusal).help(format!("without --strict, {outcome}")));
        }
    }

    pub fn second_model(&mut self, span: Span) {
        self.untranslated(span, "a second diagram in the file", "only the first is imported");
    }

    /// The comments for the warnings since the last call.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.pending)
    }

    /// Those comments, and then the actions that they are about.
    pub fn noted(&mut self, actions: impl IntoIterator<Item = Action>) -> Vec<Action> {
        self.take_notes().into_iter().map(Action::Comment).chain(actions).collect()
    }

    /// Puts those comments on a state, or on the machine.
    pub fn note_on(&mut self, node: Option<NodeId>) {
        node.map_or(&mut self.notes, |node| &mut self.nodes[node].notes).append(&mut self.pending);
    }

    /// A model tries the transitions of one timer in turn. Here each rule has its own, so one that stays stops none.
    pub fn warn_of_shared_timers(&mut self) {
        self.note_on(None);
        for node in 0..self.nodes.len() {
            let mut staying = HashSet::<&Trigger>::new();
            let mut spans = Vec::new();
            for transition in &self.nodes[node].transitions {
                let acts = !transition.targets.is_empty() || !transition.actions.is_empty();
                for trigger in
                    transition.triggers.iter().filter(|it| matches!(it, Trigger::After(_) | Trigger::Every(_)))
                {
                    spans.extend((acts && staying.contains(trigger)).then_some(transition.span));
                    staying.extend((transition.targets.is_empty() || transition.internal).then_some(trigger));
                }
            }
            for span in spans {
                self.untranslated(span, "a second choice for one timer", "it also fires after a first that stays");
            }
            self.note_on(Some(node));
        }
    }

    /// A misspelt key would silently change the machine. One that is like no known key is somebody's own.
    pub fn check_spelling(&mut self, span: Span, kind: &str, name: &str, known: &[&str]) {
        let Some(meant) = closest(name, known.iter().copied()).filter(|_| !known.contains(&name)) else { return };
        let unknown = format!("there is no {kind} {} here", quoted(name));
        if is_slip(name, meant) {
            self.errors.push(error(span, unknown).help(format!("did you mean `{meant}`?")));
        } else {
            self.guess(span, format!("{unknown}, so it is passed over; did you mean `{meant}`?"));
        }
    }

    pub fn unknown_state(&mut self, id: &str, span: Span) {
        let mut unknown = error(span, format!("there is no state `{}`", id.escape_debug()));
        if self.errors.len() < limits::SYNTAX_ERRORS
            && let Some(meant) = closest(id, self.nodes.iter().filter_map(|node| node.id.as_deref()))
        {
            unknown = unknown.help(format!("did you mean `{meant}`?"));
        }
        self.errors.push(unknown);
    }
}
