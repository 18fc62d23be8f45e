//! examples/order-saga, as its README runs it.

use std::path::Path;

use serde_json::json;

use crate::processes::json_lines;
use crate::served::*;

#[test]
fn the_order_saga_ships_reminds_and_refunds() {
    let sandbox = sandbox();
    for file in ["order.fsm", "fromset.toml", "carrier.sh"] {
        sandbox.write(file, std::fs::read(test_support::root().join("examples/order-saga").join(file)).unwrap());
    }
    sandbox.run(["check", "order.fsm", "--deny", "warnings"]).success();
    let binaries = Path::new(env!("CARGO_BIN_EXE_fromset")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let served = Served::of(&sandbox, serve(&sandbox, &[]).env("PATH", path).env("REMIND_EVERY", "1s"));
    let row = |pid: &str| served.get(&format!("/machines/{}", pid.trim())).json();
    let pay = |total: u32| {
        sandbox.run(["proc", "spawn", "Order", "Paid", "--data", &json!({ "total": total }).to_string()]).success()
    };

    let (shipped, refused) = (pay(250), pay(5000));
    let child = row(&shipped)["data"]["child"].as_str().unwrap().to_owned();
    eventually(|| row(&child)["state"] == "InTransit");
    eventually(|| {
        std::fs::read_to_string(sandbox.path("notifications.jsonl")).is_ok_and(|it| it.contains(shipped.trim()))
    });
    sandbox.run(["proc", "send", &child, "Arrived"]).success();
    eventually(|| row(&shipped)["state"] == "Done" && row(&refused)["state"] == "Refunded");

    assert_eq!(row(&shipped)["data"]["tracking"], row(&child)["data"]["tracking"]);
    let refunds = sandbox.read("refunds.jsonl");
    assert!(refunds.lines().count() == 1 && refunds.contains(r#""amount":5000"#), "{refunds}");
    assert!(sandbox.run(["dead", "list"]).success().contains("does not insure"));
    assert!(json_lines(&sandbox, &["sched", "list"]).is_empty(), "the reminders end with their orders");
}
