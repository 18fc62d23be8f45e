//! What a step may see beyond its own row.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{Context, Need, Pid};

/// The rows of other machines, which a `needs` reads.
///
/// An [`Inbox`](super::Inbox) is one, as is a slice or a pair of them; `()` has no rows. Implement it to read a database.
pub trait Others {
    /// The stored name of a row's state, or `None` if there is no such row here.
    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>>;
}

impl Others for () {
    fn state_of(&self, _: &str, _: &str) -> Option<Cow<'_, str>> {
        None
    }
}

impl<T: Others + ?Sized> Others for &T {
    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        T::state_of(self, machine, key)
    }
}

impl<T: Others> Others for [T] {
    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        self.iter().find_map(|other| other.state_of(machine, key))
    }
}

impl<A: Others, B: Others> Others for (A, B) {
    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        self.0.state_of(machine, key).or_else(|| self.1.state_of(machine, key))
    }
}

/// What an inbox lends its machine for one step.
pub(super) struct Lent<'a, E> {
    pub effects: &'a mut Vec<E>,
    /// The needed rows that exist.
    pub states: Vec<(&'a Need, String)>,
    /// The machine and the key of the row that steps.
    pub owner: (&'a str, &'a str),
    pub pids: &'a mut u64,
    pub id: Option<&'a str>,
}

impl<E> Context<E> for Lent<'_, E> {
    fn emit(&mut self, effect: E) {
        self.effects.push(effect);
    }

    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        let found = self.states.iter().find(|(need, _)| need.machine == machine && need.key == key);
        found.map(|(_, state)| state.into())
    }

    fn event_id(&self) -> Option<&str> {
        self.id
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        *self.pids += 1;
        Pid::new(machine, &format!("{}-{}-{}", self.owner.0, self.owner.1, self.pids))
    }
}
