//! From a draft to `.fsm` text, which is then compiled to learn which `allow`s it needs.

mod blocks;
mod declarations;
mod expr;
mod names;
mod rules;

use std::collections::BTreeMap;

use names::Declared;

use super::draft::Draft;
use super::fault::too_large;
use crate::diagnostic::{Code, Diagnostic, Level, Report};
use crate::import::findings::findings;
use crate::limits;
use crate::render::turns_text;
use crate::source::{Source, Span};

/// Lists are broken to stay within this many columns.
const WIDTH: usize = 116;

/// The text, and for a drawing the warnings of what it can never do, since that is how a misread one shows.
pub fn checked(draft: &Draft, name: &str, is_drawn: bool) -> Result<(String, Report), Report> {
    let mut writer = Writer { draft, names: Declared::of(draft, name), out: String::new(), origins: Vec::new() };
    writer.docs(0, "///", &draft.docs);
    writer.line(0, &format!("machine {} {{", writer.names.machine));
    let head = std::mem::take(&mut writer.out);
    writer.docs(1, "//", &draft.notes);
    writer.gap();
    writer.declarations();
    writer.rules();
    let body = std::mem::take(&mut writer.out) + "}\n";
    if head.len() + body.len() > limits::SOURCE_BYTES {
        return Err(vec![*too_large(Span::default())]);
    }

    let findings = findings([head.as_str(), &body].concat());
    let findings = findings.into_iter().filter(|finding| finding.level != Level::Note);
    let (allowed, mut errors): (Report, Report) = findings.partition(|finding| finding.code.is_allowable());
    errors.retain(Diagnostic::is_error);
    if !errors.is_empty() {
        return Err(errors.into_iter().map(|error| writer.in_the_model(error, head.len())).collect());
    }
    let dead = allowed.iter().filter(|it| is_drawn && matches!(it.code, Code::Unreachable | Code::Shadowed));
    let warnings = dead.map(|it| Diagnostic::warning(Code::Import, &it.message).at(it.span));
    let warnings: Report = warnings.map(|warning| writer.in_the_model(warning, head.len())).collect();
    writer.docs(1, "//", &warnings.iter().map(|it| format!("warning: {}", it.message)).collect::<Vec<_>>());
    writer.allows(&allowed);
    let written = Source::new("", [head, writer.out, body].concat());
    Ok((crate::format::format(&written).unwrap_or_else(|_| written.text().to_owned()), warnings))
}

struct Writer<'a> {
    draft: &'a Draft,
    names: Declared,
    out: String,
    /// From each offset in the machine's body on, where in the model its text came from.
    origins: Vec<(usize, Span)>,
}

impl Writer<'_> {
    fn line(&mut self, depth: usize, text: &str) {
        self.out.extend([&"    ".repeat(depth), text, "\n"]);
    }

    /// Ends a paragraph.
    fn gap(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    fn comes_from(&mut self, span: Span) {
        self.origins.push((self.out.len(), span));
    }

    fn docs(&mut self, depth: usize, marker: &str, docs: &[String]) {
        for line in docs.iter().flat_map(|text| text.lines()) {
            // rustc refuses a comment that changes the direction of text.
            let line = line.trim().replace(|c: char| c.is_control() || turns_text(c), " ");
            // rustdoc would run what follows a fence.
            let fence = if marker == "///" && (line.starts_with("```") || line.starts_with("~~~")) { "\\" } else { "" };
            self.line(depth, format!("{marker} {fence}{line}").trim_end());
        }
    }

    /// Writes `keyword a, b, c;`, in as many statements as it takes.
    fn list(&mut self, depth: usize, keyword: &str, items: &[String]) {
        let mut line = String::new();
        for item in items {
            if !line.is_empty() && 4 * depth + keyword.len() + line.len() + item.len() + 4 > WIDTH {
                self.line(depth, &format!("{keyword} {};", std::mem::take(&mut line)));
            }
            line.extend([if line.is_empty() { "" } else { ", " }, item]);
        }
        if !line.is_empty() {
            self.line(depth, &format!("{keyword} {line};"));
        }
    }

    /// A finding is allowed by name, unless it has none or the list would be long.
    fn allows(&mut self, findings: &[Diagnostic]) {
        const MOST_NAMES: usize = 8;
        let mut subjects = BTreeMap::<Code, Vec<Option<&str>>>::new();
        for finding in findings {
            let names = subjects.entry(finding.code).or_default();
            if names.len() <= MOST_NAMES && !names.contains(&finding.subject.as_deref()) {
                names.push(finding.subject.as_deref());
            }
        }
        let allows = subjects.into_iter().map(|(code, names)| match names.into_iter().collect::<Option<Vec<_>>>() {
            Some(names) if names.len() <= MOST_NAMES => format!("{}({})", code.name(), names.join(", ")),
            _ => code.name().to_owned(),
        });
        self.list(1, "allow", &allows.collect::<Vec<_>>());
        self.gap();
    }

    /// Moves an error of the written text to the place in the model that caused it.
    fn in_the_model(&self, error: Diagnostic, body_start: usize) -> Diagnostic {
        let origin = |span: Span| {
            let after = self.origins.partition_point(|&(offset, _)| body_start + offset <= span.start as usize);
            after.checked_sub(1).map_or_else(Span::default, |index| self.origins[index].1)
        };
        let related = error.related.iter().map(|(span, label)| (origin(*span), label.clone())).collect();
        Diagnostic { span: origin(error.span), related, fixes: Vec::new(), ..error }
    }
}
