//! The evaluator as a `Machine`.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use fromset_core::{
    Context, Failed, Machine, Need, Order, Outcome, Pid, Reason, ResyncError, Stamp, Stepped, Time, Verdict,
};
use fromset_ir::program::{
    self, Data, Effect, Evaluator, Event, Programs, Record, Row, State, StepError, World, key_text,
};

use super::wire::Wire;
use crate::Compiled;
use crate::matrix::PositionId;
use crate::model::{self, Expr, ExprKind, GuardId, Needs, RuleId, Type, Value};

/// Answers a host guard from its arguments, if it can.
type Guards = dyn Fn(GuardId, &[Value]) -> Option<bool> + Send + Sync;

/// A machine's rules, run from its model. Under `replay` they take events in order: drivers use [`Replayed`](super::Replayed).
/// Cloning it is cheap.
#[derive(Clone)]
pub struct Interpreter {
    compiled: Arc<Compiled>,
    programs: Arc<Programs>,
    guards: Arc<Guards>,
    /// For each event, its rules that have a `needs`.
    needing: Arc<[Vec<RuleId>]>,
    wire: Arc<std::sync::OnceLock<Wire>>,
    pub(super) emitters: Arc<model::Emitters>,
    pub(super) keeps_time: bool,
}

/// The world as a driver lends it.
struct Driven<'a> {
    machine: &'a model::Machine,
    guards: &'a Guards,
    context: &'a mut dyn Context<Effect>,
}

impl World for Driven<'_> {
    fn ask(&mut self, call: &Expr, args: &[Value]) -> Option<Value> {
        match (&call.kind, &call.ty) {
            (&ExprKind::Guard(guard, _), Type::Bool) => {
                let ask = || (self.guards)(guard, args);
                let Some(answers) = self.context.answers() else { return ask().map(Value::Bool) };
                let args: Vec<String> = args.iter().map(Value::to_string).collect();
                let question = format!("{}[{}]", self.machine[guard].name, args.join(", "));
                let answer = answers.get(&question).or_else(ask)?;
                answers.set(question, &answer);
                Some(Value::Bool(answer))
            }
            _ => None,
        }
    }

    fn need(&mut self, needs: &Needs, key: &str) -> program::Need {
        program::Need::of(needs, self.context.state_of(&needs.machine, key).as_deref())
    }

    fn new_pid(&mut self, machine: &str) -> Value {
        Value::String(self.context.new_pid(machine).as_str().into())
    }

    fn emit(&mut self, effect: Effect) {
        self.context.emit(effect);
    }
}

impl Interpreter {
    pub fn new(compiled: Arc<Compiled>) -> Self {
        let machine = &compiled.machine;
        let mut needing = vec![Vec::new(); machine.events.len()];
        for rule in machine.rules.iter().filter(|rule| rule.needs.is_some()) {
            if let Some(event) = rule.event() {
                needing[event.index()].push(rule.id);
            }
        }
        Self {
            programs: Arc::new(Programs::new(&compiled)),
            guards: Arc::new(|_, _| None),
            needing: needing.into(),
            wire: Arc::default(),
            emitters: Arc::new(machine.emitters()),
            keeps_time: true,
            compiled,
        }
    }

    /// Answers the host guard of this name, whatever its arguments. A name that the machine lacks changes nothing.
    pub fn with_guard(self, name: &str, answer: bool) -> Self {
        let named = self.model().guards.iter().find(|guard| guard.name == name).map(|guard| guard.id);
        self.with_guards(move |guard, _| (Some(guard) == named).then_some(answer))
    }

    /// Answers host guards from their arguments. `None` leaves a guard to the answers that were given before.
    pub fn with_guards(self, answer: impl Fn(GuardId, &[Value]) -> Option<bool> + Send + Sync + 'static) -> Self {
        let earlier = self.guards.clone();
        Self { guards: Arc::new(move |guard, args| answer(guard, args).or_else(|| earlier(guard, args))), ..self }
    }

    /// Under `replay`, has no event fire the timers that are due by its time.
    pub fn without_timers(self) -> Self {
        Self { keeps_time: false, ..self }
    }

    pub fn compiled(&self) -> &Arc<Compiled> {
        &self.compiled
    }

    pub fn model(&self) -> &model::Machine {
        &self.compiled.machine
    }

    /// A row in a column of the matrix, with default fields and no stamp. No block runs.
    pub fn row_in(&self, position: PositionId) -> Row {
        let matrix = self.compiled.matrix.as_ref().expect("a position comes from a matrix");
        Row::new(State::of(&matrix[position].leaves), Data::new(self.model()))
    }

