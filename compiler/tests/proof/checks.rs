//! `two_writers`, `order_dependent` and `race`.

use fromset_compiler::proof::Proof;
use insta::assert_snapshot;

use crate::{assert_mended, outcome, report};

/// An order that is placed and then paid, with these declarations and rules besides.
fn order(rest: &str) -> String {
    let lines: Vec<_> = rest.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!(
        "machine Order {{\n    delivery unordered;\n    allow unused;\n    initial state Absent;\n    state Placed;\n    \
         final state Paid;\n    event Placed(total: i64), Paid(total: i64);\n{}}}\n",
        lines.concat()
    )
}

#[test]
fn two_events_write_one_field() {
    let text = order(
        "data total: i64;
        on Placed from Absent -> Placed { total = event.total; }
        on Paid from Placed -> Paid { total = event.total; }",
    );
    assert_snapshot!(report(&text));
    assert_eq!(outcome(&text).0, Proof::Failed);
    for merge in ["latest", "earliest", "max", "min"] {
        assert_mended(&text, &[("data total: i64", &format!("data total: i64 {merge}"))], &[]);
    }
}

#[test]
fn one_event_writes_twice() {
    let text = order(
        "data total: i64;
        on Placed from Absent | Placed -> Placed { total = event.total; }
        on Paid from Placed -> Paid;",
    );
    assert_snapshot!(report(&text));
}

#[test]
fn two_wire_names_have_one_payload_and_two_times() {
    let text = order(
        r#"event Settled(total: i64) as "order.paid" | "payment.succeeded";
        data total: i64;
        data paid_at: Option<Time>;
        on Placed from Absent -> Placed;
        on Settled from Placed -> Paid { total = event.total; paid_at = Some(event.at); }"#,
    );
    assert_snapshot!(report(&text));
    assert_mended(&text, &[("Option<Time>", "Option<Time> min")], &[]);
}

#[test]
fn a_snapshot_needs_a_merge_rule() {
    let text = order(
        r#"snapshot Saw(total: i64) as "order.*" by status { total = event.total; }
        data total: i64;
        on Saw from Absent -> Placed;
        on Saw from Placed -> Paid;"#,
    );
    assert_eq!(outcome(&text).1, ["two_writers"]);
}

#[test]
fn a_field_that_only_commands_write_is_free() {
    let rules = "command Remind, Forgive;
        data reminders: u32;
        on Placed from Absent -> Placed;
        on Remind from Placed stay { reminders += 1; }
        on Forgive from Placed stay { reminders = reminders / 2; }
        on Paid from Placed -> Paid;";
    assert_eq!(outcome(&order(rules)), (Proof::Proved, vec![]));
    let reading =
        rules.replace("-> Paid;", "-> Paid { total = 1; } data total: u32;").replace("reminders / 2", "total");
    assert_eq!(outcome(&order(&reading)).1, ["order_dependent"]);
}

#[test]
fn rules_of_one_event_assign_differently() {
    let text = order(
        "data was_prepaid: bool;
        on Placed from Absent -> Placed;
        on Paid from Absent -> Paid { was_prepaid = true; }
        on Paid from Placed -> Paid;",
    );
    assert_snapshot!(report(&text));
    assert_mended(&text, &[("Placed -> Paid;", "Placed -> Paid { was_prepaid = true; }")], &[]);
}

#[test]
fn a_guard_on_the_event_tells_assignments_apart() {
    let text = order(
        "data size: u8;
        on Placed from Absent -> Placed if event.total > 100 { size = 2; }
        on Placed from Absent -> Placed { size = 1; }
        on Paid from Placed -> Paid;",
    );
    assert_eq!(outcome(&text), (Proof::Proved, vec![]));
    assert_eq!(outcome(&text.replace("event.total > 100", "size > 0")).1, ["order_dependent"]);
}

#[test]
fn assignments_read_the_row_or_the_host() {
    let text = order(
        "data total: i64;
        data change: i64;
        data is_trusted: bool;
        guard trusted;
        on Placed from Absent -> Placed { total = event.total; is_trusted = trusted(); }
        on Paid from Placed -> Paid { change = event.total - total; }",
    );
    assert_snapshot!(report(&text));
    assert_mended(&text, &[("guard trusted", "pure guard trusted"), (" - total", "")], &[]);
}

