//! Fires a timer, and keeps a note of how far time has come.

use alloc::vec::Vec;

use super::effects::of_rules;
use super::plan::{Change, Plan};
use super::rules::Rules;
use super::runner::Runner;
use super::window::{Entry, Window};
use crate::{Context, Machine, Order, Outcome, Stamp, Time};

type Ticked<M> = Result<Option<Outcome<<M as Machine>::State, ()>>, <M as Machine>::Error>;

/// Plans [`Machine::tick`].
pub fn tick<M: Rules>(
    rules: &M,
    window: &Window<M::Row, M::Event>,
    now: Time,
    context: &mut dyn Context<M::Effect>,
) -> Plan<M::Row, M::Event, M::Effect, Ticked<M>> {
    let order = rules.policy().map_or(Order::Ordered, |policy| policy.order);
    let last = window.entries().next_back();
    let newest = order.keep(last.map_or(window.as_of(), |last| last.stamp));
    let mut entry = Entry::new(None, Stamp { at: newest.at.max(Some(now)), ..newest }, true);
    entry.arrival = window.revision() + 1;
    let mut row = window.now.clone();
    let mut effects = Vec::new();
    let mut runner = Runner { rules, order, context };
    let result = rules.tick(&mut row, now, &mut runner.lend_to_timers(&mut entry.notes, &mut effects));
    if result.is_err() || row == window.now && effects.is_empty() {
        return Plan::unchanged(result);
    }
    if !effects.is_empty() {
        entry.notes().timed.extend(of_rules(rules, &effects));
    }
    let is_tied = last.is_some_and(|last| entry.ties_with(last, order));
    Plan { effects, result, change: Change::Append(entry, is_tied), now: Some(row) }
}
