//! The machine's own table.
//!
//! Each statement is one unconditional upsert, which writes its verdict to a column in order to return it. An upsert
//! with a `WHERE` returns nothing when it refuses, and a `SELECT` after it would race.

use super::expr::Writer;
use super::layout::{ColumnId, KEY, RESULTS, STATE};
use super::params::Params;
use super::plan::Plan;
use super::text::{Sql, atom, commas, infix, line, lines, quoted};
use super::{Dialect, Statement, Target};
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

pub fn statement(target: &Target<'_>, event: &Event, report: &mut Report) -> Statement {
    let Target { layout, dialect, .. } = target;
    let (mut of_new, mut of_stored) = (Report::new(), Report::new());
    let new = Writer::new(target, event, &mut of_new).on_new_row();
    let stored = Writer::new(target, event, &mut of_stored).on_stored_row(Sql::bool(false));
    let params = new.params.union(&stored.params);
    let [verdict, state, state_before, unknown_state] = RESULTS.map(quoted);
    let names = |columns: &[ColumnId]| {
        commas(columns.iter().map(|&column| layout.name(column)).chain([verdict.clone(), state_before.clone()]))
    };

    let differs = |&column: &ColumnId| new.value(column) != dialect.literal(&layout.columns[column].default);
    let inserted: Vec<ColumnId> =
        [STATE].into_iter().chain((STATE + 1..layout.columns.len()).filter(differs)).collect();
    let updated: Vec<ColumnId> = stored.written().into_iter().collect();
    let key = if *dialect == Dialect::Postgres { atom!("$1::text") } else { dialect.placeholder(1) };
    let insert = match source(*dialect, &new, &params, 0) {
        None => format!("VALUES ({key}, {})", commas(values(&new, &inserted))),
        // Without a WHERE, SQLite would read the ON that follows as part of a join.
        Some(source) => format!("SELECT {key}, {}{source} WHERE TRUE", commas(values(&new, &inserted))),
    };
    let source = source(*dialect, &stored, &params, 1).unwrap_or_default();
    let is_unknown = target.is_unknown(infix!("{verdict} = 'reject'"), &atom!("{state}"));
    let sql = format!(
        "INSERT INTO {table} AS r ({key_column}, {inserted})\n{insert}\n\
         ON CONFLICT ({key_column}) DO UPDATE SET ({updated}) = (\n  SELECT{update}{source}\n)\n\
         RETURNING {verdict}, {state}, {state_before},\n  {is_unknown} AS {unknown_state}",
        table = quoted(&layout.table),
        key_column = layout.name(KEY),
        inserted = names(&inserted),
        update = lines(2, values(&stored, &updated)),
        updated = names(&updated),
    );
    let statement = Statement { event: event.id, sql, params: params.names() };
    report.extend(of_new.into_iter().chain(of_stored));
    statement
}

/// The new values of these columns, then the verdict and the state before.
fn values(plan: &Plan<'_>, columns: &[ColumnId]) -> Vec<String> {
    let results = [plan.verdict(), plan.before[STATE].stored.clone()];
    columns.iter().map(|&column| plan.value(column)).chain(results).map(|it| it.bare().to_owned()).collect()
}

/// The `FROM` clause that gives those values the event and the step, if they need either.
fn source(dialect: Dialect, plan: &Plan<'_>, all: &Params<'_>, depth: usize) -> Option<String> {
    let (outer, inner, fence) = (line(depth), line(depth + 1), dialect.fence());
    let event = |depth| plan.params.subquery(all, dialect, depth);
    let from = match (plan.choice(depth + 1), plan.params.is_empty()) {
        (None, true) => return None,
        (None, false) => event(depth),
        (Some(choice), true) => format!("({inner}SELECT {choice} {fence}{outer}) AS decided"),
        (Some(choice), false) => {
            format!("({inner}SELECT *, {choice}{inner}FROM {} {fence}{outer}) AS decided", event(depth + 1))
        }
    };
    Some(format!("{outer}FROM {from}"))
}
