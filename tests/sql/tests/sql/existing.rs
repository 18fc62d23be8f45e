//! A table that the user had before the machine, and rows that other code wrote.

use crate::database::{Bound, Database};
use crate::table::Table;

on_both!(
    an_absent_row_is_retried_and_not_created,
    an_event_from_before_the_takeover_changes_nothing,
    a_field_stays_unknown_after_its_row_has_moved,
    a_row_without_a_version_takes_only_what_agrees,
    an_unknown_status_is_reported_and_never_overwritten,
    a_value_that_was_there_counts_as_written,
    a_key_that_is_not_unique_changes_nothing,
    columns_keep_the_types_that_they_have,
);

const SUBSCRIPTION: &str = r#"machine Subscription {
    delivery unordered by time;
    names snake_case;
    table "subscriptions" { key = stripe_id; state = status; plan = plan; seats = seats; since = created; }
    initial state Absent;
    state Active, PastDue was overdue;
    final state Canceled;
    event Activated(plan: String, seats: i64), FellDue, Canceled;
    data plan: Option<String> latest;
    data seats: i64 max;
    data since: Option<Time> earliest;
    on Activated from Absent | PastDue -> Active { plan = Some(event.plan); seats = event.seats; since = Some(event.at); }
    on FellDue from Active -> PastDue;
    on Canceled from Active | PastDue -> Canceled;
}"#;

async fn with_rows(database: &mut Database, rows: &str) -> Table {
    let columns = "stripe_id text, status text, plan text, seats bigint, created timestamptz, email text DEFAULT 'a@b'";
    let insert = format!("INSERT INTO subscriptions (stripe_id, status, plan, seats, created) VALUES {rows}");
    database.script(&format!("CREATE TABLE subscriptions ({columns}); {insert}")).await;
    Table::set_up(database, SUBSCRIPTION).await
}

async fn activate(table: &Table, database: &mut Database, key: &str) -> sqlx::Result<String> {
    table.run(database, "Activated", &[key.into(), "2126-03-01T10:00:00Z".into(), "pro".into(), 3.into()]).await
}

async fn an_absent_row_is_retried_and_not_created(mut database: Database) {
    let table = with_rows(&mut database, "('other', 'active', NULL, NULL, NULL)").await;
    assert_eq!(activate(&table, &mut database, "new").await.unwrap(), "retry|absent|absent|0");
    assert_eq!(database.show("SELECT stripe_id, plan FROM subscriptions").await, "other|NULL");
}

const LONG_AGO: i64 = 1_700_000_000;
/// In the year 2100.
const LATER: i64 = 4_102_444_800;

async fn an_event_from_before_the_takeover_changes_nothing(mut database: Database) {
    let rows = "('a', 'active', 'pro', 5, '2020-01-01T00:00:00Z'), ('b', 'overdue', 'pro', 5, NULL)";
    let (table, database) = (with_rows(&mut database, rows).await, &mut database);
    let due = |key: &str, at: i64| [Bound::from(key), at.into()];
    assert_eq!(table.run(database, "FellDue", &due("a", LONG_AGO)).await.unwrap(), "lookup|active|active|0");
    assert_eq!(table.run(database, "Canceled", &due("a", LONG_AGO)).await.unwrap(), "lookup|active|active|0");
    assert_eq!(table.run(database, "FellDue", &due("b", LONG_AGO)).await.unwrap(), "ignore|overdue|overdue|0");

    let record = |before: &str, state: &str| {
        ["a".into(), before.into(), state.into(), LATER.into(), "max".into(), Bound::Null, Bound::Null]
    };
    assert_eq!(table.settle(database, &record("past_due", "active")).await, "");
    assert_eq!(table.settle(database, &record("active", "paused")).await, "");
    assert_eq!(table.settle(database, &record("active", "past_due")).await, "past_due");
    let old = ["a".into(), LONG_AGO.into(), "basic".into(), 1.into()];
    assert_eq!(table.run(database, "Activated", &old).await.unwrap(), "ignore|past_due|past_due|0");
    let read = "SELECT status, plan, seats, email FROM subscriptions WHERE stripe_id = 'a'";
    assert_eq!(database.show(read).await, "past_due|max|5|a@b");
}

async fn a_field_stays_unknown_after_its_row_has_moved(mut database: Database) {
    let (table, database) = (with_rows(&mut database, "('a', 'active', 'pro', 5, NULL)").await, &mut database);
    assert_eq!(table.run(database, "FellDue", &["a".into(), LATER.into()]).await.unwrap(), "apply|past_due|active|0");
    for (plan, verdict) in [("basic", "lookup"), ("pro", "ignore"), ("basic", "lookup")] {
        let answer = table.run(database, "Activated", &["a".into(), LONG_AGO.into(), plan.into(), 1.into()]).await;
        assert_eq!(answer.unwrap(), format!("{verdict}|past_due|past_due|0"));
    }
    assert_eq!(database.show("SELECT plan FROM subscriptions").await, "pro");
}

