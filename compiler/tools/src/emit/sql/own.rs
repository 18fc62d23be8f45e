//! The machine's own table.
//!
//! Each statement is one unconditional upsert, which writes its verdict to a column in order to return it. An upsert
//! with a `WHERE` returns nothing when it refuses, and a `SELECT` after it would race.

use fromset_ir::program::EventPrograms;

use super::dialect::Dialect;
use super::expr::Writer;
use super::layout::{ColumnId, KEY, RESULTS, STATE};
use super::params::{Input, subquery};
use super::plan::Plan;
use super::target::{Statement, Target};
use super::text::{Sql, atom, commas, infix, line, lines, quoted};
use crate::diagnostic::Report;
use crate::model::{Event, Type};

pub fn schema(Target { layout, dialect, .. }: &Target<'_>) -> String {
    let text = dialect.column_type(&Type::String);
    let key = format!("{} {text} PRIMARY KEY", layout.name(KEY));
    let kept = layout.columns[STATE..].iter().map(|column| column.definition(*dialect));
    let results = [RESULTS[0], RESULTS[2]].map(|name| format!("{} {text}", quoted(name)));
    let columns = lines(1, [key].into_iter().chain(kept).chain(results));
    let storage = if *dialect == Dialect::Sqlite { " WITHOUT ROWID" } else { "" };
    format!("CREATE TABLE IF NOT EXISTS {} ({columns}\n){storage};\n", quoted(&layout.table))
}

pub fn statement(target: &Target<'_>, event: &Event, programs: &EventPrograms, report: &mut Report) -> Statement {
    let Target { layout, dialect, .. } = target;
    let new = Writer::new(target, event, report).on_new_row(programs);
    let stored = Writer::new(target, event, report).on_stored_row(programs, Sql::bool(false));
    let stored = if target.machine.numbers(event.id).is_some() { stored } else { stored.inlined() };
    let params = new.params.union(&stored.params);
    let [verdict, state, state_before, _] = RESULTS.map(quoted);
    let names = |columns: &[ColumnId]| -> Vec<String> {
        columns.iter().map(|&column| layout.name(column)).chain([verdict.clone(), state_before.clone()]).collect()
    };

    let differs = |&column: &ColumnId| new.value(column) != dialect.literal(&layout.columns[column].default);
    let inserted: Vec<_> = [STATE].into_iter().chain((STATE + 1..layout.columns.len()).filter(differs)).collect();
    let insert = insert(*dialect, &new, &inserted, &new.params.inputs(&params, *dialect));

    let mut inputs = stored.params.inputs(&params, *dialect);
    // A value that the new row holds need not be read a second time.
    for input in &mut inputs {
        if let Some(&column) = inserted.iter().find(|&&column| new.value(column).bare() == input.alias) {
            input.value = atom!("excluded.{}", layout.name(column));
        }
    }
    let updated: Vec<ColumnId> = stored.written().into_iter().collect();
    let update = match source(*dialect, &stored, &inputs, 1) {
        None => {
            lines(1, names(&updated).iter().zip(values(&stored, &updated, 1)).map(|(to, it)| format!("{to} = {it}")))
        }
        Some(source) => {
            format!(" ({}) = (\n  SELECT{}{source}\n)", commas(names(&updated)), lines(2, values(&stored, &updated, 2)))
        }
    };

    let table = quoted(&layout.table);
    let key = layout.name(KEY);
    let inserted = commas(names(&inserted));
    let is_unknown = target.is_unknown(infix!("{verdict} = 'reject'"), &atom!("{state}"));
    let sql = format!(
        "INSERT INTO {table} AS r ({key}, {inserted})\n{insert}\nON CONFLICT ({key}) DO UPDATE SET{update}\n\
         RETURNING{}",
        target.results(new.emits() || stored.emits(), Some(is_unknown))
    );
    Statement { event: event.id, sql, params: params.names() }
}

/// The `VALUES` or the `SELECT` that gives a new row.
fn insert(dialect: Dialect, plan: &Plan<'_>, columns: &[ColumnId], inputs: &[Input]) -> String {
    let key = if dialect == Dialect::Postgres { "$1::text" } else { "?1" };
    let values = values(plan, columns, 0);
    let Some(source) = source(dialect, plan, inputs, 0) else { return format!("VALUES ({key}, {})", commas(values)) };
    // SQLite would put the result of a SELECT in a temporary table, which costs more than reading a value twice.
    let spelt_out = values.iter().map(|value| match inputs.iter().find(|input| value.contains(&input.alias)) {
        Some(input) => (*value == input.alias).then(|| input.value.bare()),
        None => Some(value.as_str()),
    });
    match spelt_out.collect::<Option<Vec<_>>>().filter(|_| dialect == Dialect::Sqlite && plan.choice(0).is_none()) {
        Some(values) => format!("VALUES ({}\n)", lines(1, [key].into_iter().chain(values))),
        // Without a WHERE, SQLite would read the ON that follows as part of a join.
        None => format!("SELECT {key}, {}{source} WHERE TRUE", commas(&values)),
    }
}

/// The new values of these columns, then the verdict and the state before.
fn values(plan: &Plan<'_>, columns: &[ColumnId], depth: usize) -> Vec<String> {
    let results = [plan.verdict(depth), plan.before[STATE].stored.clone()];
    columns.iter().map(|&column| plan.value(column)).chain(results).map(|it| it.bare().to_owned()).collect()
}

/// The `FROM` clause that gives those values the event and the step, if they need either.
fn source(dialect: Dialect, plan: &Plan<'_>, inputs: &[Input], depth: usize) -> Option<String> {
    let outer = line(depth);
    let inner = line(depth + 1);
    let fence = dialect.fence();
    let event = |depth| subquery(inputs, dialect, depth);
    let from = match (plan.choice(depth + 1), inputs.is_empty()) {
        (None, true) => return None,
        (None, false) => event(depth),
        (Some(choice), true) => format!("({inner}SELECT {choice} {fence}{outer}) AS decided"),
        (Some(choice), false) => {
            format!("({inner}SELECT *, {choice}{inner}FROM {} {fence}{outer}) AS decided", event(depth + 1))
        }
    };
    Some(format!("{outer}FROM {from}"))
}
