//! Legal histories, delivered as badly as the machine allows, and cut down once one fails.

use std::vec::Vec;

use super::play::Sequel;
use super::{Failure, Handler, Model, Script, Sending, Tester};
use fromset_core::{Order, Reason};

/// How many histories are played, unless the user says otherwise.
pub const HISTORIES: usize = 100;
/// Events in a history, before duplicates.
const LONGEST: usize = 12;
/// Scripts that the search for the smallest may play, once no single delivery can be left out.
const SEARCH: usize = 256;

/// How a run of histories went.
#[derive(Clone, Debug)]
pub struct Shuffled<State> {
    /// How many got a wrong answer.
    pub failed: usize,
    /// The smallest order of delivery that was found to fail.
    pub smallest: Option<Failure<State>>,
}

impl<M: Model> Tester<'_, M> {
    /// Plays `count` histories. Those of an unordered machine are shuffled, and get duplicates.
    pub async fn histories<H: Handler<M::State>>(
        &self,
        handler: &mut H,
        count: usize,
        seed: u64,
    ) -> Result<Shuffled<M::State>, H::Error> {
        let mut random = Random(seed);
        let mut shuffled = Shuffled { failed: 0, smallest: None };
        for _ in 0..count {
            let mut script = self.history(&mut random);
            if self.model.order() != Order::Ordered {
                self.disorder(&mut script.steps, &mut random);
            }
            if let Some(failure) = self.play(handler, &script, Sequel::Retries).await? {
                shuffled.failed += 1;
                shuffled.smallest =
                    shuffled.smallest.into_iter().chain([failure]).min_by_key(|it| it.script.steps.len());
            }
        }
        if let Some(failure) = &mut shuffled.smallest {
            self.shrink(handler, failure).await?;
        }
        Ok(shuffled)
    }

    /// A walk along the rules, as the sender would take it.
    fn history(&self, random: &mut Random) -> Script<M::State> {
        let mut script = Script { start: self.model.initial(), steps: Vec::new() };
        let mut samples = self.samples().collect::<Vec<_>>();
        let mut tick = 1;
        for number in (1..).take(2 + random.below(LONGEST - 1)) {
            random.shuffle(&mut samples);
            let goes_on = samples.iter().any(|&(event, sample)| {
                script.steps.push(Sending { event, sample, number, tick: number });
                self.renumber(&mut script.steps);
                let applies = self.outcomes(&script).iter().any(|(reason, _)| *reason == Reason::Applied);
                script.steps.pop_if(|_| !applies);
                applies
            });
            if !goes_on {
                break;
            }
        }
        for index in 0..script.steps.len() {
            // Without ids, `replay` takes equal events of one time for one.
            let Sending { event, sample, .. } = script.steps[index];
            let is_twin = |it: &Sending| (it.event, it.sample, it.tick) == (event, sample, tick);
            tick += u32::from(self.model.replays() && script.steps[..index].iter().any(is_twin));
            script.steps[index].tick = tick;
            tick += u32::from(self.model.order() != Order::ByTime || random.below(4) > 0);
        }
        self.renumber(&mut script.steps);
        script
    }

    /// Repeats some events, and moves some or all of them out of place.
    fn disorder(&self, steps: &mut Vec<Sending>, random: &mut Random) {
        let reach = [2, 4, 4 * LONGEST][random.below(3)];
        let mut arriving = Vec::new();
        for (index, step) in steps.drain(..).enumerate() {
            let is_command = self.model.is_command(step.event);
            arriving.push((index + if is_command { 0 } else { random.below(reach + 1) }, step));
            if !is_command && random.below(3) == 0 {
                arriving.push((index + random.below(2 * reach + 1), step));
            }
        }
        arriving.sort_by_key(|(when, _)| *when);
        steps.extend(arriving.into_iter().map(|(_, step)| step));
    }

    /// Leaves out what the failure does not need, and puts back in order what need not be out of it.
    async fn shrink<H: Handler<M::State>>(
        &self,
        handler: &mut H,
        failure: &mut Failure<M::State>,
    ) -> Result<(), H::Error> {
        'smaller: loop {
            let steps = failure.script.steps.clone();
            let count = steps.len();
            let shorter = (0..count).map(|index| [&steps[..index], &steps[index + 1..]].concat());
            let much_shorter = (1..count.saturating_sub(1)).flat_map(|size| choices(&steps, size)).take(SEARCH);
            let tidier = (1..count).filter(|&index| steps[index - 1].number > steps[index].number).map(|index| {
                let mut steps = steps.clone();
                steps.swap(index - 1, index);
                steps
            });
            for steps in shorter.chain(much_shorter).chain(tidier) {
                let script = Script { start: failure.script.start.clone(), steps };
                if let Some(smaller) = self.play(handler, &script, Sequel::Nothing).await? {
                    *failure = smaller;
                    continue 'smaller;
                }
            }
            return Ok(());
        }
    }
}

/// Every way to keep `size` of the steps, in their order.
fn choices(steps: &[Sending], size: usize) -> impl Iterator<Item = Vec<Sending>> {
    let kept = core::iter::successors(Some((0..size).collect::<Vec<_>>()), move |kept| {
        let moves = (0..size).rfind(|&place| kept[place] + size - place < steps.len())?;
        Some(kept[..moves].iter().copied().chain(kept[moves] + 1..).take(size).collect())
    });
    kept.map(|kept| kept.into_iter().map(|index| steps[index]).collect())
}

/// SplitMix64. A seed must give the same histories in every release, and this crate has no dependencies to spare.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
