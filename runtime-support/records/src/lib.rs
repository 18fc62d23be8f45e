//! Streams the records of a file, however it was saved: the rows of CSV, and the objects of an export in JSON.

// No part of it is public API.
#![doc(hidden)]

mod columns;
pub mod csv;
mod encoding;
mod newlines;
pub mod objects;
mod open;
mod outline;
mod sink;
mod window;

pub use encoding::utf8;
pub use open::{Form, Opened, open};
pub use sink::{Flaw, Halt, Sink};
