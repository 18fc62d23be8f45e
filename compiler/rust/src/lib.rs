//! Generated Rust: one module for each machine.
//!
//! `module` lays it out, and `step` prints the step programs that its methods run. The module imports nothing from its
//! surroundings, so no name there can disturb it. The author's own types reach it through aliases (`types`). What is
//! the same for every machine is not generated, but is a macro of `fromset_core::codegen`.

// No part of it is public API.
#![doc(hidden)]

mod about;
mod additions;
mod author;
mod bulk;
mod chart;
mod context;
mod data;
mod declared_enums;
mod decode;
mod definition;
mod derives;
mod docs;
mod enums;
mod expr;
mod flat;
mod generics;
mod held;
mod host;
mod json;
mod json_value;
mod lints;
mod machine;
mod mentions;
mod module;
mod names;
mod observed;
mod options;
mod owned;
mod replayed;
mod resync;
mod signature;
mod start;
mod step;
mod table;
mod takes;
mod tests;
#[cfg(feature = "text")]
mod text;
#[cfg(feature = "text")]
mod tidy;
mod types;
mod typestate;
mod values;

pub use module::tokens;
pub use names::check_names;
pub use options::{Locate, Options};
#[cfg(feature = "text")]
pub use text::text;

use fromset_ir::{Compiled, diagnostic, lock, matrix, model, source};
