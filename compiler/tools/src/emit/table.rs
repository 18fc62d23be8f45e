//! The matrix, for people and for programs. Each writer streams, since a matrix can have millions of pairs.

use std::io::{self, Write};

use serde::Serialize;

use crate::matrix::{Answer, Apply, Cell, Decision, EventRow, Matrix, Motion, Origin, PositionId};
use crate::model::{EventId, Machine};
use crate::render::printable;

const DEPENDS: &str = "depends";

/// A grid for a terminal, with a row for each state and a column for each event.
pub fn text(machine: &Machine, matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    let grid = Grid::new(machine, matrix, |text| text.to_owned(), |text| format!("{text}*"));
    let width = <str as unicode_width::UnicodeWidthStr>::width;
    let first = matrix.positions().map(|at| width(&matrix[at].name)).chain([width(&machine.name)]).max().unwrap_or(0);
    let widths: Vec<usize> = (machine.events.iter().zip(&grid.labels))
        .map(|(event, labels)| labels.iter().map(|label| width(label)).chain([width(&event.name)]).max().unwrap_or(0))
        .collect();
    let mut line = |head: &str, cells: &mut dyn Iterator<Item = &str>| {
        let mut text = String::new();
        let mut pad = |cell: &str, room: usize| {
            text.push_str(cell);
            text.extend(std::iter::repeat_n(' ', room - width(cell) + 2));
        };
        pad(head, first);
        for (cell, &room) in cells.zip(&widths) {
            pad(cell, room);
        }
        writeln!(out, "{}", text.trim_end())
    };
    line(&machine.name, &mut machine.events.iter().map(|event| event.name.as_str()))?;
    for at in matrix.positions() {
        line(&matrix[at].name, &mut grid.row(at))?;
    }
    writeln!(out, "\n* written in the source; `-> State` and `stay` are `apply`")?;
    machine.out_of_turn().iter().try_for_each(|rule| writeln!(out, "{rule}"))?;
    grid.each_depending(|pair, cases| {
        writeln!(out, "\n{pair}:")?;
        cases.iter().try_for_each(|(when, answer)| writeln!(out, "  {}: {answer}", printable(when)))
    })
}

pub fn markdown(machine: &Machine, matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    let grid = Grid::new(machine, matrix, escape_markdown, |text| format!("**{text}**"));
    writeln!(out, "# {}\n", escape_markdown(&machine.name))?;
    writeln!(
        out,
        "The verdict of each event in each state. Those in bold are written in the source; `-> State` and `stay` are `apply`.\n"
    )?;
    let mut line = |head: &str, cells: &mut dyn Iterator<Item = &str>| {
        write!(out, "| {head} |")?;
        for cell in cells {
            [" ", cell, " |"].iter().try_for_each(|part| out.write_all(part.as_bytes()))?;
        }
        writeln!(out)
    };
    let events: Vec<String> = machine.events.iter().map(|event| escape_markdown(&event.name)).collect();
    line("state", &mut events.iter().map(String::as_str))?;
    line("---", &mut events.iter().map(|_| "---"))?;
    for at in matrix.positions() {
        line(&escape_markdown(&matrix[at].name), &mut grid.row(at))?;
    }
    machine.out_of_turn().iter().try_for_each(|rule| writeln!(out, "\nFor every pair, {rule}."))?;
    let mut heading = "\n## Pairs that depend\n\n";
    grid.each_depending(|pair, cases| {
        writeln!(out, "{}- {}", std::mem::take(&mut heading), escape_markdown(pair))?;
        cases
            .iter()
            .try_for_each(|(when, answer)| writeln!(out, "  - {}: {}", escape_markdown(when), escape_markdown(answer)))
    })
}

pub const CSV_HEADER: &str = "machine,event,state,verdict,to,origin,cases\n";

/// One line for each pair, without the header.
pub fn csv(machine: &Machine, matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    for (event, at) in matrix.pairs() {
        let Pair { event: name, state, verdict, to, origin, cases: all } = Pair::new(machine, matrix, event, at);
        write!(out, "{},{name},{state},{verdict},{},{origin},", machine.name, to.unwrap_or_default())?;
        if !all.is_empty() {
            let text = matrix.describe(machine, event, at, |to| &matrix[to].name);
            // A spreadsheet would take a guard such as `-x < 0` for a formula.
            let guard = if text.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            write!(out, "\"{guard}{}\"", text.replace('"', "\"\""))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// One line for the machine.
pub fn json(machine: &Machine, matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Whole<'a> {
        machine: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        every_pair: Option<String>,
        states: Vec<&'a str>,
        events: Vec<&'a str>,
        #[serde(serialize_with = "pairs")]
        pairs: (&'a Machine, &'a Matrix),
    }
    fn pairs<S: serde::Serializer>(&(machine, matrix): &(&Machine, &Matrix), serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(matrix.pairs().map(|(event, at)| Pair::new(machine, matrix, event, at)))
    }
    let states = matrix.positions().map(|at| matrix[at].name.as_str()).collect();
    let events = machine.events.iter().map(|event| event.name.as_str()).collect();
    serde_json::to_writer(
        &mut *out,
        &Whole { machine: &machine.name, every_pair: machine.out_of_turn(), states, events, pairs: (machine, matrix) },
    )?;
    writeln!(out)
}

/// One pair as programs read it.
#[derive(Serialize)]
pub struct Pair<'a> {
    event: &'a str,
    state: &'a str,
    verdict: &'static str,
    to: Option<&'a str>,
    origin: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cases: Vec<PairCase<'a>>,
}

#[derive(Serialize)]
struct PairCase<'a> {
    when: String,
    verdict: &'static str,
    to: Option<&'a str>,
}

