//! Follows docs/takeover.md beside a real server, and tries what the guide does not.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use test_support::command::Ran;

use crate::served::*;

#[test]
fn the_guide_prints_what_it_shows() {
    if ["sqlite3", "curl", "openssl"].iter().any(|name| test_support::program(&[name]).is_none()) {
        return;
    }
    let (sandbox, mut served) = (sandbox(), None);
    let binaries = Path::new(env!("CARGO_BIN_EXE_fromset")).parent().unwrap().display();
    let guide = include_str!("../../../docs/takeover.md");
    let blocks: Vec<_> = guide.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
    for (tag, text) in &blocks {
        if let Some((_, name)) = tag.split_once(",file=") {
            sandbox.write(name, format!("{text}\n"));
        }
    }
    for (tag, text) in blocks {
        if let Some(flags) = text.strip_prefix("fromset serve ") {
            let mut command = serve(&sandbox, &flags.split(' ').take(2).collect::<Vec<_>>());
            let server = served.insert(Served::of(&sandbox, command.env("STRIPE_API_KEY", "rk_1")));
            sandbox.write("post", sandbox.read("post").replace("127.0.0.1:8080", server.address()));
            std::fs::set_permissions(sandbox.path("post"), PermissionsExt::from_mode(0o755)).unwrap();
        }
        for step in format!("\n{text}").split("\n$ ").skip(1).filter(|_| tag == "console") {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));

            let script = format!("exec 2>&1; PATH='{binaries}':$PATH; {line}");
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &script])
                .current_dir(sandbox.path(""))
                .env("FROMSET_HOOK_SECRET", SECRET)
                .env("no_proxy", "*");
            assert_eq!(Ran::of(&mut shell, b"").stdout.trim_end(), shown, "$ {line}");
        }
    }
    assert!(served.is_some());
}

#[test]
fn findings_set_the_exit_status_and_come_as_json() {
    let sandbox = sandbox();
    sandbox.write("fromset.toml", "machines = [\"invoice.fsm\"]");
    assert!(sandbox.run(["backfill", "Invoice", "none.csv"]).failure(2).contains("cannot read none.csv"));
    assert!(!sandbox.path("fromset.db").exists());
    let broken = sandbox.pipe("id,status\nin_1,open\nin_2,lost\nin_3,paid\n", ["backfill", "invoice", "-"]).failure(1);
    assert!(broken.contains("<stdin>, line 3, id in_2: `status`") && broken.contains("2 loaded, 1 broken"), "{broken}");
    sandbox.pipe("id,status\nin_1,open\n", ["reconcile", "Invoice", "-"]).success();
    assert!(sandbox.pipe("", ["reconcile", "Invoice", "-"]).stdout.contains("in_1: \"Open\" here, no object there"));
    let ran = sandbox.pipe("id,status\nin_1,void\n", ["reconcile", "Invoice", "-", "--json"]);
    let differences = json!([{ "field": "state", "row": "Open", "export": "Void" }]);
    let expected = json!({ "finding": "differs", "key": "in_1", "differences": differences, "mend": "fixable" });
    assert_eq!((ran.code, serde_json::from_str::<Value>(&ran.stdout).unwrap()), (1, expected));
    assert!(sandbox.pipe("name,colour\n", ["backfill", "Invoice", "-"]).failure(2).contains("a key and a status"));
    assert!(sandbox.run(["backfill", "Invoice"]).failure(2).contains("[lookups.Invoice]"));
    sandbox.write("fromset.toml", "machines = [\"invoice.fsm\"]\n[lookups.stripe]\ntoken_env = \"UNSET_KEY\"");
    assert!(sandbox.run(["backfill", "Invoice"]).failure(2).contains("UNSET_KEY"));
    assert_eq!(sandbox.run(["rows", "Invoice", "--json"]).success().lines().count(), 2);
}

#[test]
fn a_token_lists_only_the_rows_of_its_accounts() {
    let sandbox = sandbox();
    sandbox.write("fromset.toml", "[accounts.ann]\ntoken_env = \"ANN\"");
    let served = Served::of(&sandbox, serve(&sandbox, &["lamp.fsm"]).env("ANN", "token-of-ann"));
    let as_ann = |line: &str, body: &str| {
        served.request(line, &[("Authorization", "Bearer token-of-ann"), ("Idempotency-Key", "1")], body).unwrap()
    };
    served.command("Lamp/ours", "1", json!({ "event": "Kick" }));
    as_ann("POST /machines/Lamp/hers", r#"{"event":"Kick"}"#);
    let keys =
        |answer: Answer| answer.json().as_array().unwrap().iter().map(|row| row["key"].clone()).collect::<Value>();
    assert_eq!(
        [keys(as_ann("GET /machines/Lamp", "")), keys(served.get("/machines/Lamp"))],
        [json!(["hers"]), json!(["hers", "ours"])]
    );
}
