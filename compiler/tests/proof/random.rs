//! The proof against brute force, on seeded random machines.
//!
//! Whatever brute force finds, the proof must find, in a history no longer. Whatever the proof finds must replay.

use std::collections::BTreeMap;

use fromset_compiler::diagnostic::Diagnostic;
use fromset_compiler::interpret::Interpreter;
use fromset_compiler::proof::{Fault, Limits, Proof, examine};
use fromset_compiler::source::Source;
use test_support::random::{Delivery, Expr, Machine, Options};

use crate::brute_force::BruteForce;
use crate::{compile, rendered, replay};

const MODES: [Delivery; 3] = [Delivery::Unordered, Delivery::ByTime, Delivery::ByVersion];

/// Gives how often each word and each code came up.
fn compare(seeds: impl IntoIterator<Item = u64>, steps: usize) -> BTreeMap<&'static str, usize> {
    let (mut tally, mut misses) = (BTreeMap::new(), Vec::new());
    for seed in seeds {
        let mixed = Options::mixed(MODES[seed as usize % 3], seed);
        let options = Options { row_guards: false, arithmetic: false, enter_exit: false, events: 2..=4, ..mixed };
        let machine = Machine::new(seed, &options);
        let source = Source::new("random.fsm", machine.to_string());
        let compiled = compile(&source);
        let mut brute_force = BruteForce::new(&machine, Interpreter::new(compiled.clone()), seed);
        let events = brute_force.run(steps, 7);
        let findings =
            examine(&compiled, &source, Limits { steps: 100 * steps + 100_000, effect_steps: 100 * steps, events });

        let context = || format!("{machine}\n{}\n{:?}", rendered(&findings.diagnostics, &source), findings.proof);
        let has_errors = findings.counterexamples.iter().any(|found| Fault::ERRORS.contains(&found.fault));
        assert_eq!(findings.proof == Proof::Failed, has_errors, "{}", context());
        let has_help = |diagnostic: &Diagnostic| diagnostic.notes.iter().any(|(title, _)| *title == "help");
        assert!(findings.diagnostics.iter().all(has_help), "{}", context());
        assert!(!(has_errors && findings.is_by_shape), "{}", context());
        for found in &findings.counterexamples {
            replay::assert_is_real(&compiled, found, source.text());
            *tally.entry(found.fault.code().name()).or_default() += 1;
        }
        let shortest = findings.counterexamples.iter().map(|found| found.history.len()).min().unwrap_or(events);
        for ((code, subject), &length) in &brute_force.faults {
            let found = findings.counterexamples.iter().find(|found| {
                found.fault.code().name() == *code && found.fault.subject(&compiled.machine).unwrap_or("") == subject
            });
            // Once it has an error, the proof leaves out effects, and errors that take a far longer history.
            let is_left_out = has_errors && (!subject.is_empty() || length > shortest + 3);
            let is_found = found.is_some_and(|found| found.history.len() <= length);
            if !is_left_out && !is_found {
                misses.push(format!("{code} {subject} in {length} events\n{}", context()));
            }
        }
        *tally.entry(if findings.is_by_shape { "by shape" } else { findings.proof.word() }).or_default() += 1;
    }
    assert!(misses.is_empty(), "the proof missed {}:\n{}", misses.len(), misses[..misses.len().min(8)].join("\n\n"));
    tally
}

fn assert_is_varied(tally: &BTreeMap<&str, usize>) {
    let words = ["by shape", "proved", "bounded", "failed"];
    let codes = ["diverges", "stuck", "rejected", "lost_effect", "reordered_effect", "needs_ids"];
    assert!(words.iter().chain(&codes).all(|key| tally.get(key).is_some_and(|&count| count >= 5)), "{tally:?}");
}

#[test]
fn agrees_with_brute_force_on_a_thousand_machines() {
    assert_is_varied(&compare(0..1000, 1500));
}

#[test]
fn finds_the_faults_that_need_two_values_to_be_equal() {
    compare([3198, 3270, 3690, 4689, 5560, 5721], 5000);
}

#[test]
#[ignore = "takes minutes"]
fn agrees_with_a_deeper_brute_force_on_many_more() {
    let tally = compare(1000..6000, 5000);
    println!("{tally:?}");
    assert_is_varied(&tally);
}

#[test]
fn guards_on_the_row_are_never_proved_and_arithmetic_gives_no_false_counterexample() {
    for seed in 0..150 {
        let options = Options { enter_exit: false, ..Options::all(MODES[seed as usize % 3]) };
        let machine = Machine::new(seed, &options);
        let source = Source::new("random.fsm", machine.to_string());
        let compiled = compile(&source);
        let findings = examine(&compiled, &source, Limits { steps: 4000, effect_steps: 1000, events: 3 });
        findings.counterexamples.iter().for_each(|found| replay::assert_is_real(&compiled, found, source.text()));
        let reads_row = machine.rules.iter().flat_map(|rule| &rule.guard).any(|guard| guard.left != Expr::N);
        assert_eq!(
            matches!(findings.proof, Proof::Unproven(_)),
            reads_row && findings.proof != Proof::Failed,
            "{machine}"
        );
    }
}
