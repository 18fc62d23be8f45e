//! What can come next, judged from the words before the cursor, since the item that is being typed does not parse.

use fromset_compiler::diagnostic::Code;
use fromset_compiler::symbols::Kind;
use fromset_compiler::syntax::{ITEM_KEYWORDS, lexer};
use lsp_types::{CompletionItem, CompletionItemKind};

use super::document::Document;

const VERDICTS: &[&str] = &["ignore", "retry", "lookup", "reject"];
const VALUES: &[Kind] = &[Kind::Field, Kind::Datum, Kind::Const, Kind::Guard, Kind::Variant];
const TYPES: &[&str] = &["bool", "i32", "i64", "u32", "u64", "f64", "String", "Time", "Duration", "Option", "Pid"];

pub fn at(document: &Document, cursor: u32) -> Vec<CompletionItem> {
    let start = document.machine_at(cursor).map_or(0, |(_, extent)| extent.range().start);
    let mut tokens: Vec<_> = lexer::tokens(&document.source.text()[..cursor as usize], start).collect();
    match tokens.last().map(|token| token.kind) {
        Some(lexer::Kind::Comment | lexer::Kind::Unclosed) => return Vec::new(),
        Some(lexer::Kind::Word) => _ = tokens.pop(),
        _ => {}
    }
    let words: Vec<&str> = tokens.iter().filter(|token| !token.is_trivia()).map(|token| token.text).collect();
    let (opener, clause) = enclosing(&words);
    let own = document.machine_at(cursor).map(|(name, _)| name.as_str());
    let (owner, kinds, keywords) = expected(opener, clause, own);

    let declared = document.occurrences.iter().filter(|it| it.is_declaration).map(|it| &it.symbol);
    let names =
        declared.filter(|it| kinds.contains(&it.kind) && it.machine.as_deref().is_none_or(|it| Some(it) == owner));
    let item = |label: &str, kind| CompletionItem { label: label.to_owned(), kind: Some(kind), ..Default::default() };
    let mut items: Vec<CompletionItem> = (names.map(|symbol| item(&symbol.name, item_kind(symbol.kind))))
        .chain(keywords.iter().map(|keyword| item(keyword, CompletionItemKind::KEYWORD)))
        .collect();
    // After `Method::`, only the rest of a variant's name is wanted.
    if let [.., of, ":", ":"] = clause {
        let rest = |it: CompletionItem| {
            Some(CompletionItem { label: it.label.strip_prefix(&format!("{of}::"))?.to_owned(), ..it })
        };
        items = items.into_iter().filter_map(rest).collect();
    }
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(item.label.clone()));
    items
}

/// The clause that opened the innermost brace, and the words of the item or statement that is being typed.
fn enclosing<'w, 'a>(words: &'w [&'a str]) -> (&'w [&'a str], &'w [&'a str]) {
    let mut openers = Vec::new();
    let mut start = 0;
    for (index, word) in words.iter().enumerate() {
        match *word {
            "{" => openers.push(&words[start..index]),
            "}" => _ = openers.pop(),
            ";" => {}
            _ => continue,
        }
        start = index + 1;
    }
    (openers.last().copied().unwrap_or_default(), &words[start..])
}

