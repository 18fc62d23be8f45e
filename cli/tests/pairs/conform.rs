use std::sync::Arc;

use fromset_compiler::Compiled;
use test_support::command::{Ran, Sandbox};
use test_support::random::{Delivery, Machine, Options};

use crate::handler::{Handler, compile};
use crate::{CYCLE, json, sandbox};

/// The pairs that a run in JSON failed.
pub fn failed(ran: &Ran) -> Vec<String> {
    let report = json(&ran.stdout);
    let failed = report["pairs"].as_array().unwrap().iter().filter(|pair| pair["result"] == "fail");
    failed.map(|pair| format!("{} in {}", pair["event"].as_str().unwrap(), pair["state"].as_str().unwrap())).collect()
}

/// Calls `test` with each example machine, in a folder where its source is `m.fsm`.
pub fn for_each_example(test: impl Fn(&Sandbox, &Arc<Compiled>)) {
    let files = std::fs::read_dir(test_support::root().join("examples/machines")).unwrap().map(|it| it.unwrap().path());
    let sources: Vec<_> = files.filter(|path| path.extension() == Some("fsm".as_ref())).collect();
    assert!(sources.len() >= 3);
    for path in sources {
        let source = std::fs::read_to_string(path).unwrap();
        for compiled in compile(&source) {
            test(sandbox(&[]).write("m.fsm", &source), &compiled);
        }
    }
}

#[test]
fn a_right_handler_passes_for_every_example() {
    for_each_example(|sandbox, compiled| {
        let args = ["m.fsm", "--machine", &compiled.machine.name, "--histories", "30"];
        let text = Handler::new(compiled).conform(sandbox, &args).success();
        assert!(!text.contains("skip") && text.contains("30 of 30 histories passed"), "{text}");
    });
}

#[test]
fn a_right_handler_passes_for_random_machines() {
    for seed in 0..24 {
        let source = Machine::new(seed, &Options::mixed(Delivery::ALL[seed as usize % 4], seed)).to_string();
        let mut handler = Handler::new(&compile(&source)[0]);
        let ran = handler.conform(sandbox(&[]).write("m.fsm", &source), &["m.fsm", "--histories", "10"]);
        assert_eq!(ran.code, 0, "{source}\n{}", ran.stdout);
    }
}

#[test]
fn every_pair_of_every_example_is_caught_when_broken() {
    for_each_example(|sandbox, compiled| {
        let machine = &compiled.machine;
        let matrix = compiled.matrix.as_ref().unwrap();
        // Under `replay` a delivery meets several pairs, and may be acknowledged while it waits.
        if machine.replay().is_some() {
            return;
        }
        let guards: Vec<_> = machine.guards.iter().map(|guard| format!("--guard={}=false", guard.name)).collect();
        for (event, at) in matrix.pairs() {
            let event_name = &machine[event].name;
            let state = &matrix[at].name;
            let mut args = vec!["m.fsm", "--machine", &machine.name, "--histories=0", "--format=json"];
            args.extend(guards.iter().map(String::as_str).chain(["--event", event_name]));
            let mut handler = Handler::new(compiled);
            handler.broken = Some((event, at));
            let ran = handler.conform(sandbox, &args);
            assert_eq!((ran.code, failed(&ran)), (1, vec![format!("{event_name} in {state}")]), "{}", machine.name);
        }
    });
}

fn plan(args: &[&str], mistake: &str) -> Option<Ran> {
    let python = test_support::program(&["python3"])?;
    let command = ["--", python.to_str().unwrap(), "plan.py", mistake];
    let sandbox = sandbox(&[]);
    sandbox.write("plan.fsm", CYCLE).write("plan.py", include_str!("plan.py"));
    Some(sandbox.run(["conform", "plan.fsm"].iter().chain(args).chain(&command)))
}

#[test]
fn a_handler_written_by_hand_passes_with_or_without_ids() {
    for ran in ["none", "keeps-no-ids"].into_iter().filter_map(|mistake| plan(&[], mistake)) {
        assert!(ran.success().ends_with("16 of 16 pairs passed\n100 of 100 histories passed (--seed 0)\n"));
    }
}

#[test]
fn a_lookup_must_be_settled() {
    let Some(python) = test_support::program(&["python3"]) else { return };
    let sandbox = sandbox(&[]);
    sandbox.write("plan.fsm", CYCLE).write("plan.py", include_str!("plan.py"));
    let run = |flags: &[&str], status| {
        let command = ["--", python.to_str().unwrap(), "plan.py", "never-settles", status];
        sandbox.run(["conform", "plan.fsm"].iter().chain(flags).chain(&command))
    };
    assert!(run(&[], "202").stdout.contains("it was parked, and never settled"));
    assert!(run(&[], "503").stdout.contains("expected a lookup that ends in"));
    assert_eq!([run(&[], "503").code, run(&[], "500").code, run(&["--allow-unsettled"], "503").code], [1, 1, 0]);
}

#[test]
fn a_handler_that_parks_passes_unless_it_forgets() {
    let sandbox = sandbox(&["invoice"]);
    let invoice = &compile(&sandbox.read("invoice.fsm"))[0];
    for (keeps, code) in [(true, 0), (false, 1)] {
        let mut handler = Handler::new(invoice);
        handler.parks = Some(keeps);
        let ran = handler.conform(&sandbox, &["invoice.fsm", "--histories", "30"]);
        assert_eq!(ran.code, code, "{}", ran.stdout);
    }
}

