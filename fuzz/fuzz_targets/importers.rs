//! Any text is refused with a diagnostic, or becomes a source that compiles.

#![no_main]

use fromset_compiler::import::{Format, Imported, Options, import};
use fromset_compiler::source::Source;
use fromset_compiler::{analyse, diagnostic};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("fuzz", text);
    for format in Format::ALL {
        match import(&source, format, Options::default()) {
            Ok(Imported { text, warnings }) => {
                assert!(!analyse(&Source::new("imported.fsm", text.as_str())).has_errors(), "{text}");
                warnings.iter().take(1).for_each(|warning| _ = diagnostic::render(warning, &source, false));
            }
            Err(report) => _ = diagnostic::render(&report[0], &source, false),
        }
    }
});
