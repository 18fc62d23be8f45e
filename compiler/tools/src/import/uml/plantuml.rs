//! PlantUML's spelling of a state diagram.

use std::collections::HashSet;

use super::statement::{Line, Statement, TERMINAL, after, declaration, keyword, labelled, named, pieces};
use crate::import::draft::Draft;
use crate::import::fault::{Fatal, error, quoted, span_in};
use crate::import::locate::draws_states;

/// The text with blanks for its block comments, and for the breaks of lines that go on after a `\`.
pub fn without_comments(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, open)) = rest.split_once("/'") {
        // Elsewhere on a line these are a slash and a quote, unless they close on that line.
        let starts_line = before.rsplit('\n').next().unwrap_or_default().trim().is_empty();
        let mut ends = open.match_indices(['\n', '\'']).map(|(at, _)| at);
        let end = ends.find(|&at| open[at..].starts_with("'/") || (!starts_line && open[at..].starts_with('\n')));
        let length = end.unwrap_or(open.len());
        if !open[length..].starts_with("'/") {
            kept.extend([before, "/'", &open[..length]]);
            rest = &open[length..];
            continue;
        }
        kept.push_str(before);
        kept.extend(rest[before.len()..][..length + 4].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        rest = &open[length + 2..];
    }
    (kept + rest).replace("\\\n", "  ")
}

/// The statements that mean something, of the first diagram that has states.
pub fn lines<'a>(text: &'a str, draft: &mut Draft) -> Result<Vec<Line<'a>>, Fatal> {
    let opens = |row: &&str| after(row.trim(), "@startuml").is_some();
    let starts: Vec<_> = text.lines().filter(opens).map(|row| span_in(text, row).start as usize).collect();
    let starts = if starts.is_empty() { vec![0] } else { starts };
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let mut diagrams = starts.iter().zip(ends).map(|(&start, end)| &text[start..end]).filter(|it| draws_states(it));
    let first_row = |diagram: &'a str| span_in(text, diagram.trim().lines().next().unwrap_or(diagram));
    let Some(diagram) = diagrams.next() else {
        let message = "no line has `[*]` or `state`, so this is no state diagram";
        return Err(error(first_row(&text[starts[0]..]), message).into());
    };
    diagrams.take(1).for_each(|second| draft.second_model(first_row(second)));

    let rows = diagram.lines().map(str::trim).filter(|row| !row.starts_with('\''));
    let rows: Vec<_> = rows.take_while(|row| after(row, "@enduml").is_none()).collect();
    let mut reader = Reader { text, rows: rows.into_iter(), draft, notes: HashSet::new(), lines: Vec::new() };
    while let Some(row) = reader.rows.next() {
        for line in pieces(row) {
            let span = span_in(text, line);
            let unreadable = || {
                error(span, "this is no statement of a PlantUML state diagram")
                    .help("write one statement to a line, such as `A --> B : event` or `state A {`")
            };
            let statements = reader.statements(line)?.ok_or_else(unreadable)?;
            reader.lines.extend(statements.into_iter().map(|statement| Line { span, statement }));
        }
    }
    Ok(reader.lines)
}

struct Reader<'a, 'd> {
    text: &'a str,
    rows: std::vec::IntoIter<&'a str>,
    draft: &'d mut Draft,
    /// The ids of floating notes, whose links are no transitions.
    notes: HashSet<&'a str>,
    lines: Vec<Line<'a>>,
}

