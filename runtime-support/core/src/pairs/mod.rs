//! The `.pairs` lock file, and the generated test that holds a machine to it.
//!
//! Nothing here allocates, so that the tests of a `no_std` crate can use it.

mod change;
mod lock;

pub use change::{Change, changes};
pub use lock::{Case, Entry, LockError, Section, entries, sections, write_file, write_pair};
