//! `fromset run`: folds a file of events into rows.

mod effects;
mod error;
pub(super) mod fold;
mod print;
pub(super) mod read;
mod record;
mod tally;

pub(super) use read::utf8;

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use fromset_compiler::interpret::Interpreter;
use fromset_compiler::{Compiled, analyse_without_proof};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::error::{Problem, RunError};
use self::fold::Fold;
use self::print::Format;
use crate::input::{ChoiceError, Target, is_dash};
use crate::{Error, Exit, output};

/// Fold a file of events into rows, holding early ones and dropping duplicates as `Inbox` would
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub(super) target: Target,
    /// The events: JSON Lines, a JSON array, a Stripe list or CSV. Without it, or with -, they come from stdin
    events: Option<PathBuf>,
    /// How to print [default: table for rows, json for a trace]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Print one line for each delivery, instead of the rows
    #[arg(long)]
    trace: bool,
    /// Exit with 1 if an event was unknown, rejected or left waiting
    #[arg(long)]
    strict: bool,
    /// Answer a host guard
    #[arg(long = "guard", value_name = "NAME=true|false", value_parser = parse_guard)]
    guards: Vec<(String, bool)>,
    /// Before each event, fire the timers that are due at its time
    #[arg(long)]
    timers: bool,
    /// Run a machine whose proof fails, for instance to replay its counterexample
    #[arg(long)]
    no_proof: bool,
    /// How many early events one row may hold
    #[arg(long, value_name = "N", default_value_t = 256)]
    max_waiting: usize,
    /// How many bytes one event may have
    #[arg(long, value_name = "BYTES", default_value_t = 32 << 20)]
    max_line: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("expected NAME=true or NAME=false")]
struct BadGuard;

fn parse_guard(text: &str) -> Result<(String, bool), BadGuard> {
    let (name, answer) = text.split_once('=').ok_or(BadGuard)?;
    Ok((name.trim().to_owned(), answer.trim().to_ascii_lowercase().parse().map_err(|_| BadGuard)?))
}

pub fn run(args: Args) -> Result<Exit, Error> {
    if is_dash(&args.target.file) && args.events.as_deref().is_some_and(is_dash) {
        return Err(RunError::StdinTwice.into());
    }
    let loaded =
        if args.no_proof { args.target.load_with(analyse_without_proof, |_| true) } else { args.target.load() }?;
    let guards = loaded.analysis.machines.iter().flat_map(|it| &it.machine.guards).map(|guard| guard.name.as_str());
    if let Some((name, _)) = args.guards.iter().find(|(name, _)| !guards.clone().any(|known| known == name)) {
        return Err(ChoiceError::unknown("guard", name, guards).into());
    }

    let mut out = output::stdout();
    let mut fold = Fold::new(&args, &loaded, &mut out);
    let piped = !is_dash(&args.target.file) && !io::stdin().is_terminal();
    if let Some(path) = args.events.as_deref().or(piped.then_some(Path::new("-"))) {
        let name = if is_dash(path) { "<stdin>".to_owned() } else { path.display().to_string() };
        let (input, size) = open(path).map_err(|source| RunError::Read { name: name.clone(), source })?;
        let bar = progress(size, args.trace);
        read::events(bar.wrap_read(input), path, args.max_line, &mut fold).map_err(|stop| stop.in_file(name))?;
    }
    let tally = fold.finish(args.format)?;
    // Freeing millions of rows one by one would only delay the exit.
    std::mem::forget(fold);
    out.flush().or_else(|error| if output::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    tally.notes().for_each(|note| output::say(format_args!("note: {note}")));
    Ok(Exit::findings_if(args.strict && tally.has_findings()))
}

impl Args {
    fn interpreter(&self, compiled: &std::sync::Arc<Compiled>) -> Interpreter {
        let machine = Interpreter::new(compiled.clone());
        self.guards.iter().fold(machine, |machine, (name, answer)| machine.with_guard(name, *answer))
    }
}

/// The events, and their size if it is known.
fn open(path: &Path) -> io::Result<(Box<dyn Read>, Option<u64>)> {
    if is_dash(path) {
        return Ok((Box::new(io::stdin().lock()), None));
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}

/// It shows on a terminal only, and not among the lines of a trace.
fn progress(size: Option<u64>, is_tracing: bool) -> ProgressBar {
    let (bar, template) = match size {
        _ if is_tracing && io::stdout().is_terminal() => return ProgressBar::hidden(),
        Some(size) => (ProgressBar::new(size), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
