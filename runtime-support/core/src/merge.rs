//! Which of two writes to a `latest` or `earliest` field wins.

use core::cmp::Ordering;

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
