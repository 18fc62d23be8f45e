//! Diagnostics and their quick fixes, as an editor takes them.

use fromset_compiler::diagnostic::{Diagnostic, Level};
use fromset_compiler::source::Span;
use fromset_compiler::syntax::lexer;
use lsp_types::{
    CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString,
    PublishDiagnosticsParams, Range,
};

use super::document::Document;

pub fn all(document: &Document) -> PublishDiagnosticsParams {
    let all = document.analysis.diagnostics.iter().map(|diagnostic| convert(document, diagnostic));
    PublishDiagnosticsParams::new(document.uri.clone(), all.collect(), Some(document.version))
}

fn convert(document: &Document, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let notes = diagnostic.notes.iter().map(|(title, text)| format!("\n{title}: {text}"));
    let related = (diagnostic.related.iter()).map(|(span, label)| DiagnosticRelatedInformation {
        location: document.location(*span),
        message: label.clone(),
    });
    lsp_types::Diagnostic {
        range: document.range(diagnostic.span),
        severity: Some(match diagnostic.level {
            Level::Error => DiagnosticSeverity::ERROR,
            Level::Warning => DiagnosticSeverity::WARNING,
            Level::Note => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(diagnostic.code.name().to_owned())),
        source: Some("fromset".to_owned()),
        message: [diagnostic.message.clone()].into_iter().chain(notes).collect(),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}

/// The fixes for the diagnostics on these lines.
pub fn fixes(document: &Document, lines: Range) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    for diagnostic in &document.analysis.diagnostics {
        let range = document.range(diagnostic.span);
        if range.end.line < lines.start.line || lines.end.line < range.start.line {
            continue;
        }
        let mut offer = |title: String, span: Span, text: &str| {
            actions.push(CodeAction {
                title,
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![convert(document, diagnostic)]),
                edit: Some(document.edit([(span, text)])),
                ..Default::default()
            });
        };
        for fix in &diagnostic.fixes {
            let title = match (fix.span.range().is_empty(), fix.replacement.trim()) {
                (_, "") => format!("Remove `{}`", document.source.text()[fix.span.range()].trim()),
                (true, text) => format!("Add `{text}`"),
                (false, text) => format!("Change to `{text}`"),
            };
            offer(title, fix.span, &fix.replacement);
        }
        if let Some(top) = top_of_machine(document, diagnostic.span).filter(|_| diagnostic.code.is_allowable()) {
            let subject = diagnostic.subject.as_ref().map(|name| format!("({name})")).unwrap_or_default();
            let allow = format!("allow {}{subject};", diagnostic.code.name());
            offer(format!("Add `{allow}`"), top, &format!("\n    {allow}"));
        }
    }
    actions
}

/// Just inside the opening brace of the machine around `span`.
fn top_of_machine(document: &Document, span: Span) -> Option<Span> {
    let (_, extent) = document.machine_at(span.start)?;
    let brace = lexer::tokens(document.source.text(), extent.range().start).find(|token| token.text == "{")?;
    Some(Span::new(brace.end()..brace.end()))
}
