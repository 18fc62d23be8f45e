//! `fromset export`, and the way back.

use std::collections::BTreeSet;

use serde_json::json;
use test_support::random_chart::{Chart, Kind, Options};

use crate::{MODELS, assert_has, deliver, fromset, import, import_quietly, run, walk};

fn export(fsm: &str) -> String {
    fromset().pipe(fsm, ["export", "-"]).success()
}

/// The lines of the matrix that apply an event. An event without rules leaves no trace in SCXML.
fn moves(fsm: &str) -> BTreeSet<String> {
    let csv = fromset().pipe(fsm, ["matrix", "-", "--format", "csv"]).success();
    csv.lines().filter(|line| line.contains(",apply,")).map(str::to_owned).collect()
}

/// Both machines take the same random events, and must agree on every state and effect.
#[track_caller]
fn assert_alike(first: &str, second: &str, events: &[&str], flags: &[&str]) {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3 {
        let events: Vec<_> = (0..30).map(|_| events[random.usize(..events.len())]).collect();
        let observe = |fsm| {
            let states: Vec<_> =
                run(fsm, &events, &[flags, &["--trace"]].concat()).iter().map(|line| line["active"].clone()).collect();
            (states, run(fsm, &events, flags)[0]["effects"].clone())
        };
        assert_eq!(observe(first), observe(second), "{events:?}\n{first}\n{second}");
    }
}

#[test]
fn an_imported_chart_survives_the_round_trip() {
    let oven = import(MODELS[0].1);
    let events = ["power.on", "power.resume", "quick", "fault.x", "start", "open", "close", "finish", "reset"];
    assert_alike(&oven, &import(&export(&oven)), &events, &[]);
    assert!(import(&export(&oven)).contains("after 90s from Heating -> Cooked;"));

    let fetch = import(MODELS[3].1);
    let events = ["FETCH", "CANCEL", "net.slow", "net.down", "HEADERS", "END", "RETRY"];
    assert_alike(&fetch, &import(&export(&fetch)), &events, &["--guard", "can_retry=true"]);
}

#[test]
fn the_public_charts_keep_their_matrix_through_the_round_trip() {
    let Some(folder) = test_support::corpus("scxml") else { return };
    let groups = std::fs::read_dir(folder).unwrap().filter_map(|group| std::fs::read_dir(group.unwrap().path()).ok());
    let paths: Vec<_> =
        groups.flatten().map(|file| file.unwrap().path()).filter(|it| it.extension().unwrap() == "scxml").collect();
    assert!(!paths.is_empty());
    for path in paths {
        let fsm = import(&std::fs::read_to_string(&path).unwrap());
        assert_eq!(moves(&fsm), moves(&import(&export(&fsm))), "{}", path.display());
    }
}

#[test]
fn random_charts_survive_the_round_trip() {
    let mut compared = 0;
    for seed in 0..21 {
        // A `<final>` has no transitions.
        let mut chart = Chart::new(seed, Options { regions: true, follow_ups: seed % 3 != 0, ..Options::default() });
        chart.rules.retain(|rule| chart.states[rule.source].kind != Kind::Final);
        chart.initial.block.clear();
        let fsm = chart.to_string().replace(".wrapping_add(1)", " + 1");
        let checked = fromset().pipe(&fsm, ["check", "-"]);
        assert!(checked.code == 0 || checked.stderr.contains("endless_loop"), "{}", checked.stderr);
        if checked.code == 0 {
            let again = import_quietly(&export(&fsm));
            if !checked.stderr.contains("no_matrix") && !fsm.contains("no_matrix") {
                assert_eq!(moves(&fsm), moves(&again), "{fsm}");
            }
            let mut random = fastrand::Rng::with_seed(seed);
            let events: Vec<_> = (0..40).map(|_| *random.choice(&["E0", "E1", "E2", "E3"]).unwrap()).collect();
            assert_eq!(run(&fsm, &events, &[]), run(&again, &events, &[]), "{fsm}");
            compared += 1;
        }
    }
    assert!(compared > 8, "{compared}");
}

