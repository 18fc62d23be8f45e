//! Steps a model without generating code.

mod chart;
mod decode;
mod held;
mod interpreter;
mod json;
mod replayed;
mod values;
mod wire;

pub use fromset_ir::program::{Data, Effect, Event, Record, Row, State, StepError, Written};
pub use interpreter::{Alone, Interpreter};
pub use replayed::Replayed;
pub use values::{read_value, value_to_json};
