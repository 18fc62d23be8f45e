//! Who last wrote each merged field, and so whether the next write wins.

use core::fmt;
use core::marker::PhantomData;

use super::Kind;
use crate::merge::{Claim, Contest, key};
use crate::{Reason, Stamp};

/// The winning writes to `FIELDS` merged fields, in a machine of up to 64 × `WORDS` events.
///
/// Every stamp that it is given holds only the part that the machine's order counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Written<K, const FIELDS: usize, const WORDS: usize> {
    pub(super) writes: [Option<Write<WORDS>>; FIELDS],
    kind: PhantomData<K>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Write<const WORDS: usize> {
    pub stamp: Stamp,
    /// One bit for each event that is tied at that stamp.
    tied: [u64; WORDS],
    pub frozen: bool,
}

impl<const WORDS: usize> Write<WORDS> {
    pub const fn new(stamp: Stamp, frozen: bool) -> Self {
        Self { stamp, tied: [0; WORDS], frozen }
    }

    pub fn tie(&mut self, event: usize) {
        self.tied[event / 64] |= 1 << (event % 64);
    }

    pub fn tied(&self) -> impl Iterator<Item = usize> {
        (0..WORDS * 64).filter(|event| self.tied[event / 64] >> (event % 64) & 1 == 1)
    }
}

impl<K: Kind, const FIELDS: usize, const WORDS: usize> Written<K, FIELDS, WORDS> {
    /// No field has been written.
    pub const NONE: Self = Self { writes: [None; FIELDS], kind: PhantomData };

    /// Whether a write to a `max` or `min` field wins.
    #[inline]
    pub fn by_value(&mut self, field: usize, is_better: bool) -> bool {
        self.writes[field].replace(Write::new(Stamp::NONE, false)).is_none() || is_better
    }

    /// What a `max` field holds after a write.
    #[inline]
    pub fn greatest<T: PartialOrd>(&mut self, field: usize, offered: T, current: T) -> T {
        if self.by_value(field, offered > current) { offered } else { current }
    }

    /// What a `min` field holds after a write.
    #[inline]
    pub fn least<T: PartialOrd>(&mut self, field: usize, offered: T, current: T) -> T {
        if self.by_value(field, offered < current) { offered } else { current }
    }

    /// Notes that a `max` or `min` field has been written.
    #[inline]
    pub const fn mark(&mut self, field: usize) {
        self.writes[field] = Some(Write::new(Stamp::NONE, false));
    }

    /// Whether a sender's write wins.
    ///
    /// # Errors
    /// If nothing orders it and the write that stands.
    #[inline]
    pub fn by_order(&mut self, field: usize, claim: Claim<'_, K>, same_value: bool) -> Result<bool, Reason> {
        let claim = Claim { same_value, ..claim };
        let against =
            |standing: &Write<WORDS>| claim.against(standing.stamp, standing.frozen, standing.tied(), K::index);
        let result = self.writes[field].as_ref().map_or(Contest::Wins, against);
        match result {
            Contest::Undecided => return Err(Reason::Tie),
            Contest::Loses => return Ok(false),
            Contest::Wins => self.writes[field] = Some(Write::new(claim.stamp, false)),
            Contest::WinsTie | Contest::LosesTie => {}
        }
        self.writes[field].iter_mut().for_each(|write| write.tie(claim.event.index()));
        Ok(result != Contest::LosesTie)
    }

    /// Whether a write that starts here wins. It happens now, which is after `seen`.
    #[inline]
    pub fn locally(&mut self, field: usize, latest: bool, event: Option<K>, seen: Stamp) -> bool {
        if self.writes[field].is_some_and(|standing| standing.frozen || !latest) {
            return false;
        }
        let mut write = Write::new(self.newest(field, seen), false);
        event.into_iter().for_each(|event| write.tie(event.index()));
        self.writes[field] = Some(write);
        true
    }

    /// Notes that a `resync` set a `latest` field.
    pub fn restamp(&mut self, field: usize, stamp: impl Into<Stamp>) {
        self.writes[field] = Some(Write::new(self.newest(field, stamp.into()), false));
    }

    /// Notes that a `resync` set an `earliest` field.
    pub fn freeze(&mut self, field: usize) {
        self.writes[field] = Some(Write::new(Stamp::NONE, true));
    }

    fn newest(&self, field: usize, seen: Stamp) -> Stamp {
        self.writes[field].map_or(seen, |standing| core::cmp::max_by_key(seen, standing.stamp, |stamp| key(*stamp)))
    }
}

impl<K: Kind, const FIELDS: usize, const WORDS: usize> Default for Written<K, FIELDS, WORDS> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<K: Kind, const FIELDS: usize, const WORDS: usize> fmt::Debug for Written<K, FIELDS, WORDS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = K::MERGED.iter().zip(&self.writes).filter_map(|(name, write)| Some((name, write.as_ref()?)));
        f.debug_map().entries(written).finish()
    }
}

/// How generated code spells a claim.
#[allow(missing_docs, reason = "each sets the field that it is named after")]
impl<'a, K> Claim<'a, K> {
    #[inline]
    pub fn latest(event: K, stamp: impl Into<Stamp>) -> Self {
        let stamp = stamp.into();
        Self {
            latest: true,
            event,
            stamp,
            beats: &[],
            loses_to: &[],
            same_value: false,
            loses_ties: false,
            wins_ties: false,
            against_own: core::cmp::Ordering::Equal,
        }
    }

    #[inline]
    pub fn earliest(event: K, stamp: impl Into<Stamp>) -> Self {
        Self { latest: false, ..Self::latest(event, stamp) }
    }

    #[inline]
    pub fn beating(self, beats: &'a [K]) -> Self {
        Self { beats, ..self }
    }

    #[inline]
    pub fn losing_to(self, loses_to: &'a [K]) -> Self {
        Self { loses_to, ..self }
    }

    #[inline]
    pub fn losing_ties(self) -> Self {
        Self { loses_ties: true, ..self }
    }

    #[inline]
    pub fn winning_ties_if(self, wins_ties: bool) -> Self {
        Self { wins_ties, ..self }
    }
}

/// Whether two values of an unread type are known to be equal.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_same {
    ($a:expr, $b:expr) => {{
        use $crate::codegen::Incomparable as _;
        $crate::codegen::Compare($a, $b).same()
    }};
}

/// Two values of an unread type. `same` compares them if the type is `PartialEq`, since Rust then prefers the inherent
/// method, and otherwise comes from [`Incomparable`].
pub struct Compare<T>(pub T, pub T);

impl<T: PartialEq> Compare<T> {
    /// Whether the two are equal.
    pub fn same(&self) -> bool {
        self.0 == self.1
    }
}

/// See [`Compare`].
pub trait Incomparable {
    /// Nothing says that they are.
    fn same(&self) -> bool {
        false
    }
}

impl<T> Incomparable for Compare<T> {}
