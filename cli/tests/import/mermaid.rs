//! Mermaid state diagrams.

use crate::{
    MODELS, assert_has, effects, fromset, import, import_quietly, import_warned, left_to_the_host, refusal, walk,
};

#[test]
fn choices_regions_and_ends() {
    let fsm = import(MODELS[2].1);
    let in_stock = ["--guard", "in_stock=true"];
    walk(&fsm, &in_stock, &[("pay", "Packing Billing"), ("pack", "Packed Billing"), ("bill", "Shipped")]);
    walk(&fsm, &["--guard", "in_stock=false"], &[("pay", "Refunded")]);
    assert_eq!(effects(&fsm, &["pay", "bill"], &in_stock), "SendInvoice");
}

#[test]
fn a_state_lies_where_a_composite_mentions_it() {
    let fsm = import("stateDiagram\n[*] --> Out\nOut --> B: in\nstate P {\n[*] --> A\nA --> B\n}\nP --> Out: leave");
    walk(&fsm, &[], &[("in", "B"), ("leave", "Out")]);
    assert!(fsm.contains("on ToB from A -> B;"), "{fsm}");
}

#[test]
fn a_state_on_both_sides_of_a_border_has_a_warning() {
    let left = "stateDiagram\n[*] --> P\nstate P {\n[*] --> A\nA --> Z: fail\n}\nZ --> P: retry";
    import_warned(left, &[(7, "taken to lie in `P`")]);
    let back = "stateDiagram\n[*] --> Idle\nIdle --> P: go\nstate P {\n[*] --> A\nA --> Idle: stop\n}\nP --> Z: end";
    walk(&import_quietly(back), &[], &[("go", "A"), ("stop", "Idle"), ("end", "Idle")]);
    let twice = "stateDiagram\n[*] --> P\nP --> Q: on\nstate P {\n[*] --> Idle\n}\nstate Q {\n[*] --> Idle\nIdle --> Busy: go\n}";
    walk(&import_warned(twice, &[(8, "gets its own")]), &[], &[("go", "Idle"), ("on", "QIdle"), ("go", "Busy")]);
}

#[test]
fn a_choice_asks_a_guard_named_after_it() {
    for [yes, no] in [["true", "false"], ["Yes", "No"], ["[TRUE]", "[FALSE]"], ["✅ yes", "No, try again"]] {
        let model =
            format!("stateDiagram\nstate ok <<choice>>\n[*] --> A\nA --> ok: ask\nok --> B: {yes}\nok --> C: {no}");
        let fsm = import_quietly(&model);
        assert!(!fsm.contains("unreachable"), "{fsm}");
        walk(&fsm, &["--guard", "ok=true"], &[("ask", "B")]);
        walk(&fsm, &["--guard", "ok=false"], &[("ask", "C")]);
    }
    let two = "stateDiagram\nstate paid <<choice>>\nstate packed <<choice>>\n[*] --> paid\n\
        paid --> packed: fine\npaid --> Z: else\npacked --> Y: fine\npacked --> Z";
    assert_has(&import_quietly(two), &["if paid_fine();", "if packed_fine();", "auto from Packed -> Z;"]);
}

#[test]
fn a_fork_is_a_parallel_state_and_its_join_is_done() {
    let bars = "stateDiagram\nstate f <<fork>>\nstate j <<join>>\n[*] --> New\nNew --> f: go\nf --> A\nf --> B\n";
    let fsm = import_quietly(&format!("{bars}A --> A2: a\nA2 --> j: a\nB --> j: b\nB --> New: undo\nj --> Z"));
    assert_has(&fsm, &["parallel state F", "done from F -> Z;"]);
    let steps =
        [("go", "A B"), ("a", "A2 B"), ("undo", "New"), ("go", "A B"), ("b", "A BDone"), ("a", "A2 BDone"), ("a", "Z")];
    walk(&fsm, &[], &steps);

    let waits = import_quietly(&format!("{bars}A --> j: a\nB --> j: b\nj --> Z: ship"));
    walk(&waits, &[], &[("go", "A B"), ("ship", "A B"), ("a", "ADone B"), ("b", "j"), ("ship", "Z")]);

    for inner_join in ["state k <<join>>\nC --> k: c\nD --> k: d\nk --> j", "C --> j: c\nD --> j: d"] {
        let nested = format!("{bars}state g <<fork>>\nA --> j: a\nB --> g: b\ng --> C\ng --> D\n{inner_join}\nj --> Z");
        let steps = [("go", "A B"), ("b", "A C D"), ("c", "A CDone D"), ("d", "A BDone"), ("a", "Z")];
        walk(&import_quietly(&nested), &[], &steps);
    }
}

