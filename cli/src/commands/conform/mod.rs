//! `fromset conform`.

mod child;
mod given;
mod http;
mod junit;
mod lines;
mod model;
mod report;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use fromset_compiler::matrix::PositionId;
use fromset_compiler::model::{EventId, Machine};
use fromset_core::testing::{HISTORIES, Handler, Tester, Tried, block_on};
use indicatif::ProgressBar;

use self::model::Reference;
use self::report::Report;
use crate::input::{ChoiceError, Target};
use crate::{Error, Exit, output};

/// Drive a handler in any language through every pair, and through shuffled histories
///
/// COMMAND is started once. It reads one request on each line of stdin:
///
///   {"op":"reset","key":…,"state":…}
///   {"op":"deliver","key":…,"event":…,"id":…,"at":…,"version":…,"data":…}
///
/// and answers each with one line on stdout:
///
///   {"state":…,"status":200}
///
/// With --url, events are posted as their sender would post them. COMMAND then
/// runs after each one, and prints the row's state, or nothing if there is no
/// row. It gets the key in place of {key}, or else as its last argument.
#[derive(clap::Args)]
#[command(verbatim_doc_comment)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The handler, or with --url the command that reads a row
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Test only this event's row of the matrix
    #[arg(long, value_name = "NAME")]
    event: Vec<String>,
    /// How many shuffled histories to play
    #[arg(long, value_name = "N", default_value_t = HISTORIES)]
    histories: usize,
    /// Picks the histories
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How long to wait for one answer, such as 500ms, 10s or 2m
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = timeout)]
    timeout: Duration,
    #[command(flatten)]
    given: given::Given,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Over HTTP")]
    http: http::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a time above zero and within a day, such as 500ms, 10s or 2m")]
struct BadTimeout;

fn timeout(text: &str) -> Result<Duration, BadTimeout> {
    let mut units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)].into_iter();
    let seconds = units.find_map(|(unit, scale)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * scale));
    seconds.filter(|&seconds| seconds > 0.0 && seconds <= 86_400.0).map(Duration::from_secs_f64).ok_or(BadTimeout)
}

/// A handler that broke the protocol, so that the run could not go on.
#[derive(Debug, thiserror::Error)]
#[error("{during}: {cause}")]
pub struct Broken {
    /// The pair being tested, or the delivery that was under way.
    during: String,
    cause: Error,
}

pub fn run(mut args: Args) -> Result<Exit, Error> {
    let loaded = args.target.load_with(fromset_compiler::analyse_without_proof, |_| true)?;
    args.given.resolve(&loaded.analysis.machines)?;
    let model = Reference::new(loaded.only()?, &args.given, args.http.url.is_some())?;
    let report = Report::new(&model, chosen(model.machine, &args.event)?, args.histories, args.seed);
    let report = match &args.http.url {
        Some(url) => {
            let handler = http::Http::new(&model, url, &args.http, &args.command, args.timeout)?;
            drive(Tester::new(&model).without_resets(), handler, report)
        }
        None => drive(Tester::new(&model), lines::Lines::start(&model, &args.command, args.timeout)?, report),
    };

    let text = match args.format {
        Format::Text if report.broken.is_some() => String::new(),
        Format::Text => report.to_string(),
        Format::Json => report.json()? + "\n",
        Format::Junit => junit::render(&report),
    };
    output::print(&text)?;
    if let Some(path) = &args.junit {
        output::write_or_print(Some(path), &junit::render(&report))?;
    }
    let has_failed = report.has_failed();
    report.broken.map_or(Ok(Exit::findings_if(has_failed)), |broken| Err(broken.into()))
}

/// The events that `--event` names, or else all of them.
fn chosen(machine: &Machine, names: &[String]) -> Result<Vec<EventId>, ChoiceError> {
    if let Some(name) = names.iter().find(|name| machine.event_named(name).is_none()) {
        return Err(ChoiceError::unknown("event", name, machine.events.iter().map(|event| event.name.as_str())));
    }
    Ok(machine.events.iter().filter(|event| names.is_empty() || names.contains(&event.name)).map(|it| it.id).collect())
}

fn drive<'a>(
    tester: Tester<Reference>,
    mut handler: impl Handler<PositionId, Error = Broken>,
    mut report: Report<'a>,
) -> Report<'a> {
    let (model, pairs) = (report.model, report.planned().collect::<Vec<_>>());
    let progress = ProgressBar::new(pairs.len() as u64 + 1);
    let mut run = async || {
        for &(event, at) in &pairs {
            let tried = tester.pair(&mut handler, event.index(), &at).await.map_err(|broken| {
                let pair = model.pair_name(event, at);
                let is_on_the_way = broken.during != pair;
                Broken { during: if is_on_the_way { format!("{pair}, at {}", broken.during) } else { pair }, ..broken }
            })?;
            report.pairs.push(tried);
            progress.inc(1);
        }
        if !report.pairs.is_empty() && report.pairs.iter().all(|tried| matches!(tried, Tried::Skipped)) {
            return Err(Broken { during: model.machine.name.clone(), cause: model::Untestable.into() });
        }
        report.shuffled = Some(tester.histories(&mut handler, report.histories, report.seed).await?);
        Ok(())
    };
    let ended = block_on(run());
    progress.finish_and_clear();
    report.broken = ended.err();
    report
}
