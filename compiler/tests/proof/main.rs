//! The proof, and the checks of fields and commands that come before it.
//!
//! Seeded random machines use the whole language. A brute-force oracle, which shares no code with the proof, gives
//! their histories to the interpreter with real payloads, in every order or until 600 deliveries are spent. The words
//! and notes must allow for every fault that it meets, and every counterexample must replay. `cargo test` runs 400
//! machines, and this runs 20,000:
//!
//! ```sh
//! cargo test --release -p fromset-compiler --test proof -- --ignored --nocapture
//! ```
//!
//! That run tries 2.7 million histories in 51 million deliveries, replays 40,488 counterexamples, and finds no
//! disagreement. The checks before the proof refuse 649 of the machines.
//!
//! | word | `proved` | `bounded` | `unproven` | `failed` |
//! | --- | ---: | ---: | ---: | ---: |
//! | `proof` | 11,793 | 732 | 443 | 6,383 |
//! | `effects`, of the `proved` and `bounded` machines that have any | 3,960 | 235 | 137 | 5,809 |
//!
//! The shape alone proves 11,505 machines, and 3,386 need lookups. The machines have one timer at most, which the
//! oracle fires like a command, so deadlines are covered only by written cases.

mod brute_force;
mod checks;
mod effects;
mod findings;
mod lookups;
mod own_rust;
mod random;
mod replay;
mod sender;
mod timers;
mod values;
mod wire_names;
mod words;

use std::sync::Arc;

use fromset_compiler::diagnostic::{Diagnostic, render};
use fromset_compiler::proof::{Findings, Limits, Proof, claim, examine};
use fromset_compiler::source::Source;
use fromset_compiler::{Compiled, analyse, analyse_without_proof};

/// The last machine of a source that passes the checks before the proof.
fn compile(source: &Source) -> Arc<Compiled> {
    let analysis = analyse_without_proof(source);
    assert!(!analysis.has_errors(), "{}\n{}", source.text(), rendered(&analysis.diagnostics, source));
    analysis.machines.last().expect("a machine").clone()
}

fn rendered(diagnostics: &[Diagnostic], source: &Source) -> String {
    diagnostics.iter().map(|diagnostic| render(diagnostic, source, false)).collect::<Vec<_>>().join("\n\n")
}

/// What the proof finds in the last machine. Every counterexample has been replayed.
fn findings(text: &str) -> Findings {
    let source = Source::new("test.fsm", text);
    let compiled = compile(&source);
    let findings = examine(&compiled, &source, Limits::default());
    let parties = sender::Parties::new(&compiled, text);
    findings.counterexamples.iter().for_each(|found| replay::assert_is_real(&parties, found, text));
    findings
}

/// What `check` prints. Every counterexample has been replayed.
fn report(text: &str) -> String {
    findings(text);
    let source = Source::new("test.fsm", text);
    rendered(&analyse(&source).diagnostics, &source)
}

/// The last machine's word, and the codes of all diagnostics.
fn outcome(text: &str) -> (Proof, Vec<&'static str>) {
    findings(text);
    let analysis = analyse(&Source::new("test.fsm", text));
    let proof = analysis.machines.last().and_then(|compiled| compiled.proof.clone()).expect("an unordered machine");
    (proof, analysis.diagnostics.iter().map(|diagnostic| diagnostic.code.name()).collect())
}

/// The last machine's line in what `check` prints.
fn summary(text: &str) -> String {
    claim(analyse(&Source::new("test.fsm", text)).machines.last().unwrap())
}

fn machine(delivery: &str, body: &str) -> String {
    format!("machine M {{\n    delivery {delivery}; allow dead_end, unused;\n    {body}\n}}\n")
}

/// Makes the edits that a finding asks for, and requires that nothing is left but these codes.
#[track_caller]
fn assert_mended(text: &str, edits: &[(&str, &str)], left: &[&str]) {
    let mended = edits.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "no {old:?} in {text}");
        text.replace(old, new)
    });
    let (proof, codes) = outcome(&mended);
    assert_eq!(codes, left, "{}", report(&mended));
    assert!(matches!(proof, Proof::Proved | Proof::Bounded(_)), "{proof:?}");
}
