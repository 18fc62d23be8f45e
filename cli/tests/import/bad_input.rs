//! Files as people save them, and files that are broken or past a limit.

use fromset_compiler::import::{self, Format, Imported, Options};
use fromset_compiler::source::Source;

use crate::{MODELS, fromset, refusal};

#[test]
fn a_bom_crlf_and_blank_lines_change_nothing() {
    for (_, model) in MODELS {
        let saved = format!("\u{feff}\r\n{}\r\n", model.replace('\n', "\r\n\r\n"));
        let import = |text: &str| fromset().pipe(text, ["import", "-"]).success();
        assert_eq!(import(&saved), import(model));
    }
}

#[test]
fn a_title_or_a_fence_changes_nothing() {
    for (_, model) in MODELS {
        let import = |text: &str| fromset().pipe(text, ["import", "-"]).success();
        let quoted: String = model.lines().map(|line| format!("> {line}\n")).collect();
        for saved in [
            format!("Our machine, as of März\n\n{model}"),
            format!("# Notes\n\n```sh\nmake\n```\n\n~~~text\n{model}~~~\n\nMore words.\n"),
            format!("> ```\n{quoted}> ```\n"),
        ] {
            assert_eq!(import(&saved), import(model));
        }
    }
}

#[test]
fn a_models_text_stays_a_comment() {
    let model = "<scxml><state id=\"a\"><onentry><script>f(&#13;`*/ } \u{202e}\n/ machine X {</script></onentry></state></scxml>";
    let ran = fromset().pipe(model, ["import", "-"]);
    assert!(!ran.stderr.contains('\u{202e}') && !ran.stdout.contains(['\u{202e}', '\r']), "{ran:?}");
    assert!(crate::import(model).contains("\n    // / machine X {\n"));
}

#[test]
fn a_warning_in_a_very_long_line_has_its_place_and_no_snippet() {
    let model = format!("{{\"meta\":\"{}\",\"entry\":[null]}}", "x".repeat(20_000));
    let stderr = fromset().pipe(model, ["import", "-"]).stderr;
    assert!(stderr.ends_with("so it is an effect\n --> <stdin>:1:20021\n\n"), "{stderr}");
}

#[test]
fn warnings_past_the_limit_are_only_comments() {
    let arrows: String = (0..1100).map(|n| format!("A --> A: e{n} / f{n} / g{n}\n")).collect();
    let source = Source::new("many.mmd", format!("stateDiagram\n[*] --> A\n{arrows}"));
    let Imported { text, warnings } = import::import(&source, Format::Mermaid, Options::default()).unwrap();
    assert!(warnings.len() == 1001 && warnings[1000].message.contains("past the limit of 1000"));
    assert!(text.contains("// warning: the slash in `e1099 / f1099 / g1099`"));
}

#[test]
fn unreadable_input_is_a_wrong_call_and_nothing_is_written() {
    let sandbox = fromset();
    sandbox.write("notes.txt", "hello").write("latin.dot", b"digraph { caf\xe9 }").write("empty.scxml", "\n");
    for (file, code, cause) in [
        ("missing.dot", 2, "cannot read missing.dot"),
        (".", 2, "folder"),
        ("notes.txt", 2, "--from"),
        ("latin.dot", 2, "latin.dot:1:14"),
        ("empty.scxml", 1, "the file is empty"),
    ] {
        let error = sandbox.run(["import", file, "-o", "out.fsm"]).failure(code);
        assert!(error.contains(cause), "{error}");
    }
    assert!(!sandbox.path("out.fsm").exists());
}

#[test]
fn entities_are_refused_before_they_expand() {
    let entities: String =
        (1..10).map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10))).collect();
    let error =
        refusal(&format!("<!DOCTYPE scxml [\n<!ENTITY e0 \"ha\">{entities}]><scxml><state id=\"&e9;\"/></scxml>"));
    assert!(error.contains("declares an entity") && error.contains("<stdin>:2:1"), "{error}");
    crate::import("<!DOCTYPE scxml><!-- <!ENTITY --><scxml><state id=\"a&amp;b\"/></scxml>");
}

#[test]
fn deep_nesting_is_refused_in_every_format() {
    let nest = |open: &str, close: &str| open.repeat(50_000) + &close.repeat(50_000);
    for model in [
        format!("<scxml>{}</scxml>", nest("<state>", "</state>")),
        format!("digraph {}", nest("{", "}")),
        format!("stateDiagram\n{}", (0..50_000).map(|n| format!("state S{n} {{\n")).collect::<String>()),
        nest("{\"states\":{\"a\":", "}}").replace(":}", ":{}}"),
    ] {
        assert!(refusal(&model).contains("deeper than the limit of 64"));
    }
}

#[test]
fn a_damaged_model_gives_an_error_in_its_own_text_or_a_machine_that_compiles() {
    const SPLINTERS: [&str; 18] =
        ["(", "'", "=", " <<fork>>", "\"", "{", "}", "<", ">", "[*]", "\n", "é", "\\", "--", ":", "/", ".", "#"];
    let mut random = fastrand::Rng::with_seed(7);
    for (name, model) in MODELS {
        let format = Format::of(&Source::new(name, model)).unwrap();
        for _ in 0..200 {
            let mut text = model.to_owned();
            for _ in 0..random.usize(1..4) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + [0, 1, 8, 60][random.usize(..4)]);
                let line = model.lines().nth(random.usize(..model.lines().count())).unwrap();
                text.replace_range(
                    start..end,
                    ["", line, SPLINTERS[random.usize(..SPLINTERS.len())]][random.usize(..3)],
                );
            }
            match import::import(&Source::new(name, &text), format, Options::default()) {
                Ok(Imported { text: fsm, warnings }) => {
                    assert!(warnings.iter().all(|warning| warning.span.range().end <= text.len()), "{text}");
                    assert_eq!(fromset_compiler::analyse(&Source::new("", &fsm)).diagnostics, [], "{text}\n{fsm}")
                }
                Err(errors) => assert!(
                    errors.iter().all(|error| error.span.range().end <= text.len() && error.code.name() != "syntax"),
                    "{text}\n{errors:?}"
                ),
            }
        }
    }
}