/// The machine whose names can come next, their kinds, and the keywords that can.
fn expected<'a>(
    opener: &[&str],
    clause: &[&'a str],
    own: Option<&'a str>,
) -> (Option<&'a str>, &'static [Kind], Vec<&'static str>) {
    let has = |word| clause.contains(&word);
    let is_rule = clause.first().is_some_and(|first| ["on", "auto", "done", "after", "every"].contains(first));
    let (kinds, keywords): (&[Kind], &[&str]) = match clause {
        [] if opener.is_empty() => (&[], &["machine", "const", "enum"]),
        [] if opener.contains(&"machine") => (&[], ITEM_KEYWORDS),
        [] if opener.contains(&"state") && !opener.contains(&">") => {
            (&[], &["state", "initial", "final", "parallel", "history", "enter", "exit"])
        }
        [] if opener[0] == "envelope" || opener[0] == "event" => {
            (&[], &["each", "event", "id", "key", "at", "version", "data"])
        }
        _ if opener.first() == Some(&"enum") => (&[], &[]),
        [.., ":", ":"] => (&[Kind::Variant], &[]),
        [] => (
            &[Kind::Field, Kind::Datum],
            &["let", "if", "emit", "always", "raise", "delegate", "call", "send", "spawn", "kill"],
        ),
        [.., "event", "."] => (&[Kind::Payload], &["at"]),
        [.., "emit"] => (&[Kind::Effect], &[]),
        [.., "raise" | "fails"] | [.., "=", ">"] | ["early", "skip", ..] => (&[Kind::Event], &[]),
        [.., "needs" | "delegate" | "spawn" | "call" | "send"] => (&[Kind::Machine], &[]),
        [.., "delegate" | "spawn", other] | ["call" | "send", other, .., ")"] => {
            return (Some(other), &[Kind::Event], Vec::new());
        }
        [.., "reached"] => {
            return (clause.iter().skip_while(|&&word| word != "needs").nth(1).copied(), &[Kind::State], Vec::new());
        }
        ["allow"] | ["allow", .., ","] if !has("(") => {
            return (own, &[], Code::ALL.iter().filter(|code| code.is_allowable()).map(|code| code.name()).collect());
        }
        ["allow", ..] => (&[Kind::State, Kind::Event, Kind::Field, Kind::Guard, Kind::Effect], &[]),
        ["delivery"] => (&[], &["ordered", "unordered"]),
        ["delivery", _] => (&[], &["by"]),
        ["delivery", ..] => (&[], &["time", "version", "sequence"]),
        ["envelope"] => (
            &[],
            &["stripe", "github", "twilio", "cloudevents", "shopify", "paddle", "sendgrid", "whatsapp", "standard"],
        ),
        ["initial" | "final" | "parallel" | "history"] => (&[], &["state"]),
        [.., ":" | "<"] if !is_rule && !has("if") => (&[Kind::Enum], TYPES),
        ["data", ..] if has(":") && !has("=") => (&[], &["latest", "earliest", "max", "min", "sum"]),
        [.., "else"] => (&[], VERDICTS),
        [.., "in", "("] => (&[Kind::State], &[]),
        _ if has("if")
            || has("=")
            || has("emit")
            || has("needs")
            || is_rule && has(">") && has("(") && clause.last() != Some(&")") =>
        {
            (VALUES, &["event", "Some", "None", "true", "false"])
        }
        ["on"] | ["on", .., "|"] if !has("from") => (&[Kind::Event], &[]),
        [.., "from" | "except" | "|" | "&" | "internal"] | [.., "-", ">"] => (&[Kind::State], &[]),
        _ if is_rule && !has("from") => (&[], &["from"]),
        _ if is_rule && (has(">") || has("stay")) => (&[], &["if", "needs"]),
        _ if is_rule => (&[], &["stay", "ignore", "retry", "lookup", "reject", "except"]),
        _ => (&[], &[]),
    };
    (own, kinds, keywords.to_vec())
}

fn item_kind(kind: Kind) -> CompletionItemKind {
    match kind {
        Kind::Machine => CompletionItemKind::MODULE,
        Kind::Enum => CompletionItemKind::ENUM,
        Kind::State | Kind::Variant => CompletionItemKind::ENUM_MEMBER,
        Kind::Event => CompletionItemKind::EVENT,
        Kind::Field | Kind::Payload | Kind::Datum => CompletionItemKind::FIELD,
        Kind::Const => CompletionItemKind::CONSTANT,
        Kind::Guard | Kind::Effect => CompletionItemKind::FUNCTION,
    }
}
