//! A machine whose rows keep their own effects, which saves a second look-up of the key for each.

use std::borrow::Cow;

use fromset_core::replay::Window;
use fromset_core::{Context, Machine, Need, Order, Outcome, Pid, ResyncError, Stamp, Stepped, Time};
use fromset_ir::model::EffectId;
use fromset_tools::interpret::{Effect, Event, Record, Replayed, Row, State, StepError};

pub struct Keeping {
    pub interpreter: Replayed,
    /// A trace shows no effects.
    pub keeps_effects: bool,
}

pub struct KeptRow {
    pub row: Window<Row, Event>,
    /// The effects so far, each with how often it came in a row.
    pub effects: Vec<(EffectId, usize)>,
}

struct Keeper<'a> {
    kept: Option<&'a mut Vec<(EffectId, usize)>>,
    inbox: &'a mut dyn Context<Effect>,
}

impl Context<Effect> for Keeper<'_> {
    fn emit(&mut self, effect: Effect) {
        let Some(kept) = &mut self.kept else { return };
        match kept.last_mut() {
            Some((last, times)) if *last == effect.kind => *times += 1,
            _ => {
                // Most rows have one.
                kept.reserve_exact(usize::from(kept.is_empty()));
                kept.push((effect.kind, 1));
            }
        }
    }

    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        self.inbox.state_of(machine, key)
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        self.inbox.new_pid(machine)
    }

    fn event_id(&self) -> Option<&str> {
        self.inbox.event_id()
    }
}

impl Keeping {
    fn keeper<'a>(&self, kept: &'a mut Vec<(EffectId, usize)>, inbox: &'a mut dyn Context<Effect>) -> Keeper<'a> {
        Keeper { kept: self.keeps_effects.then_some(kept), inbox }
    }
}

impl Machine for Keeping {
    type Row = KeptRow;
    type State = State;
    type Event = Event;
    type Effect = Effect;
    type Record = Record;
    type Error = StepError;

    fn name(&self) -> &str {
        self.interpreter.name()
    }

    fn order(&self) -> Order {
        self.interpreter.order()
    }

    fn start(&self, inbox: &mut dyn Context<Effect>) -> Result<KeptRow, StepError> {
        let mut effects = Vec::new();
        Ok(KeptRow { row: self.interpreter.start(&mut self.keeper(&mut effects, inbox))?, effects })
    }

    fn state(&self, kept: &KeptRow) -> State {
        self.interpreter.state(&kept.row)
    }

    fn state_name(&self, state: &State) -> Cow<'_, str> {
        self.interpreter.state_name(state)
    }

    fn is_final(&self, state: &State) -> bool {
        self.interpreter.is_final(state)
    }

    fn event_name(&self, event: &Event) -> &str {
        self.interpreter.event_name(event)
    }

    fn as_of(&self, kept: &KeptRow) -> Stamp {
        self.interpreter.as_of(&kept.row)
    }

    fn displaced(&self, kept: &KeptRow) -> usize {
        self.interpreter.displaced(&kept.row)
    }

    fn needs(&self, event: &Event) -> Vec<Need> {
        self.interpreter.needs(event)
    }

    fn step(&self, kept: &mut KeptRow, event: Event, stamp: Stamp, inbox: &mut dyn Context<Effect>) -> Stepped<Self> {
        self.interpreter.step(&mut kept.row, event, stamp, &mut self.keeper(&mut kept.effects, inbox))
    }

    fn settle(&self, kept: &mut KeptRow, event: Event, stamp: Stamp, inbox: &mut dyn Context<Effect>) -> Stepped<Self> {
        self.interpreter.settle(&mut kept.row, event, stamp, &mut self.keeper(&mut kept.effects, inbox))
    }

    fn resync(
        &self,
        kept: &mut KeptRow,
        record: Record,
        stamp: Stamp,
        inbox: &mut dyn Context<Effect>,
    ) -> Result<(), ResyncError> {
        self.interpreter.resync(&mut kept.row, record, stamp, &mut self.keeper(&mut kept.effects, inbox))
    }

    fn next_deadline(&self, kept: &KeptRow) -> Option<Time> {
        self.interpreter.next_deadline(&kept.row)
    }

    fn tick(
        &self,
        kept: &mut KeptRow,
        now: Time,
        inbox: &mut dyn Context<Effect>,
    ) -> Result<Option<Outcome<State, ()>>, StepError> {
        self.interpreter.tick(&mut kept.row, now, &mut self.keeper(&mut kept.effects, inbox))
    }
}
