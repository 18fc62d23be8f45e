//! The document so far, and what could not be put in it.

use std::fmt::Write;

use super::names::Names;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::emit::diagram::push_xml;
use crate::model::{Machine, Rule};
use crate::source::Span;

pub(super) struct Writer<'a> {
    pub machine: &'a Machine,
    pub names: Names,
    /// For each state, the rules that leave it, in the order in which they are tried.
    pub rules: Vec<Vec<&'a Rule>>,
    pub out: String,
    pub depth: usize,
    /// Whether anything needs the ECMAScript data model.
    pub has_script: bool,
    /// Whether anything needs our own namespace.
    pub has_types: bool,
    pub report: Report,
}

impl Writer<'_> {
    /// An attribute with an empty value is left out.
    pub fn element(&mut self, tag: &str, attributes: &[(&str, &str)], children: impl FnOnce(&mut Self)) {
        let indent = "  ".repeat(self.depth);
        let _ = write!(self.out, "{indent}<{tag}");
        for (name, value) in attributes.iter().filter(|(_, value)| !value.is_empty()) {
            let _ = write!(self.out, " {name}=\"");
            push_xml(&mut self.out, value);
            self.out.push('"');
        }
        self.out.push_str(">\n");
        let opened = self.out.len();
        self.depth += 1;
        children(self);
        self.depth -= 1;
        if self.out.len() == opened {
            self.out.replace_range(opened - 2.., "/>\n");
        } else {
            let _ = writeln!(self.out, "{indent}</{tag}>");
        }
    }

    pub fn comment(&mut self, docs: &[String]) {
        for line in docs.iter().filter(|line| !line.trim().is_empty()) {
            let text = line.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
            // A comment cannot hold two hyphens in a row.
            let text = text.replace("--", "- -").replace("--", "- -");
            let _ = writeln!(self.out, "{}<!-- {} -->", "  ".repeat(self.depth), text.trim());
        }
    }

    pub fn refuse(&mut self, span: Span, what: &str) {
        self.report.push(Diagnostic::error(Code::Unsupported, format!("SCXML cannot express {what}")).at(span));
    }

    pub fn warn(&mut self, span: Span, message: &str) {
        self.report.push(Diagnostic::warning(Code::Unsupported, message).at(span));
    }
}
