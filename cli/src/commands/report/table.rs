//! Prints the step programs as JSON. The page's script runs them, and decides nothing itself.

use std::collections::HashMap;

use fromset_compiler::Compiled;
use fromset_compiler::explain::{Explanation, explain};
use fromset_compiler::matrix::{Matrix, PositionId};
use fromset_compiler::model::{EventId, Machine, StateId};
use fromset_compiler::program::{EventPrograms, Lowering, Op, Program, Test};
use fromset_compiler::source::Source;
use fromset_core::Reason;
use serde::Serialize;

#[derive(Serialize)]
pub struct Table<'a> {
    initial: u32,
    positions: Vec<Position<'a>>,
    events: Vec<Event<'a>>,
    /// The moves that timers make, as a source and a target.
    timers: Vec<(u32, u32)>,
    timer: Choice,
    resync: Choice,
    /// Under `by sequence`, a row's first number.
    first: Option<u64>,
    replays: bool,
    /// What the page cannot know, and asks the reader.
    #[serde(skip)]
    pub questions: Vec<Question>,
}

pub struct Question {
    pub text: String,
    pub answers: &'static [&'static str],
}

#[derive(Serialize)]
struct Position<'a> {
    name: &'a str,
    /// Its leaves and their ancestors.
    states: Vec<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    name: &'a str,
    stamped: bool,
    programs: Vec<Choice>,
    /// By position, like `why`.
    program_of: Vec<u32>,
    why: Vec<Why>,
}

#[derive(Serialize)]
struct Why {
    headline: String,
    reasons: Vec<String>,
    /// Each with its line number.
    rules: Vec<String>,
}

/// A program, without what it does to fields and effects.
#[derive(Serialize)]
#[serde(untagged)]
enum Choice {
    End {
        verdict: &'static str,
        reason: String,
        changes: Vec<Change>,
    },
    /// One choice for each of the question's answers.
    Ask {
        question: usize,
        choices: Vec<Choice>,
    },
    If {
        test: Condition,
        then: Box<Choice>,
        otherwise: Box<Choice>,
    },
}

#[derive(Serialize)]
#[serde(tag = "op", content = "of", rename_all = "camelCase")]
enum Change {
    SetState(u32),
    TakeState,
    RaiseStamp,
    SetMover(Option<u32>),
}

#[derive(Serialize)]
#[serde(tag = "test", content = "of", rename_all = "camelCase")]
enum Condition {
    /// The first answer to this question.
    Answered(usize),
    /// The sign of the stamp's difference from the row's.
    Stamp(i8),
    MovedBy(Vec<u32>),
    Any(Vec<Condition>),
    All(Vec<Condition>),
}

impl<'a> Table<'a> {
    pub fn of(compiled: &'a Compiled, matrix: &'a Matrix, source: &Source) -> Self {
        let machine = &compiled.machine;
        let positions = matrix.positions().map(|at| {
            let lineage = |&leaf: &StateId| machine.lineage(leaf);
            Position {
                name: &matrix[at].name,
                states: matrix[at].leaves.iter().flat_map(lineage).map(|it| it.0).collect(),
            }
        });
        let lowering = Lowering(compiled);
        let mut printer = Printer { compiled, questions: Vec::new(), numbers: HashMap::new() };
        let events = machine.events.iter().map(|event| {
            let EventPrograms { programs, program_of } = lowering.outlines(matrix, event.id);
            Event {
                name: &event.name,
                stamped: machine.delivery().has_stamps() && !event.is_command,
                programs: programs.iter().map(|program| printer.program(program)).collect(),
                program_of,
                why: matrix.positions().map(|at| why(machine, matrix, event.id, at, source)).collect(),
            }
        });
        Self {
            initial: matrix.initial().0,
            positions: positions.collect(),
            events: events.collect(),
            timers: matrix.written.timed.iter().map(|(from, to)| (from.0, to.0)).collect(),
            timer: printer.program(&lowering.timer()),
            resync: printer.program(&lowering.resync()),
            first: machine.first_number(),
            replays: machine.replay().is_some(),
            questions: printer.questions,
        }
    }
}

