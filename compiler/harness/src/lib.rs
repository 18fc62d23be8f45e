//! Puts a compiled machine to work on what others recorded or wrote: files of events, handlers, traces and edits.

// No part of it is public API.
#![doc(hidden)]

pub mod choice;
pub mod conform;
pub mod coverage;
pub mod diff;

pub mod replay;
pub mod text;
