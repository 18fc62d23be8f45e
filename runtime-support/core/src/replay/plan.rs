//! What a call will do to a row, before it is done.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::refold::STRIDE;
use super::rules::Rules;
use super::trim::trim;
use super::window::{Entry, Fit, Recent, Window};
use crate::{Order, Reason, Stamp};

/// A change to a window of rows `R` and events `E`, with its effects `F` and its result `T`.
#[must_use]
pub struct Plan<R, E, F, T> {
    /// To carry out before the commit.
    pub effects: Vec<F>,
    pub(super) result: T,
    pub(super) change: Change<R, E>,
    /// The row afterwards, unless it stays as it is.
    pub(super) now: Option<R>,
}

pub(super) enum Change<R, E> {
    None,
    /// The entry at this place has its final verdict.
    Settle(usize, Reason),
    /// An entry comes last. It is `true` if it may tie with the one before.
    Append(Entry<R, E>, bool),
    /// The entries from this place on are others, and leave the row forked or not.
    Replace(usize, Vec<Entry<R, E>>, bool),
    /// The sender's record with this stamp is the base row.
    Record(Stamp),
}

impl<R, E, F, T> Plan<R, E, F, T> {
    pub(super) const fn unchanged(result: T) -> Self {
        Self { effects: Vec::new(), result, change: Change::None, now: None }
    }

    pub(super) fn map<U>(self, change_result: impl FnOnce(T) -> U) -> Plan<R, E, F, U> {
        let Self { effects, result, change, now } = self;
        Plan { effects, result: change_result(result), change, now }
    }

    /// Changes the window for which it was made.
    pub fn commit<M: Rules<Row = R, Event = E>>(self, rules: &M, window: &mut Window<R, E>) -> T {
        let (Some(policy), false) = (rules.policy(), matches!(self.change, Change::None)) else { return self.result };
        let before = self.now.map(|now| core::mem::replace(&mut window.now, now));
        let recent = &mut **window.recent.get_or_insert_default();
        match self.change {
            Change::None => {}
            Change::Settle(place, reason) => recent.entries[place].tell(reason),
            Change::Append(entry, is_tied) => {
                raise(recent, &entry, policy.order);
                append(recent, entry, before.filter(|_| !is_tied));
            }
            Change::Replace(from, entries, is_forked) => {
                recent.entries.truncate(from);
                for entry in entries {
                    raise(recent, &entry, if before.is_some() { policy.order } else { Order::Ordered });
                    recent.entries.push_back(entry);
                }
                recent.is_forked = is_forked;
            }
            Change::Record(stamp) => {
                let arrivals = recent.arrivals + 1;
                *recent = Recent { as_of: stamp, horizon: stamp, is_recorded: true, arrivals, ..Recent::default() };
            }
        }
        trim(rules, policy, recent, &window.now);
        self.result
    }
}

fn append<R, E>(recent: &mut Recent<R, E>, mut entry: Entry<R, E>, before: Option<R>) {
    // One tick may fire many timers.
    if let Some(last) = recent.entries.back_mut()
        && (last.event.is_none() && entry.event.is_none() && last.stamp == entry.stamp)
    {
        if let Some(notes) = entry.notes {
            last.notes().timed.extend(notes.timed);
        }
        return;
    }
    let has_one_near = recent.entries.iter().rev().take(STRIDE - 1).any(|near| near.before.is_some());
    entry.before = before.filter(|_| !has_one_near && !recent.is_forked).map(Box::new);
    recent.entries.push_back(entry);
}

/// An order without stamps leaves `as_of` alone.
fn raise<R, E>(recent: &mut Recent<R, E>, entry: &Entry<R, E>, order: Order) {
    recent.arrivals = recent.arrivals.max(entry.arrival);
    if !entry.is_local && entry.fit == Fit::Applies && order.compare(entry.stamp, recent.as_of).is_gt() {
        recent.as_of = order.keep(entry.stamp);
    }
}
