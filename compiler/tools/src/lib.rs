//! The parts of the fromset compiler that a macro never needs. Without features, it holds what build.rs needs of them.
//!
//! - `emit`: SQL, diagrams, SCXML and the matrix's tables.
//! - `interpret`: the evaluator as a `Machine`, on JSON.
//! - `import`, `format`: other tools' machines, and the formatter.

// No part of it is public API.
#![doc(hidden)]

pub mod emit;
#[cfg(feature = "tools")]
pub mod explain;
#[cfg(feature = "tools")]
pub mod format;
#[cfg(feature = "tools")]
pub mod import;
#[cfg(feature = "json")]
pub mod interpret;
pub mod reach;
pub mod render;
#[cfg(feature = "tools")]
pub mod symbols;
#[cfg(feature = "tools")]
pub mod webhook;

#[cfg(feature = "tools")]
use fromset_front::syntax;
#[cfg(feature = "json")]
use fromset_ir::chart;
#[cfg(feature = "tools")]
use fromset_ir::limits;
use fromset_ir::{Compiled, diagnostic, matrix, model, source};
