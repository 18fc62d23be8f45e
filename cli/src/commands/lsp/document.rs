//! An open file, and the editor's way of counting places in it: lines from 0, and columns in UTF-16 units.

use std::sync::Arc;

use fromset_compiler::source::{Source, Span};
use fromset_compiler::symbols::{self, Occurrence};
use fromset_compiler::{Analysis, analyse_without_proof, format, syntax};
use fromset_core::Order;
use lsp_types::{Location, Position, Range, TextEdit, Uri, WorkspaceEdit};

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub source: Arc<Source>,
    pub analysis: Analysis,
    /// Whether `analysis` still lacks what the proof has to say.
    pub awaits_proof: bool,
    pub occurrences: Vec<Occurrence>,
}

impl Document {
    pub fn new(uri: Uri, version: i32, text: String) -> Self {
        let source = Source::new(uri.as_str().rsplit('/').next().unwrap_or_default(), text);
        let occurrences = symbols::occurrences(&syntax::parse(source.text(), &mut Vec::new()));
        let analysis = analyse_without_proof(&source);
        let awaits_proof = analysis.machines.iter().any(|it| it.machine.delivery() != Order::Ordered);
        Self { uri, version, source: Arc::new(source), analysis, awaits_proof, occurrences }
    }

    /// A position past the end of its line, or of the text, is that end.
    pub fn offset(&self, position: Position) -> u32 {
        let text = self.source.text();
        let start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
        let mut units = self.hidden_columns(position.line);
        let before = text[start..].chars().take_while(|&c| {
            units += c.len_utf16() as u32;
            c != '\n' && units <= position.character
        });
        (start + before.map(char::len_utf8).sum::<usize>()) as u32
    }

    fn position(&self, offset: u32) -> Position {
        let (line, column) = self.source.line_and_column(offset);
        let before = self.source.text().get(..offset as usize).unwrap_or_default().chars().rev().take(column - 1);
        let line = line as u32 - 1;
        Position::new(line, self.hidden_columns(line) + before.map(char::len_utf16).sum::<usize>() as u32)
    }

    /// An editor that sends the BOM counts it too.
    fn hidden_columns(&self, line: u32) -> u32 {
        u32::from(line == 0 && self.source.had_bom())
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    pub fn location(&self, span: Span) -> Location {
        Location::new(self.uri.clone(), self.range(span))
    }

    pub fn edit<'a>(&self, replacements: impl IntoIterator<Item = (Span, &'a str)>) -> WorkspaceEdit {
        let edits = replacements.into_iter().map(|(span, text)| TextEdit::new(self.range(span), text.to_owned()));
        WorkspaceEdit::new([(self.uri.clone(), edits.collect())].into())
    }

    /// The name under the cursor, or just before it.
    pub fn occurrence_at(&self, offset: u32) -> Option<&Occurrence> {
        self.occurrences.iter().find(|it| it.span.start <= offset && offset <= it.span.end)
    }

    /// The name and the source of the machine around an offset.
    pub fn machine_at(&self, offset: u32) -> Option<&(String, Span)> {
        self.analysis.extents.iter().rfind(|(_, extent)| extent.start <= offset)
    }

    /// There is none while the source has syntax errors.
    pub fn formatting(&self) -> Option<Vec<TextEdit>> {
        let old = self.source.text();
        let new = format::format(&self.source).ok()?;
        Some(Vec::from_iter((new != old).then(|| TextEdit::new(self.range(Span::new(0..old.len())), new))))
    }
}
