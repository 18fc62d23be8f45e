//! What the parts of the page share.

use std::fmt::{self, Display};

use fromset_compiler::Compiled;
use fromset_compiler::diagnostic::Diagnostic;
use fromset_compiler::emit::diagram::push_xml;

use crate::commands::coverage::Exercised;

/// One machine, and what is known of it.
pub struct Subject<'a> {
    pub compiled: &'a Compiled,
    pub findings: Vec<&'a Diagnostic>,
    /// `None` without traces.
    pub exercised: Option<&'a Exercised>,
}

/// Displays a user's text as text.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut escaped = String::new();
        for (index, line) in self.0.split('\n').enumerate() {
            escaped.extend((index > 0).then_some('\n'));
            push_xml(&mut escaped, line);
        }
        f.write_str(&escaped)
    }
}

/// Displays a doc comment, with what stands between backticks as code.
pub struct Prose<'a>(pub &'a str);

impl Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some(start) = rest.find('`') {
            let inside = rest[start..].trim_start_matches('`');
            let ticks = &rest[start..rest.len() - inside.len()];
            let Some((code, after)) = inside.split_once(ticks) else { break };
            write!(f, "{}<code>{}</code>", Text(&rest[..start]), Text(code.trim()))?;
            rest = after;
        }
        Text(rest).fmt(f)
    }
}

/// Displays a name that may break between its words, so that a column can be narrow.
pub struct Breakable<'a>(pub &'a str);

impl Display for Breakable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut start = 0;
        for ((at, c), before) in self.0.char_indices().skip(1).zip(self.0.chars()) {
            if matches!(before, '_' | '+' | '.') || c == '(' || (before.is_lowercase() && c.is_uppercase()) {
                write!(f, "{}<wbr>", Text(&self.0[start..at]))?;
                start = at;
            }
        }
        Text(&self.0[start..]).fmt(f)
    }
}
