//! The runtime types that generated machines and the interpreter share.
//!
//! Depend on the `fromset` crate, which re-exports what is meant for use. The rest changes in any release.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "alloc")]
mod machine;
mod other_times;
mod outcome;
#[cfg(feature = "alloc")]
mod process;
mod stamp;
#[cfg(feature = "json")]
mod stored_row;
mod time;
mod verdict;

#[cfg(feature = "alloc")]
pub mod answers;
pub mod bulk;
pub mod chart;
pub mod codegen;
#[cfg(feature = "alloc")]
pub mod hold;
#[cfg(feature = "alloc")]
pub mod inbox;
#[cfg(feature = "json")]
pub mod json;
pub mod merge;
#[cfg(feature = "alloc")]
pub mod replay;
#[cfg(feature = "json")]
pub mod shape;
#[cfg(feature = "alloc")]
pub mod suggest;
pub mod trace;
#[cfg(feature = "json")]
pub mod wire;

#[cfg(feature = "alloc")]
pub use machine::{Context, Delivery, Machine, Need, Stepped};
pub use outcome::{Failed, NotApplied, Outcome, Rejects};
#[cfg(feature = "alloc")]
pub use process::Pid;
pub use stamp::{Order, ResyncError, Stamp};
pub use time::{ParseTimeError, Time};
pub use verdict::{Reason, Verdict};

/// How the names of the fields begin that the compiler adds for itself. Rows are shown without them.
#[doc(hidden)]
pub const OWN_FIELD: &str = "fromset_left";
