//! The effects that statements return. `agreement` holds those of random machines to the interpreter.

use fromset_core::json::Value as Json;

use crate::database::{Bound, Database};
use crate::table::Table;

on_both!(settling_leaves_with_the_old_fields_and_enters_with_the_new, arguments_keep_their_types);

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
