//! The ways in which a handler can be right, and what the model predicts under each.

use std::cell::RefCell;
use std::vec;
use std::vec::Vec;

use super::{Model, Script, Sending, Tester};
use crate::pairs::{World, stamp_at};
use fromset_core::{Reason, Verdict, hold};

/// Readings that are kept in play at once. Only host guards that nobody has answered make more than a few.
pub(super) const READINGS: usize = 256;

/// One way for a handler to be right, where the source leaves a choice.
#[derive(Clone)]
pub(super) struct Reading<State> {
    drops_duplicates: bool,
    /// The answers to host guards, in the order in which they were asked.
    answers: Vec<bool>,
    /// What the handler did with the deliveries at these places, which it could not decide.
    deeds: Vec<(usize, Deed<State>)>,
}

#[derive(Clone)]
pub(super) enum Deed<State> {
    /// It keeps the event, and delivers it again itself.
    Parked,
    /// It took the sender's record, which has this state and this tick.
    Settled(State, u32),
}

/// Readings, each with what it predicts.
pub(super) type Judged<M> = Vec<(Reading<<M as Model>::State>, Prediction<<M as Model>::State>)>;

/// What a script's last delivery does.
#[derive(Clone)]
pub(super) struct Prediction<State> {
    pub reason: Reason,
    pub state: State,
    /// The events that the handler still keeps.
    pub parked: Vec<Sending>,
}

impl<State: Clone> Reading<State> {
    pub fn new(drops_duplicates: bool) -> Self {
        Self { drops_duplicates, answers: Vec::new(), deeds: Vec::new() }
    }

    pub fn with(&self, place: usize, deed: Deed<State>) -> Self {
        let mut reading = self.clone();
        reading.deeds.push((place, deed));
        reading
    }

    pub fn has_parked(&self) -> bool {
        self.deeds.iter().any(|(_, deed)| matches!(deed, Deed::Parked))
    }
}

impl<M: Model> Tester<'_, M> {
    /// What a script's last step does in a plain handler, for each way in which its host guards may be answered.
    pub(super) fn outcomes(&self, script: &Script<M::State>) -> Vec<(Reason, M::State)> {
        self.predict(script, Reading::new(false)).into_iter().map(|(_, it)| (it.reason, it.state)).collect()
    }

    /// The state of the sender's own row after each event, by number, if the script's are one legal history.
    pub(super) fn at_sender(&self, script: &Script<M::State>) -> Option<Vec<(u32, M::State)>> {
        let mut steps: Vec<Sending> = script.steps.iter().map(|&step| Sending { tick: step.number, ..step }).collect();
        steps.sort_by_key(|step| step.number);
        steps.dedup();
        self.renumber(&mut steps);
        let after = |count: usize| match &self
            .outcomes(&Script { start: script.start.clone(), steps: steps[..count].to_vec() })[..]
        {
            [(Reason::Applied, state)] => Some((steps[count - 1].number, state.clone())),
            _ => None,
        };
        (1..=steps.len()).map(after).collect()
    }

    /// Under `by sequence`, gives the sender's events, which are in its order, their numbers.
    pub(super) fn renumber(&self, steps: &mut [Sending]) {
        let Some(first) = self.model.first_number() else { return };
        let sent = steps.iter_mut().filter(|step| !self.model.is_command(step.event));
        sent.zip(first..).for_each(|(step, number)| step.tick = number as u32);
    }

    pub(super) fn predict(&self, script: &Script<M::State>, reading: Reading<M::State>) -> Judged<M> {
        let mut open = vec![reading];
        let mut predictions = Vec::new();
        for _ in 0..READINGS {
            let Some(mut reading) = open.pop() else { break };
            let known = reading.answers.len();
            let outcome = self.replay(script, &mut reading);
            open.extend((known..reading.answers.len()).map(|asked| Reading {
                answers: reading.answers[..asked].iter().copied().chain([true]).collect(),
                ..reading.clone()
            }));
            predictions.extend(outcome.map(|outcome| (reading, outcome)));
        }
        predictions
    }

    /// Rows cannot be cloned, so each reading starts again. A guard that it has no answer for yet is false.
    fn replay(&self, script: &Script<M::State>, reading: &mut Reading<M::State>) -> Option<Prediction<M::State>> {
        let tape = RefCell::new((&mut reading.answers, 0));
        let next_answer = || {
            let (answers, asked) = &mut *tape.borrow_mut();
            *asked += 1;
            answers.resize(answers.len().max(*asked), false);
            answers[*asked - 1]
        };
        let world = World {
            guard: &|guard| self.model.guard(guard).unwrap_or_else(next_answer),
            state_of: &|machine| self.model.needed(machine),
        };
        let mut row = self.model.row(&script.start);
        let mut seen = Vec::new();
        let mut now = Prediction { reason: Reason::Applied, state: script.start.clone(), parked: Vec::new() };
        for (place, &step) in script.steps.iter().enumerate() {
            if reading.drops_duplicates && seen.contains(&step.number) {
                now.reason = Reason::Duplicate;
                continue;
            }
            (now.reason, now.state) = self.model.step(&mut row, step, world)?;
            let mut frees = hold::frees(now.reason);
            seen.extend(is_acknowledged(now.reason).then_some(step.number));
            now.parked.retain(|parked| *parked != step || !now.reason.verdict().is_final());
            match reading.deeds.iter().find(|deed| deed.0 == place).map(|deed| &deed.1) {
                Some(Deed::Parked) if !now.parked.contains(&step) => {
                    now.parked.insert(now.parked.partition_point(|other| other.tick <= step.tick), step);
                }
                Some(Deed::Settled(state, tick)) => {
                    self.model.resync(&mut row, state, stamp_at(*tick));
                    now.state = state.clone();
                    now.parked.retain(|parked| *parked != step);
                    seen.push(step.number);
                    frees = true;
                }
                _ => {}
            }
            let mut round = hold::Round::default();
            while let Some(next) = round.next(now.parked.len()).filter(|_| frees) {
                let (reason, state) = self.model.step(&mut row, now.parked[next], world)?;
                now.state = state;
                if reason.verdict().is_final() {
                    seen.push(now.parked.remove(next).number);
                    round.landed(reason);
                } else {
                    round.stays();
                }
            }
        }
        Some(now)
    }
}

pub(super) fn is_acknowledged(reason: Reason) -> bool {
    matches!(reason.verdict(), Verdict::Apply | Verdict::Ignore)
}
