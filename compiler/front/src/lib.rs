//! The front end of the fromset compiler, from text to checked machines: syntax, lowering, checks and chart planning.
//!
//! - `syntax`: pest's pairs to a tree with spans.
//! - `lower`: that tree to the model, with each rule spelt out for one event.
//! - `check`: one file for each diagnostic.
//! - `chart`: a statechart's checks, and its reachable configurations.

// No part of it is public API.
#![doc(hidden)]

// The generated parser names it.
extern crate alloc;

mod advice;
mod analysis;
mod chart;
mod check;
mod links;
mod lower;
mod needs;
mod owning;
mod reordering;
pub mod syntax;

pub use advice::{analyse, note_needless_replay};
pub use analysis::{Analysis, BackEnds};

use fromset_ir::{Compiled, diagnostic, limits, matrix, model, source};
