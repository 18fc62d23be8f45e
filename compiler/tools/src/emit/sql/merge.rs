//! Writes a field under its merge rule.

use std::cmp::Ordering;

use fromset_core::Order;
use fromset_core::merge::{Contest, contest};
use fromset_ir::program::{Merging, Rivalry, Target};

use super::expr::Writer;
use super::layout::ColumnId;
use super::params::Param;
use super::row::{Cell, Row};
use super::text::{Sql, all, any, case, infix};
use crate::model::{EventId, Field, Merge, Type};

impl Writer<'_, '_> {
    /// Puts the outcome in `row`, and gives the condition under which only the sender can tell it.
    pub fn write(&mut self, Target { field, merging }: &Target, new: Cell, row: &mut Row) -> Sql {
        let field = &self.target.machine[*field];
        let columns = self.target.layout.fields[field.id.index()];
        let dialect = self.dialect;
        let old = &row[columns.value].value;
        let is_first = match (columns.tied, columns.written) {
            (Some(tied), _) => row[tied].value.is_null(),
            (_, Some(written)) => row[written].value.not(),
            _ if field.merge == Some(Merge::Min) => old.is_null(),
            _ => Sql::bool(false),
        };
        // What other code put in a column was written before any event.
        let column = &self.target.layout.columns[columns.value];
        let is_first = match column.is_mapped && field.merge != Some(Merge::Latest) {
            true => all([is_first, dialect.equal(old, &dialect.literal(&column.default))]),
            false => is_first,
        };
        let present = old.clone().nullable(old.is_nullable && (columns.written.is_some() || old == &Sql::null()));
        let is_disputed = self.disputes_what_was_there(field, merging, &new.value, row);
        let (wins, is_undecided) = match (merging, columns.tied) {
            (_, Some(tied)) => self.by_order(field, merging, tied, is_first, &new.value, row),
            (Merging::ByValue(Ordering::Greater), _) => {
                (any([is_first, dialect.less(old, &new.value, &field.ty)]), Sql::bool(false))
            }
            (Merging::ByValue(_), _) => {
                (any([is_first, dialect.less(&new.value, &present, &field.ty)]), Sql::bool(false))
            }
            _ => (Sql::bool(true), Sql::bool(false)),
        };
        row[columns.value].set_if(&wins, new);
        if let Some(written) = columns.written {
            row[written] = Cell::of(Sql::bool(true));
        }
        any([is_undecided, is_disputed])
    }

    /// Other code's value in a `latest` field has no stamp, so only an event that is known to be newer may replace it.
    fn disputes_what_was_there(&mut self, field: &Field, merging: &Merging, new: &Sql, row: &Row) -> Sql {
        let (layout, dialect) = (&self.target.layout, self.dialect);
        let columns = layout.fields[field.id.index()];
        let (column, old) = (&layout.columns[columns.value], &row[columns.value].value);
        // Without stamps, no mark of the takeover guards the row, and a late event is all that can be told.
        if column.is_mapped && field.merge.is_none() && self.is_late && layout.as_of.is_none() {
            return all([dialect.equal(old, &dialect.literal(&column.default)).not(), dialect.equal(old, new).not()]);
        }
        let is_concerned = column.is_mapped && matches!(merging, Merging::Sent(Rivalry { latest: true, .. }));
        let Some(tied) = columns.tied.filter(|_| is_concerned) else { return Sql::bool(false) };
        let may_be_older = match columns.stamp.zip(layout.as_of) {
            Some((own, as_of)) => {
                self.params.read(self.stamp_param()).compare("<=", &row[own].value.or_else(&row[as_of].value))
            }
            None => Sql::bool(self.is_late),
        };
        let is_filled = dialect.equal(old, &dialect.literal(&column.default)).not();
        all([row[tied].value.is_null(), is_filled, may_be_older, dialect.equal(old, new).not()])
    }

