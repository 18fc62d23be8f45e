//! `fromset report`, in a real browser.

#![cfg(unix)]

mod browser;

use browser::Browser;
use serde_json::{Value, json};
use test_support::command::Sandbox;
use test_support::example;

const SUBSCRIPTION: &str = "machine Plan { delivery unordered by time; initial state Absent; state Active, Paused;
    event Started, Paused, Resumed; on Started from Absent -> Active;
    on Paused from Active -> Paused; on Resumed from Paused -> Active; }";

fn fromset() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_fromset"))
}

fn open(browser: &mut Browser, source: &str, trace: Option<&str>) {
    let sandbox = fromset();
    sandbox.write("m.fsm", source).write("trace", trace.unwrap_or_default());
    sandbox.run(["report", "m.fsm", "-o", "m.html"].into_iter().chain(trace.map(|_| "trace"))).success();
    browser.open(&sandbox.path("m.html"));
}

/// The page threw nothing, logged nothing, and asked for nothing but itself.
fn assert_quiet(browser: &Browser) {
    let count = |method: &str| browser.events.iter().filter(|event| event["method"] == method).count();
    let counts = ["Network.requestWillBeSent", "Runtime.exceptionThrown", "Log.entryAdded"].map(count);
    assert_eq!(counts, [1, 0, 0], "{:#?}", browser.events);
}

fn deliver(browser: &mut Browser, event: &str) {
    browser.tab_to(".events button", event);
    browser.press("Enter");
}

/// One browser serves them all, since starting it costs more than they do.
#[test]
fn the_page_works_in_chromium() {
    let Some(mut browser) = Browser::start() else { return };
    for scenario in [
        by_keyboard_alone,
        without_colour_and_on_a_phone,
        guards_and_lookups_are_put_to_the_reader,
        nine_states_fit_a_laptop_with_their_cases,
        the_player_ends_where_run_does,
        a_statechart_shows_its_active_states,
        names_and_comments_stay_text,
        a_failed_proof_is_shown_with_its_machine,
    ] {
        scenario(&mut browser);
        assert_quiet(&browser);
    }
}

fn by_keyboard_alone(browser: &mut Browser) {
    open(browser, &example("invoice"), None);
    deliver(browser, "Paid");
    deliver(browser, "Finalized");
    assert_eq!(browser.texts(".now strong, .held"), ["Absent", "Held: Paid, Finalized"]);
    deliver(browser, "Created");
    deliver(browser, "Created");
    assert_eq!(browser.texts(".log b"), ["retry", "retry", "apply", "apply", "apply", "ignore"]);
    assert_eq!(browser.texts(".now strong, .diagram .active text, th.current"), ["Paid"; 3]);

    browser.tab_to(".reset", "");
    browser.press("Enter");
    browser.tab_to("td", "");
    ["ArrowUp", "End", "ArrowDown", "Home", "ArrowDown", "ArrowRight"].into_iter().for_each(|key| browser.press(key));
    assert_eq!(browser.texts("td:focus, .why h3"), ["retry", "Paid in Draft: retry (derived)"]);
    browser.press("Enter");
    assert_eq!(browser.texts(".now strong, .held"), ["Absent", "Held: Paid"]);
}

