//! `fromset coverage`.

mod trace;

pub(super) use trace::{Exercised, exercised};

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use fromset_compiler::Compiled;
use fromset_compiler::emit::diagram::Options;
use fromset_compiler::matrix::{Matrix, Origin};
use serde::{Serialize, Serializer};

use super::diagram;
use crate::input::{Target, matrix_of};
use crate::{Error, Exit, output};

/// Count the pairs that are written, derived and defaulted, and those that traces missed
///
/// A trace comes from `fromset run --trace`, or from `FROMSET_TRACE=FILE cargo test`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Trace files, or - for stdin
    #[arg(value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Exit with 1 if the traces exercise less than this share of a machine's pairs
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min: Option<f64>,
    /// A report, or a diagram coloured by coverage [default: by the extension of OUT, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Dot,
    Svg,
    Mermaid,
}

impl Format {
    fn of(path: &Path) -> Result<Self, Error> {
        Ok(match diagram::Format::of(path)? {
            Some(diagram::Format::Dot) => Self::Dot,
            Some(diagram::Format::Svg) => Self::Svg,
            Some(diagram::Format::Mermaid) => Self::Mermaid,
            None if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) => Self::Json,
            None => Self::Text,
        })
    }
}

#[derive(Debug, thiserror::Error)]
enum CallError {
    #[error("expected a number from 0 to 100")]
    Percentage,
    #[error("stdin can hold the source or a trace, but not both")]
    StdinTwice,
}

fn percentage(text: &str) -> Result<f64, CallError> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or(CallError::Percentage)
}

pub fn run(args: Args) -> Result<Exit, Error> {
    if crate::input::is_dash(&args.target.file) && args.traces.contains(&args.target.file) {
        return Err(CallError::StdinTwice.into());
    }
    let format = args.format.map_or_else(|| args.output.as_deref().map_or(Ok(Format::Text), Format::of), Ok)?;
    let loaded = args.target.load_unproved()?;
    let exercised = exercised(&args.traces, &loaded.analysis.machines)?;
    let mut coverages = Vec::new();
    for compiled in &loaded.machines {
        let exercised = &exercised[&compiled.machine.name];
        coverages.push(Coverage::new(compiled, matrix_of(compiled)?, exercised, !args.traces.is_empty()));
    }

    let draw = |format| {
        let compiled = loaded.only()?;
        let is_exercised = |event, at| exercised[&compiled.machine.name].contains(&(event, at));
        diagram::render(compiled, &Options { exercised: Some(&is_exercised), ..Options::default() }, format)
    };
    let text = match format {
        Format::Text => coverages.iter().map(Coverage::to_string).collect::<Vec<_>>().join("\n"),
        Format::Json => {
            coverages.iter().map(|it| Ok(serde_json::to_string(it)? + "\n")).collect::<Result<_, Error>>()?
        }
        Format::Dot => draw(diagram::Format::Dot)?,
        Format::Svg => draw(diagram::Format::Svg)?,
        Format::Mermaid => draw(diagram::Format::Mermaid)?,
    };
    output::write_or_print(args.output.as_deref(), &text)?;

    let min = args.min.unwrap_or(0.0);
    coverages.retain(|coverage| (coverage.exercised as f64) * 100.0 < min * coverage.pairs as f64);
    for coverage in &coverages {
        let (machine, share) = (coverage.machine, coverage.share(coverage.exercised));
        let cause = if args.traces.is_empty() { ", since no trace was given" } else { "" };
        output::say(format_args!("error: {share} of the pairs of `{machine}` were exercised{cause}; --min is {min}%"));
    }
    Ok(Exit::findings_if(!coverages.is_empty()))
}

#[derive(Serialize)]
struct Coverage<'a> {
    machine: &'a str,
    pairs: usize,
    written: usize,
    derived: usize,
    defaulted: usize,
    exercised: usize,
    missed: AllMissed<'a>,
    #[serde(skip)]
    has_traces: bool,
}

#[derive(Serialize)]
struct Missed<'a> {
    event: &'a str,
    state: &'a str,
    #[serde(skip)]
    verdict: &'static str,
    #[serde(skip)]
    origin: Origin,
}

/// There may be millions, so they are never held at once.
struct AllMissed<'a> {
    compiled: &'a Compiled,
    matrix: &'a Matrix,
    exercised: &'a Exercised,
}

impl AllMissed<'_> {
    fn iter(&self) -> impl Iterator<Item = Missed<'_>> {
        let Self { compiled, matrix, exercised } = self;
        matrix.pairs().filter(|pair| !exercised.contains(pair)).map(|(event, at)| Missed {
            event: &compiled.machine[event].name,
            state: &matrix[at].name,
            verdict: matrix.answer(event, at).map_or("depends", |answer| answer.verdict().name()),
            origin: matrix.cell(event, at).origin,
        })
    }
}

impl Serialize for AllMissed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'a> Coverage<'a> {
    fn new(compiled: &'a Compiled, matrix: &'a Matrix, exercised: &'a Exercised, has_traces: bool) -> Self {
        let count = |origin| matrix.pairs().filter(|&(event, at)| matrix.cell(event, at).origin == origin).count();
        Self {
            machine: &compiled.machine.name,
            pairs: compiled.machine.events.len() * matrix.positions().len(),
            written: count(Origin::Written),
            derived: count(Origin::Derived),
            defaulted: count(Origin::Default),
            exercised: exercised.len(),
            missed: AllMissed { compiled, matrix, exercised },
            has_traces,
        }
    }

    /// Rounded down, so that only all of them are 100%.
    fn share(&self, count: usize) -> String {
        let tenths = (count as u64 * 1000).checked_div(self.pairs as u64).unwrap_or(1000);
        format!("{}.{}%", tenths / 10, tenths % 10)
    }
}

impl Display for Coverage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.machine, output::count(self.pairs, "pair"))?;
        let origins = [("written", self.written), ("derived", self.derived), ("defaulted", self.defaulted)];
        let traced = [("exercised", self.exercised), ("missed", self.pairs - self.exercised)];
        let width = self.pairs.to_string().len();
        for (label, count) in origins.into_iter().chain(traced.into_iter().filter(|_| self.has_traces)) {
            writeln!(f, "  {label:9}  {count:width$}  {:>6}", self.share(count))?;
        }
        if !self.has_traces {
            return Ok(());
        }
        let pair = |missed: &Missed| format!("{} in {}", missed.event, missed.state);
        let width = self.missed.iter().map(|missed| pair(&missed).chars().count()).max().unwrap_or(0);
        for missed in self.missed.iter() {
            writeln!(f, "    {:width$}  {:7}  {}", pair(&missed), missed.verdict, missed.origin.name())?;
        }
        Ok(())
    }
}
