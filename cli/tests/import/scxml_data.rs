//! SCXML's data model. The expected values are ECMAScript's.

use serde_json::{Value, json};

use crate::scxml::scxml;
use crate::{MODELS, assert_has, deliver, import, import_quietly, import_warned, left_to_the_host, run, walk};

/// A chart whose `<data>` is on line 2, and whose transition for `t` is on line 3.
fn chart(data: &[(&str, &str)], transition: &str) -> String {
    let data: String = data.iter().map(|(id, value)| format!("<data id=\"{id}\" expr=\"{value}\"/>")).collect();
    scxml(&format!(
        "<datamodel>{data}</datamodel>\n<state id=\"a\"><transition event=\"t\" {transition}</transition></state>"
    ))
}

fn data_after(fsm: &str, events: &[&str]) -> Value {
    run(fsm, events, &[])[0]["data"].clone()
}

#[test]
fn a_counter_guards_and_counts() {
    let fsm = import_quietly(&scxml(
        r#"<datamodel><data id="tries" expr="0"/></datamodel><state id="asking">
        <transition event="wrong" cond="tries &gt;= 2" target="locked"/>
        <transition event="wrong"><assign location="tries" expr="tries + 1"/></transition></state><final id="locked"/>"#,
    ));
    assert_has(&fsm, &["data tries: i64;"]);
    walk(&fsm, &[], &[("wrong", "asking"), ("wrong", "asking"), ("wrong", "locked")]);
}

#[test]
fn values_are_what_a_script_would_give() {
    for (start, value, expected) in [
        ("7", "x / 2", json!(3.5)),
        ("7", "Math.trunc(x / 2)", json!(3)),
        ("7", "-x % 4 - (1 - x) * 2", json!(9)),
        ("7", "Math.max(0, x - 10)", json!(0)),
        ("7", "x &gt; 5 ? 1 : 2", json!(1)),
        ("1.5", "x + 1", json!(2.5)),
        ("'a'", r"'b | \'\u00e9'", json!("b | 'é")),
        ("'a'", "null", json!(null)),
        ("null", "'set'", json!("set")),
        ("false", "!x &amp;&amp; In('a')", json!(true)),
    ] {
        let fsm = import_quietly(&chart(&[("x", start)], &format!("><assign location=\"x\" expr=\"{value}\"/>")));
        assert_eq!(data_after(&fsm, &["t"])["x"], expected, "{fsm}");
    }
}

#[test]
fn conditions_take_values_for_true_as_a_script_does() {
    let data = [("zero", "0"), ("word", "'w'"), ("half", "0.5"), ("hit", "false")];
    for (cond, holds) in
        [("zero", false), ("!zero &amp;&amp; word", true), ("half &gt; zero", true), ("word !== 'w' || hit", false)]
    {
        let fsm = import_quietly(&chart(&data, &format!("cond=\"{cond}\"><script>hit = true</script>")));
        assert_eq!(data_after(&fsm, &["t"])["hit"], holds, "{fsm}");
    }
}

#[test]
fn branches_and_simple_scripts_run_in_order() {
    let block = r#"><if cond="n === 0"><script>n += 10; n--</script><elseif cond="n === 9"/><script>n *= 1 + 1</script>
        <else/><assign location="n">-1</assign></if>"#;
    let fsm = import_quietly(&chart(&[("n", "0")], block));
    assert_eq!([1, 2, 3].map(|count| data_after(&fsm, &vec!["t"; count])["n"].clone()), [9, 18, -1]);
}

#[test]
fn a_number_without_a_first_value_starts_at_zero() {
    let fsm = import_warned(&chart(&[("n", "undefined")], "><script>n = 4; n++</script>"), &[(2, "start at 0")]);
    assert_eq!(data_after(&fsm, &["t"])["n"], 5);
}

#[test]
fn late_binding_has_a_warning() {
    let model = r#"<scxml binding="late"><state id="a"><datamodel><data id="n" expr="1"/></datamodel></state></scxml>"#;
    assert_has(&import_warned(model, &[(1, "late binding")]), &["data n: i64 = 1;"]);
}

#[test]
fn what_is_read_of_an_event_is_its_payload() {
    let fsm = import(MODELS[5].1);
    let coin = json!({ "event": "coin", "at": 0, "data": { "centsPaid": 100 } });
    let flags = ["--guard", "stock_length_gt0=true"];
    let row = &deliver(&fsm, &[coin.clone(), coin, json!({ "event": "choose", "at": 0 })], &flags)[0];
    assert_eq!(row["data"], json!({ "credit": 0, "last_item": "tea" }));
    assert_eq!(row["effects"], json!(["StockPop", "Change"]));
}

#[test]
fn a_variable_that_the_host_may_change_is_no_field() {
    for write in [
        r#"<assign location="n" expr="roll()"/>"#,
        "<script>if (m) { n = 1 }</script>",
        r#"<assign location="n" expr="'a'"/>"#,
    ] {
        let data = [("n", "0"), ("copy", "0"), ("kept", "0")];
        let model = chart(&data, &format!("cond=\"n &gt; kept\"><assign location=\"copy\" expr=\"n\"/>{write}"));
        let fsm = left_to_the_host(&model, 2, "`n`, which untranslated code uses");
        assert_has(&fsm, &["data kept: i64;", "if n_gt_kept(kept)", "emit SetCopy;"]);
        assert_eq!(fsm.matches("data ").count(), 1, "{fsm}");
    }
}
