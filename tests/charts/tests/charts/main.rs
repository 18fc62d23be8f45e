//! Generated statecharts.

mod api;
mod hosts;
mod no_std;
mod random;
mod suite;

/// The charts in machines/, with their pair tests.
mod written {
    /// A payload that is not `Clone`.
    #[derive(Debug, PartialEq, Eq)]
    pub struct Token(pub u32);

    fromset::include_machine!("charts");
}

use chart_tests::{Driven, drive};
use fromset_compiler::analyse_without_proof;
use fromset_compiler::interpret::Interpreter;
use fromset_compiler::model::Value;
use fromset_compiler::source::Source;

fn interpreter(source: &str) -> Interpreter {
    let compiled = analyse_without_proof(&Source::new("chart.fsm", source)).machines.remove(0);
    Interpreter::new(compiled).with_guards(|_, args| Some(matches!(args, [Value::UInt(n)] if n % 2 == 0)))
}

fn interpreted(source: &str) -> Box<dyn Driven> {
    drive(interpreter(source))
}
