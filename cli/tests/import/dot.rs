//! Graphviz DOT.

use std::collections::BTreeMap;

use crate::{MODELS, assert_has, effects, fromset, import, import_quietly, import_warned, refusal, walk};

#[test]
fn inputs_are_events_and_outputs_are_effects() {
    let fsm = import(MODELS[1].1);
    let guard = ["--guard", "tray_empty=true"];
    let steps = [
        ("push", "locked"),
        ("coin(50,EUR)", "unlocked"),
        ("coin(50,EUR)", "unlocked"),
        ("timeout", "locked"),
        ("kick", "out of order"),
    ];
    walk(&fsm, &guard, &steps);
    assert_eq!(effects(&fsm, &steps.map(|(event, _)| event), &guard), "Alarm Unlock Refund Lock");
}

#[test]
fn the_rest_of_the_language_is_read() {
    let fsm = import(
        "/* a */ strict DiGraph {\n# line 1\n edge [label=\"ti\" + \"ck\"]; init [shape=point] init -> 2 [label=\"\"]\n\
         subgraph cluster_x { label=\"X\"; 1:n -> 2:s:w -> 3 } 3 -> 1 [style=invis] 3 -> 1 [label=\"a,\\nb\"][color=red] }",
    );
    walk(&fsm, &[], &[("tick", "3"), ("tick", "3"), ("b", "1"), ("tick", "2")]);
}

#[test]
fn an_edge_goes_where_its_arrow_points() {
    let model = "digraph { __start0 -> a\nb -> a [label=x, dir=back]\nb -> c [label=y, dir=both] }";
    walk(&import_warned(model, &[(2, "dir=back")]), &[], &[("x", "b"), ("y", "c"), ("y", "b")]);
}

#[test]
fn dots_and_diamonds_are_starts_ends_and_choices() {
    let model = "digraph { s, e [shape=point]; title [shape=plaintext]; s -> a; a -> q [label=ask]\n\
        q [shape=diamond, label=\"Paid?\"]; q -> e [label=yes]; q -> a [label=no] }";
    let fsm = import_warned(model, &[(1, "a choice")]);
    assert_has(&fsm, &["final state E", "auto from Q -> A if !paid();"]);
    assert!(!fsm.contains("title"), "{fsm}");
}

#[test]
fn a_state_without_an_outline_or_with_the_default_label_is_no_mark() {
    for look in ["shape=plaintext", r#"label="\N""#] {
        let fsm = import(&format!("digraph {{ node [{look}]; new -> old; old -> gone [label=x] }}"));
        assert_has(&fsm, &["initial state New"]);
    }
    assert_has(&import_quietly("digraph { start [shape=none]; start -> a }"), &["initial state A"]);
}

#[test]
fn a_cluster_that_an_edge_ends_at_is_a_state() {
    let model = "digraph { s, t [shape=point]; s -> off\nsubgraph cluster_on { label=On; t -> low; low -> high [label=up] }\n\
        off -> high [label=start, lhead=cluster_on]; low -> off [label=stop, ltail=cluster_on] }";
    walk(&import_warned(model, &[(2, "cluster `On`")]), &[], &[("start", "low"), ("up", "high"), ("stop", "off")]);

    let drawn = fromset().pipe(include_str!("../diagram/player.fsm"), ["diagram", "-"]).success();
    let steps =
        [("Play", "Playing"), ("Pause", "Paused"), ("Stop", "Stopped"), ("Play", "Paused"), ("Stop", "Stopped")];
    let regions = [("Configure", "Probing Scanning"), ("Heard", "AudioReady Scanning"), ("Seen", "Stopped")];
    walk(&import_quietly(&drawn), &[], &[&steps[..], &regions].concat());
}

#[test]
fn what_is_no_machine_is_refused_with_its_line() {
    for (edge, cause) in [("a -- b", "direction"), ("a -> c [label=\"open]", "never closed")] {
        let error = refusal(&format!("digraph {{\n__start0 -> a; a -> b [label=\"x/1\"];\n{edge}\n}}"));
        assert!(error.contains(cause) && error.contains("<stdin>:3:"), "{edge}\n{error}");
    }
}

#[test]
fn a_diagram_reads_back_as_the_machine_that_it_shows() {
    let tcp = test_support::root().join("examples/machines/tcp.fsm");
    let moves = |fsm: &str| {
        let dot = fromset().pipe(fsm, ["diagram", "-"]).success();
        let mut ends: Vec<_> =
            dot.lines().filter_map(|line| Some(line.split_once(" [label=\" ")?.0.to_owned())).collect();
        ends.sort();
        (ends, dot)
    };
    let (before, dot) = moves(&std::fs::read_to_string(tcp).unwrap());
    assert!(before.len() > 15);
    assert_eq!(moves(&import(&dot)).0, before);
}

#[test]
fn the_public_models_follow_their_edges_on_random_walks() {
    let Some(folder) = test_support::corpus("dot") else { return };
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "dot")).collect();
    assert!(!models.is_empty());
    for path in models {
        // These files have one edge to a line, so they can be read a second time, without the importer.
        let text = std::fs::read_to_string(&path).unwrap();
        let (mut at, mut edges) = ("", BTreeMap::<_, Vec<_>>::new());
        for (from, rest) in text.lines().filter_map(|line| line.trim().split_once(" -> ")) {
            let to = rest.split([' ', '[', ';']).next().unwrap();
            match rest.split('"').nth(1).and_then(|label| label.split_once('/')) {
                Some((input, output)) => edges.entry(from).or_default().push((input.trim(), to, output)),
                None => at = to,
            }
        }
        // The walks soon end in a sink, so there are many short ones.
        let fsm = import_quietly(&text);
        let start = at;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5 {
            at = start;
            let mut step = || *random.choice(&edges[at]).inspect(|edge| at = edge.1).unwrap();
            let steps: Vec<_> = (0..40).map(|_| step()).collect();
            walk(&fsm, &[], &steps.iter().map(|&(input, to, _)| (input, to)).collect::<Vec<_>>());
            let bare = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
            let emitted = effects(&fsm, &steps.iter().map(|step| step.0).collect::<Vec<_>>(), &[]);
            assert!(emitted.split(' ').map(bare).eq(steps.iter().map(|step| bare(step.2))), "{emitted}");
        }
    }
}
