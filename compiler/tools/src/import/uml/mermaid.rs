//! Mermaid's spelling of a state diagram. Its keywords go in any letter case.

use super::statement::{Line, Statement, after, declaration, keyword, labelled, named, pieces};
use crate::import::draft::Draft;
use crate::import::fault::{Fatal, error, quoted, span_in};

/// The statements that mean something.
pub fn lines<'a>(text: &'a str, draft: &mut Draft) -> Result<Vec<Line<'a>>, Fatal> {
    const STYLING: [&str; 7] = ["direction", "classdef", "class", "style", "click", "hide", "scale"];
    let is_header = |line: &str| matches!(keyword(line).0.trim_end_matches(';'), "statediagram" | "statediagram-v2");
    let mut rows = text.lines().map(|line| line.split("%%").next().unwrap_or_default().trim());
    let mut lines = Vec::new();
    // Before the header stands front matter, or a title.
    loop {
        let Some(row) = rows.next() else {
            let first = text.trim_start().lines().next().unwrap_or(text);
            let message = "there is no `stateDiagram-v2` line, so this is no state diagram";
            return Err(error(span_in(text, first), message).into());
        };
        let title = row.strip_prefix("title:").map(Statement::Title);
        lines.extend(title.map(|statement| Line { span: span_in(text, row), statement }));
        if is_header(row) {
            break;
        }
    }
    // What ends a diagram in Markdown, in HTML, and in the templates of site generators.
    const ENDS: [&str; 6] = ["```", "~~~", "</", ":::", "{{", "{%"];
    while let Some(row) = rows.next().filter(|row| !ENDS.iter().any(|end| row.starts_with(end))) {
        if is_header(row) {
            draft.second_model(span_in(text, row));
            break;
        }
        for line in pieces(row) {
            let span = span_in(text, line);
            let (word, rest) = keyword(line);
            let is_keyword = !rest.starts_with("-->") && !rest.starts_with(':');
            let mut until = |is_end: fn(&str) -> bool, what: &str| {
                let end = rows
                    .find(|line| is_end(line))
                    .ok_or_else(|| error(span, format!("this {what} is never closed")))?;
                Ok::<_, Fatal>(&text[span.end as usize..span_in(text, end).start as usize])
            };
            let one = |statement| Some(vec![statement]);
            let statements = match word.trim_end_matches(';') {
                _ if line == ";" || line.starts_with('#') => continue,
                word if is_keyword && !rest.is_empty() && STYLING.contains(&word) => continue,
                "}" if rest.is_empty() => one(Statement::Close),
                word if rest.is_empty() && word.len() > 1 && word.bytes().all(|it| it == b'-') => {
                    one(Statement::Divider)
                }
                "{" if rest.is_empty() => match lines.last_mut() {
                    Some(Line { statement: Statement::State { opens: opens @ false, .. }, .. }) => {
                        *opens = true;
                        continue;
                    }
                    _ => None,
                },
                _ if labelled(line).0.eq_ignore_ascii_case("accTitle") => one(Statement::Title(labelled(line).1)),
                _ if labelled(line).0.eq_ignore_ascii_case("accDescr") => one(Statement::Caption(labelled(line).1)),
                "accdescr" | "accdescr{" if line.ends_with('}') => continue,
                "accdescr" | "accdescr{" => one(Statement::Caption(until(|line| line.ends_with('}'), "description")?)),
                "title" if is_keyword && !rest.is_empty() && !line.contains("-->") => one(Statement::Title(rest)),
                "note" if is_keyword && !rest.is_empty() => {
                    match ["left of", "right of", "over", "top of", "bottom of"]
                        .iter()
                        .find_map(|side| after(rest, side))
                    {
                        Some(place) => one(match place.split_once(':') {
                            Some((id, text)) => Statement::Note { id: id.trim(), text },
                            None => Statement::Note {
                                id: place,
                                text: until(|line| after(line, "end note").is_some(), "note")?,
                            },
                        }),
                        None => rest.split('"').nth(1).and_then(|text| one(Statement::Caption(text))),
                    }
                }
                "state" if is_keyword && !rest.is_empty() => declaration(rest),
                _ => plain(line),
            };
            let unreadable = || {
                error(span, "this is no statement of a Mermaid state diagram")
                    .help("write one statement to a line, such as `A --> B: event` or `state A {`")
            };
            for statement in statements.ok_or_else(unreadable)? {
                let ids = match statement {
                    Statement::Arrow { from, to, .. } => vec![from, to],
                    Statement::State { id, .. } | Statement::Description { id, .. } => vec![id],
                    _ => Vec::new(),
                };
                if let Some(id) = ids.into_iter().find(|id| id.contains(char::is_whitespace)) {
                    draft.guess(
                        span,
                        format!("{} is read as one state, though Mermaid's ids have no spaces", quoted(id)),
                    );
                }
                lines.push(Line { span, statement });
            }
        }
    }
    Ok(lines)
}

/// Arrows, `id: description`, or an id alone.
fn plain(line: &str) -> Option<Vec<Statement<'_>>> {
    let (head, label) = labelled(line);
    // A `;` ends a statement, unless it ends an entity such as `#59;`.
    let is_entity =
        |label: &str| label.rsplit_once(['#', '&']).is_some_and(|(_, name)| name.chars().all(char::is_alphanumeric));
    let label = label.strip_suffix(';').filter(|label| !is_entity(label)).unwrap_or(label);
    let parts: Vec<_> = head.split(';').filter(|part| !part.trim().is_empty()).collect();
    let statements = parts.iter().enumerate().map(|(index, part)| {
        let label = if index + 1 == parts.len() { label } else { "" };
        Some(match part.split_once("-->") {
            Some((from, to)) => Statement::Arrow { from: named(from)?.0, to: named(to)?.0, label },
            None if label.is_empty() => {
                let (id, stereotype) = named(part)?;
                Statement::State { id, title: None, stereotype, opens: false }
            }
            None => Statement::Description { id: named(part)?.0, text: label },
        })
    });
    let hides_an_arrow = label.split(';').skip(1).any(|rest| rest.contains("-->"));
    statements.collect::<Option<Vec<_>>>().filter(|statements| !statements.is_empty() && !hides_an_arrow)
}
