//! The effects that statements return. `agreement` holds those of random machines to the interpreter.

use fromset_compiler::emit::sql::Options;
use fromset_core::json::Value as Json;

use crate::database::{Bound, Database};
use crate::table::Table;

on_both!(
    a_settled_row_is_still_guarded_against_the_next_old_event,
    without_stamps_a_late_event_does_not_overwrite_what_was_there,
    settling_leaves_with_the_old_fields_and_enters_with_the_new,
    arguments_keep_their_types
);

async fn settling_leaves_with_the_old_fields_and_enters_with_the_new(mut database: Database) {
    let source = "machine Seat { delivery unordered by version; initial state Off;
        state On { enter { emit Grant(plan); } exit { emit Revoke(plan); } initial state Trial; state Paid; }
        event Up(plan: String), Pay, Down; data plan: String latest; effect Grant(plan: String), Revoke(plan: String);
        on Up from Off -> Trial { plan = event.plan; } on Pay from Trial -> Paid; on Down from On -> Off; }";
    let table = Table::set_up(&mut database, source).await;
    database.script("INSERT INTO seat (key, state, plan) VALUES ('a', 'Off', 'none')").await;
    let steps = [
        ("Off", "Trial", "it's", r#"Trial|[{"effect":"Grant","args":{"plan":"it's"}}]"#),
        ("Trial", "Paid", "pro", "Paid|[]"),
        ("Trial", "Off", "stale", ""),
        ("Paid", "Off", "none", r#"Off|[{"effect":"Revoke","args":{"plan":"pro"}}]"#),
    ];
    for (version, (before, after, plan, expected)) in (1..).zip(steps) {
        let record = ["a".into(), before.into(), after.into(), Bound::Int(version), plan.into()];
        assert_eq!(table.settle(&mut database, &record).await, expected);
    }
}

async fn taken_over(database: &mut Database, delivery: &str, merge: &str, back: &str) -> Table {
    database
        .script("CREATE TABLE t (key text PRIMARY KEY, state text, plan text); INSERT INTO t VALUES ('a', 'On', 'pro')")
        .await;
    let source = format!(
        "machine T {{ delivery unordered {delivery}; table \"t\" {{ plan = plan; }} initial state Off; state On; event Up(plan: String), Down;
            data plan: Option<String> {merge}; on Up from Off -> On {{ plan = Some(event.plan); }} {back} }}"
    );
    Table::with(database, &source, Options { alter: true, ..Options::new(database.dialect) }).await
}

async fn a_settled_row_is_still_guarded_against_the_next_old_event(mut database: Database) {
    let table = taken_over(&mut database, "by time", "latest", "on Down from On -> Off;").await;
    if database.is_postgres() {
        database.script("SET plan_cache_mode = force_generic_plan").await;
    }
    for at in ["1700000000", "1700000100"] {
        let answer = database.query(&table.script.statements[1].sql, &["a".into(), at.into()]).await.unwrap();
        assert_eq!(answer[0][0].as_deref(), Some("lookup"));
        assert_eq!(table.settle(&mut database, &["a", "On", "On", at, "pro"].map(Bound::from)).await, "On");
    }
}

async fn without_stamps_a_late_event_does_not_overwrite_what_was_there(mut database: Database) {
    let table = taken_over(&mut database, "", "", "").await;
    for (plan, verdict) in [("basic", "lookup"), ("pro", "ignore")] {
        let answer = database.query(&table.script.statements[0].sql, &["a".into(), plan.into()]).await.unwrap();
        assert_eq!(answer[0][0].as_deref(), Some(verdict));
    }
}

async fn arguments_keep_their_types(mut database: Database) {
    let source = "machine Typed { initial state A; final state B; data kept: u8;
        event Go(text: String, flag: bool, none: Option<i64>, part: f64, list: Vec<u8>, time: Time, kept: u8);
        effect Tell(text: String, flag: bool, none: Option<i64>, part: f64, list: Vec<u8>, time: Time, own: usize);
        on Go from A -> B { kept = event.kept;
            emit Tell(event.text, event.flag, event.none, event.part, event.list, event.time, event.text.len()); } }";
    let table = Table::set_up(&mut database, source).await;
    let statement = &table.script.statements[0];
    assert_eq!(statement.params[..3], ["key", "kept", "text"], "what only effects read comes last");
    let values = [
        "k".into(),
        1.into(),
        "\"[\n".into(),
        Bound::Bool(true),
        Bound::Null,
        Bound::Float(0.5),
        "[1]".into(),
        "1700000000".into(),
    ];
    let row = database.query(&statement.sql, &values).await.unwrap().remove(0);
    let mut args = row[4].as_ref().unwrap().parse::<Json>().unwrap()[0]["args"].take();
    let time = args.as_object_mut().unwrap().remove("time").unwrap();
    assert_eq!(time.as_str().unwrap().parse(), Ok(fromset_core::Time::from_unix(1_700_000_000)));
    assert_eq!(args, r#"{"text":"\"[\n","flag":true,"none":null,"part":0.5,"list":[1]}"#.parse::<Json>().unwrap());
    assert_eq!(row[0].as_deref(), Some("apply"));
}
