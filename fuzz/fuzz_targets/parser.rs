//! Any text gives diagnostics that render, or machines that every back end takes.

#![no_main]

use fromset_compiler::emit::{diagram, rust, table};
use fromset_compiler::source::Source;
use fromset_compiler::{analyse, diagnostic};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("fuzz.fsm", text);
    let analysis = analyse(&source);
    for found in analysis.diagnostics.iter().take(4) {
        diagnostic::render(found, &source, false);
    }
    if analysis.has_errors() {
        return;
    }
    assert!(!analysis.machines.is_empty());
    rust::text(&analysis.machines, &rust::Options::default());
    for compiled in &analysis.machines {
        diagram::dot(compiled, &diagram::Options::default());
        if let Some(matrix) = &compiled.matrix {
            table::markdown(&compiled.machine, matrix, &mut std::io::sink()).unwrap();
        }
    }
});