#[test]
fn a_handler_must_sort_its_events_as_the_machine_does() {
    let lamp = |delivery| {
        format!(
            "machine Lamp {{ {delivery} initial state Off; state On; event Flip;
            on Flip from Off -> On; on Flip from On -> Off; }}"
        )
    };
    for delivery in ["delivery unordered by sequence;", "delivery unordered by version; replay;"] {
        let sandbox = sandbox(&[]);
        Handler::new(&compile(&lamp(delivery))[0])
            .conform(sandbox.write("m.fsm", lamp(delivery)), &["m.fsm"])
            .success();
    }
    let source = std::fs::read_to_string(test_support::root().join("examples/machines/pull_request.fsm")).unwrap();
    for delivery in ["by time;\n    replay;", "by sequence;"] {
        let source = source.replace("by time;\n    replay;", delivery).replace("{ at =", "{ version =");
        let source = if delivery.contains("time") { source.replace("{ version =", "{ at =") } else { source };
        let in_order = source.replace(&format!("unordered {delivery}"), "ordered;");
        let ran = Handler::new(&compile(&in_order)[0]).conform(sandbox(&[]).write("m.fsm", &source), &["m.fsm"]);
        assert_eq!(ran.code, 1, "{}", ran.stdout);
    }
}

#[test]
fn mistakes_with_stamps_fail_the_pairs_that_depend_on_them() {
    let Some(ran) = plan(&["--format", "json"], "no-stamps") else { return };
    let all = ["FellDue in Active", "FellDue in PastDue", "Recovered in Active", "Recovered in PastDue"];
    assert_eq!(failed(&ran), all);
    let text = plan(&[], "drops-ties").unwrap().stdout;
    let story = "FAIL FellDue in Active
    start in Absent
    Created at t2  apply -> Active
    FellDue at t2  expected apply (PastDue and 2xx), got Active and 200\n";
    assert!(text.contains(story), "{text}");
}

#[test]
fn a_mistake_that_no_single_pair_shows_shrinks_to_two_deliveries() {
    for seed in ["1", "2", "3"] {
        let Some(ran) = plan(&["--format", "json", "--seed", seed], "claims-early") else { return };
        assert_eq!((ran.code, failed(&ran)), (1, vec![]));
        let report = json(&ran.stdout);
        let smallest: Vec<_> = report["histories"]["smallest"].as_str().unwrap().lines().collect();
        assert!(smallest[1].ends_with("retry") && smallest[2].contains("again  expected retry"), "{smallest:#?}");
    }
}

#[test]
fn junit_has_a_case_for_each_pair() {
    let Some(ran) = plan(&["--format", "junit"], "no-stamps") else { return };
    let xml = roxmltree::Document::parse(&ran.stdout).unwrap();
    let named = |tag| xml.descendants().filter(move |node| node.has_tag_name(tag));
    let suite = named("testsuite").next().unwrap();
    assert_eq!((suite.attribute("tests"), suite.attribute("failures")), (Some("17"), Some("5")));
    assert_eq!((named("testcase").count(), named("failure").count()), (17, 5));
    assert_eq!(
        named("failure").next().unwrap().parent().unwrap().attribute("name"),
        Some("fell_due_in_active_depends")
    );
}

#[test]
fn an_unanswered_guard_may_go_either_way() {
    let sandbox = sandbox(&["door"]);
    let door = &compile(&sandbox.read("door.fsm"))[0];
    let staffed = || {
        let mut handler = Handler::new(door);
        handler.machine.0 = handler.machine.0.with_guard("staffed", true);
        handler
    };
    staffed().conform(&sandbox, &["door.fsm"]).success();
    staffed().conform(&sandbox, &["door.fsm", "--guard", "staffed=true"]).success();
    let ran = staffed().conform(&sandbox, &["door.fsm", "--guard", "staffed=false", "--format", "json"]);
    assert_eq!(failed(&ran), ["Unlock in Locked"]);
}

#[test]
fn each_way_of_a_guard_on_the_payload_is_tried() {
    let source = "machine Order { initial state New; final state Small, Large; event Placed(total: i64, code: String);
        on Placed from New -> Large if event.total >= 5000 && event.code == \"eur\"; on Placed from New -> Small; }";
    let mut off_by_one = Handler::new(&compile(&source.replace("5000", "50000"))[0]);
    let ran = off_by_one.conform(sandbox(&[]).write("m.fsm", source), &["m.fsm"]);
    assert!(ran.stdout.contains(r#"Placed {"code":"eur","total":500"#), "{}", ran.stdout);
    assert_eq!(ran.code, 1);
}

#[test]
fn needed_rows_are_absent_unless_given() {
    let source = "machine Account { initial state None; final state Open; event Opened; on Opened from None -> Open; }
        machine Card { delivery unordered; initial state Absent; final state Issued; event Issued(account: String);
        on Issued from Absent -> Issued needs Account(event.account) reached Open; }";
    let sandbox = sandbox(&[]);
    let card = &compile(source)[1];
    let args = ["m.fsm", "--machine", "Card", "--format", "json", "--needed", "Account=Open"];
    Handler::new(card).conform(sandbox.write("m.fsm", source), &args[..5]).success();
    assert_eq!(failed(&Handler::new(card).conform(&sandbox, &args)), ["Issued in Absent"]);
}

#[test]
fn the_naive_example_is_exposed_as_its_page_shows() {
    let Some(python) = test_support::program(&["python3"]) else { return };
    let folder = test_support::root().join("examples/naive-python");
    let mut command = sandbox(&[]).command(["conform", "../manual/invoice.fsm", "--"]);
    let ran = Ran::of(command.arg(python).arg("handler.py").current_dir(&folder), b"");
    assert_eq!((ran.code, ran.stdout), (1, std::fs::read_to_string(folder.join("conform.txt")).unwrap()));
}