impl<'a> Reader<'a, '_> {
    /// The text between a line and the one that closes it, which is `end` with or without a space after "end".
    fn until(&mut self, line: &'a str, end: &str) -> Result<&'a str, Fatal> {
        let span = span_in(self.text, line);
        let closing = self.rows.find(|row| row.replace(' ', "").eq_ignore_ascii_case(end));
        let closing = closing.ok_or_else(|| error(span, format!("this is never closed by `{end}`")))?;
        Ok(&self.text[span.end as usize..span_in(self.text, closing).start as usize])
    }

    /// `None` if the line is no statement.
    fn statements(&mut self, line: &'a str) -> Result<Option<Vec<Statement<'a>>>, Fatal> {
        const LAYOUT: [&str; 12] = [
            "hide",
            "show",
            "scale",
            "set",
            "skin",
            "mainframe",
            "page",
            "remove",
            "restore",
            "url",
            "allowmixing",
            "allow_mixing",
        ];
        let (word, rest) = keyword(line);
        let one = |statement| Ok(Some(vec![statement]));
        if !line.starts_with(['!', '@', '\''])
            && (rest.starts_with(['-', ':']) || rest.starts_with("<-"))
            && word != "title"
        {
            return Ok(self.plain(line));
        }
        match word.as_str() {
            _ if line.starts_with(['@', '\''])
                || line.to_ascii_lowercase().ends_with(" direction") && !line.contains(':') => {}
            word if LAYOUT.contains(&word) => {}
            "skinparam" | "sprite" => {
                let balance = |row: &str| row.matches('{').count() as isize - row.matches('}').count() as isize;
                let mut open = balance(line);
                if self.rows.as_slice().first() == Some(&"{") {
                    open += self.rows.next().map_or(0, balance);
                }
                while open > 0 {
                    open += self.rows.next().map_or(-1, balance);
                }
            }
            "<style>" if !line.ends_with("</style>") => _ = self.until(line, "</style>")?,
            "<style>" | "!theme" | "!pragma" => {}
            _ if line.starts_with('!') => self.directive(line, &word, rest)?,
            "title" | "title:" if rest.is_empty() => return one(Statement::Title(self.until(line, "endtitle")?)),
            "title" | "title:" => return one(Statement::Title(rest.trim_start_matches(':'))),
            "caption" => return one(Statement::Caption(rest)),
            "legend"
                if rest.split_whitespace().all(|it| ["left", "right", "top", "bottom", "center"].contains(&it)) =>
            {
                return one(Statement::Caption(self.until(line, "endlegend")?));
            }
            "header" | "footer" if rest.is_empty() => _ = self.until(line, &format!("end{word}"))?,
            "legend" | "header" | "footer" => {}
            "left" | "right" | "center" if after(rest, "header").or(after(rest, "footer")).is_some() => {
                return self.statements(rest);
            }
            "note" => return self.note(line, rest).map(|note| Some(vec![note])),
            "}" if rest.is_empty() => return one(Statement::Close),
            "end" | "endstate" if line.replace(' ', "").eq_ignore_ascii_case("endstate") => {
                return one(Statement::Close);
            }
            _ if line.len() > 1 && (line.bytes().all(|it| it == b'-') || line.bytes().all(|it| it == b'|')) => {
                return one(Statement::Divider);
            }
            "{" if rest.is_empty() => match self.lines.last_mut() {
                Some(Line { statement: Statement::State { opens: opens @ false, .. }, .. }) => *opens = true,
                _ => return Ok(None),
            },
            "state" | "frame" => return Ok(declaration(rest)),
            _ => return Ok(self.plain(line)),
        }
        Ok(Some(Vec::new()))
    }

    fn directive(&mut self, line: &'a str, word: &str, rest: &str) -> Result<(), Fatal> {
        let word = if word == "!unquoted" { format!("!{}", keyword(rest).0) } else { word.to_owned() };
        if matches!(word.as_str(), "!procedure" | "!function" | "!definelong") && !line.contains("!return") {
            self.until(line, &format!("!end{}", &word[1..]))?;
        }
        if !word.starts_with("!end") && !word.starts_with("!else") {
            let what = format!("the preprocessor's {}", quoted(line));
            self.draft.untranslated(span_in(self.text, line), &what, "it is passed over");
        }
        Ok(())
    }

    fn note(&mut self, line: &'a str, rest: &'a str) -> Result<Statement<'a>, Fatal> {
        if let Some((text, name)) = rest.strip_prefix('"').and_then(|open| open.rsplit_once('"')) {
            self.notes.extend(after(name.trim(), "as").and_then(named).map(|(id, _)| id));
            return Ok(Statement::Caption(text));
        }
        let (place, text) = labelled(rest);
        let text = if place.len() < rest.len() { text } else { self.until(line, "endnote")? };
        self.notes.extend(after(place, "as").and_then(named).map(|(id, _)| id));
        Ok(match after(keyword(place).1, "of").and_then(named) {
            Some((id, _)) if id != "link" => Statement::Note { id, text },
            _ => Statement::Caption(text),
        })
    }

    /// An arrow, or `id : description`.
    fn plain(&mut self, line: &'a str) -> Option<Vec<Statement<'a>>> {
        let (head, label) = labelled(line);
        let Some((left, shaft, right)) = arrow(head) else {
            let (id, _) = named(head).filter(|(id, _)| head.starts_with('"') || !id.contains(char::is_whitespace))?;
            return (head.len() < line.len()).then(|| vec![Statement::Description { id, text: label }]);
        };
        // A comment may follow, and so may the circle of `-->o`.
        let right = right.split(" '").next().unwrap_or_default();
        let right = right.strip_prefix("o ").filter(|rest| !rest.trim().is_empty()).unwrap_or(right);
        let mut ends = [named(left)?, named(right)?];
        if ends.iter().any(|(id, _)| self.notes.contains(id)) || shaft.contains("hidden") {
            let states = ends.into_iter().filter(|(id, _)| !self.notes.contains(id) && *id != TERMINAL);
            return Some(states.map(|(id, _)| Statement::Description { id, text: "" }).collect());
        }
        let (is_back, is_forward) = (shaft.starts_with('<'), shaft.ends_with('>'));
        if is_back && !is_forward {
            ends.reverse();
        } else if !is_forward {
            self.draft.guess(span_in(self.text, line), "a line without a head is read from left to right".to_owned());
        }
        let [(from, _), (to, _)] = ends;
        let mut statements = Vec::new();
        for (id, stereotype) in ends {
            let stereotype = stereotype.or(id.starts_with("==").then_some("fork"));
            statements.extend(stereotype.map(|_| Statement::State { id, title: None, stereotype, opens: false }));
        }
        statements.push(Statement::Arrow { from, to, label });
        statements.extend((is_back && is_forward).then_some(Statement::Arrow { from: to, to: from, label }));
        Some(statements)
    }
}

/// What stands before an arrow such as `->`, `-up[#red]->` or `<..`, the arrow, and what follows it.
fn arrow(head: &str) -> Option<(&str, &str, &str)> {
    let mut is_quoted = false;
    let (start, _) = head.char_indices().find(|&(at, c)| {
        is_quoted ^= c == '"';
        !is_quoted && (c == '-' || ["<-", "<.", "..", ".>"].iter().any(|it| head[at..].starts_with(it)))
    })?;
    let mut end = start + usize::from(head[start..].starts_with('<'));
    loop {
        let rest = &head[end..];
        let word = rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let is_way = ["up", "down", "left", "right"].iter().any(|way| way.starts_with(&word.to_ascii_lowercase()));
        end += match rest.chars().next() {
            Some('-' | '.') => 1,
            Some('[') if !["[*]", "[H]", "[H*]"].iter().any(|it| rest.starts_with(it)) => rest.find(']')? + 1,
            _ if !word.is_empty() && is_way && rest[word.len()..].starts_with(['-', '.', '[', '>']) => word.len(),
            Some('>') => return Some(ends(head, start, end + 1)),
            _ => return Some(ends(head, start, end)),
        };
    }
}

fn ends(head: &str, start: usize, end: usize) -> (&str, &str, &str) {
    // The cross of `x-->`.
    let left = head[..start].strip_suffix(" x").unwrap_or(&head[..start]);
    (left, &head[start..end], &head[end..])
}
