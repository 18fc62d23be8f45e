//! `fromset sql`, as a user calls it. tests/sql runs what it prints on real databases.

use std::process::Command;

use serde_json::{Value, json};
use test_support::command::{Ran, Sandbox};

const DOCS: &str = include_str!("../../../docs/sql.md");
const INVOICE: &str = include_str!("../../../examples/manual/invoice.fsm");

fn sql(source: &str, flags: &str) -> Ran {
    Sandbox::new(env!("CARGO_BIN_EXE_fromset")).pipe(source, ["sql", "-"].into_iter().chain(flags.split_whitespace()))
}

/// The first block of the manual with this tag.
fn block(tag: &str) -> &'static str {
    DOCS.split_once(&format!("```{tag}\n")).and_then(|(_, rest)| rest.split_once("```")).unwrap().0
}

#[test]
fn the_manuals_steps_guard_a_status_column() {
    let Some(python) = test_support::program(&["python3"]) else { return };
    let sandbox = Sandbox::new(python);
    let migration = sql(block("fsm"), "--dialect sqlite --alter").success();
    let run_script = "import sqlite3, sys; sqlite3.connect('app.db').executescript(sys.stdin.read())";
    sandbox.pipe(block("sql").to_owned() + &migration, ["-c", run_script]).success();
    sandbox.write("subscription.json", sql(block("fsm"), "--dialect sqlite --format json").success());
    assert_eq!(sandbox.pipe(block("python"), ["-"]).success(), block("text"));
}

#[test]
fn psql_runs_the_migration_twice_and_then_a_statement() {
    let (Some(psql), Some(url)) = (test_support::program(&["psql"]), test_support::postgres::database()) else {
        return;
    };
    let migration = sql(block("fsm"), "--dialect postgres --alter").success();
    let printed: Value =
        serde_json::from_str(&sql(block("fsm"), "--dialect postgres --format json").success()).unwrap();
    let script = format!(
        "{}{migration}{migration}PREPARE paid AS {};
         EXECUTE paid('sub_1', 4102444860, 'pro'); EXECUTE paid('sub_1', '2100-01-01T00:00:00Z', 'old');
         SELECT plan FROM subscriptions;",
        block("sql"),
        printed["statements"][0]["sql"].as_str().unwrap(),
    );
    let ran = Ran::of(Command::new(psql).args(["-XqAt", "-v", "ON_ERROR_STOP=1", &url]), script.as_bytes());
    assert_eq!(ran.success(), "apply|active|active|f\nignore|active|active|f\npro\n");
}

#[test]
fn the_statements_read_well() {
    insta::assert_snapshot!("own_postgres", sql(INVOICE, "--dialect postgres").success());
    insta::assert_snapshot!("existing_sqlite", sql(block("fsm"), "--dialect sqlite").success());
}

#[test]
fn json_names_each_statements_values_in_order() {
    let printed = sql(INVOICE, "--dialect sqlite --format json --table bills").success();
    let printed: Value = serde_json::from_str(&printed).unwrap();
    assert!(printed["schema"].as_str().unwrap().starts_with("CREATE TABLE IF NOT EXISTS \"bills\""));
    let statements = printed["statements"].as_array().unwrap();
    let params = |event: &str| &statements.iter().find(|it| it["event"] == event).unwrap()["params"];
    assert_eq!([params("Created"), params("Finalized")], [&json!(["key"]), &json!(["key", "number"])]);
}

