//! The ways into a step. Each picks a program, runs it, and commits unless it halts.

use std::borrow::Cow;

use fromset_core::codegen::out_of_turn;
use fromset_core::{Order, Reason, ResyncError, Stamp, Time};

use super::engine::Due;
use super::programs::Programs;
use super::step::{Scope, Staged, Step};
use super::world::{Halt, StepError, World};
use crate::compiled::Compiled;
use crate::model::{Expr, Value};
use crate::program::forms::Program;
use crate::program::row::{Data, Event, Record, Row, State};

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub compiled: &'a Compiled,
    pub programs: &'a Programs,
}

/// What sets a program off.
#[derive(Clone, Copy, Default)]
struct Input<'a> {
    event: Option<&'a Event>,
    record: Option<&'a Record>,
    due: Due,
    stamp: Stamp,
}

impl<'a> Evaluator<'a> {
    /// A row that has entered its initial state.
    pub fn start(self, world: &mut dyn World) -> Result<Row, StepError> {
        let machine = &self.compiled.machine;
        let leaves = if self.compiled.chart.is_some() { &[][..] } else { &machine.initial.targets };
        let mut row = Row::new(State::of(leaves), Data::new(machine));
        match self.run(&self.programs.start, &mut row, Input::default(), world)? {
            Reason::Applied => Ok(row),
            reason => Err(StepError::Rejected(reason)),
        }
    }

    /// Delivers an event. Unless the verdict is `apply` or the event is late, the row is as it was, but for its number.
    pub fn deliver(
        self,
        row: &mut Row,
        event: &Event,
        stamp: Stamp,
        world: &mut dyn World,
    ) -> Result<Reason, StepError> {
        let program = self.programs.pair(self.compiled, event.kind, &row.state);
        let input = self.input(event, stamp)?;
        let Some((first, number)) = self.compiled.machine.numbers(event.kind).zip(stamp.version) else {
            return self.run(program, row, input, world);
        };
        if let Some(reason) = out_of_turn(row.as_of.version, first, number) {
            return Ok(reason);
        }
        let reason = self.run(program, row, input, world)?;
        if reason.verdict().is_final() {
            row.as_of = number.into();
        }
        Ok(reason)
    }

    /// Settles an event whose `lookup` a resync has answered.
    pub fn settle(
        self,
        row: &mut Row,
        event: &Event,
        stamp: Stamp,
        world: &mut dyn World,
    ) -> Result<Reason, StepError> {
        if self.compiled.machine.numbers(event.kind).is_some() && stamp.version > row.as_of.version {
            return self.deliver(row, event, stamp, world);
        }
        self.run(self.programs.settle(self.compiled, event.kind), row, self.input(event, stamp)?, world)
    }

    /// Runs a program of the caller's choosing on an event.
    pub fn perform(
        self,
        program: &Program,
        row: &mut Row,
        event: &Event,
        stamp: Stamp,
        world: &mut dyn World,
    ) -> Result<Reason, StepError> {
        self.run(program, row, self.input(event, stamp)?, world)
    }

    pub fn resync(
        self,
        row: &mut Row,
        record: &Record,
        stamp: Stamp,
        world: &mut dyn World,
    ) -> Result<(), ResyncError> {
        let input = Input { record: Some(record), stamp, ..Input::default() };
        ResyncError::unless_applied(self.run(&self.programs.resync, row, input, world).unwrap_or(Reason::GuardFailed))
    }

    /// Fires the earliest timer that is due at `now`, if there is one.
    pub fn tick(self, row: &mut Row, now: Time, world: &mut dyn World) -> Result<Option<Reason>, StepError> {
        let Some(chart) = &self.compiled.chart else { return Ok(None) };
        let before = row.place(chart);
        let mut spent = before.clone();
        let mut step = self.step(row, Input::default(), world);
        let due = chart.plan().take_due(&spent.active, &mut spent.deadlines, now, |rule| step.delay(rule));
        // The timer is spent whatever its verdict, or it would be due for ever.
        row.stand(chart, spent);
        let Some((trigger, deadline)) = due else { return Ok(None) };
        let input = Input { due: Some((trigger, now)), stamp: deadline.into(), ..Input::default() };
        self.run(&self.programs.timer, row, input, world).map(Some).inspect_err(|_| row.stand(chart, before))
    }

    /// Fires the timer that has this trigger in the chart's plan, whatever its deadline.
    pub fn fire(self, row: &mut Row, trigger: u32, stamp: Stamp, world: &mut dyn World) -> Result<Reason, StepError> {
        let input = Input { due: Some((trigger, stamp.at.unwrap_or(Time::EPOCH))), stamp, ..Input::default() };
        self.run(&self.programs.timer, row, input, world)
    }

    /// The value of an expression that reads only the event.
    pub fn read(self, expr: &Expr, event: &Event, world: &mut dyn World) -> Option<Value> {
        let row = Row::new(State::of(&[]), Data::default());
        self.step(&row, Input::default(), world).eval(expr, Scope { event: Some(event), active: None }).ok()
    }

    fn input<'e>(self, event: &'e Event, stamp: Stamp) -> Result<Input<'e>, StepError> {
        let machine = &self.compiled.machine;
        let is_sent = !machine[event.kind].is_command;
        match machine.row_order() {
            Order::ByTime if is_sent && stamp.at.is_none() => Err(StepError::MissingTime),
            Order::ByVersion | Order::BySequence if is_sent && stamp.version.is_none() => {
                Err(StepError::MissingVersion)
            }
            _ => Ok(Input { event: Some(event), stamp, ..Input::default() }),
        }
    }

    fn step<'s>(self, row: &'s Row, Input { stamp, record, .. }: Input<'s>, world: &'s mut dyn World) -> Step<'s>
    where
        'a: 's,
    {
        let Self { compiled, programs } = self;
        Step {
            compiled,
            programs,
            world,
            row,
            stamp,
            record,
            data: Cow::Borrowed(&row.data),
            staged: Staged::default(),
        }
    }

    fn run(
        self,
        program: &Program,
        row: &mut Row,
        input: Input<'_>,
        world: &mut dyn World,
    ) -> Result<Reason, StepError> {
        let mut step = self.step(row, input, world);
        let reason = match step.run(program, input.event, input.due) {
            Ok(reason) => reason,
            Err(Halt::Refused(reason)) => return Ok(reason),
            Err(Halt::Failed(error)) => return Err(error),
        };
        let Step { data, staged, .. } = step;
        if let Cow::Owned(data) = data {
            row.data = data;
        }
        if let Some(state) = staged.state {
            row.state = state;
        }
        if let (Some(chart), Some(place)) = (&self.compiled.chart, staged.place) {
            row.stand(chart, place);
        }
        if let Some(mut held) = staged.held {
            let machine = &self.compiled.machine;
            let is_active = |state| row.state.leaves().iter().any(|&leaf| machine.lineage(leaf).any(|it| it == state));
            held.retain(|(state, _)| is_active(*state));
            row.hold(held);
        }
        if let Some(owed) = staged.owed {
            row.owed = owed.into();
        }
        row.as_of = staged.as_of.unwrap_or(row.as_of);
        row.moved_by = staged.moved_by.unwrap_or(row.moved_by);
        staged.effects.into_iter().for_each(|effect| world.emit(effect));
        Ok(reason)
    }
}
