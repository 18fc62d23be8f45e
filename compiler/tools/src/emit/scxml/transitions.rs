//! Rules as transitions, and timers as delayed events.

use fromset_core::Verdict;

use super::writer::Writer;
use crate::model::{Ending, ExprKind, Rank, Rule, State, StateKind, Trigger, Value};

impl Writer<'_> {
    pub(super) fn entry_and_exit(&mut self, state: &State) {
        let is_timer = |rule: &&Rule| matches!(rule.trigger, Trigger::After(_) | Trigger::Every(_));
        let timers: Vec<_> = self.rules[state.id.index()].iter().copied().filter(is_timer).collect();
        if !state.enter.is_empty() || !timers.is_empty() {
            self.element("onentry", &[], |writer| {
                writer.block(&state.enter, None);
                timers.iter().for_each(|rule| writer.start_timer(rule, state));
            });
        }
        if !state.exit.is_empty() || !timers.is_empty() {
            self.element("onexit", &[], |writer| {
                timers.iter().for_each(|rule| writer.element("cancel", &[("sendid", &timer(rule, state))], |_| {}));
                writer.block(&state.exit, None);
            });
        }
    }

    fn start_timer(&mut self, rule: &Rule, state: &State) {
        let (Trigger::After(delay) | Trigger::Every(delay)) = &rule.trigger else { return };
        let (attribute, value) = match &delay.kind {
            ExprKind::Value(Value::Duration(fixed)) => ("delay", format!("{}s", fixed.as_secs_f64())),
            _ => ("delayexpr", format!("{} + 'ms'", self.operand(delay, None))),
        };
        let name = timer(rule, state);
        self.element("send", &[("id", &name), ("event", &name), (attribute, &value)], |_| {});
    }

    pub(super) fn transitions(&mut self, state: &State) {
        let mut rules = self.rules[state.id.index()].clone();
        rules.retain(|rule| !is_for_parent(rule, state));
        // One written rule is one transition, unless its events each need something of their own.
        let is_alike = |a: &&Rule, b: &&Rule| {
            let has_payload = |rule: &Rule| rule.event().is_some_and(|event| !self.machine[event].payload.is_empty());
            let is_outranked = a.rank != Rank::Named && state.parent.is_some();
            a.span == b.span && a.ending == b.ending && !has_payload(a) && !has_payload(b) && !is_outranked
        };
        for alike in rules.chunk_by(is_alike).collect::<Vec<_>>() {
            self.transition(alike, state);
        }
        let machine = self.machine;
        for child in state.children.iter().map(|&child| &machine[child]) {
            for rule in self.rules[child.id.index()].clone().into_iter().filter(|rule| is_for_parent(rule, child)) {
                self.transition(&[rule], child);
            }
        }
    }

    fn transition(&mut self, alike: &[&Rule], state: &State) {
        let rule = alike[0];
        if let Some(needs) = &rule.needs {
            self.refuse(needs.span, "`needs`, which reads another row");
        }
        let verdict = if let Ending::Verdict(verdict) = rule.ending { Some(verdict) } else { None };
        if verdict.into_iter().chain(rule.otherwise).any(|verdict| matches!(verdict, Verdict::Retry | Verdict::Lookup))
        {
            self.warn(rule.span, "SCXML cannot hold an event for later, so there this rule discards it");
        }
        if state.kind == StateKind::Final && !is_for_parent(rule, state) {
            // Discarding the event is all that a `<final>` can do, and all that most such rules ask.
            if !rule.block.is_empty() || !rule.targets().is_empty() {
                self.refuse(rule.span, "a rule that acts in a final state");
            }
            return;
        }
        let Some(mut conditions) = self.unless_outranked(rule, state) else { return };
        conditions.extend(is_for_parent(rule, state).then(|| format!("In('{}')", self.names.state(state.id))));
        let fallback = conditions.join(" && ");
        conditions.extend(
            rule.guard
                .iter()
                .map(|guard| match conditions.is_empty() {
                    true => self.script(guard, rule.event()),
                    false => self.operand(guard, rule.event()),
                })
                .next(),
        );
        let event = match &rule.trigger {
            Trigger::Event(_) => {
                let descriptors =
                    alike.iter().filter_map(|rule| rule.event()).flat_map(|it| self.names.descriptors(it));
                descriptors.map(String::as_str).collect::<Vec<_>>().join(" ")
            }
            Trigger::Auto => String::new(),
            Trigger::Done(finished) => format!("done.state.{}", self.names.state(finished.unwrap_or(state.id))),
            Trigger::After(_) | Trigger::Every(_) => timer(rule, state),
        };
        let target = self.names.states_of(rule.targets());
        let kind = if matches!(rule.ending, Ending::Move { internal: true, .. }) { "internal" } else { "" };
        let repeats = matches!(rule.trigger, Trigger::Every(_));
        let (cond, payload) = (conditions.join(" && "), self.payload_note(rule.event()));
        let attributes =
            [("event", &*event), ("cond", &cond), ("target", &target), ("type", kind), ("fsm:payload", &payload)];
        self.element("transition", &attributes, |writer| {
            writer.block(&rule.block, rule.event());
            if repeats && (target.is_empty() || !kind.is_empty()) {
                writer.start_timer(rule, state);
            }
        });
        if rule.guard.is_some() && (repeats || rule.otherwise.is_some()) {
            self.element("transition", &[("event", &event), ("cond", &fallback)], |writer| {
                if repeats {
                    writer.start_timer(rule, state);
                }
            });
        }
    }

    /// SCXML always asks the innermost state first, but a wildcard waits for the ancestors' rules. These are the
    /// conditions under which none of those fires, or `None` if one always does.
    fn unless_outranked(&mut self, rule: &Rule, state: &State) -> Option<Vec<String>> {
        let machine = self.machine;
        let ancestors = machine.lineage(state.id).skip(1);
        let above =
            ancestors.flat_map(|ancestor| self.rules[ancestor.index()].iter().take_while(|it| it.rank < rule.rank));
        let rivals: Vec<_> = above.copied().filter(|it| it.event().is_some() && it.event() == rule.event()).collect();
        let guards = rivals.into_iter().map(|rival| rival.guard.as_ref().filter(|_| rival.falls_through()));
        guards.map(|guard| Some(format!("!{}", self.operand(guard?, rule.event())))).collect()
    }
}

/// A `<final>` has no transitions, so a wildcard's `stay` there is written in the state around it.
fn is_for_parent(rule: &Rule, state: &State) -> bool {
    state.kind == StateKind::Final && matches!(rule.rank, Rank::AnyState | Rank::AnyEventAnyState)
}

/// The name of a timer's event, and the id of its `<send>`.
fn timer(rule: &Rule, state: &State) -> String {
    format!("timer-{}-{}", state.name, rule.id.0)
}
