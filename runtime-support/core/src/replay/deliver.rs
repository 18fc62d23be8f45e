//! An event finds its place among those that a row keeps.

use alloc::vec::Vec;

use siphasher::sip::SipHasher13;

use super::effects::{crossing, of_rules};
use super::plan::{Change, Plan};
use super::refold::{Folded, Refold};
use super::rules::Rules;
use super::runner::{EntryOf, Runner};
use super::window::{Entry, Fit, Recent, Window};
use crate::codegen::StepError;
use crate::{Context, Failed, Machine, Order, Outcome, Reason, Stamp, Stepped, Verdict};

type WindowOf<M> = Window<<M as Machine>::Row, <M as Machine>::Event>;
type PlanOf<M, T> = Plan<<M as Machine>::Row, <M as Machine>::Event, <M as Machine>::Effect, T>;

/// Plans [`Machine::step`].
pub fn step<M: Rules>(
    rules: &M,
    window: &WindowOf<M>,
    event: M::Event,
    stamp: Stamp,
    context: &mut dyn Context<M::Effect>,
) -> PlanOf<M, Stepped<M>> {
    let order = rules.policy().map_or(Order::Ordered, |policy| policy.order);
    let id = context.event_id().map(|id| SipHasher13::new().hash(id.as_bytes()));
    let plan = match deliver(&mut Runner { rules, order, context }, window, &event, stamp, id) {
        Ok(plan) => plan,
        Err(error) => return Plan::unchanged(Err(Failed { error, event })),
    };
    let to = rules.state(plan.now.as_ref().unwrap_or(&window.now));
    plan.map(|reason| match reason.verdict() {
        Verdict::Apply | Verdict::Ignore => Ok(Outcome::new(reason, rules.state(&window.now), to)),
        _ => Ok(Outcome::unchanged(reason, to, event)),
    })
}

/// Plans [`Machine::settle`]. The record has covered the event, unless that is newer or a command.
pub fn settle<M: Rules>(
    rules: &M,
    window: &WindowOf<M>,
    event: M::Event,
    stamp: Stamp,
    context: &mut dyn Context<M::Effect>,
) -> PlanOf<M, Stepped<M>> {
    let is_newer = rules.policy().is_some_and(|policy| policy.order.compare(stamp, window.as_of()).is_gt());
    if is_newer || rules.is_command(&event) {
        return step(rules, window, event, stamp, context);
    }
    let state = rules.state(&window.now);
    Plan::unchanged(Ok(Outcome::new(Reason::Late, state.clone(), state)))
}

fn deliver<M: Rules>(
    runner: &mut Runner<'_, M>,
    window: &WindowOf<M>,
    event: &M::Event,
    stamp: Stamp,
    id: Option<u64>,
) -> Result<PlanOf<M, Reason>, M::Error> {
    let order = runner.order;
    let nothing = Recent::default();
    let recent = window.recent.as_deref().unwrap_or(&nothing);
    let is_local = runner.rules.is_command(event);
    let stamp = if is_local { local_stamp(recent, stamp, order) } else { stamp };
    if !is_local && let Some(reason) = out_of_reach(recent, stamp, order)? {
        return Ok(Plan::unchanged(reason));
    }
    let later = recent.entries.iter().rev().take_while(|entry| order.compare(entry.stamp, stamp).is_gt()).count();
    let place = recent.entries.len() - later;
    let mut entry = Entry { id, arrival: recent.arrivals + 1, ..Entry::new(Some(event.clone()), stamp, is_local) };
    let tied = || recent.entries.range(..place).rev().take_while(|other| is_near(&entry, other, order));
    if let Some(back) = tied().position(|other| repeats(&entry, other, order)) {
        return again(runner, window, recent, place - 1 - back);
    }
    let is_tied = tied().next().is_some();
    let is_last = later == 0 && !recent.is_forked && (!is_tied || is_local && !tied().any(Entry::is_waiting));
    runner.read_needs(&mut entry);
    if is_last {
        return append(runner, window, entry, is_tied);
    }
    let mut refold = Refold::new(window, place - usize::from(is_tied || later == 0 && place > 0));
    // What still waits may be the sender's answer to the command.
    for other in refold.entries.iter_mut().filter(|other| is_local && other.is_waiting()) {
        other.arrival = entry.arrival + 1;
    }
    let index = place - refold.from;
    refold.entries.insert(index, entry);
    refolded(runner, window, refold, index)
}

/// A command without a stamp happens now, and none happens before the base row. A version is the sender's to give.
fn local_stamp<R, E>(recent: &Recent<R, E>, given: Stamp, order: Order) -> Stamp {
    match order {
        Order::ByTime => {
            let newest = || recent.entries.back().and_then(|last| last.stamp.at);
            Stamp { at: given.at.or_else(newest).max(recent.horizon.at), ..given }
        }
        _ => {
            let fitted = recent.entries.iter().rev().find(|entry| !entry.is_waiting() && entry.event.is_some());
            Stamp { version: given.version.max(fitted.map_or(recent.as_of, |entry| entry.stamp).version), ..given }
        }
    }
}

/// The answer to an event that the base row has passed.
fn out_of_reach<R, E>(recent: &Recent<R, E>, stamp: Stamp, order: Order) -> Result<Option<Reason>, StepError> {
    if order.keep(stamp).is_none() {
        return Err(if order == Order::ByTime { StepError::MissingTime } else { StepError::MissingVersion });
    }
    Ok(match order.compare(stamp, recent.horizon) {
        core::cmp::Ordering::Greater => None,
        core::cmp::Ordering::Less if recent.is_recorded => Some(Reason::Late),
        core::cmp::Ordering::Equal if order == Order::ByVersion => Some(Reason::Late),
        _ => Some(Reason::BeforeWindow),
    })
}

