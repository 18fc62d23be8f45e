//! Syntax errors in the author's terms, and where to go on after one.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::grammar::Rule;
use super::habits::Item;
use super::lexer::{self, Kind, Token};
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::source::Span;

/// The words that can start an item of a machine.
pub const ITEM_KEYWORDS: &[&str] = &[
    "on",
    "state",
    "initial",
    "final",
    "event",
    "command",
    "snapshot",
    "data",
    "const",
    "guard",
    "pure",
    "effect",
    "delivery",
    "replay",
    "early",
    "envelope",
    "names",
    "derive",
    "allow",
    "pairs",
    "table",
    "object",
    "index",
    "typestate",
    "parallel",
    "history",
    "deep",
    "auto",
    "done",
    "after",
    "every",
    "enum",
    "fn",
    "clock",
    "async",
];

pub(super) struct SyntaxError {
    pub diagnostic: Diagnostic,
    /// Where the next item probably starts.
    pub resume: usize,
}

/// Describes a failure to parse the piece of `text` that starts at `base`.
pub(super) fn describe(text: &str, base: usize, error: &Error<Rule>) -> SyntaxError {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    let solid = || lexer::tokens(text, base).filter(|token| !token.is_trivia());
    let found = solid().find(|token| token.end() > base + offset);
    let previous = solid().take_while(|token| token.end() <= base + offset).last();
    let after_previous = previous.map(|token| Span::new(token.end()..token.end()));

    if let Some(found) = found {
        let resume = skip_item(text, base, found.start);
        let tokens: Vec<_> = solid().take_while(|token| token.start < resume).collect();
        let failed = tokens.partition_point(|token| token.start < found.start);
        if let Some(diagnostic) = (failed < tokens.len()).then(|| Item { text, tokens, failed }.habit()).flatten() {
            return SyntaxError { diagnostic, resume };
        }
    }

    let starts_line = |token: &Token| previous.is_some_and(|previous| text[previous.end()..token.start].contains('\n'));
    if let (Some(token), Some(end)) = (found, after_previous)
        && expected.contains(&Rule::semicolon)
        && (token.text == "}" || starts_line(&token) && token.kind == Kind::Word || ITEM_KEYWORDS.contains(&token.text))
    {
        let diagnostic = Diagnostic::error(Code::Syntax, format!("expected `;`, found `{}`", token.text));
        let is_top_level = solid().take_while(|other| other.start < token.start).all(|other| other.text != "{");
        let resume = if is_top_level { token.start } else { skip_item(text, base, token.start) };
        return SyntaxError { diagnostic: diagnostic.at(end).label("add `;` here").fix(end, ";"), resume };
    }

    let is_item = previous.is_none() && expected.contains(&Rule::close_brace);
    let wanted = if is_item { "a declaration, a rule or `}`".to_owned() } else { alternatives(expected) };
    let Some(token) = found else {
        let end = text.trim_end().len();
        let diagnostic = Diagnostic::error(Code::Syntax, format!("expected {wanted}, found the end of the file"));
        return SyntaxError {
            diagnostic: diagnostic.at(Span::new(end..end)).label("the file ends here"),
            resume: text.len(),
        };
    };
    let shown = if token.kind == Kind::String { "a string".to_owned() } else { quoted(token.text) };
    let mut diagnostic = Diagnostic::error(Code::Syntax, format!("expected {wanted}, found {shown}")).at(token.span());
    let keywords: Vec<String> = expected.iter().filter_map(|&rule| keyword(rule)).collect();
    let candidates = keywords.iter().map(String::as_str).chain(ITEM_KEYWORDS.iter().copied().filter(|_| is_item));
    if let Some(meant) = closest(token.text, candidates).filter(|_| token.kind == Kind::Word) {
        diagnostic = diagnostic.did_you_mean(meant);
    } else if let Some(help) = hint(&text[token.start..], expected) {
        diagnostic = diagnostic.help(help);
    }
    SyntaxError { diagnostic, resume: skip_item(text, base, token.start) }
}

fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    match text.chars().next() {
        Some(c) if !c.is_ascii_graphic() && !c.is_alphanumeric() => format!("the character U+{:04X}", u32::from(c)),
        _ => format!("`{}`", &text[..text.floor_char_boundary(SHOWN)]),
    }
}

