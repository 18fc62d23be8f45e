//! Rules, and the order in which they stand.

use std::collections::HashMap;

use super::{WIDTH, Writer};
use crate::import::draft::{NodeId, Transition, Trigger};

/// One rule: `on EVENTS from STATES` and what the transition says.
struct Rule<'a> {
    trigger: String,
    from: Vec<NodeId>,
    transition: &'a Transition,
}

impl<'a> Writer<'a> {
    /// State by state, as the model has them. Where order means nothing, they go event by event, with FROM sets.
    pub(super) fn rules(&mut self) {
        let paragraphs = self.by_event().unwrap_or_else(|| self.by_state());
        let is_long = paragraphs.iter().map(Vec::len).sum::<usize>() > 16;
        self.gap();
        for paragraph in paragraphs {
            if is_long && !paragraph.is_empty() {
                self.gap();
            }
            paragraph.iter().for_each(|rule| self.rule(rule));
        }
        self.out.truncate(self.out.trim_end().len() + 1);
    }

    fn by_state(&self) -> Vec<Vec<Rule<'a>>> {
        let rules_of = |node: NodeId| {
            let rules = self.draft.nodes[node].transitions.iter().flat_map(|transition| {
                let events: Vec<_> = transition.triggers.iter().filter_map(|trigger| self.event(*trigger)).collect();
                let events = (!events.is_empty()).then(|| format!("on {}", events.join(" | ")));
                let others = transition.triggers.iter().filter_map(|&trigger| match trigger {
                    Trigger::Event(_) => None,
                    Trigger::Auto => Some("auto".to_owned()),
                    Trigger::Done(state) if state == node => Some("done".to_owned()),
                    Trigger::Done(state) => Some(format!("done {}", self.names.states[state])),
                    Trigger::After(delay) => Some(format!("after {}", self.names.expr(&self.draft.delays[delay]))),
                    Trigger::Every(delay) => Some(format!("every {}", self.names.expr(&self.draft.delays[delay]))),
                });
                let triggers: Vec<_> = events.into_iter().chain(others).collect();
                triggers.into_iter().map(move |trigger| Rule { trigger, from: vec![node], transition })
            });
            rules.collect()
        };
        (0..self.draft.nodes.len()).map(rules_of).collect()
    }

    /// `None` unless the model is flat, and no pair has two transitions.
    fn by_event(&self) -> Option<Vec<Vec<Rule<'a>>>> {
        let mut paragraphs: Vec<Vec<Rule<'a>>> = self.names.events.iter().map(|_| Vec::new()).collect();
        let mut last_source = vec![None; paragraphs.len()];
        let mut places = HashMap::new();
        for (node, state) in self.draft.nodes.iter().enumerate() {
            state.children.is_empty().then_some(())?;
            for transition in &state.transitions {
                for &trigger in &transition.triggers {
                    let Trigger::Event(event) = trigger else { return None };
                    (last_source[event].replace(node) != Some(node)).then_some(())?;
                    let Transition { docs, targets, guard, actions, triggers, .. } = transition;
                    let rules = &mut paragraphs[event];
                    // A comment is about the whole transition, so that stays one rule.
                    if !docs.is_empty() && triggers.len() > 1 {
                        let events = triggers.iter().filter_map(|&trigger| self.event(trigger));
                        let whole = || format!("on {}", events.collect::<Vec<_>>().join(" | "));
                        rules.extend((trigger == triggers[0]).then(whole).map(|trigger| Rule {
                            trigger,
                            from: vec![node],
                            transition,
                        }));
                        continue;
                    }
                    let place = *places.entry((event, docs, targets, guard, actions)).or_insert_with(|| {
                        rules.push(Rule {
                            trigger: format!("on {}", self.names.events[event]),
                            from: Vec::new(),
                            transition,
                        });
                        rules.len() - 1
                    });
                    rules[place].from.push(node);
                }
            }
        }
        Some(paragraphs)
    }

    fn event(&self, trigger: Trigger) -> Option<&str> {
        match trigger {
            Trigger::Event(event) => Some(&self.names.events[event]),
            _ => None,
        }
    }

    fn rule(&mut self, Rule { trigger, from, transition }: &Rule<'_>) {
        let ending = match (transition.targets.as_slice(), transition.internal) {
            ([], _) => "stay".to_owned(),
            (targets, true) => format!("-> internal {}", self.targets(targets)),
            (targets, false) => format!("-> {}", self.targets(targets)),
        };
        let guard =
            transition.guard.as_ref().map(|guard| format!(" if {}", self.names.expr(guard))).unwrap_or_default();
        let from: Vec<_> = from.iter().map(|&node| self.names.states[node].as_str()).collect();
        let head = broken(&format!("{trigger} from {} {ending}", from.join(" | "))) + &guard;
        self.comes_from(transition.span);
        self.docs(1, "//", &transition.docs);
        self.statement(1, &head, &transition.actions);
    }

    pub(super) fn targets(&self, targets: &[NodeId]) -> String {
        targets.iter().map(|&node| self.names.states[node].as_str()).collect::<Vec<_>>().join(" & ")
    }
}

/// Breaks a long rule before a `|`, leaving room for its block.
fn broken(head: &str) -> String {
    let mut text = String::new();
    let mut line_start = 0;
    for part in head.split(" | ") {
        if !text.is_empty() && text.len() - line_start + part.len() > WIDTH - 24 {
            line_start = text.len();
            text.push_str("\n       ");
        }
        text.extend([if text.is_empty() { "" } else { " | " }, part]);
    }
    text
}