fn without_colour_and_on_a_phone(browser: &mut Browser) {
    let trace = fromset()
        .write("m.fsm", example("invoice"))
        .pipe(r#"{"event":"Created","key":"k"}"#, ["run", "m.fsm", "-", "--trace"]);
    open(browser, &example("invoice"), Some(&trace.success()));
    browser.call("Emulation.setEmulatedMedia", json!({ "features": [{ "name": "forced-colors", "value": "active" }] }));
    browser.resize(380);
    let matrix: Value =
        serde_json::from_str(&fromset().pipe(example("invoice"), ["matrix", "-", "--format", "json"]).success())
            .unwrap();
    let cells = browser.texts("tbody td");
    let verdicts = matrix["pairs"].as_array().unwrap().iter().map(|pair| pair["verdict"].as_str());
    assert!(cells.iter().map(|cell| cell.split(' ').next()).eq(verdicts), "{cells:?}");
    assert_eq!(cells[..2], ["apply → Draft exercised", "ignore missed"]);
    assert!(browser.texts(".facts dd").contains(&"1 of 30".to_owned()));
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    browser.click("tbody tr:nth-child(2) td:nth-of-type(2)");
    assert!(browser.texts(".why pre")[0].contains("on Finalized from Draft -> Open"));
    browser.call("Emulation.setEmulatedMedia", json!({ "features": [] }));
    browser.resize(1280);
}

fn guards_and_lookups_are_put_to_the_reader(browser: &mut Browser) {
    open(browser, &example("door"), None);
    deliver(browser, "Lock");
    browser.tab_to(".question", "");
    browser.press("ArrowDown");
    deliver(browser, "Unlock");
    assert_eq!(browser.texts(".now strong"), ["Locked"]);

    open(browser, SUBSCRIPTION, None);
    for (event, stamp) in [("Started", 1), ("Paused", 2), ("Resumed", 2)] {
        browser.eval(&format!("document.querySelector('.stamp').value = {stamp}"));
        deliver(browser, event);
    }
    browser.tab_to(".resync select", "");
    browser.press("ArrowDown");
    browser.tab_to(".resync button", "");
    browser.press("Enter");
    assert_eq!(browser.texts(".log b"), ["apply", "apply", "lookup", "apply", "ignore"]);
    assert_eq!(browser.texts(".now"), ["The row is in Active as of 2"]);
}

fn nine_states_fit_a_laptop_with_their_cases(browser: &mut Browser) {
    let states =
        ["Incomplete", "IncompleteExpired", "Trialing", "Active", "PastDue", "AwaitingPayment", "Paused", "Canceled"];
    let rules = states.map(|state| format!("on Became{state} from * -> {state};")).concat();
    let source = format!(
        "/// Reads `data.<b>` and ``a`b``, not ` alone.\nmachine Plan {{ delivery unordered by time; initial state Absent;
        state {}; event Became{}; {rules} }}",
        states.join(", "),
        states.join(", Became")
    );
    open(browser, &source, None);
    assert_eq!(browser.texts(".docs code"), ["data.<b>", "a`b"]);
    assert_eq!(browser.texts(".docs"), ["Reads data.<b> and a`b, not ` alone."]);
    let cases = browser.texts("tbody tr:nth-child(4) td:nth-of-type(4) p");
    assert_eq!(cases[..2], ["newer: apply → Active", "older: ignore"]);
    browser.resize(1400);
    assert_eq!(browser.eval("(it => it.scrollWidth <= it.clientWidth)(document.querySelector('.scroll'))"), true);
    browser.resize(1280);
}

fn the_player_ends_where_run_does(browser: &mut Browser) {
    let mut random = fastrand::Rng::with_seed(5);
    let histories: Vec<Vec<_>> =
        (0..200).map(|_| (0..7).map(|_| (random.usize(..3), random.u32(1..6))).collect()).collect();
    play_beside_run(browser, SUBSCRIPTION, &histories);
    // The page has no ids, so these have no two events with one stamp.
    let shuffled = |_| {
        let mut history: Vec<_> = (1..7).map(|at| (if at == 1 { 0 } else { 1 + at as usize % 2 }, at)).collect();
        random.shuffle(&mut history);
        history
    };
    let histories: Vec<_> = (0..50).map(shuffled).collect();
    for delivery in ["by sequence;", "by version; replay;"] {
        play_beside_run(browser, &SUBSCRIPTION.replace("by time;", delivery), &histories);
    }
}

