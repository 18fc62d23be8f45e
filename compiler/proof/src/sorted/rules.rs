//! The evaluator as the in-order rules that `replay` takes, with a host that says yes.

use std::borrow::Cow;

use fromset_core::replay::{Emitter, Policy, Rules};
use fromset_core::{Context, Failed, Machine, Order, Outcome, Pid, ResyncError, Stamp, Stepped};
use fromset_ir::lock::witness::typical;
use fromset_ir::program::{Effect, Evaluator, Event, Need, Record, Row, State, StepError, World};

use crate::model::{Emitters, Expr, ExprKind, Needs, Value};

pub struct InOrder<'a> {
    pub evaluator: Evaluator<'a>,
    pub emitters: Emitters,
}

/// Keeps the effects.
#[derive(Default)]
pub struct Emitted(pub Vec<Effect>);

impl Context<Effect> for Emitted {
    fn emit(&mut self, effect: Effect) {
        self.0.push(effect);
    }

    fn state_of(&self, _: &str, _: &str) -> Option<Cow<'_, str>> {
        None
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        Pid::new(machine, "1")
    }
}

struct Willing<'a>(&'a mut dyn Context<Effect>);

impl World for Willing<'_> {
    fn ask(&mut self, call: &Expr, _: &[Value]) -> Option<Value> {
        matches!(call.kind, ExprKind::Guard(..)).then(|| typical(&call.ty))
    }

    fn need(&mut self, _: &Needs, _: &str) -> Need {
        Need::Met
    }

    fn new_pid(&mut self, machine: &str) -> Value {
        Value::String(self.0.new_pid(machine).as_str().into())
    }

    fn emit(&mut self, effect: Effect) {
        self.0.emit(effect);
    }
}

impl Machine for InOrder<'_> {
    type Row = Row;
    type State = State;
    type Event = Event;
    type Effect = Effect;
    type Record = Record;
    type Error = StepError;

    fn name(&self) -> &str {
        &self.evaluator.compiled.machine.name
    }

    fn order(&self) -> Order {
        Order::Ordered
    }

    fn start(&self, context: &mut dyn Context<Effect>) -> Result<Row, StepError> {
        self.evaluator.start(&mut Willing(context))
    }

    fn state(&self, row: &Row) -> State {
        row.state.clone()
    }

    fn state_name(&self, state: &State) -> Cow<'_, str> {
        state.stored_name(&self.evaluator.compiled.machine)
    }

    fn is_final(&self, state: &State) -> bool {
        state.is_final(&self.evaluator.compiled.machine)
    }

    fn event_name(&self, event: &Event) -> &str {
        &self.evaluator.compiled.machine[event.kind].name
    }

    fn as_of(&self, row: &Row) -> Stamp {
        row.as_of
    }

    fn step(&self, row: &mut Row, event: Event, stamp: Stamp, context: &mut dyn Context<Effect>) -> Stepped<Self> {
        let from = row.state.clone();
        match self.evaluator.deliver(row, &event, stamp, &mut Willing(context)) {
            Ok(reason) => Ok(Outcome::new(reason, from, row.state.clone())),
            Err(error) => Err(Failed { error, event }),
        }
    }

    fn settle(&self, row: &mut Row, event: Event, stamp: Stamp, context: &mut dyn Context<Effect>) -> Stepped<Self> {
        self.step(row, event, stamp, context)
    }

    fn resync(
        &self,
        row: &mut Row,
        record: Record,
        stamp: Stamp,
        context: &mut dyn Context<Effect>,
    ) -> Result<(), ResyncError> {
        self.evaluator.resync(row, &record, stamp, &mut Willing(context))
    }
}

impl Rules for InOrder<'_> {
    fn policy(&self) -> Option<Policy> {
        self.evaluator.compiled.machine.replay()
    }

    fn is_command(&self, event: &Event) -> bool {
        self.evaluator.compiled.machine[event.kind].is_command
    }

    fn has_twins(&self, _: &Event) -> bool {
        false
    }

    fn record_of(&self, row: &Row) -> Record {
        row.record()
    }

    fn emitter(&self, number: u16) -> Option<Emitter<'_>> {
        self.emitters.get(&self.evaluator.compiled.machine, number.into())
    }

    fn effect_number(&self, effect: &Effect) -> u16 {
        effect.kind.index() as u16
    }
}
