//! The scripts that test one pair.

use std::collections::HashMap;
use std::vec;
use std::vec::Vec;

use super::{Failure, Handler, Model, Script, Step, Tester};
use crate::{Order, Verdict};

/// Ways into a state that its pairs are tried after.
const ARRIVALS: usize = 32;

/// The ticks of a probe's event. What led the row to its state happened at `SAME`.
const OLDER: u32 = 1;
const SAME: u32 = 2;
const NEWER: u32 = 3;

impl<M: Model> Tester<'_, M> {
    /// Delivers an event in a state, once for each thing that the pair can do.
    ///
    /// A script that goes wrong before it gets to the pair is left to the test of the pair at fault.
    pub async fn pair<H: Handler<M::State>>(
        &self,
        handler: &mut H,
        event: usize,
        state: &M::State,
    ) -> Result<Option<Failure<M::State>>, H::Error> {
        for probe in self.probes(event, state) {
            let failure = self.play(handler, &probe, false).await?;
            if failure.as_ref().is_some_and(|failure| failure.script == probe) {
                return Ok(failure);
            }
        }
        Ok(None)
    }

    /// A reset gives a row neither a stamp nor data, so the cases that need those get there by a real event.
    fn probes(&self, event: usize, state: &M::State) -> Vec<Script<M::State>> {
        let order = self.model.order();
        let ticks: &[u32] =
            if order.has_stamps() && !self.model.is_command(event) { &[NEWER, OLDER, SAME] } else { &[NEWER] };
        let arrivals = self.arrivals.get_or_init(|| self.find_arrivals()).get(state);
        let (mut probes, mut known) = (Vec::new(), Vec::new());
        for sample in 0..self.model.samples(event) {
            let step = |tick| Step { event, sample, number: 2, tick };
            let bare = Script { start: state.clone(), steps: vec![step(NEWER)] };
            let usual = self.outcomes(&bare);
            let mut keep = |probe, kind| {
                if !known.contains(&kind) {
                    known.push(kind);
                    probes.push(probe);
                }
            };
            keep(bare, (None, usual.clone()));
            for (arrival, &tick) in
                arrivals.into_iter().flatten().flat_map(|it| ticks.iter().map(move |tick| (it, tick)))
            {
                let mut probe = arrival.clone();
                probe.steps.push(step(tick));
                let outcomes = self.outcomes(&probe);
                // Where the stamp decides nothing, no sender gives an older one, or repeats a version.
                let can_happen = tick == NEWER || tick == SAME && order == Order::ByTime;
                if can_happen || outcomes != usual {
                    keep(probe, (order.has_stamps().then_some(tick), outcomes));
                }
            }
        }
        probes
    }

    fn find_arrivals(&self) -> HashMap<M::State, Vec<Script<M::State>>> {
        let mut arrivals: HashMap<_, Vec<Script<_>>> = HashMap::new();
        for (event, sample) in self.samples() {
            for start in self.model.states() {
                let script =
                    Script { start: start.clone(), steps: vec![Step { event, sample, number: 1, tick: SAME }] };
                let [(reason, to)] = &self.outcomes(&script)[..] else { continue };
                let known = arrivals.entry(to.clone()).or_default();
                let is_new = known.last().is_none_or(|last| last.steps != script.steps);
                if reason.verdict() == Verdict::Apply && is_new && known.len() < ARRIVALS {
                    known.push(script);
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
