//! The rate and the peak memory of `fromset run`, beside a hand-written fold of the same events.

mod baseline;
mod events;

use std::io::{BufRead, BufReader, BufWriter};
use std::process::{Command, Stdio};

use bench_usage::{Usage, wait};
use events::Workload;

const GOAL: f64 = 500_000.0;

fn main() {
    if std::env::args().nth(1).as_deref() == Some("--baseline") {
        return baseline::fold();
    }
    let fromset = std::env::var_os("FROMSET_BIN").unwrap_or("../target/release/fromset".into());
    let machine = concat!(env!("CARGO_MANIFEST_DIR"), "/order.fsm");

    println!("| events | rows | ids | `run`, events/s | goal | peak MB | hand-written, events/s | peak MB |");
    println!("| ---: | ---: | --- | ---: | ---: | ---: | ---: | ---: |");
    for events in [1_000_000, 10_000_000] {
        let many_rows = Workload { rows: events / 5, scans: 1, has_ids: true };
        let few_rows = Workload { rows: 1_000, scans: events / 1_000 - 4, has_ids: false };
        for workload in [many_rows, few_rows] {
            let (sent, ours) =
                measure(Command::new(&fromset).args(["run", machine, "-", "--format", "json"]), workload);
            let (_, theirs) = measure(Command::new(std::env::current_exe().unwrap()).arg("--baseline"), workload);
            let rate = |usage: &Usage| sent as f64 / usage.seconds;
            let (rows, ids) = (workload.rows, if workload.has_ids { "yes" } else { "no" });
            println!(
                "| {sent} | {rows} | {ids} | {:.0} | {GOAL} | {:.0} | {:.0} | {:.0} |",
                rate(&ours),
                ours.megabytes,
                rate(&theirs),
                theirs.megabytes
            );
        }
    }
}

/// Pipes the events through a program, checks every row that it prints, and gives how many events there were.
fn measure(command: &mut Command, workload: Workload) -> (usize, Usage) {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().expect("the program starts; build it with `cargo build --release`");
    let sent = workload.write(BufWriter::with_capacity(1 << 16, child.stdin.take().unwrap())).expect("it reads");
    let rows = BufReader::new(child.stdout.take().unwrap()).lines().map(|line| workload.check(&line.unwrap()));
    assert_eq!(rows.count(), workload.rows);
    (sent, wait(child))
}
