//! How a run went, for people and as JSON.

use std::fmt::{self, Display};

use fromset_ir::matrix::PositionId;
use fromset_ir::model::EventId;
use fromset_testing::conformance::{Failure, Shuffled, Tried};
use serde::Serialize;

use super::error::Broken;
use super::reference::Reference;
use crate::text::{Padded, width};

pub struct Report<'a> {
    pub model: &'a Reference<'a>,
    /// The rows of the matrix that are tested.
    events: Vec<EventId>,
    /// In the order of `planned`. If the handler broke, they stop before that pair.
    pub pairs: Vec<Tried<PositionId>>,
    pub histories: usize,
    pub seed: u64,
    pub shuffled: Option<Shuffled<PositionId>>,
    pub broken: Option<Broken>,
    pub has_looked_up: bool,
}

/// One pair's result.
pub struct PairResult<'a> {
    pub event: EventId,
    pub at: PositionId,
    pub verdict: &'static str,
    pub failure: Option<&'a Failure<PositionId>>,
    /// Why it was not tested.
    pub skipped: Option<&'static str>,
}

#[derive(Serialize)]
struct Json<'a> {
    machine: &'a str,
    passed: usize,
    failed: usize,
    skipped: usize,
    pairs: Vec<JsonPair<'a>>,
    histories: Option<JsonHistories>,
    error: Option<String>,
}

#[derive(Serialize)]
struct JsonPair<'a> {
    event: &'a str,
    state: &'a str,
    verdict: &'static str,
    result: &'static str,
    message: Option<String>,
}

#[derive(Serialize)]
struct JsonHistories {
    played: usize,
    failed: usize,
    seed: u64,
    smallest: Option<String>,
}

impl PairResult<'_> {
    fn result(&self) -> &'static str {
        self.failure.map(|_| "fail").or(self.skipped.map(|_| "skip")).unwrap_or("pass")
    }
}

impl<'a> Report<'a> {
    pub fn new(model: &'a Reference, events: Vec<EventId>, histories: usize, seed: u64) -> Self {
        Self { model, events, pairs: Vec::new(), histories, seed, shuffled: None, broken: None, has_looked_up: false }
    }

    pub fn planned(&self) -> impl Iterator<Item = (EventId, PositionId)> {
        self.events.iter().flat_map(|&event| self.model.matrix.positions().map(move |at| (event, at)))
    }

    pub fn lines(&self) -> impl Iterator<Item = PairResult<'_>> {
        // A pair that could not be reached is another's fault, unless no other has failed.
        let has_culprit = self.pairs.iter().any(|tried| matches!(tried, Tried::Failed(_)));
        self.planned().zip(&self.pairs).map(move |((event, at), tried)| {
            let (failure, skipped) = match tried {
                Tried::Passed => (None, None),
                Tried::Blocked(_) if has_culprit => (None, Some("a pair that leads to the state went wrong")),
                Tried::Failed(failure) | Tried::Blocked(failure) => (Some(failure), None),
                Tried::Skipped => (None, Some("no sender can send the event, or bring a row to the state")),
            };
            let verdict = self.model.matrix.answer(event, at).map_or("depends", |answer| answer.verdict().name());
            PairResult { event, at, verdict, failure, skipped }
        })
    }

    pub fn smallest(&self) -> Option<&Failure<PositionId>> {
        self.shuffled.as_ref()?.smallest.as_ref()
    }

    pub fn has_failed(&self) -> bool {
        self.count("fail") > 0 || self.smallest().is_some()
    }

    pub fn count(&self, result: &str) -> usize {
        self.lines().filter(|line| line.result() == result).count()
    }

    pub fn json(&self) -> serde_json::Result<String> {
        let model = self.model;
        let pair = |line: PairResult| JsonPair {
            event: &model.machine[line.event].name,
            state: &model.matrix[line.at].name,
            verdict: line.verdict,
            result: line.result(),
            message: line.failure.map(|failure| failure.summary(model)).or(line.skipped.map(str::to_owned)),
        };
        serde_json::to_string(&Json {
            machine: &model.machine.name,
            passed: self.count("pass"),
            failed: self.count("fail"),
            skipped: self.count("skip"),
            pairs: self.lines().map(pair).collect(),
            histories: self.shuffled.as_ref().map(|shuffled| JsonHistories {
                played: self.histories,
                failed: shuffled.failed,
                seed: self.seed,
                smallest: self.smallest().map(|failure| failure.story(model)),
            }),
            error: self.broken.as_ref().map(Broken::to_string),
        })
    }

    fn write_matrix(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let machine = self.model.machine;
        let matrix = self.model.matrix;
        let names = machine.events.iter().map(|event| &event.name).chain([&machine.name]);
        let first = names.map(|name| width(name)).max().unwrap_or(0);
        let mut write_row = |label: &str, cells: &mut dyn Iterator<Item = &str>| {
            let widths = matrix.positions().map(|at| width(&matrix[at].name).max(4));
            let cells: String = widths.zip(cells).map(|(width, cell)| format!("  {}", Padded(cell, width))).collect();
            writeln!(f, "{}{}", Padded(label, first), cells.trim_end())
        };
        write_row(&machine.name, &mut matrix.positions().map(|at| matrix[at].name.as_str()))?;
        let mut cells = self.lines().map(|line| if line.failure.is_some() { "FAIL" } else { line.result() });
        self.events.iter().try_for_each(|&event| write_row(&machine[event].name, &mut cells))
    }
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let model = self.model;
        self.write_matrix(f)?;
        for (line, failure) in self.lines().filter_map(|line| line.failure.map(|failure| (line, failure))) {
            write!(f, "\nFAIL {}\n{}", model.pair_name(line.event, line.at), failure.story(model))?;
        }
        if let Some(smallest) = self.smallest() {
            write!(f, "\nFAIL the smallest order of delivery that goes wrong\n{}", smallest.story(model))?;
        }

        write!(f, "\n{} of {} pairs passed", self.count("pass"), self.pairs.len())?;
        let mut reasons: Vec<_> = self.lines().filter_map(|line| line.skipped).collect();
        reasons.sort_unstable();
        for alike in reasons.chunk_by(|a, b| a == b) {
            write!(f, "; {} skipped, as {}", alike.len(), alike[0])?;
        }
        let failed = self.shuffled.as_ref().map_or(0, |shuffled| shuffled.failed);
        writeln!(f, "\n{} of {} histories passed (--seed {})", self.histories - failed, self.histories, self.seed)
    }
}
