//! In-order rules and a window, as one `Machine`.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::borrow::{Borrow, BorrowMut};

use super::deliver::{settle, step};
use super::plan::Plan;
use super::resync::resync;
use super::rules::Rules;
use super::tick::tick;
use super::window::Window;
use crate::{Context, Machine, Need, Order, Outcome, Reason, ResyncError, Stamp, Stepped, Time};

pub(super) type WindowOf<M> = Window<<M as Machine>::Row, <M as Machine>::Event>;

/// A definition whose rows are windows. That makes it a [`Machine`].
pub trait Replaying {
    /// The ordered machine.
    type Rules: Rules;
    /// A window, perhaps under a name of its own.
    type Kept: From<WindowOf<Self::Rules>> + BorrowMut<WindowOf<Self::Rules>>;

    /// The ordered machine.
    fn rules(&self) -> &Self::Rules;
}

fn carry_out<M: Rules, T>(
    rules: &M,
    window: &mut WindowOf<M>,
    mut plan: Plan<M::Row, M::Event, M::Effect, T>,
    context: &mut dyn Context<M::Effect>,
) -> T {
    plan.effects.drain(..).for_each(|effect| context.emit(effect));
    plan.commit(rules, window)
}

#[diagnostic::do_not_recommend]
impl<D: Replaying> Machine for D {
    type Row = D::Kept;
    type State = <D::Rules as Machine>::State;
    type Event = <D::Rules as Machine>::Event;
    type Effect = <D::Rules as Machine>::Effect;
    type Record = <D::Rules as Machine>::Record;
    type Error = <D::Rules as Machine>::Error;

    fn name(&self) -> &str {
        self.rules().name()
    }

    fn order(&self) -> Order {
        self.rules().policy().map_or_else(|| self.rules().order(), |policy| policy.order)
    }

    fn start(&self, context: &mut dyn Context<Self::Effect>) -> Result<Self::Row, Self::Error> {
        Ok(Window::new(self.rules().start(context)?, Stamp::NONE).into())
    }

    fn state(&self, row: &Self::Row) -> Self::State {
        self.rules().state(&row.borrow().now)
    }

    fn state_name(&self, state: &Self::State) -> Cow<'_, str> {
        self.rules().state_name(state)
    }

    fn is_final(&self, state: &Self::State) -> bool {
        self.rules().is_final(state)
    }

    fn event_name(&self, event: &Self::Event) -> &str {
        self.rules().event_name(event)
    }

    fn explain(&self, reason: Reason) -> String {
        self.rules().explain(reason)
    }

    fn as_of(&self, row: &Self::Row) -> Stamp {
        let window: &WindowOf<D::Rules> = row.borrow();
        if self.rules().policy().is_some() { window.as_of() } else { self.rules().as_of(&window.now) }
    }

    fn displaced(&self, row: &Self::Row) -> usize {
        let window: &WindowOf<D::Rules> = row.borrow();
        window.entries().filter(|entry| entry.is_displaced()).count()
    }

    fn needs(&self, event: &Self::Event) -> Vec<Need> {
        self.rules().needs(event)
    }

    fn step(
        &self,
        row: &mut Self::Row,
        event: Self::Event,
        stamp: Stamp,
        context: &mut dyn Context<Self::Effect>,
    ) -> Stepped<Self> {
        let (rules, window) = (self.rules(), row.borrow_mut());
        if rules.policy().is_none() {
            return rules.step(&mut window.now, event, stamp, context);
        }
        let plan = step(rules, window, event, stamp, context);
        carry_out(rules, window, plan, context)
    }

    fn settle(
        &self,
        row: &mut Self::Row,
        event: Self::Event,
        stamp: Stamp,
        context: &mut dyn Context<Self::Effect>,
    ) -> Stepped<Self> {
        let (rules, window) = (self.rules(), row.borrow_mut());
        if rules.policy().is_none() {
            return rules.settle(&mut window.now, event, stamp, context);
        }
        let plan = settle(rules, window, event, stamp, context);
        carry_out(rules, window, plan, context)
    }

    fn resync(
        &self,
        row: &mut Self::Row,
        record: Self::Record,
        stamp: Stamp,
        context: &mut dyn Context<Self::Effect>,
    ) -> Result<(), ResyncError> {
        let (rules, window) = (self.rules(), row.borrow_mut());
        if rules.policy().is_none() {
            return rules.resync(&mut window.now, record, stamp, context);
        }
        let plan = resync(rules, window, record, stamp, context);
        carry_out(rules, window, plan, context)
    }

    fn next_deadline(&self, row: &Self::Row) -> Option<Time> {
        self.rules().next_deadline(&row.borrow().now)
    }

    fn tick(
        &self,
        row: &mut Self::Row,
        now: Time,
        context: &mut dyn Context<Self::Effect>,
    ) -> Result<Option<Outcome<Self::State, ()>>, Self::Error> {
        let (rules, window) = (self.rules(), row.borrow_mut());
        if rules.policy().is_none() {
            return rules.tick(&mut window.now, now, context);
        }
        let plan = tick(rules, window, now, context);
        carry_out(rules, window, plan, context)
    }
}
