//! XState configs.

use serde_json::json;

use crate::{MODELS, assert_has, effects, import, import_quietly, import_warned, left_to_the_host, refusal, walk};

/// A machine whose state `a` has this member, on line 2.
fn with_member(member: &str) -> String {
    format!("{{ \"initial\": \"a\", \"states\": {{ \"b\": {{}}, \"a\": {{\n{member}\n}} }} }}")
}

#[test]
fn targets_patterns_guards_and_done() {
    let fsm = import(MODELS[3].1);
    let guard = ["--guard", "can_retry=true"];
    walk(
        &fsm,
        &guard,
        &[
            ("FETCH", "loading.idle"),
            ("net.slow", "loading.idle"),
            ("net.reset.peer", "failed"),
            ("RETRY", "loading.idle"),
            ("HEADERS", "body"),
            ("FETCH", "loading.idle"),
            ("HEADERS", "body"),
            ("END", "loaded"),
            ("CANCEL", "idle"),
            ("QUIT", "closed"),
            ("CANCEL", "closed"),
        ],
    );
    assert_eq!(effects(&fsm, &["FETCH", "FETCH", "net.slow"], &guard), "ShowSpinner Warn");
}

#[test]
fn a_state_that_targets_itself_is_entered_again_only_as_its_version_says() {
    for (transition, version_4, expected) in [
        (json!("b"), false, "Hello"),
        (json!({ "target": "b", "reenter": true }), false, "Hello Hello"),
        (json!("b"), true, "Hello Hello"),
        (json!({ "target": "b", "internal": true }), true, "Hello"),
    ] {
        let mut config = json!({ "initial": "a", "states": {
            "a": { "on": { "GO": "b" } }, "b": { "entry": "hello", "on": { "GO": transition } } } });
        if version_4 {
            config["predictableActionArguments"] = json!(true);
        }
        assert_eq!(effects(&import(&config.to_string()), &["GO", "GO"], &[]), expected, "{config}");
    }
}

#[test]
fn a_parallel_machine_with_history_always_and_raise() {
    let fsm = import(
        r##"{ "id": "m", "type": "parallel", "states": {
          "fan": { "initial": "off", "states": {
            "off": { "on": { "POWER": "on.last" } },
            "on": { "initial": "low", "on": { "POWER": "off" }, "states": {
              "low": { "on": { "UP": { "target": "high", "actions": { "type": "xstate.raise", "event": { "type": "LOUD" } } } } },
              "high": {}, "last": { "type": "history" } } } } },
          "lamp": { "initial": "dark", "states": {
            "dark": { "on": { "LOUD": "flash" } }, "flash": { "always": "#m.lamp.lit" }, "lit": {} } } } }"##,
    );
    walk(&fsm, &[], &[("POWER", "low dark"), ("UP", "high lit"), ("POWER", "off lit"), ("POWER", "high lit")]);
}

#[test]
fn a_parent_gets_an_event_only_if_no_region_takes_it() {
    let config = json!({ "initial": "busy", "states": {
        "busy": { "type": "parallel", "on": { "STOP": "idle" }, "states": {
            "disk": { "initial": "writing", "states": {
                "writing": { "on": { "STOP": { "actions": "wait" }, "SYNC": "synced" } }, "synced": {} } },
            "lamp": {} } },
        "idle": { "on": { "BACK": "last" } }, "last": { "type": "history" } } });
    let steps = [("STOP", "writing lamp"), ("SYNC", "synced lamp"), ("STOP", "idle")];
    walk(&import(&config.to_string()), &[], &steps);
}

#[test]
fn a_context_of_plain_values_is_data() {
    let config =
        json!({ "context": { "level": 0, "userName": "a\"b", "rate": 0.5, "type": true }, "on": { "GO": {} } });
    let data = [
        "data level: i64;",
        r#"data user_name: String = "a\"b";"#,
        "data rate: f64 = 0.5;",
        "data type_value: bool = true;",
    ];
    assert_has(&import_quietly(&config.to_string()), &data);
    left_to_the_host("{ \"on\": { \"GO\": {} },\n\"context\": { \"items\": [] } }", 2, "`items`");
}

