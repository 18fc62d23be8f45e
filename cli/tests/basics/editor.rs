//! `fromset lsp`, through a real client and over the bare protocol, and the TextMate grammar.

use std::process::Command;

use serde_json::{Value, json};
use test_support::command::Ran;

use crate::{DOOR, INVOICE, json, sandbox};

#[test]
fn neovim_gets_every_feature() {
    let Some(nvim) = test_support::program(&["nvim"]) else { return };
    let sandbox = sandbox();
    sandbox.write("drive.lua", include_str!("neovim.lua"));
    let mut command = Command::new(nvim);
    command
        .args(["--headless", "--clean", "-n", "invoice.fsm", "-c", "luafile drive.lua"])
        .current_dir(sandbox.path(""));
    command
        .env("FROMSET", env!("CARGO_BIN_EXE_fromset"))
        .envs(["XDG_CACHE_HOME", "XDG_STATE_HOME"].map(|name| (name, sandbox.path(""))));
    Ran::of(&mut command, b"").success();
    assert_eq!(
        sandbox.read("invoice.fsm"),
        INVOICE.replace("Uncollectible", "Überfällig").replace("on Voided", "/* 🦀 é */ on Voided")
    );
}

/// Sends each text, with the requests at its `§`, and returns the answers.
fn converse(texts: impl IntoIterator<Item = String>, methods: &[&str]) -> Vec<Value> {
    let messages = converse_about("file:///test.fsm", texts, methods);
    messages.into_iter().filter(|message| message["id"] == 1).collect()
}

/// All that the server says, diagnostics too.
fn converse_about(uri: &str, texts: impl IntoIterator<Item = String>, methods: &[&str]) -> Vec<Value> {
    let document = json!({"uri": uri, "version": 1, "languageId": "fsm", "text": ""});
    let mut messages = vec![
        json!({"id": "start", "method": "initialize", "params": {"capabilities": {}}}),
        json!({"method": "initialized", "params": {}}),
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
    ];
    for text in texts {
        let before = text.split('§').next().unwrap();
        let position = json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()});
        let change = json!({"textDocument": document, "contentChanges": [{"text": text.replace('§', "")}]});
        messages.push(json!({"method": "textDocument/didChange", "params": change}));
        let range = json!({"start": position, "end": position});
        let params = json!({"textDocument": document, "position": position, "range": range, "newName": "Open", "context": {"includeDeclaration": true}});
        messages.extend(
            methods.iter().map(|method| json!({"id": 1, "method": format!("textDocument/{method}"), "params": params})),
        );
    }
    messages.extend([json!({"id": "end", "method": "shutdown"}), json!({"method": "exit"})]);
    let frame = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
    };
    let output = sandbox().pipe(messages.into_iter().map(frame).collect::<String>(), ["lsp"]).success();
    let bodies = output.split("Content-Length: ").filter_map(|framed| framed.split_once("\r\n\r\n"));
    bodies.map(|(_, body)| json(body)).collect()
}

#[test]
fn a_uri_comes_back_as_the_editor_spelt_it() {
    for uri in ["file:///app/[id]/a.fsm", "file:///my app/{x}|é/100%/%5B.fsm", "file:///app/%5Bid%5D/a.fsm"] {
        let text = "machine M { initial state A; event E; on E from §A -> Nowhere; }".to_owned();
        let said = converse_about(uri, [text], &["definition", "rename"]);
        let published = said.iter().rfind(|it| it["method"] == "textDocument/publishDiagnostics").unwrap();
        assert_eq!(published["params"]["uri"], uri);
        assert_eq!(published["params"]["diagnostics"][0]["code"], "unknown_name");
        let answers: Vec<_> = said.iter().filter(|message| message["id"] == 1).collect();
        assert_eq!(answers[0]["result"][0]["uri"], uri);
        assert_eq!(answers[1]["result"]["changes"][uri].as_array().unwrap().len(), 2);
    }
}