#[test]
fn data_payloads_and_timers_survive_the_round_trip() {
    let fsm = r#"machine Meter { enum Mode { Slow, Fast } initial state Off; state On; allow unused;
        event Start(mode: Mode, limit: Option<u32>), Add(units: u32, price: f64), Stop; command Over(by: u32);
        data total: u32; data cost: f64; data cap: Option<u32>; data mode: Mode; data since: Option<Time>;
        data wait: Duration = 90s; data beats: u64; guard allowed(units: u32); effect Bill(total: u32, why: String), Beat;
        on Start from Off -> On { mode = event.mode; cap = event.limit; since = Some(event.at + 1s); }
        on Add from On stay if allowed(event.units) && mode != Mode::Slow {
            total += event.units / 2; cost = cost + event.price * (event.units as f64);
            if cap.is_some() && total > cap.unwrap_or(0) { raise Over(total - cap.unwrap_or(0)); } }
        on Over from On -> Off { emit Bill(event.by, "over"); total = total.saturating_sub(5).min(9); }
        on Stop from On -> Off { wait = wait + 10s; }
        every 20s from On stay if total > 1 { beats = beats.saturating_add(1); emit Beat; }
        after wait from On -> Off; }"#;
    let again = import_quietly(&export(fsm));
    assert_has(&again, &["every 20s from On stay if total > 1", "after wait from On -> Off;"]);
    let mut random = fastrand::Rng::with_seed(4);
    let event = |step: u32| {
        let data = json!({ "mode": random.choice(["Slow", "Fast", "Fast"]), "limit": random.choice([None, Some(6)]),
            "units": random.u32(..9), "price": 0.5 });
        json!({ "event": random.choice(["Start", "Add", "Add", "Add", "Add", "Stop"]), "at": 15 * step, "data": data })
    };
    let events: Vec<_> = (0..300).map(event).collect();
    let rows = [fsm, &again].map(|fsm| deliver(fsm, &events, &["--timers", "--guard", "allowed=true"]));
    assert!(rows[0][0]["effects"].as_array().unwrap().contains(&json!("Bill")));
    assert_eq!(rows[0], rows[1], "{again}");
}

#[test]
fn wildcards_verdicts_and_else_keep_their_rank() {
    let fsm = "machine M { allow dead_end; guard ok; event Go, Halt, Skip;
        initial state P { initial state A; state B; } state Q, R;
        on Go from P -> Q if ok(); on Halt from P -> R; on * from A -> B; on Skip from P -> Q;
        on Skip from B -> A if !ok() else ignore; on Halt from B reject; on Go | Halt from * except A | B -> P; }";
    for answer in ["ok=true", "ok=false"] {
        assert_alike(fsm, &import(&export(fsm)), &["Go", "Halt", "Skip"], &["--guard", answer]);
    }
}

#[test]
fn a_wildcard_stay_still_fires_in_a_nested_final_state() {
    let fsm = "machine M { event Finish, Ping; command Pong; state Off;
        initial state Job { initial state Busy; final state Finished; } allow dead_end;
        on Finish from Busy -> Finished; on Ping from * stay { raise Pong; } on Pong from Job -> Off; }";
    let exported = moves(&import(&export(fsm)));
    assert_eq!(exported, moves(fsm));
    assert!(exported.iter().any(|line| line.contains("Ping,Finished,apply")), "{exported:?}");
}

#[test]
fn wire_names_give_way_where_a_prefix_would_match_too_much() {
    let fsm = r#"machine M { initial state A; final state B, C; event Job as "job", JobFailed as "job.failed";
        on Job from A -> B; on JobFailed from A -> C; }"#;
    walk(&import(&export(fsm)), &[], &[("JobFailed", "C")]);
    walk(&import(&export(&fsm.replace("\"job\"", "\"job.done\""))), &[], &[("job.failed", "C")]);
}

#[test]
fn data_becomes_an_ecmascript_data_model() {
    let door = std::fs::read_to_string(test_support::root().join("examples/machines/door.fsm")).unwrap();
    insta::assert_snapshot!(export(&door));
}

#[test]
fn no_variable_takes_a_name_that_a_script_needs() {
    let document = export(
        "machine M { initial state A; event E; guard ready; data undefined: u8, undefined_: u8, package: u8, _event: u8,
        ready: bool; on E from A stay if ready() && ready { undefined = undefined_ + package + _event; } }",
    );
    let document = roxmltree::Document::parse(&document).unwrap();
    let all = |name| document.descendants().filter_map(|node| node.attribute(name)).collect::<Vec<_>>();
    assert_eq!(all("id"), ["undefined__", "undefined_", "package_", "v_event", "ready", "A"]);
    assert_eq!((all("cond"), all("location")), (vec!["ready_() && ready"], vec!["undefined__"]));
}

#[test]
fn awkward_text_stays_text() {
    let document = export(include_str!("../diagram/awkward.fsm"));
    let document = roxmltree::Document::parse(&document).unwrap();
    let condition = document.descendants().find_map(|node| node.attribute("cond"));
    assert_eq!(condition, Some(r#"(_event.data.text === '}\"; \\N <b> &lt; `x` [[fork]]') && true"#));
}

#[test]
fn what_scxml_cannot_express_is_named() {
    let machine =
        |rule: &str| format!("machine M {{ initial state A; event E; data n: u64;\n{rule} on E from A stay; }}");
    let ran = fromset().pipe(machine("on E from A stay if n.wrapping_add(1) > 0;"), ["export", "-"]);
    assert_eq!(ran.stdout, "");
    assert!(ran.failure(1).contains("SCXML cannot express `wrapping_add` on `u64`"));
    let twice = fromset().pipe(machine("event F; on E | F from A stay if n & 1 | 2 > 0;"), ["export", "-"]).failure(1);
    assert_eq!(twice.matches("error[").count(), 2, "{twice}");
    let ran = fromset().pipe(machine("on E from A retry if n > 0;"), ["export", "-"]);
    assert!(ran.code == 0 && ran.stderr.contains("cannot hold an event") && ran.stderr.contains(":2:1"), "{ran:?}");
}
