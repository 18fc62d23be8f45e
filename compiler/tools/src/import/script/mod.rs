//! The ECMAScript in SCXML and XState. What is simple is translated, and the rest is left to the host.

mod function;
mod parse;
mod statements;
mod translator;
mod value;
mod variables;

pub use function::{Scope, arrow_function};
pub use parse::{Js, Kind, parse};
pub use translator::Translator;
pub use value::constant;
pub use variables::{Kept, Start, Variables, convert};
