//! The example handler in Python, on PostgreSQL.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use test_support::command::Ran;

use crate::served::*;

fn subscription(status: &str, price: &str) -> Value {
    json!({ "id": "sub_1", "status": status, "customer": "cus_1", "items": { "data": [{ "price": { "id": price } }] } })
}

/// Answers one request with this object, and gives its URL.
fn sender(object: Value) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/{{key}}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
        write!(stream, "HTTP/1.0 200 OK\r\n\r\n{object}").unwrap();
    });
    url
}

#[test]
fn it_takes_late_and_tied_events_and_queues_their_effects() {
    let has_driver = |python: &&str| {
        Command::new(python).args(["-c", "import psycopg2"]).output().is_ok_and(|it| it.status.success())
    };
    let Some(python) = ["python3", "/usr/bin/python3"].into_iter().find(has_driver) else {
        return test_support::skip("psycopg2");
    };
    let (Some(psql), Some(url)) = (test_support::program(&["psql"]), test_support::postgres::database()) else {
        return;
    };
    let (sandbox, examples) = (sandbox(), test_support::root().join("examples"));
    sandbox.write("subscription.fsm", std::fs::read(examples.join("machines/subscription.fsm")).unwrap());
    sandbox.write(
        "it.json",
        sandbox.run(["sql", "subscription.fsm", "--dialect", "postgres", "--format", "json"]).success(),
    );
    let mut handler = Command::new(python);
    handler
        .arg(examples.join("sql-python/handler.py"))
        .arg(sandbox.path("it.json"))
        .env("DATABASE_URL", &url)
        .env("PORT", "0");
    handler.env("STRIPE_HOOK_SECRET", SECRET).env("STRIPE_API_KEY", "rk_1").env("no_proxy", "*");
    let served = Served::of(&sandbox, handler.env("LOOKUP_URL", sender(subscription("paused", "max"))));
    let event = |kind: &str, at: i64, data: Value| json!({ "type": kind, "created": at, "data": data }).to_string();
    let post = |(at, before, status, price): (i64, &str, &str, &str)| {
        let data = json!({ "object": subscription(status, price), "previous_attributes": { "status": before } });
        served.hook(&event("customer.subscription.updated", at, data)).status
    };
    let events = [
        (20, "paused", "active", "pro"),
        (10, "active", "trialing", "basic"),
        (20, "active", "paused", "pro"),
        (30, "", "frozen", "pro"),
    ];
    assert_eq!(events.map(post), [200, 200, 200, 409]);
    assert_eq!(served.hook(&event("invoice.paid", 40, json!({}))).status, 200);
    assert_eq!(served.request("POST /", &[], "{}").unwrap().status, 401);
    let query = "SELECT key, state, price, customer FROM subscription; SELECT effect FROM outbox ORDER BY n;";
    let printed = Ran::of(Command::new(psql).args(["-XqAt", &url]), query.as_bytes()).success();
    assert_eq!(printed, "sub_1|paused|max|cus_1\nGrantAccess\nRevokeAccess\n");
}
