//! The matrix as a grid. Each cell names its verdict, so that colour only repeats it.

use std::fmt::{self, Write};

use fromset_compiler::matrix::{Answer, Case, Matrix};
use fromset_compiler::model::Machine;

use super::subject::{Breakable, Subject, Text};

const LEGEND: [(&str, &str); 5] = [
    ("apply", "takes effect"),
    ("ignore", "late or repeated"),
    ("retry", "early"),
    ("lookup", "ask the sender"),
    ("reject", "cannot happen"),
];

pub fn write(html: &mut String, subject: &Subject<'_>, matrix: &Matrix) -> fmt::Result {
    let machine = &subject.compiled.machine;
    html.push_str("<section class=\"matrix\">\n<h2>Matrix</h2>\n<ul class=\"legend\">\n");
    LEGEND
        .iter()
        .try_for_each(|(verdict, meaning)| writeln!(html, "<li><b class=\"{verdict}\">{verdict}</b> {meaning}</li>"))?;
    html.push_str("</ul>\n<p class=\"hint\">Written pairs are in bold. Pick a cell, or use the arrow keys, to see why it has its verdict.</p>\n");
    writeln!(html, "<div class=\"scroll\">\n<table role=\"grid\" aria-label=\"Verdicts of {}\">", Text(&machine.name))?;
    html.push_str("<thead><tr><td></td>");
    matrix.positions().try_for_each(|at| write!(html, "<th scope=\"col\">{}</th>", Breakable(&matrix[at].name)))?;
    html.push_str("</tr></thead>\n<tbody>\n");
    for event in &machine.events {
        write!(html, "<tr><th scope=\"row\">{}</th>", Breakable(&event.name))?;
        for at in matrix.positions() {
            let answer = matrix.answer(event.id, at);
            let verdict = answer.map_or("depends", |answer| answer.verdict().name());
            write!(html, "<td class=\"{verdict} {}\">", matrix.cell(event.id, at).origin.name())?;
            match answer {
                Some(answer) => outcome(html, matrix, answer)?,
                None => cases(html, machine, matrix, &matrix.cases(event.id, at))?,
            }
            html.push_str(match subject.exercised.map(|exercised| exercised.contains(&(event.id, at))) {
                Some(true) => " <small>exercised</small></td>",
                Some(false) => " <small class=\"missed\">missed</small></td>",
                None => "</td>",
            });
        }
        html.push_str("</tr>\n");
    }
    writeln!(html, "</tbody>\n</table>\n</div>\n<div class=\"why\" aria-live=\"polite\"></div>\n</section>")
}

fn outcome(html: &mut String, matrix: &Matrix, answer: Answer) -> fmt::Result {
    html.push_str(answer.verdict().name());
    answer.to.map_or(Ok(()), |to| write!(html, " → {}", Breakable(&matrix[to].name)))
}

/// A line for each case. What does not fit is in the cell's explanation.
fn cases(html: &mut String, machine: &Machine, matrix: &Matrix, cases: &[Case<'_>]) -> fmt::Result {
    const MOST_CASES: usize = 6;
    const LONGEST_CONDITION: usize = 60;
    for case in cases.iter().take(MOST_CASES) {
        let when = case.when(machine);
        let (shown, rest) = when.split_at(when.floor_char_boundary(LONGEST_CONDITION));
        let cut = if rest.is_empty() { "" } else { "…" };
        write!(html, "<p class=\"{}\"><span>{}{cut}:</span> ", case.answer.verdict().name(), Breakable(shown))?;
        outcome(html, matrix, case.answer)?;
        html.push_str("</p> ");
    }
    match cases.len().saturating_sub(MOST_CASES) {
        0 => Ok(()),
        more => write!(html, "<p>and {more} more</p>"),
    }
}
