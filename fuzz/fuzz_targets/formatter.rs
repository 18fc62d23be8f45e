//! Formatting changes nothing but space, and a second pass changes nothing at all.

#![no_main]

use fromset_compiler::format::format;
use fromset_compiler::source::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("fuzz.fsm", text);
    let Ok(formatted) = format(&source) else { return };
    assert_eq!(formatted.split_whitespace().collect::<String>(), source.text().split_whitespace().collect::<String>());
    assert_eq!(format(&Source::new("again.fsm", formatted.as_str())), Ok(formatted));
});
