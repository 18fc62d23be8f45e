//! Guarded SQL: a table, and for each event one statement that decides, writes and reports.
//!
//! `step` prints an event's programs as one `CASE` that names the step to take, and the new value of each
//! column under that name. `own` and `existing` put those into a statement for their kind of table.

mod constants;
mod dialect;
mod effects;
mod emitted;
mod existing;
mod expr;
mod layout;
mod merge;
mod number;
mod options;
mod own;
mod params;
mod plan;
mod row;
mod script;
mod settle;
mod step;
mod support;
mod takeover;
mod target;
mod text;
mod upgrade;

#[cfg(feature = "tools")]
pub mod wire;

pub use constants::constants;
pub use dialect::Dialect;
pub use options::Options;
pub use script::{Script, generate};
pub use settle::Settle;
pub use target::Statement;
