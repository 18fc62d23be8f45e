//! What the passes of the fromset compiler share: spans, diagnostics, the model, its values and the matrix.
//!
//! - `source`, `diagnostic`, `limits`: text with spans, findings as values, and the stated limits.
//! - `model`: names resolved and expressions typed; `Value` and its arithmetic; a webhook's routes.
//! - `chart`: a statechart's plan, as the tables that core's engine runs.
//! - `matrix`: the graph, and a `Decision` tree for every pair.
//! - `program`: what each step does; the comment at its top says how a program runs.
//! - `program/unroll`, `program/schedule`: steps that own values: the engine run at compile time, and each step's three passes.
//! - `lock`: the `.pairs` file with a witness for each pair.
//! - `shape`, `object_shape`, `json_text`: what a store must know of a machine and of its sender's objects, as JSON.

// No part of it is public API.
#![doc(hidden)]

pub mod chart;
mod compiled;
pub mod diagnostic;
pub mod graphs;
pub mod json_text;
pub mod limits;
pub mod lock;
pub mod matrix;
pub mod model;
pub mod object_shape;
pub mod program;
pub mod shape;
pub mod sorting;
pub mod source;

pub use compiled::{Assurance, Compiled, Proof};
