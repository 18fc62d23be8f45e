//! The statement that answers a `lookup`, by writing the sender's record to the row.

use fromset_core::{OWN_FIELD, Order};

use fromset_ir::program::{Lowering, Side};

use super::dialect::Dialect;
use super::emitted::Emitted;
use super::expr::Writer;
use super::layout::{ColumnId, KEY, STATE};
use super::params::checked;
use super::row::Cell;
use super::target::Target;
use super::text::{Sql, all, any, atom, case, lines, quoted};
use crate::diagnostic::Report;
use crate::matrix::PositionId;
use crate::model::{Field, IntType, Machine, Merge, Type};

/// The space keeps it from hiding the user's table.
const CROSSED: &str = "\"the effects\"";

/// It returns the row's `state` and, if the machine has any, the `effects` of the states that it has left and entered; or no row if it has changed nothing.
#[derive(Clone, Debug)]
pub struct Settle {
    pub sql: String,
    /// The name of each placeholder, in order.
    pub params: Vec<String>,
}

/// A record has the fields that the sender's events write, but for sums, which count events.
fn is_in_record(machine: &Machine, field: &Field) -> bool {
    field.merge != Some(Merge::Sum) && !field.name.starts_with(OWN_FIELD) && machine.is_sent(field.id)
}

/// The effects of the `exit` blocks that the row leaves, innermost first, and then those of the `enter` blocks.
fn crossed(target: &Target<'_>, writes: &[(ColumnId, Sql)], before: &Sql, after: &Sql) -> Option<Sql> {
    let Target { compiled, machine, matrix, dialect, .. } = target;
    let mut report = Report::new();
    let mut writer = Writer::new(target, machine.events.first()?, &mut report);
    writer.is_without_event = true;
    let (old, mut new) = (target.stored_row(), target.stored_row());
    for (column, value) in writes.iter().filter(|(column, _)| !target.keeps_form(*column)) {
        new[*column] = Cell::of(value.clone());
    }
    let leaving =
        machine.states.iter().rev().filter(|it| !it.exit.is_empty()).map(|it| (it.id, Side::Exit, before, after, &old));
    let entering =
        machine.states.iter().filter(|it| !it.enter.is_empty()).map(|it| (it.id, Side::Enter, after, before, &new));
    let mut emitted = Emitted::default();
    for (state, side, inside, outside, row) in leaving.chain(entering) {
        let is_active = |at: &_| matrix[*at].leaves.iter().any(|&leaf| machine.lineage(leaf).any(|it| it == state));
        let positions: Vec<PositionId> = matrix.positions().filter(is_active).collect();
        let crosses = all([target.is_in(inside, &positions), target.is_in(outside, &positions).not()]);
        let own = writer.emitted_by(&Lowering(compiled).action(side.action(state)), &mut row.clone()).1;
        emitted.choose(vec![(crosses, own)], &Emitted::default(), *dialect);
    }
    emitted.array("", *dialect)
}

