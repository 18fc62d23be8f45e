use serde_json::json;
use test_support::command::Sandbox;

use crate::{CYCLE, example, json, sandbox};

/// It exercises Paid in Absent, Created in Absent, Finalized in Draft and, on a replay, Paid in Open.
fn traced() -> Sandbox {
    let events = r#"
        {"event":"Paid","key":"a","id":"3","at":3,"data":{"amount_paid":5}}
        {"event":"Created","key":"a","id":"1","at":1}
        {"event":"Finalized","key":"a","id":"2","at":2,"data":{"number":"7"}}
        {"event":"Created","key":"b","id":"4","at":1}"#;
    let sandbox = sandbox(&["invoice"]);
    let trace = sandbox.pipe(events, ["run", "invoice.fsm", "-", "--trace"]).success();
    sandbox.write("trace.jsonl", trace);
    sandbox
}

#[test]
fn pairs_are_counted_by_origin() {
    let sandbox = sandbox(&["invoice", "door"]);
    let counts = |file| {
        let report = json(&sandbox.run(["coverage", file, "--format", "json"]).success());
        ["pairs", "written", "derived", "defaulted"].map(|key| report[key].as_u64().unwrap())
    };
    assert_eq!(counts("invoice.fsm"), [30, 7, 23, 0]);
    assert_eq!(counts("door.fsm"), [20, 7, 0, 13]);
    assert_eq!(
        sandbox.run(["coverage", "invoice.fsm"]).success(),
        "Invoice: 30 pairs\n  written     7   23.3%\n  derived    23   76.6%\n  defaulted   0    0.0%\n"
    );
}

#[test]
fn a_trace_of_run_gives_the_missed_pairs() {
    let sandbox = traced();
    let report = json(&sandbox.run(["coverage", "invoice.fsm", "trace.jsonl", "--format", "json"]).success());
    assert_eq!(report["exercised"], 4);
    let missed = report["missed"].as_array().unwrap();
    assert_eq!(missed.len(), 26);
    assert!(missed.contains(&json!({"event": "Voided", "state": "Open"})));
    assert!(!missed.contains(&json!({"event": "Paid", "state": "Open"})));
    let text = sandbox.pipe(sandbox.read("trace.jsonl"), ["coverage", "invoice.fsm", "-"]).success();
    assert!(text.contains("exercised   4   13.3%") && text.contains("    Voided in Open "), "{text}");
}

#[test]
fn min_is_a_gate() {
    let sandbox = traced();
    let gate = |min| sandbox.run(["coverage", "invoice.fsm", "trace.jsonl", "--min", min]);
    gate("13.3%").success();
    assert!(gate("13.4").failure(1).contains("13.3% of the pairs of `Invoice`"));
    gate("101").failure(2);
    gate("NaN").failure(2);
    assert!(sandbox.run(["coverage", "invoice.fsm", "--min", "1"]).failure(1).contains("no trace"));
}

#[test]
fn the_diagram_marks_the_missed_arrows() {
    let dot = traced().run(["coverage", "invoice.fsm", "trace.jsonl", "--format", "dot"]).success();
    let is_missed = |event: &str| dot.lines().any(|line| line.contains(event) && line.contains("missed"));
    assert!(is_missed("Voided") && !is_missed("Finalized"), "{dot}");
}

#[test]
fn each_machine_gets_its_own_lines() {
    let trace = r#"{"machine":"Plan","event":"Created","from":"Absent"}
        {"machine":"Elsewhere","event":"Other","from":"Absent"}
        {"event":"FellDue","from":"past_due"}
        {"machine":"Plan","event":"FellDue","from":"active","duplicate":true}
        {"machine":"Plan","event":null,"from":"active","timer":true}
        {"event":"Voided","from":"Open"}"#;
    let sandbox = sandbox(&[]);
    sandbox.write("both.fsm", example("invoice") + CYCLE);
    let reports = sandbox.pipe(trace, ["coverage", "both.fsm", "-", "--format", "json"]);
    assert!(reports.stderr.contains("`Elsewhere`"), "{reports:?}");
    assert_eq!(reports.success().lines().map(|line| json(line)["exercised"].clone()).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn how_a_trace_was_saved_changes_nothing() {
    let sandbox = traced();
    let clean = sandbox.read("trace.jsonl");
    let report = |bytes: &[u8]| sandbox.pipe(bytes, ["coverage", "invoice.fsm", "-"]).success();
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.repeat(2).as_bytes(), clean.trim_end().repeat(2).as_bytes(), &utf16] {
        assert_eq!(report(saved), report(clean.as_bytes()));
    }
}

#[test]
fn a_bad_trace_is_an_error_that_names_the_line() {
    let sandbox = sandbox(&["invoice"]);
    for (line, expected) in [
        (r#"{"event":"Paid","from":"Opne"}"#, "did you mean `Open`?"),
        (r#"{"event":"Paid","key":"a"}"#, "--trace"),
        (r#"{"event":"Paid","fro"#, "JSON"),
    ] {
        let error = sandbox.write("t", format!("\n{line}\n")).run(["coverage", "invoice.fsm", "t"]).failure(2);
        assert!(error.contains("t:2: ") && error.contains(expected), "{error}");
    }
    assert!(sandbox.run(["coverage", "invoice.fsm", "absent"]).failure(2).contains("cannot read absent"));
}

#[test]
fn the_name_of_the_file_picks_the_format() {
    let sandbox = traced();
    let write = |command, file| sandbox.run([command, "invoice.fsm", "-o", file]);
    for (file, mark) in [("a.SVG", "<svg"), ("a.dot", "digraph"), ("a.json", "\"pairs\":30"), ("a.txt", "30 pairs")] {
        write("coverage", file).success();
        assert!(sandbox.read(file).contains(mark), "{file}");
    }
    for command in ["coverage", "diagram"] {
        assert!(write(command, "a.png").failure(2).contains("cannot write a .png file"));
        assert!(!sandbox.path("a.png").exists());
    }
}
