//! The statements that Mermaid and PlantUML share. Every text is a slice of the source.

use crate::import::drawing::decode_entities;
use crate::source::Span;

/// The start or the end of a scope.
pub const TERMINAL: &str = "[*]";

pub struct Line<'a> {
    pub span: Span,
    pub statement: Statement<'a>,
}

pub enum Statement<'a> {
    Title(&'a str),
    /// Words about the whole diagram.
    Caption(&'a str),
    /// `state "title" as id <<stereotype>> {`, in which all but the id may be missing.
    State {
        id: &'a str,
        title: Option<&'a str>,
        stereotype: Option<&'a str>,
        opens: bool,
    },
    Close,
    /// Between regions.
    Divider,
    /// Words in a state's box.
    Description {
        id: &'a str,
        text: &'a str,
    },
    /// Words beside it.
    Note {
        id: &'a str,
        text: &'a str,
    },
    Arrow {
        from: &'a str,
        to: &'a str,
        label: &'a str,
    },
}

/// The first word in lower case, and the rest.
pub fn keyword(line: &str) -> (String, &str) {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (word.to_ascii_lowercase(), rest.trim())
}

/// The text without these words at its start, in any letter case.
pub fn after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let rest =
        text.get(..words.len()).filter(|start| start.eq_ignore_ascii_case(words)).map(|_| &text[words.len()..])?;
    (!rest.starts_with(char::is_alphanumeric) || !words.ends_with(char::is_alphanumeric)).then(|| rest.trim())
}

/// What stands before a lone `:` outside quotes and brackets, and what follows it.
pub fn labelled(line: &str) -> (&str, &str) {
    let (mut is_quoted, mut depth) = (false, 0_usize);
    let colon = line.char_indices().find(|&(at, c)| {
        is_quoted ^= c == '"';
        depth = (depth + usize::from(c == '[')).saturating_sub(usize::from(c == ']'));
        c == ':' && !is_quoted && depth == 0 && !line[..at].ends_with(':') && !line[at + 1..].starts_with(':')
    });
    colon.map_or((line.trim(), ""), |(at, _)| (line[..at].trim(), line[at + 1..].trim()))
}

/// The id and the stereotype of a state that an arrow or a declaration names, without its styling.
pub fn named(text: &str) -> Option<(&str, Option<&str>)> {
    let text = text.trim();
    let (id, rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => text.split_at(
            ["<<", "[[", ":::", "#", " $", ";"].iter().filter_map(|it| text.find(it)).min().unwrap_or(text.len()),
        ),
    };
    let between = |open, close| Some(rest.split_once(open)?.1.split_once(close)?.0);
    // In PlantUML, other double brackets hold a link.
    let is_kind = |word: &&str| ["choice", "fork", "join"].iter().any(|kind| word.eq_ignore_ascii_case(kind));
    let stereotype = between("<<", ">>").or(between("[[", "]]").filter(is_kind));
    let is_id = text.starts_with('"') || !(id.contains(['{', '}']) || id.contains("->"));
    (is_id && !id.trim().is_empty()).then_some((id.trim(), stereotype))
}

/// What follows the keyword `state`, as a declaration and perhaps a description.
pub fn declaration(text: &str) -> Option<Vec<Statement<'_>>> {
    let (text, opens) = match text.strip_suffix('{').or(text.strip_suffix(" begin")) {
        Some(head) => (head.trim(), true),
        None => (text, false),
    };
    // A colour such as `#line:red` has a colon of its own.
    let (head, description) = match labelled(text) {
        (head, rest)
            if head.rsplit(' ').next().is_some_and(|it| it.starts_with('#'))
                && !text[head.len()..].starts_with(' ') =>
        {
            (head, labelled(rest).1)
        }
        parts => parts,
    };
    let quoted = head.strip_prefix('"').and_then(|open| open.rsplit_once('"'));
    let (title, name) = match (quoted, head.to_ascii_lowercase().find(" as ")) {
        (Some((title, rest)), _) => after(rest.trim(), "as").map_or((None, head), |name| (Some(title), name)),
        (None, Some(at)) if head[at + 4..].trim_start().starts_with('"') => {
            (Some(named(&head[at + 4..])?.0), &head[..at])
        }
        (None, Some(at)) => (Some(head[..at].trim()), &head[at + 4..]),
        (None, None) => (None, head),
    };
    let (id, stereotype) = named(name)?;
    let stereotype = stereotype.or_else(|| Some(head.rsplit('"').next()?.split_once("<<")?.1.split_once(">>")?.0));
    let description = (!description.is_empty()).then_some(Statement::Description { id, text: description });
    Some([Statement::State { id, title, stereotype, opens }].into_iter().chain(description).collect())
}

/// A line that opens a state and goes on, as in `state A { B --> C }`, as several.
pub fn pieces(line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = line;
    let mut open = 0;
    while let Some(brace) =
        after(rest, "state").and(rest.find('{')).filter(|&at| rest[..at].matches('"').count().is_multiple_of(2))
    {
        if !labelled(&rest[..=brace]).1.is_empty() {
            break;
        }
        pieces.push(&rest[..=brace]);
        rest = rest[brace + 1..].trim();
        open += 1;
    }
    let mut closing = Vec::new();
    while let Some(inner) = rest.strip_suffix('}').filter(|_| closing.len() < open) {
        closing.push(&rest[inner.len()..]);
        rest = inner.trim_end();
    }
    pieces.into_iter().chain([rest]).chain(closing).filter(|piece| !piece.is_empty()).collect()
}

/// The text that is drawn, with a newline for each break and without its styling.
pub fn drawn(text: &str, is_mermaid: bool) -> String {
    const STYLES: [&str; 16] = [
        "b", "i", "u", "s", "em", "strong", "small", "code", "sub", "sup", "font", "color", "size", "back", "span",
        "center",
    ];
    let breaks: &[&str] = if is_mermaid { &["\\n"] } else { &["\\n", "\\l", "\\r"] };
    let text = breaks.iter().fold(text.trim().to_owned(), |text, mark| text.replace(mark, "\n"));
    let mut parts = text.split('<');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (tag, rest) = part.split_once('>').unwrap_or(("?", part));
        match tag
            .trim_start_matches('/')
            .split([' ', ':', '/'])
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .as_str()
        {
            "br" => plain.extend(["\n", rest]),
            name if STYLES.contains(&name) => plain.push_str(rest),
            _ => plain.extend(["<", part]),
        }
    }
    if plain.matches("**").count().is_multiple_of(2) {
        plain = plain.replace("**", "");
    }
    let unquoted = plain.trim().strip_prefix('"').and_then(|it| it.strip_suffix('"')).filter(|it| !it.contains('"'));
    let plain = decode_entities(unquoted.unwrap_or(&plain).trim(), "&#", "&");
    if is_mermaid { decode_entities(&plain, "#", "#") } else { plain }
}