#[test]
fn operators_and_sums_go_together() {
    let text = order(
        "data count: u32;
        data total: i64 sum;
        on Placed from Absent -> Placed { count += 1; }
        on Paid from Placed -> Paid { count += 1; total = event.total; }",
    );
    assert_snapshot!(report(&text));
    assert_mended(&text, &[("u32;", "u32 sum;"), ("total = ", "total -= ")], &["needs_ids", "needs_ids"]);
}

#[test]
fn enter_and_exit_only_emit() {
    let text = order("data is_open: bool max;\non Placed from Absent -> Placed;\non Paid from Placed -> Paid;");
    assert_snapshot!(report(&text.replace("state Placed;", "state Placed { enter { is_open = true; } }")));
    let exit = text.replace("state Placed;", "state Placed { exit { is_open = false; } }");
    assert_eq!(outcome(&exit).1, ["order_dependent"]);
}

#[test]
fn a_payment_lands_after_the_cancel() {
    let text = order(
        "final state Canceled;
        command Cancel;
        on Placed from Absent -> Placed;
        on Paid from Placed -> Paid;
        on Cancel from Placed -> Canceled;",
    );
    assert_snapshot!(report(&text));
    assert_eq!(outcome(&text), (Proof::Proved, vec!["race"]));
    let mends = [
        "on Paid from Canceled reject;",
        "on Paid from Canceled ignore;",
        "on Paid from Canceled stay;",
        "allow race(Paid);",
        "allow race(Cancel);",
    ];
    for mend in mends {
        let mended = text.replace("command Cancel;", &format!("command Cancel; {mend}"));
        assert_eq!(outcome(&mended), (Proof::Proved, vec![]), "{mend}");
    }
}

#[test]
fn a_rule_at_the_target_of_a_command_ends_the_race_only_if_it_settles_every_case() {
    let codes = |rules: &str| {
        let text = order(&format!(
            "state Canceled; command Cancel, Reopen; guard staffed; allow dead_end, unproven;
            on Placed from Absent -> Placed; on Paid from Placed -> Paid; on Cancel from Placed -> Canceled; {rules}"
        ));
        outcome(&text).1
    };
    for open in ["stay if event.total == 0", "ignore if event.total == 0", "stay if staffed()", "retry"] {
        assert_eq!(codes(&format!("on Paid from Canceled {open};")), ["race"], "{open}");
    }
    for settled in [
        "on Paid from Canceled stay if event.total == 0 else reject;",
        "on Paid from Canceled stay if event.total == 0; on Paid from Canceled reject;",
        "on Paid from Canceled stay if event.total == 0; on Paid from Canceled stay if event.total != 0;",
        "on Paid from Canceled retry; final state Closed; on Reopen from Canceled -> Closed; on Paid from Closed ignore;",
    ] {
        assert_eq!(codes(settled), [""; 0], "{settled}");
    }
}

#[test]
fn a_guarded_answer_to_a_command_is_no_race() {
    let text = order(
        "command Place; guard staffed; on Place from Absent -> Placed; on Paid from Placed -> Paid if staffed();",
    );
    assert_eq!(outcome(&text).1, ["unproven"]);
}

#[test]
fn an_unsigned_sum_can_go_below_zero_on_the_way() {
    let text = order(
        "data stock: u32 sum; event Added, Taken; allow needs_ids;
        on Placed from Absent -> Placed; on Paid from Placed -> Paid;
        on Added from Placed stay { stock += 1; } on Taken from Placed stay { stock -= 1; }",
    );
    assert_eq!(outcome(&text), (Proof::Failed, vec!["order_dependent"]));
    assert!(report(&text).contains("`data stock: i64 sum;`"));
    assert_mended(&text, &[("u32", "i64")], &[]);
    assert_mended(&text, &[("Added, Taken;", "Added; command Taken;")], &[]);
}
