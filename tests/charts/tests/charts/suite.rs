//! The public SCXML test suite, imported and run both ways.

use std::path::Path;

use chart_tests::Input;
use serde_json::Value;

fn sorted<'a>(states: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut states: Vec<&str> = states.collect();
    states.sort_unstable();
    states
}

#[test]
fn every_case_passes_in_the_interpreter_and_as_compiled_rust() {
    if test_support::corpus("scxml").is_none() {
        return;
    }
    let cases = chart_tests::suite::all();
    assert!(cases.len() >= 48, "only {} cases were found", cases.len());
    for case in cases {
        let script = std::fs::read_to_string(Path::new(case.label).with_extension("json")).unwrap();
        let script: Value = serde_json::from_str(&script).unwrap();
        let events = script["events"].as_array().unwrap().iter();
        let steps =
            events.map(|it| (Input::Wire(it["event"]["name"].as_str().unwrap().to_owned()), &it["nextConfiguration"]));
        let steps: Vec<_> = [(Input::Reload, &script["initialConfiguration"])].into_iter().chain(steps).collect();
        for (how, mut row) in [("interpreted", crate::interpreted(case.source)), ("compiled", case.compiled)] {
            for (input, expected) in &steps {
                let expected = sorted(expected.as_array().unwrap().iter().filter_map(Value::as_str));
                assert_eq!(sorted(row.take(input).row.state.split('+')), expected, "{}, {how}, {input:?}", case.label);
            }
        }
    }
}