#[test]
fn bars_that_are_no_fork_and_join_have_a_warning() {
    let choice = "stateDiagram\nstate f <<fork>>\n[*] --> A\nA --> f: go\nf --> B: won\nf --> C: lost";
    walk(&left_to_the_host(choice, 2, "do not run apart"), &["--guard", "won=true"], &[("go", "B")]);
    let merge = "stateDiagram\nstate j <<join>>\n[*] --> A\nA --> B: b\nA --> j: go\nB --> j: go\nj --> Z";
    walk(&left_to_the_host(merge, 2, "ends no fork"), &[], &[("go", "Z")]);
}

#[test]
fn keywords_go_in_any_case_and_a_state_may_stand_on_one_line() {
    let fsm = import_quietly(
        "StateDiagram-V2\nDirection LR\nSTATE c <<Choice>>\nState \"All set\" AS P { [*] --> A; A --> B: on }\n[*] --> P;\nP --> c: go\n\
         c --> Note: yes\nc --> State: no\nNote Right Of P\nwords\nEnd Note\nCLASSDEF x fill:red",
    );
    walk(&fsm, &["--guard", "c=true"], &[("go", "Note")]);
}

#[test]
fn a_second_diagram_has_a_warning() {
    let block = |state: &str| format!("```mermaid\nstateDiagram\n[*] --> {state}\n```\n");
    let model = format!("```mermaid\nflowchart\nX --> Y\n```\n{}{}", block("A"), block("B"));
    assert_has(&left_to_the_host(&model, 10, "second diagram"), &["initial state A;"]);
}

#[test]
fn a_diagram_is_found_in_markdown() {
    let fsm =
        import("# Notes\n\nA --> Z\n\n```mermaid\nstateDiagram-v2\n  [*] --> A\n  A --> B: go\n```\n\nMore words.\n");
    walk(&fsm, &[], &[("go", "B")]);
}

#[test]
fn a_drawn_statechart_reads_back() {
    let drawn =
        fromset().pipe(include_str!("../diagram/player.fsm"), ["diagram", "-", "--format", "mermaid"]).success();
    let fsm = import_quietly(&drawn);
    assert_has(&fsm, &["after 30m from Paused -> Stopped;", "done from Setup -> Stopped;"]);
    let steps = [
        ("Play", "Playing"),
        ("Pause", "Paused"),
        ("Stop", "Stopped"),
        ("Play", "Paused"),
        ("Stop", "Stopped"),
        ("Configure", "Probing Scanning"),
    ];
    walk(&fsm, &[], &steps);
    assert_eq!(effects(&fsm, &["Play", "Stop"], &[]), "Lamp Lamp");
}

#[test]
fn what_is_malformed_is_named_with_its_line() {
    for (line, cause) in [
        ("A --> B --> C", "no statement"),
        ("A -> B", "no statement"),
        ("state P {", "never closed"),
        ("note left of A", "never closed"),
        ("}", "closes nothing"),
        ("--", "none is open"),
    ] {
        let error = refusal(&format!("stateDiagram-v2\n[*] --> A\nA --> B: go\n{line}\n"));
        assert!(error.contains(cause) && error.contains("<stdin>:4:"), "{line}\n{error}");
    }
}
