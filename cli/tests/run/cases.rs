//! The faults from the field, in tests/cases.

use crate::{assert_prints, lines, run};

#[test]
fn every_case_gives_its_expected_rows() {
    let entries = std::fs::read_dir(test_support::root().join("tests/cases")).unwrap();
    let cases: Vec<_> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(cases.len() >= 9);
    for case in cases {
        println!("{}", case.display());
        let read = |name| std::fs::read_to_string(case.join(name)).unwrap();
        assert_prints(run(&read("machine.fsm"), read("events.jsonl"), &[]), lines(&read("expected.jsonl")).into());
    }
}
