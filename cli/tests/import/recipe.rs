//! The manual's recipe for XState, held to XState itself.

use serde_json::{Value, json};
use test_support::command::Sandbox;

use crate::{assert_has, deliver, import_with, left_to_the_host, manual};

/// Node, in a folder where a script can follow the recipe. It finds the packages through `NODE_PATH`.
fn node(script: &str) -> Option<Sandbox> {
    let node = Sandbox::new(test_support::program(&["node"])?);
    if node.run(["-e", "require('xstate'); require('xstate4')"]).code != 0 {
        test_support::skip("XState 5 as `xstate` and XState 4 as `xstate4`, in NODE_PATH");
        return None;
    }
    node.write("script.cjs", manual("js") + script);
    Some(node)
}

#[test]
fn an_imported_machine_does_what_xstate_does() {
    let Some(node) = node(include_str!("models/machines.cjs")) else { return };
    let mut random = fastrand::Rng::with_seed(11);
    for (version, guards) in [("5", &["--guard=open=true", "--guard=banned=false"][..]), ("4", &["--guard=open=true"])]
    {
        let event = |_| {
            let name = random.choice(["PUSH", "PUSH", "PUSH", "SET", "SET", "SWAP", "RESET"]);
            json!({ "event": name, "at": 0, "data": { "value": random.u8(..9) } })
        };
        let events: Vec<_> = (0..400).map(event).collect();
        let real: Value =
            serde_json::from_str(&node.pipe(json!(events).to_string(), ["script.cjs", version]).success()).unwrap();
        let (fsm, _) = import_with(real["json"].as_str().unwrap(), &["--strict"]);
        let trace = deliver(&fsm, &events, &[guards, &["--trace"]].concat());
        assert_eq!(trace.iter().map(|line| line["active"].clone()).collect::<Value>(), real["active"], "{fsm}");
        let row = &deliver(&fsm, &events, guards)[0];
        assert_eq!((&row["data"], &row["effects"]), (&real["data"], &real["effects"]), "{fsm}");
        if version == "5" {
            assert_has(&fsm, &["const REST: Duration = 1m;", "after REST from Ajar -> Shut;"]);
            assert!(trace.iter().any(|line| line["active"][0] == "jammed"));
        }
    }
}

#[test]
fn no_marked_function_is_lost() {
    let script = r#"const x = require("xstate");
        const go = { target: "b", guard: x.not(({ context }) => context.items.includes(1)), actions: [
            () => console.log("hi"), x.enqueueActions(({ enqueue }) => enqueue.assign({ n: 1 })), x.sendTo("peer", { type: "PING" }),
            x.raise({ type: "GO" }, { delay: 5 }), x.raise(({ context }) => context.next), x.sendParent({ type: "LEFT" }) ] };
        const b = { invoke: { src: x.fromPromise(async () => fetchAll()), onDone: "a" } };
        console.log(toJson(x.createMachine({ context: { n: 0 }, initial: "a", states: { a: { on: { GO: go } }, b } })));"#;
    let Some(node) = node(script) else { return };
    let json = node.run(["script.cjs"]).success();
    let line = json.lines().position(|line| line.contains("\"guards\": [")).unwrap() + 2;
    let fsm = left_to_the_host(&json, line, "`context.items.includes(1)`");
    let effects = ["AAction", "EnqueueActionsA", "SendToPing", "ScheduleGo", "RaiseA", "Left", "InvokeB"];
    effects.iter().for_each(|effect| assert_has(&fsm, &[&format!("emit {effect};")]));
    assert_has(&fsm, &["-> B if !items_includes1()", "// () => console.log(\"hi\")", "// async () => fetchAll()"]);
    assert!(!fsm.contains("data n"), "{fsm}");
}
