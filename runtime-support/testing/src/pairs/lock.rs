//! The format of a lock file.
//!
//! ```text
//! fromset pairs 1
//!
//! machine Subscription
//!
//! Recovered in Absent: retry
//! Recovered in PastDue: apply -> Active when newer; ignore when older; lookup when same
//! ```

use core::fmt::{self, Write};

use fromset_core::Verdict;

const FORMAT: u32 = 1;

/// Starts the line that says what `by sequence` or `replay` does before a pair is decided.
pub const EVERY_PAIR: &str = "* in *";

/// One line of a lock file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The machine's declared name.
    pub machine: &'a str,
    /// The event's declared name.
    pub event: &'a str,
    /// The state's declared name.
    pub state: &'a str,
    /// What the pair does, in words.
    pub verdict: &'a str,
}

/// One thing that a pair may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case<'a> {
    /// The verdict.
    pub verdict: Verdict,
    /// The state after an `apply`.
    pub to: Option<&'a str>,
    /// Its conditions. It is empty for a pair that depends on nothing.
    pub when: &'a str,
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.verdict.name())?;
        if let Some(to) = self.to {
            write!(f, " -> {to}")?;
        }
        match self.when {
            "" => Ok(()),
            "else" => f.write_str(" otherwise"),
            when => write!(f, " when {when}"),
        }
    }
}

/// The lines of one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// The machine's declared name.
    pub machine: &'a str,
    /// What [`write_pair`] wrote for each of its pairs.
    pub pairs: &'a str,
}

impl<'a> Section<'a> {
    /// Its pairs. A line that is none is left out.
    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        lines(self.pairs).filter_map(move |line| entry(self.machine, line.text))
    }
}

/// Text that is not a lock file of this release. Each displays as `LINE: cause`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockError {
    /// This line should have been the header.
    NoHeader(usize),
    /// The header, on this line, names a later format.
    NewerFormat(usize, u32),
    /// This line is a version-control conflict marker.
    Conflict(usize),
    /// This line is neither a machine nor a pair under one.
    Malformed(usize),
}

impl fmt::Display for LockError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoHeader(line) => write!(f, "{line}: not a lock file: one starts with `fromset pairs {FORMAT}`"),
            Self::NewerFormat(line, format) => {
                write!(f, "{line}: the lock file has format {format}, and this release reads up to {FORMAT}")
            }
            Self::Conflict(line) => write!(f, "{line}: a merge conflict is still open"),
            Self::Malformed(line) => write!(f, "{line}: expected `machine NAME`, then `EVENT in STATE: VERDICT`"),
        }
    }
}

impl core::error::Error for LockError {}

/// A line that is neither blank nor a comment.
struct Line<'a> {
    number: usize,
    /// Its bytes in the file, with its ending.
    span: core::ops::Range<usize>,
    text: &'a str,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let mut end = 0;
    text.split_inclusive(ending).zip(1..).filter_map(move |(line, number)| {
        end += line.len();
        let text = line.trim_start_matches('\u{feff}').trim();
        (!text.is_empty() && !text.starts_with('#')).then_some(Line { number, span: end - line.len()..end, text })
    })
}

fn words<const N: usize>(text: &str) -> Option<[&str; N]> {
    let mut words = text.split_whitespace();
    let found = [(); N].map(|()| words.next().unwrap_or_default());
    (!found.contains(&"") && words.next().is_none()).then_some(found)
}

fn heading(line: &str) -> Option<&str> {
    words(line).and_then(|[keyword, name]| (keyword == "machine").then_some(name))
}

fn entry<'a>(machine: &'a str, line: &'a str) -> Option<Entry<'a>> {
    let (pair, verdict) = line.split_once(':')?;
    let [event, "in", state] = words(pair)? else { return None };
    Some(Entry { machine, event, state, verdict: verdict.trim_start() })
}

/// The lines under the header. An empty file has none.
fn body(text: &str) -> Result<impl Iterator<Item = Line<'_>>, LockError> {
    let mut lines = lines(text);
    let Some(header) = lines.next() else { return Ok(lines) };
    let format = match words(header.text) {
        Some(["fromset", "pairs", format]) => format.parse().ok(),
        _ => None,
    };
    match format {
        Some(1..=FORMAT) => Ok(lines),
        Some(0) | None => Err(LockError::NoHeader(header.number)),
        Some(format) => Err(LockError::NewerFormat(header.number, format)),
    }
}

/// Every pair of a lock file. A BOM, line endings, blank lines, `#` comments and spacing do not count.
pub fn entries<'a, C: FromIterator<Entry<'a>>>(text: &'a str) -> Result<C, LockError> {
    let mut machine = None;
    let read = |line: Line<'a>| {
        if let Some(name) = heading(line.text) {
            machine = Some(name);
            return None;
        }
        if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.text.starts_with(marker)) {
            return Some(Err(LockError::Conflict(line.number)));
        }
        Some(machine.and_then(|machine| entry(machine, line.text)).ok_or(LockError::Malformed(line.number)))
    };
    body(text)?.filter_map(read).collect()
}

/// The machines of a lock file, however damaged their lines are, so that blessing can mend it.
pub fn sections(text: &str) -> Result<impl Iterator<Item = Section<'_>>, LockError> {
    let mut headings = body(text)?.filter_map(|line| Some((heading(line.text)?, line.span))).peekable();
    Ok(core::iter::from_fn(move || {
        let (machine, span) = headings.next()?;
        let end = headings.peek().map_or(text.len(), |(_, next)| next.start);
        Some(Section { machine, pairs: &text[span.end..end] })
    }))
}

/// Writes one pair's line.
pub fn write_pair<'a>(
    out: &mut dyn Write,
    event: &str,
    state: &str,
    cases: impl IntoIterator<Item = Case<'a>>,
) -> fmt::Result {
    write!(out, "{event} in {state}")?;
    for (index, case) in cases.into_iter().enumerate() {
        write!(out, "{} {case}", if index == 0 { ':' } else { ';' })?;
    }
    out.write_char('\n')
}

/// Writes a whole file. Machines go by name, so that it does not matter which of them was blessed first.
pub fn write_file(out: &mut dyn Write, sections: &mut [Section<'_>]) -> fmt::Result {
    writeln!(out, "fromset pairs {FORMAT}")?;
    writeln!(
        out,
        "# The verdict of every pair. To accept a change: fromset matrix --bless, or FROMSET_BLESS=1 cargo test"
    )?;
    sections.sort_unstable_by_key(|section| section.machine);
    for section in sections {
        writeln!(out, "\nmachine {}", section.machine)?;
        let mut previous = "";
        for Entry { event, state, verdict, .. } in section.entries() {
            let gap = if core::mem::replace(&mut previous, event) == event { "" } else { "\n" };
            writeln!(out, "{gap}{event} in {state}: {verdict}")?;
        }
    }
    Ok(())
}
