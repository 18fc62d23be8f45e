//! A table that the user has already. No statement creates a row, or touches one when it refuses an event.
//!
//! PostgreSQL locks the row, decides, and updates. SQLite's `UPDATE` can return neither a row's old values nor
//! anything for a row that is absent, so there a statement inserts its decision into a view, whose trigger updates.

use fromset_ir::program::EventPrograms;

use super::dialect::Dialect;
use super::expr::Writer;
use super::layout::{ColumnId, KEY, RESULTS, STATE};
use super::params::subquery;
use super::plan::Plan;
use super::target::{Statement, Target};
use super::text::{atom, commas, line, lines, quoted};
use crate::diagnostic::Report;
use crate::model::Event;

/// The space keeps it from hiding the user's table.
const DECIDED: &str = "\"the decision\"";
/// To insert a `SELECT`, SQLite takes a second temporary table. Up to this many columns it is quicker to decide once for
/// each, though that grows with their square.
const FEW_COLUMNS: usize = 12;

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

    let view = view_name(target);
    let key = layout.name(KEY);
    let columns = view_columns(target, STATE..layout.columns.len());
    let assignments =
        lines(2, (STATE..layout.columns.len()).map(|it| format!("{} = NEW.{}", layout.name(it), new_name(target, it))));
    let not_unique = dialect.string(&format!("several rows of {table} have this {key}"));
    format!(
        "{added}DROP VIEW IF EXISTS {view};\n\
         CREATE VIEW {view} (\"key\", {}) AS\n  SELECT NULL{} WHERE FALSE;\n\
         CREATE TRIGGER {view} INSTEAD OF INSERT ON {view} BEGIN\n  \
           SELECT RAISE(ABORT, {not_unique}) WHERE (SELECT count(*) FROM {table} WHERE {key} = NEW.\"key\") > 1;\n  \
           UPDATE {table} SET{assignments}\n  WHERE NEW.\"writes\" AND {key} = NEW.\"key\";\n\
         END;\n",
        commas(&columns),
        ", NULL".repeat(columns.len()),
    )
}

pub fn statement(target: &Target<'_>, event: &Event, programs: &EventPrograms, report: &mut Report) -> Statement {
    let key = target.layout.name(KEY);
    let plan = Writer::new(target, event, report).on_stored_row(programs, atom!("r.{key}").nullable(true).is_null());
    let sql =
        if target.dialect == Dialect::Sqlite { through_view(target, &plan) } else { lock_then_update(target, &plan) };
    Statement { event: event.id, sql, params: plan.params.names() }
}

fn through_view(target: &Target<'_>, plan: &Plan<'_>) -> String {
    let layout = &target.layout;
    // Without the plus, SQLite's planner looks at the key, and so prepares the statement again whenever it is bound.
    let row = format!("{} AS r ON r.{} = +?1", quoted(&layout.table), layout.name(KEY));
    let columns = STATE..layout.columns.len();
    let decision = decision(target, plan, columns.clone().collect(), &row, 1);
    let view = view_name(target);
    let results = target.results(plan.emits(), None);
    if columns.len() > FEW_COLUMNS {
        return format!("INSERT INTO {view}\nSELECT\n  ?1,{decision}\nRETURNING{results}");
    }
    let values = lines(1, view_columns(target, columns).iter().map(|name| format!("(SELECT {name} FROM {DECIDED})")));
    format!(
        "WITH {DECIDED} AS NOT MATERIALIZED (\n  SELECT{decision}\n)\nINSERT INTO {view} VALUES (\n  ?1,{values}\n)\nRETURNING{results}"
    )
}

fn lock_then_update(target: &Target<'_>, plan: &Plan<'_>) -> String {
    let layout = &target.layout;
    let table = quoted(&layout.table);
    let key = layout.name(KEY);
    let written = Vec::from_iter(plan.written());
    let read = commas((0..layout.columns.len()).map(|column| layout.name(column)));
    let row = format!("(SELECT {read} FROM {table} WHERE {key} = $1 FOR NO KEY UPDATE) AS r ON TRUE");
    // As a scalar, `writes` is an error if the key is not unique.
    let update = format!(
        ", updated AS (\n  UPDATE {table} SET ({}) = (SELECT {} FROM {DECIDED})\n  \
         WHERE {key} = $1 AND (SELECT \"writes\" FROM {DECIDED})\n)",
        commas(written.iter().map(|&column| layout.name(column))),
        commas(written.iter().map(|&column| new_name(target, column))),
    );
    format!(
        "WITH {DECIDED} AS (\n  SELECT{}\n){}\nSELECT{}\nFROM {DECIDED}",
        decision(target, plan, written.clone(), &row, 1),
        if written.is_empty() { "" } else { &update },
        target.results(plan.emits(), None)
    )
}

/// What follows `SELECT` in a query for the results and the new values of `columns`. It has a row even if `r` has none.
fn decision(target: &Target<'_>, plan: &Plan<'_>, columns: Vec<ColumnId>, row: &str, depth: usize) -> String {
    let Target { layout, dialect, .. } = target;
    let initial = dialect.literal(&layout.columns[STATE].default);
    let before = &plan.before[STATE].value;
    let after = if *dialect == Dialect::Postgres { atom!("{}::text", plan.value(STATE)) } else { plan.value(STATE) };
    let states = [after.nullable(true).or_else(&initial), before.or_else(&initial)];
    let results = [plan.verdict(depth + 1)]
        .into_iter()
        .chain(states)
        .chain([target.is_unknown(plan.rejects(), before), plan.writes()]);
    let values = results.chain(columns.iter().map(|&column| plan.value(column)));
    let names = view_columns(target, columns.iter().copied());
    let items = lines(depth + 1, values.zip(names).map(|(value, name)| format!("{} AS {name}", value.bare())));

    let outer = line(depth);
    let inner = line(depth + 1);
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
