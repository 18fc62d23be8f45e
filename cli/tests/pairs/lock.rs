use crate::{CYCLE, example, sandbox};

const LAMP: &str =
    "machine Lamp { initial state Off; state On; event Flip; on Flip from Off -> On; on Flip from On -> Off; }";

#[test]
fn blessing_writes_one_line_for_each_pair() {
    let sandbox = sandbox(&[]);
    sandbox.write("both.fsm", format!("{CYCLE}{LAMP}")).run(["matrix", "both.fsm", "--bless"]).success();
    let lock = sandbox.read("both.pairs");
    let lines: Vec<_> = lock.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert_eq!(
        lines[..5],
        ["fromset pairs 1", "machine Lamp", "Flip in Off: apply -> On", "Flip in On: apply -> Off", "machine Plan"]
    );
    assert_eq!(lines.len(), 5 + 16);
    let tie = "FellDue in Active: apply -> PastDue when newer; ignore when older; apply -> PastDue when same after Created; lookup when same";
    assert!(lines.contains(&tie), "{lock}");
}

#[test]
fn an_edited_from_set_is_reported_pair_by_pair() {
    let sandbox = sandbox(&["invoice"]);
    sandbox.run(["matrix", "invoice.fsm", "--bless"]).success();
    let blessed = sandbox.read("invoice.pairs");
    sandbox.write("invoice.fsm", example("invoice").replace("Voided from Open | Uncollectible", "Voided from Open"));
    let errors = sandbox.run(["check", "invoice.fsm"]).failure(1);
    assert!(errors.contains("pairs_changed") && errors.contains("2 pairs of `Invoice` differ"), "{errors}");
    assert!(errors.contains("Voided in Uncollectible: was `apply -> Void`, is now `reject`"), "{errors}");
    assert!(errors.contains("WrittenOff in Void: was `ignore`, is now `reject`"), "{errors}");
    assert_eq!(sandbox.read("invoice.pairs"), blessed);
}

#[test]
fn how_the_file_was_saved_changes_nothing() {
    let sandbox = sandbox(&["door"]);
    sandbox.run(["matrix", "door.fsm", "--bless"]).success();
    let clean = sandbox.read("door.pairs");
    let (head, pairs) = clean.split_once("machine Door\n").unwrap();
    let reversed: Vec<_> = pairs.lines().rev().collect();
    for saved in [
        format!("\u{feff}\r\n{}", clean.replace('\n', " \r\n\r\n")),
        clean.replace('\n', "\r"),
        clean.trim_end().replace(' ', " \t"),
        format!("{head}machine Door\n{}", reversed.join("\n")),
    ] {
        sandbox.write("door.pairs", &saved).run(["check", "door.fsm"]).success();
        sandbox.write("door.pairs", saved.replacen("ignore", "retry", 1)).run(["check", "door.fsm"]).failure(1);
    }
}

#[test]
fn a_damaged_file_is_an_error_that_names_the_line() {
    let sandbox = sandbox(&[]);
    sandbox.write("lamp.fsm", LAMP);
    let head = "fromset pairs 1\nmachine Lamp\nFlip in Off: apply -> On\n";
    for (text, expected) in [
        (format!("{head}<<<<<<< HEAD\n"), "lamp.pairs:4: a merge conflict"),
        (format!("{head}Flip On\n"), "lamp.pairs:4: expected"),
        (head.replace("pairs 1", "pairs 2"), "lamp.pairs:1: the lock file has format 2"),
        (head.to_owned(), "Flip in On: is new"),
        (format!("{head}Flip in On: apply -> Off\nFlip in On: apply -> Off"), "left over"),
        (String::new(), "2 pairs of `Lamp` differ"),
    ] {
        let errors = sandbox.write("lamp.pairs", text).run(["check", "lamp.fsm"]).failure(1);
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn blessing_keeps_what_is_not_its_own() {
    let sandbox = sandbox(&[]);
    let naming = |source: &str, path: &str| source.replacen('{', &format!("{{ pairs {path:?};"), 1);
    sandbox.write("a/lamp.fsm", naming(LAMP, "../all.pairs")).write("plan.fsm", naming(CYCLE, "all.pairs"));
    for file in ["plan.fsm", "a/lamp.fsm"] {
        sandbox.run(["matrix", file, "--bless"]).success();
    }
    assert_eq!(sandbox.read("all.pairs").matches("\nmachine ").count(), 2);

    sandbox.write("notes.txt", "Buy milk.").write("lamp.fsm", naming(LAMP, "notes.txt"));
    assert!(sandbox.run(["matrix", "lamp.fsm", "--bless"]).failure(2).contains("notes.txt:1: not a lock file"));
    assert_eq!(sandbox.read("notes.txt"), "Buy milk.");
}
