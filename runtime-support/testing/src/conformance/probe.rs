//! The scripts that test one pair.

use std::collections::{HashMap, VecDeque};
use std::vec;
use std::vec::Vec;

use super::play::Sequel;
use super::tester::Arrivals;
use super::{Failure, Handler, Model, Script, Sending, Tester};
use fromset_core::{Order, Reason, Verdict};

/// Ways into a state that its pairs are tried after.
const ARRIVALS: usize = 32;

/// The ticks of a probe's event. What led the row to its state happened at `SAME`.
const OLDER: u32 = 1;
const SAME: u32 = 2;
const NEWER: u32 = crate::pairs::PROBE_TICK;

/// How one pair fared.
#[derive(Clone, Debug)]
pub enum Tried<State> {
    /// Every answer was right.
    Passed,
    /// The pair got a wrong answer.
    Failed(Failure<State>),
    /// An event that leads to the pair got a wrong answer, which is the fault of that event's own pair.
    Blocked(Failure<State>),
    /// The event cannot be delivered, or no row can be brought to the state.
    Skipped,
}

impl<M: Model> Tester<'_, M> {
    /// For a handler whose rows cannot be put in a state: each starts in the initial one, and is led there by events.
    #[must_use]
    pub fn without_resets(mut self) -> Self {
        let start = Script { start: self.model.initial(), steps: Vec::new() };
        let mut routes = HashMap::from([(start.start.clone(), Vec::new())]);
        let mut open = VecDeque::from([start]);
        while let Some(route) = open.pop_front() {
            let number = route.steps.len() as u32 + 1;
            for (event, sample) in self.samples() {
                let mut longer = route.clone();
                longer.steps.push(Sending { event, sample, number, tick: number });
                self.renumber(&mut longer.steps);
                if let [(Reason::Applied, to)] = &self.outcomes(&longer)[..]
                    && !routes.contains_key(to)
                {
                    routes.insert(to.clone(), longer.steps.clone());
                    open.push_back(longer);
                }
            }
        }
        self.routes = Some(routes);
        self
    }

    /// Delivers an event in a state, once for each thing that the pair can do.
    pub async fn pair<H: Handler<M::State>>(
        &self,
        handler: &mut H,
        event: usize,
        state: &M::State,
    ) -> Result<Tried<M::State>, H::Error> {
        let mut tried = Tried::Skipped;
        for probe in self.probes(event, state) {
            tried = match (self.play(handler, &probe, Sequel::Prerequisites).await?, tried) {
                (Some(failure), _) if failure.script.steps.starts_with(&probe.steps) => {
                    return Ok(Tried::Failed(failure));
                }
                (None, _) | (_, Tried::Passed) => Tried::Passed,
                (Some(failure), _) => Tried::Blocked(failure),
            };
        }
        Ok(tried)
    }

    /// A reset gives a row neither a stamp nor data, so the cases that need those get there by a real event.
    fn probes(&self, event: usize, state: &M::State) -> Vec<Script<M::State>> {
        let order = self.model.order();
        let is_numbered = order == Order::BySequence && !self.model.is_command(event);
        let is_stamped = order.has_stamps() && order != Order::BySequence && !self.model.is_command(event);
        let ticks: &[u32] = if is_stamped { &[NEWER, OLDER, SAME] } else { &[NEWER] };
        let arrivals = self.arrivals.get_or_init(|| self.find_arrivals()).get(state).map_or(&[][..], Vec::as_slice);
        let mut probes = Vec::new();
        let mut known = Vec::new();
        let mut keep = |probe, kind| {
            if !known.contains(&kind) {
                known.push(kind);
                probes.push(probe);
            }
        };
        for sample in 0..self.model.samples(event) {
            let step = |tick| Sending { event, sample, number: 2, tick };
            let Some(bare) = self.routed(state, &[step(NEWER)]) else { break };
            let usual = self.outcomes(&bare);
            if usual.is_empty() {
                continue;
            }
            keep(bare.clone(), (None, usual.clone()));
            for offset in [1, -1].into_iter().filter(|_| is_numbered) {
                let mut probe = bare.clone();
                let Some(last) = probe.steps.last_mut() else { continue };
                last.tick = last.tick.saturating_add_signed(offset);
                let outcomes = self.outcomes(&probe);
                keep(probe, (None, outcomes));
            }
            for (from, arrival) in arrivals {
                for &tick in ticks {
                    let Some(probe) = self.routed(from, &[*arrival, step(tick)]) else { continue };
                    let outcomes = self.outcomes(&probe);
                    // Where the stamp decides nothing, no sender gives an older one, or repeats a version.
                    let can_happen = tick == NEWER || tick == SAME && order == Order::ByTime;
                    let is_twin = self.model.replays() && tick == SAME && arrival.event == event;
                    if (can_happen || outcomes != usual) && !is_twin {
                        keep(probe, (is_stamped.then_some(tick), outcomes));
                    }
                }
            }
        }
        probes
    }

    /// A script that brings a row to a state, and then takes these steps.
    fn routed(&self, state: &M::State, steps: &[Sending]) -> Option<Script<M::State>> {
        let (start, route) = match &self.routes {
            Some(routes) => (self.model.initial(), routes.get(state)?.as_slice()),
            None => (state.clone(), &[][..]),
        };
        let past = route.len() as u32;
        let later = steps.iter().map(|&step| Sending { number: step.number + past, tick: step.tick + past, ..step });
        let mut steps: Vec<Sending> = route.iter().copied().chain(later).collect();
        self.renumber(&mut steps);
        Some(Script { start, steps })
    }

    fn find_arrivals(&self) -> Arrivals<M::State> {
        let mut arrivals = Arrivals::new();
        for (event, sample) in self.samples() {
            let step = Sending { event, sample, number: 1, tick: SAME };
            for from in self.model.states() {
                let outcomes = self.routed(from, &[step]).map_or(vec![], |script| self.outcomes(&script));
                let [(reason, to)] = &outcomes[..] else { continue };
                let known = arrivals.entry(to.clone()).or_default();
                let is_new = known.last().is_none_or(|(_, last)| *last != step);
                if reason.verdict() == Verdict::Apply && is_new && known.len() < ARRIVALS {
                    known.push((from.clone(), step));
                }
            }
        }
        arrivals
    }

    /// Each event with each of its payloads.
    pub(super) fn samples(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.model.events()).flat_map(|event| (0..self.model.samples(event)).map(move |sample| (event, sample)))
    }
}