/// Advice for what people bring from other tools.
fn hint(rest: &str, expected: &[Rule]) -> Option<&'static str> {
    let wants = |rule| expected.contains(&rule);
    Some(match rest.chars().next()? {
        '=' | '→' if wants(Rule::arrow) => "a rule's target follows `->`",
        ',' if wants(Rule::bar) => "separate the names in a rule with `|`",
        '-' if wants(Rule::kw_from) => "a rule reads `on Event from State -> Target;`",
        '\'' | '“' | '”' | '‘' | '’' => "strings take plain double quotes",
        '#' => "comments start with `//`",
        '\u{a0}' => "this is a no-break space; type a plain one",
        _ if wants(Rule::enter) && rest.starts_with("on") => {
            "rules stand in the machine, not in a state: `on Event from State -> Target;`"
        }
        _ => return None,
    })
}

fn keyword(rule: Rule) -> Option<String> {
    format!("{rule:?}").strip_prefix("kw_").map(str::to_owned)
}

/// "`a`, `b` or a name".
fn alternatives(expected: &[Rule]) -> String {
    let mut words: Vec<String> = Vec::new();
    for word in expected
        .iter()
        .filter_map(|&rule| keyword(rule).map(|word| format!("`{word}`")).or(noun(rule).map(str::to_owned)))
    {
        if !words.contains(&word) {
            words.push(word);
        }
    }
    match words.split_last() {
        None => "something else".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn noun(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::name
        | Rule::path
        | Rule::variant
        | Rule::function
        | Rule::assignee
        | Rule::spelling
        | Rule::former_name
        | Rule::message => "a name",
        Rule::machine_head => "`machine`",
        Rule::string => "a string",
        Rule::number => "a number",
        Rule::rust_type | Rule::cast_type => "a type",
        Rule::pattern => "a pattern",
        Rule::expr | Rule::operand => "an expression",
        Rule::operator => "an operator",
        Rule::comparison => "a comparison",
        Rule::any_of | Rule::all_of | Rule::condition => "a condition",
        Rule::place => "a path",
        Rule::process | Rule::emit | Rule::if_statement | Rule::let_statement => "a statement",
        Rule::state_decl => "a state",
        Rule::assign_op | Rule::equals => "`=`",
        Rule::ampersand => "`&`",
        Rule::and => "`&&`",
        Rule::arrow => "`->`",
        Rule::bar => "`|`",
        Rule::close_brace | Rule::close_members => "`}`",
        Rule::close_bracket => "`]`",
        Rule::close_paren => "`)`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::dot => "`.`",
        Rule::fat_arrow => "`=>`",
        Rule::open_brace => "`{`",
        Rule::open_bracket => "`[`",
        Rule::open_paren => "`(`",
        Rule::or => "`||`",
        Rule::semicolon => "`;`",
        Rule::star => "`*`",
        _ => return None,
    })
}

/// The end of the item that starts at `base` and went wrong at `failed`. It is past `base`.
fn skip_item(text: &str, base: usize, failed: usize) -> usize {
    let mut depth = 0_usize;
    let mut solid = lexer::tokens(text, base).filter(|token| !token.is_trivia()).enumerate().peekable();
    let mut previous_end = base;
    while let Some((index, token)) = solid.next() {
        let starts_item = || text[previous_end..token.start].contains('\n') && ITEM_KEYWORDS.contains(&token.text);
        match token.text {
            "{" => depth += 1,
            "}" if depth == 0 => return if index == 0 { token.end() } else { token.start },
            "}" if depth == 1 && solid.peek().is_some_and(|(_, next)| matches!(next.text, "," | "as")) => depth = 0,
            "}" if depth == 1 && token.start >= failed => {
                return solid.next_if(|(_, next)| next.text == ";").map_or(token.end(), |(_, next)| next.end());
            }
            "}" => depth -= 1,
            ";" if depth == 0 => return token.end(),
            _ if depth == 0 && index > 0 && token.start >= failed && starts_item() => return token.start,
            _ => {}
        }
        previous_end = token.end();
    }
    text.len()
}
