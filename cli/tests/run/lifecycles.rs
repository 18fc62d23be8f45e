//! The lifecycles in examples/machines pass the proof, and fold their senders' payloads in any order.

use serde_json::{Value, json};

use crate::{assert_holds, lines, run, sandbox};

const ROWS: usize = 60;

/// The lifecycle that `fromset init` writes.
fn example(name: &str) -> String {
    sandbox().run(["init", name, "--output", "-"]).success()
}

#[test]
fn every_lifecycle_passes_the_proof_without_a_warning() {
    let by_time = ["invoice", "subscription", "payment", "refund", "paddle_subscription", "pull_request"];
    let by_graph = "dispute workflow_job message email sendgrid_mail whatsapp_message shopify_order standard_contact";
    for name in by_graph.split(' ').chain(by_time) {
        let checked = sandbox().pipe(example(name), ["check", "-", "--format", "json", "--deny", "warnings"]).success();
        let effects = if name == "payment" { "failed" } else { "proved" };
        let expected =
            json!({"machines": [{"proof": "proved", "effects": effects, "lookups": by_time.contains(&name)}]});
        assert_holds(&serde_json::from_str(&checked).unwrap(), &expected);
    }
}

#[test]
fn an_invoice_sends_one_receipt_when_a_resync_gets_to_paid_first() {
    let paid = stripe(60, "invoice.paid", json!({"amount_paid": 900}));
    let again = stripe(61, "invoice.payment_succeeded", json!({"amount_paid": 900}));
    let record = json!({"key": "KEY", "resync": "Paid", "data": {"paid_at": null}});
    let effects = |events: &[&Value]| {
        let events: Vec<_> = events.iter().map(ToString::to_string).collect();
        lines(&run(&example("invoice"), events.join("\n"), &["--strict"]).success())[0]["effects"].clone()
    };
    assert_eq!(effects(&[&record]), json!([]));
    for order in [[&paid, &record, &again], [&record, &paid, &again], [&paid, &again, &record]] {
        assert_eq!(effects(&order), json!(["SendReceipt"]));
    }
}

/// Delivers a history to many rows, shuffled and with repeats. `KEY` stands for each row's key.
#[track_caller]
fn converges(name: &str, history: &[Value], expected: Value) {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut events = Vec::new();
    for row in 0..ROWS {
        for event in history {
            events.extend(std::iter::repeat_n(event.to_string().replace("KEY", &format!("k{row}")), rng.usize(1..3)));
        }
    }
    rng.shuffle(&mut events);
    let rows = lines(&run(&example(name), events.join("\n"), &["--strict"]).success());
    assert_eq!(rows.len(), ROWS);
    rows.iter().for_each(|row| assert_holds(row, &expected));
}

fn stripe(second: i64, kind: &str, mut object: Value) -> Value {
    object.as_object_mut().unwrap().entry("id").or_insert("KEY".into());
    json!({"id": format!("evt_KEY_{second}_{kind}"), "object": "event", "api_version": "2025-03-31.basil", "type": kind,
        "created": 1_772_359_200 + second, "livemode": false, "pending_webhooks": 1, "data": {"object": object}})
}

#[test]
fn an_invoice_sends_one_receipt_for_its_two_payment_events() {
    let history = [
        stripe(0, "invoice.created", json!({"number": null})),
        stripe(0, "invoice.finalized", json!({"number": "A-7"})),
        stripe(60, "invoice.paid", json!({"amount_paid": 900})),
        stripe(61, "invoice.payment_succeeded", json!({"amount_paid": 900})),
    ];
    let data = json!({"number": "A-7", "paid_at": "2026-03-01T10:01:00Z"});
    converges("invoice", &history, json!({"state": "Paid", "data": data, "effects": ["SendReceipt"]}));
}

#[test]
fn a_subscription_ends_as_its_newest_snapshot() {
    let saw = |second, kind, status, price| {
        let object = json!({"status": status, "items": {"data": [{"price": {"id": price}}]}});
        stripe(second, &format!("customer.subscription.{kind}"), object)
    };
    let history = [
        saw(0, "created", "incomplete", "basic"),
        saw(0, "updated", "active", "basic"),
        saw(50, "updated", "past_due", "basic"),
        saw(60, "updated", "active", "basic"),
        saw(70, "updated", "active", "pro"),
    ];
    converges("subscription", &history, json!({"state": "active", "data": {"price": "pro"}}));
}

