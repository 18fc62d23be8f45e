//! A sender's objects become rows, and are held against them.

use std::io::Cursor;

use fromset::Time;
use fromset_durable::{Backfilled, Export, Finding, Hooked, Mend, Note, Reconcile, Store};
use serde_json::{Value, json};

use crate::world::*;

pub const SUBSCRIPTION: &str = include_str!("../../../../examples/machines/subscription.fsm");
const INVOICE: &str = include_str!("../../../../examples/machines/invoice.fsm");

/// So many hours before the clock's start.
pub fn ago(hours: i64) -> i64 {
    START.unix() - hours * 3600
}

pub fn subscription(id: &str, status: &str, price: &str) -> Value {
    json!({ "id": id, "object": "subscription", "status": status, "customer": "cus_1", "created": ago(1000),
        "items": { "object": "list", "data": [{ "id": "si_1", "price": { "id": price } }] } })
}

fn invoice(id: &str, status: &str) -> Value {
    json!({ "id": id, "object": "invoice", "status": status, "number": "N-1", "amount_paid": if status == "paid" { 500 } else { 0 },
        "customer": { "id": "cus_1", "object": "customer" }, "created": ago(1000) })
}

/// Gives the verdict.
pub async fn hook(store: &Store, kind: &str, at: i64, object: Value) -> String {
    let body = json!({ "id": format!("evt_{kind}_{at}_{}", object["status"]), "type": kind, "created": at, "data": { "object": object } });
    match post(store, &[], body).await.remove(0) {
        Hooked::Stepped { receipt, .. } => receipt.verdict.to_string(),
        other => format!("{other:?}"),
    }
}

async fn saw(store: &Store, key: &str, at: i64, status: &str, price: &str) -> String {
    hook(store, "customer.subscription.updated", at, subscription(key, status, price)).await
}

fn export(objects: Value) -> Export {
    text(objects.to_string())
}

fn text(text: impl Into<Vec<u8>>) -> Export {
    Export::text("export", Cursor::new(text.into()))
}

fn keeping(findings: &mut Vec<Finding>) -> impl FnMut(Note<Finding>) {
    |note| {
        if let Note::Found(finding) = note {
            findings.push(finding);
        }
    }
}

async fn backfill(store: &Store, machine: &str, export: Export) -> Backfilled {
    store.backfill(machine, export, drop).await.unwrap()
}

/// Its state, its price if it has one, and its effects.
pub async fn brief(store: &Store, pid: &str) -> String {
    let row = row(store, pid).await;
    let price = row.data.get("price").and_then(Value::as_str).map(str::to_owned);
    [row.state].into_iter().chain(price).chain(row.effects).collect::<Vec<_>>().join(" ")
}

pub async fn reconcile(store: &Store, machine: &str, export: Export, fix: bool) -> Vec<String> {
    let (mut how, mut findings) = (Reconcile::default(), Vec::new());
    how.fix = fix;
    store.reconcile(machine, export, &how, keeping(&mut findings)).await.unwrap();
    let tell = |finding| match finding {
        Finding::Differs { key, differences, mend, .. } => {
            format!("{key} {} {mend:?}", differences.iter().map(|it| it.field.as_str()).collect::<Vec<_>>().join("+"))
        }
        Finding::Missing { key, mend, .. } => format!("{key} missing {mend:?}"),
        Finding::Extra { key, .. } => format!("{key} extra"),
        other => format!("{other:?}"),
    };
    let mut told: Vec<_> = findings.into_iter().map(tell).collect();
    told.sort();
    told
}

