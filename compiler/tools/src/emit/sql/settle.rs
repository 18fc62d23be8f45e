//! The statement that answers a `lookup`, by writing the sender's record to the row.

use fromset_core::{OWN_FIELD, Order};

use super::dialect::Dialect;
use super::layout::{KEY, STATE};
use super::params::checked;
use super::target::Target;
use super::text::{Sql, all, any, atom, case, lines, quoted};
use crate::model::{Field, IntType, Machine, Merge, Rule, Type};

/// It returns the row's `state`, or no row if it has changed nothing.
#[derive(Clone, Debug)]
pub struct Settle {
    pub sql: String,
    /// The name of each placeholder, in order.
    pub params: Vec<String>,
}

/// A record has the fields that the sender's events write, but for sums, which count events.
fn is_in_record(machine: &Machine, field: &Field) -> bool {
    let writes = |rule: &Rule| {
        rule.event().is_some_and(|event| !machine[event].is_command)
            && rule.block.iter().any(|statement| statement.field() == Some(field.id))
    };
    field.merge != Some(Merge::Sum) && !field.name.starts_with(OWN_FIELD) && machine.rules.iter().any(writes)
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

    let names: Vec<&str> = matrix.positions().map(|at| matrix[at].stored.as_str()).collect();
    // Literals take the type of the column, which may be an enum.
    let arms: String = names.iter().map(|name| format!(" WHEN {0} THEN {0}", dialect.string(name))).collect();
    let mut writes = vec![(STATE, atom!("CASE {state}{arms} ELSE {} END", row[STATE].stored))];
    writes.extend(layout.as_of.zip(stamp.as_ref()).map(|(as_of, stamp)| (as_of, stored(as_of, stamp))));
    writes.extend(layout.moved_by.map(|column| (column, Sql::null())));
    for (field, columns) in machine.fields.iter().zip(&layout.fields).filter(|it| is_in_record(machine, it.0)) {
        let given = bind(&field.name, field.ty.innermost(), false);
        let takes_null = matches!(field.ty, Type::Option(_)) && !field.ignores_null();
        let is_written = if takes_null { Sql::bool(true) } else { given.0.is_not_null() };
        let mut write = |column: usize, new| {
            writes.push((column, case([(is_written.clone(), new)], row[column].stored.clone())));
        };
        write(columns.value, stored(columns.value, &given));
        if let Some((column, stamp)) = columns.stamp.zip(stamp.as_ref()) {
            write(column, if field.merge == Some(Merge::Latest) { stamp.0.clone() } else { Sql::null() });
        }
        columns.tied.into_iter().for_each(|column| write(column, dialect.string(",")));
        columns.written.into_iter().for_each(|column| write(column, Sql::bool(true)));
    }

    let stamps = layout.fields.iter().zip(&machine.fields).filter(|(_, field)| field.merge == Some(Merge::Latest));
    let stamps = stamps.filter_map(|(columns, _)| columns.stamp).chain(layout.as_of);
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
    let sql = format!(
        "UPDATE {} AS r SET{}\nWHERE r.{} = {} AND {fits}\nRETURNING {}{returned} AS \"state\"",
        quoted(&layout.table),
        lines(1, writes.iter().map(|(column, value)| format!("{} = {}", layout.name(*column), value.bare()))),
        layout.name(KEY),
        dialect.placeholder(1),
        layout.name(STATE),
    );
    Settle { sql, params }
}