pub fn statement(target: &Target<'_>) -> Settle {
    let Target { machine, matrix, layout, dialect, .. } = target;
    let row = target.stored_row();
    let mut params = vec!["key".to_owned()];
    // Gives the value to compute with, and the value as it was bound.
    let mut bind = |name: &str, ty: &Type, is_required| {
        params.push(if params.iter().any(|it| it == name) { format!("data.{name}") } else { name.to_owned() });
        let bound = dialect.placeholder(params.len());
        (checked(*dialect, &bound, ty, name, is_required).nullable(!is_required), bound.nullable(!is_required))
    };
    let stored = |column, (value, bound): &(Sql, Sql)| if target.keeps_form(column) { bound } else { value }.clone();
    let before = bind("state_before", &Type::String, true).0;
    let state = bind("state", &Type::String, true).0;
    let stamp = layout.as_of.map(|_| match machine.order {
        Order::ByTime => bind("at", &Type::Time, true),
        _ => bind("version", &Type::Int(IntType::I64), true),
    });

    // A record that answers an event from before the takeover leaves the row as guarded against the next such event.
    let is_still_taken_over = match (layout.as_of.filter(|_| layout.moved_by.is_some()), &stamp) {
        (Some(as_of), Some(stamp)) => all([target.is_taken_over(&row), stamp.0.compare("<=", &row[as_of].value)]),
        _ => Sql::bool(false),
    };
    let unless_taken_over = |kept: &Sql, new| case([(is_still_taken_over.clone(), kept.clone())], new);
    let names: Vec<&str> = matrix.positions().map(|at| matrix[at].stored.as_str()).collect();
    // Literals take the type of the column, which may be an enum.
    let arms: String = names.iter().map(|name| format!(" WHEN {0} THEN {0}", dialect.string(name))).collect();
    let mut writes = vec![(STATE, atom!("CASE {state}{arms} ELSE {} END", row[STATE].stored))];
    writes.extend(
        layout
            .as_of
            .zip(stamp.as_ref())
            .map(|(as_of, stamp)| (as_of, unless_taken_over(&row[as_of].stored, stored(as_of, stamp)))),
    );
    writes.extend(layout.moved_by.map(|column| (column, unless_taken_over(&row[column].stored, Sql::null()))));
    for (field, columns) in machine.fields.iter().zip(&layout.fields).filter(|it| is_in_record(machine, it.0)) {
        let given = bind(&field.name, field.ty.innermost(), false);
        let takes_null = matches!(field.ty, Type::Option(_)) && !field.ignores_null();
        let is_written = if takes_null { Sql::bool(true) } else { given.0.is_not_null() };
        let mut write = |column: usize, new| {
            writes.push((column, case([(is_written.clone(), new)], row[column].stored.clone())));
        };
        write(columns.value, stored(columns.value, &given));
        if let Some((column, stamp)) = columns.stamp.zip(stamp.as_ref()) {
            let taken_over_at = layout.as_of.map_or_else(Sql::null, |as_of| row[as_of].value.clone());
            write(
                column,
                if field.merge == Some(Merge::Latest) {
                    unless_taken_over(&taken_over_at, stamp.0.clone())
                } else {
                    Sql::null()
                },
            );
        }
        columns.tied.into_iter().for_each(|column| write(column, dialect.string(",")));
        columns.written.into_iter().for_each(|column| write(column, Sql::bool(true)));
    }

    let stamps = target.latest_fields().filter_map(|columns| columns.stamp).chain(layout.as_of);
    let is_newest = stamp.map_or(Sql::bool(true), |(stamp, _)| {
        all(stamps.map(|column| any([row[column].value.is_null(), row[column].value.compare("<=", &stamp)])))
    });
    let initial = dialect.literal(&layout.columns[STATE].default);
    let fits = all([
        row[STATE].value.or_else(&initial).compare("=", &before),
        dialect.one_of(&state, &names),
        any([target.is_taken_over(&row), is_newest]),
    ]);
    let returned = if *dialect == Dialect::Postgres { "::text" } else { "" };
    let [mut head, mut first, mut effects] = [const { String::new() }; 3];
    match crossed(target, &writes, &before, &state) {
        _ if machine.effects.is_empty() => {}
        None => effects = ", '[]' AS \"effects\"".to_owned(),
        // `RETURNING` sees only the new row, so they are worked out before it is written.
        Some(array) => {
            let (table, key) = (quoted(&layout.table), layout.name(KEY));
            head = format!(
                "WITH {CROSSED} AS MATERIALIZED (\n  SELECT {} AS \"effects\"\n  FROM {table} AS r WHERE r.{key} = {}\n)\n",
                array.bare(),
                dialect.placeholder(1)
            );
            first = format!(" AND EXISTS (SELECT 1 FROM {CROSSED})");
            effects = format!(", (SELECT \"effects\" FROM {CROSSED}) AS \"effects\"");
        }
    }
    let sql = format!(
        "{head}UPDATE {} AS r SET{}\nWHERE r.{} = {} AND {fits}{first}\nRETURNING {}{returned} AS \"state\"{effects}",
        quoted(&layout.table),
        lines(1, writes.iter().map(|(column, value)| format!("{} = {}", layout.name(*column), value.bare()))),
        layout.name(KEY),
        dialect.placeholder(1),
        layout.name(STATE),
    );
    Settle { sql, params }
}
