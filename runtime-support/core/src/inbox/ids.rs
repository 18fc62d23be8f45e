//! The ids that have been settled.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hash, Hasher};

#[cfg(feature = "std")]
type Set = std::collections::HashSet<Id, core::hash::BuildHasherDefault<Unhashed>>;
#[cfg(not(feature = "std"))]
type Set = alloc::collections::BTreeSet<Id>;

#[cfg(feature = "std")]
type Hashers = std::hash::RandomState;
#[cfg(not(feature = "std"))]
#[allow(deprecated, reason = "its successor needs `std`")]
type Hashers = core::hash::BuildHasherDefault<core::hash::SipHasher>;

/// Many small sets grow in small steps, where one would need half as much memory again to double.
const SHARDS: usize = 61;

/// A 128-bit hash of a key and an id, so that every id takes 16 bytes. Among a trillion ids, the chance that any two
/// collide is below one in 10¹⁴.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(u64, u64);

impl Id {
    fn shard(self) -> usize {
        (self.1 % SHARDS as u64) as usize
    }
}

impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}

/// An [`Id`] is a keyed hash already.
#[cfg(feature = "std")]
#[derive(Default)]
struct Unhashed(u64);

#[cfg(feature = "std")]
impl Hasher for Unhashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |word| u64::from_ne_bytes(*word));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Two generations: when the newer is full, the older is forgotten.
pub(super) struct Ids {
    pub limit: usize,
    hashers: Hashers,
    newer: Vec<Set>,
    in_newer: usize,
    older: Vec<Set>,
}

impl Ids {
    pub fn new(limit: usize) -> Self {
        Self { limit, hashers: Hashers::default(), newer: Vec::new(), in_newer: 0, older: Vec::new() }
    }

    pub fn fingerprint(&self, key: &str, id: &str) -> Id {
        let mut hasher = self.hashers.build_hasher();
        hasher.write_usize(key.len());
        hasher.write(key.as_bytes());
        hasher.write(id.as_bytes());
        // The hasher's state has 256 bits, so one more byte draws a second half from it.
        let first = hasher.finish();
        hasher.write_u8(0xff);
        Id(first, hasher.finish())
    }

    pub fn contains(&self, id: Id) -> bool {
        [&self.newer, &self.older].iter().any(|shards| shards.get(id.shard()).is_some_and(|set| set.contains(&id)))
    }

    pub fn insert(&mut self, id: Id) {
        self.newer.resize_with(SHARDS, Set::default);
        self.in_newer += usize::from(self.newer[id.shard()].insert(id));
        if self.in_newer >= self.limit {
            self.older = core::mem::take(&mut self.newer);
            self.in_newer = 0;
        }
    }
}
