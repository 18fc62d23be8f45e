//! `fromset diagram`, read back by Graphviz itself where that is installed.

use std::collections::BTreeSet;
use std::process::Command;

use test_support::command::{Ran, Sandbox};
use test_support::example;
use test_support::random::{Delivery, Machine, Options};
use test_support::random_chart;

const PLAYER: &str = include_str!("player.fsm");
const AWKWARD: &str = include_str!("awkward.fsm");

fn fromset() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_fromset"))
}

fn diagram(source: &str, flags: &[&str]) -> String {
    fromset().pipe(source, ["diagram", "-"].iter().chain(flags)).success()
}

fn built_in_svg(source: &str) -> String {
    let mut command = fromset().command(["diagram", "-", "--format", "svg", "--verdicts"]);
    Ran::of(command.env("PATH", "").current_dir(test_support::root()), source.as_bytes()).success()
}

/// The SVG that Graphviz makes of it, without a warning.
fn graphviz(dot: &str) -> Option<String> {
    let ran = Ran::of(Command::new(test_support::program(&["dot"])?).arg("-Tsvg"), dot.as_bytes());
    assert_eq!(ran.stderr, "", "{dot}");
    Some(ran.success())
}

/// The words that an SVG shows, in order.
fn words(svg: &str) -> String {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(svg, options).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text")).filter_map(|node| node.text());
    texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_formats_are_as_reviewed() {
    insta::assert_snapshot!("door.dot", diagram(&example("door"), &[]));
    insta::assert_snapshot!("player.dot", diagram(PLAYER, &[]));
    insta::assert_snapshot!("player.mmd", diagram(PLAYER, &["--format", "mermaid"]));
    insta::assert_snapshot!("awkward.mmd", diagram(AWKWARD, &["--format", "mermaid"]));
}

#[test]
fn the_picture_in_the_readme_is_current() {
    let docs = test_support::root().join("docs");
    let hint = "run `fromset diagram examples/manual/invoice.fsm -o docs/invoice.dot`, and the same for invoice.svg";
    assert_eq!(diagram(&example("invoice"), &[]), std::fs::read_to_string(docs.join("invoice.dot")).unwrap(), "{hint}");
    // Graphviz's versions lay it out differently, but all show the same words.
    let Some(fresh) = graphviz(&diagram(&example("invoice"), &[])) else { return };
    let sorted = |svg: &str| words(svg).split(' ').map(str::to_owned).collect::<BTreeSet<_>>();
    assert_eq!(sorted(&fresh), sorted(&std::fs::read_to_string(docs.join("invoice.svg")).unwrap()), "{hint}");
}

#[test]
fn parallel_edges_merge_and_an_overridden_wildcard_is_not_drawn() {
    let source = "machine M { initial state A; state B; final state C; event X, Y, Z; guard ok; effect Ring;
        on X | Y from A -> B; on Z from A -> B if ok() { emit Ring; } on Y from * -> C; }";
    let dot = diagram(source, &[]);
    let edges: Vec<_> = dot.lines().map(str::trim).filter(|line| line.contains("->")).skip(1).collect();
    assert_eq!(edges, [r#""A" -> "B" [label=" X, Y \n Z [ok()] / Ring "];"#, r#""B" -> "C" [label=" Y "];"#]);
}

#[test]
fn verdicts_are_drawn_only_on_request() {
    let source = "machine M { delivery unordered; early skip Shut; initial state A; state B; final state C;
        event Open, Note, Shut; on Open from A -> B; on Note from B stay; on Shut from B -> C; }";
    let plain = diagram(source, &["--format", "mermaid"]);
    let full = diagram(source, &["--format", "mermaid", "--verdicts"]);
    for line in
        ["A --> C: Shut (early)", "note right of A: retry#58; Note", "note right of C: ignore#58; Open, Note, Shut"]
    {
        assert!(full.contains(line) && !plain.contains(line), "{line}\n{full}");
    }
}

#[test]
fn awkward_text_stays_text() {
    let engines = [graphviz(&diagram(AWKWARD, &[])), Some(built_in_svg(AWKWARD))];
    for shown in engines.iter().flatten().map(|svg| words(svg)) {
        for text in [
            r#""quotes" {braces} <b>tags</b> </script> &amp; \N \n back\"#,
            r#"a "b" } ]; \G <i> & ]]> --> %% #35; direction LR"#,
            r#"[event.text == "}\"; \\N <b> &lt; `x` [[fork]]" && true] / Say"#,
            "subgraph",
        ] {
            assert!(shown.contains(text), "{text}\n{shown}");
        }
    }
}

#[test]
fn a_label_longer_than_graphviz_takes_in_one_string_is_drawn() {
    let events: Vec<_> = (0..1200).map(|n| format!("SomeLongEvent{n}")).collect();
    let source =
        format!("machine M {{ initial state A; final state B; event {}; on * from A -> B; }}", events.join(", "));
    let Some(svg) = graphviz(&diagram(&source, &[])) else { return };
    assert!(words(&svg).contains(&events.join(", ")));
}

#[test]
fn a_statechart_is_drawn_as_clusters() {
    let Some(svg) = graphviz(&diagram(PLAYER, &["--verdicts"])) else { return };
    assert_eq!(svg.matches("class=\"cluster\"").count(), 4);
    for text in ["Setup (parallel)", "enter / Lamp", "after 30m", "retry: Play"] {
        assert!(words(&svg).contains(text), "{text}");
    }
}

#[test]
fn both_engines_draw_random_machines_and_repeat_themselves() {
    for seed in 0..12 {
        let source = Machine::new(seed, &Options::mixed(Delivery::ALL[seed as usize % 4], seed)).to_string();
        let svg = built_in_svg(&source);
        assert_eq!(svg, built_in_svg(&source));
        assert!(words(&svg).contains("S0") && svg.contains("id=\"state-1\""), "{source}");
        if graphviz(&diagram(&source, &["--verdicts"])).is_some() && seed < 2 {
            assert_eq!(diagram(&source, &["--format", "svg"]), diagram(&source, &["--format", "svg"]));
        }
    }
}

#[test]
fn both_engines_draw_every_state_of_random_charts() {
    for seed in 0..12 {
        let options = random_chart::Options { regions: true, follow_ups: seed % 2 == 0, ..Default::default() };
        let chart = random_chart::Chart::new(seed, options);
        let source = chart.to_string();
        // Some hold an endless loop.
        if fromset().pipe(&source, ["check", "-"]).code == 0 {
            for svg in [graphviz(&diagram(&source, &[])), Some(built_in_svg(&source))]
                .into_iter()
                .flatten()
                .map(|svg| svg.replace("&#45;", "-"))
            {
                assert!(
                    (0..chart.states.len()).all(|state| svg.contains(&format!("id=\"state-{state}\""))),
                    "{source}"
                );
            }
        }
    }
}

#[test]
fn the_extension_picks_the_format() {
    let sandbox = fromset();
    sandbox.pipe(PLAYER, ["diagram", "-", "-o", "out/player.mmd"]).success();
    assert!(sandbox.read("out/player.mmd").starts_with("stateDiagram-v2\n"));
}

#[test]
fn svg_past_its_limit_is_refused_and_dot_is_not() {
    let rules: String = (1..1200).map(|n| format!("state S{n}; on Next from S{} -> S{n};", n - 1)).collect();
    let source = format!("machine Long {{ allow dead_end; initial state S0; event Next; {rules} }}");
    let sandbox = fromset();
    let error = sandbox.pipe(&source, ["diagram", "-", "-o", "long.svg"]).failure(2);
    assert!(error.contains("1200 states, and the limit for SVG is 1000"), "{error}");
    assert!(!sandbox.path("long.svg").exists());
    assert_eq!(diagram(&source, &[]).matches(" -> ").count(), 1200);
}

#[test]
fn a_diagram_that_mermaid_would_not_draw_has_a_warning() {
    let chain = |states: usize| {
        let rules: String = (1..states).map(|n| format!("state S{n}; on Next from S{} -> S{n};", n - 1)).collect();
        let source = format!("machine Long {{ initial state S0; event Next; {rules} }}");
        let sandbox = test_support::command::Sandbox::new(env!("CARGO_BIN_EXE_fromset"));
        sandbox.pipe(source, ["diagram", "-", "--format", "mermaid"])
    };
    assert_eq!(chain(100).stderr, "");
    let long = chain(2000);
    assert!(long.stderr.contains("50000 characters") && long.success().len() > 50_000);
}
