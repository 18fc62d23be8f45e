//! The sender's record becomes the base row.

use alloc::vec::Vec;

use super::effects::{Outbox, crossing};
use super::plan::{Change, Plan};
use super::refold::{Folded, Refold};
use super::rules::Rules;
use super::runner::Runner;
use super::window::{Fit, Window};
use crate::{Context, Order, Reason, ResyncError, Stamp};

/// Plans [`Machine::resync`](crate::Machine::resync). The events that still wait are their driver's to deliver again.
pub fn resync<M: Rules>(
    rules: &M,
    window: &Window<M::Row, M::Event>,
    record: M::Record,
    stamp: Stamp,
    context: &mut dyn Context<M::Effect>,
) -> Plan<M::Row, M::Event, M::Effect, Result<(), ResyncError>> {
    let order = rules.policy().map_or(Order::Ordered, |policy| policy.order);
    if order.compare(stamp, window.as_of()).is_lt() {
        return Plan::unchanged(Err(ResyncError::Stale));
    }
    let mut runner = Runner { rules, order, context };
    let take = |runner: &mut Runner<'_, M>, mut row: M::Row| {
        rules.resync(&mut row, record.clone(), stamp, &mut runner.lend(&mut None, &mut Vec::new())).map(|()| row)
    };
    let taken = take(&mut runner, window.now.clone()).and_then(|row| {
        let chosen = choose(&mut runner, window, &row).map_err(|_| ResyncError::Rejected(Reason::GuardFailed))?;
        let Some((folded, newest)) = chosen else { return Ok((row, Outbox::new(), stamp)) };
        Ok((
            take(&mut runner, folded.row)?,
            folded.outbox,
            core::cmp::max_by(stamp, newest, |a, b| order.compare(*a, *b)),
        ))
    });
    match taken {
        Ok((row, outbox, stamp)) => {
            let effects = outbox.finish(rules, crossing(&mut runner, &window.now, &row, stamp));
            Plan { effects, result: Ok(()), change: Change::Record(order.keep(stamp)), now: Some(row) }
        }
        Err(error) => Plan::unchanged(Err(error)),
    }
}

/// Of the orders of an open tie, the one that ends most like the record, with the stamp of its newest event. Its
/// events then emit their effects, and write the fields that the record leaves out.
fn choose<M: Rules>(
    runner: &mut Runner<'_, M>,
    window: &Window<M::Row, M::Event>,
    recorded: &M::Row,
) -> Result<Option<(Folded<M>, Stamp)>, M::Error> {
    let rules = runner.rules;
    if !window.recent.as_ref().is_some_and(|recent| recent.is_forked) {
        return Ok(None);
    }
    let mut refold = Refold::new(window, window.kept());
    refold.search(runner)?;
    let courses = refold.courses.as_ref().map_or(&[][..], |courses| &courses.all);
    let is_same = courses.iter().position(|course| course.row == *recorded);
    let course = is_same.or_else(|| courses.iter().position(|it| rules.state(&it.row) == rules.state(recorded)));
    let folded = refold.run(runner, course.unwrap_or(0), 0, Some(&window.now))?;
    let newest = refold.entries.iter().rfind(|entry| !entry.is_local && entry.fit == Fit::Applies);
    Ok(Some((folded, newest.map_or(Stamp::NONE, |entry| entry.stamp))))
}
