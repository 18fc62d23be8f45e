//! A name stays a name, and a text stays text.

use fromset_compiler::emit::sql::Options;

use crate::database::Database;
use crate::table::Table;

on_both!(in_the_machines_own_table, in_an_existing_table);

const BODY: &str = r#"
    delivery unordered by time;
    initial state Start as "it's \\ \"new\"";
    final state End as "'; DROP TABLE kept; --\n$1 ?2";
    event Select(from: String, at: String);
    data order: String latest;
    data state: String = "a'b";
    data verdict: String;
    data xmin: i32 = -1;
    data Order: i32;
    data order_as_of: i32;
    on Select from Start -> End { order = event.from; state = event.at; verdict = "\\'"; xmin = 2; }
"#;
const ANSWER: &str = "apply|'; DROP TABLE kept; --\n$1 ?2|it's \\ \"new\"|0";

async fn deliver(database: &mut Database, table: &Table) {
    assert_eq!(table.statement("Select").params, ["key", "at", "from", "data.at"]);
    let values = ["k'".into(), 5.into(), "'); --".into(), "\"".into()];
    assert_eq!(table.run(database, "Select", &values).await.unwrap(), ANSWER);
    assert!(table.run(database, "Select", &values).await.unwrap().starts_with("ignore|"));
}

async fn in_the_machines_own_table(mut database: Database) {
    let options = Options { table: Some("a \"b\"; c.d".into()), ..Options::new(database.dialect) };
    let table = Table::with(&mut database, &format!("machine Table {{ {BODY} }}"), options).await;
    deliver(&mut database, &table).await;
    let read = r#"SELECT key, "order", data_state, data_verdict, CAST(data_xmin AS bigint) FROM "a ""b""; c.d""#;
    assert_eq!(database.show(read).await, "k'|'); --|\"|\\'|2");
}

async fn in_an_existing_table(mut database: Database) {
    let create = r#"CREATE TABLE "locked" ("primary" text PRIMARY KEY, "a ""b'" text, "where" text)"#;
    database.script(&format!("{create}; INSERT INTO \"locked\" VALUES ('k''', NULL, NULL)")).await;
    let block = r#"table "locked" { key = primary; state = "a \"b'"; order = "where"; }"#;
    let table = Table::set_up(&mut database, &format!("machine Table {{ {block} {BODY} }}")).await;
    deliver(&mut database, &table).await;
    assert_eq!(database.show(r#"SELECT "where", state, verdict FROM "locked""#).await, "'); --|\"|\\'");
}
