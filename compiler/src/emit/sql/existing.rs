//! A table that the user has already. No statement creates a row, or touches one when it refuses an event.
//!
//! PostgreSQL locks the row, decides, and updates. SQLite's `UPDATE` can return neither a row's old values nor
//! anything for a row that is absent, so there a statement inserts its decision into a view, whose trigger updates.

use super::expr::Writer;
use super::layout::{ColumnId, KEY, RESULTS, STATE};
use super::params::subquery;
use super::plan::Plan;
use super::text::{atom, commas, line, lines, quoted};
use super::{Dialect, Statement, Target};
use crate::diagnostic::Report;
use crate::model::Event;

pub fn schema(target: &Target<'_>, alter: bool) -> String {
    let Target { layout, dialect, .. } = target;
    let table = quoted(&layout.table);
    let added = layout.columns[STATE + 1..].iter().filter(|_| alter);
    if *dialect == Dialect::Postgres {
        let added = lines(1, added.map(|it| format!("ADD COLUMN IF NOT EXISTS {}", it.definition(*dialect))));
        return if added.is_empty() { added } else { format!("ALTER TABLE {table}{added};\n") };
    }
    // SQLite has no IF NOT EXISTS here, so a column is taken to be missing unless the `table` block names it.
    let added = added.filter(|column| !column.is_mapped);
    let added: String =
        added.map(|it| format!("ALTER TABLE {table} ADD COLUMN {};\n", it.definition(*dialect))).collect();

    let (view, key) = (view_name(target), layout.name(KEY));
    let columns = view_columns(target, STATE..layout.columns.len());
    let assignments = lines(2, (STATE..layout.columns.len()).map(|it| assignment(target, it, "NEW")));
    let not_unique = dialect.string(&format!("several rows of {table} have this {key}"));
    format!(
        "{added}DROP VIEW IF EXISTS {view};\n\
         CREATE VIEW {view} (\"key\", {}) AS\n  SELECT NULL{} WHERE FALSE;\n\
         CREATE TRIGGER {view} INSTEAD OF INSERT ON {view} WHEN NEW.\"writes\" BEGIN\n  \
           UPDATE {table} SET{assignments}\n  WHERE {key} = NEW.\"key\";\n  \
           SELECT RAISE(ABORT, {not_unique}) WHERE changes() > 1;\n\
         END;\n",
        commas(&columns),
        ", NULL".repeat(columns.len()),
    )
}

pub fn statement(target: &Target<'_>, event: &Event, report: &mut Report) -> Statement {
    let Target { layout, dialect, .. } = target;
    let (table, key, results) = (quoted(&layout.table), layout.name(KEY), commas(RESULTS.map(quoted)));
    let plan = Writer::new(target, event, report).on_stored_row(atom!("r.{key}").nullable(true).is_null());
    let sql = if *dialect == Dialect::Sqlite {
        let (columns, row) = (STATE..layout.columns.len(), format!("{table} AS r ON r.{key} = ?1"));
        let decision = decision(target, &plan, columns.collect(), &row, 0);
        format!("INSERT INTO {}\nSELECT\n  ?1 AS \"key\",{decision}\nRETURNING {results}", view_name(target))
    } else {
        let written: Vec<ColumnId> = plan.written().into_iter().collect();
        let assignments = lines(2, written.iter().map(|&column| assignment(target, column, "decided")));
        // As a scalar, `writes` is an error if the key is not unique.
        let update = format!(
            ", updated AS (\n  UPDATE {table} AS r SET{assignments}\n  \
             FROM decided WHERE r.{key} = $1 AND (SELECT \"writes\" FROM decided)\n)"
        );
        format!(
            "WITH locked AS (\n  SELECT {} FROM {table} WHERE {key} = $1 FOR NO KEY UPDATE\n\
             ), decided AS (\n  SELECT{}\n){}\nSELECT {results} FROM decided",
            commas((0..layout.columns.len()).map(|column| layout.name(column))),
            decision(target, &plan, written.clone(), "locked AS r ON TRUE", 1),
            if written.is_empty() { "" } else { &update },
        )
    };
    Statement { event: event.id, sql, params: plan.params.names() }
}

/// What follows `SELECT` in a query for the results and the new values of `columns`. It has a row even if `r` has none.
fn decision(target: &Target<'_>, plan: &Plan<'_>, columns: Vec<ColumnId>, row: &str, depth: usize) -> String {
    let Target { layout, dialect, .. } = target;
    let (initial, before) = (dialect.literal(&layout.columns[STATE].default), &plan.before[STATE].value);
    let after = if *dialect == Dialect::Postgres { atom!("{}::text", plan.value(STATE)) } else { plan.value(STATE) };
    let states = [after.nullable(true).or_else(&initial), before.or_else(&initial)];
    let results = [plan.verdict(depth + 1)]
        .into_iter()
        .chain(states)
        .chain([target.is_unknown(plan.rejects(), before), plan.writes()]);
    let values = results.chain(columns.iter().map(|&column| plan.value(column)));
    let names = view_columns(target, columns.iter().copied());
    let items = lines(depth + 1, values.zip(names).map(|(value, name)| format!("{} AS {name}", value.bare())));

    let (outer, inner) = (line(depth), line(depth + 1));
    let read = commas((STATE..layout.columns.len()).map(|column| format!("r.{}", layout.name(column))));
    let choice = plan.choice(depth + 1).map(|choice| format!(", {choice}")).unwrap_or_default();
    let event = subquery(&plan.params.inputs(&plan.params, *dialect), *dialect, depth + 1);
    let fence = dialect.fence();
    format!(
        "{items}{outer}FROM ({inner}SELECT event.*, {read}{choice}{inner}FROM {event} LEFT JOIN {row} {fence}{outer}) AS r"
    )
}

fn view_name(target: &Target<'_>) -> String {
    quoted(&format!("{}_{}_step", target.layout.table, target.machine.snake_name()))
}

/// The results, whether the step writes, and the new value of each of `columns`.
fn view_columns(target: &Target<'_>, columns: impl Iterator<Item = ColumnId>) -> Vec<String> {
    RESULTS.into_iter().chain(["writes"]).map(quoted).chain(columns.map(|column| new_name(target, column))).collect()
}

fn new_name(target: &Target<'_>, column: ColumnId) -> String {
    quoted(&format!("new.{}", target.layout.columns[column].name))
}

fn assignment(target: &Target<'_>, column: ColumnId, from: &str) -> String {
    format!("{} = {from}.{}", target.layout.name(column), new_name(target, column))
}
