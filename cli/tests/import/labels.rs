//! What the words on an arrow mean, in any drawing.

use crate::{assert_has, effects, import_quietly, import_warned, import_with, left_to_the_host, walk};

/// A diagram whose fourth line is an arrow with this label.
fn labelled(label: &str) -> String {
    format!("stateDiagram-v2\n[*] --> A\nB --> A: back\nA --> B: {label}\n")
}

#[test]
fn a_slash_among_plain_labels_is_no_output() {
    for (label, reading, events) in [
        ("timeout / declined / fraud", "\"or\"", &["timeout", "declined", "fraud"][..]),
        ("user cancels / expired", "\"or\"", &["user cancels", "expired"]),
        ("open() / close()", "\"or\"", &["open()", "close()"]),
        ("cancel/remove", "\"or\"", &["cancel", "remove"]),
        ("POST /orders/1", "one name", &["POST /orders/1"]),
        ("I/O error", "one name", &["I/O error"]),
        ("/start", "one name", &["/start"]),
    ] {
        let fsm = import_warned(&labelled(label), &[(4, reading)]);
        assert!(!fsm.contains("effect"), "{fsm}");
        events.iter().for_each(|event| walk(&fsm, &[], &[(event, "B")]));
    }
    walk(&import_quietly(&labelled("retry (I/O)")), &[], &[("retry (I/O)", "B")]);
}

#[test]
fn a_slash_starts_an_output_where_the_diagram_shows_that() {
    let mealy =
        r#"digraph { s [shape=point]; s -> a; a -> b [label="x/1"]; b -> a [label="x/0\ny/2"]; a -> a [label="y/-"] }"#;
    assert_eq!(effects(&import_quietly(mealy), &["x", "y", "x", "x"], &[]), "Effect1 Effect2 Effect1 Effect0");
    let learned = r#"digraph { __start0 -> a; a -> a [label="hello / hi / bye"] }"#;
    assert_eq!(effects(&import_quietly(learned), &["hello"], &[]), "HiBye");
    assert_has(&import_quietly(&labelled("go [ok] / beep; count")), &["if ok() { emit Beep; emit Count; }"]);

    for (model, why) in [
        ("stateDiagram\n[*] --> A\n\nA --> B: go / beep".to_owned(), "every label"),
        (labelled("go / beep") + "B: entry / light", "other actions"),
        (labelled("go / beep()"), "looks like code"),
    ] {
        assert!(effects(&import_warned(&model, &[(4, why)]), &["go"], &[]).starts_with("Beep"));
    }
    let paths = "stateDiagram\n[*] --> A\nA --> B: POST .../end\nB --> A: POST .../begin";
    walk(&import_warned(paths, &[(3, "one name"), (4, "one name")]), &[], &[("POST .../end", "B")]);
}

#[test]
fn the_flag_says_what_a_slash_means() {
    for (meaning, rule) in [
        ("output", "on Go from A -> B { emit Beep; }"),
        ("or", "on Beep from A -> B;"),
        ("name", "on GoBeep from A -> B;"),
    ] {
        let (fsm, warnings) = import_with(&labelled("go / beep"), &["--slash", meaning]);
        assert!(fsm.contains(rule) && warnings.is_empty(), "{fsm}");
    }
}

#[test]
fn a_label_that_wraps_is_one_label() {
    let dot = "digraph { __start0 -> a\na -> b [label=\"card held\\nto the reader\"]\nb -> a [label=\"shut()\\l-> beep\\l\"] }";
    let steps = [("to the reader", "a"), ("card held to the reader", "b"), ("shut() -> beep", "a")];
    walk(&import_quietly(dot), &[], &steps[1..]);
    assert_eq!(import_quietly(dot).matches("event ").count(), 2);
    walk(&import_quietly(&labelled("all <b>parts</b><BR/>arrived")), &[], &[("all parts arrived", "B")]);
    walk(&import_warned(&labelled("Card<br>Refused"), &[(4, "one label")]), &[], &[("Card Refused", "B")]);
    let listed = labelled("back<br>next") + "B --> B: next";
    walk(&import_warned(&listed, &[(4, "a label of its own")]), &[], &[("next", "B"), ("back", "A"), ("back", "B")]);
}

#[test]
fn lists_and_guards() {
    walk(&import_warned(&labelled("up, down"), &[(4, "2 events")]), &[], &[("down", "B")]);
    walk(&import_warned(&labelled("up | go down"), &[(4, "2 events")]), &[], &[("go down", "B")]);
    for (label, rule) in [
        ("0, 1", "on Event1 from A -> B;"),
        ("ready, set and go", "on ReadySetAndGo from A -> B;"),
        ("go[n > 3]", "on Go from A -> B if n_gt3();"),
        ("[!busy && in(A)] go", "on Go from A -> B if !busy() && in(A);"),
        ("n >= 3", "on NGe3 from A -> B;"),
        ("key[0]", "on Key0 from A -> B;"),
    ] {
        assert_has(&import_quietly(&labelled(label)), &[rule]);
    }
    assert_has(&import_warned(&labelled("go [false]"), &[(4, "answer of a guard")]), &["if !a_go();"]);
}

#[test]
fn several_outcomes_of_one_input_are_the_hosts_to_choose() {
    let fsm = left_to_the_host(&(labelled("boot()") + "A --> C: boot()"), 5, "several outcomes of `boot()` in `A`");
    let answers = |b: bool, c: bool| [format!("--guard=boot_leads_to_b={b}"), format!("--guard=boot_leads_to_c={c}")];
    for (flags, state) in [(answers(true, false), "B"), (answers(false, true), "C"), (answers(false, false), "A")] {
        walk(&fsm, &[&flags[0], &flags[1]], &[("boot()", state)]);
    }
    import_quietly(&(labelled("boot()") + "A --> B: boot()"));
}

#[test]
fn without_a_marker_the_start_is_what_no_arrow_enters() {
    for (model, line, why, start) in [
        ("digraph {\nb -> c [label=x]\na -> b [label=x]; a -> a [label=y] }", 3, "no arrow enters", "A"),
        ("stateDiagram\nB --> C: x\nC --> B: x\nA --> C: x", 4, "no arrow enters", "A"),
        ("stateDiagram\nC\nB --> C: x\nC --> B: x", 3, "the first arrow", "B"),
        ("stateDiagram\n[*] --> P\nstate P {\nB --> C: x\nA --> B: x\n}", 5, "in `P`", "A"),
    ] {
        assert_has(&import_warned(model, &[(line, why)]), &[&format!("initial state {start}")]);
    }
}

#[test]
fn other_guesses_have_their_line() {
    let starts = "stateDiagram\n[*] --> A: create\n[*] --> B: restore";
    walk(&import_warned(starts, &[(3, "a new state waits")]), &[], &[("restore", "B")]);
    import_warned("stateDiagram\n[*] --> A: create", &[(2, "as no event")]);
    walk(&import_warned(&labelled(""), &[(4, "named after its target")]), &[], &[("ToB", "B")]);
    import_warned(&(labelled("go") + "A --> C: on\nLost --> A: found"), &[(6, "nothing leads to `Lost`")]);
    import_warned(&labelled("*"), &[(4, "`*`")]);
    import_warned(&(labelled("go") + "B: tick / count"), &[(5, "not as a transition")]);
}
