//! From the matrix's decisions to programs.

mod block;
mod chart;
mod emitting;
mod inline;
mod links;
mod pair;
mod rule;

pub use block::{Lowering, pending_reason};