#[test]
fn an_invoice_sends_one_receipt_for_a_payment_that_is_announced_twice() {
    let paid = |second| stripe(second, "invoice.paid", json!({"amount_paid": 9, "status_transitions": {"paid_at": 5}}));
    let history = [
        stripe(0, "invoice.created", json!({})),
        stripe(0, "invoice.finalized", json!({"number": "A"})),
        paid(5),
        paid(6),
    ];
    converges("invoice", &history, json!({"state": "Paid", "effects": ["SendReceipt"]}));
}

#[test]
fn a_draft_can_be_deleted_and_a_paid_invoice_reopened() {
    let created = stripe(0, "invoice.created", json!({"customer": "cus_1"}));
    let deleted = [created.clone(), stripe(0, "invoice.deleted", json!({}))];
    converges("invoice", &deleted, json!({"state": "Deleted", "data": {"customer": "cus_1"}}));
    let history = [
        created,
        stripe(0, "invoice.finalized", json!({"number": "A-7"})),
        stripe(0, "invoice.paid", json!({"amount_paid": 900})),
        stripe(1, "invoice.payment_succeeded", json!({})),
        stripe(50, "invoice_payment.detached", json!({"id": "inpay_1", "invoice": "KEY"})),
        after("paid", stripe(50, "invoice.updated", json!({"status": "open"}))),
        stripe(90, "invoice.paid", json!({"amount_paid": 900})),
    ];
    converges("invoice", &history[..6], json!({"state": "Open", "effects": ["SendReceipt"]}));
    converges("invoice", &history, json!({"state": "Paid", "effects": ["SendReceipt", "SendReceipt"]}));
}

fn after(status: &str, mut event: Value) -> Value {
    event["data"]["previous_attributes"] = json!({ "status": status });
    event
}

/// Each status follows the one before it, in the given second.
fn changes(kind: &str, steps: &[(i64, &str)]) -> Vec<Value> {
    let change = |(index, &(second, status)): (usize, &(i64, &str))| {
        let object =
            json!({"status": status, "customer": "cus_1", "amount": 4, "items": {"data": [{"price": {"id": "p"}}]}});
        let mut event = stripe(second, kind, object);
        event["id"] = format!("evt_{index}").into();
        match steps[..index].last() {
            Some(&(_, before)) if before != status => after(before, event),
            _ => event,
        }
    };
    steps.iter().enumerate().map(change).collect()
}

#[test]
fn changes_in_one_second_end_right_in_every_order() {
    let next = [
        ("incomplete", &["active", "trialing"][..]),
        ("trialing", &["active", "past_due", "paused"]),
        ("active", &["trialing", "past_due", "paused"]),
        ("past_due", &["active", "unpaid"]),
        ("unpaid", &["active"]),
        ("paused", &["active", "past_due"]),
    ];
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let (mut steps, mut seen) = (vec![(0, next[rng.usize(..3)].0)], Vec::new());
        while let Some(&(second, status)) = steps.last().filter(|_| steps.len() < 5) {
            let target = *rng.choice(next.iter().find(|it| it.0 == status).unwrap().1).unwrap();
            let target = if rng.u8(..5) == 0 { status } else { target };
            // Within one second, no status comes back.
            let is_later = rng.u8(..4) == 0 || seen.contains(&target);
            seen.retain(|_| !is_later);
            seen.extend((target != status).then_some(status));
            steps.push((second + i64::from(is_later), target));
        }
        let history = changes("customer.subscription.updated", &steps);
        converges("subscription", &history, json!({"state": steps[4].1, "data": {"customer": "cus_1"}}));
    }
    let refund = changes("refund.updated", &[(0, "pending"), (0, "succeeded"), (0, "requires_action")]);
    converges("refund", &refund, json!({"state": "requires_action"}));
}

#[test]
fn changes_in_one_second_leave_the_price_of_the_last() {
    for steps in [
        &[(0, "incomplete"), (0, "active")][..],
        &[(0, "active"), (5, "past_due"), (5, "unpaid")],
        &[(0, "trialing"), (5, "active"), (5, "past_due"), (5, "canceled")],
    ] {
        let mut history = changes("customer.subscription.updated", steps);
        for (event, (_, status)) in history.iter_mut().zip(steps) {
            event["data"]["object"]["items"]["data"][0]["price"]["id"] = (*status).into();
        }
        let last = steps[steps.len() - 1].1;
        converges("subscription", &history, json!({"state": last, "data": {"price": last}}));
    }
}

