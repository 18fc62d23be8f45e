//! Plays a script to a handler, and compares each answer with the model's.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

use super::reading::{Deed, Judged, READINGS, Reading, is_acknowledged};
use super::script::{CRASHED, PARKED};
use super::{Answer, Failure, Handler, Model, Script, Sending, Situation, Tester};
use fromset_core::{Reason, Verdict};

/// Keys are fifteen digits, which fit a column of text or of integers, and a JSON number.
const KEYS: core::ops::Range<u64> = 10_u64.pow(14)..10_u64.pow(15);

/// The scripts that are tried in search of one that frees a parked event.
const FREEING: usize = 512;

/// What follows a script's own deliveries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequel {
    Nothing,
    /// The events that a parked one waits for.
    Prerequisites,
    /// What was not acknowledged, as a sender would send it again.
    Retries,
}

/// One script on one row, as far as it has been played.
struct Game<'a, M: Model> {
    tester: &'a Tester<'a, M>,
    script: &'a Script<M::State>,
    key: String,
    played: Script<M::State>,
    expected: Vec<(Reason, M::State)>,
    readings: Vec<(Reading<M::State>, Vec<Sending>)>,
    answer: Option<Answer<M::State>>,
    /// Whether the handler has said 202, so that it may act after it has answered.
    may_lag: bool,
}

enum Turn {
    /// With whether the answer was a 2xx. One that only parks a `lookup` does not count, since that is yet to be settled.
    Right(Verdict, bool),
    Wrong,
    Undecided,
}

impl<M: Model> Tester<'_, M> {
    /// Plays a script on a new row.
    pub(super) async fn play<H: Handler<M::State>>(
        &self,
        handler: &mut H,
        script: &Script<M::State>,
        sequel: Sequel,
    ) -> Result<Option<Failure<M::State>>, H::Error> {
        // A database outlives a run, and so do the ids that a handler has seen.
        let key = format!("{}", KEYS.start + RandomState::new().hash_one(()) % (KEYS.end - KEYS.start));
        handler.reset(&key, &script.start).await?;
        let readings = [false, true].map(|drops| (Reading::new(drops), Vec::new())).to_vec();
        let played = Script { start: script.start.clone(), steps: Vec::new() };
        let mut game =
            Game { tester: self, script, key, played, expected: vec![], readings, answer: None, may_lag: false };

        let (mut round, mut rejected, mut waiting) = (script.steps.clone(), Vec::new(), Vec::new());
        // A handler may read the sender's record after it has answered, so a `lookup` always comes once more.
        let mut has_spare_round = true;
        while !round.is_empty() {
            waiting.clear();
            let mut has_landed = false;
            for step in round {
                // Handlers may differ on whether a rejected id counts as seen.
                if rejected.contains(&step) {
                    continue;
                }
                waiting.retain(|(held, _)| *held != step);
                match game.turn(handler, step).await? {
                    Turn::Undecided => return Ok(None),
                    Turn::Wrong => return Ok(game.failure()),
                    Turn::Right(Verdict::Apply, _) | Turn::Right(Verdict::Lookup, true) => has_landed = true,
                    Turn::Right(Verdict::Reject, _) => rejected.push(step),
                    Turn::Right(_, true) => {}
                    Turn::Right(verdict, false) => waiting.push((step, verdict)),
                }
            }
            let looks_up = self.must_settle && waiting.iter().any(|it| it.1 == Verdict::Lookup);
            round = match sequel {
                Sequel::Retries if has_landed => waiting.iter().map(|it| it.0).collect(),
                Sequel::Retries if looks_up && core::mem::take(&mut has_spare_round) => {
                    waiting.sort_by_key(|it| it.1 == Verdict::Lookup);
                    waiting.iter().map(|it| it.0).collect()
                }
                Sequel::Prerequisites if core::mem::take(&mut has_spare_round) => game.prerequisites(),
                _ => Vec::new(),
            };
        }
        let is_unsettled = self.must_settle
            && sequel != Sequel::Prerequisites
            && waiting.last().is_some_and(|it| it.1 == Verdict::Lookup);
        let end = is_unsettled.then(|| self.at_sender(script)?.pop()).flatten().map(|(_, end)| end);
        let is_elsewhere = |end: &M::State| {
            game.expected.last().is_some_and(|(reason, state)| reason.verdict() == Verdict::Lookup && state != end)
        };
        let end = end.filter(is_elsewhere);
        for attempt in (0..).take_while(|_| game.may_lag && end.is_some()) {
            match handler.read_again(&game.key, attempt).await? {
                Some(state) if state.as_ref().ok() == end.as_ref() => return Ok(None),
                Some(_) => {}
                None => break,
            }
        }
        Ok(end.and_then(|end| Some(Failure { record: Some(end), ..game.failure()? })))
    }
}

