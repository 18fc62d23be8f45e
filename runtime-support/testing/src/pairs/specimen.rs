//! What generated code tells the tests about its machine.

use core::fmt::Display;
use core::hash::Hash;
use core::marker::PhantomData;
use core::str::FromStr;

use super::Table;
use fromset_core::{Reason, Stamp, Time, Verdict};

/// A generated machine, as its tests handle it. Its `Event` implements this, under `cfg(test)`.
///
/// Events and guards go by their place in the source. Sample 0 of a payload is a typical one, and sample 0 of the data
/// is the default. The others take each guard's other ways.
pub trait Specimen: Sized {
    /// The machine.
    type Row;
    /// What its `state()` gives.
    type State: Copy + Eq + Hash + Display + FromStr;

    /// The compiler's matrix.
    const TABLE: Table;

    /// The events that may run the author's own Rust, which a pair test does not do with values that it made up.
    const UNRUN: &'static [usize] = &[];

    /// The state that has this place and this name in the table.
    #[must_use]
    fn listed(_index: usize, name: &str) -> Option<Self::State> {
        name.parse().ok()
    }

    /// A machine in this state. No block runs. `None` if a value of an unread type cannot be made.
    fn row(state: Self::State, data: usize, as_of: Stamp, moved_by: Option<usize>) -> Option<Self::Row>;

    /// An event with one of its sample payloads. `None` if a value of an unread type cannot be made.
    fn event(kind: usize, sample: usize) -> Option<Self>;

    /// Steps the machine, and gives the state that it is then in. `None` if the step failed.
    fn step(row: &mut Self::Row, event: Self, stamp: Stamp, world: World<'_>) -> Option<(Reason, Self::State)>;

    /// The same by the in-order rules alone, which differ under `replay`.
    fn step_in_order(
        row: &mut Self::Row,
        event: Self,
        stamp: Stamp,
        world: World<'_>,
    ) -> Option<(Reason, Self::State)> {
        Self::step(row, event, stamp, world)
    }

    /// What `transition` says of a pair that depends on nothing, for an event that cannot be made.
    fn decided(_state: Self::State, _kind: usize) -> Option<(Verdict, Self::State)> {
        None
    }
}

/// What a machine asks its host.
#[derive(Clone, Copy)]
pub struct World<'a> {
    /// Answers a host guard.
    pub guard: &'a dyn Fn(usize) -> bool,
    /// The state of whichever row of this machine a `needs` names, or `None` if there is no such row.
    pub state_of: &'a dyn Fn(&str) -> Option<&'a str>,
}

/// When the event of a pair test happened, which a guard may read.
pub const PROBE_TICK: u32 = 3;

/// The stamp of the event that happened at this place in a history.
#[must_use]
pub const fn stamp_at(tick: u32) -> Stamp {
    Stamp { at: Some(Time::from_unix(1_700_000_000 + 60 * tick as i64)), version: Some(tick as u64) }
}

/// A part of a stamp, as a machine's `step` takes it.
pub trait Given<T> {
    /// Itself, or under a `clock` some ticks.
    fn given(self) -> T;
}

impl<T> Given<T> for T {
    fn given(self) -> T {
        self
    }
}

impl Given<u32> for Time {
    fn given(self) -> u32 {
        self.unix() as u32
    }
}

/// `(&Made::<T>::NEW).made()` is `T`'s default, or `None` if it has none: the method that needs no borrow wins.
pub struct Made<T>(PhantomData<T>);

impl<T> Made<T> {
    /// The only value.
    pub const NEW: Self = Self(PhantomData);
}

/// See [`Made`].
pub trait MadeByDefault<T> {
    /// The default.
    fn made(&self) -> Option<T>;
}

impl<T: Default> MadeByDefault<T> for Made<T> {
    fn made(&self) -> Option<T> {
        Some(T::default())
    }
}

/// See [`Made`].
pub trait NotMade<T> {
    /// Nothing.
    fn made(&self) -> Option<T> {
        None
    }
}

impl<T> NotMade<T> for &Made<T> {}

/// A value of an unread type, if that has a default.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_made {
    ($ty:ty) => {{
        use $crate::pairs::{MadeByDefault as _, NotMade as _};
        (&$crate::pairs::Made::<$ty>::NEW).made()
    }};
}

/// The methods of [`Specimen`] that are the same for every machine: a step, from its name, the row's method, the parts of a stamp that the machine
/// takes and `host` if it takes that, and those that only a `flat` machine has.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_specimen {
    ($method:ident $(of $rules:ident)?, $step:ident, [$($part:ident),*] $(, $host:ident)?) => {
        fn $method(
            row: &mut Self::Row,
            event: Self,
            _stamp: Stamp,
            _world: $crate::pairs::World<'_>,
        ) -> Option<(Reason, Self::State)> {
            $(let $host = &mut { _world };)?
            $(let row = &mut $rules::clone(row);)?
            let outcome = row.$step(event, $($crate::pairs::Given::given(_stamp.$part?),)* $($host)?);
            $(let (Ok(outcome), _) = (outcome, $host);)?
            (outcome.to() == row.state()).then_some((outcome.reason(), row.state()))
        }
    };
    (flat) => {
        fn listed(index: usize, _: &str) -> Option<State> {
            State::ALL.get(index).copied()
        }

        fn decided(state: State, kind: usize) -> Option<(::fromset::Verdict, State)> {
            let decided = transition(state, *EventKind::ALL.get(kind)?);
            Some((decided.verdict()?, decided.to().unwrap_or(state)))
        }
    };
}
