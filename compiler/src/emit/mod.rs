//! The back ends. Each renders the model and the matrix, and decides nothing.

#[cfg(feature = "tools")]
pub mod diagram;
pub mod rust;
#[cfg(feature = "tools")]
pub mod scxml;
#[cfg(feature = "sql")]
pub mod sql;
#[cfg(feature = "tools")]
pub mod table;
