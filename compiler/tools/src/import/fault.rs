//! What is wrong with a model, as diagnostics.

use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::Span;

/// A fault after which a reader cannot go on.
pub type Fatal = Box<Diagnostic>;

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Import, message).at(span)
}

pub fn too_deep(span: Span) -> Fatal {
    Box::new(
        Diagnostic::error(Code::Limit, format!("nesting is deeper than the limit of {}", limits::NESTING)).at(span),
    )
}

pub fn too_large(span: Span) -> Fatal {
    let message = format!("written out, the model is past the limit of {} MiB", limits::SOURCE_BYTES >> 20);
    Box::new(Diagnostic::error(Code::Limit, message).at(span))
}

/// Where `part`, which is a slice of `text`, lies in it.
pub fn span_in(text: &str, part: &str) -> Span {
    let start = (part.as_ptr() as usize).saturating_sub(text.as_ptr() as usize).min(text.len());
    Span::new(start..start + part.len())
}

/// A model's text for a message: in backticks, on one line, and cut short.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 72;
    let (shown, rest) = text.trim().split_at(text.trim().floor_char_boundary(4 * LONGEST));
    let line = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    let (shown, more) = line.split_at(line.floor_char_boundary(LONGEST));
    format!("`{}{}`", crate::render::printable(shown), if rest.is_empty() && more.is_empty() { "" } else { "…" })
}
