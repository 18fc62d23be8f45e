//! `fromset matrix`.

use std::io::Write;

use fromset_compiler::emit::table;

use crate::input::{self, Target};
use crate::{Error, Exit, lock_files, output};

/// Print the verdict of every (event, state) pair
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the verdicts to the .pairs lock file instead
    #[arg(long, conflicts_with = "format")]
    bless: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Markdown,
    Csv,
    Json,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let loaded = if args.bless {
        args.target.load_with(fromset_compiler::analyse_without_proof, |_| true)
    } else {
        args.target.load_unproved()
    }?;
    let matrices =
        loaded.machines.iter().map(|it| Ok((&it.machine, input::matrix_of(it)?))).collect::<Result<Vec<_>, Error>>()?;
    if args.bless {
        lock_files::bless(&args.target.file, &loaded.analysis.machines, &loaded.machines)?;
        return Ok(Exit::Success);
    }
    let (write, header, between): (fn(_, _, &mut dyn Write) -> _, _, _) = match args.format {
        Format::Table => (table::text, "", "\n"),
        Format::Markdown => (table::markdown, "", "\n"),
        Format::Csv => (table::csv, table::CSV_HEADER, ""),
        Format::Json => (table::json, "", ""),
    };
    let mut out = output::stdout();
    for (index, (machine, matrix)) in matrices.into_iter().enumerate() {
        out.write_all(if index == 0 { header } else { between }.as_bytes())?;
        write(machine, matrix, &mut out)?;
    }
    out.flush()?;
    Ok(Exit::findings_if(loaded.analysis.has_errors()))
}
