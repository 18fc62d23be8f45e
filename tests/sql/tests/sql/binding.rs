//! Values as plain clients bind them.

use crate::database::{Bound, Database};
use crate::table::Table;

on_both!(times_order_rightly_in_any_form, a_value_of_the_wrong_type_is_an_error_that_names_it, each_type_is_stored);

const SWITCH: &str = "machine Switch {
    delivery unordered by time;
    initial state Off; state On;
    event Up(level: u8), Down;
    data level: u8 latest;
    on Up from Off -> On { level = event.level; }
    on Down from On -> Off;
}";

async fn times_order_rightly_in_any_form(mut database: Database) {
    let table = Table::set_up(&mut database, SWITCH).await;
    // Those in a group are one instant, and each group is later than the one before.
    let groups: [&[Bound]; 5] = [
        &[999_999_999.into(), "999999999".into()],
        &["2026-03-01T11:00:00+01:00".into(), 1_772_359_200.into(), "2026-03-01 10:00:00+00:00".into()],
        &["2026-03-01T10:00:00.000001Z".into(), Bound::Float(1_772_359_200.000_001)],
        &["2026-03-01T10:00:00.9999Z".into(), "1772359200.9999".into()],
        &["2026-03-01T05:00:01-05:00".into(), Bound::Float(1_772_359_201.0)],
    ];
    let times = || groups.iter().enumerate().flat_map(|(rank, group)| group.iter().map(move |time| (rank, time)));
    for (key, ((up_rank, up), (down_rank, down))) in times().flat_map(|a| times().map(move |b| (a, b))).enumerate() {
        let key = Bound::Text(key.to_string());
        table.run(&mut database, "Up", &[key.clone(), up.clone(), 1.into()]).await.unwrap();
        let answer = table.run(&mut database, "Down", &[key, down.clone()]).await.unwrap();
        let expected =
            ["ignore|On|On|0", "lookup|On|On|0", "apply|Off|On|0"][(down_rank.cmp(&up_rank) as i8 + 1) as usize];
        assert_eq!(answer, expected, "{up:?}, then {down:?}");
    }
}

async fn a_value_of_the_wrong_type_is_an_error_that_names_it(mut database: Database) {
    let table = Table::set_up(&mut database, SWITCH).await;
    let cases: [(Bound, Bound, &str); 7] = [
        (Bound::Null, 1.into(), "at must be RFC 3339 or Unix seconds, not NULL"),
        ("soon".into(), 1.into(), "soon"),
        (1_772_359_200_000.into(), 1.into(), "1772359200000"),
        (5.into(), 256.into(), "level must be u8, not "),
        (5.into(), (-1).into(), "level must be u8, not "),
        (5.into(), "high".into(), "high"),
        (5.into(), Bound::Null, "level must be u8, not NULL"),
    ];
    for (at, level, expected) in cases {
        let error = table.run(&mut database, "Up", &["k".into(), at, level]).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(database.show("SELECT count(*) FROM switch").await, "0");
}

async fn each_type_is_stored(mut database: Database) {
    let source = "machine M {
        initial state S;
        event Set(unread: String, flag: bool, ratio: f64, key: Option<i64>, tags: Vec<String>);
        data flag: bool; data ratio: f64; data number: Option<i64>; data tags: Vec<String>;
        on Set from S stay { flag = event.flag; ratio = event.ratio; number = event.key; tags = event.tags; }
    }";
    let table = Table::set_up(&mut database, source).await;
    assert_eq!(table.statement("Set").params, ["key", "flag", "ratio", "data.key", "tags"]);
    let typed = [1.into(), Bound::Bool(true), Bound::Float(0.5), 7.into(), r#"["a"]"#.into()];
    let texts = ["2".into(), "false".into(), "2".into(), Bound::Null, "[]".into()];
    for values in [typed, texts] {
        assert_eq!(table.run(&mut database, "Set", &values).await.unwrap(), "apply|S|S|0");
    }
    let stored = database.show("SELECT key, flag, ratio, number, CAST(tags AS text) FROM m ORDER BY key").await;
    assert_eq!(stored, r#"1|1|0.5|7|["a"]; 2|0|2|NULL|[]"#);
}
