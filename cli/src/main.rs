//! The `fromset` command.

mod commands;
mod exit;
mod input;
mod lock_files;
mod output;

use std::process::ExitCode;

use clap::Parser;

use exit::{Error, Exit};

/// `run` and `serve` make many small allocations, at which it is about a tenth quicker overall than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A state-machine compiler for events that arrive late, twice and out of order.
#[derive(Parser)]
#[command(name = "fromset", version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 for success, 1 for findings, 2 for a wrong call or unreadable input.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match fromset_compiler::limits::with_room(|| Cli::parse().command.run()) {
        Ok(Exit::Success) => ExitCode::SUCCESS,
        Ok(Exit::Findings) => ExitCode::from(1),
        Err(error) if error.is::<input::Findings>() => ExitCode::from(1),
        Err(error) if output::is_closed_pipe(&*error) => ExitCode::SUCCESS,
        Err(error) => {
            output::say(format_args!("error: {error}"));
            ExitCode::from(2)
        }
    }
}
