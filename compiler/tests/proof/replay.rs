//! Runs a counterexample through the interpreter, to show that it is real.

use std::borrow::Cow;
use std::sync::Arc;

use fromset_compiler::Compiled;
use fromset_compiler::interpret::{Effect, Event, Interpreter, Record, Row, State};
use fromset_compiler::model::{EffectId, Merge, Needs, Statement, Value};
use fromset_compiler::proof::{Counterexample, Fault, Happening, Standing};
use fromset_core::{Context, Machine, Pid, Reason, Verdict};

struct Replay<'a> {
    compiled: &'a Arc<Compiled>,
    row: Row,
    world: World,
}

#[derive(Default)]
struct World {
    effects: Vec<(EffectId, Vec<Value>)>,
    /// The state of whatever row a `needs` asks about.
    other_row: Option<String>,
}

impl Context<Effect> for World {
    fn emit(&mut self, effect: Effect) {
        self.effects.push((effect.kind, effect.args));
    }

    fn state_of(&self, _machine: &str, _key: &str) -> Option<Cow<'_, str>> {
        self.other_row.as_deref().map(Cow::Borrowed)
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        Pid::new(machine, "1")
    }
}

impl<'a> Replay<'a> {
    fn new(compiled: &'a Arc<Compiled>) -> Self {
        let row = Interpreter::new(compiled.clone()).start(&mut World::default()).unwrap();
        Self { compiled, row, world: World::default() }
    }

    fn interpreter(&self, happening: &Happening) -> (Interpreter, Event) {
        let answers = happening.answers.clone();
        let answer = move |guard, _: &[Value]| answers.iter().find(|answer| answer.0 == guard).map(|answer| answer.1);
        let event = Event { kind: happening.event.expect("no timer"), payload: happening.payload.clone() };
        (Interpreter::new(self.compiled.clone()).with_guards(answer), event)
    }

    fn deliver(&mut self, happening: &Happening, is_need_pending: bool) -> Reason {
        let (interpreter, event) = self.interpreter(happening);
        let rules = self.compiled.machine.rules.iter().filter(|rule| rule.event() == happening.event);
        let needs: Option<&Needs> = rules.filter_map(|rule| rule.needs.as_deref()).next();
        self.world.other_row = needs.filter(|_| !is_need_pending).map(|needs| needs.met_in[0].clone());
        interpreter.step(&mut self.row, event, happening.stamp, &mut self.world).unwrap().reason()
    }

    fn is_at(&self, standing: &Standing) -> bool {
        let machine = &self.compiled.machine;
        self.row.state == self.state(standing)
            && standing.fields.iter().all(|(field, value)| self.row.data[*field] == *value)
            && machine.fields.iter().all(|field| self.row.data[field.id] == standing.value(machine, field.id))
    }

    fn state(&self, standing: &Standing) -> State {
        State::of(&self.compiled.matrix.as_ref().unwrap()[standing.position].leaves)
    }
}

#[track_caller]
pub fn assert_is_real(compiled: &Arc<Compiled>, found: &Counterexample, text: &str) {
    if let Err(what) = history_is_legal(compiled, found).and_then(|()| delivery_goes_wrong(compiled, found)) {
        panic!("{what}\n{text}\n{found:?}");
    }
}

fn require(holds: bool, what: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(what)
}

/// Each step, on a row of its own in the step's source, takes the rule that the history says.
fn history_is_legal(compiled: &Arc<Compiled>, found: &Counterexample) -> Result<(), &'static str> {
    let mut at = compiled.matrix.as_ref().unwrap().initial();
    for happening in &found.history {
        require(happening.from == at, "the history has a gap")?;
        at = happening.to;
        if !happening.is_echo {
            let (mut replay, interpreter) = (Replay::new(compiled), Interpreter::new(compiled.clone()));
            replay.row = interpreter.row_in(happening.from);
            require(replay.deliver(happening, false) == Reason::Applied, "a step of the history is not legal")?;
            require(interpreter.position(&replay.row.state) == Some(at), "a step of the history leads elsewhere")?;
        }
    }
    require(at == found.expected.position, "the history ends elsewhere")
}

fn delivery_goes_wrong(compiled: &Arc<Compiled>, found: &Counterexample) -> Result<(), &'static str> {
    let (machine, mut replay) = (&compiled.machine, Replay::new(compiled));
    let mut settled = vec![false; found.history.len()];
    let (mut before_last, mut effects_before_last) = (replay.row.clone(), 0);
    for arrival in &found.delivery {
        let happening = &found.history[arrival.index];
        (before_last, effects_before_last) = (replay.row.clone(), replay.world.effects.len());
        require(arrival.is_duplicate == settled[arrival.index], "a duplicate is mislabelled")?;
        require(replay.deliver(happening, arrival.is_need_pending) == arrival.reason, "a verdict differs")?;
        if let Some((standing, stamp)) = &arrival.record {
            let (interpreter, event) = replay.interpreter(happening);
            let record = Record { state: replay.state(standing), fields: standing.fields.clone() };
            interpreter.resync(&mut replay.row, record, *stamp, &mut replay.world).unwrap();
            let _ = interpreter.settle(&mut replay.row, event, happening.stamp, &mut replay.world).unwrap();
        }
        settled[arrival.index] |= arrival.reason.verdict() != Verdict::Retry;
        if arrival.is_duplicate && !matches!(found.fault, Fault::CountedTwice(_)) {
            // Ids keep a duplicate out of a sum.
            for field in machine.fields.iter().filter(|field| field.merge == Some(Merge::Sum)) {
                replay.row.data.values[field.id.index()] = before_last.data[field.id].clone();
            }
        }
    }

    let last = found.delivery.last().unwrap();
    let is_over = settled.iter().all(|&settled| settled);
    let blocks = machine.states.iter().flat_map(|state| state.enter.iter().chain(&state.exit));
    let of_states: Vec<_> = blocks.filter_map(Statement::effect).collect();
    let mut of_rules = replay.world.effects.clone();
    of_rules.retain(|(effect, _)| !of_states.contains(effect));
    let count = |effects: &[(EffectId, _)], effect| effects.iter().filter(|emission| emission.0 == effect).count();
    let is_real = match found.fault {
        Fault::Diverges => is_over && !replay.is_at(&found.expected) && replay.row.state == replay.state(&found.actual),
        Fault::Rejected => last.reason.verdict() == Verdict::Reject,
        Fault::Stuck => {
            let mut waiting = found.history.iter().zip(&settled).filter(|(_, settled)| !**settled).map(|it| it.0);
            let is_command = |happening: &Happening| happening.event.is_some_and(|event| machine[event].is_command);
            let mut before_command = waiting.by_ref().take_while(|happening| !is_command(happening));
            last.reason.verdict() == Verdict::Retry
                && before_command.all(|it| replay.deliver(it, false).verdict() == Verdict::Retry)
        }
        Fault::Lost(effect) => is_over && count(&of_rules, effect) < count(&found.expected_effects, effect),
        Fault::Reordered(_) => is_over && of_rules == found.actual_effects && of_rules != found.expected_effects,
        Fault::EmittedTwice(effect) => {
            last.is_duplicate && count(&replay.world.effects[effects_before_last..], effect) > 0
        }
        Fault::CountedTwice(field) => last.is_duplicate && replay.row.data[field] != before_last.data[field],
    };
    require(is_real, "the fault does not show")
}
