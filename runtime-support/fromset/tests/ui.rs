//! What rustc shows for a macro that does not compile. `TRYBUILD=overwrite` renews the expected output.

#![cfg(feature = "macros")]

#[test]
fn errors_underline_the_token_at_fault() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
