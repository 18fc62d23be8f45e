//! Webhooks, from their signatures to their statuses.

use fromset::webhook::{Request, Scheme, sign};
use serde_json::{Value, json};

use crate::served::*;

#[test]
fn shuffled_stripe_hooks_end_in_the_row_that_run_prints() {
    let sandbox = sandbox();
    let served = Served::start(&sandbox, &STRIPE);
    let events = ["paid", "finalized", "created", "paid", "payment_succeeded"].map(|kind| invoice_event("in_1", kind));
    let answers = events.each_ref().map(|event| served.hook(event).brief());
    assert_eq!(answers, ["202 retry", "202 retry", "200 apply", "200 apply", "200 ignore"]);

    let printed = sandbox.pipe(events.join("\n"), ["run", "invoice.fsm", "--format", "json"]).success();
    let row = served.get("/machines/Invoice/in_1").json();
    assert_eq!(row, serde_json::from_str::<Value>(&printed).unwrap());
    assert_eq!((&row["state"], &row["effects"]), (&json!("Paid"), &json!(["SendReceipt"])));
}

#[test]
fn a_redelivery_that_differs_only_in_what_the_machine_ignores_is_a_repeat() {
    let sandbox = sandbox();
    let served = Served::start(&sandbox, &STRIPE);
    let event = invoice_event("in_1", "finalized");
    served.hook(&invoice_event("in_1", "created"));
    let (first, again) = (served.hook(&event), served.hook(&event.replacen('{', r#"{"pending_webhooks":1,"#, 1)));
    assert_eq!(first.body, again.body);
    assert!(again.head.contains("idempotent-replayed: true") && !first.head.contains("idempotent-replayed"));
    assert_eq!(served.hook(&event.replace("N-in_1", "other")).brief(), "409 command_id_conflict");
    assert_eq!(served.get("/machines/Invoice/in_1").json()["data"]["number"], "N-in_1");
}

#[test]
fn under_early_refuse_the_sender_is_told_to_come_back() {
    let sandbox = sandbox();
    let served = Served::start(&sandbox, &[&STRIPE[..], &["--early", "refuse"]].concat());
    let refused = served.hook(&invoice_event("in_1", "finalized"));
    assert!(refused.brief() == "503 retry" && refused.head.contains("retry-after"), "{refused:?}");
    served.hook(&invoice_event("in_1", "created"));
    assert_eq!(served.hook(&invoice_event("in_1", "finalized")).json()["from"], "Draft");
}

#[test]
fn every_scheme_takes_either_secret_and_nothing_else() {
    const OLD: &str = "whsec_b2xkZXI=";
    let sandbox = sandbox();
    sandbox.write("secrets", format!("\u{feff}{OLD}\r\n\r\n"));
    sandbox.write(
        "sms.fsm",
        "machine Sms { envelope twilio; initial state New; event Sent as \"sent\"; on Sent from New stay; }",
    );
    let json = |key: usize| json!({ "event": "Kick", "key": key.to_string() }).to_string();
    let form = |key: usize| format!("MessageStatus=sent&MessageSid={key}&To=%2B15550100");
    let schemes = [
        ("stripe", Scheme::Stripe),
        ("github", Scheme::Github),
        ("standard", Scheme::Standard),
        ("twilio", Scheme::Twilio),
    ];
    for (name, scheme) in schemes {
        let args = [
            "lamp.fsm",
            "sms.fsm",
            "--db",
            name,
            "--secret-file",
            "secrets",
            "--public-url",
            "https://example.com/in/",
        ];
        let served = Served::start(&sandbox, &[&args[..], &["--verify", name]].concat());
        let machine = if scheme == Scheme::Twilio { "Sms" } else { "Lamp" };
        let (path, url) = (format!("/hooks/{machine}?a=1"), format!("https://example.com/in/hooks/{machine}?a=1"));
        for (key, (secret, statuses)) in
            [(SECRET, [200; 2]), (OLD, [200; 2]), ("whsec_d3Jvbmc=", [401, 404])].into_iter().enumerate()
        {
            let body = if scheme == Scheme::Twilio { form(key) } else { json(key) };
            let signature = sign(scheme, secret, "msg_1", &Request::new(&[], body.as_bytes()).url(&url)).unwrap();
            let posted = served.signed(&path, &signature, &body).unwrap();
            assert_eq!(
                [posted.status, served.get(&format!("/machines/{machine}/{key}")).status],
                statuses,
                "{name}: {posted:?}"
            );
        }
    }
}

#[test]
fn a_hook_is_offered_to_every_machine_and_unknown_types_are_counted() {
    let sandbox = sandbox();
    let served = Served::start(&sandbox, &["invoice.fsm", "lamp.fsm"]);
    let posted = served.with_token("POST /hooks", &[], &invoice_event("in_1", "created"));
    assert_eq!((posted.status, &posted.json()["results"][0]["pid"]), (200, &json!("Invoice/in_1")));
    assert_eq!(served.with_token("POST /hooks/invoice", &[], &invoice_event("in_1", "upcoming")).status, 200);
    assert_eq!(served.request("POST /hooks", &[], &invoice_event("in_2", "created")).unwrap().status, 401);

    let metrics = served.get("/metrics").body;
    for line in [
        r#"fromset_events_total{machine="Invoice",event="Created",state="Absent",verdict="apply"} 1"#,
        r#"fromset_unknown_events_total{machine="Invoice"} 1"#,
        r#"fromset_http_requests_total{status="401"} 1"#,
        "fromset_dead 0",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in {metrics}");
    }
}
