//! State machines that stay right when events arrive late, twice or out of order.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "webhook")]
pub mod webhook;

#[cfg(feature = "json")]
pub use fromset_core::json;
#[cfg(feature = "alloc")]
pub use fromset_core::{Context, Delivery, Machine, Need, Pid, Stepped};
pub use fromset_core::{Failed, Order, Outcome, ParseTimeError, Reason, ResyncError, Stamp, Time, Verdict};
