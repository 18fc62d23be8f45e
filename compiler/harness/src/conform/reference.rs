//! The interpreter as the judge of a handler, and the payloads that it is sent.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use fromset_core::json::{Decoded, JsonMachine, Object, Value};
use fromset_core::replay::Window;
use fromset_core::{Context, Machine as _, Order, Pid, Reason, Stamp};
use fromset_ir::Compiled;
use fromset_ir::lock::witness::Witnesses;
use fromset_ir::matrix::{Matrix, PositionId};
use fromset_ir::model::{EventId, Machine, Place};
use fromset_testing::conformance::{Model, Sending};
use fromset_testing::pairs::{PROBE_TICK, World, stamp_at};
use fromset_tools::interpret::{Alone, Effect, Event, Interpreter, Record, Replayed, Row, State, StepError};
use fromset_tools::webhook::{self, Address, Sender, Spelling};

use super::error::SetupError;
use super::given::Given;
use super::request::serialise;
use crate::choice::matrix_of;

/// One payload of an event.
pub struct Sample {
    pub event: Event,
    /// What `--data` adds.
    pub extra: Object,
    /// How a sender writes it, if one can.
    pub spelling: Option<Spelling>,
}

pub struct Reference<'a> {
    pub machine: &'a Machine,
    pub matrix: &'a Matrix,
    pub sender: Sender<'a>,
    interpreter: Replayed,
    given: &'a Given,
    states: Vec<PositionId>,
    by_name: HashMap<&'a str, PositionId>,
    samples: Vec<Vec<Sample>>,
    is_posted: bool,
}

impl<'a> Reference<'a> {
    /// If events are posted, each of their wire names is a sample of its own.
    pub fn new(compiled: &'a Arc<Compiled>, given: &'a Given, is_posted: bool) -> Result<Self, SetupError> {
        let machine = &compiled.machine;
        let matrix = matrix_of(compiled)?;
        given.check(machine)?;
        let declared = matrix.positions().map(|id| (matrix[id].name.as_str(), id));
        let mut reference = Self {
            machine,
            matrix,
            sender: Sender::new(machine),
            interpreter: Replayed(Interpreter::new(compiled.clone()).without_timers()),
            given,
            states: matrix.positions().collect(),
            by_name: declared.chain(matrix.positions().map(|id| (matrix[id].stored.as_str(), id))).collect(),
            samples: Vec::new(),
            is_posted,
        };
        for (event, payloads) in machine.events.iter().zip(Witnesses::all(machine, matrix).payloads) {
            let extra = given.data(event);
            let mut samples = Vec::new();
            for payload in payloads {
                samples.extend(reference.samples_of(Event { kind: event.id, payload }, &extra)?);
            }
            reference.samples.push(samples);
        }
        Ok(reference)
    }

    fn samples_of(&self, made_up: Event, extra: &Object) -> Result<Vec<Sample>, SetupError> {
        let name = &self.machine[made_up.kind].name;
        let with_extra = |mut data: Object| {
            data.extend(extra.clone());
            self.interpreter.read_event(name, &data)
        };
        let event = self.interpreter.write_event(&made_up).and_then(with_extra);
        let event = event.map_err(|error| SetupError::Data(name.clone(), error))?;
        // Reading it back shows that it is this event, and gives the values that its `when` asked for.
        let read_back = |spelling| {
            let address = Address { key: "1", id: "1", stamp: stamp_at(PROBE_TICK) };
            let (headers, body) = serialise(&self.sender, spelling, &event, extra, address);
            let headers: Vec<_> = headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
            let Ok(Decoded::Event(read)) = self.interpreter.decode(&headers, body.as_bytes()) else { return None };
            let sample = Sample { event: read.event, extra: extra.clone(), spelling: Some(spelling) };
            (sample.event.kind == event.kind).then_some(sample)
        };
        let mut sent = self.sender.spellings(event.kind).filter_map(|ways| ways.into_iter().find_map(read_back));
        let plain = || Sample { event: event.clone(), extra: extra.clone(), spelling: None };
        Ok(if self.is_posted { sent.collect() } else { vec![sent.next().unwrap_or_else(plain)] })
    }

    /// The key under which a handler keeps the row of a request. It differs from the one sent if it has several parts.
    pub fn key_in(&self, headers: &[(String, String)], body: &str) -> Option<String> {
        let headers: Vec<_> = headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let Ok(Decoded::Event(read)) = self.interpreter.decode(&headers, body.as_bytes()) else { return None };
        Some(read.key).filter(|key| !key.is_empty())
    }

    pub fn sample(&self, step: Sending) -> &Sample {
        &self.samples[step.event][step.sample]
    }