async fn a_row_without_a_version_takes_only_what_agrees(mut database: Database) {
    for order in ["version", "sequence"] {
        let create = format!("CREATE TABLE by_{order} (key text PRIMARY KEY, state text)");
        database.script(&format!("{create}; INSERT INTO by_{order} VALUES ('a', 'On')")).await;
        let source = format!(
            "machine Lamp {{ delivery unordered by {order}; table \"by_{order}\" {{ key = key; state = state; }}
            initial state Off; state On; event Up, Down; on Up from Off | On -> On; on Down from On -> Off; }}"
        );
        let (table, database) = (Table::set_up(&mut database, &source).await, &mut database);
        assert_eq!(table.run(database, "Up", &["a".into(), 7.into()]).await.unwrap(), "ignore|On|On|0");
        assert_eq!(table.run(database, "Down", &["a".into(), 8.into()]).await.unwrap(), "lookup|On|On|0");
        assert_eq!(table.settle(database, &["a".into(), "On".into(), "Off".into(), 8.into()]).await, "Off");
        assert_eq!(table.run(database, "Up", &["a".into(), 9.into()]).await.unwrap(), "apply|On|Off|0");
    }
}

async fn an_unknown_status_is_reported_and_never_overwritten(mut database: Database) {
    let table = with_rows(&mut database, "('a', 'Active', 'old', 1, NULL), ('b', 'canceled', NULL, 1, NULL)").await;
    assert_eq!(activate(&table, &mut database, "a").await.unwrap(), "reject|Active|Active|1");
    assert_eq!(table.run(&mut database, "Canceled", &["a".into(), 9.into()]).await.unwrap(), "reject|Active|Active|1");
    let row = database.show("SELECT status, plan, moved_by FROM subscriptions WHERE stripe_id = 'a'").await;
    assert_eq!(row, "Active|old|(takeover)");

    let own: Vec<&str> = SUBSCRIPTION.lines().filter(|line| !line.contains("table")).collect();
    let table = Table::set_up(&mut database, &own.join("\n")).await;
    database.script("INSERT INTO subscription (key, state, plan) VALUES ('a', 'paused', 'old')").await;
    assert_eq!(activate(&table, &mut database, "a").await.unwrap(), "reject|paused|paused|1");
    assert_eq!(database.show("SELECT state, plan, moved_by FROM subscription").await, "paused|old|NULL");
}

async fn a_value_that_was_there_counts_as_written(mut database: Database) {
    let rows = "('full', 'past_due', 'old', 9, '2027-01-01T00:00:00Z'), ('bare', NULL, NULL, NULL, NULL)";
    let table = with_rows(&mut database, rows).await;
    assert_eq!(activate(&table, &mut database, "full").await.unwrap(), "apply|active|past_due|0");
    assert_eq!(activate(&table, &mut database, "bare").await.unwrap(), "apply|active|absent|0");
    let read = "SELECT plan, seats, substr(CAST(created AS text), 1, 3) || ':' || (created < '2026-06-01') FROM subscriptions ORDER BY seats";
    let rows = database.show(read).await.replace("true", "1").replace("false", "0");
    assert_eq!(rows, "pro|3|212:0; pro|9|202:0");
}

async fn a_key_that_is_not_unique_changes_nothing(mut database: Database) {
    let table = with_rows(&mut database, "('a', 'past_due', NULL, 1, NULL), ('a', 'paused', NULL, 2, NULL)").await;
    let error = activate(&table, &mut database, "a").await.unwrap_err().to_string();
    assert!(error.contains("several rows") || error.contains("more than one row"), "{error}");
    assert_eq!(database.show("SELECT status FROM subscriptions ORDER BY seats").await, "past_due; paused");
}

async fn columns_keep_the_types_that_they_have(mut database: Database) {
    if database.is_postgres() {
        database.script("CREATE TYPE phase AS ENUM ('open', 'paid', 'lost')").await;
    }
    let create = "CREATE TABLE orders (id bigint PRIMARY KEY, phase phase NOT NULL, total smallint, note varchar(9))";
    database.script(&format!("{create}; INSERT INTO orders VALUES (7, 'open', 0, NULL)")).await;
    let source = r#"machine Order {
        delivery unordered by version;
        names snake_case;
        table "orders" { key = id; state = phase; total = total; note = note; }
        initial state Open; final state Paid;
        event Paid(total: i64, note: String);
        data total: i64; data note: String;
        on Paid from Open -> Paid { total = event.total; note = event.note; }
    }"#;
    let table = Table::set_up(&mut database, source).await;
    let answer = table.run(&mut database, "Paid", &[7.into(), 2.into(), 30.into(), "ok".into()]).await;
    assert_eq!(answer.unwrap(), "apply|paid|open|0");
    assert_eq!(database.show("SELECT CAST(total AS bigint), note, as_of FROM orders").await, "30|ok|2");
    let record = [7.into(), "paid".into(), "open".into(), 3.into(), 31.into(), Bound::Null];
    assert_eq!(table.settle(&mut database, &record).await, "open");
}
