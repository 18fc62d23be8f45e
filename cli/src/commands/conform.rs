//! `fromset conform`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use fromset::webhook::Scheme;
use fromset_core::json::Object;
use fromset_harness::conform::{Endpoint, Given, HISTORIES, Header, HookUrl, Reference, Trial, junit};
use indicatif::{ProgressBar, ProgressFinish};

use crate::input::Target;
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
    /// How the handler answers a host guard. Without it, either answer passes
    #[arg(long, value_name = "NAME=true|false", value_parser = assignment::<bool>)]
    guard: Vec<(String, bool)>,
    /// The state of the other machine's row that a `needs` reads. Without it, that row does not exist
    #[arg(long, value_name = "MACHINE=STATE", value_parser = assignment::<String>)]
    needed: Vec<(String, String)>,
    /// An event's data as a JSON object, over the made-up values. `*` stands for every event
    #[arg(long, value_name = "EVENT=JSON", value_parser = assignment::<Object>)]
    data: Vec<(String, Object)>,
    /// Pass a handler that answers `lookup` with an error for ever
    #[arg(long)]
    allow_unsettled: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also write a JUnit report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Over HTTP")]
    http: Http,
}

#[derive(clap::Args)]
#[group(id = "http")]
struct Http {
    /// Post events to this address. Each test leaves a new row there, so use a throwaway database
    #[arg(long, value_name = "URL")]
    url: Option<HookUrl>,
    /// Sign each request as this sender would, with the secret in FROMSET_HOOK_SECRET
    #[arg(long, value_name = "SCHEME", requires = "url")]
    #[arg(value_parser = crate::scheme::parser(|it| !matches!(it, Scheme::Sendgrid | Scheme::Jws)))]
    sign: Option<Scheme>,
    /// Add a header to each request
    #[arg(long, value_name = "NAME: VALUE", requires = "url")]
    header: Vec<Header>,
    /// Trust the certificates in this PEM file too
    #[arg(long, value_name = "FILE", requires = "url")]
    cacert: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

#[derive(Debug, thiserror::Error)]
enum CallError {
    #[error("expected a time above zero and within a day, such as 500ms, 10s or 2m")]
    Timeout,
    #[error("expected a name, `=` and a value")]
    Assignment,
}

fn assignment<T: std::str::FromStr<Err: Into<Error>>>(text: &str) -> Result<(String, T), Error> {
    let (name, value) = text.split_once('=').ok_or(CallError::Assignment)?;
    Ok((name.to_owned(), value.parse().map_err(Into::into)?))
}

fn timeout(text: &str) -> Result<Duration, CallError> {
    let mut units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)].into_iter();
    let seconds = units.find_map(|(unit, scale)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * scale));
    seconds
        .filter(|&seconds| seconds > 0.0 && seconds <= 86_400.0)
        .map(Duration::from_secs_f64)
        .ok_or(CallError::Timeout)
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let loaded = args.target.load_with(fromset_compiler::analyse_without_proof, |_| true)?.runnable_by("`conform`")?;
    let mut given = Given { guards: args.guard, needed: args.needed, data: args.data };
    given.resolve(&loaded.analysis.machines)?;
    let sign = args.http.sign;
    let endpoint = args.http.url.map(|url| Endpoint { url, sign, headers: args.http.header, cacert: args.http.cacert });
    let model = Reference::new(loaded.only()?, &given, endpoint.is_some())?;
    let Args { command, event: events, histories, seed, timeout, allow_unsettled: allows_unsettled, .. } = args;

    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let show = move |done, all| {
        bar.update(|state| {
            state.set_len(all as u64);
            state.set_pos(done as u64);
        })
    };
    let report = Trial { command, endpoint, events, histories, seed, allows_unsettled, timeout }.run(&model, &show)?;
    drop(show);

    let text = match args.format {
        Format::Text if report.broken.is_some() => String::new(),
        Format::Text => report.to_string(),
        Format::Json => report.json()? + "\n",
        Format::Junit => junit(&report),
    };
    output::print(&text)?;
    if let Some(path) = &args.junit {
        output::write_or_print(Some(path), &junit(&report))?;
    }
    if loaded.only()?.needs_lookups() && !report.has_looked_up && report.broken.is_none() {
        output::say(
            "note: this machine may need a lookup, and no delivery led to one, so that part of the handler is untested",
        );
    }
    let has_failed = report.has_failed();
    report.broken.map_or(Ok(Exit::findings_if(has_failed)), |broken| Err(broken.into()))
}
