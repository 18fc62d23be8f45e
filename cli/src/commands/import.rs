//! `fromset import`.

use std::path::PathBuf;

use fromset_compiler::diagnostic::{Diagnostic, printable};
use fromset_compiler::import::{self, Format, Imported, Options};
use fromset_compiler::source::Source;

use crate::{Error, Exit, input, output};

/// Turn an SCXML, DOT, Mermaid, PlantUML or XState model into .fsm
///
/// The model's own ids and event names stay as stored and wire names. What cannot be translated becomes a host guard or
/// an effect. That, and every guess, is a warning with its line and a comment in the output.
#[derive(clap::Args)]
pub struct Args {
    /// The model, or - for stdin
    file: PathBuf,
    /// Its format, where neither its extension nor its first lines tell
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    from: Option<From>,
    /// What to call the machine [default: the model's name, or else the file's]
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// What a slash in an arrow's label means [default: guessed from all the labels]
    #[arg(long, value_name = "MEANING", ignore_case = true)]
    slash: Option<Slash>,
    /// Refuse what cannot be translated, instead of leaving it to the host
    #[arg(long)]
    strict: bool,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum From {
    /// W3C SCXML 1.0
    Scxml,
    /// A Graphviz digraph
    Dot,
    /// A Mermaid state diagram
    Mermaid,
    /// A PlantUML state diagram
    #[value(alias = "puml")]
    Plantuml,
    /// An XState machine config, as JSON
    Xstate,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Slash {
    /// `input / output`, as in a Mealy machine or in UML
    Output,
    /// `a / b` is two events
    Or,
    /// It is part of the event's name
    Name,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot tell the format of {0}; pass --from scxml, dot, mermaid, plantuml or xstate")]
struct UnknownFormat(String);

pub fn run(args: Args) -> Result<Exit, Error> {
    let source = input::read(&args.file)?;
    let format = match args.from {
        Some(From::Scxml) => Format::Scxml,
        Some(From::Dot) => Format::Dot,
        Some(From::Mermaid) => Format::Mermaid,
        Some(From::Plantuml) => Format::PlantUml,
        Some(From::Xstate) => Format::XState,
        None => Format::of(&source).ok_or_else(|| UnknownFormat(source.name.clone()))?,
    };
    let slash = args.slash.map(|slash| match slash {
        Slash::Output => import::Slash::Output,
        Slash::Or => import::Slash::Or,
        Slash::Name => import::Slash::Name,
    });
    match import::import(&source, format, Options { name: args.machine.as_deref(), slash, is_strict: args.strict }) {
        Ok(Imported { text, warnings }) => {
            show(&warnings, &source);
            output::write_or_print(args.output.as_deref(), &text).map(|()| Exit::Success)
        }
        Err(errors) => {
            show(&errors, &source);
            Ok(Exit::Findings)
        }
    }
}

/// A snippet takes time for its whole line, and a model that a program wrote may be one line.
fn show(findings: &[Diagnostic], source: &Source) {
    const LONGEST_LINE: usize = 10_000;
    if source.text().lines().all(|line| line.len() <= LONGEST_LINE) {
        return output::show(findings, source);
    }
    for Diagnostic { level, code, message, span, notes, .. } in findings {
        let (line, column) = source.line_and_column(span.start);
        let notes: String = notes.iter().map(|(title, text)| format!("  = {title}: {text}\n")).collect();
        let text =
            format!("{}[{}]: {message}\n --> {}:{line}:{column}\n{notes}", level.name(), code.name(), source.name);
        output::say(printable(&text));
    }
}