impl<M: Model> Game<'_, M> {
    async fn turn<H: Handler<M::State>>(&mut self, handler: &mut H, step: Sending) -> Result<Turn, H::Error> {
        self.played.steps.push(step);
        let predict = |(reading, _): &(Reading<M::State>, _)| self.tester.predict(&self.played, reading.clone());
        let predictions: Judged<M> = self.readings.iter().flat_map(predict).collect();
        let Some((_, usual)) = predictions.first() else { return Ok(Turn::Undecided) };
        let from = self.expected.last().map_or(&self.script.start, |(_, state)| state);
        let looks_up = predictions.iter().any(|(_, it)| it.reason.verdict() == Verdict::Lookup);
        let records = if looks_up { self.records() } else { Vec::new() };
        // Where no history tells, the sender may as well be where the row is.
        let record = records.first().or(looks_up.then_some(from));
        self.tester.has_looked_up.set(self.tester.has_looked_up.get() || looks_up);
        let id = format!("evt_{}_{}", self.key, step.number);
        let mut answer = handler.deliver(Situation { key: &self.key, id: &id, from, record }, step).await?;
        self.may_lag |= matches!(answer, Answer::Status { status: PARKED, .. });

        let mut right = self.judge(&predictions, &answer, &records);
        for attempt in 0.. {
            let Answer::Status { state, .. } = &mut answer else { break };
            if !right.is_empty() || !self.may_lag {
                break;
            }
            let Some(later) = handler.read_again(&self.key, attempt).await? else { break };
            *state = later;
            right = self.judge(&predictions, &answer, &records);
        }
        let turn = match (right.first(), &answer) {
            (Some((_, it)), Answer::Status { status, .. }) => {
                let is_put_off =
                    self.tester.must_settle && it.reason.verdict() == Verdict::Lookup && it.parked.contains(&step);
                Turn::Right(it.reason.verdict(), (200..300).contains(status) && !is_put_off)
            }
            _ => Turn::Wrong,
        };
        let outcome = right.first().map_or(usual, |(_, it)| it);
        self.expected.push((outcome.reason, outcome.state.clone()));
        self.answer = Some(answer);
        if !right.is_empty() {
            self.readings = right.into_iter().take(READINGS).map(|(reading, it)| (reading, it.parked)).collect();
        }
        Ok(turn)
    }

    /// The states that the sender's record may have now, earliest first. It is empty if nothing tells.
    fn records(&self) -> Vec<M::State> {
        let newest = self.played.steps.iter().map(|step| step.number).max().unwrap_or(0);
        let states = self.tester.at_sender(self.script).unwrap_or_default();
        states.into_iter().filter(|(number, _)| *number >= newest).map(|(_, state)| state).collect()
    }

    /// The readings under which the answer is right.
    fn judge(&self, predictions: &Judged<M>, answer: &Answer<M::State>, records: &[M::State]) -> Judged<M> {
        let Answer::Status { status, state: Ok(state), .. } = answer else { return Vec::new() };
        let (place, steps) = (self.played.steps.len() - 1, &self.played.steps);
        let (step, is_2xx) = (steps[place], (200..300).contains(status));
        let mut right = Vec::new();
        for (reading, it) in predictions {
            let (verdict, stands) = (it.reason.verdict(), it.state == *state);
            let mut deeds = Vec::new();
            match verdict {
                Verdict::Lookup if *status == CRASHED && self.tester.must_settle => {}
                _ if stands && is_2xx == is_acknowledged(it.reason) => right.push((reading.clone(), it.clone())),
                // A handler that queues every event has answered before it knows.
                Verdict::Reject if stands && *status == PARKED => right.push((reading.clone(), it.clone())),
                Verdict::Retry | Verdict::Lookup
                    if stands && (*status == PARKED || it.reason == Reason::Kept || it.parked.contains(&step)) =>
                {
                    deeds.push(Deed::Parked);
                }
                Verdict::Lookup => {
                    // Without the sender at hand, a handler can be right only about the newest event.
                    let is_newest = steps.iter().all(|other| other.number <= step.number);
                    let ticks =
                        [steps, &self.script.steps].map(|steps| steps.iter().map(|it| it.tick).max().unwrap_or(0));
                    let fits = !is_newest || records.is_empty() || records.contains(state);
                    let ticks = [step.tick, ticks[0], ticks[1] + 1].into_iter().filter(|_| fits);
                    deeds.extend(ticks.map(|tick| Deed::Settled(state.clone(), tick)));
                    deeds.dedup_by(|a, b| matches!((a, b), (Deed::Settled(_, a), Deed::Settled(_, b)) if a == b));
                }
                _ => {}
            }
            let followed =
                deeds.into_iter().flat_map(|deed| self.tester.predict(&self.played, reading.with(place, deed)));
            right.extend(followed.filter(|(_, it)| it.state == *state));
        }
        right
    }

    /// The fewest events after which a parked one has landed, and moved the row.
    fn prerequisites(&self) -> Vec<Sending> {
        let Some((reading, [parked])) = self.readings.first().map(|(reading, parked)| (reading, &parked[..])) else {
            return Vec::new();
        };
        let mut open = VecDeque::from([self.played.clone()]);
        let mut tries = 0..FREEING;
        while let Some(script) = open.pop_front() {
            let number = script.steps.iter().map(|step| step.number + 1).max().unwrap_or(0);
            for ((event, sample), _) in self.tester.samples().filter(|it| it.0 != parked.event).zip(&mut tries) {
                let mut longer = script.clone();
                longer.steps.push(Sending { event, sample, number, tick: parked.tick.saturating_sub(1) });
                let [(_, it)] = &self.tester.predict(&longer, reading.clone())[..] else { continue };
                if it.parked.is_empty() && self.tester.outcomes(&longer).iter().all(|(_, plain)| *plain != it.state) {
                    return longer.steps.split_off(self.played.steps.len());
                }
                open.extend((it.reason == Reason::Applied && !it.parked.is_empty()).then_some(longer));
            }
        }
        Vec::new()
    }

    fn failure(&self) -> Option<Failure<M::State>> {
        let looks_up = self.expected.last()?.0.verdict() == Verdict::Lookup;
        Some(Failure {
            script: self.played.clone(),
            expected: self.expected.clone(),
            answer: self.answer.clone()?,
            record: looks_up.then(|| self.records().into_iter().next()).flatten(),
            has_parked: self.readings.iter().all(|(reading, _)| reading.has_parked()),
        })
    }
}
