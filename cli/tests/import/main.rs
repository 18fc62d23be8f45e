//! `fromset import` and `fromset export`: what they print is compiled, and run on the model's own names.

mod bad_input;
mod dot;
mod export;
mod labels;
mod mermaid;
mod plantuml;
mod recipe;
mod scxml;
mod scxml_data;
mod xstate;

use serde_json::{Value, json};
use test_support::command::Sandbox;

/// Each format's sample, with a name that tells the format.
const MODELS: [(&str, &str); 6] = [
    ("oven.scxml", include_str!("models/oven.scxml")),
    ("turnstile.dot", include_str!("models/turnstile.dot")),
    ("order.mmd", include_str!("models/order.mmd")),
    ("fetch.json", include_str!("models/fetch.json")),
    ("player.puml", include_str!("models/player.puml")),
    ("vending.scxml", include_str!("models/vending.scxml")),
];

fn fromset() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_fromset"))
}

/// The `.fsm` for a model, which must check without even a warning.
#[track_caller]
fn import(model: &str) -> String {
    import_with(model, &[]).0
}

/// The `.fsm`, and each warning as `LINE: MESSAGE`. Every one must be a comment too.
#[track_caller]
fn import_with(model: &str, flags: &[&str]) -> (String, Vec<String>) {
    let ran = fromset().pipe(model, ["import", "-"].iter().chain(flags));
    let (stderr, fsm) = (ran.stderr.clone(), ran.success());
    let checked = fromset().pipe(&fsm, ["check", "-", "--deny", "warnings"]);
    assert_eq!(checked.code, 0, "{fsm}\n{}", checked.stderr);
    let warnings = stderr.split("warning[import]: ").skip(1).map(|warning| {
        let message = warning.lines().next().unwrap();
        assert!(fsm.contains(&format!("// warning: {message}\n")), "{message}\n{fsm}");
        format!("{}: {message}", warning.split("<stdin>:").nth(1).unwrap().split(':').next().unwrap())
    });
    (fsm.clone(), warnings.collect())
}

/// The `.fsm` for a model that leaves nothing to guess.
#[track_caller]
fn import_quietly(model: &str) -> String {
    import_warned(model, &[])
}

/// The `.fsm` for a model with just these warnings, each given as its line and some of its words.
#[track_caller]
fn import_warned(model: &str, expected: &[(usize, &str)]) -> String {
    let (fsm, warnings) = import_with(model, &[]);
    let is_alike = |(warning, (line, words)): (&String, &(usize, &str))| {
        warning.starts_with(&format!("{line}: ")) && warning.contains(words)
    };
    assert!(warnings.len() == expected.len() && warnings.iter().zip(expected).all(is_alike), "{warnings:#?}\n{fsm}");
    fsm
}

#[track_caller]
fn assert_has(fsm: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(fsm.contains(part), "{part}\n{fsm}"));
}

#[track_caller]
fn refusal(model: &str) -> String {
    let ran = fromset().pipe(model, ["import", "-"]);
    assert_eq!(ran.stdout, "");
    ran.failure(1)
}

/// Checks that a part on this line is refused under `--strict`, and otherwise has a warning. Returns the `.fsm`.
#[track_caller]
fn left_to_the_host(model: &str, line: usize, words: &str) -> String {
    let strict = fromset().pipe(model, ["import", "-", "--strict"]);
    assert_eq!(strict.stdout, "", "{model}");
    let error = strict.failure(1);
    assert!(error.contains(words) && error.contains(&format!("<stdin>:{line}:")), "{model}\n{error}");
    let (fsm, warnings) = import_with(model, &[]);
    assert!(warnings.iter().any(|it| it.starts_with(&format!("{line}: ")) && it.contains(words)), "{warnings:#?}");
    fsm
}

/// A block of the manual's page.
fn manual(tag: &str) -> String {
    let page = std::fs::read_to_string(test_support::root().join("docs/import.md")).unwrap();
    page.split_once(&format!("```{tag}\n")).unwrap().1.split_once("```").unwrap().0.to_owned()
}