#[test]
fn a_pull_request_is_closed_and_reopened() {
    let actions =
        ["opened", "closed", "reopened", "converted_to_draft", "ready_for_review", "closed", "reopened", "closed"];
    let hook = |(index, action): (usize, &&str)| {
        let at = format!("2026-03-01T10:00:0{index}Z");
        let body = json!({"action": action, "pull_request": {"id": "KEY", "draft": false, "merged": index == 7, "updated_at": at}});
        json!({"headers": {"X-GitHub-Event": "pull_request", "X-GitHub-Delivery": at}, "body": body})
    };
    let history: Vec<_> = actions.iter().enumerate().map(hook).collect();
    converges("pull_request", &history, json!({"state": "merged", "data": {"reopenings": 2}}));
}

#[test]
fn a_status_that_comes_back_within_a_second_is_looked_up() {
    let history = changes("customer.subscription.updated", &[(0, "active"), (9, "past_due"), (9, "active")]);
    let ran = run(&example("subscription"), Value::from(history).to_string(), &[]);
    assert!(ran.stderr.contains("lookup"), "{}", ran.stderr);
}

#[test]
fn a_subscription_grants_and_revokes_access() {
    let history =
        changes("customer.subscription.updated", &[(0, "trialing"), (1, "active"), (2, "past_due"), (3, "unpaid")]);
    let rows = lines(&run(&example("subscription"), Value::from(history).to_string(), &["--strict"]).success());
    assert_eq!(rows[0]["effects"], json!(["GrantAccess", "RevokeAccess"]));
}

#[test]
fn a_prevented_dispute_is_neither_won_nor_held() {
    let saw = |second, kind: &str, status: &str| {
        let object =
            json!({"charge": "ch_1", "payment_intent": "KEY", "amount": 9, "reason": "general", "status": status});
        stripe(second, &format!("charge.dispute.{kind}"), object)
    };
    for name in ["payment", "dispute"] {
        converges(name, &[saw(0, "created", "prevented")], json!({"state": "Prevented", "effects": []}));
        let history = [saw(0, "created", "needs_response"), saw(9, "closed", "prevented")];
        converges(name, &history, json!({"state": "Prevented", "effects": ["PlaceHold", "ReleaseHold"]}));
    }
}

#[test]
fn a_payment_follows_a_second_dispute_and_a_late_win() {
    let history =
        [dispute(0, "created", "needs_response"), dispute(5, "closed", "lost"), dispute(9, "funds_reinstated", "won")];
    converges("payment", &history, json!({"state": "Won"}));
    let in_order = Value::from([&history[..], &[dispute(10, "updated", "won")]].concat()).to_string();
    let rows = lines(&run(&example("payment"), in_order, &["--strict"]).success());
    assert_eq!(rows[0]["effects"], json!(["PlaceHold", "WriteOff", "ReleaseHold"]));
    let history = [dispute(0, "created", "needs_response"), dispute(9, "created", "needs_response")];
    converges("payment", &history, json!({"state": "Disputed", "effects": ["PlaceHold", "PlaceHold"]}));
}

#[test]
fn a_message_can_be_delivered_after_it_failed() {
    let history =
        ["sent", "undelivered", "delivered"].map(|status| json!({"MessageSid": "KEY", "MessageStatus": status}));
    converges("message", &history, json!({"state": "delivered"}));
}

#[test]
fn an_email_is_read_inside_the_envelope_of_sns() {
    let wrapped =
        |id: &str, event: Value| json!({"Type": "Notification", "MessageId": id, "Message": event.to_string()});
    let mail = json!({"messageId": "KEY"});
    let history = [
        wrapped("1", json!({"eventType": "Delivery", "mail": mail, "delivery": {"timestamp": "2026-03-01T10:00:02Z"}})),
        wrapped("2", json!({"notificationType": "Bounce", "mail": mail, "bounce": {"bounceType": "Permanent"}})),
    ];
    converges("email", &history, json!({"state": "Bounced", "effects": ["Suppress"]}));
}

