//! SCXML. The expected states follow the specification's algorithm. Its public test suite is run in tests/charts.

use crate::{MODELS, effects, import, refusal, run, walk};

fn scxml(body: &str) -> String {
    format!("<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\">\n{body}\n</scxml>")
}

#[test]
fn regions_history_conditions_and_done() {
    let oven = import(MODELS[0].1);
    walk(
        &oven,
        &[],
        &[
            ("power.on", "idle door.shut"),
            ("open", "idle door.open"),
            ("start", "idle door.open"),
            ("close", "idle door.shut"),
            ("start", "heating door.shut"),
            ("fault.fan.stuck", "off"),
            ("power.resume", "heating door.shut"),
            ("open", "idle door.open"),
            ("power.off", "off"),
            ("quick", "heating door.shut"),
            ("finish", "cooked door.open"),
            ("reset", "idle door.open"),
            ("powerful", "idle door.open"),
            ("fault", "off"),
            ("scrap", "scrapped"),
        ],
    );
    assert_eq!(effects(&oven, &["power.on", "reset"], &[]), "Light Beep");
}

#[test]
fn descriptors_match_whole_tokens_in_document_order() {
    let fsm = import(&scxml(
        r#"<state id="a"><transition event="x.y" target="b"/><transition event="x." target="c"/></state>
        <state id="b"><transition event="*" target="a"/><transition event="x.y" target="c"/></state>
        <state id="c"><transition event="x" target="b"/><transition event="x.y.z" target="a"/></state>"#,
    ));
    walk(&fsm, &[], &[("xy", "a"), ("x.y.q", "b"), ("x.y", "a"), ("x.yy", "c"), ("x.y.z", "b"), ("never spelt", "a")]);
}

#[test]
fn a_wildcard_also_takes_raised_and_done_events() {
    for (inner, catch) in [
        (r#"<final id="f"/>"#, "*"),
        (r#"<final id="f"/>"#, "done.state"),
        (r#"<state id="f"><onentry><raise event="r"/></onentry></state>"#, "*"),
    ] {
        let fsm = import(&scxml(&format!(
            r#"<state id="a"><transition event="t" target="p"/></state>
            <state id="p"><transition event="{catch}" target="b"/>{inner}</state><state id="b"/>"#
        )));
        walk(&fsm, &[], &[("t", "b")]);
    }
}

#[test]
fn raises_run_in_the_order_exit_transition_entry() {
    let fsm = import(&scxml(
        r##"<state id="a"><onexit><raise event="one"/></onexit>
          <transition event="t" target="b"><send event="two" target="#_internal"/></transition></state>
        <state id="b"><onentry><raise event="three"/></onentry><transition event="one" target="c"/></state>
        <state id="c"><transition event="two" target="d"/></state>
        <state id="d"><transition event="three" target="e"/></state><final id="e"/>"##,
    ));
    walk(&fsm, &[], &[("t", "e")]);
}

#[test]
fn several_initial_targets_and_states_without_ids() {
    let fsm = import(
        r#"<s:scxml xmlns:s="http://www.w3.org/2005/07/scxml" xmlns:qt="urn:qt" initial="a2 b2"><qt:editorinfo/>
        <s:parallel><s:state><s:state id="a1"/><s:state id="a2"><s:transition event="t" target="a1"/></s:state></s:state>
        <s:state><s:state/><s:state id="b2"/></s:state></s:parallel></s:scxml>"#,
    );
    assert_eq!(run(&fsm, &[], &[])[0]["active"], serde_json::json!(["a2", "b2"]));
    walk(&fsm, &[], &[("t", "a1 b2")]);
}

#[test]
fn internal_keeps_its_source_only_where_the_specification_says() {
    let fsm = import(&scxml(
        r##"<state id="p"><onexit><send event="left" target="#_parent"/></onexit>
        <transition event="in" type="internal" target="b"/><transition event="out" target="b"/>
        <transition event="self" type="internal" target="p"/><transition event="none"/>
        <state id="a"/><state id="b"/></state>"##,
    ));
    assert_eq!(["in", "none", "out", "self"].map(|event| effects(&fsm, &[event], &[])), ["", "", "Left", "Left"]);
}

#[test]
fn a_send_to_itself_is_a_raise_unless_the_queues_could_be_told_apart() {
    let model = |more: &str| {
        scxml(&format!(
            r#"<state id="a"><transition event="t" target="b"><send event="s"/>{more}</transition></state>
            <state id="b"><transition event="s" target="c"/></state><state id="c"/>"#
        ))
    };
    walk(&import(&model("")), &[], &[("t", "c")]);
    assert!(refusal(&model(r#"<raise event="r"/>"#)).contains("external queue"));
}

#[test]
fn what_cannot_be_carried_over_is_named_with_its_line() {
    for (element, cause) in [
        ("<onentry><script>x = 1</script></onentry>", "`<script>`"),
        (r#"<datamodel><data id="x"/></datamodel>"#, "`<datamodel>`"),
        (r#"<invoke src="x"/>"#, "`<invoke>`"),
        (r#"<onexit><assign location="x" expr="1"/></onexit>"#, "`<assign>`"),
        (r#"<onexit><if cond="In('a')"/></onexit>"#, "`<if>`"),
        (r#"<onexit><x:beep xmlns:x="urn:x"/></onexit>"#, "custom action"),
        (r#"<onentry><send event="t" delay="1s"/></onentry>"#, "`delay`"),
        (r##"<onentry><send event="t" target="#_child"/></onentry>"##, "`target`"),
        (r#"<transition event="t" cond="x &gt; 1"/>"#, "data model"),
        (r#"<transition event="t" cond="In('z')"/>"#, "no state `z`"),
        (r#"<transition event="t" target="aa"/>"#, "did you mean `a`?"),
        (r#"<transition event="t" traget="a"/>"#, "did you mean `target`?"),
        (r#"<transition target="a"/>"#, "endless_loop"),
        (r#"<final><donedata/></final>"#, "`<donedata>`"),
        (r#"<state id="a"/>"#, "two states have the id `a`"),
        ("<raise/>", "no `<raise>` in `<state>`"),
    ] {
        let error = refusal(&scxml(&format!("<state id=\"a\">\n{element}\n</state>")));
        assert!(error.contains(cause) && error.contains("<stdin>:3:"), "{element}\n{error}");
    }
}
