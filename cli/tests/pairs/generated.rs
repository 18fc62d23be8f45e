//! The generated pair test, in a user's `no_std` crate that real cargo builds, for each of the three ways in.

use test_support::cargo::Crate;
use test_support::command::Ran;

use crate::{CYCLE, example, json};

const MANIFEST: &str = r#"
[dependencies]
fromset = { {fromset}, default-features = false, features = ["macros"] }
[build-dependencies]
fromset-compiler = { {compiler} }
"#;

const LIBRARY: &str = r#"#![no_std]
pub mod scripted { fromset::include_machine!("both"); }
pub mod built;
pub mod inline;

#[test]
fn an_early_event_waits() {
    use scripted::plan::{Event, Plan};
    assert_eq!(Plan::new().step(Event::FellDue, fromset::Time::EPOCH).verdict(), fromset::Verdict::Retry);
}
"#;

fn fromset(user: &Crate, args: &[&str]) -> Ran {
    Ran::of(std::process::Command::new(env!("CARGO_BIN_EXE_fromset")).args(args).current_dir(user.path("specs")), b"")
}

fn write_machines(user: &Crate, invoice: &str) {
    let inline = invoice.replace("envelope stripe;", "envelope stripe; pairs \"locks/inline.pairs\";");
    user.write("machines/both.fsm", format!("{CYCLE}\n{invoice}")).write("specs/built.fsm", invoice);
    user.write("src/inline.rs", format!("fromset::state_machine! {{\n{inline}\n}}"));
    fromset(user, &["build", "built.fsm", "--out-dir", "../src"]).success();
}

#[test]
fn editing_one_from_set_turns_the_tests_red_and_names_the_pairs() {
    let user = Crate::new("pair-tests", MANIFEST);
    user.write("build.rs", r#"fn main() { fromset_compiler::compile(["machines"]).unwrap(); }"#);
    user.write("src/lib.rs", LIBRARY);
    let locks = ["machines/both.pairs", "specs/built.pairs", "locks/inline.pairs"];
    let test = |bless| Ran::of(user.command(&["test", "--lib"]).env("FROMSET_BLESS", bless), b"");
    let original = example("invoice");
    let edited = original.replace("Voided from Open | Uncollectible", "Voided from Open");

    write_machines(&user, &original);
    assert!(test("0").success().contains("5 passed"));
    assert!(locks.iter().all(|lock| !user.path(lock).exists()));

    // A test and the command write the same bytes.
    test("1").success();
    let blessed = locks.map(|lock| user.read(lock));
    assert_eq!(blessed[1], blessed[2]);
    fromset(&user, &["matrix", "../machines/both.fsm", "--bless"]).success();
    assert_eq!(user.read(locks[0]), blessed[0]);

    let code = user.read("src/built.rs");
    write_machines(&user, &edited);
    let red = test("");
    assert!(red.stdout.contains("2 passed; 3 failed"), "{red:?}");
    for changed in ["Voided in Uncollectible: was `apply -> Void`, is now `reject`", "WrittenOff in Void: was `ignore`"]
    {
        assert_eq!(red.stdout.matches(changed).count(), 3, "{red:?}");
    }
    assert_eq!(locks.map(|lock| user.read(lock)), blessed);
    test("1").success();
    test("").success();

    // The edited machine under the original's test: only stepping it can tell, and that is never blessed.
    let start = |code: &str| code.find("#[cfg(test)]\n    mod pairs").unwrap();
    let changed = user.read("src/built.rs");
    user.write("src/built.rs", format!("{}{}", &changed[..start(&changed)], &code[start(&code)..]));
    let mut command = user.command(&["test", "--lib", "--features", "fromset/std"]);
    let red = Ran::of(command.env("FROMSET_BLESS", "1").env("FROMSET_TRACE", user.path("specs/trace")), b"");
    assert!(red.stdout.contains("Voided in Uncollectible: should be `apply -> Void`, but gave reject"), "{red:?}");
    assert_ne!(user.read(locks[1]), blessed[1]);

    // That run also recorded the user's own test, and none of the generated ones.
    let args = ["coverage", "../machines/both.fsm", "trace", "--machine=Plan", "--format=json"];
    assert_eq!(json(&fromset(&user, &args).success())["exercised"], 1);
    assert_eq!(user.read("specs/trace").lines().count(), 1);
}

#[test]
fn a_chart_with_many_configurations_is_held_to_its_whole_lock_file() {
    let region = |n| format!("state R{n} {{ initial state Off{n}; state On{n}; }}");
    let rules = |n| format!("event Flip{n}; on Flip{n} from Off{n} -> On{n}; on Flip{n} from On{n} -> Off{n};");
    let (regions, rules): (String, String) = (0..7).map(|n| (region(n), rules(n))).collect();
    let user = Crate::new("wide-pair-tests", MANIFEST);
    user.write("specs/lib.fsm", format!("machine Panel {{ initial parallel state All {{ {regions} }} {rules} }}"));
    fromset(&user, &["build", "lib.fsm", "--out-dir", "../src"]).success();
    fromset(&user, &["matrix", "lib.fsm", "--bless"]).success();
    assert!(user.cargo(&["test", "--lib"]).success().contains("1 passed"));

    let lock = user.read("specs/lib.pairs");
    let line = lock.lines().find(|line| line.starts_with("Flip3 in Off0+Off1+Off2+Off3+Off4+Off5+On6")).unwrap();
    user.write("specs/lib.pairs", lock.replace(line, &line.replace("+On3", "+Off3")));
    assert!(user.cargo(&["test", "--lib"]).stdout.contains("the pairs of `Panel` differ from"));
}
