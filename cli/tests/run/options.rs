//! What `run` prints, and its flags.

use serde_json::json;

use crate::{ORDER, assert_prints, example, lines, run, sandbox};

const PAID: &str = r#"{"event":"Paid","id":"2","key":"a","at":2,"data":{"amount":5}}"#;
const PLACED: &str = r#"{"event":"Placed","id":"1","key":"a","at":1,"data":{"note":"hi"}}"#;

#[test]
fn a_trace_has_a_line_for_each_delivery_and_each_replay() {
    let trace = lines(&run(ORDER, [PAID, PAID, PLACED, PAID].join("\n"), &["--trace"]).success());
    let line = |event, verdict, from, to| json!({"machine": "Order", "key": "a", "event": event, "verdict": verdict, "from": from, "to": to, "active": [to]});
    let mut expected = [
        line("Paid", "retry", "absent", "absent"),
        line("Paid", "retry", "absent", "absent"),
        line("Placed", "apply", "absent", "placed"),
        line("Paid", "apply", "placed", "paid"),
        line("Paid", "ignore", "paid", "paid"),
    ];
    expected[3]["replayed"] = true.into();
    expected[4]["duplicate"] = true.into();
    assert_eq!(trace, expected);
}

#[test]
fn rows_are_a_table_by_default_and_events_come_from_stdin() {
    let sandbox = sandbox();
    sandbox.write("m.fsm", ORDER);
    let events = [PLACED, &PAID.replace("\"a\"", "\"\\u001b[2J\"")].join("\n");
    let table = r#"MACHINE  KEY        STATE   WAITING  DATA
Order    \u{1b}[2J  absent  1        note="" amount=0 coupon=null paid_at=null
Order    a          placed  0        note="hi" amount=0 coupon=null paid_at=null
"#;
    assert_eq!(sandbox.pipe(&events, ["run", "m.fsm"]).success(), table);
    assert_eq!(sandbox.pipe(&events, ["run", "m.fsm", "-"]).success(), table);
}

#[test]
fn a_table_spells_out_what_would_turn_its_text_round() {
    let event = PLACED.replace("\"a\"", "\"a\u{202e}b\u{2067}\"").replace("\"hi\"", "\"\u{200f}hi\"");
    let table = sandbox().write("m.fsm", ORDER).pipe(event, ["run", "m.fsm"]).success();
    assert!(table.is_ascii() && table.contains(r"a\u{202e}b\u{2067}  placed"), "{table}");
}

#[test]
fn no_events_give_one_fresh_row_and_no_key_one_shared_row() {
    for nothing in ["", "\n", "[]", "event,key\n"] {
        assert_prints(run(&example("door"), nothing, &[]), json!([{"key": "", "state": "Closed", "waiting": 0}]));
    }
    assert_prints(
        run(&example("door"), "event\nPush\nPull\nPush", &["--strict"]),
        json!([{"key": "", "state": "Open"}]),
    );
}

#[test]
fn everything_that_does_not_land_is_counted_and_fails_strict() {
    let stale = r#"{"key":"a","resync":"Paid","at":0}"#;
    let status = r#"{"event":"Saw","key":"s","at":1,"data":{"status":"frozen"}}"#;
    let cases = [
        (
            ORDER.to_owned(),
            "event\nNope\nNope",
            "2 events of an unknown type skipped (the first on line 2): \"Nope\" × 2",
        ),
        (ORDER.to_owned(), PAID, "1 event left waiting"),
        (ORDER.to_owned(), &[PLACED, stale].join("\n"), "1 resync refused (line 2)"),
        (example("door"), "event\nPull", "1 event rejected (line 2)"),
        (example("subscription"), status, "1 event rejected (line 1)"),
    ];
    for (machine, events, note) in cases {
        let lenient = run(&machine, events, &[]);
        assert_eq!((lenient.code, &*lenient.stderr), (0, &*format!("note: {note}\n")));
        let strict = run(&machine, events, &["--strict"]);
        assert_eq!((strict.code, strict.stdout), (1, lenient.stdout));
    }
    let repeated = run(ORDER, [PLACED, PLACED].join("\n"), &["--strict"]);
    assert_eq!((repeated.code, &*repeated.stderr), (0, "note: 1 duplicate dropped by id (line 2)\n"));
}

#[test]
fn a_host_guard_is_answered_or_named() {
    let door = example("door");
    let events = "event,code\nLock,1\nUnlock,2";
    assert_prints(run(&door, events, &["--guard", "staffed=true"]), json!([{"state": "Closed", "effects": []}]));
    assert_prints(
        run(&door, events, &["--guard", "staffed=false"]),
        json!([{"state": "locked", "effects": ["Alarm"]}]),
    );
    assert!(run(&door, events, &[]).failure(2).contains("line 3: `Door` asks the host guard `staffed`"));
    assert!(run(&door, events, &["--guard", "stafed=true"]).failure(2).contains("did you mean `staffed`?"));
    run(&door, "event,code\nLock,1\nUnlock,1", &[]).success();
}

#[test]
fn a_picked_machine_still_sees_the_rows_that_it_needs() {
    let case = test_support::root().join("tests/cases/payment-before-its-subscription");
    let read = |name| std::fs::read_to_string(case.join(name)).unwrap();
    let ran = run(&read("machine.fsm"), read("events.jsonl"), &["--machine", "Payment"]);
    assert_prints(ran, json!([{"key": "pay_1", "state": "Booked"}, {"key": "pay_2", "waiting": 1}]));
}

#[test]
fn a_resync_sets_fields_from_json_and_from_csv() {
    let expected = json!([{"state": "paid", "data": {"amount": 9, "note": ""}, "effects": []}]);
    assert_prints(run(ORDER, r#"{"key":"a","resync":"Paid","data":{"amount":9}}"#, &[]), expected.clone());
    assert_prints(run(ORDER, "event,key,resync,amount,note\n,a,paid,9,", &[]), expected);
}

#[test]
fn timers_fire_only_when_asked() {
    let lamp =
        "machine Lamp { initial state Off; state On; event Press; on Press from Off -> On; after 30s from On -> Off; }";
    let presses = "event,at\nPress,100\nPress,200";
    assert!(run(lamp, presses, &[]).stderr.contains("1 event rejected"));
    let trace = json!([{"to": "On"}, {"event": null, "timer": true, "to": "Off"}, {"verdict": "apply", "to": "On"}]);
    assert_prints(run(lamp, presses, &["--timers", "--trace"]), trace);
    assert_prints(run(lamp, "event,at,tick\nPress,100,\n,,129", &[]), json!([{"state": "On"}]));
    assert_prints(run(lamp, "event,at,tick\nPress,100,\n,,130", &[]), json!([{"state": "Off"}]));
}

#[test]
fn a_machine_whose_proof_fails_runs_only_when_asked() {
    let job =
        "machine Job { delivery unordered; initial state Absent; state Running; final state Done; event Start, End;
        on Start from Absent -> Running; on End from Running -> Done; on End from Absent ignore; }";
    assert!(run(job, "event\nEnd\nStart", &[]).failure(1).contains("diverges"));
    assert_prints(run(job, "event\nEnd\nStart", &["--no-proof"]), json!([{"state": "Running"}]));
}

#[test]
fn a_table_lines_up_wide_letters_and_accents() {
    let sandbox = sandbox();
    sandbox.write("m.fsm", "machine M { initial state A; final state B; event Go; on Go from A -> B; }");
    sandbox.write("events", "event,key\nGo,注文書\nGo,e\u{301}\n");
    let table = "MACHINE  KEY     STATE  WAITING\nM        e\u{301}       B      0\nM        注文書  B      0\n";
    assert_eq!(sandbox.run(["run", "m.fsm", "events"]).success(), table);
}

#[test]
fn a_status_need_not_be_spelt_as_it_is_stored() {
    let machine = r#"machine Plan {
        delivery unordered by version; early skip; names SCREAMING_SNAKE_CASE;
        initial state Absent; state PastDue; final state Ended;
        snapshot Saw by status as ("cancelled" | "expired" => Ended);
        on Saw from Absent -> PastDue; on Saw from PastDue -> Ended;
    }"#;
    for (status, state) in [("past_due", "PAST_DUE"), ("PAST_DUE", "PAST_DUE"), ("expired", "ENDED")] {
        let event = json!({"event": "Saw", "version": 1, "data": {"status": status}});
        assert_prints(run(machine, event.to_string(), &["--strict"]), json!([{ "state": state }]));
    }
}

#[test]
fn an_array_is_read_as_a_batch_of_requests_would_be() {
    let machine = "machine Deal { envelope { event = kind; key = before | own; id = (a, b); } initial state Open;
        event Set(n: Option<u8>); data n: Option<u8>; on Set from Open stay { n = event.n; } allow dead_end; }";
    let event = json!({"kind": "Set", "before": "", "own": "k", "a": 1, "b": 2, "n": 5});
    for input in [json!([event]), json!({"headers": {}, "body": [event]})] {
        assert_prints(run(machine, input.to_string(), &["--strict"]), json!([{"key": "k", "data": {"n": 5}}]));
    }
    let half_an_id = json!({"kind": "Set", "own": "k", "a": 1});
    assert!(run(machine, half_an_id.to_string(), &[]).failure(2).contains("`b` is missing"));
}

#[test]
fn an_element_reads_the_entry_that_holds_it() {
    let machine = "machine Page { envelope { each = entry[*].items[*]; event = kind; key = body.entry[0].id; }
        initial state Open; final state Seen; event See; on See from Open -> Seen; }";
    let entries = ["p1", "p2"].map(|id| json!({"id": id, "items": [{"kind": "See"}]}));
    let ran = run(machine, json!({ "entry": entries }).to_string(), &["--strict"]);
    assert_prints(ran, json!([{"key": "p1", "state": "Seen"}, {"key": "p2", "state": "Seen"}]));
}
