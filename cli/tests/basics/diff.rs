//! `fromset diff`.

use serde_json::json;

use crate::{DOOR, INVOICE, json, sandbox};

fn diff(old: &str, new: &str) -> (i32, serde_json::Value) {
    let ran = sandbox().write("new.fsm", new).pipe(old, ["diff", "-", "new.fsm", "--format", "json"]);
    (ran.code, json(&ran.stdout))
}

#[test]
fn one_edit_shows_every_pair_that_it_changes() {
    let (code, found) = diff(INVOICE, &INVOICE.replace("on Voided from Open | Uncollectible", "on Voided from Open"));
    assert_eq!(
        (code, &found["pairs"]),
        (
            1,
            &json!([
                {"event": "Voided", "state": "Uncollectible", "old": "apply -> Void", "new": "reject"},
                {"event": "WrittenOff", "state": "Void", "old": "ignore", "new": "reject"},
            ])
        )
    );
}

#[test]
fn a_rename_loses_the_stored_state_unless_it_says_was() {
    let renamed = DOOR.replace("Broken", "Smashed");
    let (code, found) = diff(DOOR, &renamed);
    assert_eq!((code, &found["lost_states"]), (1, &json!(["Broken"])));
    let kept = renamed.replace("state Smashed", "state Smashed was Broken");
    assert_eq!(diff(DOOR, &kept), (0, json!({"machine": "Door", "pairs": [], "lost_states": []})));
    assert_eq!(
        diff(&kept, &renamed).1["lost_states"],
        json!(["Broken"]),
        "rows from before the rename may still be there"
    );
}

#[test]
fn a_new_stored_name_changes_no_pair_but_loses_rows() {
    let sandbox = sandbox();
    let ran = sandbox.write("new.fsm", DOOR.replace("\"locked\"", "\"LOCKED\"")).run(["diff", "door.fsm", "new.fsm"]);
    assert!(ran.code == 1 && ran.stdout.starts_with("Door: no pair changed\n  ! rows stored as \"locked\""), "{ran:?}");
}

#[test]
fn added_and_removed_machines_are_listed() {
    let shown = sandbox().run(["diff", "door.fsm", "invoice.fsm"]).stdout;
    assert!(
        shown.contains("Door: 0 pairs changed, 0 added, 20 removed") && shown.contains("+ Paid in Draft: retry"),
        "{shown}"
    );
}
