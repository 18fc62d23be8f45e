//! Why a pair has its verdict, in words.

use fromset_core::{Order, Reason};

use crate::diagnostic::listing;
use crate::matrix::{Case, Condition, Matrix, Origin, PositionId, Step};
use crate::model::{EventId, Machine, Reordering, RuleId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// "Paid in Draft: retry (derived)".
    pub headline: String,
    /// Whole sentences, with names in backticks.
    pub reasons: Vec<String>,
    /// The rules that were written for the pair, in the order in which they are tried.
    pub rules: Vec<RuleId>,
}

pub fn explain(machine: &Machine, matrix: &Matrix, event: EventId, at: PositionId) -> Explanation {
    let pair = Pair { machine, matrix, event, at };
    let origin = matrix.cell(event, at).origin;
    let cases = matrix.cases(event, at);
    let verdict = matrix.answer(event, at).map_or_else(|| "depends".to_owned(), |answer| answer.describe(matrix));
    let headline = format!("{} in {}: {verdict} ({})", machine[event].name, matrix[at].name, origin.name());

    let mut reasons = vec![pair.from_set()];
    let meets_stamps = cases.iter().any(|case| case.conditions.contains(&Condition::Newer));
    if meets_stamps
        || origin == Origin::Derived
        || cases.iter().any(|case| matches!(case.answer.reason, Reason::Early | Reason::Late))
    {
        reasons.extend(pair.standing());
    }
    reasons.extend(cases.iter().map(|case| pair.conclusion(case)));
    reasons.extend(pair.out_of_turn());

    let mut rules: Vec<RuleId> = matrix.alternatives(event, at).iter().map(|alternative| alternative.rule).collect();
    rules.dedup();
    Explanation { headline, reasons, rules }
}

struct Pair<'a> {
    machine: &'a Machine,
    matrix: &'a Matrix,
    event: EventId,
    at: PositionId,
}

impl Pair<'_> {
    #[expect(clippy::wrong_self_convention, reason = "FROM set is the language's term")]
    fn from_set(&self) -> String {
        let name = &self.machine[self.event].name;
        let from = &self.matrix.row(self.event).from;
        if from.is_empty() {
            return format!("No rule applies `{name}` anywhere.");
        }
        format!("`{name}` applies from {}.", listing(from.iter().map(|&at| &self.matrix[at].name), "or"))
    }

    fn out_of_turn(&self) -> Option<String> {
        let text = match self.machine.reordering.filter(|_| !self.machine[self.event].is_command)? {
            Reordering::Sequence { .. } => {
                "That is for the row's next number, which the event takes even if it is rejected. A later number is \
                 `retry`, and an earlier one `ignore`."
            }
            Reordering::Replay(_) => {
                "That is for the state in which the event sorts among those that the row keeps, wherever the row is now."
            }
        };
        Some(text.to_owned())
    }

    fn route(&self, steps: &[Step]) -> String {
        listing(steps.iter().map(|step| step.event.map_or("a timer", |event| &self.machine[event].name)), "and then")
    }

    /// Whether the event is ahead and whether it is behind, each with the path that shows it.
    fn standing(&self) -> [String; 2] {
        let matrix = self.matrix;
        let row = self.matrix.row(self.event);
        let name = &self.machine[self.event].name;
        let state = &matrix[self.at].name;
        let ahead = match matrix.graph.path(&[self.at], |at| row.from.binary_search(&at).is_ok()) {
            None => format!("It cannot be still to come: `{state}` leads to none of those."),
            Some((_, steps)) => match steps.last() {
                None => format!("It can be still to come: `{state}` is in that FROM set."),
                Some(last) => format!(
                    "It can be still to come: `{state}` reaches `{}` by {}.",
                    matrix[last.to].name,
                    self.route(&steps)
                ),
            },
        };
        let behind = match matrix.graph.path(&row.results, |at| at == self.at) {
            None => format!("It cannot have happened yet: nothing that `{name}` ends in leads to `{state}`."),
            Some((_, steps)) if steps.is_empty() => {
                format!("It can have happened already: `{name}` ends in `{state}`.")
            }
            Some((result, steps)) => {
                format!(
                    "It can have happened already: it ends in `{}`, which reaches `{state}` by {}.",
                    matrix[result].name,
                    self.route(&steps)
                )
            }
        };
        [ahead, behind]
    }

    fn conclusion(&self, case: &Case<'_>) -> String {
        let machine = self.machine;
        let answer = case.answer;
        let why = match answer.reason {
            Reason::NoRule if machine.numbers(self.event).is_some() => "no rule covers the pair".to_owned(),
            Reason::NoRule if machine.delivery() == Order::Ordered => {
                "no rule covers the pair, and ordered delivery rejects such pairs".to_owned()
            }
            Reason::NoRule => "no rule covers the pair, and a command is never early or late".to_owned(),
            Reason::Tie if self.matrix.row(self.event).ambiguous.contains(&self.at) => {
                "the pair is ambiguous, since no stamp tells early from late".to_owned()
            }
            Reason::Late if !self.matrix.late_rules(self.event).is_empty() => {
                format!("{}; it still records its fields", answer.reason)
            }
            reason @ Reason::Named(_) => format!("the rule rejects it as `{}`", self.machine.explain(reason)),
            reason => reason.to_string(),
        };
        let verdict = answer.describe(self.matrix);
        if case.conditions.is_empty() {
            return format!("So `{verdict}`: {why}.");
        }
        format!("Case `{}` is `{verdict}`: {why}.", case.when(machine))
    }
}
