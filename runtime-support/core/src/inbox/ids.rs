//! The ids that have been settled.

use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

#[cfg(feature = "std")]
type Set = std::collections::HashSet<Id>;
#[cfg(not(feature = "std"))]
type Set = alloc::collections::BTreeSet<Id>;

/// Many small sets grow in small steps, where one would need half as much memory again to double.
const SHARDS: usize = 61;

/// A 128-bit hash of a key and an id, so that every id takes 16 bytes. Among a trillion ids, the chance that any two
/// collide is below one in 10¹⁴.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(u64, u64);

impl Id {
    pub fn new(key: &str, id: &str) -> Self {
        let half = |seed| {
            #[allow(deprecated, reason = "its successor needs `std`")]
            let mut hasher = core::hash::SipHasher::new_with_keys(seed, 0);
            (key, id).hash(&mut hasher);
            hasher.finish()
        };
        Self(half(0), half(1))
    }

    fn shard(self) -> usize {
        (self.1 % SHARDS as u64) as usize
    }
}

impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}

/// Two generations: when the newer is full, the older is forgotten.
pub(super) struct Ids {
    pub limit: usize,
    newer: Vec<Set>,
    in_newer: usize,
    older: Vec<Set>,
}

impl Ids {
    pub fn new(limit: usize) -> Self {
        Self { limit, newer: Vec::new(), in_newer: 0, older: Vec::new() }
    }

    pub fn contains(&self, id: Id) -> bool {
        [&self.newer, &self.older].iter().any(|shards| shards.get(id.shard()).is_some_and(|set| set.contains(&id)))
    }

    pub fn insert(&mut self, id: Id) {
        self.newer.resize_with(SHARDS, Set::new);
        self.in_newer += usize::from(self.newer[id.shard()].insert(id));
        if self.in_newer >= self.limit {
            self.older = core::mem::take(&mut self.newer);
            self.in_newer = 0;
        }
    }
}