impl<'a> Pair<'a> {
    pub fn new(machine: &'a Machine, matrix: &'a Matrix, event: EventId, at: PositionId) -> Self {
        let target = |answer: Answer| answer.to.map(|to| matrix[to].name.as_str());
        let answer = matrix.answer(event, at);
        let cases = if answer.is_some() { Vec::new() } else { matrix.cases(event, at) };
        Self {
            event: &machine[event].name,
            state: &matrix[at].name,
            verdict: answer.map_or(DEPENDS, |answer| answer.verdict().name()),
            to: answer.and_then(target),
            origin: matrix.cell(event, at).origin.name(),
            cases: (cases.iter())
                .map(|case| PairCase {
                    when: case.when(machine),
                    verdict: case.answer.verdict().name(),
                    to: target(case.answer),
                })
                .collect(),
        }
    }
}

/// The label of each distinct cell, worked out once.
struct Grid<'a> {
    machine: &'a Machine,
    matrix: &'a Matrix,
    /// By event, and then as in `EventRow::cells`.
    labels: Vec<Vec<String>>,
}

impl<'a> Grid<'a> {
    fn new(
        machine: &'a Machine,
        matrix: &'a Matrix,
        escape: fn(&str) -> String,
        mark_written: fn(&str) -> String,
    ) -> Self {
        let label = |row: &EventRow, cell: &Cell| {
            let text = match &cell.decision {
                Decision::Apply(Apply { motion: Motion::Move(to) | Motion::Jump(to), .. }) => {
                    format!("-> {}", escape(&matrix[*to].name))
                }
                Decision::Apply(_) => "stay".to_owned(),
                other => other.settled().map_or(DEPENDS, |reason| row.told(reason).verdict().name()).to_owned(),
            };
            if cell.origin == Origin::Written { mark_written(&text) } else { text }
        };
        let rows = machine.events.iter().map(|event| matrix.row(event.id));
        let labels = rows.map(|row| row.cells.iter().map(|cell| label(row, cell)).collect()).collect();
        Self { machine, matrix, labels }
    }

    fn row(&self, at: PositionId) -> impl Iterator<Item = &str> {
        let events = self.machine.events.iter().zip(&self.labels);
        events.map(move |(event, labels)| labels[self.matrix.row(event.id).cell_of[at.index()] as usize].as_str())
    }

    /// Visits the pairs that depend on something. Those of one event that read alike are one visit.
    fn each_depending(&self, mut visit: impl FnMut(&str, &[(String, String)]) -> io::Result<()>) -> io::Result<()> {
        let Self { machine, matrix, .. } = self;
        for event in &machine.events {
            let row = matrix.row(event.id);
            let mut alike: Vec<(u32, PositionId)> =
                (matrix.positions().filter(|&at| matrix.answer(event.id, at).is_none()))
                    .map(|at| (row.cell_of[at.index()], at))
                    .collect();
            alike.sort_unstable();
            for group in alike.chunk_by(|a, b| a.0 == b.0) {
                let first = group[0].1;
                let states: Vec<&str> = group.iter().map(|&(_, at)| matrix[at].name.as_str()).collect();
                let stays = |answer: Answer| answer.rule.is_some_and(|rule| machine[rule].targets().is_empty());
                let describe =
                    |answer: Answer| if stays(answer) { "apply, and stay".to_owned() } else { answer.describe(matrix) };
                let cases: Vec<_> = matrix
                    .cases(event.id, first)
                    .iter()
                    .map(|case| (case.when(machine), describe(case.answer)))
                    .collect();
                visit(&format!("{} in {}", event.name, states.join(", ")), &cases)?;
            }
        }
        Ok(())
    }
}

pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    let text = printable(text);
    let mut previous = ' ';
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let is_inside_word = previous.is_alphanumeric() && chars.peek().is_some_and(|next| next.is_alphanumeric());
        if "\\`*[]<|&~#".contains(c) || c == '_' && !is_inside_word {
            escaped.push('\\');
        }
        escaped.push(c);
        previous = c;
    }
    escaped
}
