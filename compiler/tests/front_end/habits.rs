//! What a Rust user writes by habit gets one error, whose spelling mends it.

use fromset_compiler::analyse_without_proof;
use fromset_compiler::source::Source;

use crate::{compile, rendered};

fn machine(item: &str) -> String {
    format!(
        "machine M {{
            initial state A; final state B; event Go, Poke(x: u32); data n: u32; effect LogIt(x: u32), Ring; guard ok;
            on Go from A -> B;
            {item}
        }}"
    )
}

#[test]
fn each_habit_gets_the_right_spelling() {
    for (habit, right) in [
        ("on Poke from A stay { self.n += 1; }", "on Poke from A stay { n += 1; }"),
        ("on Poke from A stay { emit Ring; self . n = 2 }", "on Poke from A stay { emit Ring; n = 2 }"),
        ("on Poke from A stay { n = self.n + 1; }", "on Poke from A stay { n = n + 1; }"),
        ("on Poke from A stay if self.ok();", "on Poke from A stay if ok();"),
        ("on Poke from A stay { LogIt(event.x); }", "on Poke from A stay { emit LogIt(event.x); }"),
        ("on Poke from A stay { self.log_it(n); }", "on Poke from A stay { emit LogIt(n); }"),
        ("state C { enter { Ring } } on Poke from A -> C;", "state C { enter { emit Ring } } on Poke from A -> C;"),
        ("on Poke from A stay { n++; }", "on Poke from A stay { n += 1; }"),
        ("event Foo { n: u32 }", "event Foo(n: u32);"),
        ("event Foo { n: u32, m: Option<u8>, };", "event Foo(n: u32, m: Option<u8>);"),
        ("effect Foo { n: u32 }, Bar;", "effect Foo(n: u32), Bar;"),
        ("state C(u32); on Poke from A -> C(1);", "state C(value: u32); on Poke from A -> C(1);"),
        ("state C { k: u32 } on Poke from A -> C(1);", "state C(k: u32); on Poke from A -> C(1);"),
        ("state C(k: u8); on Poke from A -> C(k: 1);", "state C(k: u8); on Poke from A -> C(1);"),
        ("event Foo(u32);", "event Foo(value: u32);"),
        (
            "event Bar(n: u8), Foo(std::net::Ipv4Addr, Map<u8, u8>);",
            "event Bar(n: u8), Foo(value_1: std::net::Ipv4Addr, value_2: Map<u8, u8>);",
        ),
        ("on Poke from _ -> B;", "on Poke from * -> B;"),
        ("on _ from B ignore;", "on * from B ignore;"),
        ("on Poke from A -> State::B;", "on Poke from A -> B;"),
        ("let mut count: u32 = 0;", "data count: u32 = 0;"),
        ("pub event Foo;", "event Foo;"),
    ] {
        let mut text = machine(habit);
        let errors: Vec<_> = analyse_without_proof(&Source::new("m.fsm", &text))
            .diagnostics
            .into_iter()
            .filter(|it| it.is_error())
            .collect();
        let shown = rendered("m.fsm", &text);
        let [Some(fix)] = &errors.iter().map(|error| error.fixes.first().cloned()).collect::<Vec<_>>()[..] else {
            panic!("{shown}")
        };
        assert!(shown.contains(&format!("help: write `{}`", fix.replacement)), "{shown}");
        text.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(text, machine(right));
        compile(&text);
    }
}