    /// A payload by field name, with a snapshot's status.
    pub fn data(&self, sample: &Sample) -> Value {
        let mut data = sample.extra.clone();
        let payload = self.machine[sample.event.kind].payload.iter().zip(&sample.event.payload);
        data.extend(payload.map(|(param, value)| (param.name.clone(), self.sender.spelt(value))));
        let mut data = Value::Object(data);
        if let Some(snapshot) = &self.machine[sample.event.kind].snapshot
            && !matches!(snapshot.by, Place::Header(..))
        {
            webhook::set(&mut data, snapshot.by.path(), self.sender.status(snapshot).into());
            webhook::seal(&mut data);
        }
        data
    }

    /// The state of this stored or declared name. A row that does not exist has no name, and is in the initial state.
    pub fn state_called(&self, name: Option<&str>) -> Result<PositionId, String> {
        let known = self.by_name.get(name.unwrap_or_default()).copied();
        let absent = || name.is_none_or(str::is_empty).then(|| self.matrix.initial());
        known.or_else(absent).ok_or_else(|| name.unwrap_or_default().chars().take(200).collect())
    }

    pub fn pair_name(&self, event: EventId, at: PositionId) -> String {
        format!("{} in {}", self.machine[event].name, self.matrix[at].name)
    }
}

impl Model for Reference<'_> {
    type State = PositionId;
    type Row = Window<Row, Event>;

    fn order(&self) -> Order {
        self.machine.delivery()
    }

    fn first_number(&self) -> Option<u64> {
        self.machine.first_number()
    }

    fn replays(&self) -> bool {
        self.machine.replay().is_some()
    }

    fn states(&self) -> &[PositionId] {
        &self.states
    }

    fn initial(&self) -> PositionId {
        self.matrix.initial()
    }

    fn state_name(&self, state: &PositionId) -> Cow<'_, str> {
        self.matrix[*state].name.as_str().into()
    }

    fn events(&self) -> usize {
        self.samples.len()
    }

    fn event_name(&self, event: usize, sample: usize) -> Cow<'_, str> {
        let all = &self.samples[event];
        let mut name = self.machine.events[event].name.clone();
        let wire_name = |sample: &Sample| sample.spelling.map(|spelling| self.sender.wire_name(spelling));
        let sample = &all[sample];
        if let Some(own) = wire_name(sample).filter(|own| all.iter().any(|it| wire_name(it).as_ref() != Some(own))) {
            name += &format!(" as {own:?}");
        }
        if all.iter().any(|other| other.event != sample.event) {
            name += &format!(" {}", self.data(sample));
        }
        name.into()
    }

    fn samples(&self, event: usize) -> usize {
        self.samples[event].len()
    }

    fn is_command(&self, event: usize) -> bool {
        self.machine.events[event].is_command
    }

    fn guard(&self, guard: usize) -> Option<bool> {
        self.given.guard(&self.machine.guards[guard].name)
    }

    fn needed(&self, machine: &str) -> Option<&str> {
        self.given.needed(machine)
    }

    fn row(&self, state: &PositionId) -> Self::Row {
        // Without resets, every row is a new one, which has run its initial blocks.
        let started = self.is_posted.then(|| self.interpreter.start(&mut Alone::default()).ok()).flatten();
        started.unwrap_or_else(|| Window::new(self.interpreter.row_in(*state), Stamp::NONE))
    }

    fn resync(&self, row: &mut Self::Row, state: &PositionId, stamp: Stamp) {
        let record = Record { state: State::of(&self.matrix[*state].leaves), fields: Vec::new() };
        let stamp = std::cmp::max_by(stamp, self.interpreter.as_of(row), |a, b| self.order().compare(*a, *b));
        // If a block refuses it, the row stays, and the next answer is judged from there.
        let _ = self.interpreter.resync(row, record, stamp, &mut Alone::default());
    }

    fn step(&self, row: &mut Self::Row, step: Sending, world: World<'_>) -> Option<(Reason, PositionId)> {
        // The interpreter owns its answers, so it is told each one when it finds that it lacks it.
        let mut interpreter = Cow::Borrowed(&self.interpreter);
        loop {
            let mut context = Surroundings { world, alone: Alone::default() };
            match interpreter.step(row, self.sample(step).event.clone(), step.stamp(), &mut context) {
                Ok(outcome) => return Some((outcome.reason(), self.interpreter.position(&outcome.to())?)),
                Err(failed) => {
                    let StepError::UnansweredGuard(name) = failed.error else { return None };
                    let answer = (world.guard)(self.machine.guards.iter().position(|guard| guard.name == name)?);
                    interpreter = Cow::Owned(Replayed(interpreter.into_owned().0.with_guard(&name, answer)));
                }
            }
        }
    }
}

struct Surroundings<'a> {
    world: World<'a>,
    alone: Alone,
}

impl Context<Effect> for Surroundings<'_> {
    fn emit(&mut self, _: Effect) {}

    fn state_of(&self, machine: &str, _key: &str) -> Option<Cow<'_, str>> {
        (self.world.state_of)(machine).map(Cow::Borrowed)
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        self.alone.new_pid(machine)
    }
}