on_both! {
    async fn every_form_of_export_gives_the_same_rows_and_no_effect(world) {
        let store = world.open(SUBSCRIPTION).await;
        let two = |form: &str| [subscription(&format!("{form}1"), "active", "pro"), subscription(&format!("{form}2"), "past_due", "basic")];
        let forms = [
            ("list", serde_json::to_string_pretty(&json!({ "object": "list", "data": two("list"), "has_more": false })).unwrap()),
            ("array", json!(two("array")).to_string()),
            ("named", json!({ "total": 2, "subscriptions": two("named") }).to_string()),
            ("pages", two("pages").map(|it| json!({ "object": "list", "data": [it] }).to_string()).join("\n")),
            ("lines", format!("\u{feff}{}\r\n", two("lines").map(|it| it.to_string()).join("\r\n\r\n"))),
            ("csv", "Subscriptions\r\nID;Status;Customer;Price\r\ncsv1;Active;cus_1;pro\r\ncsv2;Past due;cus_1;basic\r\n".to_owned()),
        ];
        for (form, saved) in forms {
            assert_eq!(backfill(&store, "Subscription", text(saved.clone())).await.loaded, 2, "{form}");
            assert_eq!(backfill(&store, "Subscription", text(saved)).await.unchanged, 2, "{form}");
            assert_eq!(brief(&store, &format!("Subscription/{form}1")).await, "active pro");
            assert_eq!(brief(&store, &format!("Subscription/{form}2")).await, "past_due basic");
            assert_eq!(story(&store, &format!("Subscription/{form}2")).await, ["backfill"]);
        }
        assert_eq!(world.select("SELECT id FROM fromset_outbox").await, [""; 0]);
    }

    async fn a_broken_object_is_named_and_the_rest_go_on(world) {
        let store = world.open(SUBSCRIPTION).await;
        let good = |key| subscription(key, "active", "pro").to_string();
        let lines = [
            good("a"),
            r#"{"id":"cut","status":"active","items":{"data":["#.to_owned(),
            good("b"),
            r#"{"id":"quote","status":"act"#.to_owned(),
            subscription("odd", "frozen", "pro").to_string(),
            "nonsense".to_owned(),
            r#"{"status":"active"}"#.to_owned(),
            invoice("in_1", "active").to_string(),
            r#"{"id":"typed","status":"active","customer":5}"#.to_owned(),
            good("c"),
        ];
        let mut findings = Vec::new();
        let done = store.backfill("Subscription", text(lines.join("\n")), keeping(&mut findings)).await.unwrap();
        let place = |it| if let Finding::Broken { line, key, .. } = it { format!("{line} {}", key.unwrap_or_default()) } else { String::new() };
        let places: Vec<_> = findings.into_iter().map(place).collect();
        assert_eq!(places, ["2 cut", "4 quote", "5 odd", "6 ", "7 ", "8 in_1", "9 typed"]);
        assert_eq!((done.loaded, done.broken), (3, 7));
        let done = backfill(&store, "Subscription", text(&b"id,status\nd,active,more\ne,\xff\nf,active\n"[..])).await;
        assert_eq!((done.loaded, done.broken), (1, 2));
        let done = backfill(&store, "Subscription", text("id,status,price,\ng,active,\nh,active")).await;
        assert_eq!((done.loaded, done.broken), (1, 1));
    }

    async fn a_list_that_is_larger_than_any_object_streams(world) {
        let store = world.open(SUBSCRIPTION).await;
        let objects = (0..1100).map(|n| json!({ "id": format!("s{n}"), "status": "active", "note": "x".repeat(8000) }));
        let done = backfill(&store, "Subscription", export(json!({ "data": objects.collect::<Vec<_>>(), "has_more": true }))).await;
        assert_eq!((done.loaded, done.has_more), (1100, true));
    }

    async fn it_never_moves_a_row_back(world) {
        let store = world.open(SUBSCRIPTION).await;
        for (key, status) in [("ended", "canceled"), ("cycles", "past_due"), ("lags", "active")] {
            saw(&store, key, ago(2), status, "new").await;
        }
        let old = || export(json!([subscription("ended", "active", "old"), subscription("cycles", "active", "old"), subscription("lags", "canceled", "new")]));
        let done = backfill(&store, "Subscription", old()).await;
        assert_eq!((done.newer, done.undecided, done.updated), (1, 1, 1));
        assert_eq!(backfill(&store, "Subscription", old().as_of(Time::from_unix(ago(3)))).await.newer, 2);
        assert_eq!(brief(&store, "Subscription/cycles").await, "past_due new GrantAccess");
        assert_eq!(brief(&store, "Subscription/lags").await, "canceled new GrantAccess");
        assert_eq!(backfill(&store, "Subscription", old().as_of(Time::from_unix(ago(1)))).await.updated, 1);
        assert_eq!(brief(&store, "Subscription/cycles").await, "active old GrantAccess");
        assert_eq!(brief(&store, "Subscription/ended").await, "canceled new");
    }

    async fn a_webhook_that_was_on_its_way_to_a_live_row_keeps_its_effects(world) {
        let store = world.open(SUBSCRIPTION).await;
        saw(&store, "a", ago(5), "active", "pro").await;
        backfill(&store, "Subscription", export(subscription("a", "canceled", "pro")).as_of(START)).await;
        saw(&store, "a", ago(6), "trialing", "pro").await;
        assert_eq!(brief(&store, "Subscription/a").await, "canceled pro GrantAccess");
        for at in [ago(1), ago(1) + 1] {
            assert_eq!(saw(&store, "a", at, "canceled", "pro").await, "ignore");
        }
        assert_eq!(brief(&store, "Subscription/a").await, "canceled pro GrantAccess RevokeAccess");
    }

    async fn a_column_is_not_taken_for_what_it_is_not(world) {
        let store = world.open(&INVOICE.replace("envelope stripe;", "envelope stripe; table \"t\" { key = stripe_id; }")).await;
        let psql = " id | stripe_id | status | amount_paid | number\n----+----+---+---+---\n 1 | in_1 | paid | 2000 | \\N\n 2 |  | open | 0 | A\n 3 | in_3 | paid | 20.00 | B\n(3 rows)\n";
        let done = backfill(&store, "Invoice", text(psql)).await;
        assert_eq!((done.loaded, done.broken), (1, 2));
        assert_eq!(row(&store, "Invoice/in_1").await.data["number"], Value::Null);
        assert_eq!(backfill(&store, "Invoice", export(json!({ "id": "a", "object": "quote", "status": "open" }))).await.broken, 1);
    }

    async fn an_event_from_before_an_undated_export_changes_nothing_without_a_lookup(world) {
        let store = world.open(SUBSCRIPTION).await;
        backfill(&store, "Subscription", export(["a", "b", "c", "d"].map(|key| subscription(key, "active", "pro")).into())).await;
        assert_eq!(saw(&store, "a", ago(80), "active", "pro").await, "apply");
        assert_eq!(saw(&store, "a", ago(72), "past_due", "pro").await, "lookup");
        assert_eq!(saw(&store, "b", ago(72), "active", "basic").await, "lookup");
        assert_eq!(saw(&store, "c", ago(72), "canceled", "pro").await, "apply");
        assert_eq!(saw(&store, "d", ago(0), "paused", "max").await, "apply");
        assert_eq!(saw(&store, "d", ago(72), "active", "basic").await, "ignore");
        for (key, expected) in [("a", "active pro"), ("b", "active pro"), ("c", "canceled pro RevokeAccess"), ("d", "paused max RevokeAccess")] {
            assert_eq!(brief(&store, &format!("Subscription/{key}")).await, expected);
        }
        // A dated export answers what waits.
        world.clock.advance(HOUR);
        backfill(&store, "Subscription", export(subscription("a", "active", "pro")).as_of(store.now())).await;
        assert_eq!(row(&store, "Subscription/a").await.waiting, 0);
        assert_eq!(saw(&store, "a", ago(71), "paused", "basic").await, "ignore");
    }

    async fn the_effects_of_an_exported_past_never_come_but_those_of_waiting_events_do(world) {
        let store = world.open(INVOICE).await;
        for key in ["early", "covered"] {
            assert_eq!(hook(&store, "invoice.paid", ago(1), invoice(key, "paid")).await, "retry");
        }
        let objects = [("early", "open"), ("covered", "paid"), ("old", "paid"), ("open", "open")].map(|(key, status)| invoice(key, status));
        backfill(&store, "Invoice", export(objects.into())).await;
        hook(&store, "invoice.paid", ago(72), invoice("old", "paid")).await;
        hook(&store, "invoice.paid", ago(0), invoice("open", "paid")).await;
        for (key, expected) in [("early", "Paid SendReceipt"), ("covered", "Paid SendReceipt"), ("old", "Paid"), ("open", "Paid SendReceipt")] {
            assert_eq!(brief(&store, &format!("Invoice/{key}")).await, expected, "{key}");
        }
        assert_eq!(row(&store, "Invoice/early").await.data["customer"], "cus_1");
    }

    async fn a_plain_effect_is_not_owed_and_timers_count_from_the_load(world) {
        let source = "machine Order { delivery unordered; initial state New; state Placed, Paid; final state Stale;
            event Place, Pay; data visits: u32 sum; effect Thank, Remind;
            on Place from New -> Placed; on Pay from Placed -> Paid { emit Thank; } after 2h from Placed -> Stale { emit Remind; } }";
        let store = world.open(source).await;
        backfill(&store, "Order", text("key,state,visits\n1,Paid,7\n2,Placed,\n").as_of(Time::from_unix(ago(50)))).await;
        post(&store, &[], json!({ "event": "Pay", "key": "1", "id": "e" })).await;
        world.pass(HOUR, &store).await;
        assert_eq!([brief(&store, "Order/1").await, brief(&store, "Order/2").await], ["Paid", "Placed"]);
        assert_eq!(row(&store, "Order/1").await.data["visits"], 7);
        world.pass(HOUR, &store).await;
        assert_eq!(brief(&store, "Order/2").await, "Stale Remind");
    }

    async fn a_row_that_stays_gets_the_fields_that_it_lacks(world) {
        let store = world.open(include_str!("../../../../examples/machines/workflow_job.fsm")).await;
        let completed = json!({ "action": "completed", "workflow_job": { "id": 7, "conclusion": "success" } });
        post(&store, &[("X-GitHub-Event", "workflow_job")], completed).await;
        let jobs = json!({ "total_count": 1, "jobs": [{ "id": 7, "status": "in_progress", "runner_name": "r1", "conclusion": null }] });
        backfill(&store, "WorkflowJob", export(jobs)).await;
        let row = row(&store, "WorkflowJob/7").await;
        assert_eq!(json!([row.state, row.data["runner"], row.data["conclusion"]]), json!(["completed", "r1", "success"]));
    }

    async fn the_shipped_lifecycles_read_their_senders_objects(world) {
        let updated_at = "2026-03-01T10:00:00Z";
        let cases = [
            ("dispute", json!({ "id": "1", "object": "dispute", "status": "needs_response", "charge": "ch_1" }), "Open", json!({ "charge": "ch_1" })),
            ("payment", json!({ "id": "1", "object": "payment_intent", "status": "succeeded", "amount_received": 5 }), "Paid", json!({ "received": 5 })),
            ("refund", json!({ "id": "1", "object": "refund", "status": "pending", "amount": 5 }), "pending", json!({ "amount": 5 })),
            ("message", json!({ "sid": "1", "status": "undelivered", "error_code": 30003 }), "undelivered", json!({ "error_code": 30003 })),
            ("paddle_subscription", json!({ "id": "1", "status": "paused", "customer_id": "c", "updated_at": updated_at }), "paused", json!({ "customer": "c" })),
            ("pull_request", json!({ "id": 1, "state": "closed", "merged_at": updated_at, "updated_at": updated_at }), "merged", json!({})),
            ("sendgrid_mail", json!({ "msg_id": "1", "status": "delivered", "opens_count": 2 }), "Delivered", json!({ "opens": 2 })),
            ("standard_contact", json!({ "id": "1" }), "Live", json!({})),
            (
                "shopify_order",
                json!({ "id": 1, "financial_status": "paid", "cancelled_at": null, "total_price": "1.50", "fulfillment_status": "fulfilled", "refunds": [] }),
                "paid",
                json!({ "total": 1500, "fulfilled": true }),
            ),
        ];
        for (file, object, state, data) in cases {
            let source = std::fs::read_to_string(test_support::root().join(format!("examples/machines/{file}.fsm"))).unwrap();
            let name = fromset::Machine::name(&interpreters(&source)[0]).to_owned();
            let store = world.accepting(&name, &source).await;
            assert_eq!(backfill(&store, &name, export(object.clone())).await.loaded, 1, "{file}");
            let row = row(&store, &format!("{name}/1")).await;
            assert!(row.state == state && data.as_object().unwrap().iter().all(|(name, value)| row.data[name] == *value), "{row:?}");
            assert_eq!(reconcile(&store, &name, export(object), false).await, [""; 0], "{file}");
        }
    }

    async fn reconcile_lists_what_differs_and_fixes_what_is_not_newer(world) {
        let store = world.open(SUBSCRIPTION).await;
        for (key, status) in [("same", "active"), ("lost", "active"), ("priced", "active"), ("ended", "canceled")] {
            saw(&store, key, ago(2), status, "pro").await;
        }
        let theirs = [("same", "active", "pro"), ("lost", "unpaid", "pro"), ("priced", "active", "max"), ("ended", "active", "pro"), ("new", "active", "pro")];
        let theirs = || export(theirs.map(|(key, status, price)| subscription(key, status, price)).into());
        let expected = |mend: Mend| ["ended state RowIsNewer".to_owned(), format!("lost state {mend:?}"), format!("new missing {mend:?}"), format!("priced price {mend:?}")];
        assert_eq!(reconcile(&store, "Subscription", theirs(), false).await, expected(Mend::Fixable));
        assert_eq!(reconcile(&store, "Subscription", theirs(), true).await, expected(Mend::Fixed));
        assert_eq!(reconcile(&store, "Subscription", theirs(), false).await, ["ended state RowIsNewer"]);
        assert_eq!(brief(&store, "Subscription/lost").await, "unpaid pro GrantAccess RevokeAccess");
    }

    async fn a_table_of_the_users_own_is_an_export(world) {
        let block = "table \"my subs\" { key = stripe_id; state = standing; price = plan; } early skip;";
        let store = world.open(&SUBSCRIPTION.replace("early skip;", block)).await;
        let table = "CREATE TABLE \"my subs\" (id bigint, stripe_id text, standing text, plan text);
            INSERT INTO \"my subs\" VALUES (1, 'a', 'active', 'pro'), (2, 'b', 'trialing', NULL), (3, 'c', 'active', 'pro')";
        store.execute(table).await.unwrap();
        assert_eq!(backfill(&store, "Subscription", Export::table(None, None)).await.loaded, 3);
        store.execute("UPDATE \"my subs\" SET plan = NULL WHERE id = 1; DELETE FROM \"my subs\" WHERE id = 3").await.unwrap();
        let elsewhere = Export::table(Some("my subs"), Some(&world.url));
        assert_eq!(reconcile(&store, "Subscription", elsewhere, false).await, ["a price Fixable", "c extra"]);
        let error = store.backfill("Subscription", Export::table(Some("no\"such"), None), drop).await.unwrap_err();
        assert!(error.to_string().starts_with("cannot read the table"), "{error}");
    }

    async fn beside_live_hooks_every_row_ends_at_its_newest(world) {
        let store = world.open(SUBSCRIPTION).await;
        let keys: Vec<_> = (0..40).map(|n| format!("s{n}")).collect();
        let loading = async {
            for some in keys.chunks(4) {
                backfill(&store, "Subscription", export(some.iter().map(|key| subscription(key, "active", "old")).collect())).await;
            }
        };
        let posting = async {
            for key in keys.iter().rev() {
                saw(&store, key, ago(0), "paused", "new").await;
            }
        };
        tokio::join!(loading, posting);
        assert_eq!(world.select("SELECT DISTINCT state || price FROM fromset_rows_subscription").await, ["pausednew"]);
    }
}
