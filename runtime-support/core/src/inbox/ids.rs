//! The ids that have been settled.

use alloc::vec::Vec;

use super::fingerprint::{Fingerprint, Fingerprinter, Map};

/// Many small sets grow in small steps, where one would need half as much memory again to double.
const SHARDS: usize = 61;
/// Most rows see only a few events. Their ids stay with the row, which spares a cache miss for each.
const WITH_THE_ROW: usize = 8;

/// The first ids that a row has settled.
#[derive(Default)]
pub(super) struct FirstIds(Vec<Fingerprint>);

/// All the other ids, in two generations: when the newer is full, the older is forgotten.
pub(super) struct Ids {
    pub limit: usize,
    fingerprinter: Fingerprinter,
    newer: Vec<Map<()>>,
    in_newer: usize,
    older: Vec<Map<()>>,
}

impl Ids {
    pub fn new(limit: usize) -> Self {
        Self { limit, fingerprinter: Fingerprinter::default(), newer: Vec::new(), in_newer: 0, older: Vec::new() }
    }

    pub fn fingerprint(&self, key: Fingerprint, id: &str) -> Fingerprint {
        self.fingerprinter.of_id(key, id)
    }

    pub fn contains(&self, first: &FirstIds, id: Fingerprint) -> bool {
        let holds = |shards: &[Map<()>]| !shards.is_empty() && shards[id.shard(SHARDS)].contains_key(&id);
        first.0.contains(&id) || holds(&self.newer) || holds(&self.older)
    }

    pub fn insert(&mut self, first: &mut FirstIds, id: Fingerprint) {
        match WITH_THE_ROW - first.0.len() {
            0 => self.share(id),
            room => {
                first.0.reserve_exact(room);
                first.0.push(id);
            }
        }
    }

    /// Keeps the ids of a row that is leaving.
    pub fn adopt(&mut self, first: FirstIds) {
        first.0.into_iter().for_each(|id| self.share(id));
    }

    fn share(&mut self, id: Fingerprint) {
        self.newer.resize_with(SHARDS, Map::default);
        self.in_newer += usize::from(self.newer[id.shard(SHARDS)].insert(id, ()).is_none());
        if self.in_newer >= self.limit {
            self.older = core::mem::take(&mut self.newer);
            self.in_newer = 0;
        }
    }
}
