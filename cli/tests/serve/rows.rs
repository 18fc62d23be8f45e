//! An operator lists rows, sees what waits, and looks it up.

use serde_json::{Value, json};

use crate::served::*;

const CONFIG: &str = r#"
machines = ["invoice.fsm"]

[providers.lookup]
command = ["sh", "-c", "cat >/dev/null; echo '{\"resync\":\"Open\"}'"]
"#;

#[test]
fn a_stuck_row_is_found_shown_and_mended() {
    let sandbox = sandbox();
    sandbox.write("fromset.toml", CONFIG);
    let served = Served::start(&sandbox, &STRIPE);
    for (key, kind) in [("in_1", "created"), ("in_2", "paid"), ("in_3", "created")] {
        served.hook(&invoice_event(key, kind));
    }
    let keys = |rows: Value| rows.as_array().unwrap().iter().map(|row| row["key"].clone()).collect::<Value>();
    assert_eq!(keys(served.get("/machines/invoice?state=draft").json()), json!(["in_1", "in_3"]));
    assert_eq!(keys(served.get("/machines/Invoice?state=Draft&limit=1&after=in_1").json()), json!(["in_3"]));
    assert!(served.get("/machines/Invoice?state=Draft&limit=1").head.contains("<?state=draft&limit=1&after=in_1>"));
    for query in ["state=Lost", "data.colour=red", "data.paid_at=soon", "limit=0", "sate=Draft"] {
        assert_eq!(served.get(&format!("/machines/Invoice?{query}")).status, 400, "{query}");
    }
    assert_eq!(served.request("GET /machines/Invoice", &[], "").unwrap().status, 401);

    let stuck = sandbox.run(["rows", "Invoice", "--waiting"]).success();
    assert!(stuck.starts_with("MACHINE") && stuck.lines().count() == 2 && stuck.contains("in_2"), "{stuck}");
    let waiting = sandbox.run(["waiting", "Invoice", "in_2"]).success();
    assert!(
        ["retry in Absent", "is in Open or Uncollectible", "  since 20", "\"invoice.paid\""]
            .iter()
            .all(|it| waiting.contains(it)),
        "{waiting}"
    );
    sandbox.run(["lookup", "Invoice", "in_2"]).success();
    eventually(|| served.get("/machines/Invoice/in_2").json()["state"] == "Paid");
    assert_eq!(sandbox.run(["rows", "Invoice", "--waiting", "--json"]).success(), "");
}

#[test]
fn a_record_makes_its_row_unless_it_is_refused() {
    let sandbox = sandbox();
    let served = Served::start(&sandbox, &STRIPE);
    let post =
        |state: &str| served.with_token("POST /machines/Invoice/in_9", &[], &json!({ "resync": state }).to_string());
    assert_eq!([post("Lost").status, served.get("/machines/Invoice/in_9").status], [400, 404]);
    assert_eq!(post("Open").json()["state"], "Open");
}