#[test]
fn an_actor_is_an_effect_with_an_event_for_each_answer() {
    let fsm = import_quietly(&with_member(
        r#""invoke": { "src": "store", "input": { "tries": 3 }, "onDone": "b", "onError": { "actions": "warn" } }"#,
    ));
    assert_has(&fsm, &["enter { emit Store(3); }", "effect Store(tries: i64);"]);
    for done in ["StoreDone", "xstate.done.actor.store", "done.invoke.store"] {
        walk(&fsm, &[], &[("error.platform.store", "a"), (done, "b")]);
    }
    let region = json!({ "initial": "x", "states": { "x": { "invoke": { "src": "load", "onDone": "y" } }, "y": {} } });
    let twice = json!({ "type": "parallel", "states": { "l": region, "r": region } });
    walk(&import_quietly(&twice.to_string()), &[], &[("RXLoadDone", "l.x r.y")]);
}

#[test]
fn params_and_named_delays() {
    let fsm = import_quietly(&with_member(
        r#""on": { "GO": { "target": "b", "guard": { "type": "above", "params": { "least": 2 } },
        "actions": [{ "type": "say", "params": { "text": "hi" } }, { "type": "say", "params": { "text": "ho" } }] } }"#,
    ));
    assert_has(&fsm, &["guard above(least: i64);", r#"if above(2) { emit Say("hi"); emit Say("ho"); }"#]);
    let fsm = import_warned(&with_member(r#""after": { "SOON": "b" }"#), &[(2, "no value for the delay `SOON`")]);
    assert_has(&fsm, &["data soon: Duration = 1s;", "after soon from A -> B;"]);
}

#[test]
fn a_version_that_matters_and_is_unknown_has_a_warning() {
    import_warned(&with_member(r#""entry": "hello", "on": { "GO": "a", "END": "b" }"#), &[(2, "read as XState 5")]);
    import_quietly(&with_member(r#""on": { "GO": "a", "END": "b" }"#));
}

#[test]
fn what_cannot_be_translated_is_left_to_the_host() {
    for (member, words, stand_in) in [
        (r#""entry": { "type": "xstate.assign", "assignment": {} }"#, "xstate.assign", "emit AssignA;"),
        (r#""entry": [null]"#, "inline action", "emit AAction;"),
        (r#""entry": { "type": "track", "params": { "list": [1] } }"#, "`list: [1]`", "emit Track;"),
        (r#""entry": { "type": "xstate.raise", "event": "GO", "delay": 5 }"#, "delay: 5", "emit ScheduleGo;"),
        (r#""invoke": { "onDone": "b" }"#, "inline actor", "emit InvokeA;"),
        (r#""activities": ["beep"]"#, "`beep`", "exit { emit StopBeep; }"),
        (r#""on": { "GO": { "target": "b", "guard": null } }"#, "inline guard", "-> B if a_guard();"),
        (r#""on": { "GO": [{ "target": "b" }, { "target": "a" }] }"#, "inline guard", "-> B if a_guard();"),
        (r#""on": { "GO": { "guard": { "function": "n", "source": "", "guards": ["x"] } } }"#, "guards", "if n();"),
        (
            r#""type": "parallel", "exit": "bye", "on": { "GO": ".x" }, "states": { "x": {} }"#,
            "restarts the regions",
            "-> X;",
        ),
    ] {
        assert_has(&left_to_the_host(&with_member(member), 2, words), &[stand_in]);
    }
}

#[test]
fn what_is_malformed_is_named_with_its_line() {
    for (member, cause) in [
        (r#""on": { "GO": "nowhere" }"#, "no state `nowhere`"),
        (r#""on": { "GO": { "traget": "a" } }"#, "did you mean `target`?"),
        (r#""on": { "GO": "a", "GO": "a" }"#, "stands twice"),
        (r#""on": { GO: "a" }"#, "malformed"),
    ] {
        let error = refusal(&with_member(member));
        assert!(error.contains(cause) && error.contains("<stdin>:2:"), "{member}\n{error}");
    }
}