/// Whether the two may be in one tie, as a command is with those before it in its second.
fn is_near<R, E>(entry: &Entry<R, E>, earlier: &Entry<R, E>, order: Order) -> bool {
    let second = |entry: &Entry<R, E>| entry.stamp.at.map(crate::Time::unix);
    entry.ties_with(earlier, order) || entry.is_local && order == Order::ByTime && second(entry) == second(earlier)
}

/// Without ids, equal events of one time are one event.
fn repeats<R, E: PartialEq>(entry: &Entry<R, E>, other: &Entry<R, E>, order: Order) -> bool {
    let is_same = || entry.id.zip(other.id).map_or_else(|| entry.event == other.event, |(id, other)| id == other);
    !entry.is_local && !other.is_local && (order == Order::ByVersion || is_same())
}

/// An event that the row has already only learns how it stands, unless a row that it needs has moved.
fn again<M: Rules>(
    runner: &mut Runner<'_, M>,
    window: &WindowOf<M>,
    recent: &Recent<M::Row, M::Event>,
    place: usize,
) -> Result<PlanOf<M, Reason>, M::Error> {
    let kept = &recent.entries[place];
    if kept.is_settled {
        return Ok(Plan::unchanged(Reason::Duplicate));
    }
    if kept.is_waiting() && kept.event.as_ref().is_some_and(|event| !runner.rules.needs(event).is_empty()) {
        let mut refold = Refold::new(window, place);
        let index = place - refold.from;
        if runner.read_needs(&mut refold.entries[index]) {
            return refolded(runner, window, refold, index);
        }
    }
    let reason = if recent.is_forked { Reason::Unsorted } else { told(runner.rules, kept, window.entries()) };
    let change = if reason.verdict().is_final() { Change::Settle(place, reason) } else { Change::None };
    Ok(Plan { change, ..Plan::unchanged(reason) })
}

/// The second announcement of an event does not fit, and has nothing to wait for.
fn told<'e, M: Rules<Row: 'e, Event: 'e>>(
    rules: &M,
    entry: &EntryOf<M>,
    mut others: impl Iterator<Item = &'e EntryOf<M>>,
) -> Reason {
    let may_be_twin = entry.fit == Fit::Waits && entry.event.as_ref().is_some_and(|event| rules.has_twins(event));
    let is_twin = may_be_twin && others.any(|other| other.fit == Fit::Applies && other.event == entry.event);
    if is_twin { Reason::Late } else { entry.fit.reason() }
}

/// It emits all that it does in an ordered machine.
fn append<M: Rules>(
    runner: &mut Runner<'_, M>,
    window: &WindowOf<M>,
    mut entry: EntryOf<M>,
    is_tied: bool,
) -> Result<PlanOf<M, Reason>, M::Error> {
    let rules = runner.rules;
    let mut row = window.now.clone();
    let mut effects = Vec::new();
    runner.catch_up(&mut row, &mut entry, &mut effects)?;
    let timed = effects.len();
    let stepped = runner.step(&mut row, &mut entry, &mut effects)?;
    entry.fit = Fit::of(stepped);
    if entry.is_local && entry.fit != Fit::Applies {
        return Ok(Plan::unchanged(stepped));
    }
    if !effects.is_empty() {
        entry.notes().timed.extend(of_rules(rules, &effects[..timed]));
        entry.notes().emitted.extend(of_rules(rules, &effects[timed..]));
    }
    let reason = told(rules, &entry, window.entries());
    entry.tell(reason);
    Ok(Plan { effects, result: reason, change: Change::Append(entry, is_tied), now: Some(row) })
}

/// `index` is the place in the fold of the event that came.
fn refolded<M: Rules>(
    runner: &mut Runner<'_, M>,
    window: &WindowOf<M>,
    mut refold: Refold<M>,
    index: usize,
) -> Result<PlanOf<M, Reason>, M::Error> {
    let rules = runner.rules;
    refold.search(runner)?;
    let is_local = refold.entries[index].is_local;
    // Past a tie that leaves only fields in doubt, later events go on.
    let is_open = refold.courses.as_ref().filter(|courses| !courses.is_one()).is_some_and(|courses| {
        let state = rules.state(&courses.all[0].row);
        let differs = courses.has_given_up || courses.all.iter().any(|course| rules.state(&course.row) != state);
        differs || !is_local && refold.is_tied(index, runner)
    });
    if is_open && is_local {
        return Ok(Plan::unchanged(Reason::Unsorted));
    }
    let Folded { row, outbox, reason } = refold.run(runner, 0, index, (!is_open).then_some(&window.now))?;
    let is_forked = refold.is_forked();
    let Refold { from, mut entries, .. } = refold;
    if is_open {
        return Ok(Plan { change: Change::Replace(from, entries, true), ..Plan::unchanged(Reason::Unsorted) });
    }
    if is_local && reason != Reason::Applied {
        return Ok(Plan::unchanged(reason));
    }
    let reason = told(rules, &entries[index], window.entries().take(from).chain(&entries));
    entries[index].tell(reason);
    let crossed = crossing(runner, &window.now, &row, entries[index].stamp);
    let effects = outbox.finish(rules, crossed);
    Ok(Plan { effects, result: reason, change: Change::Replace(from, entries, is_forked), now: Some(row) })
}
