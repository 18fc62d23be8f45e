//! `fromset run` takes any bytes as its events. The first byte picks the machine.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only one command of the binary is included")]

#[path = "../../cli/src/exit.rs"]
mod exit;
#[path = "../../cli/src/input.rs"]
mod input;
#[path = "../../cli/src/output.rs"]
mod output;
#[path = "../../cli/src/commands/run/mod.rs"]
mod run;

use std::path::Path;
use std::sync::LazyLock;

use clap::Parser;
use exit::{Error, Exit};
use input::Loaded;

const MACHINES: &[&str] = &[
    "examples/machines/invoice.fsm",
    "examples/machines/subscription.fsm",
    "examples/machines/message.fsm",
    "examples/machines/workflow_job.fsm",
    "tests/cases/tie-in-a-cycle-needs-lookup/machine.fsm",
    "tests/cases/payment-before-its-subscription/machine.fsm",
];

#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    args: run::Args,
}

/// Compiling a machine takes far longer than reading one input.
static LOADED: LazyLock<Vec<(run::Args, Loaded)>> = LazyLock::new(|| {
    let load = |machine| {
        let args = Cli::parse_from(["run", &format!("{}/../{machine}", env!("CARGO_MANIFEST_DIR"))]).args;
        let loaded = args.target.load_unproved().expect("the machine compiles");
        (args, loaded)
    };
    MACHINES.iter().map(load).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&pick, events)) = bytes.split_first() else { return };
    let ((args, loaded), mut out) = (&LOADED[usize::from(pick) % LOADED.len()], std::io::sink());
    let mut fold = run::fold::Fold::new(args, loaded, &mut out);
    match run::read::events(events, Path::new("events"), 2048, &mut fold) {
        Ok(()) => _ = fold.finish(None).map(|tally| tally.notes().count()),
        Err(stop) => _ = stop.in_file("events".to_owned()).to_string(),
    }
});
