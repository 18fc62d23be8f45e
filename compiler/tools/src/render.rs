//! A diagnostic as rustc would print it.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Renderer, Snippet};

use crate::diagnostic::{Diagnostic, Level};
use crate::source::{Source, Span};

/// Renders a diagnostic with its snippet. There is no newline at the end.
pub fn render(diagnostic: &Diagnostic, source: &Source, colour: bool) -> String {
    let level = match diagnostic.level {
        Level::Error => annotate_snippets::Level::ERROR,
        Level::Warning => annotate_snippets::Level::WARNING,
        Level::Note => annotate_snippets::Level::NOTE,
    };
    // The renderer indexes all the text that it gets, so it gets only the lines that it shows.
    let text = source.text();
    let clamp = |span: Span| text.floor_char_boundary(span.start as usize)..text.floor_char_boundary(span.end as usize);
    let spans = || diagnostic.related.iter().map(|(span, _)| clamp(*span)).chain([clamp(diagnostic.span)]);
    let first = spans().map(|span| span.start).min().unwrap_or(0);
    let last = spans().map(|span| span.end).max().unwrap_or(0);
    let start = text[..first].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[last..].find('\n').map_or(text.len(), |newline| last + newline);
    let within = |span: Span| clamp(span).start - start..clamp(span).end - start;

    let snippet = Snippet::source(&text[start..end])
        .path(source.name.as_str())
        .line_start(source.line_and_column(start as u32).0)
        .annotation(AnnotationKind::Primary.span(within(diagnostic.span)).label(diagnostic.label.as_deref()))
        .annotations(
            diagnostic.related.iter().map(|(span, label)| AnnotationKind::Context.span(within(*span)).label(label)),
        );
    let group = level.primary_title(diagnostic.message.as_str()).id(diagnostic.code.name()).element(snippet).elements(
        diagnostic
            .notes
            .iter()
            .map(|(title, text)| annotate_snippets::Level::NOTE.with_name(*title).message(printable(text))),
    );
    if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}

/// Whether it is one of Unicode's controls of direction, which can make a line read as another.
pub fn turns_text(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out control characters and those of direction, which a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut printable, c| {
        let _ = if (c.is_control() && c != '\n') || turns_text(c) {
            write!(printable, "{}", c.escape_default())
        } else {
            printable.write_char(c)
        };
        printable
    })
}
