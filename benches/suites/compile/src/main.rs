//! How long fromset takes to compile: as a macro beside other libraries, and as a command on large machines.
//!
//! `-- macro` or `-- command` runs one half.

mod command;
mod inline;

use std::process::{Command, Stdio};
use std::time::Instant;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    megabytes: f64,
}

fn main() {
    let (half, folder) = (std::env::args().nth(1), tempfile::tempdir().expect("there is a temporary folder"));
    if half.as_deref() != Some("macro") {
        command::report(folder.path());
    }
    if half.as_deref() != Some("command") {
        inline::report(folder.path());
    }
}

/// Runs a command, which must succeed.
fn cost(command: &mut Command) -> Cost {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let usage = bench_usage::wait(child);
    Cost { seconds: start.elapsed().as_secs_f64(), cpu_seconds: usage.seconds, megabytes: usage.megabytes }
}

/// The least of each figure, since other work on the machine only ever adds to them.
fn least(runs: usize, run: impl FnMut(usize) -> Cost) -> Cost {
    let least = |a: Cost, b: Cost| Cost {
        seconds: a.seconds.min(b.seconds),
        cpu_seconds: a.cpu_seconds.min(b.cpu_seconds),
        megabytes: a.megabytes.min(b.megabytes),
    };
    (0..runs).map(run).reduce(least).expect("it ran")
}
