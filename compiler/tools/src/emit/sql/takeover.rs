//! Rows that were there before the machine. Nothing tells which events they have seen, so none from before may change one.

use fromset_core::{Order, Verdict};

use super::dialect::Dialect;
use super::expr::Writer;
use super::layout::{ColumnId, STATE};
use super::plan::Tree;
use super::row::{Cell, Row};
use super::target::Target;
use super::text::{Sql, all, any, atom, case, commas, infix, quoted};

/// In `moved_by`, while `as_of` is only the time of the takeover. No event has such a name.
const TAKEN_OVER: &str = "(takeover)";
/// In `as_of`, where the sender counts: no version is known.
const NO_VERSION: i8 = -1;

/// Marks the rows that hold something, and have no stamp.
pub fn seed(target: &Target<'_>) -> String {
    let Target { matrix, layout, dialect, .. } = target;
    let Some(as_of) = layout.as_of else { return String::new() };
    let row = target.stored_row();
    let is_filled = |column: ColumnId| match layout.columns[column].is_mapped {
        true => dialect.equal(&row[column].value, &dialect.literal(&layout.columns[column].default)).not(),
        false => Sql::bool(false),
    };
    let mut writes = Vec::new();
    if let Some(moved_by) = layout.moved_by {
        // Senders round their times down, so an event of this very second is new.
        let now = match dialect {
            Dialect::Postgres => infix!("date_trunc('second', now()) - interval '1 second'"),
            Dialect::Sqlite => infix!("unixepoch() - 1"),
        };

        for (value, stamp) in target.latest_fields().filter_map(|columns| Some((columns.value, columns.stamp?))) {
            let seeded = case([(is_filled(value), row[stamp].stored.or_else(&now))], row[stamp].stored.clone());
            writes.extend((seeded != row[stamp].stored).then_some((stamp, seeded)));
        }
        writes.extend([(as_of, now), (moved_by, dialect.string(TAKEN_OVER))]);
    } else {
        writes.push((as_of, Sql::number(NO_VERSION)));
    }
    let has_moved = target.is_in(&row[STATE].value, &[matrix.initial()]).not();
    let holds_something = any(layout.fields.iter().map(|columns| is_filled(columns.value)).chain([has_moved]));
    format!(
        "UPDATE {} AS r SET {}\nWHERE {};\n",
        quoted(&layout.table),
        commas(writes.iter().map(|(column, value)| format!("{} = {}", layout.name(*column), value.bare()))),
        all([row[as_of].stored.is_null(), holds_something]).bare()
    )
}

impl Target<'_> {
    /// Whether the row is still as `seed` left it.
    pub fn is_taken_over(&self, row: &Row) -> Sql {
        match (self.layout.as_of.filter(|_| self.layout.exists), self.layout.moved_by) {
            (None, _) => Sql::bool(false),
            (_, Some(moved_by)) => row[moved_by].value.compare("=", &self.dialect.string(TAKEN_OVER)),
            (Some(as_of), None) => row[as_of].value.compare("=", &Sql::number(NO_VERSION)),
        }
    }
}

impl Writer<'_, '_> {
    /// When the event may be from before the takeover, and what it then gets: `ignore` if it would change no value even
    /// as the newest event, and otherwise `lookup`.
    pub fn before_takeover(
        &mut self,
        row: &Row,
        by_state: impl FnOnce(&mut Self, &Row, &dyn Fn(Tree) -> Tree) -> Tree,
    ) -> Option<(Sql, Tree)> {
        let target = self.target;
        let Target { machine, matrix, layout, dialect, .. } = target;
        let as_of = layout.as_of.filter(|_| layout.exists && !self.event.is_command)?;
        let is_older = match machine.order {
            Order::ByTime => self.params.read(self.stamp_param()).compare("<=", &row[as_of].value),
            _ => Sql::bool(true),
        };
        let mut unstamped = row.clone();

        let of_fields = target.latest_fields().flat_map(|columns| [columns.stamp, columns.tied]);
        for column in of_fields.chain([Some(as_of), layout.moved_by]).flatten() {
            unstamped[column] = Cell::of(Sql::null());
        }
        let holds_a_value = |column| column == STATE || layout.fields.iter().any(|it| it.value == column);
        let is_its_result = target.is_in(&row[STATE].value, &matrix.row(self.event.id).results);
        let judge = |verdict, writes: &[(ColumnId, Sql)]| {
            let changes = writes.iter().filter(|(column, _)| holds_a_value(*column));
            let differs = match verdict {
                Verdict::Apply | Verdict::Ignore => any(changes
                    .map(|(column, new)| dialect.equal(&row[*column].value, &atom!("{new}").nullable(true)).not())),
                Verdict::Retry => is_its_result.not(),
                _ => Sql::bool(true),
            };
            Tree::case([(differs, Tree::refuse(Verdict::Lookup))], Tree::refuse(Verdict::Ignore))
        };
        let tree = by_state(self, &unstamped, &|tree| tree.replacing(&judge));
        Some((all([target.is_taken_over(row), is_older]), tree))
    }
}
