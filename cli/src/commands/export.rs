//! `fromset export`.

use std::path::PathBuf;

use fromset_compiler::diagnostic::Diagnostic;
use fromset_compiler::emit::scxml;

use crate::input::Target;
use crate::{Error, Exit, output};

/// Write a machine as W3C SCXML
///
/// The document is the machine as it runs when its events arrive in order. Data becomes an ECMAScript data model, and
/// an effect a <send> to the parent. What SCXML cannot express is an error that names it.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// What to write
    #[arg(long, alias = "to", value_enum, default_value_t = Format::Scxml)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Scxml,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let loaded = args.target.load_unproved()?;
    let (document, findings) = match args.format {
        Format::Scxml => scxml::export(&loaded.only()?.machine),
    };
    output::show(&findings, &loaded.source);
    if findings.iter().any(Diagnostic::is_error) {
        return Ok(Exit::Findings);
    }
    output::write_or_print(args.output.as_deref(), &document)?;
    Ok(Exit::Success)
}