#[test]
fn it_answers_at_every_keystroke() {
    let text = DOOR.replace("A door", "Ein Türchen 🦀");
    let methods = [
        "completion",
        "hover",
        "definition",
        "references",
        "rename",
        "formatting",
        "codeAction",
        "documentSymbol",
        "unheardOf",
    ];
    let typed: Vec<String> = text.char_indices().map(|(end, _)| format!("{}§", &text[..end])).collect();
    assert_eq!(converse(typed.clone(), &methods).len(), typed.len() * methods.len());
}

#[test]
fn completion_follows_the_place() {
    let cases = [
        ("on §", "Push Pull Kick Lock Unlock"),
        ("on Push fr§", "from"),
        ("on Push from Open | Cl§", "Closed Open Locked Broken"),
        ("on Push from Open -> §", "Closed Open Locked Broken"),
        ("on Lock from Open stay { emit § }", "Alarm"),
        ("on Lock from Open stay if event.§", "code at"),
        ("on Lock from Open stay if §", "code attempts staffed event Some None true false"),
        ("// on §", ""),
    ];
    let texts = cases.map(|(line, _)| DOOR.replace("    on Kick", &format!("    {line}\n    on Kick")));
    for (answer, (line, expected)) in converse(texts, &["completion"]).iter().zip(cases) {
        let labels: Vec<&str> =
            answer["result"].as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect();
        assert_eq!(labels.join(" "), expected, "{line}");
    }
}

#[test]
fn a_state_and_an_event_of_one_name_stay_apart() {
    let at = |needle: &str, marked: &str| INVOICE.replacen(needle, marked, 1);
    let answers = converse([at("on Paid", "on Pa§id"), at("-> Paid", "-> Pa§id")], &["definition", "rename"]);
    let declared_on = |answer: &Value| {
        INVOICE.lines().nth(answer["result"][0]["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap()
    };
    assert!(declared_on(&answers[0]).contains("event Paid") && declared_on(&answers[2]).contains("final state Paid"));
    assert_eq!(answers[1]["result"]["changes"]["file:///test.fsm"].as_array().unwrap().len(), 2);
    assert_eq!(answers[3]["error"]["message"], "`Open` is taken");
}

#[test]
fn it_knows_enums_and_the_data_of_states() {
    let source = "machine M { enum Way { Card, Wire } initial state A(way: Way = Way::Card, n: u8 = 0); event Go;
        on Go from A stay if matches!(way, Way::Card) { n += 1; let n = 2; way = pick(n, Way::Wire); } }";
    let at = |needle: &str, marked: &str| source.replacen(needle, marked, 1);
    let answers = converse([at("{ Card", "{ Ca§rd"), at("enum Way", "enum W§ay"), at("n +=", "§n +=")], &["rename"]);
    let edits = answers.iter().map(|answer| answer["result"]["changes"]["file:///test.fsm"].as_array().unwrap().len());
    assert_eq!(edits.collect::<Vec<_>>(), [3, 5, 2]);
    let offered = &converse([at("Way::Wire", "Way::§")], &["completion"])[0]["result"];
    assert_eq!(
        [&offered[0]["label"], &offered[1]["label"], &offered[2]],
        [&json!("Card"), &json!("Wire"), &Value::Null]
    );
}

#[test]
fn the_textmate_grammar_knows_every_keyword() {
    let read = |name: &str| std::fs::read_to_string(test_support::root().join("grammars").join(name)).unwrap();
    let patterns = json(&read("fsm.tmLanguage.json"))["repository"].to_string().replace("\\\\b", " ");
    let known: Vec<&str> = patterns.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let grammar = read("fsm.pest");
    for keyword in grammar.lines().filter_map(|line| line.strip_prefix("kw_")?.split(' ').next()) {
        assert!(known.contains(&keyword), "{keyword}");
    }
}