#[test]
fn what_sql_cannot_do_is_named() {
    let cases = [
        ("guard staffed; on Go from A -> B if staffed();", "host guard `staffed`"),
        ("delivery unordered; data x: i64 sum; on Go from A -> B { x += 1; }", "the `sum` `x` without ids"),
        ("on Go from A -> B; after 5m from A -> B;", "timer of an `after` rule"),
        ("on Go from A -> B needs Other(\"k\") reached Y;", "`needs Other`"),
        ("on Go from A -> B { send Other(\"k\") Poke; }", "carry out `send`"),
        ("data x: Option<Option<u8>>; on Go from A -> B { x = None; }", "only one kind of NULL"),
        ("data x: u8; on Go from A -> B { x = x.wrapping_pow(2); }", "`wrapping_pow` on `u8`"),
        ("data x: String; on Go from A -> B { x = \"\\0\"; }", "a NUL character"),
        ("table \"t\" { key = id; state = ID; } on Go from A -> B;", "is given two things to hold"),
        ("table \"t\" { key = id; as_of = at; } on Go from A -> B;", "keeps no `as_of`"),
        (
            "event Leave; state C { initial state C1; state C2; history state H -> C1; }
             on Go from A -> H; on Go from C1 -> C2; on Go from C2 -> B; on Leave from C -> A;",
            "cannot decide `Go` in `A`",
        ),
    ];
    for (body, expected) in cases {
        let other = "machine Other { initial state X; final state Y; event Poke; on Poke from X -> Y; }";
        let source = format!("machine M {{ initial state A; final state B; event Go; {body} }} {other}");
        let ran = sql(&source, "--dialect postgres");
        assert_eq!(ran.stdout, "");
        let errors = ran.failure(1);
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn a_sum_is_allowed_once_ids_are_promised() {
    let source = include_str!("../../../tests/cases/redelivered-top-up-counted-twice/machine.fsm");
    assert!(sql(source, "--dialect sqlite").failure(1).contains("error[unsupported]"));
    assert!(sql(source, "--dialect sqlite --unique-ids").success().contains("r.\"credit\" + "));
}

#[test]
fn a_block_that_doubles_with_every_line_stops_at_the_limit() {
    let source = format!(
        "machine M {{ initial state A; event E; data x: i64; on E from A stay {{ {} }} }}",
        "x *= x;".repeat(60)
    );
    assert!(sql(&source, "--dialect sqlite").failure(1).contains("past the limit of 256 KiB"));
}

#[test]
fn a_wrong_call_says_what_is_missing() {
    assert!(sql(INVOICE, "").failure(2).contains("--dialect"));
    assert!(sql(INVOICE, "--dialect sqlite --alter").failure(1).contains("names no table to alter"));
    let two = format!("{INVOICE}{}", block("fsm"));
    assert!(sql(&two, "--dialect sqlite --table t").failure(2).contains("pick one with --machine"));
    assert_eq!(sql(&two, "--dialect sqlite --format json").success().lines().count(), 2);
}

#[test]
fn more_columns_than_a_database_allows_are_refused() {
    let fields: String = (0..1_499).map(|n| format!("data f{n}: u8;")).collect();
    let source =
        format!("machine M {{ allow unused; initial state A; final state B; event E; on E from A -> B; {fields} }}");
    assert!(sql(&source, "--dialect sqlite").failure(1).contains("needs 1501 columns, past the limit of 1500"));
}

#[test]
fn a_wide_existing_table_in_sqlite_is_decided_once() {
    let Some(python) = test_support::program(&["python3"]) else { return };
    let fields: String = (0..40).map(|n| format!("data f{n}: u8 = {n};")).collect();
    let rule = "on E from A -> B { f0 = f39 + 1; }";
    let source = format!("machine M {{ allow unused; initial state A; final state B; event E; {fields} {rule} }}");
    let script = sql(&source, "--dialect sqlite --table t --alter --format json").success();
    assert!(!script.contains("NOT MATERIALIZED"));
    let step = "import json, sqlite3, sys
script, db = json.load(sys.stdin), sqlite3.connect(':memory:')
db.executescript('CREATE TABLE t (key text PRIMARY KEY, state text); INSERT INTO t VALUES (1, NULL);' + script['schema'])
print([db.execute(script['statements'][0]['sql'], [key]).fetchall()[0][:2] for key in '112'])
print(db.execute('SELECT state, f0, f39 FROM t').fetchall())";
    let printed = Sandbox::new(python).pipe(script, ["-c", step]).success();
    assert_eq!(printed, "[('apply', 'B'), ('reject', 'B'), ('retry', 'A')]\n[('B', 40, 39)]\n");
}
