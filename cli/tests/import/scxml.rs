//! SCXML. The expected states follow the specification's algorithm. Its public test suite is run in tests/charts.

use crate::{MODELS, assert_has, effects, import, import_quietly, import_warned, left_to_the_host, refusal, run, walk};

pub fn scxml(body: &str) -> String {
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
    left_to_the_host(&model(r#"<raise event="r"/>"#), 2, "external queue");
    let told = import_warned(&model(r#"<send event="news"/>"#), &[(2, "no transition waits for `news`")]);
    assert_eq!(effects(&told, &["t"], &[]), "News");
}

#[test]
fn a_delayed_send_is_a_timer_if_only_its_state_waits_for_it() {
    let model = |more: &str| {
        scxml(&format!(
            r#"<state id="a"><onentry><send event="tick" delay="1.5s"/></onentry><transition event="tick" target="b"/>{more}</state>
            <state id="b"><onentry><send event="tick" delayexpr="'2s'"/></onentry><transition event="tick" target="a"/></state>"#
        ))
    };
    let timers = ["after 1500ms from A -> B;", "after 2s from B -> A;"];
    assert_has(&import_quietly(&model("")), &timers);
    let skip = r#"<transition event="skip" target="b"/>"#;
    assert_has(&import_warned(&model(skip), &[(2, "even without a `<cancel>`")]), &timers);
    let hurry = r#"<transition event="hurry"><raise event="tick"/></transition>"#;
    walk(&import_quietly(&model(hurry)), &[], &[("hurry", "b")]);

    let shared = model(r#"<state id="inner"><transition event="tick"/></state>"#);
    let fsm = left_to_the_host(&shared, 2, "the delay of `tick`");
    assert_has(&fsm, &["emit ScheduleTick(1500ms);", "on Tick from A -> B;"]);
}

#[test]
fn a_transition_of_the_root_applies_in_every_state() {
    let model = scxml(r#"<transition event="quit" target="z"/><state id="a"/><final id="z"/>"#);
    walk(&import_warned(&model, &[(2, "around all others")]), &[], &[("quit", "z")]);
}

#[test]
fn what_cannot_be_translated_is_left_to_the_host_with_its_text() {
    for (element, words, stand_in) in [
        ("<onentry><script>reset(all)</script></onentry>", "`reset(all)`", "// reset(all)\n    effect ResetAll;"),
        (r#"<invoke id="job" src="x"/>"#, "`<invoke", "emit InvokeJob;"),
        (r#"<invoke><content><scxml><state id="a"/></scxml></content></invoke>"#, "`<invoke", "emit Invoke;"),
        (r#"<onexit><assign location="x" expr="1"/></onexit>"#, "`x = 1`", "emit SetX;"),
        (r#"<onexit><x:beep xmlns:x="urn:x"/></onexit>"#, "`<x:beep", "emit Beep;"),
        (r#"<onexit><foreach array="xs" item="x"/></onexit>"#, "`<foreach", "emit ForeachXs;"),
        (r#"<onexit><cancel sendid="late"/></onexit>"#, "`<cancel", "emit CancelLate;"),
        (r#"<onexit><send eventexpr="next"/></onexit>"#, "`<send", "emit SendNext;"),
        (r##"<onentry><send event="t" target="#_child"/></onentry>"##, "destination", "emit T;"),
        (r#"<transition event="t" cond="In('a') &amp;&amp; !xs[0]"/>"#, "`xs[0]`", "if in(A) && !xs0();"),
        (r#"<transition event="t" cond="x ~= 1"/>"#, "`x ~= 1`", "// x ~= 1\n    guard "),
        (r#"<transition event="error.execution"/>"#, "processor", "on ErrorExecution"),
        ("<remark>Soon.</remark>", "`<remark>", "passed over"),
        (r#"<final id="f"><donedata/></final>"#, "`<donedata", "emit Donedata;"),
        (r#"<i:include xmlns:i="http://www.w3.org/2001/XInclude" href="b.xml"/>"#, "include", "is missing"),
    ] {
        assert_has(&left_to_the_host(&scxml(&format!("<state id=\"a\">\n{element}\n</state>")), 3, words), &[stand_in]);
    }
}

#[test]
fn what_is_malformed_is_named_with_its_line() {
    for (element, cause) in [
        ("<onexit><if/></onexit>", "needs a `cond`"),
        ("<transtion/>", "did you mean `transition`?"),
        ("<onexit><else/></onexit>", "no `<else>` in `<onexit>`"),
        (r#"<transition event="t" cond="In('z')"/>"#, "no state `z`"),
        (r#"<transition event="t" target="aa"/>"#, "did you mean `a`?"),
        (r#"<transition event="t" traget="a"/>"#, "did you mean `target`?"),
        (r#"<transition target="a"/>"#, "endless_loop"),
        (r#"<state id="a"/>"#, "two states have the id `a`"),
        ("<raise/>", "no `<raise>` in `<state>`"),
    ] {
        let error = refusal(&scxml(&format!("<state id=\"a\">\n{element}\n</state>")));
        assert!(error.contains(cause) && error.contains("<stdin>:3:"), "{element}\n{error}");
    }
}
