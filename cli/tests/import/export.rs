//! `fromset export`, and the way back.

use std::collections::BTreeSet;

use test_support::random_chart::{Action, Chart, Condition, Kind, Options};

use crate::{MODELS, fromset, import, run, walk};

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
fn random_charts_keep_their_matrix_through_the_round_trip() {
    let mut compared = 0;
    for seed in 0..21 {
        // Data cannot come back, and a `<final>` has no transitions.
        let mut chart = Chart::new(seed, Options { regions: true, follow_ups: seed % 3 != 0, ..Options::default() });
        chart.rules.retain(|rule| chart.states[rule.source].kind != Kind::Final);
        chart.rules.iter_mut().for_each(|rule| rule.guard.retain(|part| matches!(part, Condition::In(..))));
        let of_states = chart.states.iter_mut().flat_map(|it| [&mut it.enter, &mut it.exit, &mut it.initial.block]);
        let blocks = chart.rules.iter_mut().map(|rule| &mut rule.block).chain(of_states);
        for action in blocks.flatten().filter(|action| !matches!(action, Action::Raise(_))) {
            *action = Action::Log(0);
        }
        chart.initial.block.clear();
        let fsm =
            chart.to_string().replace("data count: u32;", "").replace("Log(0)", "Log").replace("Log(n: u32)", "Log");
        let checked = fromset().pipe(&fsm, ["check", "-"]);
        assert!(checked.code == 0 || checked.stderr.contains("endless_loop"), "{}", checked.stderr);
        if checked.code == 0 {
            assert_eq!(moves(&fsm), moves(&import(&export(&fsm))), "{fsm}");
            compared += 1;
        }
    }
    assert!(compared > 8, "{compared}");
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
    let ran = fromset().pipe(machine("on E from A retry if n > 0;"), ["export", "-"]);
    assert!(ran.code == 0 && ran.stderr.contains("cannot hold an event") && ran.stderr.contains(":2:1"), "{ran:?}");
}
