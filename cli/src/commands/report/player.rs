//! The controls with which a reader delivers events.

use std::fmt::{self, Write};

use fromset_compiler::matrix::Matrix;
use fromset_compiler::model::Machine;
use fromset_core::Order;

use super::subject::Text;
use super::table::Table;

pub fn write(html: &mut String, machine: &Machine, matrix: &Matrix, table: &Table<'_>) -> fmt::Result {
    html.push_str("<section class=\"player\">\n<h2>Deliver events</h2>\n");
    let start = Text(&matrix[matrix.initial()].name);
    writeln!(html, "<p class=\"now\">The row is in <strong>{start}</strong><span class=\"as-of\"></span></p>")?;
    html.push_str("<div class=\"events\" role=\"group\" aria-label=\"Events\">\n");
    machine
        .events
        .iter()
        .try_for_each(|event| writeln!(html, "<button type=\"button\">{}</button>", Text(&event.name)))?;
    html.push_str("</div>\n<div class=\"timers\"></div>\n");
    if machine.delivery().has_stamps() {
        let stamp = match machine.delivery() {
            Order::ByTime => "Time",
            Order::BySequence => "Number",
            _ => "Version",
        };
        writeln!(
            html,
            "<label>{stamp} of the next event <input class=\"stamp\" type=\"number\" min=\"0\" value=\"1\"></label>"
        )?;
    }
    for question in &table.questions {
        write!(html, "<label><code>{}</code> <select class=\"question\">", Text(&question.text))?;
        question.answers.iter().try_for_each(|answer| write!(html, "<option>{answer}</option>"))?;
        html.push_str("</select></label>\n");
    }
    html.push_str("<p class=\"held\" hidden></p>\n<form class=\"resync\" hidden><label>The sender says <select>");
    matrix.positions().try_for_each(|at| write!(html, "<option>{}</option>", Text(&matrix[at].name)))?;
    html.push_str("</select></label> <button>Resync</button></form>\n");
    html.push_str("<ol class=\"log\" role=\"log\" tabindex=\"0\" aria-label=\"Deliveries\"></ol>\n");
    html.push_str("<button type=\"button\" class=\"reset\">Start again</button>\n");
    if !machine.fields.is_empty() {
        html.push_str("<p class=\"hint\">This follows the state, and keeps no data.</p>\n");
    }
    if machine.replay().is_some() {
        html.push_str("<p class=\"hint\">This takes events with one stamp in the order in which they come.</p>\n");
    }
    writeln!(html, "</section>")
}
