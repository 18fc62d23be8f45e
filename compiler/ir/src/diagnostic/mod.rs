//! Findings, as values. They are rendered at the edge: terminal, JSON, editor or rustc.

mod code;
mod suggest;

pub use code::Code;
pub use suggest::{closest, is_slip, listing};

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    Error,
    Warning,
    Note,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// One finding about a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub level: Level,
    pub code: Code,
    pub message: String,
    pub span: Span,
    /// What to write under `span`.
    pub label: Option<String>,
    /// Other places that matter.
    pub related: Vec<(Span, String)>,
    /// Lines under the snippet, each with its title, such as `help` or `happened`.
    pub notes: Vec<(&'static str, String)>,
    /// Edits that each mend it, which an editor can offer.
    pub fixes: Vec<Fix>,
    /// The declared name that it is about, which `allow code(Name);` matches.
    pub subject: Option<String>,
}

/// Text to put in place of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    fn new(level: Level, code: Code, message: String) -> Self {
        let related = Vec::new();
        let notes = Vec::new();
        Self {
            level,
            code,
            message,
            span: Span::default(),
            label: None,
            related,
            notes,
            fixes: Vec::new(),
            subject: None,
        }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Level::Error, code, message.into())
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Level::Warning, code, message.into())
    }

    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Level::Note, code, message.into())
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    pub fn with(mut self, title: &'static str, text: impl Into<String>) -> Self {
        self.notes.push((title, text.into()));
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        self.with("help", text)
    }

    pub fn fix(mut self, span: Span, replacement: impl Into<String>) -> Self {
        self.fixes.push(Fix { span, replacement: replacement.into() });
        self
    }

    /// Offers `name` in place of what stands at the diagnostic's span.
    pub fn did_you_mean(self, name: &str) -> Self {
        let span = self.span;
        self.help(format!("did you mean `{name}`?")).fix(span, name)
    }

    pub fn about(self, name: impl Into<String>) -> Self {
        Self { subject: Some(name.into()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

/// The diagnostics of one run.
pub type Report = Vec<Diagnostic>;