#[test]
fn a_shopify_order_keeps_its_total_and_counts_its_refunds() {
    let hook = |topic: &str, id: &str, body: Value| {
        let at = "2026-03-01T10:00:00.123456789Z";
        json!({"headers": {"X-Shopify-Topic": topic, "X-Shopify-Event-Id": id, "X-Shopify-Triggered-At": at}, "body": body})
    };
    let order = json!({"id": "KEY", "total_price": "40.50", "currency": "EUR"});
    let history = [
        hook("orders/create", "1", order.clone()),
        hook("orders/paid", "1", order.clone()),
        hook("orders/fulfilled", "2", order),
        hook("refunds/create", "3", json!({"id": 5, "order_id": "KEY"})),
    ];
    converges(
        "shopify_order",
        &history,
        json!({"state": "paid", "data": {"total": 40_500, "fulfilled": true, "refunds": 1}}),
    );
}

#[test]
fn a_paddle_subscription_ends_as_its_newest_snapshot() {
    let history = [(1, "trialing"), (2, "active"), (3, "past_due")].map(|(tick, status)| {
        json!({"event_id": status, "event_type": "subscription.updated", "occurred_at": format!("2026-03-01T10:00:00.00{tick}500Z"),
            "data": {"id": "KEY", "status": status, "customer_id": "ctm_1"}})
    });
    converges("paddle_subscription", &history, json!({"state": "past_due", "effects": ["GrantAccess"]}));
}

#[test]
fn batches_of_sendgrid_and_whatsapp_lose_nothing() {
    let mail = |event: &str, id: u8| json!({"event": event, "sg_event_id": id, "sg_message_id": "KEY", "timestamp": 1});
    let batches = [[mail("processed", 1), mail("open", 3)], [mail("open", 4), mail("delivered", 2)]];
    converges(
        "sendgrid_mail",
        &batches.map(|body| json!({"headers": {}, "body": body})),
        json!({"state": "Delivered", "data": {"opens": 2}}),
    );

    let status = |status: &str| json!({"id": "KEY", "status": status, "timestamp": "1772359200"});
    let batches = [vec![status("sent"), status("read")], vec![status("delivered")]];
    let history = batches.map(|statuses| json!({"entry": [{"changes": [{"value": {"statuses": statuses}}]}]}));
    converges("whatsapp_message", &history, json!({"state": "read"}));
}

#[test]
fn a_deleted_contact_stays_deleted() {
    let history = ["created", "updated", "deleted"].map(|kind| {
        let body = json!({"type": format!("contact.{kind}"), "timestamp": "2026-03-01T10:00:00.344522Z", "data": {"id": "KEY"}});
        json!({"headers": {"webhook-id": kind}, "body": body})
    });
    converges("standard_contact", &history, json!({"state": "Deleted"}));
}

fn dispute(second: i64, kind: &str, status: &str) -> Value {
    let object =
        json!({"id": "dp_1", "payment_intent": "KEY", "amount": 900, "reason": "fraudulent", "status": status});
    stripe(second, &format!("charge.dispute.{kind}"), object)
}

#[test]
fn a_disputed_payment_places_its_hold_before_it_releases_it() {
    let history = [
        stripe(0, "payment_intent.created", json!({})),
        stripe(5, "payment_intent.payment_failed", json!({})),
        stripe(9, "payment_intent.succeeded", json!({"amount_received": 900})),
        dispute(500, "created", "needs_response"),
        dispute(900, "closed", "won"),
    ];
    let data = json!({"received": 900, "declined_at": "2026-03-01T10:00:05Z", "dispute_reason": "fraudulent"});
    converges("payment", &history, json!({"state": "Won", "data": data, "effects": ["PlaceHold", "ReleaseHold"]}));
}

#[test]
fn a_dispute_that_arrives_first_places_its_hold_at_once() {
    let history = [dispute(500, "created", "needs_response")];
    converges("payment", &history, json!({"state": "Disputed", "effects": ["PlaceHold"]}));
}

#[test]
fn a_dispute_without_a_payment_intent_is_not_the_payment_s() {
    let event = stripe(0, "charge.dispute.created", json!({"payment_intent": null, "amount": 9, "reason": "general"}));
    let ran = run(&example("payment"), event.to_string(), &[]);
    assert!(ran.code == 0 && ran.stderr.contains("1 event of an unknown type skipped"), "{}", ran.stderr);
}

