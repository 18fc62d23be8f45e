//! What `replay` costs in `fromset run`: with a short and a long window, in order and late, and in a large tie.

use std::fmt::Write;
use std::fs::{self, File};
use std::process::Stdio;

use bench_usage::wait;

const ROWS: usize = 100;
const EVENTS: usize = 3_000;

fn machine(replay: &str, merge: &str) -> String {
    format!(
        "machine Lamp {{
            delivery unordered by time; {replay}
            initial state Off; state On; event Up(n: u32), Down(n: u32); data n: u32 {merge};
            on Up from * -> On {{ n = event.n; }} on Down from * -> Off {{ n = event.n; }}
        }}"
    )
}

/// A row's events are a second apart. Of every `period`, the first comes after the next `lateness`.
fn events(period: usize, lateness: usize) -> String {
    let mut seconds: Vec<usize> = (1..=EVENTS).collect();
    seconds.chunks_exact_mut(period).for_each(|chunk| chunk[..=lateness].rotate_left(1));
    let mut text = String::new();
    for (at, key) in seconds.into_iter().flat_map(|at| (0..ROWS).map(move |key| (at, key))) {
        let event = ["Down", "Up"][at % 2];
        writeln!(text, r#"{{"key":"{key}","event":"{event}","at":{at},"data":{{"n":{at}}}}}"#).unwrap();
    }
    text
}

/// The seconds of the quickest of three runs, and what it printed.
fn run(machine: &str, events: &str) -> (f64, String) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let [source, input, output] = ["lamp.fsm", "events.jsonl", "rows"].map(|name| folder.path().join(name));
    fs::write(&source, machine).and_then(|()| fs::write(&input, events)).expect("there is room");
    let once = |_| {
        let mut command = bench_usage::fromset();
        command.arg("run").args([&source, &input]).args(["--format", "json"]).stderr(Stdio::null());
        wait(command.stdout(File::create(&output).unwrap()).spawn().expect("the program starts")).seconds
    };
    ((0..3).map(once).fold(f64::INFINITY, f64::min), fs::read_to_string(output).unwrap())
}

fn main() {
    println!("| events | ns each without `replay` | 10 kept | 200 kept |");
    println!("| --- | ---: | ---: | ---: |");
    for (name, period, lateness) in [("in order", 1, 0), ("one in 20 is 3 late", 20, 3), ("one in 10 is 8 late", 10, 8)]
    {
        let events = events(period, lateness);
        let machines = [machine("", "latest"), machine("replay 10s;", ""), machine("replay 200s;", "")];
        let [plain, short, long] = machines.map(|machine| {
            let (seconds, rows) = run(&machine, &events);
            assert_eq!(rows.matches(&format!("\"n\":{EVENTS}")).count(), ROWS, "{rows}");
            seconds * 1e9 / (ROWS * EVENTS) as f64
        });
        println!("| {name} | {plain:.0} | {short:.0} | {long:.0} |");
    }
    let tie = (0..200).map(|n| format!("{{\"key\":\"a\",\"event\":\"Up\",\"at\":1,\"data\":{{\"n\":{n}}}}}\n"));
    let (seconds, rows) = run(&machine("replay;", ""), &tie.collect::<String>());
    assert!(!rows.contains("\"waiting\":0"), "{rows}");
    println!("\n200 different events of one time get `lookup` in {:.0} ms in all.", seconds * 1e3);
}
