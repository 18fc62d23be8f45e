//! Rows and traces, as JSON Lines or for people.

use std::borrow::Cow;
use std::io::{self, Write};

use fromset_compiler::interpret::{Interpreter, Row, State, value_to_json};
use fromset_core::{Machine, Outcome, Reason, Verdict};
use serde::{Serialize, Serializer};

use crate::output::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Table,
    /// One JSON object a line
    Json,
}

#[derive(Serialize)]
pub struct RowLine<'a> {
    machine: &'a str,
    key: &'a str,
    state: Cow<'a, str>,
    active: Vec<&'a str>,
    #[serde(serialize_with = "in_order")]
    data: Vec<(&'a str, serde_json::Value)>,
    pub waiting: usize,
    pub effects: Vec<&'a str>,
}

fn in_order<S: Serializer>(fields: &[(&str, serde_json::Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
}

fn active<'a>(machine: &'a Interpreter, state: &State) -> Vec<&'a str> {
    state.leaves().iter().map(|&leaf| machine.model()[leaf].stored.as_str()).collect()
}

impl<'a> RowLine<'a> {
    pub fn new(machine: &'a Interpreter, key: &'a str, row: &Row) -> Self {
        let fields = machine.model().fields.iter();
        Self {
            machine: machine.name(),
            key,
            state: machine.state_name(&row.state),
            active: active(machine, &row.state),
            data: fields.map(|field| (field.name.as_str(), value_to_json(&row.data[field.id]))).collect(),
            waiting: 0,
            effects: Vec::new(),
        }
    }

    fn cells(&self) -> [String; 6] {
        let data: Vec<_> = self.data.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let (waiting, data, effects) = (self.waiting.to_string(), data.join(" "), self.effects.join(" "));
        [self.machine, key_text(self.key), &self.state, &waiting, &data, &effects].map(one_line)
    }
}

fn key_text(key: &str) -> &str {
    if key.is_empty() { "-" } else { key }
}

fn json_line(out: &mut dyn Write, line: &impl Serialize) -> io::Result<()> {
    // One call through the vtable, not one for each token.
    let mut bytes = Vec::with_capacity(256);
    serde_json::to_writer(&mut bytes, line)?;
    bytes.push(b'\n');
    out.write_all(&bytes)
}

pub fn rows<'a>(
    out: &mut dyn Write,
    mut rows: impl Iterator<Item = RowLine<'a>> + Clone,
    format: Format,
) -> io::Result<()> {
    /// One long cell should not push every row's next column off the screen.
    const WIDEST: usize = 80;
    if format == Format::Json {
        return rows.try_for_each(|row| json_line(out, &row));
    }
    let mut widths = [0; 6];
    for cells in rows.clone().map(|row| row.cells()) {
        widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.chars().count().min(WIDEST).max(*width));
    }
    let header = ["MACHINE", "KEY", "STATE", "WAITING", "DATA", "EFFECTS"];
    let lines = [header.map(String::from)].into_iter().chain(rows.map(|row| row.cells()));
    lines.filter(|_| widths[0] > 0).try_for_each(|cells| {
        let columns = (0..header.len()).filter(|&column| widths[column] > 0);
        let padded: Vec<_> = columns.map(|at| format!("{:1$}", cells[at], widths[at].max(header[at].len()))).collect();
        writeln!(out, "{}", padded.join("  ").trim_end())
    })
}

#[derive(Serialize)]
pub struct TraceLine<'a> {
    machine: &'a str,
    key: &'a str,
    /// A timer has none.
    event: Option<&'a str>,
    verdict: Verdict,
    from: Cow<'a, str>,
    to: Cow<'a, str>,
    active: Vec<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    duplicate: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    timer: bool,
    #[serde(skip)]
    reason: Reason,
}

impl<'a> TraceLine<'a> {
    pub fn new<E>(machine: &'a Interpreter, key: &'a str, event: Option<&'a str>, outcome: &Outcome<State, E>) -> Self {
        Self {
            machine: machine.name(),
            key,
            event,
            verdict: outcome.verdict(),
            from: machine.state_name(&outcome.from()),
            to: machine.state_name(&outcome.to()),
            active: active(machine, &outcome.to()),
            replayed: false,
            duplicate: outcome.reason() == Reason::Duplicate,
            timer: event.is_none(),
            reason: outcome.reason(),
        }
    }

    pub fn print(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        if format == Format::Json {
            return json_line(out, self);
        }
        let (key, event) = (key_text(self.key), self.event.unwrap_or("a timer"));
        let again = if self.replayed { " (replayed)" } else { "" };
        let outcome = Outcome::<_, ()>::new(self.reason, &self.from, &self.to);
        writeln!(out, "{}", one_line(&format!("{} {key}  {event}{again}  {outcome}", self.machine)))
    }
}
