//! `fromset import`.

use std::path::PathBuf;

use fromset_compiler::import::{self, Format};

use crate::{Error, Exit, input, output};

/// Turn an SCXML, DOT, Mermaid or XState model into .fsm
///
/// The model's own ids and event names stay as stored and wire names. What cannot be carried over is an error that
/// names its line.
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
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum From {
    /// W3C SCXML 1.0, without a data model
    Scxml,
    /// A Graphviz digraph, with plain or input/output labels
    Dot,
    /// A Mermaid state diagram
    Mermaid,
    /// An XState machine config, as JSON
    Xstate,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot tell the format of {0}; pass --from scxml, dot, mermaid or xstate")]
struct UnknownFormat(String);

pub fn run(args: Args) -> Result<Exit, Error> {
    let source = input::read(&args.file)?;
    let format = match args.from {
        Some(From::Scxml) => Format::Scxml,
        Some(From::Dot) => Format::Dot,
        Some(From::Mermaid) => Format::Mermaid,
        Some(From::Xstate) => Format::XState,
        None => Format::of(&source).ok_or_else(|| UnknownFormat(source.name.clone()))?,
    };
    match import::import(&source, format, args.machine.as_deref()) {
        Ok(text) => output::write_or_print(args.output.as_deref(), &text).map(|()| Exit::Success),
        Err(errors) => {
            output::show(&errors, &source);
            Ok(Exit::Findings)
        }
    }
}