#[test]
fn a_lost_dispute_can_still_be_won() {
    let saw = |second, kind: &str, status: &str| {
        stripe(second, &format!("charge.dispute.{kind}"), json!({"charge": "ch_1", "amount": 900, "status": status}))
    };
    let history = [saw(0, "created", "needs_response"), saw(50, "closed", "lost"), saw(90, "funds_reinstated", "won")];
    converges("dispute", &history, json!({"state": "Won", "data": {"charge": "ch_1"}}));
    let in_order = history.map(|event| event.to_string()).join("\n");
    let rows = lines(&run(&example("dispute"), in_order, &["--strict"]).success());
    assert_eq!(rows[0]["effects"], json!(["PlaceHold", "WriteOff", "Recover", "ReleaseHold"]));
}

#[test]
fn a_refund_can_fail_after_it_succeeded() {
    let history = [
        stripe(0, "refund.created", json!({"status": "pending", "amount": 400})),
        stripe(2, "refund.updated", json!({"status": "succeeded", "amount": 400})),
        stripe(90, "refund.failed", json!({"status": "failed", "amount": 400, "failure_reason": "declined"})),
    ];
    converges("refund", &history, json!({"state": "failed", "data": {"amount": 400, "failure_reason": "declined"}}));
}

#[test]
fn a_job_completes_from_requests_and_from_bare_payloads() {
    let job = |action: &str, runner: Value, conclusion: Value| {
        let job = json!({"id": "KEY", "status": action, "runner_name": runner, "conclusion": conclusion,
            "started_at": "2026-03-01T10:00:00Z", "completed_at": null});
        json!({"action": action, "repository": {"id": 5}, "workflow_job": job})
    };
    let bare = [
        job("waiting", Value::Null, Value::Null),
        job("queued", Value::Null, Value::Null),
        job("in_progress", "linux-2".into(), Value::Null),
        job("completed", "linux-2".into(), "success".into()),
    ];
    let requests = bare.clone().map(|body| {
        json!({"headers": {"x-github-event": "workflow_job", "x-github-delivery": body["action"]}, "body": body})
    });
    let data = json!({"was_gated": true, "runner": "linux-2", "conclusion": "success"});
    for history in [bare, requests] {
        converges("workflow_job", &history, json!({"state": "completed", "data": data}));
    }
}

#[test]
fn a_message_ends_undelivered_from_json_and_from_forms() {
    let fields = |status| json!({"MessageSid": "KEY", "MessageStatus": status, "ErrorCode": "30003"});
    let form =
        |status| json!({"headers": {}, "body": format!("MessageSid=KEY&MessageStatus={status}&ErrorCode=30003")});
    let statuses = ["queued", "sent", "partially_delivered", "undelivered"];
    for history in [statuses.map(fields), statuses.map(form)] {
        converges("message", &history, json!({"state": "undelivered", "data": {"error_code": 30003}}));
    }
}

#[test]
fn an_email_bounces_after_its_delivery() {
    let mail = json!({"messageId": "KEY", "timestamp": "2026-03-01T10:00:00.000Z"});
    let history = [
        json!({"eventType": "Send", "mail": mail, "send": {}}),
        json!({"eventType": "Delivery", "mail": mail, "delivery": {"timestamp": "2026-03-01T10:00:02.133Z"}}),
        json!({"notificationType": "Bounce", "mail": mail, "bounce": {"bounceType": "Permanent"}}),
    ];
    let data = json!({"delivered_at": "2026-03-01T10:00:02.133Z"});
    converges("email", &history, json!({"state": "Bounced", "data": data, "effects": ["Suppress"]}));
}

#[test]
fn an_out_of_office_reply_hides_neither_the_delivery_nor_a_complaint() {
    let mail = json!({"messageId": "KEY"});
    let history = [
        json!({"notificationType": "Delivery", "mail": mail, "delivery": {"timestamp": "2026-03-01T10:00:02Z"}}),
        json!({"notificationType": "Bounce", "mail": mail, "bounce": {"bounceType": "Transient"}}),
        json!({"notificationType": "Complaint", "mail": mail, "complaint": {}}),
    ];
    converges("email", &history[..2], json!({"state": "Delivered", "data": {"soft_bounced": true}}));
    converges("email", &history, json!({"state": "Complained", "effects": ["Suppress"]}));
}

#[test]
fn a_report_that_an_email_is_not_spam_suppresses_nothing() {
    let complaint = json!({"complaintFeedbackType": "not-spam"});
    let event = json!({"eventType": "Complaint", "mail": {"messageId": "m"}, "complaint": complaint});
    let ran = run(&example("email"), event.to_string(), &[]);
    assert!(ran.code == 0 && ran.stderr.contains("1 event of an unknown type skipped"), "{}", ran.stderr);
}
