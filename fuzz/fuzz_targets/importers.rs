//! Any text is refused with a diagnostic, or becomes a source that compiles.

#![no_main]

use fromset_compiler::import::{Format, import};
use fromset_compiler::source::Source;
use fromset_compiler::{analyse, diagnostic};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("fuzz", text);
    for format in [Format::Scxml, Format::Dot, Format::Mermaid, Format::XState] {
        match import(&source, format, None) {
            Ok(fsm) => assert!(!analyse(&Source::new("imported.fsm", fsm.as_str())).has_errors(), "{fsm}"),
            Err(report) => _ = diagnostic::render(&report[0], &source, false),
        }
    }
});
