//! The fromset compiler. In `build.rs`, call `compile`, or use `Config` for options.
//!
//! Data flows one way: text → syntax → model → matrix → (proof | Rust | SQL | diagrams | interpreter).
//! The crates that do so serve the macro and the command line. They are not public API, and change in any release.

mod analysis;
#[cfg(feature = "build")]
mod build;

#[doc(hidden)]
pub use analysis::{analyse, analyse_without_proof, note_needless_replay};
#[cfg(feature = "build")]
pub use build::{Config, Dialect, Error, compile};
#[doc(hidden)]
pub use fromset_front::{Analysis, syntax};
#[doc(hidden)]
pub use fromset_ir::{Compiled, chart, limits, lock, matrix, model, program, source};
#[doc(hidden)]
pub use fromset_proof as proof;
#[cfg(feature = "json")]
#[doc(hidden)]
pub use fromset_tools::interpret;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub use fromset_tools::{explain, format, import, reach, symbols, webhook};

/// Findings, and how a terminal shows them.
#[doc(hidden)]
pub mod diagnostic {
    pub use fromset_ir::diagnostic::*;
    #[cfg(feature = "build")]
    pub use fromset_tools::render::*;
}

/// The back ends.
#[doc(hidden)]
pub mod emit {
    pub use fromset_rust as rust;
    #[cfg(feature = "build")]
    pub use fromset_tools::emit::*;
}
