//! Rows by key, each with what it is holding.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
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
    pub id: Option<(Box<str>, Fingerprint)>,
    pub stamp: Stamp,
    pub event: E,
    pub needs: Box<[Need]>,
    pub reason: Reason,
    /// The inbox's clock when it got its present verdict.
    pub since: u64,
}

/// Slots are kept in blocks of this many, so that growing never copies more than one.
const BLOCK: usize = 1024;

/// A step looks its key up once, and then goes by place. A place holds until a row is removed.
pub(super) struct Slots<M: Machine> {
    fingerprinter: Fingerprinter,
    places: Map<usize>,
    /// All but the last are full, and none is empty.
    blocks: Vec<Vec<Slot<M>>>,
}

/// A row's key, hashed once for all its uses in a step.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub text: &'a str,
    pub fingerprint: Fingerprint,
}

impl<M: Machine> Default for Slots<M> {
    fn default() -> Self {
        Self { fingerprinter: Fingerprinter::default(), places: Map::default(), blocks: Vec::new() }
    }
}

impl<M: Machine> Slots<M> {
    pub fn key<'a>(&self, text: &'a str) -> Key<'a> {
        Key { text, fingerprint: self.fingerprinter.of(text) }
    }

    pub fn place_of(&self, key: Key<'_>) -> Option<usize> {
        self.places.get(&key.fingerprint).copied()
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        self.place_of(self.key(key))
    }

    pub fn add(&mut self, key: Key<'_>, row: M::Row) -> usize {
        let at = self.places.len();
        self.places.insert(key.fingerprint, at);
        if at.is_multiple_of(BLOCK) {
            // The first grows as it fills, for an inbox that stays small.
            self.blocks.push(Vec::with_capacity(at.min(BLOCK)));
        }
        let (key, ids, held) = (key.text.into(), FirstIds::default(), VecDeque::new());
        self.blocks[at / BLOCK].push(Slot { key, row, ids, held, landed: 0, deadline: None });
        at
    }

    pub fn remove(&mut self, key: &str) -> Option<Slot<M>> {
        let at = self.places.remove(&self.fingerprinter.of(key))?;
        let last = self.blocks.last_mut()?.pop()?;
        self.blocks.pop_if(|block| block.is_empty());
        if at == self.places.len() {
            return Some(last);
        }
        self.places.insert(self.fingerprinter.of(&last.key), at);
        Some(core::mem::replace(&mut self[at], last))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Slot<M>> {
        (0..self.places.len()).map(|at| &self[at])
    }
}

impl<M: Machine> Index<usize> for Slots<M> {
    type Output = Slot<M>;

    fn index(&self, at: usize) -> &Slot<M> {
        &self.blocks[at / BLOCK][at % BLOCK]
    }
}

impl<M: Machine> IndexMut<usize> for Slots<M> {
    fn index_mut(&mut self, at: usize) -> &mut Slot<M> {
        &mut self.blocks[at / BLOCK][at % BLOCK]
    }
}
