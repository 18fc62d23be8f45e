//! Holds somebody else's handler to a machine. `Subject` and `fromset conform` both run on this.
//!
//! A [`Model`] says what should happen and a [`Handler`] is what is being tested. A [`Script`] is played to both, one
//! delivery at a time, and the first answer that differs ends it.

mod bench;
mod failure;
mod history;
mod play;
mod probe;
mod reading;
mod script;
mod subject;
mod tester;

pub use bench::{Bench, Fitting, block_on, passed};
pub use failure::Failure;
pub use history::{HISTORIES, Shuffled};
pub use probe::Tried;
pub use script::{Answer, Handler, Model, Script, Sending, Situation};
pub use subject::{AsyncSubject, Subject};
pub use tester::Tester;
