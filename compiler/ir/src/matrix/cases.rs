//! A pair's decision as a flat list of cases, which is how people and the lock file read it.

use fromset_core::{Reason, Verdict};

use super::{Decision, Matrix, PositionId, Test};
use crate::model::{EventId, Machine, RuleId};

/// One path through a pair's decision. A pair that depends on nothing has one case, with no conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case<'a> {
    /// Everything that was tested on the way, in order.
    pub conditions: Vec<Condition<'a>>,
    pub answer: Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    pub reason: Reason,
    /// The state after an `apply`.
    pub to: Option<PositionId>,
    /// The rule that applies.
    pub rule: Option<RuleId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition<'a> {
    Newer,
    Older,
    /// An equal stamp, after any event that has no `SameAfter` case.
    Same,
    SameAfter(EventId),
    Holds(&'a Test),
    Fails(&'a Test),
    NeedMet(RuleId),
    NeedPending(RuleId),
    NeedImpossible(RuleId),
}

impl Answer {
    pub fn verdict(self) -> Verdict {
        self.reason.verdict()
    }

    /// "apply -> Paid", or just the verdict.
    pub fn describe(self, matrix: &Matrix) -> String {
        self.to.map_or_else(|| self.verdict().to_string(), |to| format!("apply -> {}", matrix[to].name))
    }
}

impl Case<'_> {
    /// Its conditions in words, such as `newer`, `same after Paid`, a guard's text, or `else`.
    ///
    /// Cases are tried in order, so a failed test goes without saying unless nothing follows it.
    pub fn when(&self, machine: &Machine) -> String {
        let need = |rule: RuleId, standing: &str| match &machine[rule].needs {
            Some(needs) => format!("{}({}) {standing} {}", needs.machine, needs.key.text, needs.reached),
            None => String::new(),
        };
        let last = self.conditions.len().saturating_sub(1);
        let words = self.conditions.iter().enumerate().filter_map(|(index, condition)| {
            Some(match *condition {
                Condition::Newer => "newer".to_owned(),
                Condition::Older => "older".to_owned(),
                Condition::Same => "same".to_owned(),
                Condition::SameAfter(event) => format!("same after {}", machine[event].name),
                Condition::Holds(Test::Guard(rule)) => machine[*rule].guard.as_ref()?.text.clone(),
                Condition::Holds(Test::Chart(text)) => text.to_string(),
                Condition::Fails(_) => (index == last).then(|| "else".to_owned())?,
                Condition::NeedMet(rule) => need(rule, "reached"),
                Condition::NeedPending(rule) => need(rule, "may reach"),
                Condition::NeedImpossible(rule) => need(rule, "cannot reach"),
            })
        });
        words.collect::<Vec<_>>().join(", ")
    }
}

impl Matrix {
    /// The cases of a pair, in the order in which they are tried.
    pub fn cases(&self, event: EventId, at: PositionId) -> Vec<Case<'_>> {
        let mut collector = Collector { at, path: Vec::new(), cases: Vec::new() };
        collector.collect(&self.cell(event, at).decision);
        collector.cases.iter_mut().for_each(|case| case.answer.reason = self.row(event).told(case.answer.reason));
        collector.cases
    }

    /// A pair's cases on one line. `name` spells each target.
    pub fn describe<'a>(
        &self,
        machine: &Machine,
        event: EventId,
        at: PositionId,
        name: impl Fn(PositionId) -> &'a str,
    ) -> String {
        let cases = self.cases(event, at).into_iter().map(|case| {
            let answer =
                case.answer.to.map_or_else(|| case.answer.verdict().to_string(), |to| format!("apply -> {}", name(to)));
            if case.conditions.is_empty() { answer } else { format!("{}: {answer}", case.when(machine)) }
        });
        cases.collect::<Vec<_>>().join("; ")
    }

    /// The answer of a pair that depends on nothing.
    pub fn answer(&self, event: EventId, at: PositionId) -> Option<Answer> {
        answer(&self.cell(event, at).decision, at).map(|it| Answer { reason: self.row(event).told(it.reason), ..it })
    }
}

fn answer(decision: &Decision, at: PositionId) -> Option<Answer> {
    Some(match decision {
        Decision::Apply(apply) => {
            Answer { reason: apply.reason(), to: Some(apply.motion.target(at)), rule: Some(apply.rule) }
        }
        other => refusal(other.settled()?),
    })
}

fn refusal(reason: Reason) -> Answer {
    Answer { reason, to: None, rule: None }
}

struct Collector<'a> {
    at: PositionId,
    path: Vec<Condition<'a>>,
    cases: Vec<Case<'a>>,
}

impl<'a> Collector<'a> {
    fn collect(&mut self, decision: &'a Decision) {
        match decision {
            Decision::Apply(_) | Decision::Refuse(_) => {
                self.cases
                    .extend(answer(decision, self.at).map(|answer| Case { conditions: self.path.clone(), answer }));
            }
            Decision::If { test, then, otherwise } => {
                self.under(Condition::Holds(test), then);
                self.under(Condition::Fails(test), otherwise);
            }
            Decision::Needs { rule, met, pending } => {
                self.under(Condition::NeedMet(*rule), met);
                self.refuse(Condition::NeedPending(*rule), *pending);
                self.refuse(Condition::NeedImpossible(*rule), Reason::NeedImpossible);
            }
            Decision::Stamp(by) => {
                self.under(Condition::Newer, &by.newer);
                self.under(Condition::Older, &by.older);
                for &event in &by.same_after {
                    self.under(Condition::SameAfter(event), &by.newer);
                }
                self.under(Condition::Same, &by.same);
            }
        }
    }

    fn under(&mut self, condition: Condition<'a>, decision: &'a Decision) {
        self.path.push(condition);
        self.collect(decision);
        self.path.pop();
    }

    fn refuse(&mut self, condition: Condition<'a>, reason: Reason) {
        let conditions = self.path.iter().copied().chain([condition]).collect();
        self.cases.push(Case { conditions, answer: refusal(reason) });
    }
}
