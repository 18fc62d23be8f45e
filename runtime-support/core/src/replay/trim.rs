//! Folds a row's oldest events into its base row.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;

use super::course::{Courses, tie_at};
use super::rules::{Policy, Rules};
use super::runner::Runner;
use super::window::{KEPT_EVENTS, Recent};
use crate::{Context, Pid};

/// The entries have had all their answers.
struct Nobody;

impl<F> Context<F> for Nobody {
    fn emit(&mut self, _: F) {}

    fn state_of(&self, _: &str, _: &str) -> Option<Cow<'_, str>> {
        None
    }

    fn new_pid(&mut self, _: &str) -> Pid {
        Pid::default()
    }
}

/// An event that waits, and a tie that is open, are kept past their time for as long as there is room.
pub(super) fn trim<M: Rules>(rules: &M, policy: Policy, recent: &mut Recent<M::Row, M::Event>, now: &M::Row) {
    while let (Some(first), Some(last)) = (recent.entries.front(), recent.entries.back()) {
        let age = last.stamp.at.zip(first.stamp.at).and_then(|(last, first)| last.checked_since(first));
        let is_full = recent.entries.len() > KEPT_EVENTS;
        if !is_full && (age.is_none_or(|age| age <= policy.window) || first.is_waiting()) {
            return;
        }
        let count = match next_base(rules, policy, recent, is_full) {
            Some(count) => count,
            None if is_full => recent.entries.len(),
            None => return,
        };
        recent.horizon = policy.order.keep(recent.entries[count - 1].stamp);
        recent.is_recorded = false;
        recent.entries.drain(..count);
        match recent.entries.front_mut() {
            Some(first) => _ = first.before.get_or_insert_with(|| Box::new(now.clone())),
            None => recent.is_forked = false,
        }
    }
}

/// The place of the first entry but one before which the row is certain. That entry then has the row.
fn next_base<M: Rules>(rules: &M, policy: Policy, recent: &mut Recent<M::Row, M::Event>, must: bool) -> Option<usize> {
    if recent.entries.get(1)?.before.is_some() {
        return Some(1);
    }
    let mut runner = Runner { rules, order: policy.order, context: &mut Nobody };
    let mut courses = Courses::new(recent.entries[0].before.as_deref()?.clone());
    let mut count = 0;
    while count == 0 || must && !courses.is_one() {
        let head = recent.entries.get(count)?;
        let tied = recent.entries.range(count + 1..).take_while(|entry| entry.ties_with(head, policy.order));
        let mut entries: Vec<_> = [head].into_iter().chain(tied).map(|entry| entry.reopened()).collect();
        let tie = tie_at::<M>(&entries, 0, policy.order);
        count += entries.len();
        courses.pass(&mut runner, &mut entries, tie).ok().filter(|()| !courses.has_given_up)?;
    }
    let base = courses.is_one().then(|| courses.all.swap_remove(0).row)?;
    recent.entries.get_mut(count)?.before = Some(Box::new(base));
    Some(count)
}
