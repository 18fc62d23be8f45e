//! `fromset proc`, and accounts over HTTP.

use serde_json::{Value, json};
use test_support::command::{Ran, Sandbox};

use crate::served::*;

pub fn json_lines(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    let lines = sandbox.run(args.iter().chain(&["--json"])).success();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn lamps() -> Sandbox {
    let sandbox = sandbox();
    let accounts = "[accounts.shop]\ntoken_env = 'SHOP_TOKEN'\n[accounts.rival]\n[providers.Shine]\nurl = 'http://127.0.0.1'\ntoken_env = 'UNSET'";
    sandbox.write("fromset.toml", format!("machines = ['lamp.fsm']\n{accounts}"));
    sandbox
}

#[test]
fn the_verbs_work_on_the_database_with_no_server() {
    let sandbox = lamps();
    let proc = |args: &[&str]| sandbox.run(["proc"].iter().chain(args));
    let pid = proc(&["spawn", "--as", "shop", "--label", "$(x)\u{1b}[2J\nfake", "Lamp"]).success().trim().to_owned();
    assert_eq!(
        proc(&["call", &pid, "Push", "--data", r#"{"level":3}"#]).success(),
        "apply: Off -> On  {\"level\":3}\n"
    );
    let rejected = proc(&["call", &pid, "Push", "--data", r#"{"level":4}"#]);
    assert!(rejected.code == 1 && rejected.stdout.starts_with("reject in On"), "{rejected:?}");

    let listed = proc(&["list"]).success();
    assert!(listed.lines().count() == 2 && listed.ends_with("$(x)\\u{1b}[2J\\nfake\n"), "{listed}");
    assert_eq!(json_lines(&sandbox, &["proc", "list"])[0]["account"], "shop");
    assert!(json_lines(&sandbox, &["proc", "list", "--account", "rival"]).is_empty());
    assert_eq!(json_lines(&sandbox, &["proc", "agents"]).len(), 3);

    assert_eq!(proc(&["send", &pid, "Kick"]).success(), "");
    let history = |args: &[&str]| json_lines(&sandbox, &[&["proc", "history", "--pid", &pid], args].concat());
    assert_eq!((history(&[]).len(), &history(&["--limit", "1"])[0]["seq"]), (3, &json!(1)));
    assert_eq!(history(&["--tail", "--limit", "1"])[0]["to"], "Broken");
    assert!(
        proc(&["history", "--pid", &pid, "--full"]).success().contains("Kick  apply  On -> Broken  = {\"level\":3}")
    );
    assert!(proc(&["kill", &pid]).success().contains("had ended already"));
}

#[test]
fn unknown_names_get_a_suggestion_and_a_shell_cannot_delegate() {
    let sandbox = lamps();
    let pid = sandbox.run(["proc", "spawn", "--non-interactive", "Lamp"]).success().trim().to_owned();
    for (args, expected) in [
        (&["spawn", "Lump"][..], "did you mean \"Lamp\"?"),
        (&["spawn", "Lamp", "Kik"], "did you mean \"Kick\"?"),
        (&["spawn", "--as", "shpo", "Lamp"], "did you mean \"shop\"?"),
        (&["spawn", "--account", "rival", "--as", "shop", "Lamp"], "may not use the account \"shop\""),
        (&["kill", &pid[..pid.len() - 1]], &format!("did you mean \"{pid}\"?")),
        (&["send", &pid, "Kick"], "non-interactive"),
        (&["call", &pid, "Kick", "--timeout", "0s"], "not a duration above zero"),
        (&["delegate", "Lamp"], "use `spawn`"),
    ] {
        let error = sandbox.run(["proc"].iter().chain(args)).failure(2);
        assert!(error.contains(expected), "{args:?}: {error}");
    }
    assert_eq!(json_lines(&sandbox, &["proc", "list", "--all"]).len(), 1);
}

#[test]
fn p1_a_providers_command_delegates_as_its_process_from_any_folder() {
    let sandbox = sandbox();
    let command =
        ["sh", "-c", "cd / && \"$0\" proc delegate --id \"$FROMSET_RUN\" Lamp Kick >&2", env!("CARGO_BIN_EXE_fromset")];
    sandbox.write("fromset.toml", format!("machines = ['lamp.fsm']\nproviders.Shine.command = {}", json!(command)));
    let served = Served::start(&sandbox, &[]);
    served.command("Lamp/a", "1", json!({ "event": "Push", "data": { "level": 1 } }));
    eventually(|| served.get("/machines/Lamp/a/log").body.contains(r#""reply":"done","state":"Broken""#));
    let tree = sandbox.run(["proc", "list", "--all"]).success();
    assert!(
        tree.lines().nth(1).unwrap().starts_with("Lamp/a ") && tree.lines().nth(2).unwrap().starts_with("└ Lamp/"),
        "{tree}"
    );
}

#[test]
fn over_http_a_token_stands_for_an_account() {
    let sandbox = lamps();
    sandbox.write("fromset.toml", sandbox.read("fromset.toml").split("[providers").next().unwrap());
    assert!(Ran::of(&mut serve(&sandbox, &[]), b"").failure(2).contains("SHOP_TOKEN"));
    let served = Served::of(&sandbox, serve(&sandbox, &[]).env("SHOP_TOKEN", "shop's"));
    let headers = [("Authorization", "Bearer shop's"), ("Idempotency-Key", "1")];
    served.command("Lamp/other", "0", json!({ "event": "Kick" }));
    for (line, status) in [
        ("POST /machines/Lamp/own", 200),
        ("GET /machines/Lamp/own", 200),
        ("POST /machines/Lamp/other", 403),
        ("GET /machines/Lamp/other/log", 403),
        ("POST /hooks", 403),
        ("GET /metrics", 403),
    ] {
        let body = if line.starts_with("POST") { r#"{"event":"Kick"}"# } else { "" };
        assert_eq!(served.request(line, &headers, body).unwrap().status, status, "{line}");
    }
    assert_eq!(json_lines(&sandbox, &["proc", "list", "--all", "--account", "shop"])[0]["pid"], "Lamp/own");
}
