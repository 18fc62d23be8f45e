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

use clap::Parser;
use exit::{Error, Exit};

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

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&pick, events)) = bytes.split_first() else { return };
    let machine = format!("{}/../{}", env!("CARGO_MANIFEST_DIR"), MACHINES[usize::from(pick) % MACHINES.len()]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, events).unwrap();
    let _ = run::run(Cli::parse_from(["run", "--no-proof", &machine, file.path().to_str().unwrap()]).args);
});
