//! Which of two writes to a `latest` or `earliest` field wins.

use core::cmp::Ordering;

use crate::Stamp;

/// What a write does to a field that was written before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contest {
    /// Store the value and the stamp, and make this kind of event the only one tied there.
    Wins,
    /// Store the value, and add this kind of event to those tied.
    WinsTie,
    /// Keep the value, and add this kind of event to those tied.
    LosesTie,
    /// Change nothing.
    Loses,
    /// Two values, and nothing orders them: the verdict is `lookup`.
    Undecided,
}

/// Decides a write.
///
/// `by_stamp` compares its stamp with the field's, and `by_graph` holds one comparison for each kind of event tied
/// there. In both, `Greater` is the winning side: later under `latest`, earlier under `earliest`. An empty `by_graph`
/// means that a `resync` set the field: nothing tells whether that record already held this write, so it is read again.
pub fn contest(by_stamp: Ordering, by_graph: impl IntoIterator<Item = Ordering>, same_value: bool) -> Contest {
    match by_stamp {
        Ordering::Greater => Contest::Wins,
        Ordering::Less => Contest::Loses,
        Ordering::Equal => match by_graph.into_iter().min() {
            None if same_value => Contest::Loses,
            None => Contest::Undecided,
            Some(Ordering::Greater) => Contest::WinsTie,
            Some(Ordering::Equal) if !same_value => Contest::Undecided,
            Some(_) => Contest::LosesTie,
        },
    }
}

/// A sender's write to a `latest` or `earliest` field.
#[derive(Clone, Copy)]
pub struct Claim<'a, K> {
    /// Whether the field is `latest`.
    pub latest: bool,
    /// The event that writes.
    pub event: K,
    /// The part of its stamp that the machine's order counts.
    pub stamp: Stamp,
    /// The other writers that it wins against on an equal stamp.
    pub beats: &'a [K],
    /// Those that win against it.
    pub loses_to: &'a [K],
    /// Whether the field holds this value already.
    pub same_value: bool,
    /// Whether a `resync` has answered the event, which then loses on every equal stamp.
    pub loses_ties: bool,
    /// Whether it wins there after all, as `None` does in an `earliest` field that a null in the record left unfrozen.
    pub wins_ties: bool,
    /// How it stands against an event of its own kind on an equal stamp.
    pub against_own: Ordering,
}

/// What the status that a snapshot came from says of its place among the snapshots of its time.
#[derive(Clone, Copy)]
pub struct Link {
    /// Whether its status has been left at that time, so that it is not the last.
    pub was_left: bool,
    /// Whether it enters its status, and so comes before the others that have it.
    pub is_change: bool,
    /// Whether another snapshot of that time has changed no status.
    pub has_unchanged: bool,
}

impl<K: Copy> Claim<'_, K> {
    /// The same claim, for a snapshot that names the status before it.
    #[inline]
    #[must_use]
    pub fn linked(self, Link { was_left, is_change, has_unchanged }: Link) -> Self {
        let against_own = if is_change { Ordering::Less } else { (!has_unchanged).cmp(&false) };
        Self { loses_ties: self.loses_ties || was_left, against_own, ..self }
    }
    /// Decides it against the write that stands: its stamp, whether a `resync` froze it, and the events tied there.
    #[inline]
    pub fn against(
        &self,
        stamp: Stamp,
        frozen: bool,
        tied: impl Iterator<Item = usize>,
        index: impl Fn(K) -> usize,
    ) -> Contest {
        let by_stamp = key(self.stamp).cmp(&key(stamp));
        if frozen {
            return Contest::Loses;
        }
        if self.loses_ties && by_stamp.is_eq() {
            return if self.wins_ties { Contest::WinsTie } else { Contest::Loses };
        }
        let holds = |events: &[K], other| events.iter().any(|&event| index(event) == other);
        let by_graph = tied.map(|other| match other == index(self.event) {
            true => self.against_own,
            false => holds(self.beats, other).cmp(&holds(self.loses_to, other)),
        });
        contest(if self.latest { by_stamp } else { by_stamp.reverse() }, by_graph, self.same_value)
    }
}

pub(crate) fn key(stamp: Stamp) -> impl Ord {
    (stamp.at, stamp.version)
}
