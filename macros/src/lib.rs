//! The `state_machine!` macro. Depend on `fromset`, which re-exports and documents it.

// A user's build is mostly spent on instances of the standard library's generics, one for each closure. So the crates
// behind this one keep to some habits:
// - The grammar is a checked-in table that runs on pest's `ParserState`. `pest_derive` would add its own crates and two
//   thousand closures. Without its default features pest has no guard for its stack, so nesting is limited before
//   parsing.
// - They sort through `ir/src/sorting.rs`, which compiles the algorithm once, and join tokens through `rust`'s
//   `joined`.
// - They use petgraph and pest without default features, and syn not at all. build.rs and the command line have syn
//   check the author's types (`front`'s feature `check-types`); in the macro, rustc does.
// - The model has its own `Condition` and `Envelope`, beside those of `fromset_core::wire`, which need the `json`
//   feature.

mod layout;
mod report;

use fromset_compiler::analyse;
use fromset_compiler::diagnostic::Code;
use fromset_compiler::emit::rust::{self, Options};
use fromset_compiler::source::Source;
use proc_macro::TokenStream;

use self::layout::Layout;

#[allow(missing_docs, reason = "the docs stand in `fromset`, where their example can run")]
#[proc_macro]
pub fn state_machine(input: TokenStream) -> TokenStream {
    let (text, layout) = Layout::of(input);
    let source = Source::new("state_machine!", text);
    let analysis = analyse(&source);
    let mut output = report::tokens(&analysis.diagnostics, &source, &layout);
    // A machine that only fails a check still gets its module, so that code which uses it adds no errors of its own.
    if !analysis.diagnostics.iter().any(|it| matches!(it.code, Code::NameCollision | Code::DuplicateName | Code::Limit))
    {
        let locate = |span, word: &str| layout.find_word(source.text(), span, word);
        let token_at = |offset| layout.at(offset);
        output.extend(rust::tokens(
            &analysis.machines,
            &Options { locate: Some(&locate), token_at: Some(&token_at), ..Options::default() },
        ));
    }
    output.into()
}
