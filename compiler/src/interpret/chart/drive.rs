//! Carries out the engine's actions.

use std::time::Duration;

use fromset_core::chart::{Action, Run, bits};
use fromset_core::{Reason, Stamp, Time};

use super::chart;
use crate::chart::{Place, block_of, node};
use crate::interpret::{Event, Halt, Record, Scope, Step};
use crate::matrix::written_reason;
use crate::model::{RuleId, Trigger, Value};

/// How a run begins.
#[derive(Clone, Copy)]
pub(super) enum Opening<'a> {
    Start,
    Event(&'a Event),
    Timer(u32),
    Jump(&'a [u64], RuleId, &'a Event),
    Resync(&'a [u64], &'a Record),
}

/// A step of a statechart in the making. Drop it, and nothing has happened.
pub(super) struct Driver<'a> {
    pub step: Step<'a>,
    pub place: Place,
    pub stamp: Stamp,
}

impl<'a> Driver<'a> {
    pub fn new(step: Step<'a>, place: Place, stamp: Stamp) -> Self {
        Self { step, place, stamp }
    }

    /// Runs one macrostep, and tells whether the row moved.
    pub fn run(&mut self, opening: Opening<'_>) -> Result<bool, Halt> {
        let (step, stamp) = (&mut self.step, self.stamp);
        let (machine, plan) = (step.interpreter.model(), chart(step.interpreter).plan());
        let (place, scratch) = (self.place.lend(), &mut vec![0; plan.scratch()]);
        let (mut run, mut event, mut record) = match opening {
            Opening::Start => (Run::start(&plan, place, scratch), None, None),
            Opening::Event(event) => (Run::trigger(&plan, place, scratch, event.kind.0), Some(event), None),
            Opening::Timer(trigger) => (Run::trigger(&plan, place, scratch, trigger), None, None),
            Opening::Jump(to, rule, event) => (Run::jump(&plan, place, scratch, to, Some(rule.0)), Some(event), None),
            Opening::Resync(to, record) => (Run::jump(&plan, place, scratch, to, None), None, Some(record)),
        };
        let mut raised: Option<Event>;
        while let Some(action) = run.next() {
            let is_in = |state| bits::contains(run.active(), node(state));
            let scope =
                Scope { is_in: &is_in, ..event.map_or(Scope::eventless(stamp), |event| Scope::of(event, stamp)) };
            match action {
                Action::Test(rule) => match test(step, RuleId(rule), scope)? {
                    Ok(holds) => run.answer(holds),
                    Err(reason) => run.refuse(reason),
                },
                Action::Take(trigger) => {
                    raised = (trigger < plan.events).then(|| step.raised.pop_front()).flatten();
                    event = raised.as_ref();
                }
                _ => {
                    // The record's fields come between the states that are left and those that are entered.
                    if let Some(record) = record.take_if(|_| matches!(action, Action::Enter(_))) {
                        step.take_fields(record, stamp);
                    }
                    let queued = step.raised.len();
                    step.run(block_of(machine, action), scope)?;
                    step.raised.range(queued..).for_each(|event| run.raise(event.kind.0));
                }
            }
        }
        if let Some(record) = record {
            step.take_fields(record, stamp);
        }
        Ok(run.result()?)
    }

    /// Whether a rule may jump from here. An unmet `needs` halts.
    pub fn allows(&self, rule: RuleId, event: &Event) -> Result<bool, Halt> {
        let is_in = |state| bits::contains(&self.place.active, node(state));
        let scope = Scope { is_in: &is_in, ..Scope::of(event, self.stamp) };
        Ok(self.step.holds(rule, scope)?
            && self.step.check_needs(rule, pending(&self.step, rule), scope).map(|()| true)?)
    }

    /// Lets the timers that wait count from the step's time, if it has one.
    pub fn arm(&mut self, now: Option<Time>) -> Result<(), Halt> {
        let (Some(from), Place { active, deadlines, .. }) = (self.stamp.at, &mut self.place) else { return Ok(()) };
        Ok(chart(self.step.interpreter).plan().arm(active, deadlines, from, now, |rule| delay(&self.step, rule))?)
    }

    pub fn take_due(&mut self, now: Time) -> Option<(u32, Time)> {
        let Place { active, deadlines, .. } = &mut self.place;
        chart(self.step.interpreter).plan().take_due(active, deadlines, now, |rule| delay(&self.step, rule))
    }
}

/// Whether a rule's guard holds, or else the verdict of its `else` or its `needs`.
fn test(step: &Step<'_>, rule: RuleId, scope: Scope<'_>) -> Result<Result<bool, Reason>, Halt> {
    if !step.holds(rule, scope)? {
        return Ok(step.interpreter.model()[rule].otherwise.map(written_reason).map_or(Ok(false), Err));
    }
    match step.check_needs(rule, pending(step, rule), scope) {
        Ok(()) => Ok(Ok(true)),
        Err(Halt::Refused(reason)) if !matches!(reason, Reason::Overflow | Reason::DivisionByZero) => Ok(Err(reason)),
        Err(halt) => Err(halt),
    }
}

fn pending(step: &Step<'_>, rule: RuleId) -> Reason {
    step.interpreter.model()[rule].otherwise.map_or(Reason::NeedPending, written_reason)
}

fn delay(step: &Step<'_>, rule: u32) -> Result<Duration, Reason> {
    let (Trigger::After(delay) | Trigger::Every(delay)) = &step.interpreter.model()[RuleId(rule)].trigger else {
        return Err(Reason::NoRule);
    };
    match step.eval(delay, Scope::eventless(Stamp::NONE)) {
        Ok(Value::Duration(delay)) => Ok(delay),
        Err(Halt::Refused(reason)) => Err(reason),
        Ok(_) | Err(Halt::Failed(_)) => Err(Reason::NoRule),
    }
}
