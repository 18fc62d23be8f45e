//! Commands, rows, logs and runs.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::served::*;

fn push(level: u32) -> Value {
    json!({ "event": "Push", "data": { "level": level } })
}

#[test]
fn a_commands_status_follows_its_verdict() {
    let sandbox = sandbox();
    let served = Served::start(&sandbox, &["lamp.fsm"]);
    let answers = [
        ("1", push(3)),
        ("1", push(3)),
        ("1", push(4)),
        ("2", push(3)),
        ("3", push(999)),
        ("4", json!({ "event": "Nope" })),
    ];
    let expected =
        ["200 apply", "200 apply", "409 command_id_conflict", "409 reject", "400 undecodable", "400 undecodable"];
    assert_eq!(answers.map(|(id, body)| served.command("Lamp/a", id, body).brief()), expected);
    assert_eq!(
        served.with_token("POST /machines/Lamp/a", &[], &push(1).to_string()).brief(),
        "400 missing_idempotency_key"
    );
    assert_eq!(served.get("/machines/Lamp/a").json()["data"], json!({ "level": 3 }));
    assert_eq!(["/machines/Lamp/b", "/machines/Lump/a"].map(|path| served.get(path).brief()), ["404 not_found"; 2]);
    assert_eq!(served.command("Lamp/a", "5", json!({ "resync": "Off" })).json()["state"], "Off");
}

#[test]
fn the_log_replays_from_the_last_event_id_and_then_goes_live_until_the_row_ends() {
    let sandbox = sandbox();
    let (served, other) = (Served::start(&sandbox, &["lamp.fsm"]), Served::start(&sandbox, &["lamp.fsm"]));
    served.command("Lamp/a", "1", push(1));
    served.command("Lamp/a", "2", push(2));
    let page = served.get("/machines/Lamp/a/log?limit=1");
    assert!(page.head.contains("<?after=1&limit=1>") && page.json()[0]["verdict"] == "apply", "{page:?}");

    let token = format!("Bearer {TOKEN}");
    let headers = |last| [("Accept", "text/event-stream"), ("Last-Event-ID", last), ("Authorization", &*token)];
    let stream = BufReader::new(served.begin("GET /machines/Lamp/a/log", &headers("1"), 0).unwrap());
    let mut ids = stream.lines().filter_map(|line| line.unwrap().strip_prefix("id: ").map(str::to_owned));
    assert_eq!(ids.next().unwrap(), "2");
    other.command("Lamp/a", "3", json!({ "event": "Kick" }));
    assert_eq!(ids.collect::<Vec<_>>(), ["3"]);
    assert_eq!(served.request("GET /machines/Lamp/a/log", &headers("3"), "").unwrap().status, 204);
}

#[test]
fn a_program_from_the_settings_is_answered_and_interrupted_over_http() {
    let sandbox = sandbox();
    let script = r#"read -r run; env > env; echo '{"ask":"a"}'; read -r answer; echo "$answer" > answer; sleep 1000"#;
    sandbox.write("site/shine.sh", script);
    sandbox.write(
        "site/fromset.toml",
        "machines = ['../lamp.fsm']\n[providers.Shine]\ncommand = ['sh', 'shine.sh']\nasks = true",
    );
    let served = Served::start(&sandbox, &["--config", "site/fromset.toml"]);
    let entry = |index: usize| served.get("/machines/Lamp/a/log").json()[index].clone();
    served.command("Lamp/a", "1", push(1));
    eventually(|| entry(2)["kind"] == "asked");
    let environment = sandbox.read("site/env");
    assert!(
        environment.contains("FROMSET_PID=Lamp/a") && !environment.contains(TOKEN) && !environment.contains(SECRET)
    );

    let question = format!("Lamp/a/questions/{}", entry(2)["question"].as_str().unwrap());
    assert_eq!(served.command(&question, "first", json!({ "answer": 1 })).status, 200);
    let second = served.command(&question, "second", json!({ "answer": 2 }));
    assert_eq!((&*second.brief(), &second.json()["by"]), ("409 already_settled", &json!("first")));
    eventually(|| std::fs::read_to_string(sandbox.path("site/answer")).is_ok_and(|it| it == "{\"answer\":1}\n"));

    let interrupt = format!("POST /machines/Lamp/a/runs/{}/interrupt", entry(2)["run"].as_str().unwrap());
    assert_eq!(served.with_token(&interrupt, &[], "").status, 202);
    eventually(|| entry(5)["status"] == "interrupted");
    assert!(sandbox.path("site/fromset.db").exists());
}
