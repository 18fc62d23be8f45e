//! Rows by key, each with what it is holding.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use super::fingerprint::{Fingerprint, Fingerprinter, Map};
use super::ids::FirstIds;
use crate::{Machine, Need, Reason, Stamp, Time};

pub(super) struct Slot<M: Machine> {
    pub key: Box<str>,
    pub row: M::Row,
    pub ids: FirstIds,
    /// Lowest stamp first, and then in order of arrival.
    pub held: VecDeque<Held<M::Event>>,
    /// The inbox's clock when an event was last applied or ignored here.
    pub landed: u64,
    /// As it stands in the inbox's `deadlines`.
    pub deadline: Option<Time>,
}

pub(super) struct Held<E> {
    pub id: Option<String>,
    pub fingerprint: Option<Fingerprint>,
    pub stamp: Stamp,
    pub event: E,
    pub needs: Vec<Need>,
    pub reason: Reason,
    /// The inbox's clock when it got its present verdict.
    pub since: u64,
}

/// A step looks its key up once, and then goes by place. A place holds until a row is removed.
pub(super) struct Slots<M: Machine> {
    fingerprinter: Fingerprinter,
    places: Map<usize>,
    slots: Vec<Slot<M>>,
}

impl<M: Machine> Default for Slots<M> {
    fn default() -> Self {
        Self { fingerprinter: Fingerprinter::default(), places: Map::default(), slots: Vec::new() }
    }
}

impl<M: Machine> Slots<M> {
    pub fn find(&self, key: &str) -> Option<usize> {
        self.places.get(&self.fingerprinter.of_key(key)).copied()
    }

    pub fn add(&mut self, key: &str, row: M::Row) -> usize {
        let at = self.slots.len();
        self.places.insert(self.fingerprinter.of_key(key), at);
        self.slots.push(Slot {
            key: key.into(),
            row,
            ids: FirstIds::default(),
            held: VecDeque::new(),
            landed: 0,
            deadline: None,
        });
        at
    }

    pub fn remove(&mut self, key: &str) -> Option<Slot<M>> {
        let at = self.places.remove(&self.fingerprinter.of_key(key))?;
        let removed = self.slots.swap_remove(at);
        if let Some(moved) = self.slots.get(at) {
            self.places.insert(self.fingerprinter.of_key(&moved.key), at);
        }
        Some(removed)
    }

    pub fn iter(&self) -> core::slice::Iter<'_, Slot<M>> {
        self.slots.iter()
    }
}

impl<M: Machine> Index<usize> for Slots<M> {
    type Output = Slot<M>;

    fn index(&self, at: usize) -> &Slot<M> {
        &self.slots[at]
    }
}

impl<M: Machine> IndexMut<usize> for Slots<M> {
    fn index_mut(&mut self, at: usize) -> &mut Slot<M> {
        &mut self.slots[at]
    }
}
