//! The `.pairs` lock file, and the generated test that holds a machine to it.
//!
//! Nothing here needs `alloc`, so that the tests of a `no_std` crate can use it. What they need of `std` comes in
//! through [`System`], which a macro implements in the user's own test binary.

mod change;
mod lock;
mod macros;
mod specimen;
mod system;
mod table;
mod test;

pub use change::{Change, changes, digest};
pub use lock::{Case, EVERY_PAIR, Entry, LockError, Section, entries, sections, write_file, write_pair};
pub use specimen::{Given, Made, MadeByDefault, NotMade, PROBE_TICK, Specimen, World, stamp_at};
pub use system::System;
pub use table::{EventLines, Table};
#[cfg(feature = "std")]
pub(crate) use test::states;
pub use test::{Lock, test};

pub use crate::__fromset_made as made;
pub use crate::__fromset_pair_test as pair_test;
pub use crate::__fromset_specimen as specimen;
pub use crate::__fromset_subject_tests as subject_tests;
