//! The formatter keeps comments, is idempotent, and never changes the matrix.

use fromset_compiler::emit::table;
use fromset_compiler::source::Source;
use fromset_compiler::syntax::lexer::{self, Kind};
use fromset_compiler::{analyse_without_proof, format};
use test_support::random::{Delivery, Machine, Options};

use crate::sources_in;

fn formatted(text: &str) -> String {
    format::format(&Source::new("test.fsm", text)).unwrap()
}

fn matrices(text: &str) -> String {
    let mut json = Vec::new();
    for compiled in analyse_without_proof(&Source::new("test.fsm", text)).machines {
        table::json(&compiled.machine, compiled.matrix.as_ref().unwrap(), &mut json).unwrap();
    }
    String::from_utf8(json).unwrap()
}

fn comments(text: &str) -> Vec<&str> {
    lexer::tokens(text, 0).filter(|token| token.kind == Kind::Comment).map(|token| token.text.trim_end()).collect()
}

#[test]
fn a_messy_source_is_tidied() {
    insta::assert_snapshot!(formatted(
        "\n\nconst N:u8=-1;machine   Door\n{ // why\n\n\n  initial state Closed ;state Open{enter{emit Ring(1,2);}}\n\n\n/// Doc.\n\
         event Lock(code:Option < u32 >=a . b[0],/* x */y:&'a[u8])as\"a\"|\"b\"when!(a==-1)||header(\"h\")!=null{key=a|b;}\n\
         event Long(\nfirst: u8,\n)\nas \"long\";on Lock from *except Open->Open if!x&&-y<(1+2).min(3){\nx+=1;// trailing\n\n\
         c=delegate S Go(1)label\"l\"{done=>A,failed=>B};\n// last\n}\n\
         on Lock from Open -> Closed { a_field_with_a_long_name = event.a_field_with_a_long_name; emit AnEffectWithALongName(1); }}\
         machine B{}\n// end"
    ));
}

#[test]
fn the_examples_are_formatted() {
    for text in sources_in("examples/machines") {
        assert_eq!(formatted(&text), text);
    }
}

#[test]
fn respaced_sources_keep_their_comments_and_their_matrix() {
    let random =
        (0..150).map(|seed| Machine::new(seed, &Options::mixed(Delivery::ALL[seed as usize % 4], seed)).to_string());
    for (seed, text) in sources_in("examples/machines").into_iter().chain(random).enumerate() {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let gaps = [" ", " ", " ", " ", "  \t", "\n", "\n\n\n", " /* a { */ ", " // b;\n", "\n/* c\n */\n"];
        let respace = |token: lexer::Token<'_>| match token.kind {
            Kind::Space if !token.text.contains('\n') => rng.choice(gaps).unwrap().to_owned(),
            _ => token.text.to_owned(),
        };
        let messy: String = lexer::tokens(&text, 0).map(respace).collect();
        let tidy = formatted(&messy);
        assert_eq!(comments(&tidy), comments(&messy));
        assert_eq!(formatted(&tidy), tidy, "from:\n{messy}");
        assert_eq!(matrices(&tidy), matrices(&text));
        assert!(!matrices(&text).is_empty());
    }
}
