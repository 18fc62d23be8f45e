//! PlantUML state diagrams.

use crate::{MODELS, assert_has, effects, import_quietly, import_warned, left_to_the_host, refusal, walk};

fn diagram(body: &str) -> String {
    format!("@startuml\n{body}\n@enduml\n")
}

#[test]
fn styles_notes_history_and_actions() {
    let fsm = import_quietly(MODELS[4].1);
    let readable = ["--guard", "readable=true"];
    let steps =
        [("insert", "Stopped"), ("play", "Playing"), ("sleep", "Asleep"), ("wake", "Playing"), ("stop", "Stopped")];
    walk(&fsm, &readable, &steps);
    assert_eq!(effects(&fsm, &steps.map(|(event, _)| event), &readable), "Spin Brake Spin Brake");
    assert_eq!(effects(&fsm, &["insert"], &["--guard", "readable=false"]), "Eject");
}

#[test]
fn every_spelling_of_an_arrow() {
    let forward = [
        "->",
        "-->",
        "--->",
        "-up->",
        "-LE->",
        "-d[#blue]->",
        "-[bold]down->",
        "-[#f00;line.dashed]->",
        "..>",
        "x-->",
        "-->o",
    ];
    let arrows = forward.iter().map(|arrow| format!("A {arrow} B : go"));
    for arrow in arrows
        .chain(["A->B:go", "B <-- A : go", "B<-left-A: go", "A --> \"B\" : go", "A --> \\\nB : go"].map(String::from))
    {
        walk(&import_quietly(&diagram(&format!("[*]-->A\n{arrow}"))), &[], &[("go", "B")]);
    }
}

#[test]
fn a_state_lies_where_it_is_first_mentioned() {
    let fsm = import_quietly(&diagram(
        "[*] --> Off\nOff --> Failed : smash\nOff --> On : start\nstate On {\n[*] --> Busy\nBusy --> Failed : fail\n}\nOn --> Off : stop",
    ));
    walk(&fsm, &[], &[("start", "Busy"), ("fail", "Failed"), ("stop", "Failed")]);
}

#[test]
fn named_starts_ends_points_and_bars() {
    let fsm = import_quietly(&diagram(
        "state s <<start>>\nstate e <<end>>\nstate P begin\nstate in <<entryPoint>>\nstate B\n[*] --> A\nA --> B : step\nin --> B\nend state\n\
         s --> Out\nOut --> in : jump\nOut --> P : walk\nP.B --> e : quit",
    ));
    walk(&fsm, &[], &[("jump", "B"), ("quit", "e")]);
    let fsm = import_quietly(&diagram(
        "[*] --> ==a==\n==a== --> L\n==a== --> R\nL --> ==b== : l\nR --> ==b== : r\n==b== --> Z",
    ));
    walk(&fsm, &[], &[("r", "L RDone"), ("l", "Z")]);
    assert_has(&import_quietly(&diagram("[*] --> P\nstate P {\n[*] --> A\n||\n[*] --> B\n}")), &["parallel state P"]);
}

#[test]
fn a_block_in_markdown_needs_no_first_line() {
    walk(
        &import_quietly("Words.\n\n```plantuml\n[*] -> A\nstate B#pink { ' none\n}\nA -> B : go\n```\n"),
        &[],
        &[("go", "B")],
    );
}

#[test]
fn other_diagrams_and_the_preprocessor_are_named() {
    let sequence = diagram("Alice -> Bob : hello");
    assert!(refusal(&sequence).contains("no state diagram"));
    walk(&import_quietly(&(sequence + &diagram("[*] --> A\nA --> B : go"))), &[], &[("go", "B")]);
    left_to_the_host(&diagram("[*] --> A\n!include more.puml"), 3, "`!include more.puml`");
    import_warned(&diagram("[*] --> A\nA -- B : go"), &[(3, "without a head")]);
    for (line, cause) in [
        ("if (a) then (yes)", "no statement"),
        ("note left of A", "never closed"),
        ("state A[H] {", "can hold no states"),
    ] {
        let error = refusal(&diagram(&format!("[*] --> A\n{line}")));
        assert!(error.contains(cause) && error.contains("<stdin>:3:"), "{error}");
    }
}
