//! `fromset check`.

use std::path::PathBuf;

use fromset_compiler::diagnostic::{Diagnostic, Level};
use fromset_compiler::proof::{Proof, claim};
use fromset_compiler::source::Source;
use fromset_compiler::{Compiled, analyse};
use serde::Serialize;

use crate::input::{self, ChoiceError};
use crate::output::{self, Format};
use crate::{Error, Exit, lock_files};

/// Report every problem, compare with the .pairs lock file, and prove that order cannot matter
#[derive(clap::Args)]
pub struct Args {
    /// The .fsm files, or - for stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Report on this machine alone
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long, value_enum)]
    deny: Option<Deny>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Deny {
    Warnings,
}

#[derive(Default, Serialize)]
struct Findings {
    diagnostics: Vec<Finding>,
    machines: Vec<Checked>,
}

#[derive(Serialize)]
struct Finding {
    level: &'static str,
    code: &'static str,
    message: String,
    file: String,
    line: usize,
    column: usize,
    notes: Vec<String>,
    rendered: String,
}

#[derive(Serialize)]
struct Checked {
    machine: String,
    proof: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bound: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    guard: Option<String>,
    effects: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effects_bound: Option<usize>,
    lookups: bool,
    file: String,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let sources = args.files.iter().map(|path| input::read(path)).collect::<Result<Vec<_>, _>>()?;
    let mut findings = Findings::default();
    let mut names = Vec::new();
    let mut errors = 0;
    let mut warnings = 0;
    for (path, source) in args.files.iter().zip(&sources) {
        let mut analysis = analyse(source);
        fromset_compiler::note_needless_replay(source, &mut analysis);
        analysis.diagnostics.extend(lock_files::compare(path, &analysis.machines)?);
        names.extend(analysis.extents.iter().map(|(name, _)| name.clone()));
        if let Some(name) = &args.machine {
            analysis.keep_only(name);
        }
        let count = |level| analysis.diagnostics.iter().filter(|it| it.level == level).count();
        errors += count(Level::Error);
        warnings += count(Level::Warning);
        if args.format == Format::Json {
            findings.diagnostics.extend(analysis.diagnostics.iter().map(|it| finding(it, source)));
            findings.machines.extend(analysis.machines.iter().map(|it| checked(it, source)));
        } else {
            output::show(&analysis.diagnostics, source);
            let sound = analysis.machines.iter().filter(|it| it.proof.is_some() || !analysis.has_errors());
            output::print(&sound.map(|compiled| summary(compiled) + "\n").collect::<String>())?;
        }
    }
    if let Some(name) = args.machine.filter(|name| !names.is_empty() && !names.contains(name)) {
        return Err(ChoiceError::unknown("machine", &name, names.iter().map(String::as_str)).into());
    }
    if args.format == Format::Json {
        output::print(&(serde_json::to_string(&findings)? + "\n"))?;
    } else if errors + warnings > 0 {
        output::say(format_args!("{}, {}", output::count(errors, "error"), output::count(warnings, "warning")));
    }
    Ok(Exit::findings_if(errors > 0 || args.deny.is_some() && warnings > 0))
}

fn finding(diagnostic: &Diagnostic, source: &Source) -> Finding {
    let (line, column) = source.line_and_column(diagnostic.span.start);
    Finding {
        level: diagnostic.level.name(),
        code: diagnostic.code.name(),
        message: diagnostic.message.clone(),
        file: source.name.clone(),
        line,
        column,
        notes: diagnostic.notes.iter().map(|(title, text)| format!("{title}: {text}")).collect(),
        rendered: fromset_compiler::diagnostic::render(diagnostic, source, false),
    }
}

fn checked(compiled: &Compiled, source: &Source) -> Checked {
    Checked {
        machine: compiled.machine.name.clone(),
        proof: compiled.proof.as_ref().map(Proof::word),
        bound: if let Some(Proof::Bounded(events)) = compiled.proof { Some(events) } else { None },
        guard: if let Some(Proof::Unproven(guard)) = &compiled.proof { Some(guard.clone()) } else { None },
        effects: compiled.effects().map(Proof::word),
        effects_bound: if let Some(&Proof::Bounded(events)) = compiled.effects() { Some(events) } else { None },
        lookups: compiled.needs_lookups(),
        file: source.name.clone(),
    }
}

fn summary(compiled: &Compiled) -> String {
    let machine = &compiled.machine;
    let states = output::count(machine.states.len(), "state");
    let events = output::count(machine.events.len(), "event");
    format!("{}: {states}, {events}; {}", machine.name, claim(compiled))
}
