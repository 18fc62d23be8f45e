//! Compiles the machines that the tests step.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use fromset_compiler::emit::rust;
use fromset_compiler::source::Source;
use test_support::random::{Delivery, Machine, Options};

const RANDOM_MACHINES: u64 = 32;
const REORDERED_MACHINES: u64 = 9;
/// States and events, on each side of every size at which the table or a bulk path changes its form.
const PLAIN: [(usize, usize); 10] =
    [(1, 1), (11, 10), (16, 16), (16, 32), (5, 65), (17, 3), (64, 64), (65, 3), (256, 3), (257, 3)];

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(std::env::var("OUT_DIR")?);
    let rings = [(16, "Packed"), (17, "Narrow"), (300, "Wide")].map(|(states, name)| ring(name, states, "ordered"));
    std::fs::write(
        out_dir.join("rings.fsm"),
        rings.concat() + &ring("Stamped", 70, "unordered by version") + &ladder(36),
    )?;
    std::fs::write(out_dir.join("plain.fsm"), PLAIN.map(|(states, events)| plain(states, events)).concat())?;
    let examples = "dispute door email message payment pull_request refund subscription tcp workflow_job".split(' ');
    let examples: Vec<_> = examples.map(|name| format!("../../examples/machines/{name}.fsm")).collect();
    fromset_compiler::compile(examples.iter().map(String::as_str).chain(["machines", "../../examples/manual"]))?;

    let mut text = String::new();
    let mut list = String::new();
    for seed in 0..RANDOM_MACHINES {
        let delivery = Delivery::ALL[seed as usize % Delivery::ALL.len()];
        let options = if seed % 3 == 0 { Options::all(delivery) } else { Options::mixed(delivery, seed) };
        writeln!(text, "{}", Machine::new(seed, &options))?;
        write!(list, "m{seed} ")?;
    }
    let mut reordered = String::new();
    for (seed, delivery) in (100..100 + REORDERED_MACHINES).zip(Machine::REORDERINGS.iter().cycle()) {
        text += &Machine::new(seed, &Options::all(Delivery::Ordered)).reordered(delivery);
        write!(list, "m{seed} ")?;
        write!(reordered, "m{seed} ")?;
    }
    std::fs::write(out_dir.join("reordered_list.rs"), format!("shuffle_for! {{ {reordered} }}"))?;
    std::fs::write(out_dir.join("random.fsm"), text)?;
    std::fs::write(out_dir.join("random_list.rs"), format!("agree_on_random! {{ {list} }}"))?;

    expect_lints(&out_dir)?;

    // A random machine need not pass the proof: the two back ends must agree even where order matters.
    for stem in ["plain", "random", "rings"] {
        let analysis = fromset_compiler::analyse_without_proof(&Source::open(&out_dir.join(format!("{stem}.fsm")))?);
        assert!(!analysis.has_errors(), "{:#?}", analysis.diagnostics);
        let extras =
            if stem == "plain" { PLAIN.map(|(_, events)| list_of_events(events)).to_vec() } else { Vec::new() };
        let extras = extras.iter().map(|text| text.parse()).collect::<Result<Vec<_>, _>>()?;
        let options = rust::Options { extras: &extras, ..rust::Options::default() };
        std::fs::write(out_dir.join(format!("{stem}.rs")), rust::text(&analysis.machines, &options))?;
    }
    Ok(())
}

/// The invoice with `expect` for its module's `allow`, so that Clippy names any lint that it does not need.
fn expect_lints(out_dir: &Path) -> Result<(), Box<dyn Error>> {
    let code = std::fs::read_to_string(out_dir.join("invoice.rs"))?;
    assert!(code.contains("\n#[allow("));
    Ok(std::fs::write(out_dir.join("expecting.rs"), code.replacen("\n#[allow(", "\n#[expect(", 1))?)
}

/// A machine of a given size, for each form of the dispatch table.
fn ring(name: &str, states: usize, delivery: &str) -> String {
    let mut text =
        format!("machine {name} {{ delivery {delivery}; initial state S0; event Next, Leap, Home, Most, Count;\n");
    text.push_str("data count: u8 max; on Home from * -> S0; on Most from * except S3 -> S5;\n");
    text.push_str("on Count from * except S1 stay { count = 1; }\n");
    for state in 0..states {
        let declaration = if state == 0 { String::new() } else { format!("state S{state};") };
        let next = (state + 1) % states;
        let leap = (state * 7 + 3) % states;
        let _ = writeln!(text, "{declaration} on Next from S{state} -> S{next}; on Leap from S{state} -> S{leap};");
    }
    (text + "}\n").replace(" max;", if delivery == "ordered" { ";" } else { " max;" })
}

/// A line of states too long to list, with effects that a resync can pass.
fn ladder(rungs: usize) -> String {
    let mut text =
        "machine Ladder { delivery unordered; allow dead_end; initial state S0; effect Rung(n: u8);\n".to_owned();
    for rung in 1..=rungs {
        let _ = writeln!(
            text,
            "state S{rung}; event E{rung}; on E{rung} from S{} -> S{rung} {{ emit Rung({rung}); }}",
            rung - 1
        );
    }
    text + "}\n"
}

/// A machine that runs no code. Each event shuffles the states, so that no later event hides an earlier mistake.
fn plain(states: usize, events: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = format!("machine Plain{states}x{events} {{ allow dead_end; initial state S0;\n");
    text.extend((1..states).map(|state| format!("state S{state};\n")));
    for event in 0..events {
        // The first event leads through every state. Each of the others is rejected in a quarter of them.
        let mut ring: Vec<usize> = (0..states).collect();
        random.shuffle(&mut ring);
        ring.truncate(if event == 0 { states } else { states - states / 4 });
        let _ = writeln!(text, "event E{event};");
        let moves = ring.iter().zip(ring.iter().cycle().skip(1));
        text.extend(moves.map(|(from, to)| format!("on E{event} from S{from} -> S{to};\n")));
    }
    text + "}\n"
}

fn list_of_events(events: usize) -> String {
    let list: String = (0..events).map(|event| format!("Event::E{event},")).collect();
    format!("#[doc(hidden)] pub const EVENTS: [Event; {events}] = [{list}];")
}
