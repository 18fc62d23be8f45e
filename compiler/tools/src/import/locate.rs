//! Which format a file has, and where in it the model stands.

use std::borrow::Cow;
use std::path::Path;

use super::fault::span_in;
use crate::source::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Scxml,
    Dot,
    Mermaid,
    PlantUml,
    XState,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Mermaid, Self::PlantUml, Self::Dot, Self::Scxml, Self::XState];

    /// By the extension of the source's name, or else by its text.
    pub fn of(source: &Source) -> Option<Self> {
        let extension = Path::new(&source.name).extension().unwrap_or_default().to_ascii_lowercase();
        let text = source.text();
        let told_by = |text: &str| Self::ALL.into_iter().find(|format| format.is_in(text));
        Some(match extension.to_str().unwrap_or_default() {
            "scxml" | "xml" => Self::Scxml,
            "dot" | "gv" => Self::Dot,
            "mmd" | "mermaid" => Self::Mermaid,
            "puml" | "plantuml" | "pu" | "iuml" | "wsd" => Self::PlantUml,
            "json" => Self::XState,
            _ if Self::Scxml.opens(text) => Self::Scxml,
            _ if text.trim_start().starts_with('{') => Self::XState,
            _ => {
                let found = fenced(text).iter().find_map(|block| told_by(&block.concat())).or_else(|| told_by(text));
                // Its reader then says what the text lacks.
                let is_like = |format: &Self| text.lines().any(|line| format.opens(line));
                let is_markdown = matches!(extension.to_str(), Some("md" | "markdown"));
                return found
                    .or_else(|| [Self::PlantUml, Self::Dot].into_iter().find(is_like))
                    .or_else(|| text.trim_start().starts_with('<').then_some(Self::Scxml).filter(|_| !is_markdown))
                    .or(is_markdown.then_some(Self::Mermaid))
                    .or_else(|| text.to_ascii_lowercase().contains("digraph").then_some(Self::Dot));
            }
        })
    }

    /// Whether a model of this format can start with this line.
    fn opens(self, line: &str) -> bool {
        let starts = |word: &str| line.trim_start().get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        match self {
            Self::Scxml => ["<?xml", "<scxml", "<!DOCTYPE scxml"].into_iter().any(starts),
            Self::Dot => ["digraph", "strict digraph"].into_iter().any(starts),
            Self::Mermaid => starts("stateDiagram"),
            Self::PlantUml => starts("@startuml"),
            Self::XState => starts("{"),
        }
    }

    /// Whether the text holds a state machine of this format, as against another diagram or other data.
    fn is_in(self, text: &str) -> bool {
        // In Markdown, PlantUML needs no first line.
        let is_headless = self == Self::PlantUml && text.contains("[*] -") && !Self::Mermaid.is_in(text);
        (is_headless || text.lines().any(|line| self.opens(line)))
            && match self {
                Self::Scxml => text.contains("scxml"),
                Self::PlantUml => draws_states(text),
                Self::XState => text.contains("\"states\""),
                Self::Dot | Self::Mermaid => true,
            }
    }
}

/// PlantUML tells a state diagram from its others by these two alone.
pub fn draws_states(text: &str) -> bool {
    let declares = |line: &str| line.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("state"));
    text.contains("[*]") || text.lines().any(declares)
}

/// The text with blanks for all but its first model, so that offsets hold, and where a second model starts.
pub fn model(text: &str, format: Format) -> (Cow<'_, str>, Option<Span>) {
    let is_bare = matches!(format, Format::Scxml | Format::XState) && format.opens(text);
    let blocks = if is_bare { Vec::new() } else { fenced(text) };
    let mut models = blocks.iter().filter(|block| format.is_in(&block.concat()));
    if let Some(first) = models.next() {
        return (only(text, first), models.next().map(|second| span_in(text, second[0].trim_end())));
    }
    // A title may stand above. The other readers look for their first line themselves, and so pass over one too.
    let marks: &[char] = match format {
        Format::Scxml => &['<'],
        Format::XState => &['{', '['],
        Format::Dot if text.trim_start().starts_with("/*") => return (text.into(), None),
        Format::Dot => &[],
        Format::Mermaid | Format::PlantUml => return (text.into(), None),
    };
    match text.lines().find(|line| format.opens(line)).filter(|_| !text.trim_start().starts_with(marks)) {
        Some(line) => (only(text, &[&text[span_in(text, line).start as usize..]]), None),
        None => (text.into(), None),
    }
}

fn only<'a>(text: &'a str, parts: &[&str]) -> Cow<'a, str> {
    let mut kept = String::new();
    for part in parts {
        let skipped = &text[kept.len()..span_in(text, part).start as usize];
        kept.extend(skipped.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        kept.push_str(part);
    }
    kept.into()
}

/// The lines of each Markdown code block. One in a quotation or a doc comment comes without the marks of those.
fn fenced(text: &str) -> Vec<Vec<&str>> {
    let mut blocks = Vec::new();
    let mut open: Option<(&str, Vec<&str>)> = None;
    for line in text.split_inclusive('\n') {
        let bare = line.trim_start_matches([' ', '\t', '>', '/', '!', '*']);
        let is_fence =
            (bare.starts_with("```") && !bare.trim_start_matches('`').contains('`')) || bare.starts_with("~~~");
        match &mut open {
            // Only an opening fence names a language, so one that does starts afresh.
            _ if is_fence => {
                let closed = open.take().map(|(_, lines)| blocks.push(lines));
                if closed.is_none() || bare.contains(char::is_alphabetic) {
                    open = Some((line[..line.len() - bare.len()].trim(), Vec::new()));
                }
            }
            Some((margin, lines)) => {
                lines.push(line.trim_start_matches([' ', '\t']).strip_prefix(*margin).unwrap_or(line))
            }
            None => {}
        }
    }
    blocks.extend(open.map(|(_, lines)| lines));
    blocks
}
