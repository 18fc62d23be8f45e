//! Which effects of events that are folded again are given out.

use alloc::vec::Vec;

use super::rules::{Emitter, Rules};
use super::runner::Runner;
use super::window::ANY_EFFECT;
use crate::Stamp;

fn emitter<'r, M: Rules>(rules: &'r M, effect: &M::Effect) -> Emitter<'r> {
    let unlisted = Emitter { name: "", by_rule: true, by_enter: false, by_exit: false };
    rules.emitter(rules.effect_number(effect)).unwrap_or(unlisted)
}

pub(super) fn emitters<M: Rules>(rules: &M) -> impl Iterator<Item = Emitter<'_>> {
    (0..ANY_EFFECT).map_while(|number| rules.emitter(number))
}

/// The numbers of those that a rule can emit.
pub(super) fn of_rules<'a, M: Rules>(rules: &'a M, effects: &'a [M::Effect]) -> impl Iterator<Item = u16> + 'a {
    effects.iter().filter(|effect| emitter(rules, effect).by_rule).map(|effect| rules.effect_number(effect))
}

/// Takes one of this number from those that have been emitted, if it is there.
pub(super) fn spend(emitted: &mut Vec<u16>, number: u16) -> bool {
    let found = emitted.iter().position(|other| *other == number).map(|index| emitted.swap_remove(index));
    found.is_some() || emitted.contains(&ANY_EFFECT)
}

/// What the `exit` and `enter` blocks emit, on the shortest way from one row's state to another's.
pub(super) fn crossing<M: Rules>(
    runner: &mut Runner<'_, M>,
    from: &M::Row,
    to: &M::Row,
    stamp: Stamp,
) -> Vec<M::Effect> {
    let rules = runner.rules;
    let mut effects = Vec::new();
    if rules.state(from) != rules.state(to) && emitters(rules).any(|it| it.by_enter || it.by_exit) {
        // It emits nothing if it fails.
        let _ = rules.resync(&mut from.clone(), rules.record_of(to), stamp, &mut runner.lend(&mut None, &mut effects));
    }
    effects
}

/// The effects of a fold so far.
pub(super) struct Outbox<F> {
    /// Those of rules that are new.
    pub fresh: Vec<F>,
    /// Those of `enter` and `exit` blocks.
    passed: Vec<F>,
    /// How many of `fresh` came before the row left the state that it was last seen in.
    pub left_at: Option<usize>,
    /// How many came before it entered the state that it ends in.
    pub entered_at: usize,
}

impl<F> Outbox<F> {
    pub const fn new() -> Self {
        Self { fresh: Vec::new(), passed: Vec::new(), left_at: None, entered_at: 0 }
    }

    /// Leaves those of one step that its rules emitted. `crossed` tells which, where a state's block emits the same.
    pub fn sift<M: Rules<Effect = F>>(&mut self, rules: &M, effects: Vec<F>, crossed: &[F]) -> Vec<F> {
        let mut crossed: Vec<u16> = crossed.iter().map(|effect| rules.effect_number(effect)).collect();
        let is_own = |it: &F| emitter(rules, it).by_rule && !spend(&mut crossed, rules.effect_number(it));
        let (own, passed): (Vec<_>, Vec<_>) = effects.into_iter().partition(is_own);
        self.passed.extend(passed);
        own
    }

    /// The fresh ones, with those of the net change in their places.
    pub fn finish<M: Rules<Effect = F>>(mut self, rules: &M, mut exits: Vec<F>) -> Vec<F> {
        let mut enters = exits.split_off(exits.iter().take_while(|it| !emitter(rules, it).by_enter).count());
        // Where the fold ran the same `enter` block, its arguments are those that the sender's order gives.
        for effect in enters.iter_mut().rev().filter(|effect| !emitter(rules, effect).by_exit) {
            let number = rules.effect_number(effect);
            if let Some(index) = self.passed.iter().rposition(|other| rules.effect_number(other) == number) {
                *effect = self.passed.remove(index);
            }
        }
        let left_at = self.left_at.unwrap_or(0);
        let entered_at = self.entered_at.max(left_at);
        self.fresh.splice(entered_at..entered_at, enters);
        self.fresh.splice(left_at..left_at, exits);
        self.fresh
    }
}
