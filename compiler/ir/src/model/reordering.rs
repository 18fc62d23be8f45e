//! `by sequence` and `replay`: the rules are an ordered machine's, and the row puts its events back in order.

use std::time::Duration;

use fromset_core::Order;
use fromset_core::replay::{Emitter, Policy};

use super::{EventId, Machine, Reordering};

/// How long a row keeps its events, unless `replay` says.
pub const DEFAULT_WINDOW: Duration = Duration::from_secs(35 * 24 * 60 * 60);

impl Machine {
    /// What `delivery` says.
    pub fn delivery(&self) -> Order {
        self.replay().map_or(self.row_order(), |policy| policy.order)
    }

    /// The order whose stamp is in the row that the rules step. Under `replay`, that row has none.
    pub fn row_order(&self) -> Order {
        if self.first_number().is_some() { Order::BySequence } else { self.order }
    }

    pub fn replay(&self) -> Option<Policy> {
        if let Some(Reordering::Replay(policy)) = self.reordering { Some(policy) } else { None }
    }

    /// Under `by sequence`, the number of a row's first event.
    pub fn first_number(&self) -> Option<u64> {
        if let Some(Reordering::Sequence { first, .. }) = self.reordering { Some(first) } else { None }
    }

    /// The same, if the event is the sender's, and so has a number.
    pub fn numbers(&self, event: EventId) -> Option<u64> {
        self.first_number().filter(|_| !self[event].is_command)
    }

    pub fn unknown_event(&self) -> Option<EventId> {
        if let Some(Reordering::Sequence { unknown, .. }) = self.reordering { unknown } else { None }
    }

    /// What the matrix does not show, since it holds for every pair.
    pub fn out_of_turn(&self) -> Option<String> {
        Some(match self.reordering? {
            Reordering::Sequence { first, .. } => {
                format!(
                    "by sequence from {first}: retry when the number is later than the next; ignore when it is earlier"
                )
            }
            Reordering::Replay(Policy { order, .. }) => {
                let stamp = if order == Order::ByTime { "time" } else { "version" };
                format!(
                    "replay by {stamp}: an event meets the state in which it sorts; lookup when that cannot be told"
                )
            }
        })
    }

    /// For each effect, whether a rule, an `enter` and an `exit` emit it.
    pub fn emitters(&self) -> Emitters {
        let mut emitters = vec![[false; 3]; self.effects.len()];
        let of_rules = self.rules.iter().map(|rule| (0, &rule.block)).chain([(1, &self.initial.block)]);
        let of_states = self.states.iter().flat_map(|it| [(1, &it.enter), (1, &it.initial.block), (2, &it.exit)]);
        for (kind, block) in of_rules.chain(of_states) {
            block.iter().filter_map(|it| it.effect()).for_each(|effect| emitters[effect.index()][kind] = true);
        }
        Emitters(emitters)
    }
}

#[derive(Clone, Debug)]
pub struct Emitters(Vec<[bool; 3]>);

impl Emitters {
    pub fn get<'m>(&self, machine: &'m Machine, number: usize) -> Option<Emitter<'m>> {
        let [by_rule, by_enter, by_exit] = *self.0.get(number)?;
        Some(Emitter { name: &machine.effects[number].name, by_rule, by_enter, by_exit })
    }
}
