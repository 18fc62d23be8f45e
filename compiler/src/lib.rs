//! The fromset compiler. In `build.rs`, call `compile`, or use `Config` for options.
//!
//! Data flows one way: text → syntax → model → matrix → (proof | Rust | SQL | diagrams | interpreter).
//! The modules that do so serve the macro and the command line. They are not public API, and change in any release.

// The generated parser names it.
extern crate alloc;

#[doc(hidden)]
mod analysis;
#[cfg(feature = "build")]
mod build;
#[doc(hidden)]
pub mod chart;
mod check;
mod components;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod emit;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod format;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod interpret;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod lock;
#[doc(hidden)]
pub mod matrix;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod proof;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod syntax;

#[doc(hidden)]
pub use analysis::{Analysis, Compiled, analyse, analyse_without_proof};
#[cfg(feature = "build")]
pub use build::{Config, Dialect, Error, compile};