    /// For `latest` and `earliest`: when the write wins, and when it is undecided. It updates the field's own stamp.
    fn by_order(
        &mut self,
        field: &Field,
        merging: &Merging,
        tied: ColumnId,
        is_first: Sql,
        new: &Sql,
        row: &mut Row,
    ) -> (Sql, Sql) {
        let columns = self.target.layout.fields[field.id.index()];
        let dialect = self.dialect;
        let latest =
            matches!(merging, Merging::Local { latest: true, .. } | Merging::Sent(Rivalry { latest: true, .. }));
        let rivalry = if let Merging::Sent(rivalry) = merging { Some(rivalry) } else { None };
        let kinds = row[tied].value.clone();
        let stamp = columns.stamp.map(|column| (column, self.stamp_of_write(column, rivalry.is_some(), row)));

        let (wins_outright, is_tie) = match &stamp {
            _ if rivalry.is_none() => (any([Sql::bool(latest), is_first]), Sql::bool(false)),
            None => (is_first, kinds.is_not_null()),
            Some((column, stamp)) => {
                let standing = &row[*column].value;
                let wins = match latest {
                    true => dialect.less(standing, &stamp.value, &Type::Time),
                    false => any([is_first, stamp.value.compare("<", standing)]),
                };
                (wins, stamp.value.compare("=", standing))
            }
        };

        let link = rivalry.and_then(|it| it.link.as_deref()).map(|tests| tests.each_ref().map(|it| self.expr(it, row)));
        let [was_left, is_change, has_unchanged] = link.unwrap_or_else(|| [false; 3].map(Sql::bool));
        let is_tie = all([is_tie, was_left.not()]);
        let holds = |event: EventId| dialect.contains(&kinds, &format!(",{},", self.target.machine[event].name));
        let mut wins = vec![wins_outright.clone()];
        let mut is_undecided = Vec::new();
        // The worst standing among the tied kinds decides, so each counts only when no worse one is there.
        let mut none_worse = vec![is_tie.clone()];
        let rivals = rivalry.map(rivals).unwrap_or_default();
        for (index, (standing, events)) in rivals.iter().enumerate() {
            let against_own = if *standing == Ordering::Less { is_change.clone() } else { has_unchanged.clone() };
            let own = all([against_own, holds(self.event.id)]);
            let is_there = match index + 1 == rivals.len() {
                true => Sql::bool(true),
                false => any(events.iter().copied().map(holds).chain([own])),
            };
            let decides = all(none_worse.iter().cloned().chain([is_there.clone()]));
            match contest(Ordering::Equal, [*standing], false) {
                Contest::Wins | Contest::WinsTie => wins.push(decides),
                Contest::Undecided => {
                    is_undecided.push(all([decides, dialect.equal(&row[columns.value].value, new).not()]))
                }
                Contest::Loses | Contest::LosesTie => {}
            }
            none_worse.push(is_there.not());
        }

        let name = &self.event.name;
        let alone = (wins_outright.clone(), dialect.string(&format!(",{name},")));
        let joins = all([is_tie, holds(self.event.id).not()]);
        let joined = infix!("{kinds} || {}", dialect.string(&format!("{name},")));
        row[tied] = Cell::of(case([alone, (joins, joined)], kinds.clone()));
        if let Some((column, stamp)) = stamp {
            row[column].set_if(&wins_outright, stamp);
        }
        (any(wins), any(is_undecided))
    }

    /// A command happens now, which is after everything that the row has seen.
    fn stamp_of_write(&mut self, column: ColumnId, is_sent: bool, row: &Row) -> Cell {
        if is_sent {
            return self.bound(self.stamp_param(), column);
        }
        let mut newest = Cell::of(self.params.read_if_given(self.stamp_param()));
        for seen in self.target.layout.as_of.into_iter().chain([column]) {
            let is_newer = self.dialect.less(&newest.value, &row[seen].value, &Type::Time);
            newest.set_if(&is_newer, row[seen].clone());
        }
        newest
    }

    pub fn stamp_param(&self) -> Param {
        if self.target.machine.order == Order::ByTime { Param::At } else { Param::Version }
    }
}

/// The events that write the field, by how this one stands against them in a tie, worst first.
fn rivals(Rivalry { loses_to, level_with, beats, link, .. }: &Rivalry) -> Vec<(Ordering, &Vec<EventId>)> {
    let mut rivals = vec![(Ordering::Less, loses_to), (Ordering::Equal, level_with), (Ordering::Greater, beats)];
    rivals.retain(|(_, events)| !events.is_empty() || link.is_some());
    rivals
}