    /// The column of the matrix that a state is in.
    pub fn position(&self, state: &State) -> Option<PositionId> {
        state.position(&self.compiled)
    }

    pub(super) fn wire(&self) -> &Wire {
        self.wire.get_or_init(|| Wire::new(self.model()))
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { compiled: &self.compiled, programs: &self.programs }
    }

    fn world<'a>(&'a self, context: &'a mut dyn Context<Effect>) -> Driven<'a> {
        Driven { machine: self.model(), guards: &*self.guards, context }
    }
}

fn stepped(from: State, row: &Row, event: Event, result: Result<Reason, StepError>) -> Stepped<Interpreter> {
    match result {
        Ok(reason) if matches!(reason.verdict(), Verdict::Apply | Verdict::Ignore) => {
            Ok(Outcome::new(reason, from, row.state.clone()))
        }
        Ok(reason) => Ok(Outcome::unchanged(reason, from, event)),
        Err(error) => Err(Failed { error, event }),
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Interpreter").field(&self.name()).finish()
    }
}

impl Machine for Interpreter {
    type Row = Row;
    type State = State;
    type Event = Event;
    type Effect = Effect;
    type Record = Record;
    type Error = StepError;

    fn name(&self) -> &str {
        &self.model().name
    }

    fn order(&self) -> Order {
        self.model().row_order()
    }

    fn start(&self, context: &mut dyn Context<Effect>) -> Result<Row, StepError> {
        self.evaluator().start(&mut self.world(context))
    }

    fn state(&self, row: &Row) -> State {
        row.state.clone()
    }

    fn state_name(&self, state: &State) -> Cow<'_, str> {
        state.stored_name(self.model())
    }

    fn is_final(&self, state: &State) -> bool {
        state.is_final(self.model())
    }

    fn event_name(&self, event: &Event) -> &str {
        &self.model()[event.kind].name
    }

    fn explain(&self, reason: Reason) -> String {
        self.model().explain(reason)
    }

    fn as_of(&self, row: &Row) -> Stamp {
        row.as_of
    }

    fn needs(&self, event: &Event) -> Vec<Need> {
        let mut needed = Vec::new();
        for needs in self.needing[event.kind.index()].iter().filter_map(|&rule| self.model()[rule].needs.as_ref()) {
            // A key that cannot be worked out rejects the event before any row is read.
            let key = self.evaluator().read(&needs.key, event, &mut self.world(&mut Alone::default()));
            let need = key.as_ref().and_then(key_text).map(|key| Need { machine: needs.machine.clone(), key });
            needed.extend(need.filter(|need| !needed.contains(need)));
        }
        needed
    }

    fn step(&self, row: &mut Row, event: Event, stamp: Stamp, context: &mut dyn Context<Effect>) -> Stepped<Self> {
        let from = row.state.clone();
        let result = self.evaluator().deliver(row, &event, stamp, &mut self.world(context));
        stepped(from, row, event, result)
    }

    fn settle(&self, row: &mut Row, event: Event, stamp: Stamp, context: &mut dyn Context<Effect>) -> Stepped<Self> {
        let from = row.state.clone();
        let result = self.evaluator().settle(row, &event, stamp, &mut self.world(context));
        stepped(from, row, event, result)
    }

    fn resync(
        &self,
        row: &mut Row,
        record: Record,
        stamp: Stamp,
        context: &mut dyn Context<Effect>,
    ) -> Result<(), ResyncError> {
        self.evaluator().resync(row, &record, stamp, &mut self.world(context))
    }

    fn next_deadline(&self, row: &Row) -> Option<Time> {
        let chart = self.compiled.chart.as_ref().filter(|chart| chart.slots > 0)?;
        let place = row.place(chart);
        chart.plan().next_deadline(&place.active, &place.deadlines)
    }

    fn tick(
        &self,
        row: &mut Row,
        now: Time,
        context: &mut dyn Context<Effect>,
    ) -> Result<Option<Outcome<State, ()>>, StepError> {
        let from = row.state.clone();
        let fired = self.evaluator().tick(row, now, &mut self.world(context))?;
        Ok(fired.map(|reason| Outcome::new(reason, from, row.state.clone())))
    }
}

/// A context for a row that stands alone: it keeps the effects, and no other row exists.
#[derive(Debug, Default)]
pub struct Alone {
    pub effects: Vec<Effect>,
    started: u64,
}

impl Context<Effect> for Alone {
    fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    fn state_of(&self, _machine: &str, _key: &str) -> Option<Cow<'_, str>> {
        None
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        self.started += 1;
        Pid::new(machine, &self.started.to_string())
    }
}
