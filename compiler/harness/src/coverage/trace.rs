//! Reads traces: the lines of `run --trace`, and those that generated machines record in tests.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use fromset_core::Verdict;
use fromset_ir::Compiled;
use fromset_ir::diagnostic::listing;
use fromset_ir::matrix::PositionId;
use fromset_ir::model::EventId;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::choice::ChoiceError;
use fromset_records::utf8;

const LINE_BYTES: u64 = 32 << 20;

/// The pairs of one machine that some delivery met.
pub type Exercised = HashSet<(EventId, PositionId)>;

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error("cannot read {name}: {source}")]
    Unreadable { name: String, source: io::Error },
    #[error("{name}:{line}: {cause}")]
    Line { name: String, line: usize, cause: Cause },
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("the line is longer than the limit of {} MiB", LINE_BYTES >> 20)]
    TooLong,
    #[error("a trace has one JSON object on each line, and this is none: {0}")]
    Json(String),
    #[error("the line has no `{0}`, so it is not from a trace; make one with `fromset run --trace`")]
    Lacks(&'static str),
    #[error("the trace does not fit the source: {0}")]
    Unknown(#[from] ChoiceError),
}

#[derive(Deserialize)]
struct Line {
    machine: Option<String>,
    event: Option<String>,
    from: Option<String>,
    resync: Option<IgnoredAny>,
    timer: Option<IgnoredAny>,
    #[serde(default)]
    duplicate: bool,
}

/// What has been read of the traces of one source.
pub struct Traces<'a> {
    counters: Vec<Counter<'a>>,
    strangers: BTreeSet<String>,
}

impl<'a> Traces<'a> {
    /// Give it every machine of the source.
    pub fn new(machines: &'a [Arc<Compiled>]) -> Self {
        Self { counters: machines.iter().map(|compiled| Counter::new(compiled)).collect(), strangers: BTreeSet::new() }
    }

    /// Counts the steps of one trace. Errors give its `name`.
    pub fn read(&mut self, name: &str, input: &mut dyn Read) -> Result<(), TraceError> {
        let unreadable = |source| TraceError::Unreadable { name: name.to_owned(), source };
        let mut reader = BufReader::new(utf8(input).map_err(unreadable)?);
        let mut bytes = Vec::new();
        for line in 1.. {
            bytes.clear();
            if reader.by_ref().take(LINE_BYTES + 1).read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
                break;
            }
            let counted = count_line(&bytes, &mut self.counters, &mut self.strangers);
            counted.map_err(|cause| TraceError::Line { name: name.to_owned(), line, cause })?;
        }
        Ok(())
    }

    /// Some of the machines that the traces hold and the source does not, if there are any.
    pub fn strangers(&self) -> Option<String> {
        let names = self.strangers.iter().take(8).map(|name| name.escape_debug());
        (!self.strangers.is_empty()).then(|| listing(names, "and"))
    }

    /// By the declared name of the machine.
    pub fn exercised(self) -> HashMap<String, Exercised> {
        self.counters.into_iter().map(|counter| (counter.compiled.machine.name.clone(), counter.exercised)).collect()
    }
}

fn count_line(bytes: &[u8], counters: &mut [Counter], strangers: &mut BTreeSet<String>) -> Result<(), Cause> {
    if bytes.len() as u64 > LINE_BYTES {
        return Err(Cause::TooLong);
    }
    // Traces are often joined with `cat`, so any line may start with a BOM or hold two objects.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    for line in serde_json::Deserializer::from_slice(bytes).into_iter() {
        let cause = |error: serde_json::Error| Cause::Json(error.to_string().replace(" at line 1 ", " at "));
        count(line.map_err(cause)?, counters, strangers)?;
    }
    Ok(())
}

fn count(line: Line, counters: &mut [Counter], strangers: &mut BTreeSet<String>) -> Result<(), Cause> {
    if line.resync.is_some() || line.timer.is_some() {
        return Ok(());
    }
    let event = line.event.ok_or(Cause::Lacks("event"))?;
    let from = line.from.ok_or(Cause::Lacks("from"))?;
    // One recording holds the machines of other sources too.
    let is_meant =
        |counter: &&mut Counter| line.machine.as_ref().is_none_or(|name| *name == counter.compiled.machine.name);
    let results: Vec<_> =
        counters.iter_mut().filter(is_meant).map(|counter| counter.count(&event, &from, line.duplicate)).collect();
    strangers.extend(line.machine.filter(|_| results.is_empty()));
    let fits_one = results.iter().any(Result::is_ok);
    Ok(results.into_iter().find(|_| !fits_one).unwrap_or(Ok(()))?)
}

struct Counter<'a> {
    compiled: &'a Compiled,
    events: HashMap<&'a str, Option<EventId>>,
    states: HashMap<&'a str, PositionId>,
    exercised: Exercised,
}

impl<'a> Counter<'a> {
    /// Of two spellings that clash, the one that a trace uses comes last, and so wins.
    fn new(compiled: &'a Compiled) -> Self {
        let declared = || compiled.machine.events.iter();
        let stored = declared().map(|event| (event.stored.as_str(), event.snapshot.is_none().then_some(event.id)));
        // A snapshot with a status that is none of its targets has no row in the matrix.
        let snapshots = declared().filter_map(|event| Some((event.snapshot.as_ref()?.name.as_str(), None)));
        let events = stored.chain(snapshots).chain(declared().map(|event| (event.name.as_str(), Some(event.id))));
        let states = compiled.matrix.iter().flat_map(|matrix| {
            let declared = matrix.positions().map(|id| (matrix[id].name.as_str(), id));
            declared.chain(matrix.positions().map(|id| (matrix[id].stored.as_str(), id)))
        });
        Self { compiled, events: events.collect(), states: states.collect(), exercised: Exercised::new() }
    }

    fn count(&mut self, event: &str, from: &str, is_duplicate: bool) -> Result<(), ChoiceError> {
        let Some(matrix) = &self.compiled.matrix else { return Ok(()) };
        let events = self.compiled.machine.events.iter().map(|event| event.name.as_str());
        let event = self.events.get(event).ok_or_else(|| ChoiceError::unknown("event", event, events))?;
        let states = matrix.positions().map(|id| matrix[id].stored.as_str());
        let from = self.states.get(from).ok_or_else(|| ChoiceError::unknown("state", from, states))?;
        // An event that was dropped for its id shows nothing of a pair that would have done something else.
        let ignores = |event| matrix.answer(event, *from).is_some_and(|answer| answer.verdict() == Verdict::Ignore);
        self.exercised.extend(event.filter(|&event| !is_duplicate || ignores(event)).map(|event| (event, *from)));
        Ok(())
    }
}
