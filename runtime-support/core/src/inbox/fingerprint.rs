//! Keys and ids as 128-bit hashes, so that each takes 16 bytes and is compared without following a pointer.

use core::hash::{BuildHasher, Hash, Hasher};

#[cfg(feature = "std")]
pub(super) type Map<V> = std::collections::HashMap<Fingerprint, V, core::hash::BuildHasherDefault<Unhashed>>;
#[cfg(not(feature = "std"))]
pub(super) type Map<V> = alloc::collections::BTreeMap<Fingerprint, V>;

#[cfg(feature = "std")]
type Hashers = std::hash::RandomState;
#[cfg(not(feature = "std"))]
#[allow(deprecated, reason = "its successor needs `std`")]
type Hashers = core::hash::BuildHasherDefault<core::hash::SipHasher>;

/// Among a trillion, the chance that any two collide is below one in 10¹⁴.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fingerprint(u64, u64);

impl Fingerprint {
    pub fn shard(self, shards: usize) -> usize {
        (self.1 % shards as u64) as usize
    }
}

impl Hash for Fingerprint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}

/// With `std` it has a secret key, so that no sender can make two texts collide.
#[derive(Default)]
pub(super) struct Fingerprinter(Hashers);

impl Fingerprinter {
    pub fn of(&self, text: &str) -> Fingerprint {
        let mut hasher = self.0.build_hasher();
        hasher.write(text.as_bytes());
        // The hasher's state has 256 bits, so one more byte, which no text ends in, draws a second half from it.
        let first = hasher.finish();
        hasher.write_u8(0xff);
        Fingerprint(first, hasher.finish())
    }

    /// The fingerprint of an id together with a row's key.
    pub fn of_id(&self, key: Fingerprint, id: &str) -> Fingerprint {
        let id = self.of(id);
        // Without `std`, keys and ids are hashed alike. The rotation keeps the two from cancelling out.
        Fingerprint(id.0 ^ key.1, id.1 ^ key.0.rotate_left(1))
    }
}

/// A [`Fingerprint`] is a keyed hash already.
#[cfg(feature = "std")]
#[derive(Default)]
pub(super) struct Unhashed(u64);

#[cfg(feature = "std")]
impl Hasher for Unhashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |word| u64::from_ne_bytes(*word));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