fn play_beside_run(browser: &mut Browser, source: &str, histories: &[Vec<(usize, u32)>]) {
    open(browser, source, None);
    let lines = histories.iter().enumerate().flat_map(|(key, history)| {
        let names = ["Started", "Paused", "Resumed"];
        history.iter().map(move |&(event, at)| {
            format!("{}\n", json!({ "key": format!("{key:03}"), "event": names[event], "at": at, "version": at }))
        })
    });
    let rows = fromset()
        .write("m.fsm", source)
        .pipe(lines.collect::<String>(), ["run", "m.fsm", "-", "--format", "json"])
        .success();
    let rows = rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let played = browser.eval(&format!(
        "{}.map(history => {{
            const find = selector => document.querySelector(selector);
            find('.reset').click();
            for (const [event, at] of history) {{ find('.stamp').value = at; find('.events').children[event].click(); }}
            return [find('.now strong').textContent, find('.held').textContent.split(' at ').length - 1];
        }})",
        json!(histories)
    ));
    assert_eq!(played, rows.map(|row| json!([row["state"], row["waiting"]])).collect::<Value>());
}

fn a_statechart_shows_its_active_states(browser: &mut Browser) {
    open(browser, include_str!("../diagram/player.fsm"), None);
    deliver(browser, "Configure");
    assert_eq!(browser.texts(".now strong"), ["Probing+Scanning"]);
    assert_eq!(browser.texts(".diagram .active").len(), 5);
    ["Heard", "Seen", "Play"].into_iter().for_each(|event| deliver(browser, event));
    if browser.texts(".now strong") == ["Playing"] {
        deliver(browser, "Pause");
    }
    browser.tab_to(".timers button", "");
    browser.press("Enter");
    assert_eq!(browser.texts(".now strong"), ["Stopped"]);
}

fn names_and_comments_stay_text(browser: &mut Browser) {
    let source = include_str!("../diagram/awkward.fsm").replace("[[fork]]", "</script><img src=x><!--");
    open(browser, &source, None);
    assert_eq!(browser.texts(".docs"), [r#""quotes" {braces} <b>tags</b> </script> &amp; \N \n back\"#]);
    assert!(browser.texts(".why pre")[0].contains("</script><img src=x><!--"));
    assert_eq!(browser.eval("document.querySelectorAll('img, i, .docs b').length"), 0);
}

fn a_failed_proof_is_shown_with_its_machine(browser: &mut Browser) {
    let job = "machine Job { delivery unordered; initial state Absent; state Running; final state Done; event Started, Completed;
        on Started from Absent -> Running; on Completed from Running -> Done; on Completed from Absent ignore; }";
    open(browser, &format!("{}\n{job}", example("invoice")), None);
    assert_eq!(browser.texts(".proof h2"), ["Proof: proved", "Proof: failed"]);
    assert!(browser.texts("#Job .proof pre").concat().contains("error[diverges]"));
    browser.click("#Job .events button");
    assert_eq!(browser.texts(".diagram .active text"), ["Absent", "Running"]);
}

#[test]
fn a_source_with_errors_gives_no_page() {
    let sandbox = fromset();
    let error =
        sandbox.pipe("machine M { initial state A; on Go from A stay; }", ["report", "-", "-o", "m.html"]).failure(1);
    assert!(error.contains("unknown_name") && !sandbox.path("m.html").exists(), "{error}");
}

#[test]
fn a_machine_too_large_to_show_says_so() {
    let rules: String = (1..1200).map(|n| format!("state S{n}; on * from S{} -> S{n};", n - 1)).collect();
    let events: Vec<_> = (0..20).map(|n| format!("E{n}")).collect();
    let source = format!("machine Long {{ initial state S0; event {}; {rules} }}", events.join(", "));
    let html = fromset().pipe(source, ["report", "-"]).success();
    assert!(html.contains("the limit for SVG is 1000") && html.contains("more pairs than the 20000"));
    assert!(html.contains("<dt>Pairs</dt><dd>24000</dd>") && html.len() < 100_000);
}