fn why(machine: &Machine, matrix: &Matrix, event: EventId, at: PositionId, source: &Source) -> Why {
    // A rule is repeated for every pair that it covers, so a long one is cut short.
    const LONGEST_RULE: usize = 400;
    let Explanation { headline, reasons, rules } = explain(machine, matrix, event, at);
    let rules = rules.into_iter().map(|rule| {
        let span = machine[rule].span;
        let text = &source.text()[span.range()];
        let (shown, rest) = text.split_at(text.floor_char_boundary(LONGEST_RULE));
        format!("line {}: {shown}{}", source.line_and_column(span.start).0, if rest.is_empty() { "" } else { "…" })
    });
    Why { headline, reasons, rules: rules.collect() }
}

struct Printer<'a> {
    compiled: &'a Compiled,
    questions: Vec<Question>,
    numbers: HashMap<String, usize>,
}

impl Printer<'_> {
    fn program(&mut self, program: &Program) -> Choice {
        match program {
            Program::End(ops, reason) => self.end(ops, *reason),
            Program::If(test, then, otherwise) => Choice::If {
                test: self.test(test),
                then: Box::new(self.program(then)),
                otherwise: Box::new(self.program(otherwise)),
            },
            Program::Needs { rule, met, pending } => {
                let needs = self.compiled.machine[*rule].needs.as_ref();
                let text =
                    needs.map(|needs| format!("{}({}) reached {}", needs.machine, needs.key.text, needs.reached));
                let question = self.ask(text.unwrap_or_default(), &["yes", "not yet", "never will"]);
                let choices = vec![self.program(met), self.end(&[], *pending), self.end(&[], Reason::NeedImpossible)];
                Choice::Ask { question, choices }
            }
            // Of a timer or a resync. The reader picks the state where the engine would end.
            Program::Plan(plan) => self.end(&[&[Op::TakeState], &plan.if_moved[..]].concat(), plan.reason),
        }
    }

    fn end(&self, ops: &[Op], reason: Reason) -> Choice {
        let change = |op: &Op| match op {
            Op::SetState(state) => state.position(self.compiled).map(|to| Change::SetState(to.0)),
            Op::TakeState => Some(Change::TakeState),
            Op::RaiseStamp => Some(Change::RaiseStamp),
            Op::SetMover(event) => Some(Change::SetMover(event.map(|event| event.0))),
            _ => None,
        };
        let changes = ops.iter().filter_map(change).collect();
        Choice::End { verdict: reason.verdict().name(), reason: self.compiled.machine.explain(reason), changes }
    }

    fn test(&mut self, test: &Test) -> Condition {
        let text = match test {
            Test::Guard(rule) => self.compiled.machine[*rule].guard.as_ref().map_or("", |guard| &guard.text),
            Test::Words(words) => words,
            Test::Owes(_) | Test::Not(_) => unreachable!("these pick effects, which the page leaves out"),
            Test::Holds(condition) => &condition.text,
            Test::Remembers(..) => unreachable!("only an unrolled program has it"),
            Test::Stamp(side) => return Condition::Stamp(*side as i8),
            Test::MovedBy(events) => return Condition::MovedBy(events.iter().map(|event| event.0).collect()),
            Test::Any(tests) => return Condition::Any(tests.iter().map(|test| self.test(test)).collect()),
            Test::All(tests) => return Condition::All(tests.iter().map(|test| self.test(test)).collect()),
        };
        Condition::Answered(self.ask(text.to_owned(), &["holds", "does not hold"]))
    }

    fn ask(&mut self, text: String, answers: &'static [&'static str]) -> usize {
        *self.numbers.entry(text.clone()).or_insert_with(|| {
            self.questions.push(Question { text, answers });
            self.questions.len() - 1
        })
    }
}