/// What `run` prints for these events, line by line.
#[track_caller]
fn run(fsm: &str, events: &[&str], flags: &[&str]) -> Vec<Value> {
    let events: Vec<_> = events.iter().map(|event| json!({ "event": event, "at": 0 })).collect();
    deliver(fsm, &events, flags)
}

#[track_caller]
fn deliver(fsm: &str, events: &[Value], flags: &[&str]) -> Vec<Value> {
    let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
    let args = ["run", "m.fsm", "-", "--format", "json"];
    let printed = fromset().write("m.fsm", fsm).pipe(lines, args.iter().chain(flags)).success();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn joined(names: &Value) -> String {
    names.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Delivers each event in turn, and checks the states that are active after it.
#[track_caller]
fn walk(fsm: &str, flags: &[&str], steps: &[(&str, &str)]) {
    let (events, expected): (Vec<_>, Vec<_>) = steps.iter().copied().unzip();
    let trace = run(fsm, &events, &[flags, &["--trace"]].concat());
    assert_eq!(trace.iter().map(|line| joined(&line["active"])).collect::<Vec<_>>(), expected, "{fsm}");
}

#[track_caller]
fn effects(fsm: &str, events: &[&str], flags: &[&str]) -> String {
    joined(&run(fsm, events, flags)[0]["effects"])
}

#[test]
fn the_output_is_as_reviewed() {
    for (name, model) in MODELS {
        insta::assert_snapshot!(name, import(model));
        fromset().pipe(import(model), ["fmt", "--check", "-"]).success();
    }
}

#[test]
fn the_manual_shows_what_is_printed() {
    assert_eq!(import_with(&manual("mermaid"), &["--machine", "Order"]).0, manual("fsm"));
}

#[test]
fn every_allow_is_needed() {
    let model = r#"<scxml><state id="a"><transition event="t" target="b"/><transition event="t" target="a"/></state>
        <state id="b"/><state id="lost"><transition event="t" target="end"/></state><final id="end"/></scxml>"#;
    let fsm = import(model);
    let line = fsm.lines().find(|line| line.contains("allow")).unwrap();
    let allows: Vec<_> = line.trim().trim_start_matches("allow ").split_inclusive(')').collect();
    assert!(allows.len() >= 4, "{fsm}");
    for allow in allows[..allows.len() - 1].iter().map(|allow| allow.trim_start_matches(", ")) {
        let without = fsm.replace(&format!("{allow}, "), "").replace(&format!(", {allow}"), "");
        fromset().pipe(without, ["check", "-", "--deny", "warnings"]).failure(1);
    }
    assert!(!import("digraph { a -> b [label=x]; b -> a [label=y] }").contains("allow"));
}

#[test]
fn the_machine_is_named_by_the_flag_the_model_or_the_file() {
    let sandbox = fromset();
    sandbox.write("traffic-light.gv", "digraph G { a -> a }").write("x.gv", "digraph state { a -> a }");
    for (args, name) in [
        (&["import", "traffic-light.gv"][..], "TrafficLight"),
        (&["import", "x.gv"], "StateMachine"),
        (&["import", "x.gv", "--machine", "Lamp"], "Lamp"),
    ] {
        assert!(sandbox.run(args).success().starts_with(&format!("machine {name} {{")), "{name}");
    }
}

#[test]
fn names_that_differ_only_in_spelling_stay_apart() {
    let names =
        ["a.b", "a_b", "A_B", "AB", "Ab", "ab", "self", "Self", "1", "1.1", "11", "+", "é", "状態", "a \"q\"", "ALL"];
    let quoted = |index: usize| format!("\"{}\"", names[index % names.len()].replace('"', "\\\""));
    let edges: String = (0..names.len()).map(|n| format!("{} -> {1} [label={1}];", quoted(n), quoted(n + 1))).collect();
    let fsm = import(&format!("digraph {{ {edges} }}"));
    let steps: Vec<_> = names[1..].iter().map(|&name| (name, name)).collect();
    walk(&fsm, &[], &steps);
    fromset().write("m.fsm", &fsm).run(["build", "m.fsm", "--out-dir", "out"]).success();
}
